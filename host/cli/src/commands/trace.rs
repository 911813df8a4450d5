//! `skillcell trace`.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow};
use clap::Args;
use skillcell_agent::trace::{self, Kind, Span};
use skillcell_broker::Broker;
use url::Url;

use super::open_store;
use crate::block_on;
use crate::terminal::{self, one_line};

#[derive(Args)]
#[command(after_help = "Examples:\n  skillcell trace\n  skillcell trace 3fa8 --otlp http://localhost:4318")]
pub struct Trace {
    /// The session, or the start of its name; the latest if left out
    session: Option<String>,
    /// Show inputs and outputs whole
    #[arg(long)]
    full: bool,
    /// Print the spans as a JSON array
    #[arg(long)]
    json: bool,
    /// Print the stored events, a line of JSON each
    #[arg(long, conflicts_with_all = ["json", "full"])]
    events: bool,
    /// Send it to this OTLP/HTTP endpoint, with the headers in $OTEL_EXPORTER_OTLP_HEADERS
    #[arg(long, value_name = "URL", conflicts_with_all = ["json", "full", "events"])]
    otlp: Option<Url>,
}

impl Trace {
    pub fn run(self, broker: &Broker) -> Result<u8> {
        let store = open_store(broker)?;
        let id = match &self.session {
            Some(id) => store.session(id)?.id,
            None => store.sessions()?.into_iter().next().context("there is no session yet")?.id,
        };
        if self.events {
            store.each_entry(&id, 0, |entry| drop(terminal::write_json(&entry)))?;
            return Ok(0);
        }
        let spans = trace::spans(&store, &id, 0)?;
        if let Some(endpoint) = &self.otlp {
            block_on(async { trace::export(endpoint, &id, &spans).await.map_err(|error| anyhow!(error)) })?;
            say!("sent {} spans", spans.len());
        } else if self.json {
            terminal::write_json(&spans)?;
        } else {
            say!("session {id}");
            let mut depths = HashMap::new();
            for span in &spans {
                let depth = span.parent.and_then(|parent| depths.get(&parent)).map_or(0, |depth| depth + 1);
                depths.insert(span.id, depth);
                self.print(span, &"  ".repeat(depth));
            }
        }
        Ok(0)
    }

    fn print(&self, span: &Span, margin: &str) {
        let kind = match span.kind {
            Kind::Task => format!("task at {:.19}Z with", span.start),
            Kind::Model => "model".to_owned(),
            Kind::Tool => "tool".to_owned(),
        };
        let tokens = span.usage.map(|usage| format!(", {usage}"));
        let error = span.error.as_ref().map(|error| format!(": {error}"));
        say!(
            "{margin}{kind} {}, {} ms{}{}",
            one_line(&span.name, 100),
            span.millis,
            tokens.unwrap_or_default(),
            error.unwrap_or_default()
        );
        for (label, text) in
            [("in ", &span.input), ("out", &span.output)].into_iter().filter(|(_, text)| !text.is_empty())
        {
            let text = if self.full {
                text.trim_end().replace('\n', &format!("\n{margin}      | "))
            } else {
                one_line(text, 100)
            };
            say!("{margin}  {label} | {text}");
        }
    }
}
