//! Finds the files whose paths match a pattern.

use std::fs;

use program::{bytes, os_string};

use crate::Bytes;
use crate::pattern::{Pattern, Rules};
use crate::shell::Shell;

impl Shell {
    /// The matching paths, sorted. There is no result if the text has no wildcard after all.
    pub fn matching_paths(&self, text: &[u8]) -> Option<Vec<Bytes>> {
        let options = self.state.options;
        let rules = Rules { is_utf8: self.state.is_utf8(), ignores_case: options.nocaseglob };
        let names: Vec<_> = text.split(|byte| *byte == b'/').map(|name| (name, Pattern::new(name, rules))).collect();
        if names.iter().all(|(_, pattern)| pattern.is_plain()) {
            return None;
        }
        let ignored = self.state.variables.text("GLOBIGNORE").unwrap_or_default();
        let dotglob = options.dotglob || !ignored.is_empty();
        // Each is empty or ends in a slash, until the last name has been added.
        let mut paths = vec![Bytes::new()];
        for (index, (name, pattern)) in names.iter().enumerate() {
            let is_last = index + 1 == names.len();
            let slash = if is_last { &b""[..] } else { b"/" };
            let mut found = Vec::new();
            for path in paths {
                if pattern.is_plain() {
                    let path = [&path, &unescaped(name)[..], slash].concat();
                    found
                        .extend(Some(path).filter(|path| !is_last || fs::symlink_metadata(os_string(&**path)).is_ok()));
                } else if options.globstar && *name == b"**" {
                    found.extend(Some(path.clone()).filter(|path| !is_last || (!path.is_empty() && is_folder(path))));
                    descend(&path, is_last, dotglob, &mut found);
                } else {
                    let shows_hidden = dotglob || name.starts_with(b".") || name.starts_with(br"\.");
                    let entries = entries(&path, shows_hidden).filter(|(entry, _)| pattern.matches(entry));
                    let entries = entries.filter(|(_, kind)| is_last || !kind.is_file());
                    found.extend(entries.map(|(entry, _)| [&path, &entry[..], slash].concat()));
                }
            }
            paths = found;
        }
        for pattern in ignored.split(|byte| *byte == b':') {
            let names: Vec<_> = pattern.split(|byte| *byte == b'/').map(|name| Pattern::new(name, rules)).collect();
            // With no `$GLOBIGNORE`, this drops the empty path that `**/` has found.
            paths.retain(|path| !matches_by_name(&names, path));
        }
        paths.sort_unstable();
        Some(paths)
    }
}

fn matches_by_name(patterns: &[Pattern], path: &[u8]) -> bool {
    let mut names = path.split(|byte| *byte == b'/');
    patterns.iter().all(|pattern| names.next().is_some_and(|name| pattern.matches(name))) && names.next().is_none()
}

fn is_folder(path: &[u8]) -> bool {
    fs::metadata(os_string(path)).is_ok_and(|found| found.is_dir())
}

/// A folder that cannot be read has no entries, as in bash. The host reports it if that is for want of a grant.
fn entries(folder: &[u8], shows_hidden: bool) -> impl Iterator<Item = (Bytes, fs::FileType)> + use<> {
    let listing =
        fs::read_dir(os_string(if folder.is_empty() { b"." } else { folder })).into_iter().flatten().flatten();
    let entries = listing.filter_map(|entry| Some((bytes(&entry.file_name()).to_vec(), entry.file_type().ok()?)));
    entries.filter(move |(name, _)| shows_hidden || !name.starts_with(b"."))
}

/// Adds all that is below `folder` for `**`: every entry if it ends the pattern, and else the folders.
fn descend(folder: &[u8], is_last: bool, shows_hidden: bool, found: &mut Vec<Bytes>) {
    for (name, kind) in entries(folder, shows_hidden).collect::<Vec<_>>() {
        let (path, inside) = ([folder, &name].concat(), [folder, &name, b"/"].concat());
        found.extend(if is_last { Some(path) } else { kind.is_dir().then(|| inside.clone()) });
        if kind.is_dir() {
            descend(&inside, is_last, shows_hidden, found);
        }
    }
}

fn unescaped(text: &[u8]) -> Bytes {
    let mut bytes = text.iter().copied();
    std::iter::from_fn(|| bytes.next().map(|byte| if byte == b'\\' { bytes.next().unwrap_or(byte) } else { byte }))
        .collect()
}
