//! Puts staged changes on the disk: a draft when the guest closes it, and the rest when the guest ends.

use std::fs::File;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::{Metadata, MetadataExt};
use skillcell_ambient::{Replacement, is_rewritten_in_place};
use skillcell_engine::{Failure, Pending};
use skillcell_policy::{Effect, FileChange};
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;
use wasmtime_wasi::p2::{FsError, FsResult};

use super::Files;
use super::resolve::{Found, Intent, Place};
use super::stage::{Draft, Staged};

impl Files {
    /// Commits all that a guest left staged, if it ran to its end.
    pub(crate) async fn finish<T>(&self, result: Result<T, Failure>) -> Result<T, Failure> {
        if result.is_err() || self.watch.halted().is_some() {
            return result;
        }
        self.stage.lock().close_all();
        let committed = self.commit(Path::new("/")).await;
        self.report_withheld_modes();
        let cause = match committed {
            Ok(()) => return result,
            Err(error) if error.downcast_ref() == Some(&ErrorCode::Access) => "a change was refused".to_owned(),
            Err(error) => format!("a change could not be made ({error})"),
        };
        self.drop_drafts();
        Err(Failure::Failed(format!("{cause}, so it and the changes after it were dropped")))
    }

    pub(crate) fn drop_drafts(&self) {
        self.stage.lock().changes.clear();
    }

    /// Hands the drafts of a guest that was stopped to the hook, which keeps them as unfinished work. Those that
    /// nobody approved are dropped.
    pub(crate) fn set_drafts_aside(&self) {
        let changes = std::mem::take(&mut self.stage.lock().changes);
        let drafts = changes.iter().filter_map(|(path, staged)| Some((path, staged.draft.as_ref()?)));
        for (path, draft) in drafts.filter(|(_, draft)| !draft.needs_approval) {
            // What is kept will replace the file as it is now, so the guest must have known it as it is now.
            let read = self.stage.lock().read_versions.get(path).copied();
            if self.find_again(path).is_ok_and(|place| read.is_none_or(|read| read == place.version())) {
                self.watch.hook.keep_unfinished(path, &draft.content, draft.mode);
            }
        }
    }

    /// Commits the draft of a file that the guest has just closed, unless it needs approval.
    pub(super) fn commit_closed(&self, path: &Path) -> FsResult<()> {
        let is_due = {
            let stage = self.stage.lock();
            stage.draft(path).is_some_and(|draft| !draft.needs_approval) && !stage.is_being_written(path)
        };
        // Closing cannot wait for an answer, so a write that has come to need one waits for the call's end.
        let effect = Effect::Write { path: path.to_owned() };
        if !is_due || self.watch.halted().is_some() || self.watch.hook.will_ask(&self.watch.pending(&effect)) {
            return Ok(());
        }
        let draft = self.stage.lock().changes.remove(path).and_then(|staged| staged.draft);
        draft.iter().try_for_each(|draft| self.save(path, draft)).map_err(|error| self.not_saved(path, &error))
    }

    /// Commits what is staged at or below `root`, for an operation that needs it on the disk.
    pub(super) async fn commit(&self, root: &Path) -> FsResult<()> {
        let is_busy = {
            let stage = self.stage.lock();
            stage.below(root).iter().any(|path| stage.awaits_approval(path) && stage.is_being_written(path))
        };
        if is_busy { Err(ErrorCode::Busy.into()) } else { self.commit_what_is_ready(root).await }
    }

    /// The same, but a draft that needs approval and is still being written stays on the stage.
    pub(super) async fn commit_what_is_ready(&self, root: &Path) -> FsResult<()> {
        let unasked: Vec<_> = {
            let stage = self.stage.lock();
            stage
                .below(root)
                .into_iter()
                .filter(|path| stage.draft(path).is_some_and(|it| !it.needs_approval))
                .collect()
        };
        for path in unasked {
            self.commit_draft(&path).await.map_err(|error| self.not_saved(&path, &error))?;
        }
        if self.stage.lock().below(root).is_empty() {
            return Ok(());
        }
        self.commit_approved_drafts().await?;
        let is_due = |path: &PathBuf, staged: &mut Staged| path.starts_with(root) && staged.draft.is_none();
        let mut deletes: Vec<_> = self.stage.lock().changes.extract_if(.., is_due).collect();
        // What is in a folder goes before the folder.
        deletes.reverse();
        let effects: Vec<_> = deletes.iter().map(|(path, _)| Effect::Delete { path: path.clone() }).collect();
        for (index, (path, staged)) in deletes.iter().enumerate() {
            let place = self.find_again(path)?;
            let (effect, along) = (&effects[index], &effects[index + 1..]);
            self.announce(Pending { runs_later: &staged.runs_later, along, ..self.watch.pending(effect) }).await?;
            self.remove(&place, effect)?;
        }
        Ok(())
    }

