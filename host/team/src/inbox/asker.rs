//! Puts one session's questions into the inbox, and sees to the question that the last server left there.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use serde_json::json;
use skillcell_agent::{Log, StoreError};
use skillcell_broker::{Answer, Approver, Question, Session, new_id};
use skillcell_format::sha256;
use skillcell_policy::{Reason, Redactor};
use tokio_util::sync::CancellationToken;

use super::{Approval, Asked, Inbox, Waiting};
use crate::on_record::answer_event;
use crate::tables::{now, time};
use crate::{lock, on_record};

pub(crate) struct Asker {
    pub(crate) inbox: Inbox,
    pub(crate) log: Log,
    pub(crate) session: Session,
    pub(crate) redactor: Arc<Redactor>,
    /// Once this has fired, a question stays for the next server.
    pub(crate) paused: CancellationToken,
    /// The question that the last server left open, until a call asks it again or it is settled.
    pub(crate) inherited: Mutex<Option<Asked>>,
    /// Answers that are on record but whose effects have not happened. Each serves one question of this task.
    pub(crate) unused: Mutex<Vec<(Asked, Answer)>>,
}

#[async_trait]
impl Approver for Asker {
    async fn ask(&self, question: Question<'_>) -> Answer {
        let unstored = |error| Answer::Deny(format!("the question could not be stored: {error}"));
        let unused = lock(&self.unused).extract_if(.., |(asked, _)| asked.is(&question)).next();
        if let Some((_, answer)) = unused {
            return answer;
        }
        // The same question takes up where it was, and may have its answer already.
        let same = lock(&self.inherited).take_if(|asked| asked.is(&question));
        if let Err(error) = self.withdraw_inherited() {
            return unstored(error);
        }
        let answer = async {
            let _withdrawal = Withdrawal(self);
            self.put(&question, same).await.unwrap_or_else(unstored)
        };
        on_record(&self.log, &question, answer).await
    }
}

impl Asker {
    /// Waits for the answer to the inherited question, whose call cannot be made again. The model is told the answer,
    /// and a yes serves the call with which it then does that step.
    pub(crate) async fn wait_for_inherited(&self) -> Result<(), StoreError> {
        let Some(asked) = lock(&self.inherited).take() else {
            return Ok(());
        };
        let answer = self.inbox.answered(&asked.id).await?;
        self.log.record(answer_event(&answer))?;
        lock(&self.unused).extend(matches!(answer, Answer::Allow(_)).then_some((asked, answer)));
        self.inbox.close(self.log.id())
    }

    /// Takes the inherited question out of the inbox. An answer that it already has is recorded, and kept for use.
    pub(crate) fn withdraw_inherited(&self) -> Result<(), StoreError> {
        let Some(asked) = lock(&self.inherited).take() else {
            return Ok(());
        };
        self.inbox.close(self.log.id())?;
        if let Some(answer) = self.inbox.answer_to(&asked.id)? {
            self.log.record(answer_event(&answer))?;
            lock(&self.unused).push((asked, answer));
        }
        Ok(())
    }

    /// No answer outlasts its task.
    pub(crate) fn end_task(&self) -> Result<(), StoreError> {
        lock(&self.unused).clear();
        lock(&self.inherited).take();
        self.inbox.close(self.log.id())
    }

    async fn put(&self, question: &Question<'_>, same: Option<Asked>) -> Result<Answer, StoreError> {
        let id = same.map_or_else(|| self.add(question), |asked| Ok(asked.id))?;
        let answer = self.inbox.answered(&id).await?;
        self.inbox.close(self.log.id()).map(|()| answer)
    }

    /// Adds the question to the inbox, and returns the approval's name.
    fn add(&self, question: &Question<'_>) -> Result<String, StoreError> {
        let reason = question.reason.to_string();
        let asked = Asked {
            id: new_id(),
            digest: digest(question, &reason),
            reason: self.redactor.text(reason),
            can_be_redone: question.can_be_redone,
            has_used_store: question.has_used_store,
            was_private: self.session.holds_private_data(),
        };
        let (began, effect) = (now(), self.redactor.effect(question.effect));
        let expires = began.saturating_add(self.inbox.timeout.as_millis().try_into().unwrap_or(i64::MAX));
        let waiting = Waiting {
            id: asked.id.clone(),
            session: self.log.id().to_owned(),
            skill: question.skill.to_string(),
            action: effect.to_string(),
            effect,
            reason: asked.reason.clone(),
            scopes: question.scopes().to_vec(),
            asked: time(began),
            expires: time(expires),
            is_cut_off: false,
        };
        let details = question.details().into_iter().map(|line| self.redactor.text(line)).collect();
        self.inbox.add(&Approval { waiting, details }, &asked, expires).map(|()| asked.id)
    }
}

impl Asked {
    /// Whether `question` shows the very same. After a crash, a request is asked about as a possible repeat, but this
    /// one was still waiting, so it is none.
    fn is(&self, question: &Question<'_>) -> bool {
        self.digest == digest(question, &question.reason.to_string())
            || (*question.reason == Reason::Repeat && self.digest == digest(question, &self.reason))
    }
}

fn digest(question: &Question<'_>, reason: &str) -> String {
    let shown = json!([question.skill, question.effect, reason, question.details(), question.fingerprint]);
    sha256(shown.to_string().as_bytes())
}

/// Takes the question out of the inbox if its call is cancelled.
struct Withdrawal<'a>(&'a Asker);

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        if !self.0.paused.is_cancelled() {
            // If this fails, the end of the task tries again.
            self.0.inbox.close(self.0.log.id()).ok();
        }
    }
}
