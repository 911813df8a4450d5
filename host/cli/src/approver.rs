//! Asks about an effect at the terminal.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use skillcell_agent::Log;
use skillcell_broker::{Answer, Approver, Question};
use skillcell_policy::{Effect, Scope};
use skillcell_session::on_record;

use crate::terminal;

/// How much is shown until the person asks for the whole.
const SHOWN_LINES: usize = 40;
const SHOWN_LINE_CHARS: usize = 400;

/// The person at the terminal.
#[derive(Default)]
pub struct Person {
    /// The session that gets each question and answer, if there is one.
    pub log: OnceLock<Log>,
}

impl Person {
    pub fn at_terminal() -> Option<Arc<Self>> {
        terminal::can_ask().then(Arc::default)
    }
}

#[async_trait]
impl Approver for Person {
    async fn ask(&self, question: Question<'_>) -> Answer {
        match self.log.get() {
            Some(log) => on_record(log, &question, put(&question)).await,
            None => put(&question).await,
        }
    }
}

async fn put(question: &Question<'_>) -> Answer {
    let whole = |text: &dyn ToString| text.to_string().replace('\n', "\\n");
    note!("\n{} wants to {}\n  {}", question.skill, whole(question.effect), whole(question.reason));
    let details = question.details();
    let is_cut = details.len() > SHOWN_LINES || details.iter().any(|line| line.chars().count() > SHOWN_LINE_CHARS);
    details.iter().take(SHOWN_LINES).for_each(|line| note!("  | {line:.SHOWN_LINE_CHARS$}"));
    if is_cut {
        note!("  (cut: the whole has {} lines and {} characters)", details.len(), details.concat().chars().count());
    }

    let choice = |scope: &Scope| match (scope, question.effect) {
        (Scope::Once, _) => ("y", "[y]es"),
        (Scope::Tool, _) => ("t", "this [t]ool for the session"),
        (Scope::Target, Effect::Command { .. }) => ("s", "the [s]ame command for the session"),
        (Scope::Target, Effect::Request { .. }) => ("s", "the [s]ame URL for the session"),
        (Scope::Target, _) => ("s", "the [s]ame path for the session"),
        (Scope::Always, _) => ("a", "[a]lways"),
    };
    let labels: Vec<_> =
        question.scopes().iter().map(|scope| choice(scope).1).chain(is_cut.then_some("show the [w]hole")).collect();
    loop {
        let typed =
            terminal::ask_and_wait(&format!("  {}, [N]o, or type why not\nAllow it? ", labels.join(", "))).await;
        let key = match typed.to_lowercase().as_str() {
            "" | "n" | "no" => return Answer::Deny(String::new()),
            "yes" => "y".to_owned(),
            "always" => "a".to_owned(),
            key if key.len() == 1 => key.to_owned(),
            _ => return Answer::Deny(typed),
        };
        match question.scopes().iter().find(|scope| choice(scope).0 == key) {
            Some(scope) => return Answer::Allow(*scope),
            None if key == "w" => details.iter().for_each(|line| note!("  | {line}")),
            None => note!("  `{key}` is not one of the answers"),
        }
    }
}
