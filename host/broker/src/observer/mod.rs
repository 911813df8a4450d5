//! The broker's side of the effect hook: it asks where policy says so, and records what happens.

mod asking;
mod batch;
mod placeholders;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use skillcell_egress::Reply;
use skillcell_engine::{Failure, Finished, Hook, Pending};
use skillcell_journal::{AuditEvent, AuditLog, Ending, UndoRecorder, spare_name};
use skillcell_library::{Library, Record};
use skillcell_policy::{Denial, Effect, FileChange, Grant, Limit, NewBytes, Reason, Redactor, Target};

use crate::body::Attached;
use crate::native::Purpose;
use crate::permit::CallPermit;
use crate::{CallReport, Error, Result, Session};

/// A guest can be denied without end, so only the first denials of a call are kept.
const MAX_DENIALS: usize = 100;

/// Watches one call.
pub(crate) struct Observer {
    pub(crate) id: String,
    pub(crate) session: Session,
    pub(crate) skill: Arc<Record>,
    pub(crate) grant: Arc<Grant>,
    pub(crate) purpose: Purpose,
    pub(crate) tool: String,
    /// Whether the caller chose the code, and not only a tool's arguments.
    pub(crate) runs_script: bool,
    /// The user's files that the call's requests carry.
    pub(crate) attached: Arc<[Attached]>,
    pub(crate) library: Library,
    pub(crate) audit: Arc<AuditLog>,
    pub(crate) redactor: Arc<Redactor>,
    pub(crate) recorder: Mutex<UndoRecorder>,
    pub(crate) seen: Mutex<Seen>,
    pub(crate) permit: CallPermit,
}

#[derive(Default)]
pub(crate) struct Seen {
    effects: Vec<Effect>,
    denials: Vec<Denial>,
    pub(crate) unlisted_denials: u64,
    /// The first entry that could not be written. No effect is allowed after it.
    unrecorded: Option<Error>,
    /// What was stored during this call. Later calls read it from the record, where it can be revoked.
    always: Vec<Target>,
    /// The deletes still to come that the last yes covered.
    deletes: BTreeSet<PathBuf>,
    /// After one no, a call does not get to wear the user down.
    pub(crate) was_refused: bool,
    had_request_allowed: bool,
    has_used_store: bool,
    was_asked: bool,
    /// The files that the user has agreed to lose for good.
    given_up: BTreeSet<PathBuf>,
}

impl Seen {
    /// Whether the call could be run again from its start with nothing done twice, and nothing asked twice.
    fn can_be_redone(&self) -> bool {
        let is_harmless =
            |done: &Effect| matches!(done, Effect::CreateFolder { .. } | Effect::Request { .. }) && !done.is_external();
        !self.had_request_allowed && !self.has_used_store && self.effects.iter().all(is_harmless)
    }
}

impl Observer {
    /// Ends the call's undo record, and reports on the call. A call that `had_input` cannot be run a second time.
    pub(crate) fn report(&self, Finished { result, logs }: Finished, had_input: bool) -> Result<CallReport> {
        let Seen { mut effects, denials, was_asked, unrecorded, .. } = std::mem::take(&mut *self.seen.lock());
        let is_repeatable = matches!(result, Err(Failure::Conflict { used_store: false, .. }))
            && !(had_input || was_asked || effects.iter().any(Effect::is_external));
        // An agent's changes are many jobs, and those that it finished stay.
        let ending = if self.purpose == Purpose::Agent { Ending::Keep } else { ending_after(&result, is_repeatable) };
        let recorded = self.recorder.lock().finish(ending)?;
        let redacted = |effects: Vec<Effect>| effects.iter().map(|it| self.redactor.effect(it)).collect::<Vec<_>>();
        if ending != Ending::Keep {
            effects.retain(|effect| effect.paths().is_empty());
            effects.extend(redacted(recorded.in_force));
        }
        if effects.iter().any(|effect| matches!(effect, Effect::Request { .. })) {
            self.session.read_remote_text();
        }
        let report = CallReport {
            not_kept: recorded.not_kept,
            taken_back: redacted(recorded.taken_back),
            can_be_redone: ending != Ending::Discard,
            can_be_repeated: is_repeatable && effects.iter().all(|effect| effect.paths().is_empty()),
            logs,
            ..CallReport::new(self.id.clone(), result, effects, denials)
        };
        unrecorded.map_or(Ok(report), Err)
    }

    /// The effects and the denials since this was last called, for a call that lasts. It may then ask again after a no.
    pub(crate) fn take_news(&self) -> (Vec<Effect>, Vec<Denial>) {
        let mut seen = self.seen.lock();
        seen.was_refused = false;
        (std::mem::take(&mut seen.effects), std::mem::take(&mut seen.denials))
    }

    fn is_to_provider(&self, effect: &Effect) -> bool {
        matches!(effect, Effect::Request { method, url, .. } if self.grant.is_to_provider(method, url))
    }

    pub(crate) fn record(&self, event: AuditEvent) {
        if let Err(error) = self.audit.append(&self.skill.name, Some(self.session.id()), Some(&self.id), event) {
            self.seen.lock().unrecorded.get_or_insert(error.into());
        }
    }

    fn deny(&self, effect: &Effect, rule: String, remedy: Option<String>) -> Denial {
        Denial { skill: self.skill.name.to_string(), attempt: effect.to_string(), rule, remedy }
    }

