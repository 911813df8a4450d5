//! Opens a file or folder.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use cap_fs_ext::{FollowSymlinks, MetadataExt, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Metadata, OpenOptions, OpenOptionsExt};
use parking_lot::Mutex;
use rustix::fs::{Access, AtFlags};
use skillcell_engine::Pending;
use skillcell_policy::{Effect, FileChange};
use wasmtime_wasi::p2::FsResult;
use wasmtime_wasi::p2::bindings::filesystem::types::{DescriptorFlags, ErrorCode, OpenFlags};

use super::conflict::Version;
use super::draft::NewDraft;
use super::handle::{Backing, Handle, OpenFile, Slot};
use super::mode::ModeBounds;
use super::resolve::{Found, Intent, Place};
use super::stage::OnDisk;
use super::{Files, Zone};

/// How the guest wants a file opened.
#[derive(Clone, Copy)]
struct Request {
    reads: bool,
    truncates: bool,
    must_be_new: bool,
}

impl Request {
    fn truncate(self, file: File) -> io::Result<Arc<File>> {
        if self.truncates {
            file.set_len(0)?;
        }
        Ok(Arc::new(file))
    }
}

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
            Found::Nothing if !has(OpenFlags::CREATE) || place.must_be_folder => {
                return self.note_read(place.zone, &place.path, None).and(Err(ErrorCode::NoEntry.into()));
            }
            Found::Entry(_) if has(OpenFlags::DIRECTORY) => return Err(ErrorCode::NotDirectory.into()),
            Found::Entry(found) if found.is_symlink() => return Err(ErrorCode::Loop.into()),
            Found::Entry(found) => self.check_kind(&place, found, false)?,
            _ => {}
        }

        let reads = !writes || flags.contains(DescriptorFlags::READ);
        let request = Request { reads, truncates: has(OpenFlags::TRUNCATE), must_be_new };
        let draft = self.stage.lock().open_draft_ambient(&place.path).transpose()?;
        let file = match draft {
            Some(draft) => request.truncate(draft)?,
            None if !writes && place.exists() => Arc::new(self.open_on_disk(&place, true, false)?),
            None if place.zone == Zone::Host => self.open_users_file(&place, request).await?,
            None => self.open_skills_file(&place, request)?,
        };
        let is_the_users = place.zone == Zone::Host && self.stage.lock().draft(&place.path).is_none();
        if is_the_users && reads && self.watch.grant.can_write_files() {
            self.note_read(place.zone, &place.path, Some(Version::of(&Metadata::from_file(&file)?)))?;
        }
        let file = Arc::new(OpenFile {
            flags,
            slot,
            store: self.store.clone().filter(|_| place.zone == Zone::Home),
            files: (writes && place.zone == Zone::Host).then(|| self.clone()),
            backing: Mutex::new(Backing { file, path: Some(place.path), is_the_users }),
        });
        self.stage.lock().add_open_file(&file);
        Ok(Handle::File(file))
    }

    /// Opens a file in the skill's store or the call's temporary folder, to change it. That is no effect.
    fn open_skills_file(&self, place: &Place, request: Request) -> FsResult<Arc<File>> {
        self.check_write(place)?;
        if !place.exists() {
            self.count_new_entry(place.zone)?;
        }
        let mut options = self.options(request.reads, true);
        options.create(true).create_new(request.must_be_new);
        Ok(request.truncate(self.open_with(place, &options, true)?)?)
    }

    /// Opens one of the user's files to change or create it. The result is a draft, or else the file itself.
    async fn open_users_file(&mut self, place: &Place, request: Request) -> FsResult<Arc<File>> {
        let runs_later = self.check_write(place)?;
        // Opening the file for writing shows that it may be written. Undo gives it a second name only under the lock.
        let earlier = place.exists().then(|| self.lock_files().and_then(|_lock| self.open_on_disk(place, true, true)));
        let earlier = earlier.transpose()?;
        let mut replaces = self.stage.lock().on_disk(place);
        if !place.exists() {
            self.count_new_entry(place.zone)?;
            rustix::fs::accessat(place.folder()?, ".", Access::WRITE_OK, AtFlags::empty()).map_err(io::Error::from)?;
        }
        if replaces == OnDisk::Other && !place.exists() {
            self.commit(&place.path).await?;
            replaces = OnDisk::Nothing;
        }
        let effect = Effect::Write { path: place.path.clone() };
        let pending =
            Pending { runs_later: &runs_later, keeps_content: !request.truncates, ..self.watch.pending(&effect) };
        // A staged delete and a new file of that name are one write.
        let needs_approval = (!place.exists() && replaces == OnDisk::File) || self.watch.hook.will_ask(&pending);
        if !needs_approval {
            self.announce(pending).await?;
        }
        if !needs_approval && (request.must_be_new || !request.truncates) {
            return earlier.map_or_else(|| self.create_on_disk(place, request), Ok).map(Arc::new);
        }
        if !place.exists() {
            self.stage.lock().modes.insert(place.path.clone(), ModeBounds::of_new());
        }
        let (earlier, copies) = (earlier.as_ref(), !request.truncates);
        self.begin_draft(&place.path, NewDraft { needs_approval, earlier, copies, replaces, runs_later })
    }

    /// Creates an empty file at once, so that of two calls only one creates it, and both can append to it.
    fn create_on_disk(&self, place: &Place, request: Request) -> FsResult<File> {
        let _lock = self.lock_files()?;
        if place.version_on_disk().is_some() {
            return if request.must_be_new {
                Err(ErrorCode::Exist.into())
            } else {
                self.open_on_disk(place, true, true)
            };
        }
        let (folder, mut options) = (place.folder()?, self.options(true, true));
        options.create_new(true);
        let file =
            self.make_change(FileChange::Create { path: &place.path }, || folder.open_with(&place.name, &options))?;
        self.note_own_change(place, None);
        self.stage.lock().modes.insert(place.path.clone(), ModeBounds::of_new());
        self.report_write(&place.path);
        Ok(file.into_std())
    }

    pub(super) fn open_on_disk(&self, place: &Place, reads: bool, writes: bool) -> FsResult<File> {
        self.open_with(place, &self.options(reads, writes), writes)
    }

    fn options(&self, reads: bool, writes: bool) -> OpenOptions {
        let mut options = OpenOptions::new();
        options.read(reads).write(writes).mode(0o666 & !self.umask);
        // In case something else has taken the name since it was looked at.
        options.follow(FollowSymlinks::No).nonblock(true);
        options
    }

    fn open_with(&self, place: &Place, options: &OpenOptions, writes: bool) -> FsResult<File> {
        let file = place.folder()?.open_with(&place.name, options)?;
        self.check_kind(place, &file.metadata()?, writes)?;
        Ok(file.into_std())
    }

    pub(super) fn check_kind(&self, place: &Place, found: &Metadata, writes: bool) -> FsResult<()> {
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
