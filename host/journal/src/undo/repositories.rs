//! Keeps an undo from breaking a git repository that has been used since.
//!
//! An object never changes, so it always looks safe to delete, although the user's index or a later commit may name it.
//! So git's other files are undone first. The objects follow only if the repository is then as it was before the calls.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{fs, io};

use skillcell_policy::Effect;

use super::exchange::Manner;
use super::history::OpenRecord;
use super::kept::Kept;
use super::replay::{Direction, Replayed};
use super::step::{Step, StepKind};

fn git_folder(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.ends_with(".git"))
}

/// The `.git` folder, if undoing `step` would remove an object from it, or what makes it a repository.
fn founded_by(step: &Step) -> Option<&Path> {
    let (path, folder) = (step.path(), git_folder(step.path())?);
    let is_creation = step.kind == StepKind::Exchange && step.kept == Kept::Nothing && !step.is_undone;
    let is_basic = matches!(step.effect, Effect::CreateFolder { .. })
        || ["objects", "HEAD", "config"].iter().any(|name| path.starts_with(folder.join(name)));
    (is_creation && is_basic).then_some(folder)
}

/// What the first pass of an undo has learnt of the repositories that its calls changed.
#[derive(Default)]
pub(super) struct Repositories {
    /// The paths in `.git` folders that the calls changed.
    own: BTreeSet<PathBuf>,
    /// The paths that wait for the second pass.
    held: BTreeSet<PathBuf>,
    /// The `.git` folders in which a file was left alone.
    unfinished: BTreeSet<PathBuf>,
    /// The `.git` folders in which something else has written a file.
    used: BTreeSet<PathBuf>,
}

impl Repositories {
    /// Whether a call's effects need the first pass.
    pub(super) fn are_changed_by(effects: &[Effect]) -> bool {
        effects.iter().flat_map(Effect::paths).any(|path| git_folder(path).is_some())
    }

    /// The first pass over one record. It undoes the index, the branches and the like.
    pub(super) fn undo_names(&mut self, record: &mut OpenRecord, manner: Manner) -> io::Result<Replayed> {
        let paths = record.writer.journal.steps.iter().map(Step::path);
        self.own.extend(paths.filter(|path| git_folder(path).is_some()).map(Path::to_owned));
        let is_name =
            |step: &Step| git_folder(step.path()).is_some() && founded_by(step).is_none() && step.kept != Kept::Lost;
        let replayed = record.replay_chosen(Direction::Undo, manner, &mut self.held, is_name)?;
        self.unfinished.extend(replayed.refused.iter().filter_map(|(path, _)| git_folder(path)).map(Path::to_owned));
        Ok(replayed)
    }

    /// Comes between the passes. The oldest call began at `micros`.
    pub(super) fn find_those_in_use(&mut self, micros: u64) {
        let folders: BTreeSet<_> = self.own.iter().filter_map(|path| git_folder(path)).collect();
        let since = UNIX_EPOCH + Duration::from_micros(micros);
        self.used = folders.into_iter().filter(|it| self.has_other_file(it, since)).map(Path::to_owned).collect();
    }

    fn has_other_file(&self, folder: &Path, since: SystemTime) -> bool {
        fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| match (entry.path(), entry.metadata()) {
            (path, Ok(found)) if found.is_dir() => !path.ends_with(".git/objects") && self.has_other_file(&path, since),
            (path, found) => {
                !self.own.contains(&path) && found.and_then(|it| it.modified()).is_ok_and(|at| at >= since)
            }
        })
    }

    /// The second pass over one record. The objects of an unfinished repository wait for another try, and those of one that
    /// is in use stay for good.
    pub(super) fn undo_the_rest(&self, record: &mut OpenRecord, manner: Manner) -> io::Result<Replayed> {
        let waits = |step: &Step| founded_by(step).is_some_and(|folder| self.unfinished.contains(folder));
        for (index, step) in record.writer.journal.steps.clone().iter().enumerate() {
            if !step.is_void() && !waits(step) && founded_by(step).is_some_and(|folder| self.used.contains(folder)) {
                record.writer.set_step(index, step.voided())?;
            }
        }
        record.replay_chosen(Direction::Undo, manner, &mut BTreeSet::new(), |step| !waits(step))
    }
}
