//! Decides on a program's changes to a repository, and to the places that git takes hooks from.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use skillcell_policy::{Gate, Grant};

use super::sources::Sources;
use super::worktree::{Disk, Files, is_bare, is_vacant, metadata_of, pointer_of};
use super::{OuterRepository, Repositories, Settings, layout};
use crate::changes::{Action, Change, has_same_bytes};

const NOT_DATA: &str = "gate: a program may change git's data, and none of its hooks, settings or links";
const NOT_GRANTED: &str = "gate: a repository is read-only for a call that is not granted git";
const NOT_OWN_TREE: &str =
    "gate: a program may change only the work trees that it may write, and may add one only there";
const NOT_OWN_BRANCH: &str = "a ticket may change only its own branch";
const NOT_PLAIN: &str = "gate: a new repository may have only settings that hold no password and run no program";
const UPSTREAM: &str = "gate: a repository's settings are closed, so which branch follows which was not saved";
const SOURCE: &str = "gate: git takes hooks or settings from there";

/// What git's rules say of one change.
pub(crate) enum GitVerdict {
    /// It is a change of the data in this git folder, which the program may make.
    Data { folder: PathBuf, is_new: bool },
    /// A work tree is made or removed, and this is its `.git` file or a file that only repeats the main work tree's.
    WorkTree,
    /// It is left out, which does no harm to the rest.
    LeftOut(&'static str),
    /// The user is not asked about it, and the program's other changes depend on it.
    Refused(&'static str),
    /// It is for the gates and the grant to decide.
    Other,
}

pub(crate) struct GitRules<'a> {
    repositories: &'a Repositories,
    grant: &'a Grant,
    /// The files as they would be after all of the changes.
    after: &'a dyn Files,
    new_repositories: &'a HashSet<PathBuf>,
    sources: Sources<'a>,
    /// For each folder that was looked at, the git folder that it is in.
    git_folders: HashMap<PathBuf, Option<PathBuf>>,
}

impl<'a> GitRules<'a> {
    pub fn new(
        repositories: &'a Repositories,
        grant: &'a Grant,
        after: &'a dyn Files,
        new_repositories: &'a HashSet<PathBuf>,
        user_home: &'a Path,
    ) -> Self {
        let sources = Sources::new(repositories, grant, after, user_home);
        Self { repositories, grant, after, new_repositories, sources, git_folders: HashMap::new() }
    }

    /// `gate` is the gate on the change's path.
    pub fn judge(&mut self, change: &Change, gate: Option<Gate>) -> GitVerdict {
        let path = &*change.path;
        let is_pointer = path.ends_with(".git") && !change.is_of_folder();
        match self.git_folder(if change.is_of_folder() { path } else { path.parent().unwrap_or(path) }) {
            // The user has lifted the gate.
            Some(folder) if folder.ends_with(".git") && gate < Some(Gate::ReadOnly) => GitVerdict::Other,
            Some(folder) if !self.is_writable(&folder) => GitVerdict::Other,
            Some(_) if self.repositories.git.is_none() => GitVerdict::Refused(NOT_GRANTED),
            Some(_) if self.sources.taker_of(path, false).is_some() => GitVerdict::Refused(SOURCE),
            Some(folder) => self.judge_inside(change, folder),
            None if is_pointer && self.is_sound_pointer(path) => GitVerdict::WorkTree,
            None => self.judge_checked_out(change, gate),
        }
    }

    /// The outermost folder at or above `folder` that git takes for a repository, before the changes or after them.
    fn git_folder(&mut self, folder: &Path) -> Option<PathBuf> {
        if let Some(known) = self.git_folders.get(folder) {
            return known.clone();
        }
        let is_own = |after| folder.ends_with(".git") || is_bare(folder, &Disk) || is_bare(folder, after);
        let found = self.git_folder(folder.parent()?).or_else(|| is_own(self.after).then(|| folder.to_owned()));
        self.git_folders.entry(folder.to_owned()).or_insert(found).clone()
    }

    fn outer(&self, folder: &Path) -> Option<&'a OuterRepository> {
        self.repositories.outer.as_ref().filter(|outer| outer.common == folder)
    }

    /// Whether the call could write here, were it not for the gate on `.git`.
    fn is_writable(&self, git_entry: &Path) -> bool {
        let place = if self.outer(git_entry).is_some() { self.grant.workspace() } else { git_entry };
        self.grant.check_write_rules(place).is_ok()
            && place.parent().is_some_and(|it| self.grant.check_write_gates(it).is_ok())
    }

