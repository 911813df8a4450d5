//! Decides on an effect of one of Skillcell's own tools: its grant is checked, the user is asked, and that is recorded.

use skillcell_journal::AuditEvent;
use skillcell_policy::{Denial, Effect, Grant, HostAccess, Reason, Scope, reason_to_ask_of_memory};

use crate::approval::Refusal;
use crate::{Broker, Question, Result, Session};

impl Broker {
    /// Allows a model to keep or remove a note, and records that. The inner error is the denial.
    pub async fn allow_memory(&self, session: &Session, effect: &Effect) -> Result<Result<(), Denial>> {
        let grant = self.own_grant(session, HostAccess::Memory);
        let reason = || reason_to_ask_of_memory(session.mode(), session.state.history.lock().loaded.first());
        let (decision, event) = decide(session, &grant, effect, &[], reason, |_| AT_A_TERMINAL.to_owned()).await;
        self.audit.append(grant.skill(), Some(session.id()), None, event)?;
        Ok(decision)
    }
}

pub(crate) const AT_A_TERMINAL: &str = "run the task at a terminal";

/// Returns the decision, and the event that records it. `details` are shown with a question, and `remedy` is for when nobody can be asked.
pub(crate) async fn decide(
    session: &Session,
    grant: &Grant,
    effect: &Effect,
    details: &[u8],
    reason: impl Fn() -> Option<Reason>,
    remedy: impl Fn(&Reason) -> String,
) -> (Result<(), Denial>, AuditEvent) {
    let decision = async {
        grant.check_host_effect(effect)?;
        let _asking = session.state.asking.lock().await;
        let Some(reason) = reason() else { return Ok(()) };
        let scope = session
            .ask(Question { body: details, ..Question::new(grant.skill(), effect, &reason) })
            .await
            .map_err(|refusal| {
                grant.deny(
                    effect,
                    refusal.rule(&reason),
                    (!matches!(refusal, Refusal::Denied(_))).then(|| remedy(&reason)),
                )
            })?;
        session.state.history.lock().commands.extend((scope == Scope::Target).then(|| effect.clone()));
        Ok(())
    };
    match decision.await.map_err(|denial| session.state.redactor.denial(denial)) {
        Ok(()) => (Ok(()), AuditEvent::Effect { effect: session.state.redactor.effect(effect) }),
        Err(denial) => (Err(denial.clone()), denial.into()),
    }
}
