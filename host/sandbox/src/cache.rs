//! Compiled components on disk. An entry is machine code, then the SHA-256 of its component in
//! hexadecimal, then a CRC-32 of both.
//!
//! Reading a runtime's entry would take longer than most scripts. So a large entry is checked once, and
//! not again for as long as the file's identity and times are those in its stamp.

use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use wasmtime::Engine;
use wasmtime::component::Component;

const LARGE_BYTES: u64 = 8 << 20;
const OWN: &str = "cwasm";
/// The ending of an entry that came with the program. A gate keeps skills from writing such a file anywhere.
pub(crate) const SHIPPED: &str = "skillcell-code";

pub(crate) struct Cache {
    folder: PathBuf,
    /// The folder with the entries that came with the program, which are of Skillcell's own components.
    shipped: Option<PathBuf>,
}

impl Cache {
    /// Each engine version, configuration and processor gets a folder of its own.
    pub(crate) fn new(root: &Path, shipped: Option<PathBuf>, engine: &Engine) -> Self {
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Self { folder: root.join(format!("{:016x}", hasher.finish())), shipped }
    }

    /// The entry, unless it is missing, stale or damaged.
    pub(crate) fn get(&self, engine: &Engine, digest: &str) -> Option<Component> {
        let shipped = || self.read(engine, self.shipped.as_ref()?.join(digest).with_extension(SHIPPED), digest);
        self.read(engine, self.path(digest), digest).or_else(shipped)
    }

    fn read(&self, engine: &Engine, path: PathBuf, digest: &str) -> Option<Component> {
        let stamp_path = self.path(digest).with_extension("stamp");
        let stamp = stamp(&path);
        if stamp.is_none() || fs::read_to_string(&stamp_path).ok() != stamp {
            let file = File::open(&path).ok()?;
            check(&file, file.metadata().ok()?.len(), digest)?;
            if let Some(stamp) = stamp.filter(|_| file.sync_all().is_ok()) {
                self.create().and_then(|()| fs::write(stamp_path, stamp)).ok();
            }
        }
        // Nothing on a disk that is mounted `noexec` can be mapped as code.
        map(engine, &path).ok().or_else(|| {
            let entry = fs::read(&path).ok()?;
            check(&entry[..], entry.len() as u64, digest)?;
            load(engine, &entry).ok()
        })
    }

    /// Waits until no other process is compiling this component.
    pub(crate) async fn lock(&self, digest: &str) -> Option<File> {
        self.create().ok()?;
        let path = self.path(digest).with_extension("lock");
        skillcell_ambient::lock::when_free(File::create(path).ok()?).await.ok()
    }

    pub(crate) fn put(&self, digest: &str, code: &[u8]) -> io::Result<()> {
        write_entry(&self.folder, digest, OWN, code)
    }

    fn path(&self, digest: &str) -> PathBuf {
        self.folder.join(digest).with_extension(OWN)
    }

    fn create(&self) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)
    }
}

pub(crate) fn write_entry(folder: &Path, digest: &str, ending: &str, code: &[u8]) -> io::Result<()> {
    let mut entry = [code, digest.as_bytes()].concat();
    entry.extend(crc32fast::hash(&entry).to_le_bytes());
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(&entry)?;
    draft.persist(folder.join(digest).with_extension(ending))?;
    Ok(())
}

/// `None` unless an entry is this component's, and passes its checksum. A small buffer spares a page fault for each page.
fn check(mut entry: impl Read, length: u64, digest: &str) -> Option<()> {
    let (mut hasher, mut end) = (crc32fast::Hasher::new(), vec![0; digest.len() + 4]);
    let mut code = BufReader::with_capacity(32 << 10, entry.by_ref().take(length.checked_sub(end.len() as u64)?));
    while let part @ [_, ..] = code.fill_buf().ok()? {
        hasher.update(part);
        let read = part.len();
        code.consume(read);
    }
    entry.read_exact(&mut end).ok()?;
    hasher.update(digest.as_bytes());
    (end == [digest.as_bytes(), &hasher.finalize().to_le_bytes()].concat()).then_some(())
}

/// Text that any write to a large file changes.
fn stamp(path: &Path) -> Option<String> {
    let found = fs::metadata(path).ok().filter(|found| found.len() >= LARGE_BYTES)?;
    Some(format!("{} {} {}.{}", found.ino(), found.len(), found.ctime(), found.ctime_nsec()))
}

#[allow(unsafe_code)]
fn map(engine: &Engine, path: &Path) -> wasmtime::Result<Component> {
    // SAFETY: as in `load`. An entry is only ever replaced by a rename, so a mapped file does not change.
    unsafe { Component::deserialize_file(engine, path) }
}

/// Loads code that came from our own compiler, directly or through the cache.
#[allow(unsafe_code)]
pub(crate) fn load(engine: &Engine, code: &[u8]) -> wasmtime::Result<Component> {
    // SAFETY: the bytes are the output of `Engine::precompile_component`, never a package's. The cache
    // and the program's own folder of runtimes are gated from guests, and the checksum rules out accidental damage.
    unsafe { Component::deserialize(engine, code) }
}
