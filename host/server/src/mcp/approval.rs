//! Puts the broker's questions to a client's user, as elicitation.

use std::fmt::Write;
use std::sync::Arc;

use async_trait::async_trait;
use rmcp::model::{ElicitRequestParams, ElicitResult, ElicitationAction};
use serde_json::{Value, json};
use skillcell_broker::{Answer, Approver, Question};
use skillcell_format::text::is_unsafe;
use skillcell_policy::{Redactor, Scope};
use tokio::sync::{mpsc, oneshot};

/// A form has no way to ask for more, so what is longer cannot be approved in one.
const MAX_MESSAGE_BYTES: usize = 64 << 10;

/// A question on its way to the client.
pub(super) struct Asked {
    pub(super) form: ElicitRequestParams,
    pub(super) reply: oneshot::Sender<ElicitResult>,
}

/// Hands each question to whichever request is attending to the call.
pub(super) struct Relay {
    pub(super) questions: mpsc::Sender<Asked>,
    pub(super) redactor: Arc<Redactor>,
}

#[async_trait]
impl Approver for Relay {
    async fn ask(&self, question: Question<'_>) -> Answer {
        let (reply, replied) = oneshot::channel();
        let form = match form(&question, &self.redactor.snapshot()) {
            Ok(form) => form,
            Err(why) => return Answer::Deny(why),
        };
        self.questions.send(Asked { form, reply }).await.ok();
        let Ok(ElicitResult { action, content, .. }) = replied.await else {
            return Answer::Deny("no answer came".to_owned());
        };
        let content = content.unwrap_or_default();
        let reason = content["reason"].as_str().unwrap_or_default().to_owned();
        match (action, &content["allow"]) {
            (ElicitationAction::Accept, Value::Null) => Answer::Allow(Scope::Once),
            (ElicitationAction::Accept, choice) => {
                serde_json::from_value(choice.clone()).map_or(Answer::Deny(reason), Answer::Allow)
            }
            _ => Answer::Deny(reason),
        }
    }
}

fn form(question: &Question, redactor: &Redactor) -> Result<ElicitRequestParams, String> {
    let shown = |text: String| plain(&redactor.text(text));
    let mut message = format!(
        "{} wants to {}\n{}",
        question.skill,
        shown(question.effect.to_string()),
        shown(question.reason.to_string())
    );
    question.details().into_iter().for_each(|line| write!(message, "\n| {}", shown(line)).unwrap_or_default());
    if message.len() > MAX_MESSAGE_BYTES {
        return Err("it is too long to be shown for approval; do it in smaller parts".to_owned());
    }
    let meaning = |scope: &Scope| match scope {
        Scope::Once => "`once`",
        Scope::Tool => "`tool`: this tool's writes and read requests, while the server runs",
        Scope::Target => "`target`: this path or URL, while the server runs",
        Scope::Always => "`always`: this path or URL, from now on",
    };
    let choices: Vec<_> = question.scopes().iter().map(|scope| json!(scope)).chain([json!("no")]).collect();
    let description = question.scopes().iter().map(meaning).collect::<Vec<_>>().join("; ");
    let schema = json!({"type": "object", "properties": {
        "allow": {"type": "string", "title": "Allow it?", "description": description, "enum": choices, "default": "once"},
        "reason": {"type": "string", "title": "If not, why"},
    }});
    serde_json::from_value(json!({"mode": "form", "message": message, "requestedSchema": schema}))
        .map_err(|error| error.to_string())
}

/// With what could forge a line, or hide or reorder text, spelled out.
fn plain(text: &str) -> String {
    let is_hidden = |c: char| c == '\n' || is_unsafe(c);
    text.chars().map(|c| if is_hidden(c) { c.escape_unicode().to_string() } else { c.to_string() }).collect()
}
