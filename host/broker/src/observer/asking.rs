//! Gets the yeses that a guest's effect needs, and remembers how far each reaches.

use std::path::{Path, PathBuf};

use skillcell_engine::Pending;
use skillcell_journal::AuditEvent;
use skillcell_library::{Consent, GrantChange};
use skillcell_policy::{Denial, Effect, Reason, Scope, Situation, Target, reason_to_ask, shell_word};

use super::Observer;
use crate::approval::Refusal;
use crate::native::Purpose;
use crate::own_tool::AT_A_TERMINAL;
use crate::{Error, Question, Result, diff};

const LOSS_REMEDY: &str = "raise `call` under [undo] in the config";

impl Observer {
    fn connector_tool(&self) -> Option<&str> {
        self.skill.connector.as_ref().map(|_| &*self.tool)
    }

    pub(super) fn may_lose(&self, path: &Path) -> bool {
        self.session.state.allows_irreversible || self.seen.lock().given_up.contains(path)
    }

    /// The file that an effect would destroy for good, unless the user has agreed to that.
    pub(super) fn unkept<'a>(&self, pending: &Pending<'a>) -> Option<&'a Path> {
        let (Effect::Write { path } | Effect::Delete { path } | Effect::Move { to: path, .. }) = pending.effect else {
            return None;
        };
        (!pending.keeps_content && !self.may_lose(path) && !self.recorder.lock().can_keep(path)).then_some(path)
    }

    pub(super) fn reason_to_ask(&self, pending: &Pending, runs_later: &[PathBuf]) -> Option<Reason> {
        let (effect, unkept) = (pending.effect, self.unkept(pending));
        let (name, consent) = (&self.skill.name, &self.skill.consent);
        let (owner, always) = (self.skill.owner(), [&consent.always[..], &self.seen.lock().always].concat());
        let history = self.session.state.history.lock();
        let situation = Situation {
            mode: self.session.mode,
            holds_private_data: self.session.holds_private_data(),
            named_hosts: &[&consent.named_hosts[..], &history.named_hosts].concat(),
            other_skill: history.loaded.iter().find(|&loaded| self.runs_script && loaded != name),
            always: &always,
            allowed: history.targets.get(&owner).map_or(&[], Vec::as_slice),
            connector_tool: self.connector_tool(),
            is_to_provider: self.is_to_provider(effect),
            tool_is_allowed: history.tools.iter().any(|(skill, tool)| *skill == owner && *tool == self.tool),
            is_uncertain: history.uncertain.contains(name),
            unkept,
        };
        reason_to_ask(effect, runs_later, &situation)
    }

    /// Gets each yes that the effect needs.
    pub(super) async fn approve(&self, pending: &Pending<'_>) -> Result<(), Denial> {
        let is_answered = matches!(pending.effect, Effect::Delete { path } if self.seen.lock().deletes.remove(path));
        if (is_answered && self.unkept(pending).is_none()) || self.reason_to_ask(pending, pending.runs_later).is_none()
        {
            return Ok(());
        }
        let _paused = pending.clock.pause();
        self.permit.give_back();
        let approved = self.ask_all(pending).await;
        self.permit.take().await;
        approved
    }

    async fn ask_all(&self, pending: &Pending<'_>) -> Result<(), Denial> {
        // An answer to the question before may settle this one.
        let _asking = self.session.state.asking.lock().await;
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
        let targets = match reason {
            Reason::RunsLater(path) => vec![Target::Write(path.clone())],
            _ => Target::of(pending.effect, self.connector_tool()),
        };
        let look = || {
            let diff = diff::of(pending.effect, pending.draft);
            (diff::fingerprint(pending.effect, pending.draft, diff.as_deref(), pending.body), diff)
        };
        self.ask_about(pending, reason, targets, &look).await
    }

    /// A lasting yes covers `targets`. `look` gives the question's fingerprint and its diff.
    pub(super) async fn ask_about(
        &self,
        pending: &Pending<'_>,
        reason: &Reason,
        targets: Vec<Target>,
        look: &(dyn Fn() -> (String, Option<String>) + Sync),
    ) -> Result<(), Denial> {
        let (&Pending { effect, along, draft, headers, body, .. }, name) = (pending, &self.skill.name);
        if matches!(reason, Reason::Irreversible(_)) && self.session.mode.is_none() {
            return Err(self.deny_loss(effect, reason));
        }
        self.seen.lock().was_asked = true;
        let was_refused = self.seen.lock().was_refused;
        let (fingerprint, diff) =
            self.session.approver.as_ref().filter(|_| !was_refused).map(|_| look()).unwrap_or_default();
        let answer = if was_refused {
            Err(Refusal::Denied(String::new()))
        } else {
            let (can_be_redone, has_used_store) = {
                let seen = self.seen.lock();
                (seen.can_be_redone(), seen.has_used_store)
            };
            let shown = outermost_first(effect, along);
            let (fingerprint, basic) = (fingerprint.clone(), Question::new(name, &shown[0], reason));
            let question = Question {
                along: &shown[1..],
                attached: &self.attached,
                diff,
                draft,
                headers,
                body,
                fingerprint,
                can_be_redone,
                has_used_store,
                has_stored_grant: self.purpose == Purpose::Skill,
                ..basic
            };
            self.session.ask(question).await
        };
        let scope = answer.map_err(|refusal| {
            let is_unasked = !matches!(refusal, Refusal::Denied(_));
            // An agent's one call is many jobs, so a no to one change is no answer about the next.
            let ends_asking = match refusal {
                Refusal::NobodyToAsk => false,
                Refusal::Denied(_) => self.purpose != Purpose::Agent,
                _ => true,
            };
            self.seen.lock().was_refused |= ends_asking;
            self.deny(effect, refusal.rule(reason), is_unasked.then(|| self.remedy(effect, reason, &targets)))
        })?;
        // The stage holds a write to what was shown, but a move is of whatever is there by then.
        if matches!(effect, Effect::Move { .. }) && look().0 != fingerprint {
            return Err(self.deny(effect, "the files changed while the user was being asked".to_owned(), None));
        }
        self.seen.lock().had_request_allowed |= matches!(effect, Effect::Request { .. });
        let deletes = along.iter().filter(|effect| matches!(effect, Effect::Delete { .. }));
        self.seen.lock().deletes.extend(deletes.flat_map(Effect::paths).map(Path::to_owned));
        if let Reason::Irreversible(path) = reason {
            self.seen.lock().given_up.insert(path.clone());
        }
        if scope == Scope::Always {
            self.seen.lock().always.extend_from_slice(&targets);
            self.remember(reason, &targets)
                .map_err(|error| self.deny(effect, format!("the answer could not be stored: {error}"), None))?;
        }
        let mut history = self.session.state.history.lock();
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
            (Reason::PrivateData(_), Effect::Request { url, .. }) if self.purpose != Purpose::Skill => {
                format!("start the task with --allow-net {}", shell_word(&url.origin().ascii_serialization()))
            }
            (Reason::PrivateData(_), Effect::Request { url, .. }) => {
                format!(
                    "{grant}  # or, for the whole host, start with --allow-net {}",
                    shell_word(&url.origin().ascii_serialization())
                )
            }
            (Reason::Repeat, _) => "resume the session at a terminal".to_owned(),
            (Reason::Irreversible(_), _) => LOSS_REMEDY.to_owned(),
            _ if self.purpose != Purpose::Skill => AT_A_TERMINAL.to_owned(),
            _ => grant,
        }
    }

    pub(super) fn deny_loss(&self, effect: &Effect, reason: &Reason) -> Denial {
        let remedy = if self.session.mode.is_none() { "add --allow-irreversible" } else { LOSS_REMEDY };
        self.deny(effect, reason.to_string(), Some(remedy.to_owned()))
    }

    fn remember(&self, reason: &Reason, targets: &[Target]) -> Result<()> {
        self.library.change_consent(&self.skill, |consent: &mut Consent| {
            consent.always.extend_from_slice(targets);
            if let Reason::PrivateData(host) = reason {
                consent.name([host.clone()]);
            }
            Ok::<_, Error>(())
        })?;
        self.record(AuditEvent::Grant(GrantChange { always: targets.to_vec(), ..GrantChange::default() }));
        Ok(())
    }
}

/// A folder is emptied before it is deleted, but it is the folder that a person has to weigh.
fn outermost_first(first: &Effect, along: &[Effect]) -> Vec<Effect> {
    let mut all = [std::slice::from_ref(first), along].concat();
    let Effect::Delete { path: deepest } = first else { return all };
    let depth = |effect: &Effect| match effect {
        Effect::Delete { path } if deepest.starts_with(path) => path.components().count(),
        _ => usize::MAX,
    };
    let outermost = (0..all.len()).min_by_key(|&at| depth(&all[at])).unwrap_or(0);
    all[..=outermost].rotate_right(1);
    all
}
