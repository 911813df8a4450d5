//! Notices that a file has changed between a call's reading it and its replacing it, which would lose that change.

use std::fs::File;
use std::io;
use std::path::Path;

use cap_std::fs::{Metadata, MetadataExt};
use skillcell_engine::{Failure, Meter};
use wasmtime_wasi::p2::{FsError, FsResult};

use super::resolve::{Found, Place};
use super::stage::keys_below;
use super::{Files, Zone};

/// What the host spends on remembering one read, besides its path.
const BYTES_PER_READ: usize = 96;

/// Differs once a file has been changed or replaced.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Version(u64, u64, i64, i64);

impl Version {
    pub(super) fn of(found: &Metadata) -> Self {
        Self(found.ino(), found.len(), found.mtime(), found.mtime_nsec())
    }
}

impl Place {
    pub(super) fn version(&self) -> Option<Version> {
        match &self.found {
            Found::Entry(found) => Some(Version::of(found)),
            _ => None,
        }
    }

    /// The version that is on the disk at this moment, whatever is staged.
    pub(super) fn version_on_disk(&self) -> Option<Version> {
        self.folder().ok()?.symlink_metadata(&self.name).ok().as_ref().map(Version::of)
    }
}

impl Files {
    /// Notes the version of a file that the guest reads, or with `None` that it finds no file. The first read counts.
    pub(super) fn note_read(&self, zone: Zone, path: &Path, version: Option<Version>) -> FsResult<()> {
        let mut stage = self.stage.lock();
        if zone != Zone::Host || !self.watch.grant.can_write_files() || stage.changes.contains_key(path) {
            return Ok(());
        }
        match stage.read_versions.get_mut(path) {
            Some(known) => *known = known.or(version),
            None => {
                let bytes = path.as_os_str().len() + BYTES_PER_READ;
                self.watch.spend(Meter::Memory, bytes as u64).map_err(FsError::trap)?;
                stage.read_versions.insert(path.to_owned(), version);
            }
        }
        Ok(())
    }

    /// A database reads again, under its own lock, through the handle that it writes with. So there the last read counts.
    pub(super) fn note_reread(&self, path: &Path, file: &File) -> io::Result<()> {
        if let Some(known) = self.stage.lock().read_versions.get_mut(path) {
            *known = Some(Version::of(&Metadata::from_file(file)?));
        }
        Ok(())
    }

    /// Ends the call if the file at `place` is no longer as the guest read it.
    pub(super) fn check_unchanged(&self, place: &Place) -> FsResult<()> {
        let read = self.stage.lock().read_versions.get(&place.path).copied();
        if read.is_some_and(|read| read != place.version_on_disk()) { Err(self.conflict(&place.path)) } else { Ok(()) }
    }

    /// The same for a delete. A file that the guest only waited for has no content that it could have missed.
    pub(super) fn check_unchanged_if_read(&self, place: &Place) -> FsResult<()> {
        let was_read = matches!(self.stage.lock().read_versions.get(&place.path), Some(Some(_)));
        if was_read { self.check_unchanged(place) } else { Ok(()) }
    }

    pub(super) fn conflict(&self, path: &Path) -> FsError {
        let used_store = self.store.as_ref().is_some_and(|store| store.was_used());
        FsError::trap(self.watch.halt(Failure::Conflict { path: path.to_owned(), used_store }))
    }

    /// The call's own change is no conflict: a guest that knew the `earlier` version knows the present one.
    pub(super) fn note_own_change(&self, place: &Place, earlier: Option<Version>) {
        if let Some(known) = self.stage.lock().read_versions.get_mut(&place.path).filter(|known| **known == earlier) {
            *known = place.version_on_disk();
        }
    }

    /// Forgets the reads at and below a path that the call itself has emptied or filled.
    pub(super) fn forget_reads(&self, root: &Path) {
        let versions = &mut self.stage.lock().read_versions;
        for path in keys_below(versions, root) {
            versions.remove(&path);
        }
    }
}
