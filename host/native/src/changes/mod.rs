//! Brings a program's changes from its overlays to the user's files: they are read, judged, asked about and applied.

mod apply;
mod judge;
mod links;
mod read;
mod withholding;

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use judge::Allowed;
pub(crate) use judge::Judgement;
pub(crate) use read::has_same_bytes;
use skillcell_engine::{Exit, Pending, Watch};
use skillcell_policy::{Denial, Effect, Grant};

use crate::Compartment;
use crate::compartment::blocking;
use crate::git::{AgreedIndexes, IndexLock, Stager, git_folder, is_of_work_tree};
use crate::view::{Layer, View};

const NONE_MADE: &str = "a change was refused, so none of its changes to your files was made";
const CONTESTED: &str = "something else changed it at the same time, and that version stays";
const OTHERS_MADE: &str = "a change was refused; its other changes were made";

/// One thing that a program did to one of the user's paths.
pub(crate) struct Change {
    pub path: PathBuf,
    pub action: Action,
    /// What was really there when the change was read.
    was: Option<Version>,
}

/// Each `draft` is the host path that holds what the program left.
pub(crate) enum Action {
    Delete {
        is_folder: bool,
    },
    CreateFolder {
        draft: PathBuf,
        mode: u32,
    },
    Write {
        draft: PathBuf,
        mode: u32,
        modified: SystemTime,
    },
    Link {
        draft: PathBuf,
        target: PathBuf,
    },
    SetMode {
        mode: u32,
        is_folder: bool,
    },
    Touch {
        modified: SystemTime,
    },
    /// It left a pipe or a socket.
    Special,
}

impl Change {
    pub fn is_of_folder(&self) -> bool {
        matches!(
            self.action,
            Action::CreateFolder { .. } | Action::Delete { is_folder: true } | Action::SetMode { is_folder: true, .. }
        )
    }

    /// The program's version, if this writes a git index.
    fn index_draft(&self) -> Option<&Path> {
        let Action::Write { draft, .. } = &self.action else { return None };
        is_of_work_tree(&self.path, "index").then_some(draft)
    }

    /// Whether it would change a file that also has another name.
    fn alters_other_names(&self) -> bool {
        matches!(self.action, Action::Write { .. } | Action::SetMode { .. } | Action::Touch { .. })
            && self.was.as_ref().is_some_and(|was| was.has_other_names)
    }

    fn effect(&self) -> Effect {
        let path = self.path.clone();
        match self.action {
            Action::Delete { .. } => Effect::Delete { path },
            Action::CreateFolder { .. } => Effect::CreateFolder { path },
            Action::Write { .. } | Action::Link { .. } | Action::Special => Effect::Write { path },
            Action::SetMode { mode, .. } => Effect::SetMode { path, mode },
            Action::Touch { .. } => Effect::Touch { path },
        }
    }

    /// Whether the user's file had changed since `time` when this change was read.
    fn was_changed_since(&self, time: SystemTime) -> bool {
        self.was.as_ref().is_some_and(|was| was.changed.is_some_and(|at| at > time))
    }
}

#[derive(PartialEq)]
struct Version {
    inode: u64,
    /// When a file or a link last changed. No program can set this time.
    changed: Option<SystemTime>,
    bytes: u64,
    is_special: bool,
    has_other_names: bool,
}

impl Version {
    fn at(path: &Path) -> Option<Self> {
        let found = path.symlink_metadata().ok()?;
        Some(Self {
            inode: found.ino(),
            changed: (!found.is_dir())
                .then(|| UNIX_EPOCH + Duration::new(found.ctime() as u64, found.ctime_nsec() as u32)),
            bytes: if found.is_file() { found.len() } else { 0 },
            is_special: !(found.is_file() || found.is_dir() || found.is_symlink()),
            has_other_names: found.is_file() && found.nlink() > 1,
        })
    }
}

/// The program whose changes these are.
#[derive(Clone, Copy)]
pub(crate) enum Author<'a> {
    /// It has ended, and can be run again.
    Ended { started: SystemTime },
    /// It is still running. `contested` are the paths that changed outside before it had seen that.
    Resident { contested: &'a BTreeSet<PathBuf>, indexes: &'a AgreedIndexes },
}

