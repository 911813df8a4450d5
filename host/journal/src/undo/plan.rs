//! Chooses the calls that `undo` or `redo` acts on, and carries that out.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Serialize;
use skillcell_library::durable;
use skillcell_policy::Effect;

use super::exchange::Manner;
use super::history::{OpenRecord, RecordName, now};
use super::journal::{Journal, Line, Undoing, distinct};
use super::replay::{Direction, Replayed};
use super::repositories::Repositories;
use crate::{AuditEvent, Error, UndoHistory};

/// A call that can be undone, or redone.
#[derive(Debug, Serialize)]
pub struct KeptCall {
    /// Its name in the audit log.
    pub call: String,
    /// The name of its session.
    pub session: String,
    /// The skill that made it.
    pub skill: String,
    /// Its workspace, if that is known.
    pub workspace: Option<PathBuf>,
    /// What it did to files, in order.
    pub effects: Vec<Effect>,
    #[serde(skip)]
    name: RecordName,
    #[serde(skip)]
    undoing: Option<Undoing>,
}

/// What an undo or a redo is about to do.
#[derive(Debug)]
pub struct ReplayPlan {
    /// Whether it is an undo or a redo.
    pub direction: Direction,
    /// The calls, all of one session, in the order in which they will be acted on. There is at least one.
    pub calls: Vec<KeptCall>,
    is_whole_session: bool,
}

