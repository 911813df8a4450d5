//! The steps that every change takes, and the changes that need no more than those.

use std::path::{Path, PathBuf};

use cap_std::fs::DirEntry;
use rustix::fs::{AtFlags, Timestamps};
use skillcell_policy::{Denial, Effect};
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;
use wasmtime_wasi::p2::{FsError, FsResult};

use super::resolve::{Intent, Place};
use super::stage::{OnDisk, Staged};
use super::{Files, Zone};
use crate::lock;
use crate::store::ENTRY_COST;
use crate::watch::{Meter, Pending};

impl Files {
    /// Allows a change to `place`, and returns those of its names that later run outside the sandbox.
    pub(super) fn check_write(&self, place: &Place) -> FsResult<Vec<PathBuf>> {
        self.check_change(place, self.watch.grant.check_write(&place.path))
    }

    fn check_change(&self, place: &Place, decision: Result<(), Denial>) -> FsResult<Vec<PathBuf>> {
        let grant = &self.watch.grant;
        match place.zone {
            Zone::Home | Zone::Temp => return Ok(Vec::new()),
            Zone::Package | Zone::Python => {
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

    /// Announces a change, makes it, and reports it. A change to the skill's own files is no effect.
    pub(super) async fn apply<T>(
        &self,
        zone: Zone,
        effect: Effect,
        runs_later: &[PathBuf],
        change: impl FnOnce() -> FsResult<T>,
    ) -> FsResult<T> {
        if zone != Zone::Host {
            return change();
        }
        self.announce(Pending { runs_later, ..self.watch.pending(&effect) }).await?;
        change().inspect(|_| self.watch.hook.after(&effect))
    }

    pub(super) fn is_asked(&self, zone: Zone, effect: &Effect, runs_later: &[PathBuf]) -> bool {
        zone == Zone::Host && self.watch.hook.will_ask(effect, runs_later)
    }

    pub(super) async fn create_folder(&mut self, base: &Path, path: &str) -> FsResult<()> {
        let place = self.resolve(base, path, false, Intent::Write)?;
        if place.exists() {
            return Err(ErrorCode::Exist.into());
        }
        let runs_later = self.check_change(&place, self.watch.grant.check_create_folder(&place.path))?;
        self.count_new_entry(place.zone)?;
        self.commit(&place.path).await?;
        let effect = Effect::CreateFolder { path: place.path.clone() };
        self.apply(place.zone, effect, &runs_later, || Ok(place.folder()?.create_dir(&place.name)?)).await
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
        let effect = Effect::Delete { path: place.path.clone() };
        let is_asked = self.is_asked(place.zone, &effect, &runs_later);
        {
            let mut stage = lock(&self.stage);
            let replaces = stage.on_disk(&place);
            stage.changes.remove(&place.path);
            if replaces == OnDisk::Nothing {
                return Ok(());
            }
            // A draft may be the only copy of it, and may yet be refused.
            if is_asked || (place.zone == Zone::Host && (stage.has_drafts() || stage.is_void)) {
                stage.changes.insert(place.path, Staged { draft: None, replaces, runs_later });
                return Ok(());
            }
        }
        self.commit(&place.path).await?;
        self.apply(place.zone, effect, &runs_later, || place.remove()).await
    }

    fn is_empty(&self, place: &Place) -> FsResult<bool> {
        let staged = lock(&self.stage).names_in(&place.path);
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
        let draft = lock(&self.stage).open_draft_ambient(&place.path);
        if let Some(draft) = draft {
            return Ok(rustix::fs::futimens(draft?, &times).map_err(std::io::Error::from)?);
        }
        let set = || {
            rustix::fs::utimensat(place.folder()?, &place.name, &times, AtFlags::SYMLINK_NOFOLLOW)
                .map_err(std::io::Error::from)?;
            self.watch.hook.settled(&place.path);
            Ok(())
        };
        if self.written.contains(&place.path) || self.touched.contains(&place.path) {
            return set();
        }
        self.apply(place.zone, Effect::Touch { path: place.path.clone() }, &runs_later, set).await?;
        self.touched.insert(place.path);
        Ok(())
    }
}
