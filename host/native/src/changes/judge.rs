//! Decides which of a program's changes its grant and the gates allow.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use skillcell_policy::{Denial, Gate, GateIndex, Gates, Grant};

use super::{Action, Change, has_same_bytes, links};
use crate::Compartment;
use crate::git::{Files, GitRules, GitVerdict};
use crate::view::View;

const OTHER_NAMES: &str = "it has other hard links, which may be outside the grant; replace it with a copy";
const LEFT_OUT: &str =
    "gate: names such as `.npmrc` and `CLAUDE.md` are closed there too, so those files were left out";

/// A change that the grant allows.
pub(super) struct Allowed {
    pub change: Change,
    /// Its path, or the folder of installed code that it is in, if that later runs outside the sandbox.
    pub runs_later: Vec<PathBuf>,
    /// The folder of git's data or of installed code that it is in.
    pub part_of: Option<PathBuf>,
}

#[derive(Default)]
pub(crate) struct Judgement {
    pub(super) allowed: Vec<Allowed>,
    pub denials: Vec<Denial>,
    /// The paths of the changes that are not allowed, and that the others may depend on.
    pub refused: Vec<PathBuf>,
    /// Whether a change was refused that the program counted on.
    pub has_refusal: bool,
    /// Whether changes were left out before these were judged.
    pub has_lost_changes: bool,
    /// Whether a part of the changes would do harm without the rest. A file that the program moved to a refused path
    /// would be lost, and a repository would not match its work tree.
    pub is_indivisible: bool,
    /// The git folders that the changes make.
    pub new_repositories: HashSet<PathBuf>,
}

/// `changes` are sorted by path.
pub(super) fn judge(compartment: &Compartment, grant: &Grant, view: &View, changes: Vec<Change>) -> Judgement {
    let (after, own) = (After::new(&changes), compartment.new_repositories.lock().clone());
    let mut git = GitRules::new(&view.repositories, grant, &after, &own, &compartment.user_home);
    let mut gates = FolderGates {
        gates: grant.gates(),
        index: grant.gates().gate_index_from(Gate::RunsLater),
        known: HashMap::new(),
    };
    let (mut judgement, mut left_out) = (Judgement::default(), HashSet::<PathBuf>::new());
    let (mut kept_folders, mut dropped) = (HashSet::<PathBuf>::new(), Vec::new());
    for change in changes {
        let (path, is_delete) = (&*change.path, matches!(change.action, Action::Delete { .. }));
        if path.parent().is_some_and(|folder| left_out.contains(folder)) {
            left_out.insert(change.path);
            dropped.push(change.action);
            continue;
        }
        let gate = gates.on(path);
        let installed = path
            .ancestors()
            .filter(|it| it.starts_with(grant.workspace()) && gate.is_some() && Gates::is_installed_code(it))
            .last();
        let deny = |rule: &str| grant.deny(change.effect(), rule, None);
        let verdict = git.judge(&change, gate);
        let is_spare = matches!(verdict, GitVerdict::LeftOut(_));
        let (denial, is_needed) = match verdict {
            // Git sets the time of an object that it would have written, had it not been there.
            GitVerdict::Data { .. } | GitVerdict::Refused(_) if matches!(change.action, Action::Touch { .. }) => {
                continue;
            }
            GitVerdict::Data { .. } if change.alters_other_names() => {
                judgement.is_indivisible = true;
                (deny(OTHER_NAMES), true)
            }
            GitVerdict::Data { folder, is_new } => {
                judgement.is_indivisible |= !is_new;
                judgement.new_repositories.extend(is_new.then(|| folder.clone()));
                judgement.allowed.push(Allowed { change, runs_later: Vec::new(), part_of: Some(folder) });
                continue;
            }
            GitVerdict::WorkTree => {
                judgement.allowed.push(Allowed { change, runs_later: Vec::new(), part_of: None });
                continue;
            }
            GitVerdict::LeftOut(rule) => (deny(rule), false),
            GitVerdict::Refused(rule) => {
                judgement.is_indivisible = true;
                (deny(rule), true)
            }
            GitVerdict::Other => match check(grant, &after, &change, gate) {
                // Packages ship their authors' `.npmrc` and `CLAUDE.md`, and work without them.
                Err(denial)
                    if installed.is_some() && grant.check_write_rules(path).is_ok() && gate >= Some(Gate::ReadOnly) =>
                {
                    let attempt = format!("change the gated files in {}", installed.unwrap_or(path).display());
                    (Denial { attempt, rule: LEFT_OUT.to_owned(), remedy: None, ..denial }, false)
                }
                Err(denial) => (denial, !matches!(change.action, Action::Special)),
                Ok(()) => {
                    let is_link = matches!(change.action, Action::Link { .. });
                    let is_gated = gate.is_some() || (is_link && grant.gates().concerns(path));
                    let is_asked = is_gated && grant.is_third_partys();
                    judgement.is_indivisible |= is_delete && installed.is_none();
                    let runs_later = Vec::from_iter(is_asked.then(|| installed.unwrap_or(path).to_owned()));
                    let part_of = installed.map(Path::to_owned);
                    judgement.allowed.push(Allowed { change, runs_later, part_of });
                    continue;
                }
            },
        };
        // A denial does not tell of a file that the program could not see.
        let is_unseen =
            is_delete && view.layers.iter().any(|layer| layer.hidden.contains(path) && !layer.has_stand_in(path));
        let folder = path.parent().unwrap_or(path).display();
        judgement.denials.push(match is_unseen {
            true => {
                grant.deny(format!("delete {folder}"), "gate: it holds something that is hidden from every skill", None)
            }
            false => denial,
        });
        judgement.has_refusal |= is_needed;
        judgement.is_indivisible |= is_needed && (is_delete || path.iter().any(|name| name == ".git"));
        kept_folders.extend(path.ancestors().filter(|_| is_delete).map(Path::to_owned));
        judgement.refused.extend((!is_spare).then(|| change.path.clone()));
        left_out.insert(change.path);
        dropped.push(change.action);
    }
    if loses_a_file(&judgement.allowed, &dropped) {
        (judgement.has_refusal, judgement.is_indivisible) = (true, true);
        judgement.refused = left_out.into_iter().collect();
    }
    // What takes the place of a folder that has to stay cannot be made.
    let is_kept = |allowed: &Allowed| kept_folders.contains(&allowed.change.path);
    judgement.allowed.retain(|allowed| !is_kept(allowed));
    judgement
}

