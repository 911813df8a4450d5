//! The tools that look through folders.

use std::fs;
use std::num::NonZeroUsize;
use std::path::Path;

use globset::GlobBuilder;
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Serialize;
use skillcell_sdk::{Result, tool};
use skillcell_text::Encoding;
use walkdir::{DirEntry, WalkDir};

use crate::at;
use crate::text::Lines;

const MAX_LINE_CHARS: usize = 400;
const MAX_UNREADABLE: usize = 100;

#[derive(Serialize, JsonSchema)]
pub struct Listing {
    entries: Vec<Entry>,
    /// Whether `limit` left some out.
    truncated: bool,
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
    /// Whether `limit` left some out.
    truncated: bool,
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
    let describe = |entry: DirEntry| {
        let kind = match entry.file_type() {
            kind if kind.is_file() => "file",
            kind if kind.is_dir() => "folder",
            kind if kind.is_symlink() => "link",
            _ => "other",
        };
        let bytes = entry.metadata().ok().filter(fs::Metadata::is_file).map(|metadata| metadata.len());
        Entry { path: shown(entry.path()), kind, bytes }
    };
    let found = walk(path, if is_deep { usize::MAX } else { 1 }, glob)?.flatten().filter(|entry| entry.depth() > 0);
    let (entries, truncated) = first(found.map(describe), limit.map_or(1000, usize::from));
    Ok(Listing { entries, truncated })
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
    fs::metadata(path).map_err(at(path))?;
    let (mut found, limit) = (Matches::default(), limit.map_or(200, usize::from));
    for entry in walk(path, usize::MAX, glob)? {
        match entry {
            Ok(entry) if entry.file_type().is_file() || (entry.depth() == 0 && entry.path().is_file()) => {
                if let Err(error) = found.search(entry.path(), named, pattern, limit) {
                    found.could_not_read(entry.path(), error.to_string());
                }
            }
            Ok(_) => {}
            Err(error) => {
                let reason = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                found.could_not_read(error.path().unwrap_or(path.as_ref()), reason);
            }
        }
        if found.truncated {
            break;
        }
    }
    Ok(found)
}

impl Matches {
    fn search(
        &mut self,
        path: &Path,
        named: Option<&'static Encoding>,
        pattern: &Regex,
        limit: usize,
    ) -> std::io::Result<()> {
        let Some(lines) = Lines::open(path, named)? else {
            *self.binary_files.get_or_insert(0) += 1;
            return Ok(());
        };
        for (text, line) in lines.zip(1..) {
            let text = text?;
            let text = text.trim_end_matches('\n');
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

fn walk(root: &str, depth: usize, glob: Option<String>) -> Result<impl Iterator<Item = walkdir::Result<DirEntry>>> {
    let glob = glob.map(|glob| if glob.contains('/') { glob } else { format!("**/{glob}") });
    let glob =
        glob.map(|glob| GlobBuilder::new(glob.trim_start_matches("./")).literal_separator(true).build()).transpose()?;
    let glob = glob.map(|glob| glob.compile_matcher());
    let mut entries = WalkDir::new(root).max_depth(depth).sort_by_file_name().into_iter();
    let next = move || {
        let entry = entries.next()?;
        if let Ok(entry) = &entry
            && entry.depth() > 0
            && entry.file_type().is_dir()
            && matches!(entry.file_name().to_str(), Some(".git" | "node_modules"))
        {
            entries.skip_current_dir();
        }
        Some(entry)
    };
    let is_wanted = move |entry: &DirEntry| {
        let path = entry.path().strip_prefix(root).unwrap_or(entry.path());
        entry.depth() == 0 || glob.as_ref().is_none_or(|glob| glob.is_match(path))
    };
    Ok(std::iter::from_fn(next).filter(move |entry| entry.as_ref().map_or(true, &is_wanted)))
}

/// The first `limit` items, and whether there were more.
fn first<T>(mut items: impl Iterator<Item = T>, limit: usize) -> (Vec<T>, bool) {
    (items.by_ref().take(limit).collect(), items.next().is_some())
}

fn shown(path: &Path) -> String {
    path.strip_prefix(".").unwrap_or(path).to_string_lossy().into_owned()
}
