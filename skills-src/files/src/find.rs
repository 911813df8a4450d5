//! The tools that look through folders.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Serialize;
use skillcell_sdk::{Result, tool};
use skillcell_text::Encoding;

use crate::at;
use crate::text::Lines;
use crate::walk::{Kind, Walk};

const MAX_LINE_CHARS: usize = 400;
const MAX_UNREADABLE: usize = 100;

#[derive(Serialize, JsonSchema)]
pub struct Listing {
    entries: Vec<Entry>,
    /// Whether `limit` or the call's time limit left some out.
    truncated: bool,
    /// If the time ran out, the first path that was not looked at. Try again with a narrower `path`.
    #[serde(skip_serializing_if = "Option::is_none")]
    out_of_time_at: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Entry {
    path: String,
    /// `file`, `folder`, `link` or `other`.
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<u64>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Matches {
    matches: Vec<Match>,
    /// Whether `limit` or the call's time limit left some out.
    truncated: bool,
    /// If the time ran out, the first path that was not looked at. Try again with a narrower `path`.
    #[serde(skip_serializing_if = "Option::is_none")]
    out_of_time_at: Option<String>,
    /// The first 100 files and folders that could not be read to their end, and so may have more matches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unreadable: Vec<Unreadable>,
    /// How many more of those there are.
    #[serde(skip_serializing_if = "Option::is_none")]
    more_unreadable: Option<usize>,
    /// How many files were passed over because they are not text.
    #[serde(skip_serializing_if = "Option::is_none")]
    binary_files: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Unreadable {
    path: String,
    reason: String,
}

#[derive(Serialize, JsonSchema)]
struct Match {
    path: String,
    line: usize,
    text: String,
}

/// Lists a folder, in name order. It does not go down into `.git` or `node_modules`.
#[tool]
pub fn list(
    /// The folder. The default is the workspace.
    path: Option<String>,
    /// List the folders below it too.
    #[serde(default)]
    recursive: bool,
    /// Only names like this, such as `*.csv`, or paths from the folder, such as `src/**/*.rs`.
    glob: Option<String>,
    /// The most entries to return. The default is 1000.
    limit: Option<NonZeroUsize>,
) -> Result<Listing> {
    let path = path.as_deref().unwrap_or(".");
    if !fs::metadata(path).map_err(at(path))?.is_dir() {
        return Err(format!("{path} is not a folder; use `read`").into());
    }
    let is_deep = recursive || glob.as_ref().is_some_and(|glob| glob.contains('/'));
    let describe = |(path, kind): (PathBuf, Kind)| {
        let bytes = (kind == Kind::RegularFile).then(|| fs::symlink_metadata(&path).ok()).flatten().map(|it| it.len());
        let kind = match kind {
            Kind::RegularFile => "file",
            Kind::Directory => "folder",
            Kind::SymbolicLink => "link",
            _ => "other",
        };
        Entry { path: shown(&path), kind, bytes }
    };
    let mut walk = Walk::new(path, is_deep, glob)?;
    let found = walk.by_ref().filter_map(|(path, kind)| Some((path, kind.ok()?)));
    let (entries, truncated) = first(found.map(describe), limit.map_or(1000, usize::from));
    let out_of_time_at = walk.stopped_at.as_deref().map(shown);
    Ok(Listing { entries, truncated: truncated || out_of_time_at.is_some(), out_of_time_at })
}

/// Finds the lines that match a pattern in the text files under a folder, apart from `.git` and `node_modules`.
#[tool]
pub fn search(
    /// A regular expression.
    pattern: String,
    /// A folder or a file. The default is the workspace.
    path: Option<String>,
    /// Only names like this, such as `*.md`, or paths from the folder, such as `src/**/*.rs`.
    glob: Option<String>,
    /// Take the pattern as plain text.
    #[serde(default)]
    literal: bool,
    /// Ignore letter case.
    #[serde(default)]
    ignore_case: bool,
    /// The most matches to return. The default is 200.
    limit: Option<NonZeroUsize>,
    /// The encoding, such as `gbk`, of every searched file that has no byte-order mark. The default is UTF-8.
    encoding: Option<String>,
) -> Result<Matches> {
    let named = skillcell_text::from_argument(encoding.as_deref())?;
    let pattern = if literal { regex::escape(&pattern) } else { pattern };
    let pattern = &RegexBuilder::new(&pattern).case_insensitive(ignore_case).build()?;
    let path = path.as_deref().unwrap_or(".");
    let start = fs::metadata(path).map_err(at(path))?;
    let (mut found, limit, mut walk) =
        (Matches::default(), limit.map_or(200, usize::from), Walk::new(path, true, glob)?);
    let only_file = start.is_file().then(|| (path.into(), Ok(Kind::RegularFile)));
    for (path, kind) in only_file.into_iter().chain(start.is_dir().then_some(&mut walk).into_iter().flatten()) {
        let searched = kind.and_then(|kind| match kind {
            Kind::RegularFile => found.search(&path, named, pattern, limit),
            _ => Ok(()),
        });
        searched.unwrap_or_else(|error| found.could_not_read(&path, error.to_string()));
        if found.truncated {
            break;
        }
    }
    let out_of_time_at = walk.stopped_at.as_deref().map(shown);
    Ok(Matches { truncated: found.truncated || out_of_time_at.is_some(), out_of_time_at, ..found })
}

impl Matches {
    fn search(
        &mut self,
        path: &Path,
        named: Option<&'static Encoding>,
        pattern: &Regex,
        limit: usize,
    ) -> std::io::Result<()> {
        let Some(mut lines) = Lines::open(path, named)? else {
            *self.binary_files.get_or_insert(0) += 1;
            return Ok(());
        };
        for line in 1.. {
            let Some(text) = lines.next_borrowed().transpose()? else { break };
            let text = text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(text);
            let Some(start) = pattern.find(text).map(|found| found.start()) else {
                continue;
            };
            if self.matches.len() == limit {
                self.truncated = true;
                break;
            }
            // In a long line, the part around the match is what is wanted.
            let from = if text.len() > MAX_LINE_CHARS { text.floor_char_boundary(start.saturating_sub(80)) } else { 0 };
            let text = text[from..].chars().take(MAX_LINE_CHARS).collect();
            self.matches.push(Match { path: shown(path), line, text });
        }
        Ok(())
    }

    fn could_not_read(&mut self, path: &Path, reason: String) {
        if self.unreadable.len() < MAX_UNREADABLE {
            self.unreadable.push(Unreadable { path: shown(path), reason });
        } else {
            *self.more_unreadable.get_or_insert(0) += 1;
        }
    }
}

/// The first `limit` items, and whether there were more.
fn first<T>(mut items: impl Iterator<Item = T>, limit: usize) -> (Vec<T>, bool) {
    (items.by_ref().take(limit).collect(), items.next().is_some())
}

fn shown(path: &Path) -> String {
    path.strip_prefix(".").unwrap_or(path).to_string_lossy().into_owned()
}