    /// Commits each closed draft that needs approval. That comes before anything is destroyed, so a move by copy and
    /// delete loses nothing if the copy is refused. After a refusal, nothing more is committed.
    pub(super) async fn commit_approved_drafts(&self) -> FsResult<()> {
        let ready: Vec<PathBuf> = {
            let stage = self.stage.lock();
            if stage.is_void {
                return Err(ErrorCode::Access.into());
            }
            let is_ready = |path: &&PathBuf| stage.awaits_approval(path) && !stage.is_being_written(path);
            stage.changes.keys().filter(is_ready).cloned().collect()
        };
        for path in ready {
            self.commit_draft(&path).await.inspect_err(|_| self.stage.lock().is_void = true)?;
        }
        Ok(())
    }

    async fn commit_draft(&self, path: &Path) -> FsResult<()> {
        let staged = self.stage.lock().changes.remove(path);
        let Some(Staged { draft: Some(draft), runs_later, .. }) = staged else {
            return Ok(());
        };
        let shown = self.find_again(path)?;
        self.check_unchanged(&shown)?;
        let (effect, along) = (Effect::Write { path: path.to_owned() }, Vec::from_iter(mode_effect(&shown, &draft)));
        let pending = self.watch.pending(&effect);
        let pending = Pending { runs_later: &runs_later, along: &along, draft: Some(&draft.content), ..pending };
        let is_asked = self.watch.hook.will_ask(&pending);
        self.announce(pending).await?;
        if is_asked && self.find_again(path)?.version() != shown.version() {
            let denial =
                self.watch.grant.deny(effect, "the file changed while the user was asked; read it again", None);
            return Err(self.refuse(denial, ErrorCode::Access));
        }
        self.save(path, &draft)
    }

    /// Makes a draft the file at `path`.
    fn save(&self, path: &Path, draft: &Draft) -> FsResult<()> {
        let _lock = self.lock_files()?;
        let place = self.find_again(path)?;
        let mode = match &place.found {
            Found::Entry(found) => {
                self.check_kind(&place, found, true)?;
                if draft.is_mode_chosen { draft.mode } else { found.mode() & 0o777 }
            }
            _ => draft.mode,
        };
        self.check_unchanged(&place)?;
        let content = File::open(&draft.content)?;
        let facts = Metadata::from_file(&content)?;
        let has_chosen_time = (facts.mtime(), facts.mtime_nsec()) != (facts.ctime(), facts.ctime_nsec());
        let replacement = Replacement {
            folder: place.folder()?.as_fd(),
            name: &place.name,
            spare_name: &self.watch.hook.spare_name(),
            content: &content,
            mode,
            modified: has_chosen_time.then_some(facts.modified()?.into_std()),
            syncs: draft.is_synced,
        };
        let in_place = is_rewritten_in_place(replacement.folder, replacement.name);
        let change = FileChange::Replace { path, content: &draft.content, mode, in_place };
        let saved = Arc::new(self.make_change(change, || replacement.make())?);
        self.refund_copy(draft);
        self.note_own_change(&place, place.version());
        self.stage.lock().share(path, &saved, true);
        self.report_write(path);
        mode_effect(&place, draft).inspect(|effect| self.watch.hook.after(effect));
        Ok(())
    }

    /// The guest has been told that its write succeeded, so the only honest way to take that back is to end the call.
    pub(super) fn not_saved(&self, path: &Path, error: &FsError) -> FsError {
        let cause = match error.downcast_ref() {
            Some(ErrorCode::Access | ErrorCode::NotPermitted) => "that was refused".to_owned(),
            _ => error.to_string(),
        };
        FsError::trap(self.watch.halt(Failure::NotSaved { path: path.to_owned(), cause }))
    }

    /// The disk may have changed meanwhile, and what was decided on is this path and no other.
    pub(super) fn find_again(&self, path: &Path) -> FsResult<Place> {
        let place = self.resolve(Path::new("/"), &path.to_string_lossy()[1..], false, Intent::Commit)?;
        if place.path == path { Ok(place) } else { Err(ErrorCode::Loop.into()) }
    }
}

/// The change of mode that comes with a draft, if the guest chose another mode than the file at `place` has.
fn mode_effect(place: &Place, draft: &Draft) -> Option<Effect> {
    let is_same = matches!(&place.found, Found::Entry(found) if found.mode() & 0o777 == draft.mode);
    (draft.is_mode_chosen && !is_same).then(|| Effect::SetMode { path: place.path.clone(), mode: draft.mode })
}
