//! Starts the drafts that a guest writes in place of the user's files.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::{Metadata, MetadataExt};
use skillcell_ambient::USERS_UMASK;
use skillcell_engine::Meter;
use tempfile::NamedTempFile;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;
use wasmtime_wasi::p2::{FsError, FsResult};

use super::conflict::Version;
use super::handle::{OpenFile, stop_if_full};
use super::stage::{Draft, OnDisk, Staged};
use super::{Files, Zone};

/// How a draft begins.
pub(super) struct NewDraft<'a> {
    pub(super) needs_approval: bool,
    /// The file that the guest finds at that path, if there is one.
    pub(super) earlier: Option<&'a File>,
    /// Whether the draft starts with that file's content.
    pub(super) copies: bool,
    pub(super) replaces: OnDisk,
    pub(super) runs_later: Vec<PathBuf>,
}

impl Files {
    /// Stages a draft of `path`, and turns every handle on that path to it.
    pub(super) fn begin_draft(&self, path: &Path, new: NewDraft) -> FsResult<Arc<File>> {
        let NewDraft { needs_approval, earlier, copies, replaces, runs_later } = new;
        let found = earlier.map(Metadata::from_file).transpose()?;
        if let Some(found) = found.as_ref().filter(|_| copies) {
            self.note_read(Zone::Host, path, Some(Version::of(found)))?;
        }
        let (file, content) = self.private_copy_ambient(earlier.filter(|_| copies))?.into_parts();
        let draft = Draft {
            content,
            needs_approval,
            copied_bytes: found.as_ref().filter(|_| copies).map(Metadata::len),
            mode: found.as_ref().map_or(0o666 & !self.umask & !*USERS_UMASK, |found| found.mode() & 0o777),
            is_mode_chosen: false,
            is_synced: false,
            identity: found.map(|found| (found.dev(), found.ino())),
        };
        let (file, mut stage) = (Arc::new(file), self.stage.lock());
        stage.changes.insert(path.to_owned(), Staged { draft: Some(draft), replaces, runs_later });
        stage.share(path, &file, false);
        Ok(file)
    }

    fn private_copy_ambient(&self, original: Option<&File>) -> FsResult<NamedTempFile> {
        let scratch = self.watch.folders.scratch.as_ref().ok_or(ErrorCode::ReadOnly)?;
        fs::create_dir_all(scratch)?;
        let mut copy = NamedTempFile::with_prefix_in("draft-", scratch)?;
        if let Some(mut original) = original {
            self.watch.spend(Meter::Written, original.metadata()?.len()).map_err(FsError::trap)?;
            original.rewind()?;
            io::copy(&mut original, copy.as_file_mut()).map_err(|error| stop_if_full(&self.watch, error))?;
        }
        Ok(copy)
    }

    /// The copy that a draft began as counts as written only for as long as the draft is there.
    pub(super) fn refund_copy(&self, draft: &Draft) {
        self.watch.refund(Meter::Written, draft.copied_bytes.unwrap_or(0));
    }

    /// Makes a handle on the user's own file a handle on a copy, for a write that is no append.
    pub(super) fn switch_to_draft(&self, open: &OpenFile) -> FsResult<()> {
        let (earlier, path) = (open.file(), open.path());
        let Some(path) = path else {
            // The file has been deleted, and undo may be keeping it.
            let copy = Arc::new(self.private_copy_ambient(Some(&earlier))?.into_file());
            let identity = |file: &File| Metadata::from_file(file).ok().map(|found| (found.dev(), found.ino()));
            for other in self.stage.lock().open_files() {
                let mut backing = other.backing.lock();
                if backing.path.is_none() && identity(&backing.file) == identity(&earlier) {
                    (backing.file, backing.is_the_users) = (copy.clone(), false);
                }
            }
            return Ok(());
        };
        let new = NewDraft {
            needs_approval: false,
            earlier: Some(&earlier),
            copies: true,
            replaces: OnDisk::File,
            // Those were settled when the file was opened, or moved here.
            runs_later: Vec::new(),
        };
        self.begin_draft(&path, new).map(drop)
    }
}
