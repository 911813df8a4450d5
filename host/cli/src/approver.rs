//! Asks about an effect at the terminal.

use std::sync::Arc;

use async_trait::async_trait;
use skillcell_broker::{Answer, Approver, Question};

use crate::terminal;

const SHOWN_BODY_CHARS: usize = 2000;

/// The person at the terminal, if there is one.
pub fn at_terminal() -> Option<Arc<dyn Approver>> {
    terminal::can_ask().then(|| Arc::new(Person) as _)
}

struct Person;

#[async_trait]
impl Approver for Person {
    async fn ask(&self, Question { skill, effect, reason, body }: Question<'_>) -> Answer {
        let line = |text: &dyn ToString| terminal::one_line(&text.to_string(), usize::MAX);
        note!("\n{skill} wants to {}\n  {}", line(effect), line(reason));
        if !body.is_empty() {
            note!("  body: {}", terminal::one_line(&String::from_utf8_lossy(body), SHOWN_BODY_CHARS));
        }
        let answer = tokio::task::spawn_blocking(|| terminal::ask("Allow it? [y]es, [a]lways, [N]o: ")).await;
        match answer.as_deref() {
            Ok("y" | "yes") => Answer::Once,
            Ok("a" | "always") => Answer::Always,
            _ => Answer::Deny,
        }
    }
}
