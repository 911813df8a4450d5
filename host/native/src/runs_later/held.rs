//! Takes a command's changes to runs-later files out of the workspace, and puts them in again after a yes.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use skillcell_policy::{Effect, Gates};

use super::moves::Moves;
use super::{Baseline, heartbeat, mark, tree, worktrees};
use crate::Error;
use crate::rules::{Access, Rules};
use crate::survey::Survey;

/// A file of this name marks a guard's folder that is never pruned.
const KEPT_FOR_GOOD: &str = "kept-for-good";

/// A command's changes to runs-later files, none of which is in the workspace.
#[derive(Clone, Debug, PartialEq)]
pub struct Held {
    /// The topmost paths that the command changed, in order.
    pub changes: Vec<HeldChange>,
    /// The effects that applying the changes has.
    pub effects: Vec<Effect>,
    baseline: Baseline,
    moves: Moves,
}

/// One path that a command made, changed or deleted.
#[derive(Clone, Debug, PartialEq)]
pub struct HeldChange {
    /// The path in the workspace.
    pub path: PathBuf,
    /// Where the file, link or folder that the command left there is kept. `None` if the command deleted the path.
    pub made: Option<PathBuf>,
}

impl Held {
    /// Puts back what differs from the baseline, and moves the effects that concern it out of `effects`.
    pub(crate) fn take(
        baseline: Baseline,
        (before, now): (&Survey, &Survey),
        gates: &Gates,
        effects: &mut Vec<Effect>,
    ) -> Result<Option<Self>, Error> {
        let mut changed = baseline.changed(now, &mark(now, gates), gates)?;
        worktrees::exempt(&mut changed, &baseline, before, now);
        if changed.is_empty() {
            return Ok(tree::remove(&baseline.folder).map(|()| None)?);
        }
        let held = Self::put_back(baseline, &changed, Moves::find(before, now, &changed, gates))?;
        let held_effects = {
            let is_moved = held.moves.touches();
            let is_held = |effect: &mut Effect| {
                let is_folder_back = matches!(effect, Effect::Delete { path } if path.is_dir() && held.is_below(path));
                let is_back = |path: &Path| is_moved(path) || path.ancestors().any(|above| changed.contains(above));
                is_folder_back || effect.paths().into_iter().any(is_back)
            };
            effects.extract_if(.., is_held).collect()
        };
        // A held file can be all that is left of one that was deleted, or of a stash that git has dropped.
        let may_be_source = |effect: &Effect| {
            matches!(effect, Effect::Delete { .. })
                || effect.paths().iter().any(|path| path.iter().any(|name| name == ".git"))
        };
        if effects.iter().any(may_be_source) {
            held.keep_for_good()?;
        }
        Ok(Some(Self { effects: held_effects, ..held }))
    }

    /// Does the same for a command whose host was killed, given its guard's folder. New read-only files go too, since
    /// nothing set them aside. What changed after the command had died is someone else's work, and stays.
    pub fn recover(folder: &Path, workspace: &Path, gates: &Gates) -> Result<Option<Self>, Error> {
        let Some(baseline) = Baseline::unsettled(folder, workspace) else {
            return Ok(None);
        };
        let rules = Rules::new(gates, workspace);
        let now = Survey::stamped(workspace, &rules)?;
        let marks = mark(&now, rules.gates()).into_iter().zip(&now.0);
        let marks: Vec<_> = marks
            .map(|(is_marked, entry)| is_marked || (entry.access == Access::ReadOnly && !entry.is_in_git))
            .collect();
        let differing = baseline.changed(&now, &marks, rules.gates())?;
        let changed = heartbeat::while_running(&baseline, &differing, &now)?;
        // A file whose folder has changed since may have been deleted by the user, or by the command.
        if differing.difference(&changed).any(|path| path.symlink_metadata().is_err()) {
            fs::write(folder.join(KEPT_FOR_GOOD), "")?;
        }
        if changed.is_empty() {
            return Ok(fs::remove_file(baseline.marker()).map(|()| None)?);
        }
        let held = Self::put_back(baseline, &changed, Moves::default())?;
        // Nothing says which of the files the command had moved there.
        held.keep_for_good()?;
        Ok(Some(held))
    }

