//! The files that a case leaves behind, and when two sets of them count as equal.
//!
//! Names, kinds, permission bits and bytes must be equal, with three exceptions:
//!
//! - Python's caches are left out, since they name the interpreter's version.
//! - Of a gzip, bzip2, xz, ZIP or tar archive, only the format counts. Its bytes hold times, owners and a compressor's
//!   choices, so a case checks an archive by listing or unpacking it.
//! - Of a file whose name or bytes differ between two native runs, as random names and times do, only the kind and the
//!   permission bits count.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::runner::excerpts;

const CACHES: [&str; 2] = ["__pycache__", ".pytest_cache"];

/// Each format, with the place and the bytes of its signature.
const ARCHIVES: [(&str, usize, &[u8]); 6] = [
    ("gzip archive", 0, b"\x1f\x8b\x08"),
    ("bzip2 archive", 0, b"BZh"),
    ("xz archive", 0, b"\xfd7zXZ\0"),
    ("ZIP archive", 0, b"PK\x03\x04"),
    ("empty ZIP archive", 0, b"PK\x05\x06"),
    ("tar archive", 257, b"ustar"),
];

#[derive(PartialEq)]
struct FileState {
    /// The kind and the permission bits, as in `folder with mode 755`.
    description: String,
    content: Vec<u8>,
}

#[derive(PartialEq)]
pub struct Files(BTreeMap<PathBuf, FileState>);

impl Files {
    pub fn read(root: &Path) -> Self {
        let (mut files, mut folders) = (BTreeMap::new(), vec![root.to_owned()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                if CACHES.iter().any(|cache| entry.file_name() == *cache) {
                    continue;
                }
                files.insert(entry.path().strip_prefix(root).unwrap().to_owned(), FileState::read(&entry.path()));
                folders.extend(entry.file_type().unwrap().is_dir().then(|| entry.path()));
            }
        }
        Self(files)
    }

    /// Says how these files differ from those of a native run. `native_again` shows which of them vary by themselves.
    pub fn differences(&self, native: &Self, native_again: &Self) -> Vec<String> {
        let names: BTreeSet<_> = self.0.keys().chain(native.0.keys()).collect();
        let has_random_names = native.0.keys().any(|name| !native_again.0.contains_key(name));
        let (mut differences, mut only_native, mut only_ours) = (Vec::new(), Vec::new(), Vec::new());
        for name in names {
            let (shown, again) = (name.display(), native_again.0.get(name));
            match (native.0.get(name), self.0.get(name)) {
                (Some(wanted), Some(got)) if wanted.description != got.description => {
                    differences.push(format!("{shown} is a {}, and not a {}", got.description, wanted.description));
                }
                (Some(wanted), Some(got)) if wanted != got && again == Some(wanted) => {
                    differences.push(format!("{shown} has other bytes\n{}", excerpts(&wanted.content, &got.content)));
                }
                (Some(wanted), None) if again.is_none() => only_native.push(&wanted.description),
                (None, Some(got)) if has_random_names => only_ours.push(&got.description),
                (Some(_), None) => differences.push(format!("{shown} is missing")),
                (None, Some(_)) => differences.push(format!("{shown} should not be there")),
                _ => {}
            }
        }
        only_native.sort();
        only_ours.sort();
        if only_native != only_ours {
            differences.push(format!("the files with random names are {only_ours:?}, and not {only_native:?}"));
        }
        differences
    }
}

impl FileState {
    fn read(path: &Path) -> Self {
        let metadata = fs::symlink_metadata(path).unwrap();
        let mode = metadata.permissions().mode() & 0o7777;
        let (kind, content) = if metadata.is_symlink() {
            ("link", fs::read_link(path).unwrap().into_os_string().into_encoded_bytes())
        } else {
            // A case may have taken away the bits that a user other than root needs to look inside.
            fs::set_permissions(path, Permissions::from_mode(0o700)).unwrap();
            match metadata.file_type() {
                kind if kind.is_dir() => ("folder", Vec::new()),
                kind if kind.is_file() => kind_and_content(fs::read(path).unwrap()),
                _ => ("special file", Vec::new()),
            }
        };
        Self { description: format!("{kind} with mode {mode:o}"), content }
    }
}

fn kind_and_content(bytes: Vec<u8>) -> (&'static str, Vec<u8>) {
    let has = |place: usize, signature: &[u8]| bytes.get(place..).is_some_and(|rest| rest.starts_with(signature));
    match ARCHIVES.iter().find(|(_, place, signature)| has(*place, signature)) {
        Some((format, ..)) => (format, Vec::new()),
        None => ("file", bytes),
    }
}