    fn judge_inside(&self, change: &Change, folder: PathBuf) -> GitVerdict {
        let inside = change.path.strip_prefix(&folder).unwrap_or(&change.path).to_string_lossy().into_owned();
        let was_there = if folder.ends_with(".git") { folder.is_dir() } else { is_bare(&folder, &Disk) };
        let is_new = !was_there || self.new_repositories.contains(&folder);
        // The gates on other names, the user's own among them, hold in a repository too.
        let other_gate = || {
            let lowest = if folder.ends_with(".git") { Gate::ReadOnly } else { Gate::RunsLater };
            let gated_as =
                |path: &Path| self.outer(&folder).map_or_else(|| path.to_owned(), |outer| outer.gated_as(path));
            let renamed = gated_as(&folder).with_file_name("repository").join(&inside);
            let on_path = self
                .grant
                .gates()
                .on(&gated_as(&change.path))
                .filter(|(_, by)| !matches!(&*by.to_string(), ".git" | ".git/config"));
            on_path.or(self.grant.gates().on(&renamed)).is_some_and(|(gate, _)| gate >= lowest)
        };
        let rule = match (&change.action, &*inside) {
            (Action::Link { .. } | Action::Special, _) => Some(NOT_DATA),
            _ if other_gate() => Some(NOT_DATA),
            (Action::Delete { .. }, _) if is_new => None,
            // What is in the folder already would become the repository's settings, or its data.
            _ if !was_there && !is_vacant(&folder) => Some(NOT_PLAIN),
            (Action::CreateFolder { .. }, "" | "hooks") if is_new => None,
            (Action::Write { .. }, name) if is_new && name.starts_with("hooks/") && name.ends_with(".sample") => None,
            (Action::Write { draft, .. }, "config") => {
                let wanted = self.repositories.git.as_ref().and_then(|git| Settings::of_file(git, draft, false));
                let shown = self.repositories.settings.get(&folder).map(Settings::plain);
                match wanted.filter(Settings::is_plain) {
                    wanted if is_new => wanted.is_none().then_some(NOT_PLAIN),
                    Some(wanted) if shown.is_some_and(|it| it.differs_only_in_upstreams(&wanted)) => {
                        return GitVerdict::LeftOut(UPSTREAM);
                    }
                    _ => Some(NOT_DATA),
                }
            }
            _ => self.check_data(change, &folder, &inside).err(),
        };
        rule.map_or(GitVerdict::Data { folder, is_new }, GitVerdict::Refused)
    }

