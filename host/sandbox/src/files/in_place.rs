//! The writes that go to the user's own file and not to a draft: appends, and those of a database.
//!
//! Other programs hold such files open, and a database counts on the order in which its writes and its journal reach the
//! disk. A guest shows that it is one by syncing a file that it has changed in part, or by deleting or renaming something
//! while it holds that file open.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use cap_fs_ext::{FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::OpenOptions;
use skillcell_policy::{FileChange, NewBytes};
use wasmtime_wasi::p2::FsResult;

use super::Files;
use super::conflict::Version;

/// A larger file is not copied for the sake of changing part of it.
const MAX_COPIED_BYTES: u64 = 16 << 20;
/// The same for a file that the call has written before, and so may write again and again.
const MAX_RECOPIED_BYTES: u64 = 1 << 20;

impl Files {
    /// Whether part of the file at `path`, which has `size` bytes, is changed in the file itself.
    pub(super) fn patches(&self, path: &Path, size: u64) -> bool {
        let stage = self.stage.lock();
        stage.patched.contains(path)
            || size > if stage.written.contains(path) { MAX_RECOPIED_BYTES } else { MAX_COPIED_BYTES }
    }

    /// Appends to whichever file has the name now. That conflicts with no other change.
    pub(super) fn append_on_disk(&self, path: &Path, bytes: &[u8]) -> FsResult<()> {
        self.change_in_place(path, FileChange::Append { path, bytes }, |mut file| {
            let length = file.metadata()?.len();
            file.write_all(bytes).inspect_err(|_| _ = file.set_len(length))
        })
    }

    /// Changes part of a file with `patch`, which puts `new` in it.
    pub(super) fn patch_on_disk(
        &self,
        path: &Path,
        new: NewBytes,
        patch: impl FnOnce(&File) -> io::Result<()>,
    ) -> FsResult<()> {
        self.change_in_place(path, FileChange::Patch { path, new }, patch)
    }

    /// If the draft of `path` is a copy, writes it over the file, which is changed in place from then on.
    pub(super) fn write_back(&self, path: &Path) -> FsResult<()> {
        let draft = {
            let mut stage = self.stage.lock();
            let is_copy = stage
                .draft(path)
                .is_some_and(|it| it.copied_bytes.is_some() && !it.needs_approval && !it.is_mode_chosen);
            is_copy.then(|| stage.changes.remove(path)?.draft).flatten()
        };
        let Some(draft) = draft else {
            return Ok(());
        };
        self.refund_copy(&draft);
        // The file is not emptied first, so a kill leaves each of its pages old or new.
        self.patch_on_disk(path, NewBytes::File(&draft.content), |mut file| {
            let length = io::copy(&mut File::open(&draft.content)?, &mut file)?;
            file.set_len(length)
        })?;
        self.stage.lock().patched.insert(path.to_owned());
        Ok(())
    }

    /// Does the same for every file that is open, but `spared`. The latest opened goes first, as a journal must.
    pub(super) fn write_back_open_files(&self, spared: &Path) -> FsResult<()> {
        let paths: Vec<_> =
            self.stage.lock().open_files().filter(|open| open.writes()).filter_map(|open| open.path()).collect();
        paths.iter().rev().filter(|path| *path != spared).try_for_each(|path| self.write_back(path))
    }

    /// Opens the file afresh, since another call may have replaced the one that the guest opened.
    fn change_in_place(
        &self,
        path: &Path,
        change: FileChange,
        make: impl FnOnce(&File) -> io::Result<()>,
    ) -> FsResult<()> {
        let changed = || {
            let _lock = self.lock_files()?;
            let place = self.find_again(path).ok().filter(|place| place.exists()).ok_or_else(|| self.conflict(path))?;
            let appends = matches!(change, FileChange::Append { .. });
            if !appends {
                self.check_unchanged(&place)?;
            }
            let mut options = OpenOptions::new();
            options.read(true).write(true).append(appends).follow(FollowSymlinks::No).nonblock(true);
            let file = place.folder()?.open_with(&place.name, &options)?;
            let found = file.metadata()?;
            self.check_kind(&place, &found, true)?;
            let file = Arc::new(file.into_std());
            self.make_change(change, || make(&file))?;
            self.note_own_change(&place, Some(Version::of(&found)));
            self.stage.lock().share(path, &file, true);
            self.report_write(path);
            Ok(())
        };
        changed().map_err(|error| self.not_saved(path, &error))
    }
}
