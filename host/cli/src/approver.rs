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
    async fn ask(&self, Question { skill, effect, reason, headers, body }: Question<'_>) -> Answer {
        let line = |text: &dyn ToString| terminal::one_line(&text.to_string(), usize::MAX);
        note!("\n{skill} wants to {}\n  {}", line(effect), line(reason));
        headers.iter().for_each(|(name, value)| note!("  {name}: {}", line(value)));
        let body = line(&String::from_utf8_lossy(body));
        let is_cut = body.chars().count() > SHOWN_BODY_CHARS;
        if !body.is_empty() {
            note!("  body: {}", terminal::one_line(&body, SHOWN_BODY_CHARS));
        }
        let prompt = if is_cut {
            "Allow it? [y]es, [a]lways, [w]hole body, [N]o: "
        } else {
            "Allow it? [y]es, [a]lways, [N]o: "
        };
        loop {
            match tokio::task::spawn_blocking(|| terminal::ask(prompt)).await.as_deref() {
                Ok("y" | "yes") => return Answer::Once,
                Ok("a" | "always") => return Answer::Always,
                Ok("w") if is_cut => note!("  body: {body}"),
                _ => return Answer::Deny,
            }
        }
    }
}