    fn check_recorded(&self, effect: &Effect) -> Result<(), Denial> {
        let unrecorded = self.seen.lock().unrecorded.as_ref().map(|error| format!("it could not be recorded: {error}"));
        unrecorded.map_or(Ok(()), |rule| Err(self.deny(effect, rule, None)))
    }
}

#[async_trait]
impl Hook for Observer {
    async fn before(&self, pending: Pending<'_>) -> Result<(), Denial> {
        self.check_recorded(pending.effect)?;
        // Nobody should be asked about a write that will be refused.
        if let (Effect::Write { path }, Some(draft)) = (pending.effect, pending.draft) {
            self.check_secrets_stay(path, NewBytes::File(draft), false)?;
        }
        self.approve(&pending).await?;
        let is_fenced = pending.effect.is_external() && !self.is_to_provider(pending.effect);
        match &self.session.state.fence {
            Some(fence) if is_fenced && !fence.holds().await => Err(self.deny(
                pending.effect,
                "this machine can no longer show that the work is still its own".to_owned(),
                None,
            )),
            _ => Ok(()),
        }
    }

    async fn before_all(&self, changes: &[Pending<'_>]) -> Result<(), Denial> {
        for Pending { effect, draft, .. } in changes {
            self.check_recorded(effect)?;
            if let (Effect::Write { path }, Some(draft)) = (effect, draft) {
                self.check_secrets_stay(path, NewBytes::File(draft), false)?;
            }
        }
        self.approve_all(changes).await
    }

    fn will_ask(&self, pending: &Pending<'_>) -> bool {
        self.session.approver.is_some() && self.reason_to_ask(pending, pending.runs_later).is_some()
    }

    fn lock_files(&self) -> io::Result<Option<File>> {
        self.recorder.lock().lock_files().map(Some)
    }

    fn spare_name(&self) -> String {
        spare_name(&self.id)
    }

    fn begin_change(&self, change: FileChange<'_>) -> io::Result<Result<(), Denial>> {
        let path = change.paths().pop().unwrap_or(Path::new(""));
        let effect = match change {
            FileChange::Entry(effect) => effect.clone(),
            _ => Effect::Write { path: path.to_owned() },
        };
        let check_secrets = |new| self.check_secrets_stay(path, new, matches!(change, FileChange::Append { .. }));
        let checked = self.check_recorded(&effect).and_then(|()| change.new_bytes().map_or(Ok(()), check_secrets));
        if checked.is_err() {
            return Ok(checked);
        }
        let may_lose = self.may_lose(path);
        Ok(match self.recorder.lock().begin(change, may_lose) {
            Ok(true) => Ok(()),
            Ok(false) => Err(self.deny_loss(&effect, &Reason::Irreversible(path.to_owned()))),
            Err(error) if matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
                return Err(error);
            }
            Err(error) => {
                Err(self.deny(&effect, format!("what is there now could not be kept for undo: {error}"), None))
            }
        })
    }

    fn end_change(&self, is_made: bool) {
        let ended = self.recorder.lock().end(is_made);
        if let Err(error) = ended {
            self.seen.lock().unrecorded.get_or_insert(Error::Unrecorded(error));
        }
    }

    fn keep_unfinished(&self, path: &Path, content: &Path, mode: u32) {
        // The file itself is as it was, so work that cannot be kept is no loss of the user's.
        if self.check_secrets_stay(path, NewBytes::File(content), false).is_ok() {
            self.recorder.lock().keep_unfinished(path, content, mode).ok();
        }
    }

    fn reply(&self, request: &Effect, body: &[u8]) -> Option<Reply> {
        self.session.state.stand_in.as_ref().map(|stand_in| stand_in.reply(request, body))
    }

    fn looked_at(&self, path: &Path) {
        self.session.state.stand_in.as_ref().inspect(|stand_in| stand_in.looked_at(path));
    }

    fn using_store(&self) {
        self.seen.lock().has_used_store = true;
    }

    fn after(&self, effect: &Effect) {
        // A guest can come by a secret's value in a file that it may read.
        let effect = self.redactor.effect(effect);
        // An agent's requests to its model are in the audit log, and are no part of its work.
        self.seen.lock().effects.extend((!self.is_to_provider(&effect)).then(|| effect.clone()));
        self.record(AuditEvent::Effect { effect: self.session.state.redactor.effect(&effect) });
    }

    fn denied(&self, denial: Denial) {
        let denial = self.session.state.redactor.denial(self.redactor.denial(denial));
        let mut seen = self.seen.lock();
        if seen.denials.contains(&denial) {
            return;
        }
        if seen.denials.len() == MAX_DENIALS {
            seen.unlisted_denials += 1;
            return;
        }
        seen.denials.push(denial.clone());
        drop(seen);
        self.record(denial.into());
    }

    fn reading_private_data(&self) {
        self.session.read_private_data();
    }

    fn holds_private_data(&self) -> bool {
        self.session.holds_private_data()
    }
}

/// Half of a job is worse than none, so a call that the host had to stop leaves no change behind.
fn ending_after<T>(result: &Result<T, Failure>, is_made_again: bool) -> Ending {
    match result {
        Err(Failure::Limit(Limit::Disk)) => Ending::Discard,
        Err(Failure::Conflict { .. }) if is_made_again => Ending::Discard,
        Err(Failure::Limit(_) | Failure::NotSaved { .. } | Failure::Conflict { .. }) => Ending::RollBack,
        _ => Ending::Keep,
    }
}
