//! Puts one session's questions into the inbox, and sees to the question that the last server left there.

use std::path::Path;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::json;
use skillcell_agent::{Log, StoreError};
use skillcell_ambient::new_id;
use skillcell_broker::{Answer, Approver, Question, Session};
use skillcell_format::sha256;
use skillcell_policy::{Effect, Reason};
use skillcell_session::{answer_event, on_record};
use tokio_util::sync::CancellationToken;

use super::Inbox;
use crate::board::approvals::{self, Approval, Asked, Waiting};
use crate::board::{now, time};
use crate::notify::Notice;

const PREVIEWED: [&str; 9] = ["docx", "xlsx", "pptx", "pdf", "png", "jpg", "jpeg", "gif", "webp"];
const MAX_PREVIEWED_BYTES: u64 = 15 << 20;

pub(crate) struct Asker {
    pub(crate) inbox: Inbox,
    pub(crate) log: Log,
    pub(crate) session: Session,
    /// Once this has fired, a question stays for the next server.
    pub(crate) paused: CancellationToken,
    /// The question that the last server left open, until a call asks it again or it is settled.
    pub(crate) inherited: Mutex<Option<Asked>>,
    /// Answers that are on record but whose effects have not happened. Each serves one question of this task.
    pub(crate) unused: Mutex<Vec<Asked>>,
}

#[async_trait]
impl Approver for Asker {
    async fn ask(&self, question: Question<'_>) -> Answer {
        let unstored = |error| Answer::Deny(format!("the question could not be stored: {error}"));
        let unused = self.unused.lock().extract_if(.., |asked| asked.is(&question)).next();
        if let Some(answer) = unused.and_then(|asked| asked.answer) {
            return answer;
        }
        // The same question takes up where it was, and may have its answer already.
        let same = self.inherited.lock().take_if(|asked| asked.is(&question));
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
        let Some(asked) = self.inherited.lock().take() else {
            return Ok(());
        };
        let answer = self.inbox.answered(asked.id()).await?;
        self.log.record(answer_event(&answer))?;
        self.unused
            .lock()
            .extend(matches!(answer, Answer::Allow(_)).then_some(Asked { answer: Some(answer), ..asked }));
        self.inbox.close(self.log.id())
    }

    /// Takes the inherited question out of the inbox. An answer that it already has is recorded, and kept for use.
    pub(crate) fn withdraw_inherited(&self) -> Result<(), StoreError> {
        let Some(asked) = self.inherited.lock().take() else {
            return Ok(());
        };
        self.inbox.close(self.log.id())?;
        let stored = self.inbox.board.with(|tables| approvals::get(tables, asked.id()))?;
        if let Some(answer) = stored.as_ref().and_then(|stored| stored.answer.as_ref()) {
            self.log.record(answer_event(answer))?;
            self.unused.lock().extend(stored);
        }
        Ok(())
    }

    /// No answer outlasts its task.
    pub(crate) fn end_task(&self) -> Result<(), StoreError> {
        self.unused.lock().clear();
        self.inherited.lock().take();
        self.inbox.close(self.log.id())
    }

    async fn put(&self, question: &Question<'_>, same: Option<Asked>) -> Result<Answer, StoreError> {
        let id = same.map_or_else(|| self.add(question), |asked| Ok(asked.id().to_owned()))?;
        let answer = self.inbox.answered(&id).await?;
        self.inbox.close(self.log.id()).map(|()| answer)
    }

    /// Adds the question to the inbox, and returns the approval's name.
    fn add(&self, question: &Question<'_>) -> Result<String, StoreError> {
        let reason = question.reason.to_string();
        let (began, effect) = (now(), self.session.redactor().effect(question.effect));
        let expires = began.saturating_add(self.inbox.timeout.as_millis().try_into().unwrap_or(i64::MAX));
        let draft = previewable(question);
        let waiting = Waiting {
            task: self.log.task_title(),
            has_preview: draft.is_some(),
            id: new_id(),
            session: self.log.id().to_owned(),
            skill: question.skill.to_string(),
            action: effect.to_string(),
            effect,
            reason: self.session.redactor().text(reason.clone()),
            scopes: question.scopes().to_vec(),
            asked: time(began),
            expires: time(expires),
            is_cut_off: false,
        };
        let details = question.details().into_iter().map(|line| self.session.redactor().text(line)).collect();
        let asked = Asked {
            approval: Approval { waiting, details },
            digest: digest(question, &reason),
            can_be_redone: question.can_be_redone,
            has_used_store: question.has_used_store,
            was_private: self.session.holds_private_data(),
            expires,
            answer: None,
            is_closed: false,
        };
        self.inbox.board.durably(|tables| approvals::add(tables, &asked, draft.as_deref()))?;
        self.inbox.notifier.send(Notice::ApprovalWaiting);
        Ok(asked.approval.waiting.id)
    }
}

impl Asked {
    pub(crate) fn id(&self) -> &str {
        &self.approval.waiting.id
    }

    /// Whether `question` shows the very same. After a crash, a request is asked about as a possible repeat, but this
    /// one was still waiting, so it is none.
    fn is(&self, question: &Question<'_>) -> bool {
        self.digest == digest(question, &question.reason.to_string())
            || (*question.reason == Reason::Repeat && self.digest == digest(question, &self.approval.waiting.reason))
    }
}

/// The content of the document or image that a write will leave.
fn previewable(question: &Question<'_>) -> Option<Vec<u8>> {
    let Effect::Write { path } = question.effect else { return None };
    let ending = path.extension()?.to_str()?.to_lowercase();
    // A link could lead to a file that the session may not read.
    let is_plain = |draft: &&Path| {
        draft.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_PREVIEWED_BYTES)
    };
    std::fs::read(question.draft.filter(|_| PREVIEWED.contains(&&*ending)).filter(is_plain)?).ok()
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
