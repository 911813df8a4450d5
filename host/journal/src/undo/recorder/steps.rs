//! Turns each change into steps of the journal. A further change to a file that the call wrote amends that file's step.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use skillcell_ambient::new_id;
use skillcell_policy::{Effect, FileChange};

use super::{UndoRecorder, version_of};
use crate::undo::journal::Line;
use crate::undo::kept::{Kept, SMALL_BYTES};
use crate::undo::mark::{FOLDER, IN_USE, mark, of_link};
use crate::undo::step::{Step, StepKind};

/// A change that is under way.
pub(super) struct Begun {
    /// The file that it writes, and the index of the step that tells of that.
    written: Option<(PathBuf, usize)>,
    outcome: Outcome,
}

/// How the outcome of a change is recorded.
enum Outcome {
    /// By a line of the journal.
    Line,
    /// It continues an append. If it fails, this file of appended bytes is cut back to this length.
    Continued(File, u64),
    /// It changes a file in place, and its step holds however far it gets.
    Implied,
}

impl UndoRecorder {
    /// Records how to take `change` back. Returns false, and records nothing, if that is impossible and not `may_lose`.
    pub fn begin(&mut self, change: FileChange, may_lose: bool) -> io::Result<bool> {
        if let FileChange::Patch { path, .. } = change {
            return self.begin_patch(path, may_lose);
        }
        change.paths().into_iter().try_for_each(|root| self.finish_patches(root))?;
        let next = self.record.as_ref().map_or(0, |record| record.writer.journal.steps.len());
        let steps = match change {
            FileChange::Patch { .. } | FileChange::Entry(Effect::Touch { .. }) => return Ok(true),
            FileChange::Append { path, bytes } => return self.begin_append(path, bytes).map(|()| true),
            FileChange::Create { path } => {
                let created = Step::new(Effect::Write { path: path.to_owned() }, StepKind::Exchange, Kept::Nothing);
                vec![(next, Step { mark: Some(skillcell_format::sha256(b"")), ..created })]
            }
            FileChange::Link { path, target } => {
                let created = Step::new(Effect::Write { path: path.to_owned() }, StepKind::Exchange, Kept::Nothing);
                vec![(next, Step { mark: Some(of_link(target)), ..created })]
            }
            FileChange::Replace { path, content, mode, in_place } => {
                vec![self.write_step(path, content, mode, !in_place)?]
            }
            FileChange::Entry(effect) => self.entry_steps(effect, next)?,
        };
        if !may_lose && steps.iter().any(|(index, step)| *index == next && step.kept == Kept::Lost) {
            return Ok(false);
        }
        let written = steps.first().filter(|(_, step)| matches!(step.effect, Effect::Write { .. }) && !step.is_void());
        let written = written.map(|(index, step)| (step.path().to_owned(), *index));
        self.record()?.writer.write(Line::Begin(steps))?;
        self.begun = Some(Begun { written, outcome: Outcome::Line });
        Ok(true)
    }

    /// The step by which `path` gets the bytes of the file `content`.
    fn write_step(&mut self, path: &Path, content: &Path, mode: u32, can_link: bool) -> io::Result<(usize, Step)> {
        let (mark, mode) = (mark(content, &mut { u64::MAX })?, Some(mode));
        let (index, step) = match self.own_write(path) {
            Some(own) => own,
            None => {
                let kept = self.keep(path, can_link, false)?;
                let step = Step::new(Effect::Write { path: path.to_owned() }, StepKind::Exchange, kept);
                (self.record()?.writer.journal.steps.len(), step)
            }
        };
        Ok((index, Step { mark, mode, ..step }))
    }

