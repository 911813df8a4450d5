//! Compiled components on disk. An entry is machine code, then the SHA-256 of its component in
//! hexadecimal, then a CRC-32 of both.

use std::fs::{self, DirBuilder};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use wasmtime::Engine;
use wasmtime::component::Component;

pub(crate) struct Cache {
    folder: PathBuf,
}

impl Cache {
    /// Each engine version, configuration and processor gets a folder of its own.
    pub(crate) fn new(root: &Path, engine: &Engine) -> Self {
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Self { folder: root.join(format!("{:016x}", hasher.finish())) }
    }

    /// The entry, unless it is missing, stale or damaged.
    pub(crate) fn get(&self, engine: &Engine, digest: &str) -> Option<Component> {
        let entry = fs::read(self.path(digest)).ok()?;
        let (checked, checksum) = entry.split_last_chunk()?;
        let code = checked.strip_suffix(digest.as_bytes())?;
        (crc32fast::hash(checked) == u32::from_le_bytes(*checksum)).then(|| load(engine, code).ok())?
    }

    pub(crate) fn put(&self, digest: &str, code: &[u8]) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        let mut entry = [code, digest.as_bytes()].concat();
        entry.extend(crc32fast::hash(&entry).to_le_bytes());
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(&entry)?;
        draft.persist(self.path(digest))?;
        Ok(())
    }

    fn path(&self, digest: &str) -> PathBuf {
        self.folder.join(digest).with_extension("cwasm")
    }
}

/// Loads code that came from our own compiler, directly or through the cache.
#[allow(unsafe_code)]
pub(crate) fn load(engine: &Engine, code: &[u8]) -> wasmtime::Result<Component> {
    // SAFETY: the bytes are the output of `Engine::precompile_component`, never a package's. The cache
    // is private to the user and gated from guests, and its checksum rules out accidental damage.
    unsafe { Component::deserialize(engine, code) }
}
