//! The broker's side of the effect hook: it asks where policy says so, and records what happens.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use skillcell_library::{Consent, Library, Record};
use skillcell_policy::{
    Denial, Effect, Reason, Redactor, Scope, Situation, Target, displaced_secret, reason_to_ask, shell_word,
};
use skillcell_sandbox::{FileChange, Hook, Pending, Reply};

use crate::approval::Refusal;
use crate::audit::{Audit, Event};
use crate::turn::Turn;
use crate::undo::{UndoRecorder, spare_name};
use crate::{Change, Error, Question, Session, diff, lock};

/// A guest can be denied without end, so only the first denials of a call are kept.
const MAX_DENIALS: usize = 100;

const LOSS_REMEDY: &str = "run the task where you can be asked, or raise `call` under [undo] in the config";

/// Watches one call.
pub(crate) struct Observer {
    pub(crate) id: String,
    pub(crate) session: Session,
    pub(crate) skill: Record,
    pub(crate) tool: String,
    /// Whether the caller chose the code, and not only a tool's arguments.
    pub(crate) runs_script: bool,
    pub(crate) library: Library,
    pub(crate) audit: Arc<Audit>,
    pub(crate) redactor: Arc<Redactor>,
    pub(crate) recorder: Mutex<UndoRecorder>,
    pub(crate) seen: Mutex<Seen>,
    pub(crate) turn: Turn,
}

#[derive(Default)]
pub(crate) struct Seen {
    pub(crate) effects: Vec<Effect>,
    pub(crate) denials: Vec<Denial>,
    pub(crate) unlisted_denials: u64,
    /// The first entry that could not be written. No effect is allowed after it.
    pub(crate) unrecorded: Option<Error>,
    /// What was stored during this call. Later calls read it from the record, where it can be revoked.
    always: Vec<Target>,
    /// The deletes still to come that the last yes covered.
    deletes: BTreeSet<PathBuf>,
    /// After one no, a call does not get to wear the user down.
    was_refused: bool,
    had_request_allowed: bool,
    pub(crate) was_asked: bool,
    /// The files that the user has agreed to lose for good.
    given_up: BTreeSet<PathBuf>,
}

impl Seen {
    /// Whether the call could be run again from its start with nothing done twice, and nothing asked twice.
    fn can_be_redone(&self) -> bool {
        let is_harmless =
            |done: &Effect| matches!(done, Effect::CreateFolder { .. } | Effect::Request { .. }) && !done.is_external();
        !self.had_request_allowed && self.effects.iter().all(is_harmless)
    }
}

impl Observer {
    pub(crate) fn record(&self, event: Event) {
        if let Err(error) = self.audit.append(&self.skill.name, Some(self.session.id()), Some(&self.id), event) {
            lock(&self.seen).unrecorded.get_or_insert(error);
        }
    }

    fn deny(&self, effect: &Effect, rule: String, remedy: Option<String>) -> Denial {
        Denial { skill: self.skill.name.to_string(), attempt: effect.to_string(), rule, remedy }
    }

    fn connector_tool(&self) -> Option<&str> {
        self.skill.connector.as_ref().map(|_| &*self.tool)
    }

    fn check_recorded(&self, effect: &Effect) -> Result<(), Denial> {
        let unrecorded = lock(&self.seen).unrecorded.as_ref().map(|error| format!("it could not be recorded: {error}"));
        unrecorded.map_or(Ok(()), |rule| Err(self.deny(effect, rule, None)))
    }

    fn may_lose(&self, path: &Path) -> bool {
        self.session.state.allows_irreversible || lock(&self.seen).given_up.contains(path)
    }

