//! The steps that every change takes, and the changes that need no more than those.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use cap_std::fs::DirEntry;
use rustix::fs::{AtFlags, Mode, Timestamps};
use skillcell_engine::{ENTRY_COST, Meter, Pending};
use skillcell_policy::{Denial, Effect, FileChange};
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;
use wasmtime_wasi::p2::{FsError, FsResult};

use super::handle::stop_if_full;
use super::mode::ModeBounds;
use super::resolve::{Intent, Place};
use super::stage::{OnDisk, Staged};
use super::{Files, Zone};

impl Files {
    /// Allows a change to `place`, and returns those of its names that later run outside the sandbox.
    pub(super) fn check_write(&self, place: &Place) -> FsResult<Vec<PathBuf>> {
        self.check_change(place, self.watch.grant.check_write(&place.path))
    }

    fn check_change(&self, place: &Place, decision: Result<(), Denial>) -> FsResult<Vec<PathBuf>> {
        let grant = &self.watch.grant;
        match place.zone {
            Zone::Home | Zone::Temp | Zone::SessionTemp => return Ok(Vec::new()),
            Zone::Package | Zone::Python | Zone::NodeModules => {
                return Err(self.forbid("write", &place.path, "a skill's own folder is read-only; its store is $HOME"));
            }
            Zone::Host => {}
        }
        decision
            .and_then(|()| place.aliases.iter().try_for_each(|alias| grant.check_write_gates(alias)))
            .map_err(|denial| self.refuse(denial, ErrorCode::Access))?;
        Ok(place.aliases.iter().chain([&place.path]).filter(|path| grant.runs_later(path)).cloned().collect())
    }

    pub(super) fn count_new_entry(&self, zone: Zone) -> FsResult<()> {
        self.watch.spend(Meter::Files, 1).map_err(FsError::trap)?;
        self.store
            .iter()
            .filter(|_| zone == Zone::Home)
            .try_for_each(|store| store.grow(ENTRY_COST))
            .map_err(FsError::trap)
    }

    /// Passes a change to the user's files through the hook.
    pub(super) async fn announce(&self, pending: Pending<'_>) -> FsResult<()> {
        self.watch.hook.before(pending).await.map_err(|denial| self.refuse(denial, ErrorCode::Access))
    }

    pub(super) async fn announce_effect(&self, effect: &Effect, runs_later: &[PathBuf]) -> FsResult<()> {
        self.announce(Pending { runs_later, ..self.watch.pending(effect) }).await
    }

    pub(super) fn is_asked(&self, zone: Zone, effect: &Effect, runs_later: &[PathBuf]) -> bool {
        zone == Zone::Host && self.watch.hook.will_ask(&Pending { runs_later, ..self.watch.pending(effect) })
    }

    /// Keeps every other call from changing the user's files until the result is dropped. Never wait while holding it.
    pub(super) fn lock_files(&self) -> FsResult<Option<File>> {
        if let Some(failure) = self.watch.halted() {
            return Err(FsError::trap(failure));
        }
        Ok(self.watch.hook.lock_files()?)
    }

    /// Makes a change that has been allowed, once the hook has recorded how to take it back. The caller holds the lock.
    pub(super) fn make_change<T>(&self, change: FileChange, make: impl FnOnce() -> io::Result<T>) -> FsResult<T> {
        let begun = self.watch.hook.begin_change(change).map_err(|error| stop_if_full(&self.watch, error))?;
        begun.map_err(|denial| {
            let refused = self.refuse(denial, ErrorCode::Access);
            // The guest may have destroyed the old content already, counting on this.
            change
                .paths()
                .pop()
                .filter(|_| change.new_bytes().is_some())
                .map(|path| self.not_saved(path, &refused))
                .unwrap_or(refused)
        })?;
        let made = make();
        self.watch.hook.end_change(made.is_ok());
        made.map_err(|error| stop_if_full(&self.watch, error))
    }

    pub(super) fn report_write(&self, path: &Path) {
        if self.stage.lock().written.insert(path.to_owned()) {
            self.watch.hook.after(&Effect::Write { path: path.to_owned() });
        }
    }

    pub(super) async fn create_folder(&mut self, base: &Path, path: &str) -> FsResult<()> {
        let place = self.resolve(base, path, false, Intent::Write)?;
        if place.exists() {
            return Err(ErrorCode::Exist.into());
        }
        let runs_later = self.check_change(&place, self.watch.grant.check_create_folder(&place.path))?;
        self.count_new_entry(place.zone)?;
        self.commit(&place.path).await?;
        let (folder, mode) = (place.folder()?, Mode::from_raw_mode((0o777 & !self.umask) as _));
        let create = || Ok(rustix::fs::mkdirat(folder, &place.name, mode)?);
        if place.zone != Zone::Host {
            return Ok(create()?);
        }
        let effect = Effect::CreateFolder { path: place.path.clone() };
        self.announce_effect(&effect, &runs_later).await?;
        let _lock = self.lock_files()?;
        self.make_change(FileChange::Entry(&effect), create)?;
        self.forget_reads(&place.path);
        self.stage.lock().modes.insert(place.path.clone(), ModeBounds::of_new());
        self.watch.hook.after(&effect);
        Ok(())
    }

