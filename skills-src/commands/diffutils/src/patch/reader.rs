//! Splits a patch into the parts for each file, and reads their headers, Git's among them.

use std::path::{Component, PathBuf};

use program::Failure;

use super::formats::{Cursor, Format};
use super::hunk::Hunk;
use crate::quoting;

/// What the header says of the old file or the new.
#[derive(Clone, Default)]
pub struct Version<'a> {
    pub name: Option<Vec<u8>>,
    /// The time that follows the name, with the tab before it.
    pub time: &'a [u8],
    pub is_absent: bool,
    pub mode: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Move {
    Rename,
    Copy,
}

#[derive(Default)]
pub struct FilePatch<'a> {
    pub versions: [Version<'a>; 2],
    /// The name on an `Index:` line.
    pub index: Option<Vec<u8>>,
    pub format: Option<Format>,
    pub hunks: Vec<Hunk<'a>>,
    pub moves: Option<Move>,
    pub is_binary: bool,
    /// The lines before the first hunk, and the number of the line after them.
    pub preamble: (Vec<&'a [u8]>, usize),
    /// Why the hunk after the last of `hunks` could not be read.
    pub fault: Option<Failure>,
}

/// Reads the part of a patch for the next file, and skips any other text before it.
pub fn next<'a>(cursor: &mut Cursor<'a>) -> Option<FilePatch<'a>> {
    let (mut patch, start) = (FilePatch::default(), cursor.at);
    let (mut is_git, mut has_git_action, mut titles) = (false, false, Vec::new());
    while cursor.at < cursor.lines.len() && cursor.format().is_none() {
        let line = cursor.peek(0);
        let line = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line);
        let after = |start: &str| line.strip_prefix(start.as_bytes());
        if let Some(names) = after("diff --git ") {
            if has_git_action {
                break;
            }
            (is_git, patch.versions) = (true, git_names(names).map(|name| Version { name, ..Version::default() }));
            titles.clear();
        } else if let Some(title) = after("--- ").or(after("+++ ")).or(after("*** ")) {
            titles.push(title);
        } else if let Some(name) = after("Index:") {
            patch.index = Some(name.trim_ascii().to_vec());
        } else if is_git {
            has_git_action |= patch.read_git_line(line);
        }
        cursor.at += 1;
    }
    patch.format = cursor.format();
    patch.preamble = (cursor.lines[start..cursor.at].to_vec(), cursor.at + 1);
    let Some(format) = patch.format else { return has_git_action.then_some(patch) };
    while cursor.format() == Some(format) && patch.fault.is_none() {
        match cursor.hunk(format) {
            Ok(hunk) => patch.hunks.push(hunk),
            Err(fault) => patch.fault = Some(fault),
        }
    }
    for (side, title) in [1, 0].into_iter().zip(titles.iter().rev()).filter(|_| format != Format::Normal) {
        let (name, time) = split_title(title);
        // `diff -N` dates an absent file at the epoch.
        let is_epoch = [b"1970-01-01", b"1969-12-31"].iter().any(|day| time.trim_ascii().starts_with(*day));
        let is_empty = patch.hunks.iter().all(|hunk| hunk.is_file_empty(side));
        let version = &mut patch.versions[side];
        version.is_absent |= is_empty && (is_epoch || name == b"/dev/null");
        (version.name, version.time) = (Some(name).filter(|name| name != b"/dev/null"), time);
    }
    Some(patch)
}

/// A name ends at a tab if there is one, and otherwise at a space.
fn split_title(title: &[u8]) -> (Vec<u8>, &[u8]) {
    let title = title.trim_ascii_start();
    quoting::from_c(title).unwrap_or_else(|| {
        let end = [b'\t', b' '].iter().find_map(|end| title.iter().position(|byte| byte == end));
        let (name, time) = title.split_at(end.unwrap_or(title.len()));
        (name.trim_ascii_end().to_vec(), time)
    })
}

fn git_names(names: &[u8]) -> [Option<Vec<u8>>; 2] {
    let (old, rest) = split_title(names);
    let (new, rest) = split_title(rest);
    if rest.is_empty() { [Some(old), Some(new)] } else { [None, None] }
}

impl FilePatch<'_> {
    /// Returns whether the line asks for something, which it does even if no hunk follows.
    fn read_git_line(&mut self, line: &[u8]) -> bool {
        let line = String::from_utf8_lossy(line);
        let (words, last) = line.rsplit_once(' ').unwrap_or_default();
        let mode = u32::from_str_radix(last, 8).ok();
        match words {
            "old mode" => self.versions[0].mode = mode,
            "new mode" => self.versions[1].mode = mode,
            "deleted file mode" => (self.versions[0].mode, self.versions[1].is_absent) = (mode, true),
            "new file mode" => (self.versions[1].mode, self.versions[0].is_absent) = (mode, true),
            _ if line.starts_with("rename from ") => self.moves = Some(Move::Rename),
            _ if line.starts_with("copy from ") => self.moves = Some(Move::Copy),
            _ if line == "GIT binary patch" || line.starts_with("Binary files ") => self.is_binary = true,
            _ => return false,
        }
        true
    }

    pub fn reverse(&mut self) {
        self.versions.reverse();
        self.hunks = self.hunks.iter().map(Hunk::reversed).collect();
    }
}

/// Removes `count` leading folders from a name, or all of them. A name that leads out of the folder is not used.
pub fn strip(mut name: &[u8], count: Option<usize>) -> Option<PathBuf> {
    for _ in 0..count.unwrap_or(usize::MAX) {
        match name.iter().position(|&byte| byte == b'/') {
            Some(slash) => name = &name[slash + name[slash..].iter().take_while(|&&byte| byte == b'/').count()..],
            None if count.is_none() => break,
            None => return None,
        }
    }
    let path = PathBuf::from(program::os_string(name));
    let stays_inside = path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    (stays_inside && !name.is_empty()).then_some(path)
}
