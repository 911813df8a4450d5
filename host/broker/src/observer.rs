//! The broker's side of the effect hook: it asks where policy says so, and records what happens.

use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use skillcell_library::{Consent, Library, Record};
use skillcell_policy::{Denial, Effect, Reason, Redactor, Situation, Target, reason_to_ask, shell_word};
use skillcell_sandbox::{Hook, Pending};

use crate::audit::{Audit, Event};
use crate::undo::Keeper;
use crate::{Answer, Change, Error, Question, Session, lock};

/// A guest can be denied without end, so only the first denials of a call are kept.
const MAX_DENIALS: usize = 100;

/// Watches one call.
pub(crate) struct Observer {
    pub(crate) id: String,
    pub(crate) session: Session,
    pub(crate) skill: Record,
    /// Whether the caller chose the code, and not only a tool's arguments.
    pub(crate) runs_script: bool,
    pub(crate) library: Library,
    pub(crate) audit: Arc<Audit>,
    pub(crate) redactor: Arc<Redactor>,
    pub(crate) keeper: Mutex<Keeper>,
    pub(crate) seen: Mutex<Seen>,
}

#[derive(Default)]
pub(crate) struct Seen {
    pub(crate) effects: Vec<Effect>,
    pub(crate) denials: Vec<Denial>,
    pub(crate) unlisted_denials: u64,
    /// The first entry that could not be written. No effect is allowed after it.
    pub(crate) unrecorded: Option<Error>,
    /// Targets that the user allowed during this call.
    allowed: Vec<Target>,
    /// After one no, a call does not get to wear the user down.
    was_refused: bool,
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

    fn reason_to_ask(&self, pending: &Pending) -> Option<Reason> {
        let (session, consent) = (&self.session.0, &self.skill.consent);
        let named_hosts = [&consent.named_hosts[..], &lock(&session.named_hosts)].concat();
        let other_skill =
            lock(&session.loaded).iter().find(|&loaded| self.runs_script && *loaded != self.skill.name).cloned();
        let situation = Situation {
            other_skill: other_skill.as_ref(),
            mode: session.options.mode,
            holds_private_data: self.holds_private_data(),
            named_hosts: &named_hosts,
            always: &[&consent.always[..], &lock(&self.seen).allowed].concat(),
        };
        reason_to_ask(pending.effect, pending.runs_later, &situation)
    }

    /// Asks about one reason. A yes settles it, so that asking again finds the next reason, if any.
    async fn ask(&self, pending: &Pending<'_>, reason: &Reason) -> Result<(), Denial> {
        let (effect, name) = (pending.effect, &self.skill.name);
        let targets = match reason {
            Reason::RunsLater(path) => vec![Target::Write(path.clone())],
            _ => Target::of(effect),
        };
        let Some(approver) = &self.session.0.options.approver else {
            let flags: Vec<_> =
                targets.iter().map(|target| format!("--always {}", shell_word(&target.to_string()))).collect();
            let rule = format!("{reason}, and there is no terminal to ask at");
            let remedy = match (reason, effect) {
                (Reason::PrivateData(_), Effect::Request { url, .. }) => {
                    format!("run the task with --allow-net {}", shell_word(&url.origin().ascii_serialization()))
                }
                _ => format!("skillcell grant {name} {}", flags.join(" ")),
            };
            return Err(self.deny(effect, rule, Some(remedy)));
        };

        let _paused = pending.clock.pause();
        let _turn = self.session.0.asking.lock().await;
        let was_refused = lock(&self.seen).was_refused;
        let answer = if was_refused {
            Answer::Deny
        } else {
            approver.ask(Question { skill: name, effect, reason, headers: pending.headers, body: pending.body }).await
        };
        if answer == Answer::Deny {
            lock(&self.seen).was_refused = true;
            return Err(self.deny(effect, "the user said no".to_owned(), None));
        }
        if let Reason::PrivateData(host) = reason {
            lock(&self.session.0.named_hosts).push(host.clone());
        }
        if answer == Answer::Always {
            self.remember(reason, &targets)
                .map_err(|error| self.deny(effect, format!("the answer could not be stored: {error}"), None))?;
        }
        // A yes to one request is no yes to the next, which may carry another body.
        if answer == Answer::Always || !matches!(effect, Effect::Request { .. }) {
            lock(&self.seen).allowed.extend(targets);
        }
        Ok(())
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
        if let Some(error) = &lock(&self.seen).unrecorded {
            return Err(self.deny(pending.effect, format!("it could not be recorded: {error}"), None));
        }
        while let Some(reason) = self.reason_to_ask(&pending) {
            self.ask(&pending, &reason).await?;
            // Only a move can have several gated paths. Any other yes was to the whole effect.
            if !matches!(reason, Reason::RunsLater(_)) {
                break;
            }
        }
        let kept = lock(&self.keeper).before(pending.effect);
        kept.map_err(|error| {
            self.deny(pending.effect, format!("what is there now could not be kept for undo: {error}"), None)
        })
    }

    fn after(&self, effect: &Effect) {
        lock(&self.keeper).after(effect);
        // A guest can come by a secret's value in a file that it may read.
        let redacted = serde_json::to_string(effect).and_then(|json| serde_json::from_str(&self.redactor.text(json)));
        let effect = redacted.unwrap_or_else(|_| effect.clone());
        lock(&self.seen).effects.push(effect.clone());
        self.record(Event::Effect { effect });
    }

    fn settled(&self, path: &Path) {
        lock(&self.keeper).settle(path);
    }

    fn denied(&self, Denial { skill, attempt, rule, remedy }: Denial) {
        let redact = |text| self.redactor.text(text);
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
        self.session.0.holds_private_data.store(true, Ordering::SeqCst);
    }

    fn holds_private_data(&self) -> bool {
        self.session.0.holds_private_data.load(Ordering::SeqCst)
    }
}
