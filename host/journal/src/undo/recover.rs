//! Settles the one change that a journal had begun when its process was killed, by looking at the disk.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use skillcell_policy::Effect;

use super::history::{OpenRecord, spare_name};
use super::journal::{self, Line};
use super::kept::Kept;
use super::mark::{HASHED_BYTES, IN_USE, UNKNOWN, holds, mark};
use super::step::{Step, StepKind};

/// How long after its journal was last dated a call may still have been writing.
const LAST_WRITE: Duration = Duration::from_millis(250);

impl OpenRecord {
    /// Settles the pending change, and marks the files that a killed call was changing in place.
    pub(super) fn recover_from_kill(&mut self) -> io::Result<()> {
        let killed = self.name.folder.join(journal::FILE).metadata()?.modified()? + LAST_WRITE;
        self.recover()?;
        let steps = self.writer.journal.steps.iter().cloned().enumerate();
        for (index, step) in steps.filter(|(_, step)| step.mark.as_deref() == Some(IN_USE)).collect::<Vec<_>>() {
            let is_as_left =
                step.path().symlink_metadata().and_then(|found| found.modified()).is_ok_and(|time| time <= killed);
            self.mark_patched(index, is_as_left)?;
        }
        Ok(())
    }

    /// Gives a step that changed its file in place the mark of the file as it is, if it is as the call left it.
    pub(super) fn mark_patched(&mut self, index: usize, is_as_left: bool) -> io::Result<()> {
        let step = self.writer.journal.steps[index].clone();
        let mark = if is_as_left { mark(step.path(), &mut { HASHED_BYTES })? } else { Some(UNKNOWN.to_owned()) };
        self.writer.set_step(index, Step { mark, ..step })
    }

    /// Writes down whether the pending change was made, and leaves no stray file of it.
    pub(super) fn recover(&mut self) -> io::Result<()> {
        let journal = &self.writer.journal;
        if journal.pending.is_empty() {
            return Ok(());
        }
        let mut is_made = true;
        for (index, step) in &journal.pending {
            remove_if_there(&step.path().with_file_name(spare_name(&self.name.call)))?;
            is_made &= self.was_made(journal.steps.get(*index), step)?;
        }
        self.end_change(is_made)
    }

    /// Writes the outcome of the pending change. If it failed, what was kept for it alone is let go.
    pub(super) fn end_change(&mut self, is_made: bool) -> io::Result<()> {
        let journal = &self.writer.journal;
        let is_new =
            |index: usize, file: &str| !journal.steps.get(index).is_some_and(|it| it.files().any(|own| own == file));
        let unused: Vec<_> = (journal.pending.iter().filter(|_| !is_made))
            .flat_map(|(index, step)| step.files().filter(|file| is_new(*index, file)))
            .map(|file| self.name.folder.join(file))
            .collect();
        self.writer.write(if is_made { Line::Made } else { Line::Failed })?;
        unused.iter().try_for_each(|file| remove_if_there(file))
    }

    /// `earlier` is the step that `step` takes the place of, if it is not a new one.
    fn was_made(&self, earlier: Option<&Step>, step: &Step) -> io::Result<bool> {
        let (path, folder) = (step.path(), &self.name.folder);
        let identity = |path: &Path| path.symlink_metadata().ok().map(|found| (found.dev(), found.ino()));
        Ok(match (&step.kind, &step.effect) {
            // An append is undone or redone from wherever it stands.
            (StepKind::Append { .. }, _) => earlier.is_none(),
            (StepKind::Mode { .. }, _) => path.symlink_metadata().ok().map(|it| it.mode() & 0o7777) == step.mode,
            (StepKind::Move { .. }, Effect::Move { from, .. }) if step.is_undone => {
                // A move is taken back in two steps, and the second restores what it had replaced.
                if let Some(earlier) = earlier.filter(|_| exists(from) && !exists(path)) {
                    earlier.kept.put_back(path, folder, step.mode, &spare_name(&self.name.call))?;
                }
                exists(from)
            }
            (StepKind::Move { .. }, Effect::Move { from, .. }) => !exists(from),
            _ => match &step.kept {
                Kept::File { copy, .. } if identity(&folder.join(copy)) == identity(path) => false,
                _ if holds(path, step.mark.as_ref())? => true,
                // The path is as it was before, or someone has changed it since. Nothing that is kept may be lost.
                kept => match earlier {
                    Some(earlier) => earlier.kept.file().is_some_and(|file| !exists(&folder.join(file))),
                    None => !holds(path, kept.mark(folder)?.as_ref())? && *kept != Kept::Lost,
                },
            },
        })
    }
}

pub(super) fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn remove_if_there(file: &Path) -> io::Result<()> {
    if exists(file) { fs::remove_file(file) } else { Ok(()) }
}