    fn check_data(&self, change: &Change, folder: &Path, inside: &str) -> Result<(), &'static str> {
        let (outer, require) = (self.outer(folder), |holds: bool, rule| if holds { Ok(()) } else { Err(rule) });
        let ticket = outer.filter(|_| self.grant.has_mandate());
        let own = match inside.strip_prefix("worktrees/").map(|rest| rest.split_once('/').unwrap_or((rest, ""))) {
            Some((name, own)) => {
                let metadata = folder.join("worktrees").join(name);
                if outer.is_some_and(|outer| outer.own == metadata) {
                    require(ticket.is_none() || own != "HEAD", NOT_OWN_BRANCH)?;
                } else {
                    require(ticket.is_none() && self.owns_work_tree(&metadata), NOT_OWN_TREE)?;
                    if matches!(own, "" | "commondir" | "gitdir" | "locked") {
                        return Ok(());
                    }
                }
                own
            }
            None if inside == "worktrees" => return require(change.is_of_folder(), NOT_DATA),
            None => {
                require(outer.is_none_or(|outer| outer.own == folder) || layout::is_shared(inside), NOT_OWN_TREE)?;
                ticket.map_or(Ok(()), |ticket| require(is_tickets_own(ticket, change, inside), NOT_OWN_BRANCH))?;
                inside
            }
        };
        let holds_orders = matches!(&change.action, Action::Write { draft, .. } if layout::holds_orders(own, draft));
        require(layout::is_data(own) && !holds_orders, NOT_DATA)
    }

    /// Whether the work tree that `metadata` is for lies where the call may write, both before the changes and after.
    fn owns_work_tree(&self, metadata: &Path) -> bool {
        let is_own_in = |files: &dyn Files| {
            files.find(metadata).is_none()
                || pointer_of(metadata, files).is_some_and(|pointer| self.is_writable(&pointer))
        };
        let is_added = Disk.find(metadata).is_none();
        let is_complete = || pointer_of(metadata, self.after).and_then(|it| metadata_of(&it, self.after)).is_some();
        is_own_in(&Disk) && is_own_in(self.after) && (!is_added || is_complete())
    }

    /// Whether the `.git` file of a linked work tree may become what the changes make it.
    fn is_sound_pointer(&self, pointer: &Path) -> bool {
        let (top, was_there) = (pointer.parent().unwrap_or(pointer), Disk.find(pointer).is_some());
        // A program can write any settings in its own folders, so a repository there does not count.
        let is_guarded =
            |common: &Path| self.outer(common).is_some() || (common.ends_with(".git") && self.is_writable(common));
        let leads_to_guarded = |metadata: PathBuf| metadata.ancestors().nth(2).is_some_and(is_guarded);
        self.repositories.git.is_some()
            && self.is_writable(pointer)
            && top != self.grant.workspace()
            && if was_there {
                metadata_of(pointer, &Disk).is_some()
            } else {
                is_vacant(top) && !self.grant.gates().concerns(top)
            }
            && (self.after.find(pointer).is_none() || metadata_of(pointer, self.after).is_some_and(leads_to_guarded))
    }

    fn judge_checked_out(&mut self, change: &Change, gate: Option<Gate>) -> GitVerdict {
        let (path, is_link) = (&*change.path, matches!(change.action, Action::Link { .. }));
        let Some(top) = self.sources.top_above(path) else { return GitVerdict::Other };
        let (taker, name) = (self.sources.taker_of(path, is_link), path.strip_prefix(&top).unwrap_or(path));
        if (gate.is_some() || taker.is_some() || is_link)
            && taker.as_ref().is_none_or(|taker| *taker == top)
            && self.repeats_main_work_tree(change, &top.join(".git"), name, gate)
        {
            GitVerdict::WorkTree
        } else if taker.is_some() {
            GitVerdict::Refused(SOURCE)
        } else {
            GitVerdict::Other
        }
    }

    /// Whether a linked work tree is being made or removed, and the change concerns a copy of what the main one has.
    fn repeats_main_work_tree(&self, change: &Change, pointer: &Path, name: &Path, gate: Option<Gate>) -> bool {
        let (metadata, copy) = match (&change.action, metadata_of(pointer, &Disk), metadata_of(pointer, self.after)) {
            (Action::Delete { .. }, Some(metadata), None) => (metadata, Some(change.path.clone())),
            (_, None, Some(metadata)) => (metadata, self.after.find(&change.path)),
            _ => return false,
        };
        let (Some(main), Some(copy)) = (metadata.ancestors().nth(3), copy) else { return false };
        let original = main.join(name);
        // Git holds the content of a hidden file that it tracks, so comparing with that file tells a program nothing.
        let is_tracked = || {
            self.repositories.indexes.iter().any(|it| it.top == main && it.names.iter().any(|it| it.starts_with(name)))
        };
        let is_same = || match (copy.symlink_metadata(), original.symlink_metadata()) {
            (Ok(own), Ok(other)) if own.file_type() != other.file_type() => false,
            (Ok(own), Ok(_)) if own.is_symlink() => {
                copy.read_link().ok() == original.read_link().ok()
                    && gate < Some(Gate::Hidden)
                    && stays_inside(&copy, name)
            }
            (Ok(own), Ok(_)) if own.is_dir() => {
                gate < Some(Gate::Hidden) || !matches!(change.action, Action::Delete { .. })
            }
            (Ok(_), Ok(_)) => has_same_bytes(&copy, &original),
            _ => false,
        };
        self.is_sound_pointer(pointer)
            && self.grant.gates().on(&original).map(|(gate, _)| gate) >= gate
            && !name.iter().any(|part| part.eq_ignore_ascii_case(".git"))
            && gate != Some(Gate::OwnState)
            && (!self.grant.gates().hides(&original) || is_tracked())
            && is_same()
    }
}

/// Whether the link in the host file `link`, which has the path `name` in a work tree, leads to a place in that work tree.
fn stays_inside(link: &Path, name: &Path) -> bool {
    link.read_link().is_ok_and(|target| {
        target.is_relative() && target.iter().filter(|part| *part == "..").count() < name.iter().count()
    })
}

/// A ticket's folder is a work tree of a clone that all tickets share, to which it may only add objects and its own commits.
fn is_tickets_own(ticket: &OuterRepository, change: &Change, inside: &str) -> bool {
    let branch = Disk.line(&ticket.own.join("HEAD")).and_then(|head| Some(head.strip_prefix("ref: ")?.to_owned()));
    match change.action {
        Action::CreateFolder { .. } => true,
        Action::Write { .. } if inside.starts_with("objects/") => Disk.find(&change.path).is_none(),
        Action::Write { .. } => branch.is_some_and(|branch| inside.trim_start_matches("logs/") == branch),
        _ => false,
    }
}