    /// Whether a guard's folder may hold the only copy of something of the user's, so that it must not be pruned.
    pub fn is_kept_for_good(folder: &Path) -> bool {
        folder.join(KEPT_FOR_GOOD).exists()
    }

    fn keep_for_good(&self) -> io::Result<()> {
        match self.changes.iter().any(|change| change.made.is_some()) {
            true => fs::write(self.folder().join(KEPT_FOR_GOOD), ""),
            false => Ok(()),
        }
    }

    /// The moves that were taken back with the changes, each as the path that is back and the path that it led to.
    pub fn moves(&self) -> Vec<(&Path, &Path)> {
        self.moves.topmost()
    }

    pub(crate) fn has_moves(&self) -> bool {
        !self.moves.is_empty()
    }

    /// Leaves out the effects that only come of putting files back as copies.
    pub(crate) fn without_copies(&self, mut effects: Vec<Effect>) -> Vec<Effect> {
        let changed: HashSet<_> = self.changes.iter().map(|change| change.path.as_path()).collect();
        let returned: HashSet<_> = self.moves.unedited().collect();
        let is_copy = |path: &Path| returned.contains(path) || path.ancestors().any(|above| changed.contains(above));
        effects.retain(|effect| !effect.paths().into_iter().any(is_copy));
        effects
    }

    /// The folder in which the changes are kept.
    pub fn folder(&self) -> &Path {
        &self.baseline.folder
    }

    /// Makes the changes in the workspace. It makes none if one of the paths has changed since it was put back.
    pub fn apply(&self) -> Result<(), Error> {
        let is_as_left = |path: &Path| {
            !path.ancestors().skip(1).any(Path::is_symlink) && tree::is_same(&self.baseline.copy_of(path), path)
        };
        if let Some(HeldChange { path, .. }) = self.changes.iter().find(|change| !is_as_left(&change.path)) {
            return Err(Error::ChangedMeanwhile(path.clone()));
        }
        if let Some(path) = self.moves.changed_since(&self.changes) {
            return Err(Error::ChangedMeanwhile(path.to_owned()));
        }
        self.changes.iter().try_for_each(|change| tree::remove(&change.path))?;
        self.moves.make_again()?;
        for HeldChange { path, made } in &self.changes {
            made.iter().try_for_each(|made| tree::relocate(made, path))?;
        }
        // The folders that the command had deleted, and that were made again for the copies.
        for effect in &self.effects {
            if let Effect::Delete { path } = effect
                && self.is_below(path)
            {
                fs::remove_dir(path).ok();
            }
        }
        Ok(tree::remove(self.folder())?)
    }

    /// Whether one of the changes is inside `folder`.
    fn is_below(&self, folder: &Path) -> bool {
        let next = self.changes.partition_point(|change| change.path.as_path() <= folder);
        self.changes.get(next).is_some_and(|change| change.path.starts_with(folder))
    }

    fn put_back(baseline: Baseline, changed: &BTreeSet<PathBuf>, mut moves: Moves) -> Result<Self, Error> {
        let kept = tempfile::Builder::new().prefix("made-").tempdir_in(&baseline.folder)?.keep();
        // One failure spares no other path.
        let (mut changes, mut failures) = (Vec::new(), Vec::new());
        for (index, path) in changed.iter().enumerate() {
            let place = kept.join(index.to_string()).join(path.file_name().unwrap_or_default());
            let made = path.symlink_metadata().is_ok().then_some(place);
            match made.iter().try_for_each(|made| tree::open_folder_of(path).and_then(|()| tree::relocate(path, made)))
            {
                Ok(()) => changes.push(HeldChange { path: path.clone(), made }),
                Err(source) => failures.push(Error::SetAside { path: path.clone(), source }),
            }
        }
        moves.take_back(&changes);
        for HeldChange { path, .. } in &changes {
            let copy = baseline.copy_of(path);
            if copy.symlink_metadata().is_ok()
                && let Err(source) = tree::restore(&copy, path, &baseline.workspace)
            {
                failures.push(Error::SetAside { path: path.clone(), source });
            }
        }
        failures.into_iter().next().map_or(Ok(()), Err)?;
        fs::remove_file(baseline.marker())?;
        Ok(Self { changes, effects: Vec::new(), baseline, moves })
    }
}