/// Whether a file that is deleted or replaced was moved to a path where it is not written.
fn loses_a_file(allowed: &[Allowed], dropped: &[Action]) -> bool {
    let size = |file: &Path| file.symlink_metadata().ok().filter(|it| it.is_file() && it.len() > 0).map(|it| it.len());
    let mut drafts = HashMap::<_, Vec<_>>::new();
    for action in dropped {
        if let Action::Write { draft, .. } = action {
            drafts.entry(size(draft)).or_default().push(draft);
        }
    }
    drafts.remove(&None);
    let is_lost = |Allowed { change: Change { path, action, .. }, .. }: &Allowed| {
        matches!(action, Action::Delete { .. } | Action::Write { .. })
            && drafts.get(&size(path)).is_some_and(|drafts| drafts.iter().any(|draft| has_same_bytes(draft, path)))
    };
    !drafts.is_empty() && allowed.iter().any(is_lost)
}

/// `gate` is the gate on the change's path.
fn check(grant: &Grant, after: &After, change: &Change, gate: Option<Gate>) -> Result<(), Denial> {
    let (path, deny) = (&*change.path, |rule: &str| Err(grant.deny(change.effect(), rule, None)));
    match change.action {
        _ if gate >= Some(Gate::ReadOnly) => grant.check_write(path)?,
        Action::CreateFolder { .. } => grant.check_write_rules(path).or_else(|_| grant.check_create_folder(path))?,
        _ => grant.check_write_rules(path)?,
    }
    let was = change.was.as_ref();
    match &change.action {
        Action::Special => deny("a pipe or a socket lasts only as long as its program"),
        _ if was.is_some_and(|was| was.is_special) => {
            deny("it is a pipe, socket or device, and skills get only regular files")
        }
        _ if path.to_str().is_none() => deny("its name is not UTF-8"),
        Action::Delete { .. } if grant.workspace().starts_with(path) => deny("the workspace itself stays in place"),
        _ if change.alters_other_names() => deny(OTHER_NAMES),
        Action::Link { target, .. } if !links::is_harmless(grant, after, path, target) => {
            deny("a link may lead only to what the call may read and no gate covers, or to the system's programs")
        }
        _ => Ok(()),
    }
}

/// The gates are slow to ask, so most paths take their folder's answer.
struct FolderGates<'a> {
    gates: &'a Gates,
    index: GateIndex,
    known: HashMap<PathBuf, Option<Gate>>,
}

impl FolderGates<'_> {
    fn on(&mut self, path: &Path) -> Option<Gate> {
        let ask = |path: &Path| self.gates.on(path).map(|(gate, _)| gate);
        let inherited =
            path.parent().filter(|_| !self.index.catches(path)).and_then(|folder| self.known.get(folder).copied());
        let gate = inherited.unwrap_or_else(|| ask(path));
        self.known.insert(path.to_owned(), gate);
        gate
    }
}

/// The user's files as they would be after all of the changes. A path that is gone has `None`.
struct After(HashMap<PathBuf, Option<PathBuf>>);

impl After {
    fn new(changes: &[Change]) -> Self {
        let contents = changes.iter().filter_map(|Change { path, action, .. }| match action {
            Action::Delete { .. } | Action::Special => Some((path.clone(), None)),
            Action::Write { draft, .. } | Action::Link { draft, .. } | Action::CreateFolder { draft, .. } => {
                Some((path.clone(), Some(draft.clone())))
            }
            Action::SetMode { .. } | Action::Touch { .. } => None,
        });
        Self(contents.collect())
    }
}

impl Files for After {
    fn find(&self, path: &Path) -> Option<PathBuf> {
        match self.0.get(path) {
            Some(changed) => changed.clone(),
            None if path.parent().is_some_and(|folder| self.0.contains_key(folder)) => None,
            None => path.symlink_metadata().ok().map(|_| path.to_owned()),
        }
    }
}