    /// The file that an effect would destroy for good, unless the user has agreed to that.
    fn unkept<'a>(&self, pending: &Pending<'a>) -> Option<&'a Path> {
        let (Effect::Write { path } | Effect::Delete { path } | Effect::Move { to: path, .. }) = pending.effect else {
            return None;
        };
        (!pending.keeps_content && !self.may_lose(path) && !lock(&self.recorder).can_keep(path)).then_some(path)
    }

    /// Refuses to give `path` the bytes of `content` if that would put a placeholder in place of a secret.
    fn check_secrets_stay(&self, path: &Path, content: &Path) -> Result<(), Denial> {
        let is_file = |path: &Path| path.symlink_metadata().is_ok_and(|found| found.is_file());
        if !is_file(path) || !is_file(content) {
            return Ok(());
        }
        for redactor in [&self.session.state.redactor, &self.redactor] {
            let rule = match displaced_secret(redactor, || File::open(path), || File::open(content)) {
                Ok(None) => continue,
                Ok(Some(name)) => format!(
                    "the file holds the secret {name}, and this would put its placeholder in place of the value; edit the other parts of the file, and leave that one as it is"
                ),
                Err(error) => format!("it could not be checked for secrets: {error}"),
            };
            return Err(self.deny(&Effect::Write { path: path.to_owned() }, rule, None));
        }
        Ok(())
    }

    fn reason_to_ask(&self, pending: &Pending, runs_later: &[PathBuf]) -> Option<Reason> {
        let (effect, unkept) = (pending.effect, self.unkept(pending));
        let (name, consent) = (&self.skill.name, &self.skill.consent);
        let (owner, always) = (self.skill.owner(), [&consent.always[..], &lock(&self.seen).always].concat());
        let history = lock(&self.session.state.history);
        let situation = Situation {
            mode: self.session.mode,
            holds_private_data: self.session.holds_private_data(),
            named_hosts: &[&consent.named_hosts[..], &history.named_hosts].concat(),
            other_skill: history.loaded.iter().find(|&loaded| self.runs_script && loaded != name),
            always: &always,
            allowed: history.targets.get(&owner).map_or(&[], Vec::as_slice),
            connector_tool: self.connector_tool(),
            tool_is_allowed: history.tools.iter().any(|(skill, tool)| *skill == owner && *tool == self.tool),
            is_uncertain: history.uncertain.contains(name),
            unkept,
        };
        reason_to_ask(effect, runs_later, &situation)
    }

    /// Gets each yes that the effect needs.
    async fn approve(&self, pending: &Pending<'_>) -> Result<(), Denial> {
        let is_answered = matches!(pending.effect, Effect::Delete { path } if lock(&self.seen).deletes.remove(path));
        if (is_answered && self.unkept(pending).is_none()) || self.reason_to_ask(pending, pending.runs_later).is_none()
        {
            return Ok(());
        }
        let _paused = pending.clock.pause();
        self.turn.give_back();
        let approved = self.ask_all(pending).await;
        self.turn.take().await;
        approved
    }

    async fn ask_all(&self, pending: &Pending<'_>) -> Result<(), Denial> {
        // An answer to the question before may settle this one.
        let _turn = self.session.state.asking.lock().await;
        let mut runs_later = pending.runs_later.to_vec();
        while let Some(reason) = self.reason_to_ask(pending, &runs_later) {
            self.ask(pending, &reason).await?;
            // A move can have several gated paths, and a loss needs a yes of its own. Any other yes was to the whole effect.
            runs_later.retain(|path| reason != Reason::RunsLater(path.clone()));
            if !matches!(self.reason_to_ask(pending, &runs_later), Some(Reason::RunsLater(_) | Reason::Irreversible(_)))
            {
                break;
            }
        }
        Ok(())
    }

    async fn ask(&self, pending: &Pending<'_>, reason: &Reason) -> Result<(), Denial> {
        let (&Pending { effect, along, headers, body, .. }, name) = (pending, &self.skill.name);
        if matches!(reason, Reason::Irreversible(_)) && self.session.mode.is_none() {
            return Err(self.deny_loss(effect, reason));
        }
        lock(&self.seen).was_asked = true;
        let targets = match reason {
            Reason::RunsLater(path) => vec![Target::Write(path.clone())],
            _ => Target::of(effect, self.connector_tool()),
        };
        let was_refused = lock(&self.seen).was_refused;
        let look = || {
            let diff = diff::of(effect, pending.draft);
            (diff::fingerprint(effect, pending.draft, diff.as_deref(), body), diff)
        };
        let (fingerprint, diff) =
            self.session.approver.as_ref().filter(|_| !was_refused).map(|_| look()).unwrap_or_default();
        let answer = if was_refused {
            Err(Refusal::Denied(String::new()))
        } else {
            let (fingerprint, can_be_redone) = (fingerprint.clone(), lock(&self.seen).can_be_redone());
            self.session
                .ask(Question {
                    along,
                    diff,
                    headers,
                    body,
                    fingerprint,
                    can_be_redone,
                    ..Question::new(name, effect, reason)
                })
                .await
        };
        let scope = answer.map_err(|refusal| {
            let is_unasked = matches!(refusal, Refusal::NobodyToAsk);
            lock(&self.seen).was_refused = !is_unasked;
            self.deny(effect, refusal.rule(reason), is_unasked.then(|| self.remedy(effect, reason, &targets)))
        })?;
        // The stage holds a write to what was shown, but a move is of whatever is there by then.
        if matches!(effect, Effect::Move { .. }) && look().0 != fingerprint {
            return Err(self.deny(effect, "the files changed while the user was being asked".to_owned(), None));
        }
        lock(&self.seen).had_request_allowed |= matches!(effect, Effect::Request { .. });
        let deletes = along.iter().filter(|effect| matches!(effect, Effect::Delete { .. }));
        lock(&self.seen).deletes.extend(deletes.flat_map(Effect::paths).map(Path::to_owned));
        if let Reason::Irreversible(path) = reason {
            lock(&self.seen).given_up.insert(path.clone());
        }
        if scope == Scope::Always {
            lock(&self.seen).always.extend_from_slice(&targets);
            self.remember(reason, &targets)
                .map_err(|error| self.deny(effect, format!("the answer could not be stored: {error}"), None))?;
        }
        let mut history = lock(&self.session.state.history);
        match scope {
            Scope::Once | Scope::Always => {}
            Scope::Tool => history.tools.push((self.skill.owner(), self.tool.clone())),
            Scope::Target => history.targets.entry(self.skill.owner()).or_default().extend(targets),
        }
        if let Reason::PrivateData(host) = reason {
            history.named_hosts.push(host.clone());
        }
        Ok(())
    }

    fn remedy(&self, effect: &Effect, reason: &Reason, targets: &[Target]) -> String {
        let grant = targets.iter().fold(format!("skillcell grant {}", self.skill.name), |command, target| {
            format!("{command} --always {}", shell_word(&target.to_string()))
        });
        match (reason, effect) {
            (Reason::PrivateData(_), Effect::Request { url, .. }) => {
                format!(
                    "{grant}  # or, for the whole host, start with --allow-net {}",
                    shell_word(&url.origin().ascii_serialization())
                )
            }
            (Reason::Repeat, _) => "resume the session at a terminal".to_owned(),
            (Reason::Irreversible(_), _) => LOSS_REMEDY.to_owned(),
            _ => grant,
        }
    }

    fn deny_loss(&self, effect: &Effect, reason: &Reason) -> Denial {
        let remedy = if self.session.mode.is_none() { "add --allow-irreversible" } else { LOSS_REMEDY };
        self.deny(effect, reason.to_string(), Some(remedy.to_owned()))
    }

    fn remember(&self, reason: &Reason, targets: &[Target]) -> Result<(), Error> {
        self.library.change_consent(&self.skill, |consent: &mut Consent| {
            consent.always.extend_from_slice(targets);
            if let Reason::PrivateData(host) = reason {
                consent.name([host.clone()]);
            }
            Ok::<_, Error>(())
        })?;
        self.record(Event::Grant(Change { always: targets.to_vec(), ..Change::default() }));
        Ok(())
    }
}

