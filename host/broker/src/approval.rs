//! Putting a question to a person, one at a time.

use std::path::Path;

use async_trait::async_trait;
use skillcell_format::SkillName;
use skillcell_policy::{Effect, Reason, Scope};

use crate::Session;
use crate::body::{self, Attached};

/// Someone who can be asked about an effect.
#[async_trait]
pub trait Approver: Send + Sync {
    /// Asks. The call's time-out is paused meanwhile, and the future is dropped if the call is cancelled.
    async fn ask(&self, question: Question<'_>) -> Answer;
}

/// An effect that waits for a yes.
#[derive(Debug)]
#[non_exhaustive]
pub struct Question<'a> {
    /// The skill whose effect it is.
    pub skill: &'a SkillName,
    /// What will happen.
    pub effect: &'a Effect,
    /// The other changes that the answer covers.
    pub along: &'a [Effect],
    /// Why it is asked about.
    pub reason: &'a Reason,
    /// What will change in a file, as a unified diff, or in words if it is not text.
    pub diff: Option<String>,
    /// The host's file that holds what a write will leave.
    pub draft: Option<&'a Path>,
    /// The user's files that a connector's request carries.
    pub(crate) attached: &'a [Attached],
    /// A request's headers, with placeholders and no secrets.
    pub headers: &'a [(String, String)],
    /// A request's body.
    pub body: &'a [u8],
    /// Differs whenever the bytes that will be written, replaced or sent do, shown or not.
    pub fingerprint: String,
    /// Whether the call has done nothing yet that would matter if it were run again from its start.
    pub can_be_redone: bool,
    /// Whether the call has used its skill's store, which no undo takes back.
    pub has_used_store: bool,
    /// Whether the asker has a stored grant, in which an answer could be kept for good.
    pub(crate) has_stored_grant: bool,
}

impl<'a> Question<'a> {
    pub(crate) fn new(skill: &'a SkillName, effect: &'a Effect, reason: &'a Reason) -> Self {
        let (along, diff, draft, attached, headers, body, fingerprint, has_used_store) = Default::default();
        Self {
            skill,
            effect,
            along,
            reason,
            diff,
            draft,
            attached,
            headers,
            body,
            fingerprint,
            can_be_redone: true,
            has_used_store,
            has_stored_grant: false,
        }
    }

    /// The lines to show besides the effect: the other paths, the diff, or the headers and the body.
    pub fn details(&self) -> Vec<String> {
        let mut lines: Vec<_> = self.along.iter().map(|effect| format!("and {effect}")).collect();
        if let Effect::Command { folder, .. } = self.effect {
            lines.push(format!("in {}", folder.display()));
        }
        lines.extend(self.diff.iter().flat_map(|diff| diff.lines()).map(str::to_owned));
        lines.extend(self.headers.iter().map(|(name, value)| format!("{name}: {value}")));
        lines.extend(body::lines(self.body, self.attached));
        lines.iter().map(|line| line.replace('\n', "\\n")).collect()
    }

    /// The yeses on offer. Any other counts as [`Scope::Once`].
    pub fn scopes(&self) -> &'static [Scope] {
        let all = self.reason.scopes(self.effect);
        all.strip_suffix(&[Scope::Always]).filter(|_| !self.has_stored_grant).unwrap_or(all)
    }
}

/// An answer to a [`Question`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// Yes, this far.
    Allow(Scope),
    /// No, with a reason for the model, which may be empty.
    Deny(String),
    /// No, and perhaps no person saw the question. The text says what happened.
    Unanswered(String),
}

/// Why an effect did not get its yes.
pub(crate) enum Refusal {
    NobodyToAsk,
    Unanswered(String),
    Denied(String),
}

impl Refusal {
    /// The rule of the denial that follows.
    pub(crate) fn rule(&self, reason: &Reason) -> String {
        match self {
            Self::NobodyToAsk => format!("{reason}, and there is nobody to ask"),
            Self::Unanswered(why) => format!("{reason}, and {why}"),
            Self::Denied(why) if why.is_empty() => "the user said no".to_owned(),
            Self::Denied(why) => format!("the user said no: {why}"),
        }
    }
}

impl Session {
    /// Asks. The caller holds the session's `asking` lock.
    pub(crate) async fn ask(&self, question: Question<'_>) -> Result<Scope, Refusal> {
        let approver = self.approver.as_ref().ok_or(Refusal::NobodyToAsk)?;
        let scopes = question.scopes();
        let _lap = self.state.waiting.start();
        match approver.ask(question).await {
            Answer::Allow(scope) => Ok(if scopes.contains(&scope) { scope } else { Scope::Once }),
            Answer::Deny(why) => Err(Refusal::Denied(why)),
            Answer::Unanswered(why) => Err(Refusal::Unanswered(why)),
        }
    }
}
