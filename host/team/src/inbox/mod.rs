//! The questions that wait for a person. They are stored, so they outlast the process that asked.

mod asker;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use asker::Asker;
use skillcell_agent::StoreError;
use skillcell_broker::Answer;
use skillcell_journal::{AuditEvent, AuditLog};
use tokio::sync::watch;

use crate::board::approvals::{self, Asked};
use crate::board::now;
use crate::notify::Notifier;
use crate::{Approval, Board, Error, Result, Waiting};

/// The approvals. Clones share them.
#[derive(Clone)]
pub struct Inbox {
    board: Board,
    audit: Arc<AuditLog>,
    timeout: Duration,
    notifier: Arc<Notifier>,
    answers: watch::Sender<()>,
}

impl Inbox {
    pub(crate) fn new(board: Board, audit: Arc<AuditLog>, timeout: Duration, notifier: Arc<Notifier>) -> Self {
        Self { board, audit, timeout, notifier, answers: watch::Sender::new(()) }
    }

    /// The approvals that wait, the oldest first.
    pub fn waiting(&self) -> Result<Vec<Waiting>, StoreError> {
        self.board.with(approvals::waiting)
    }

    /// An approval that waits. The error says what became of one that does not.
    pub fn get(&self, id: &str) -> Result<Approval> {
        let how = match self.board.with(|tables| approvals::get(tables, id))? {
            None => return Err(Error::Missing(format!("there is no approval `{id}`"))),
            Some(Asked { answer: Some(Answer::Allow(_)), .. }) => "has already been allowed",
            Some(Asked { answer: Some(Answer::Deny(_) | Answer::Unanswered(_)), .. }) => "has already been denied",
            Some(asked) if asked.expires <= now() => "has expired, which counts as a no",
            Some(asked) if asked.is_closed => "was withdrawn",
            Some(asked) => return Ok(asked.approval),
        };
        Err(Error::Conflict(format!("this approval {how}")))
    }

    /// The session whose approval this is or was.
    pub fn session_of(&self, id: &str) -> Result<Option<String>, StoreError> {
        Ok(self.board.with(|tables| approvals::get(tables, id))?.map(|asked| asked.approval.waiting.session))
    }

    /// The content of the document or image that a waiting approval would write.
    pub fn draft(&self, id: &str) -> Result<Vec<u8>> {
        let draft = self.board.with(|tables| approvals::draft(tables, id))?;
        draft.ok_or_else(|| Error::Missing("this approval has nothing to preview".to_owned()))
    }

    /// Answers an approval, unless another answer came first. The audit log says that `by` gave it.
    pub fn answer(&self, id: &str, answer: Answer, by: &str) -> Result<()> {
        let Waiting { scopes, session, skill, action, .. } = self.get(id)?.waiting;
        let answer = match (answer, scopes) {
            (Answer::Allow(scope), scopes) if scopes.contains(&scope) => Ok(scope),
            (Answer::Allow(_), _) => {
                return Err(Error::Invalid("that scope is not among this approval's `scopes`".into()));
            }
            (Answer::Deny(why) | Answer::Unanswered(why), _) => Err(why),
        };
        let is_first = self.board.durably(|tables| {
            let is_first = approvals::answer(tables, id, &answer)?;
            // Within the transaction, so that no answer counts which the log does not name.
            if is_first {
                let (approval, action, by) = (id.to_owned(), action.clone(), by.to_owned());
                let event = AuditEvent::Answer { approval, action, allowed: answer.is_ok(), by };
                self.audit.append(&skill.parse()?, Some(&session), None, event)?;
            }
            Ok(is_first)
        })?;
        self.answers.send_replace(());
        if is_first { Ok(()) } else { self.get(id).map(drop) }
    }

    /// Waits for an approval's answer, or for its time to run out.
    async fn answered(&self, id: &str) -> Result<Answer, StoreError> {
        let mut answers = self.answers.subscribe();
        loop {
            let left = match self.board.with(|tables| approvals::get(tables, id))? {
                Some(Asked { answer: Some(answer), .. }) => return Ok(answer),
                Some(asked) if asked.expires > now() => asked.expires.abs_diff(now()),
                _ => return Ok(Answer::Deny("nobody answered in time, so it expired".to_owned())),
            };
            // A timer stands still while the machine sleeps.
            tokio::time::timeout(Duration::from_millis(left.min(60_000)), answers.changed()).await.ok();
        }
    }

    /// Ends a session's open approval, if it has one.
    pub(crate) fn close(&self, session: &str) -> Result<(), StoreError> {
        self.board.durably(|tables| approvals::close(tables, session))
    }
}