#[async_trait]
impl Hook for Observer {
    async fn before(&self, pending: Pending<'_>) -> Result<(), Denial> {
        self.check_recorded(pending.effect)?;
        // Nobody should be asked about a write that will be refused.
        if let (Effect::Write { path }, Some(draft)) = (pending.effect, pending.draft) {
            self.check_secrets_stay(path, draft)?;
        }
        self.approve(&pending).await
    }

    fn will_ask(&self, pending: &Pending<'_>) -> bool {
        self.session.approver.is_some() && self.reason_to_ask(pending, pending.runs_later).is_some()
    }

    fn lock_files(&self) -> io::Result<Option<File>> {
        lock(&self.recorder).lock_files().map(Some)
    }

    fn spare_name(&self) -> String {
        spare_name(&self.id)
    }

    fn begin_change(&self, change: FileChange<'_>) -> io::Result<Result<(), Denial>> {
        let (effect, content) = match change {
            FileChange::Replace { path, content, .. } => (Effect::Write { path: path.to_owned() }, Some(content)),
            FileChange::Create { path } | FileChange::Append { path, .. } => {
                (Effect::Write { path: path.to_owned() }, None)
            }
            FileChange::Entry(effect @ Effect::Move { from, .. }) => (effect.clone(), Some(from.as_path())),
            FileChange::Entry(effect) => (effect.clone(), None),
        };
        let path = effect.paths().pop().unwrap_or(Path::new(""));
        let checked =
            self.check_recorded(&effect).and_then(|()| content.map_or(Ok(()), |it| self.check_secrets_stay(path, it)));
        if checked.is_err() {
            return Ok(checked);
        }
        let may_lose = self.may_lose(path);
        Ok(match lock(&self.recorder).begin(change, may_lose) {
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
        let ended = lock(&self.recorder).end(is_made);
        if let Err(error) = ended {
            lock(&self.seen)
                .unrecorded
                .get_or_insert(Error::Usage(format!("the undo journal cannot be written: {error}")));
        }
    }

    fn keep_unfinished(&self, path: &Path, content: &Path, mode: u32) {
        // The file itself is as it was, so work that cannot be kept is no loss of the user's.
        if self.check_secrets_stay(path, content).is_ok() {
            lock(&self.recorder).keep_unfinished(path, content, mode).ok();
        }
    }

    fn reply(&self, request: &Effect, body: &[u8]) -> Option<Reply> {
        self.session.state.stand_in.get().map(|stand_in| stand_in.reply(request, body))
    }

    fn looked_at(&self, path: &Path) {
        self.session.state.stand_in.get().inspect(|stand_in| stand_in.looked_at(path));
    }

    fn after(&self, effect: &Effect) {
        // A guest can come by a secret's value in a file that it may read.
        let effect = self.redactor.effect(effect);
        lock(&self.seen).effects.push(effect.clone());
        self.record(Event::Effect { effect: self.session.state.redactor.effect(&effect) });
    }

    fn denied(&self, Denial { skill, attempt, rule, remedy }: Denial) {
        let redact = |text| self.session.state.redactor.text(self.redactor.text(text));
        let denial = Denial { skill, attempt: redact(attempt), rule: redact(rule), remedy: remedy.map(redact) };
        let mut seen = lock(&self.seen);
        if seen.denials.contains(&denial) {
            return;
        }
        if seen.denials.len() == MAX_DENIALS {
            seen.unlisted_denials += 1;
            return;
        }
        seen.denials.push(denial.clone());
        drop(seen);
        self.record(Event::Denial { attempt: denial.attempt, rule: denial.rule });
    }

    fn reading_private_data(&self) {
        self.session.read_private_data();
    }

    fn holds_private_data(&self) -> bool {
        self.session.holds_private_data()
    }
}