impl Author<'_> {
    /// Whether a change would destroy work that the program has not seen.
    fn is_stale(self, change: &Change) -> bool {
        change.was != Version::at(&change.path)
            || match self {
                Self::Ended { started } => change.was_changed_since(started),
                Self::Resident { contested, .. } => contested.contains(&change.path),
            }
    }
}

/// What came of a set of changes.
pub(crate) struct Outcome {
    pub exit: Exit,
    /// If none was made, the paths without which the others might be.
    pub obstacles: Vec<PathBuf>,
}

impl Outcome {
    fn none_made(obstacles: Vec<PathBuf>) -> Self {
        Self { exit: Exit { code: 0, refusal: Some(NONE_MADE), changed: Vec::new() }, obstacles }
    }

    fn made(changed: Vec<PathBuf>, has_refusal: bool) -> Self {
        let refusal = has_refusal.then_some(if changed.is_empty() { NONE_MADE } else { OTHERS_MADE });
        Self { exit: Exit { code: 0, refusal, changed }, obstacles: Vec::new() }
    }
}

/// Commits the changes of a program that began at `started`.
pub(crate) async fn commit(
    compartment: &Arc<Compartment>,
    watch: &Arc<Watch>,
    view: View,
    started: SystemTime,
) -> io::Result<Exit> {
    // The program's time is up when it ends. The rest is the host's work, or a person's.
    let _paused = watch.clock.pause();
    let (own, grant) = (compartment.clone(), watch.grant.clone());
    let (judgement, _view) =
        blocking(move || judged(&own, &grant, &view, &view.layers, &BTreeSet::new()).map(|it| (it, view))).await??;
    Ok(make(compartment, watch, judgement, Author::Ended { started }).await?.exit)
}

/// Reads and judges the changes in `layers`, which no process may be able to change any more. Those at the paths
/// `withheld` are left out, with those that would do harm without them.
pub(crate) fn judged(
    compartment: &Compartment,
    grant: &Grant,
    view: &View,
    layers: &[Layer],
    withheld: &BTreeSet<PathBuf>,
) -> io::Result<Judgement> {
    let mut changes = Vec::new();
    for layer in layers.iter().filter(|layer| layer.is_writable) {
        changes.extend(read::changes_in(layer, &view.repositories)?);
    }
    changes.sort_by(|a, b| (&a.path, !is_delete(a)).cmp(&(&b.path, !is_delete(b))));
    let dependents = withholding::take_out(&mut changes, withheld, grant);
    let mut judgement = judge::judge(compartment, grant, view, changes);
    judgement.denials.extend(dependents);
    judgement.has_lost_changes = !withheld.is_empty();
    Ok(judgement)
}

/// Asks about the changes that are allowed, and makes them.
pub(crate) async fn make(
    compartment: &Compartment,
    watch: &Watch,
    judgement: Judgement,
    author: Author<'_>,
) -> io::Result<Outcome> {
    let Judgement { mut allowed, denials, refused, has_refusal, has_lost_changes, is_indivisible, new_repositories } =
        judgement;
    denials.into_iter().for_each(|denial| watch.hook.denied(denial));
    if allowed.is_empty() {
        return Ok(Outcome::made(Vec::new(), has_refusal || has_lost_changes));
    }
    if has_refusal && is_indivisible {
        return Ok(Outcome::none_made(refused));
    }

    let _changing = watch.lock_changes().await;
    // What later runs is asked about by itself, since a no to that need not cost the program its other work.
    let (later, others): (Vec<_>, Vec<_>) = allowed.iter().partition(|allowed| !allowed.runs_later.is_empty());
    let ask =
        async |changes: &[&Allowed]| ask(watch, changes).await.map_err(|denial| watch.hook.denied(denial)).is_ok();
    let may_run_later = ask(&later).await;
    if !may_run_later && is_indivisible {
        return Ok(Outcome::none_made(later.iter().map(|it| it.change.path.clone()).chain(refused).collect()));
    }
    if !ask(&others).await {
        return Ok(Outcome::none_made(Vec::new()));
    }
    allowed.retain(|allowed| may_run_later || allowed.runs_later.is_empty());

    let mut changes: Vec<_> = allowed.into_iter().map(|allowed| allowed.change).collect();
    let _lock = watch.hook.lock_files()?;
    let stager = |index: &Path, draft: &Path| match author {
        Author::Ended { .. } => Stager::Program,
        Author::Resident { indexes, .. } => indexes.stager(&watch.grant, &compartment.user_home, index, draft),
    };
    let (stale, rule) = match author {
        Author::Ended { .. } => (
            changes.iter().filter(|change| author.is_stale(change)).take(1).collect(),
            "something else changed it while the program ran; run the program again",
        ),
        Author::Resident { .. } => {
            (withholding::conflicts(&mut changes, |change| author.is_stale(change), stager), CONTESTED)
        }
    };
    if !stale.is_empty() {
        stale.iter().for_each(|change| watch.hook.denied(watch.grant.deny(change.effect(), rule, None)));
        return Ok(Outcome::none_made(stale.iter().map(|change| change.path.clone()).chain(refused).collect()));
    }
    if watch.halted().is_some() {
        return Ok(Outcome::none_made(Vec::new()));
    }
    let Some((changed, has_conflict)) = apply_all(watch, changes, author, stager) else {
        return Ok(Outcome::none_made(Vec::new()));
    };
    compartment.new_repositories.lock().extend(new_repositories);
    Ok(Outcome::made(changed, has_refusal || has_lost_changes || !may_run_later || has_conflict))
}