    pub(super) async fn delete(&mut self, base: &Path, path: &str, is_folder: bool) -> FsResult<()> {
        let place = self.resolve(base, path, false, Intent::Write)?;
        match (place.exists(), place.is_folder(), is_folder) {
            (false, ..) => return Err(ErrorCode::NoEntry.into()),
            (_, true, false) => return Err(ErrorCode::IsDirectory.into()),
            (_, false, true) => return Err(ErrorCode::NotDirectory.into()),
            _ => {}
        }
        let runs_later = self.check_write(&place)?;
        self.check_detachable(&place, "delete")?;
        // Known beforehand, so that nobody is asked about a delete that cannot happen.
        if is_folder && !self.is_empty(&place)? {
            return Err(ErrorCode::NotEmpty.into());
        }
        if place.zone != Zone::Host {
            place.remove()?;
            self.stage.lock().forget(&place.path);
            return Ok(());
        }
        self.write_back_open_files(&place.path)?;
        let effect = Effect::Delete { path: place.path.clone() };
        let is_asked = self.is_asked(place.zone, &effect, &runs_later);
        let replaces = self.stage.lock().on_disk(&place);
        // A draft may be the only copy of it, and may yet be refused.
        let waits = is_asked || {
            let stage = self.stage.lock();
            stage.has_drafts_to_approve() || stage.is_void
        };
        if replaces == OnDisk::Nothing || waits {
            let mut stage = self.stage.lock();
            stage.changes.remove(&place.path);
            stage.forget(&place.path);
            let delete = Staged { draft: None, replaces, runs_later };
            stage.changes.extend((replaces != OnDisk::Nothing).then_some((place.path, delete)));
            return Ok(());
        }
        self.announce_effect(&effect, &runs_later).await?;
        let draft = self.stage.lock().changes.remove(&place.path);
        let removed = self.commit(&place.path).await.and_then(|()| self.remove(&place, &effect));
        let mut stage = self.stage.lock();
        match removed {
            Ok(()) => stage.forget(&place.path),
            Err(_) => stage.changes.extend(draft.map(|draft| (place.path, draft))),
        }
        removed
    }

    /// Deletes one of the user's files or folders, which has been allowed.
    pub(super) fn remove(&self, place: &Place, effect: &Effect) -> FsResult<()> {
        let _lock = self.lock_files()?;
        self.check_unchanged_if_read(place)?;
        self.make_change(FileChange::Entry(effect), || place.remove())?;
        self.forget_reads(&place.path);
        self.watch.hook.after(effect);
        Ok(())
    }

    fn is_empty(&self, place: &Place) -> FsResult<bool> {
        let staged = self.stage.lock().names_in(&place.path);
        let is_gone = |entry: DirEntry| entry.file_name().to_str().is_some_and(|name| staged.contains_key(name));
        let mut entries = place.folder()?.read_dir(&place.name)?;
        Ok(!staged.values().any(|&is_there| is_there) && entries.all(|entry| entry.is_ok_and(is_gone)))
    }

    /// A mount, the workspace and the folders above it stay where they are.
    pub(super) fn check_detachable(&self, place: &Place, verb: &str) -> FsResult<()> {
        if place.name == "." {
            return Err(ErrorCode::Invalid.into());
        }
        if self.watch.grant.workspace().starts_with(&place.path) {
            return Err(self.forbid(verb, &place.path, "the workspace itself stays in place"));
        }
        Ok(())
    }

    pub(super) async fn set_times(&mut self, base: &Path, path: &str, follow: bool, times: Timestamps) -> FsResult<()> {
        let place = self.resolve(base, path, follow, Intent::Write)?;
        if !place.exists() {
            return Err(ErrorCode::NoEntry.into());
        }
        let runs_later = self.check_write(&place)?;
        let draft = self.stage.lock().open_draft_ambient(&place.path);
        if let Some(draft) = draft {
            return Ok(rustix::fs::futimens(draft?, &times).map_err(io::Error::from)?);
        }
        let folder = place.folder()?;
        let set = || Ok(rustix::fs::utimensat(folder, &place.name, &times, AtFlags::SYMLINK_NOFOLLOW)?);
        if place.zone != Zone::Host {
            return Ok(set()?);
        }
        let effect = Effect::Touch { path: place.path.clone() };
        let is_new = !self.stage.lock().written.contains(&place.path) && !self.touched.contains(&place.path);
        if is_new {
            self.announce_effect(&effect, &runs_later).await?;
        }
        let (_lock, earlier) = (self.lock_files()?, place.version_on_disk());
        self.make_change(FileChange::Entry(&effect), set)?;
        self.note_own_change(&place, earlier);
        if is_new {
            self.watch.hook.after(&effect);
            self.touched.insert(place.path.clone());
        }
        Ok(())
    }
}
