//! Opens a file or folder.

use std::path::Path;
use std::sync::Arc;

use cap_fs_ext::{FollowSymlinks, MetadataExt, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Metadata, OpenOptions};
use skillcell_policy::Effect;
use wasmtime_wasi::p2::FsResult;
use wasmtime_wasi::p2::bindings::filesystem::types::{DescriptorFlags, ErrorCode, OpenFlags};

use super::handle::{Handle, OpenFile, Slot};
use super::resolve::{Found, Intent, Place};
use super::{Files, Zone};

impl Files {
    pub(super) async fn open(
        &mut self,
        base: &Path,
        path: &str,
        follow: bool,
        how: OpenFlags,
        flags: DescriptorFlags,
    ) -> FsResult<Handle> {
        let has = |flag| how.contains(flag);
        if has(OpenFlags::DIRECTORY) && (has(OpenFlags::CREATE) || has(OpenFlags::TRUNCATE)) {
            return Err(ErrorCode::Invalid.into());
        }
        // Truncating is writing, whatever the descriptor's flags say.
        let writes = flags.contains(DescriptorFlags::WRITE) || has(OpenFlags::TRUNCATE);
        let must_be_new = has(OpenFlags::CREATE) && has(OpenFlags::EXCLUSIVE);
        let intent = if writes || has(OpenFlags::CREATE) { Intent::Write } else { Intent::Read };
        let place = self.resolve(base, path, follow && !must_be_new, intent)?;
        let slot = Slot::take(&self.watch)?;

        match &place.found {
            _ if place.exists() && must_be_new => return Err(ErrorCode::Exist.into()),
            _ if place.is_folder() && intent == Intent::Write => return Err(ErrorCode::IsDirectory.into()),
            _ if place.is_folder() => return Ok(Handle::Folder(Arc::new((place.path, slot)))),
            Found::Nothing if !has(OpenFlags::CREATE) || place.must_be_folder => return Err(ErrorCode::NoEntry.into()),
            Found::Entry(_) if has(OpenFlags::DIRECTORY) => return Err(ErrorCode::NotDirectory.into()),
            Found::Entry(found) if found.is_symlink() => return Err(ErrorCode::Loop.into()),
            Found::Entry(found) => self.check_kind(&place, found, writes)?,
            _ => {}
        }

        let creates = !place.exists();
        let mut effect = None;
        if writes || creates {
            let runs_later = self.check_write(&place)?;
            if creates {
                self.count_new_entry(place.zone)?;
            }
            if creates || !self.written.contains(&place.path) {
                effect = self.announce(place.zone, Effect::Write { path: place.path.clone() }, &runs_later).await?;
            }
        }

        let mut options = OpenOptions::new();
        options.read(!writes || flags.contains(DescriptorFlags::READ)).write(writes || creates).create_new(creates);
        // In case something else has taken the name since it was looked at.
        options.follow(FollowSymlinks::No).nonblock(true);
        let file = place.folder()?.open_with(&place.name, &options)?;
        self.check_kind(&place, &file.metadata()?, writes)?;
        if let Some(effect) = effect {
            self.written.insert(place.path.clone());
            self.watch.hook.after(&effect);
        }
        if has(OpenFlags::TRUNCATE) {
            file.set_len(0)?;
            self.watch.hook.settled(&place.path);
        }
        let store = self.store.clone().filter(|_| place.zone == Zone::Home);
        Ok(Handle::File(Arc::new(OpenFile { file: file.into_std(), path: place.path, flags, store, slot })))
    }

    fn check_kind(&self, place: &Place, found: &Metadata, writes: bool) -> FsResult<()> {
        if !found.is_file() {
            return Err(self.forbid(
                "open",
                &place.path,
                "it is a pipe, socket or device, and skills get only regular files",
            ));
        }
        if writes && found.nlink() > 1 {
            return Err(self.forbid(
                "write",
                &place.path,
                "it has other hard links, which may be outside the grant; replace it with a copy",
            ));
        }
        Ok(())
    }
}
