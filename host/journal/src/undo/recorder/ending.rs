//! Ends a call's record: its changes stay, or are rolled back.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use skillcell_library::Error;
use skillcell_policy::Effect;

use super::UndoRecorder;
use crate::undo::exchange::Manner;
use crate::undo::history::now;
use crate::undo::journal::{Line, Undoing};
use crate::undo::kept::{Keeping, Kept};
use crate::undo::mark::{HASHED_BYTES, mark};
use crate::undo::replay::Direction;
use crate::undo::step::{Step, StepKind};

/// What becomes of a call's changes when it ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// They stay.
    Keep,
    /// They are undone, and `redo` can bring them back.
    RollBack,
    /// They are undone and forgotten.
    Discard,
}

/// How a call left the user's files.
#[derive(Default)]
pub struct Recorded {
    /// Its changes that are in force.
    pub in_force: Vec<Effect>,
    /// Its changes that were rolled back, or that it had not finished.
    pub taken_back: Vec<Effect>,
    /// The files whose earlier content is gone.
    pub not_kept: Vec<PathBuf>,
}

impl UndoRecorder {
    /// Keeps a draft that never took its file's place, as a write that has been undone.
    pub fn keep_unfinished(&mut self, path: &Path, content: &Path, mode: u32) -> io::Result<()> {
        let _lock = self.lock_files()?;
        let (record, keeping) = (self.record()?, Keeping { can_link: false, prefers_link: false, room: u64::MAX });
        let Kept::File { copy, owner, .. } = Kept::keep(content, &record.name.folder, keeping)? else {
            return Ok(());
        };
        let present = path.symlink_metadata().ok();
        let owner = present.as_ref().map_or(owner, |found| (found.uid(), found.gid()));
        let kept = Kept::File { copy, mode, owner, is_original: false };
        let step = Step {
            is_undone: true,
            mark: mark(path, &mut { HASHED_BYTES })?,
            mode: present.map(|found| found.mode() & 0o777),
            ..Step::new(Effect::Write { path: path.to_owned() }, StepKind::Exchange, kept)
        };
        record.writer.set_step(record.writer.journal.steps.len(), step)
    }

    /// Closes the record, and prunes older ones.
    pub fn finish(&mut self, ending: Ending) -> Result<Recorded, Error> {
        self.finish_patches(Path::new("/")).map_err(Error::at(&self.history.state))?;
        let Some(mut record) = self.record.take() else {
            return Ok(Recorded::default());
        };
        let folder = record.name.folder.clone();
        let is_lost = |step: &&Step| step.kept == Kept::Lost && !matches!(step.kind, StepKind::Append { .. });
        let lost: Vec<Step> = record.writer.journal.steps.iter().filter(is_lost).cloned().collect();
        if ending != Ending::Keep {
            let manner = Manner { force: false, keeps: ending == Ending::RollBack };
            record.replay(Direction::Undo, manner).map_err(Error::at(&folder))?;
        }
        let journal = &record.writer.journal;
        let (mut in_force, mut taken_back) = (journal.effects(false), journal.effects(true));
        in_force.extend(lost.iter().filter(|step| step.kind == StepKind::Exchange).map(|step| step.effect.clone()));
        let last_lines = if ending == Ending::Discard {
            let undone = journal.steps.iter().enumerate().filter(|(_, step)| step.is_undone);
            vec![Line::Begin(undone.map(|(index, step)| (index, step.voided())).collect()), Line::Made]
        } else {
            let undoing = Undoing { micros: now(), is_whole_session: false };
            Vec::from_iter((!taken_back.is_empty()).then_some(Line::Undoing(undoing)))
        };
        last_lines.into_iter().try_for_each(|line| record.writer.write(line)).map_err(Error::at(&folder))?;
        taken_back.retain(|effect| ending == Ending::Keep || !in_force.contains(effect));
        let _lock = self.history.lock_files()?;
        record.close()?;
        self.history.prune()?;
        Ok(Recorded { in_force, taken_back, not_kept: lost.iter().map(|step| step.path().to_owned()).collect() })
    }
}