/// Which calls an undo or a redo is for.
#[derive(Clone, Copy, Debug)]
pub enum Selection<'a> {
    /// For an undo, the latest session that changed files in this workspace. For a redo, what was last undone there.
    LatestIn(&'a Path),
    /// The call or the session of this name.
    Named(&'a str),
}

impl KeptCall {
    fn is_in(&self, workspace: &Path) -> bool {
        match &self.workspace {
            Some(own) => own == workspace,
            None => self.effects.iter().flat_map(Effect::paths).all(|path| path.starts_with(workspace)),
        }
    }
}

impl UndoHistory {
    /// The calls that can be undone or redone in one workspace, or else in all, newest first.
    pub fn kept_calls(&self, direction: Direction, workspace: Option<&Path>) -> Result<Vec<KeptCall>, Error> {
        // A record's name changes when it is closed. A state that is read-only has no lock, and no such change.
        let lock = self.lock_files().ok();
        let mut calls = Vec::new();
        for name in self.records()? {
            let Some(journal) = Journal::read(&name.folder)? else {
                continue;
            };
            let effects = journal.effects(direction == Direction::Redo);
            let Journal { skill, workspace, undoing, .. } = journal;
            // An undo or a redo that was killed after its last step still has to be finished.
            let is_unfinished = undoing.is_some() && !name.is_closed();
            if !effects.is_empty() || is_unfinished {
                let (call, session) = (name.call.clone(), name.session.clone());
                calls.push(KeptCall { call, session, skill: skill.to_string(), workspace, effects, name, undoing });
            }
        }
        drop(lock);
        self.add_workspaces(&mut calls)?;
        calls.retain(|call| workspace.is_none_or(|workspace| call.is_in(workspace)));
        Ok(calls)
    }

    /// A journal that was migrated from version 1 names no workspace, but its call's entry in the audit log does.
    fn add_workspaces(&self, calls: &mut [KeptCall]) -> Result<(), Error> {
        let unknown = calls.iter_mut().filter(|call| call.workspace.is_none());
        let mut unknown: HashMap<_, _> = unknown.map(|kept| (kept.call.clone(), &mut kept.workspace)).collect();
        if !unknown.is_empty() {
            self.audit.read(|entry| {
                if let (AuditEvent::Call { workspace, .. }, Some(call)) = (entry.event, entry.call)
                    && let Some(slot) = unknown.remove(&call)
                {
                    *slot = Some(workspace);
                }
            })?;
        }
        Ok(())
    }

    /// Works out what an undo or a redo would do, and changes nothing.
    pub fn plan_replay(&self, direction: Direction, selection: Selection) -> Result<ReplayPlan, Error> {
        let (workspace, id) = match selection {
            Selection::LatestIn(workspace) => (Some(workspace), None),
            Selection::Named(id) => (None, Some(id)),
        };
        let command = if direction == Direction::Undo { "undo" } else { "redo" };
        let mut calls = self.kept_calls(direction, workspace)?;
        calls.retain(|kept| id.is_none_or(|id| kept.call == id || kept.session == id));
        let latest = match direction {
            Direction::Undo => calls.first(),
            Direction::Redo => calls.iter().max_by_key(|kept| kept.undoing.map(|undoing| undoing.micros)),
        };
        let latest = latest.ok_or_else(|| {
            let cause = match selection {
                Selection::Named(id) => format!("no changes to files are kept for `{id}`"),
                Selection::LatestIn(workspace) => format!("there is nothing to {command} in {}", workspace.display()),
            };
            Error::NothingKept(cause, command)
        })?;
        let (call, session) = (latest.call.clone(), latest.session.clone());
        let was_with_session = |kept: &KeptCall| kept.undoing.filter(|undoing| undoing.is_whole_session);
        let is_whole_session =
            id != Some(&*call) && (direction == Direction::Undo || was_with_session(latest).is_some());
        calls.retain(|kept| if is_whole_session { kept.session == session } else { kept.call == call });
        if direction == Direction::Redo && is_whole_session {
            // A session can go on after an undo. The calls that were undone before its later ones began stay undone.
            let began = calls.iter().find(|kept| was_with_session(kept).is_some()).map_or(0, |kept| kept.name.micros);
            calls.retain(|kept| kept.call == call || was_with_session(kept).is_some_and(|it| it.micros >= began));
            calls.reverse();
        }
        let _lock = self.lock_files()?;
        if calls.iter().any(|kept| kept.name.is_in_use()) {
            return Err(Error::StillRunning(id.unwrap_or(&session).to_owned()));
        }
        Ok(ReplayPlan { direction, calls, is_whole_session })
    }

    /// Carries a plan out. A file that has changed since is left alone unless `force`, and can be tried again.
    pub fn replay(&self, plan: &ReplayPlan, force: bool) -> Result<Replayed, Error> {
        self.audit.check_writable()?;
        let _lock = durable::lock(&self.state.join("undo.lock"))?;
        let (mut all, manner) = (Replayed::default(), Manner { force, keeps: true });
        let (is_undo, undoing) =
            (plan.direction == Direction::Undo, Undoing { micros: now(), is_whole_session: plan.is_whole_session });
        let mut repositories = Repositories::default();
        let needs_first_pass = is_undo && plan.calls.iter().any(|kept| Repositories::are_changed_by(&kept.effects));
        let mut undone_first = if needs_first_pass {
            self.undo_git_names(plan, undoing, manner, &mut repositories)?
        } else {
            HashMap::new()
        };
        for kept in &plan.calls {
            let mut record = self.open_record(kept)?;
            let folder = record.name.folder.clone();
            let fail = skillcell_library::Error::at(&folder);
            let mut replayed = if is_undo {
                all.is_partial |= plan.is_whole_session && self.pruned_mark(&kept.session).exists();
                record.writer.write(Line::Undoing(undoing)).map_err(&fail)?;
                repositories.undo_the_rest(&mut record, manner).map_err(&fail)?
            } else {
                record.replay(plan.direction, manner).map_err(&fail)?
            };
            replayed.restored =
                distinct([undone_first.remove(&kept.call).unwrap_or_default(), replayed.restored].concat());
            let (restored, refused) = (replayed.restored.len(), replayed.refused.len());
            let event = match plan.direction {
                Direction::Undo => AuditEvent::Undo { restored, refused, forced: force },
                Direction::Redo => AuditEvent::Redo { restored, refused, forced: force },
            };
            self.audit.append(&record.writer.journal.skill, Some(&kept.session), Some(&kept.call), event)?;
            self.lock_files().and_then(|_lock| record.close())?;
            all.restored.extend(replayed.restored);
            all.refused.extend(replayed.refused);
        }
        Ok(all)
    }

    /// The first pass of an undo that touches repositories. Returns what it has taken back, by call.
    fn undo_git_names(
        &self,
        plan: &ReplayPlan,
        undoing: Undoing,
        manner: Manner,
        repositories: &mut Repositories,
    ) -> Result<HashMap<String, Vec<Effect>>, Error> {
        let mut undone = HashMap::new();
        for kept in &plan.calls {
            let mut record = self.open_record(kept)?;
            let folder = record.name.folder.clone();
            let fail = skillcell_library::Error::at(&folder);
            record.writer.write(Line::Undoing(undoing)).map_err(&fail)?;
            undone.insert(kept.call.clone(), repositories.undo_names(&mut record, manner).map_err(&fail)?.restored);
        }
        repositories.find_those_in_use(plan.calls.last().map_or(0, |kept| kept.name.micros));
        Ok(undone)
    }

    /// Undoes the call or the session of this name.
    pub fn undo(&self, id: &str, force: bool) -> Result<Replayed, Error> {
        self.replay(&self.plan_replay(Direction::Undo, Selection::Named(id))?, force)
    }

    /// Deletes all that is kept of a plan's calls, which frees its room. The user's files stay as they are.
    pub fn forget_calls(&self, plan: &ReplayPlan) -> Result<(), Error> {
        for kept in &plan.calls {
            let record = self.open_record(kept)?;
            self.lock_files().and_then(|_lock| record.name.remove())?;
        }
        Ok(())
    }

    pub(super) fn open_record(&self, kept: &KeptCall) -> Result<OpenRecord, Error> {
        let _lock = self.lock_files()?;
        let name = match kept.name.folder.exists() {
            true => Some(kept.name.clone()),
            false => self.records()?.into_iter().find(|name| name.call == kept.call),
        };
        let name = name.ok_or_else(|| Error::NoLongerKept(kept.call.clone()))?;
        self.open(&name)?.ok_or_else(|| Error::StillRunning(kept.call.clone()))
    }
}
