//! One skill's files, held in memory, so that what is scanned cannot change before it is stored.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

/// The SHA-256 of `bytes`, in hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The regular files of one skill, by their `/`-separated paths. No path leaves the package.
#[derive(Clone, Debug, PartialEq)]
pub struct Package {
    folder_name: String,
    files: BTreeMap<String, Vec<u8>>,
}

impl Package {
    pub(crate) fn new(folder_name: String, files: BTreeMap<String, Vec<u8>>) -> Self {
        Self { folder_name, files }
    }

    /// The name of the folder that it came from, which stands in for a missing `name`.
    pub fn folder_name(&self) -> &str {
        &self.folder_name
    }

    /// One file's bytes.
    pub fn file(&self, path: &str) -> Option<&[u8]> {
        self.files.get(path).map(Vec::as_slice)
    }

    /// Every file, in path order.
    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.files.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice()))
    }

    /// The SHA-256 of each path and then its content, in path order, each after its length as eight
    /// big-endian bytes. Times, modes and the kind of source play no part.
    pub fn digest(&self) -> String {
        let mut hash = Sha256::new();
        for part in self.files().flat_map(|(path, bytes)| [path.as_bytes(), bytes]) {
            hash.update((part.len() as u64).to_be_bytes());
            hash.update(part);
        }
        hex::encode(hash.finalize())
    }
}
