//! Takes a command's changes to runs-later files out of the workspace, and puts them in again after a yes.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use skillcell_policy::{Effect, Gates};

use super::{Baseline, mark, tree};
use crate::Error;
use crate::rules::{Access, Rules};
use crate::survey::Survey;

/// A command's changes to runs-later files, none of which is in the workspace.
#[derive(Clone, Debug, PartialEq)]
pub struct Held {
    /// The topmost paths that the command changed, in order.
    pub changes: Vec<HeldChange>,
    /// The effects that applying the changes has.
    pub effects: Vec<Effect>,
    baseline: Baseline,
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
        now: &Survey,
        gates: &Gates,
        effects: &mut Vec<Effect>,
    ) -> Result<Option<Self>, Error> {
        let changed = baseline.changed(now, &mark(now, gates), gates)?;
        let Some(held) = Self::put_back(baseline, &changed)? else {
            return Ok(None);
        };
        let is_held = |effect: &mut Effect| {
            let is_folder_back = matches!(effect, Effect::Delete { path } if path.is_dir() && held.is_below(path));
            is_folder_back || effect.paths().into_iter().flat_map(Path::ancestors).any(|path| changed.contains(path))
        };
        let effects = effects.extract_if(.., is_held).collect();
        Ok(Some(Self { effects, ..held }))
    }

    /// Does the same for a command whose host was killed, given its guard's folder. New read-only files go too, since
    /// nothing set them aside. A path that changed after the command's `timeout` is someone else's work, and stays.
    pub fn recover(folder: &Path, workspace: &Path, gates: &Gates, timeout: Duration) -> Result<Option<Self>, Error> {
        let Some(baseline) = Baseline::unsettled(folder, workspace) else {
            return Ok(None);
        };
        let rules = Rules::new(gates, workspace);
        let now = Survey::stamped(workspace, &rules)?;
        let marks = mark(&now, rules.gates()).into_iter().zip(&now.0);
        let marks: Vec<_> = marks
            .map(|(is_marked, entry)| is_marked || (entry.access == Access::ReadOnly && !entry.is_in_git))
            .collect();
        let mut changed = baseline.changed(&now, &marks, rules.gates())?;
        let latest = baseline.marker().metadata()?.mtime().saturating_add_unsigned(timeout.as_secs()).saturating_add(5);
        changed.retain(|path| {
            path.ancestors().find_map(|path| path.symlink_metadata().ok()).is_some_and(|found| found.ctime() <= latest)
        });
        Self::put_back(baseline, &changed)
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
        for HeldChange { path, made } in &self.changes {
            tree::remove(path)?;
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

    fn put_back(baseline: Baseline, changed: &BTreeSet<PathBuf>) -> Result<Option<Self>, Error> {
        if changed.is_empty() {
            return Ok(tree::remove(&baseline.folder).map(|()| None)?);
        }
        let kept = tempfile::Builder::new().prefix("made-").tempdir_in(&baseline.folder)?.keep();
        let put_back = |index: usize, path: &Path| -> io::Result<HeldChange> {
            let place = kept.join(index.to_string()).join(path.file_name().unwrap_or_default());
            let (made, copy) = (path.symlink_metadata().is_ok().then_some(place), baseline.copy_of(path));
            tree::open_folder_of(path)?;
            made.iter().try_for_each(|made| tree::relocate(path, made))?;
            if copy.symlink_metadata().is_ok() {
                tree::copy(&copy, path)?;
            }
            Ok(HeldChange { path: path.to_owned(), made })
        };
        // One failure spares no other.
        let results = changed.iter().enumerate().map(|(index, path)| {
            put_back(index, path).map_err(|source| Error::SetAside { path: path.clone(), source })
        });
        let changes = results.collect::<Vec<_>>().into_iter().collect::<Result<_, _>>()?;
        fs::remove_file(baseline.marker())?;
        Ok(Some(Self { changes, effects: Vec::new(), baseline }))
    }
}
