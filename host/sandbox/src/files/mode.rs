//! Permission bits. A guest may narrow those of the user's files, or let the owner execute one, and no more.

use std::fs::{File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::MetadataExt;
use skillcell_ambient::{USERS_UMASK, inherit};
use skillcell_policy::{Effect, FileChange};
use wasmtime_wasi::p2::FsResult;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

use super::handle::Handle;
use super::resolve::{Found, Intent, Place};
use super::{Files, Zone};
use crate::contract::modes::{self, Target};
use crate::instance::Instance;
use crate::jobs::named_device;

const OWNER_READS: u32 = 0o400;
const OWNER_EXECUTES: u32 = 0o100;
/// `chmod +x` asks for these too. Leaving them out is no reason to fail it.
const OTHERS_EXECUTE: u32 = 0o011;
const RULE: &str = "a skill may only narrow a mode, or let the owner execute the file";

/// How far the mode of one file or folder may go during a call.
#[derive(Clone, Copy)]
pub(super) struct ModeBounds {
    widest: u32,
    /// Whether the call created it.
    is_new: bool,
    /// The bits that the guest last asked for.
    wanted: Option<u32>,
}

impl ModeBounds {
    /// The bounds of what a call creates, which may be as open as any new file of the user's.
    pub(super) fn of_new() -> Self {
        Self { widest: 0o777 & !*USERS_UMASK, is_new: true, wanted: None }
    }

    fn of_existing(mode: u32) -> Self {
        Self { widest: mode | OWNER_EXECUTES, is_new: false, wanted: None }
    }

    fn withholds(self, wanted: u32) -> bool {
        wanted & !self.widest & !OTHERS_EXECUTE != 0
    }
}

impl Files {
    /// The mode as the guest sees it, with the set-id and sticky bits.
    fn mode_of(&self, place: &Place) -> FsResult<u32> {
        match (self.stage.lock().draft(&place.path), &place.found) {
            (Some(draft), _) => Ok(draft.mode),
            // The library's own modes keep other users out of it, and a copy of a skill's assets should not get those.
            (None, Found::Entry(found)) if matches!(place.zone, Zone::Package | Zone::Python | Zone::NodeModules) => {
                Ok(if found.is_dir() { 0o755 } else { 0o644 })
            }
            (None, Found::Entry(found)) => Ok(found.mode() & 0o7777),
            (None, Found::Passage) => Ok(0o755),
            (None, Found::Nothing) => Err(ErrorCode::NoEntry.into()),
        }
    }

    async fn set_mode(&mut self, place: Place, wanted: u32) -> FsResult<()> {
        let present = self.mode_of(&place)?;
        let runs_later = self.check_write(&place)?;
        if let (Found::Entry(found), false) = (&place.found, place.is_folder()) {
            self.check_kind(&place, found, true)?;
        }
        let set = |mode| {
            let permissions = cap_std::fs::Permissions::from_std(Permissions::from_mode(mode));
            let name = &place.name;
            place.folder().map(|folder| move || folder.set_permissions(name, permissions))
        };
        if place.zone != Zone::Host {
            // The host must stay able to measure and remove the skill's own folders.
            return Ok(set(wanted & 0o777 | if place.is_folder() { 0o700 } else { 0 })?()?);
        }
        let bounds = self.stage.lock().modes.get(&place.path).copied().unwrap_or(ModeBounds::of_existing(present));
        // A new file may yet be renamed over one that has such a mode, so it is judged when the call ends.
        if bounds.withholds(wanted) && !bounds.is_new {
            return Err(self.forbid(&format!("set the mode {wanted:03o} on"), &place.path, RULE));
        }
        if present & !wanted & OWNER_READS != 0 {
            let rule = "the owner must stay able to read it, or undo could not";
            return Err(self.forbid(&format!("set the mode {wanted:03o} on"), &place.path, rule));
        }
        // As with chmod, a folder keeps its set-id and sticky bits.
        let mode = wanted & bounds.widest | if place.is_folder() { present & 0o7000 } else { 0 };
        let is_draft = {
            let mut stage = self.stage.lock();
            stage.modes.insert(place.path.clone(), ModeBounds { wanted: Some(wanted), ..bounds });
            let draft = stage.draft_mut(&place.path).filter(|_| mode != present);
            draft.map(|draft| (draft.mode, draft.is_mode_chosen) = (mode & 0o777, true)).is_some()
        };
        if is_draft || mode == present {
            return Ok(());
        }
        let effect = Effect::SetMode { path: place.path.clone(), mode };
        self.announce_effect(&effect, &runs_later).await?;
        let _lock = self.lock_files()?;
        self.make_change(FileChange::Entry(&effect), set(mode)?)?;
        self.watch.hook.after(&effect);
        Ok(())
    }

    /// Saving by way of a temporary file is a write of the file saved, which keeps its mode. If the rename of `from`
    /// onto `to` is such a save, this returns the mode that the file will have, and its bounds from then on.
    pub(super) fn saved_mode(&self, from: &Place, to: &Place) -> Option<(u32, ModeBounds)> {
        let is_file = |place: &Place| matches!(&place.found, Found::Entry(found) if found.is_file());
        let present = self.mode_of(to).ok().filter(|_| is_file(from) && is_file(to))? & 0o777;
        let stage = self.stage.lock();
        let wanted = stage.modes.get(&from.path).filter(|bounds| bounds.is_new)?.wanted;
        let bounds = stage.modes.get(&to.path).copied().unwrap_or(ModeBounds::of_existing(present));
        // A script that has narrowed its mask means whatever it saves to be private.
        let unchosen = present & !(self.umask & !*USERS_UMASK);
        Some((wanted.map_or(unchosen, |wanted| wanted & bounds.widest), ModeBounds { wanted, ..bounds }))
    }

    /// Gives the call's own file at `from` this mode, and the owner and attributes of the file that it will replace.
    pub(super) fn pass_on_attributes(&self, from: &Place, to: &Place, mode: u32) -> FsResult<()> {
        let open = |place: &Place| -> FsResult<File> { self.open_on_disk(place, true, false) };
        Ok(inherit(&open(to)?, &open(from)?, mode)?)
    }

    /// Tells the caller of each mode that a guest asked for on a new file, and did not get.
    pub(super) fn report_withheld_modes(&self) {
        let modes = std::mem::take(&mut self.stage.lock().modes);
        for (path, bounds) in modes {
            if let Some(wanted) = bounds.wanted.filter(|&wanted| bounds.withholds(wanted)) {
                let attempt = format!("set the mode {wanted:03o} on {}", path.display());
                let rule = format!("{RULE}, so it has {:03o}", wanted & bounds.widest);
                self.watch.hook.denied(self.watch.grant.deny(attempt, rule, None));
            }
        }
    }

    fn locate(&self, target: Target, intent: Intent) -> FsResult<Place> {
        let path = match target {
            Target::Path(path) => PathBuf::from(path),
            Target::OpenFile(inode) => {
                let open: Vec<_> = self.stage.lock().open_files().collect();
                let is_it =
                    |open: &&_| self.facts(&Handle::File(Arc::clone(open))).is_ok_and(|it| it.identity().0 == inode);
                open.iter().filter(is_it).find_map(|open| open.path()).ok_or(ErrorCode::BadDescriptor)?
            }
        };
        let path = path.to_str().and_then(|path| path.strip_prefix('/')).ok_or(ErrorCode::Invalid)?;
        self.resolve(Path::new("/"), if path.is_empty() { "." } else { path }, true, intent)
    }
}

impl modes::Host for Instance {
    async fn get_mode(&mut self, target: Target) -> wasmtime::Result<Result<u32, u16>> {
        if matches!(&target, Target::Path(path) if matches!(named_device(path.as_ref(), &self.channels), Some(Ok(_)))) {
            return Ok(Ok(0o666));
        }
        with_errno(self.files.locate(target, Intent::Read).and_then(|place| self.files.mode_of(&place)))
    }

    async fn set_mode(&mut self, target: Target, mode: u32) -> wasmtime::Result<Result<(), u16>> {
        let _lock = self.files.watch.lock_changes().await;
        with_errno(match self.files.locate(target, Intent::Write) {
            Ok(place) => self.files.set_mode(place, mode & 0o7777).await,
            Err(error) => Err(error),
        })
    }

    async fn set_umask(&mut self, mask: u32) -> wasmtime::Result<u32> {
        // The host has to read back what a guest creates.
        let earlier = std::mem::replace(&mut self.files.umask, mask & 0o077);
        Ok(earlier | *USERS_UMASK)
    }
}

/// Spells an error as the number that WASI's C library gives it.
pub(crate) fn with_errno<T>(result: FsResult<T>) -> wasmtime::Result<Result<T, u16>> {
    let error = match result {
        Ok(value) => return Ok(Ok(value)),
        Err(error) => error.downcast()?,
    };
    Ok(Err(match error {
        ErrorCode::Access => 2,
        ErrorCode::WouldBlock => 6,
        ErrorCode::BadDescriptor => 8,
        ErrorCode::Invalid => 28,
        ErrorCode::IsDirectory => 31,
        ErrorCode::Loop => 32,
        ErrorCode::NameTooLong => 37,
        ErrorCode::NoEntry => 44,
        ErrorCode::NotDirectory => 54,
        ErrorCode::NoSuchDevice => 60,
        ErrorCode::NotPermitted => 63,
        ErrorCode::Pipe => 64,
        ErrorCode::ReadOnly => 69,
        _ => 29,
    }))
}