/// Returns the paths that were changed, and whether an index met the user's staging meanwhile. `None` if the call has failed.
fn apply_all(
    watch: &Watch,
    changes: Vec<Change>,
    author: Author,
    stager: impl Fn(&Path, &Path) -> Stager,
) -> Option<(Vec<PathBuf>, bool)> {
    let (mut changed, mut has_conflict) = (Vec::new(), false);
    for change in in_order(changes) {
        // A running program sees this lock too, so it is held for this one file alone.
        let _index_lock = change.index_draft().and_then(|_| IndexLock::take(&change.path));
        let overtaken = change.index_draft().filter(|_| change.was != Version::at(&change.path));
        match overtaken.map_or(Stager::Program, |draft| stager(&change.path, draft)) {
            Stager::Program => {
                apply::apply(watch, &change, author).ok()?;
                changed.push(change.path);
            }
            Stager::User => {}
            Stager::Both => {
                watch.hook.denied(watch.grant.deny(change.effect(), CONTESTED, None));
                has_conflict = true;
            }
        }
    }
    Some((changed, has_conflict))
}

fn is_delete(change: &Change) -> bool {
    matches!(change.action, Action::Delete { .. })
}

async fn ask(watch: &Watch, changes: &[&Allowed]) -> Result<(), Denial> {
    let effects: Vec<_> = changes.iter().map(|allowed| allowed.change.effect()).collect();
    let pending = changes.iter().zip(&effects).map(|(Allowed { change, runs_later, part_of }, effect)| {
        let draft = match &change.action {
            Action::Write { draft, .. } | Action::Link { draft, .. } => Some(&**draft),
            _ => None,
        };
        Pending { runs_later, part_of: part_of.as_deref(), draft, ..watch.pending(effect) }
    });
    if changes.is_empty() { Ok(()) } else { watch.hook.before_all(&pending.collect::<Vec<_>>()).await }
}

/// Nothing is deleted before all that is new is in place, unless it is in the way. `changes` are sorted by path.
fn in_order(changes: Vec<Change>) -> Vec<Change> {
    let (mut deletes, mut others): (Vec<_>, Vec<_>) = changes.into_iter().partition(is_delete);
    // The user's git fails on an index that names an object which is not there yet.
    let objects = |change: &Change| git_folder(&change.path).map(|folder| folder.join("objects"));
    others.sort_by_cached_key(|change| !objects(change).is_some_and(|it| change.path.starts_with(&it) && it.is_dir()));
    deletes.sort_by_cached_key(|change| Reverse(change.path.clone()));
    let made: HashSet<_> = others.iter().map(|change| change.path.clone()).collect();
    let (in_the_way, last): (Vec<_>, Vec<_>) =
        deletes.into_iter().partition(|change| change.path.ancestors().any(|path| made.contains(path)));
    in_the_way.into_iter().chain(others).chain(last).collect()
}
