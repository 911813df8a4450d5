//! Folders of third-party packages, each stored under the SHA-256 of all that is in it.
//!
//! Every file is a hard link to the one copy of its content, so skills that need the same package share it.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use sha2::{Digest, Sha256};
use skillcell_ambient::ScratchFolder;

use crate::dependencies::{PackageSet, PinnedPackage};
use crate::library::remove_unless_leased;
use crate::{Error, Library, Record, durable};

/// The file in an environment that lists its packages. It is too large for the record, which every call reads.
const PINS: &str = ".skillcell-pins.json";

/// An environment that is in the library. It stays there at least until this is dropped.
#[derive(Debug)]
pub struct StoredEnvironment {
    /// Its SHA-256.
    pub digest: String,
    _lease: File,
}

/// One entry of an environment, by its path in it.
struct Listed {
    name: PathBuf,
    /// A file's SHA-256, with `x` after it if the file is executable. A link has its target, and a folder nothing.
    content: String,
    is_file: bool,
}

impl Library {
    fn environments(&self) -> PathBuf {
        self.root.join("environments")
    }

    fn shared_files(&self) -> PathBuf {
        self.root.join("environment-files")
    }

    /// Where a set's packages are, if it has any.
    pub fn environment_folder(&self, set: &PackageSet) -> Option<PathBuf> {
        set.digest.as_deref().map(|digest| self.environment_of(digest))
    }

    pub(crate) fn environment_of(&self, digest: &str) -> PathBuf {
        self.environments().join(digest)
    }

    /// A folder in which to put an environment together. One that a crash leaves is swept away a day later.
    pub fn stage_environment(&self) -> Result<ScratchFolder, Error> {
        let staging = self.root.join("environment-staging");
        skillcell_ambient::remove_abandoned(&staging);
        ScratchFolder::new(&staging, "").map_err(Error::at(&staging))
    }

    /// Moves `folder`, which is in a staging folder, into the library.
    pub fn store_environment(&self, folder: &Path, pins: &[PinnedPackage]) -> Result<StoredEnvironment, Error> {
        let listing = serde_json::to_vec(pins).map_err(io::Error::from);
        let entries = listing
            .and_then(|it| fs::write(folder.join(PINS), it))
            .and_then(|()| list(folder))
            .map_err(Error::at(folder))?;
        let (digest, shared) = (digest_of(&entries), self.shared_files());
        let (target, _lock) = (self.environment_of(&digest), self.lock()?);
        if !self.is_environment_intact(&digest) {
            [&shared, &self.environments()]
                .into_iter()
                .try_for_each(|folder| durable::create_private_folder(folder))?;
            let mut files = entries.iter().filter(|entry| entry.is_file);
            files
                .try_for_each(|entry| share(&folder.join(&entry.name), &shared, &entry.content))
                .map_err(Error::at(folder))?;
            durable::remove(&target)?;
            fs::rename(folder, &target).map_err(Error::at(&target))?;
        }
        let lease =
            File::open(&target).and_then(|lease| lease.lock_shared().map(|()| lease)).map_err(Error::at(&target))?;
        Ok(StoredEnvironment { digest, _lease: lease })
    }

    pub(crate) fn is_environment_intact(&self, digest: &str) -> bool {
        list(&self.environment_of(digest)).is_ok_and(|entries| digest_of(&entries) == digest)
    }

    /// The exact packages of a set.
    pub fn pins(&self, set: &PackageSet) -> Result<Vec<PinnedPackage>, Error> {
        let Some(file) = self.environment_folder(set).map(|folder| folder.join(PINS)) else { return Ok(Vec::new()) };
        fs::read(&file).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)).map_err(Error::at(&file))
    }

    /// Deletes the environments that none of `records` names and no call uses, and then the files that only they had.
    pub(crate) fn sweep_environments(&self, records: &[Record]) -> Result<(), Error> {
        let mut unused = durable::names(&self.environments())?;
        unused
            .retain(|digest| !records.iter().flat_map(|record| record.dependencies.digests()).any(|own| own == digest));
        unused.iter().try_for_each(|digest| remove_unless_leased(&self.environment_of(digest)))?;
        let files = if unused.is_empty() { Vec::new() } else { durable::names(&self.shared_files())? };
        let files = files.into_iter().map(|name| self.shared_files().join(name));
        files
            .filter(|file| file.metadata().is_ok_and(|found| found.nlink() == 1))
            .try_for_each(|file| durable::remove(&file))
    }
}

/// Makes `file` a link to the shared copy of its content, or makes it that copy.
fn share(file: &Path, shared: &Path, content: &str) -> io::Result<()> {
    let copy = shared.join(content);
    // A copy that was tampered with must not get into a new environment. One file can have only so many links.
    if copy.metadata().is_ok_and(|found| found.nlink() < 30_000) && content_of(&copy)? == content {
        return fs::remove_file(file).and_then(|()| fs::hard_link(copy, file));
    }
    fs::set_permissions(file, Permissions::from_mode(if content.ends_with('x') { 0o755 } else { 0o644 }))?;
    fs::remove_file(&copy).ok();
    fs::hard_link(file, copy)
}

fn content_of(file: &Path) -> io::Result<String> {
    let (mut file, mut digest) = (File::open(file)?, Sha256::new());
    io::copy(&mut file, &mut digest)?;
    Ok(hex::encode(digest.finalize()) + if file.metadata()?.mode() & 0o100 == 0 { "" } else { "x" })
}

fn list(root: &Path) -> io::Result<Vec<Listed>> {
    let (mut found, mut ahead) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(folder) = ahead.pop() {
        for entry in fs::read_dir(root.join(&folder))? {
            let entry = entry?;
            let (name, kind) = (folder.join(entry.file_name()), entry.file_type()?);
            ahead.extend(kind.is_dir().then(|| name.clone()));
            found.push((name, kind));
        }
    }
    found.sort_by(|(a, _), (b, _)| a.cmp(b));
    let read = |(name, kind): (PathBuf, fs::FileType)| {
        let content = match () {
            () if kind.is_file() => content_of(&root.join(&name))?,
            () if kind.is_dir() => String::new(),
            () => format!("{:?}", root.join(&name).read_link()?),
        };
        Ok(Listed { name, content, is_file: kind.is_file() })
    };
    found.into_par_iter().map(read).collect()
}

fn digest_of(entries: &[Listed]) -> String {
    let parts =
        entries.iter().flat_map(|entry| [entry.name.as_os_str().as_bytes(), b"\0", entry.content.as_bytes(), b"\0"]);
    hex::encode(parts.fold(Sha256::new(), |digest, part| digest.chain_update(part)).finalize())
}
