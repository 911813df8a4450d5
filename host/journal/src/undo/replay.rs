//! Undoes a record's steps from the last, or redoes them from the first.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use skillcell_policy::Effect;

use super::exchange::Manner;
use super::history::OpenRecord;
use super::journal::distinct;
use super::kept::Kept;
use super::step::{Step, StepKind};

const LOST: &str = "its earlier content was too large to keep";

/// Whether changes are taken back or brought back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// They are taken back.
    Undo,
    /// They are brought back.
    Redo,
}

/// What an undo or a redo did.
#[derive(Debug, Default)]
pub struct Replayed {
    /// The effects that were taken back or brought back.
    pub restored: Vec<Effect>,
    /// The paths that were left alone, and why.
    pub refused: Vec<(PathBuf, String)>,
    /// Whether the session made earlier changes that are no longer kept.
    pub is_partial: bool,
}

impl OpenRecord {
    /// Exchanges each step that it can. The others stay in the journal, and can be tried again.
    pub(super) fn replay(&mut self, direction: Direction, manner: Manner) -> io::Result<Replayed> {
        self.replay_chosen(direction, manner, &mut BTreeSet::new(), |_| true)
    }

    /// Exchanges only the chosen steps. `held` gathers the paths of those that are left.
    pub(super) fn replay_chosen(
        &mut self,
        direction: Direction,
        manner: Manner,
        held: &mut BTreeSet<PathBuf>,
        is_chosen: impl Fn(&Step) -> bool,
    ) -> io::Result<Replayed> {
        let mut indexes: Vec<_> = (0..self.writer.journal.steps.len()).collect();
        if direction == Direction::Undo {
            indexes.reverse();
        }
        let mut replayed = Replayed::default();
        for index in indexes {
            let step = self.writer.journal.steps[index].clone();
            if step.is_void() || step.is_undone != (direction == Direction::Redo) {
                continue;
            }
            let (paths, is_lost) = (step.effect.paths(), step.kept == Kept::Lost);
            let refusal = |why: String| (step.path().to_owned(), why);
            // Once a step is left, so is each further one on the same file, or on a folder above or below it.
            let is_related = |path: &&Path| {
                path.ancestors().any(|above| held.contains(above))
                    || held.range(path.to_path_buf()..).next().is_some_and(|below| below.starts_with(path))
            };
            if is_chosen(&step) && is_lost && step.kind == StepKind::Exchange {
                // No later try could do better with content that is gone.
                self.writer.set_step(index, step.voided())?;
                replayed.refused.push(refusal(LOST.to_owned()));
            } else if is_chosen(&step) && !paths.iter().any(is_related) {
                match self.exchange(index, manner) {
                    Ok(()) => {
                        let lost_target = is_lost && matches!(step.kind, StepKind::Move { .. });
                        replayed.refused.extend(lost_target.then(|| refusal(LOST.to_owned())));
                        replayed.restored.push(step.effect);
                        continue;
                    }
                    Err(error) if replayed.restored.contains(&step.effect) => {
                        let part = match direction {
                            Direction::Undo => "only its latest changes were taken back",
                            Direction::Redo => "only its first changes were brought back",
                        };
                        replayed.refused.push(refusal(format!("{part}, because {error}")));
                    }
                    Err(error) => replayed.refused.push(refusal(error.to_string())),
                }
            }
            held.extend(paths.into_iter().map(Path::to_owned));
        }
        replayed.restored = distinct(replayed.restored);
        // A file counts as restored only once every step on it is.
        replayed.restored.retain(|effect| !matches!(effect, Effect::Write { path } if held.contains(path)));
        Ok(replayed)
    }
}