    fn entry_steps(&mut self, effect: &Effect, next: usize) -> io::Result<Vec<(usize, Step)>> {
        let new = |kind, kept| Step::new(effect.clone(), kind, kept);
        let created = |own: &(usize, Step)| own.1.kept == Kept::Nothing;
        let steps = match effect {
            Effect::Delete { path } => match self.own_write(path).filter(created).or_else(|| self.own_folder(path)) {
                Some((index, step)) => vec![(index, step.voided())],
                None => vec![(next, new(StepKind::Exchange, self.keep(path, true, true)?))],
            },
            // Saving by way of a temporary file is one write of the file saved.
            Effect::Move { from, to } => match self.own_write(from).filter(|own| created(own) && !to.is_dir()) {
                Some((index, step)) => {
                    let mode = from.symlink_metadata()?.mode() & 0o777;
                    vec![self.write_step(to, from, mode, true)?, (index, step.voided())]
                }
                None => {
                    let kind = StepKind::Move { moved: mark(from, &mut self.hash_room)? };
                    vec![(next, new(kind, self.keep(to, true, false)?))]
                }
            },
            Effect::SetMode { path, mode } => match self.own_write(path) {
                Some((index, step)) => return Ok(vec![(index, Step { mode: Some(*mode), ..step })]),
                None => {
                    let kind = StepKind::Mode { other: path.symlink_metadata()?.mode() & 0o7777 };
                    vec![(next, Step { mode: Some(*mode), ..new(kind, Kept::Nothing) })]
                }
            },
            _ => vec![(next, Step { mark: Some(FOLDER.to_owned()), ..new(StepKind::Exchange, Kept::Nothing) })],
        };
        // No step from before this one may be amended if it is at or below one of these paths.
        for root in effect.paths() {
            let below = self.latest.range(root.to_owned()..).take_while(|(path, _)| path.starts_with(root));
            for path in below.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
                self.latest.remove(&path);
            }
        }
        Ok(steps)
    }

    /// However often a file is changed in place, it gets one step, whose mark is taken when the call is done with it.
    fn begin_patch(&mut self, path: &Path, may_lose: bool) -> io::Result<bool> {
        let index = match self.own_write(path) {
            Some((index, _)) if self.patched.contains(path) => index,
            own => {
                self.finish_patches(path)?;
                let (index, step) = match own {
                    Some(own) => own,
                    None => {
                        let kept = self.keep(path, false, false)?;
                        if kept == Kept::Lost && !may_lose {
                            return Ok(false);
                        }
                        let (effect, mode) = (Effect::Write { path: path.to_owned() }, kept.mode());
                        (
                            self.record()?.writer.journal.steps.len(),
                            Step { mode, ..Step::new(effect, StepKind::Exchange, kept) },
                        )
                    }
                };
                self.record()?.writer.set_step(index, Step { mark: Some(IN_USE.to_owned()), ..step })?;
                self.patched.insert(path.to_owned());
                index
            }
        };
        self.record()?.writer.touch()?;
        self.begun = Some(Begun { written: Some((path.to_owned(), index)), outcome: Outcome::Implied });
        Ok(true)
    }

    /// Marks the files at or below `root` that have been changed in place.
    pub(super) fn finish_patches(&mut self, root: &Path) -> io::Result<()> {
        for path in self.patched.extract_if(.., |path| path.starts_with(root)).collect::<Vec<_>>() {
            if let Some(&(index, left)) = self.latest.get(&path) {
                self.record()?.mark_patched(index, left == version_of(&path))?;
            }
        }
        Ok(())
    }

    /// The step that created the folder at `path`, if all that has happened in that folder since has come to nothing.
    fn own_folder(&self, path: &Path) -> Option<(usize, Step)> {
        let is_related = |other: &&Path| other.starts_with(path) || path.starts_with(other);
        let steps = self.record.as_ref().filter(|_| path.is_dir())?.writer.journal.steps.iter().enumerate();
        let (index, last) =
            steps.rev().find(|(_, step)| !step.is_void() && step.effect.paths().iter().any(is_related))?;
        matches!(&last.effect, Effect::CreateFolder { path: made } if made == path).then(|| (index, last.clone()))
    }

    fn begin_append(&mut self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let folder = self.record()?.name.folder.clone();
        if let Some((index, Step { kind: StepKind::Append { added, .. }, .. })) = self.latest_step(path) {
            let mut added = File::options().append(true).open(folder.join(added))?;
            let length = added.metadata()?.len();
            added.write_all(bytes).inspect_err(|_| drop(added.set_len(length)))?;
            self.begun =
                Some(Begun { written: Some((path.to_owned(), index)), outcome: Outcome::Continued(added, length) });
            return Ok(());
        }
        let (found, added) = (path.symlink_metadata()?, new_id());
        let is_worth_copying =
            found.len() <= SMALL_BYTES && !self.is_own(&found) && self.appended.insert(path.to_owned());
        let kept = if is_worth_copying { self.keep(path, false, false)? } else { Kept::Lost };
        fs::write(folder.join(&added), bytes)?;
        let kind = StepKind::Append { length: found.len(), added };
        let writer = &mut self.record()?.writer;
        let index = writer.journal.steps.len();
        writer.write(Line::Begin(vec![(index, Step::new(Effect::Write { path: path.to_owned() }, kind, kept))]))?;
        self.begun = Some(Begun { written: Some((path.to_owned(), index)), outcome: Outcome::Line });
        Ok(())
    }

    /// Records whether the change that began last was made.
    pub fn end(&mut self, is_made: bool) -> io::Result<()> {
        let Some(Begun { written, outcome }) = self.begun.take() else {
            return Ok(());
        };
        let is_patch = matches!(outcome, Outcome::Implied);
        match outcome {
            Outcome::Continued(added, length) if !is_made => added.set_len(length)?,
            Outcome::Continued(..) | Outcome::Implied => {}
            Outcome::Line if is_made => self.record()?.end_change(true)?,
            // A file that is rewritten in place can be left half changed.
            Outcome::Line => self.record()?.recover()?,
        }
        if let Some((path, index)) = written.filter(|_| is_made || is_patch) {
            if !is_patch && self.record()?.writer.journal.steps[index].kind == StepKind::Exchange {
                self.own_files.extend(path.symlink_metadata().ok().map(|found| (found.dev(), found.ino())));
            }
            self.latest.insert(path.clone(), (index, version_of(&path)));
        }
        Ok(())
    }

    /// The call's last step on `path`, if the file is still as that step left it.
    fn latest_step(&self, path: &Path) -> Option<(usize, Step)> {
        let (index, _) = self.latest.get(path).filter(|(_, left)| *left == version_of(path))?;
        Some((*index, self.record.as_ref()?.writer.journal.steps.get(*index)?.clone()))
    }

    /// The same, if that step wrote the whole file.
    fn own_write(&self, path: &Path) -> Option<(usize, Step)> {
        self.latest_step(path).filter(|(_, step)| step.kind == StepKind::Exchange)
    }
}
