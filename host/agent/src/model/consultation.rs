//! A short exchange with a model that is no task, and is not stored.

use std::sync::Arc;

use skillcell_policy::{Redactor, ToolSpec};

use super::{Model, ModelError, Request};
use crate::Reply;
use crate::conversation::Message;

/// What a model has been told so far. The caller answers its calls.
pub struct Consultation {
    request: Request,
}

impl Consultation {
    /// One that begins with `question`.
    pub fn new(system: &str, tools: Vec<ToolSpec>, question: String) -> Self {
        Self {
            request: Request {
                system: system.to_owned(),
                tools,
                messages: vec![Message::User(question)],
                ..Request::default()
            },
        }
    }

    /// Asks. `redactor` takes secrets out of what is sent, and out of an error.
    pub async fn ask(&self, model: &Model, redactor: &Arc<Redactor>) -> Result<Reply, ModelError> {
        model.reply_to(&self.request, redactor, |_| Ok(())).await.map_err(|failure| ModelError(failure.error))
    }

    /// Adds a reply, with `answer` as the result of each of its calls, or as the next message if it made none.
    pub fn answer(&mut self, mut reply: Reply, answer: String) {
        let messages = &mut self.request.messages;
        reply.calls.iter_mut().enumerate().for_each(|(at, call)| call.id = format!("c{}x{at}", messages.len()));
        let answers = vec![answer.clone(); reply.calls.len()];
        let next = answers.is_empty().then_some(Message::User(answer));
        messages.extend([Message::Assistant(reply, answers)].into_iter().chain(next));
    }
}
