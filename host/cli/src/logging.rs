//! Shows `tracing`'s events on standard error. Warnings and the lines of a log are redacted here.

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};
use skillcell_agent::Settings;
use skillcell_library::{Home, Vault};
use skillcell_policy::Redactor;
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::fmt::{self, format::FmtSpan};
use tracing_subscriber::{EnvFilter, Layer, layer, prelude::*};

use crate::terminal;

/// Made for the first line that needs it, since that can open the keychain.
static REDACTOR: LazyLock<Option<Arc<Redactor>>> = LazyLock::new(|| {
    let home = Home::from_environment().ok()?;
    Vault::new(&home).redactor(home.settings::<Settings>().unwrap_or_default().model.keys([])).ok()
});

/// Shows progress and warnings as plain lines, unless `$SKILLCELL_LOG` or `json` asks for a log.
pub fn start(json: bool) -> Result<()> {
    // Other libraries log whole requests, with their keys.
    let is_ours = |origin: &Metadata| origin.target().starts_with("skillcell");
    let wanted = std::env::var("SKILLCELL_LOG").unwrap_or_default();
    if wanted.is_empty() && !json {
        let is_shown = filter_fn(move |it| is_ours(it) && it.is_event() && *it.level() <= Level::INFO);
        return Ok(tracing_subscriber::registry().with(PlainLines.with_filter(is_shown)).try_init()?);
    }
    let filter =
        EnvFilter::try_new(format!("info,{wanted}")).context("$SKILLCELL_LOG is not a filter, such as `debug`")?;
    let log = fmt::layer().with_span_events(FmtSpan::CLOSE).with_writer(move || LogLine { json });
    let log = if json { log.json().boxed() } else { log.boxed() };
    Ok(tracing_subscriber::registry().with(log.with_filter(filter).with_filter(filter_fn(is_ours))).try_init()?)
}

fn redacted(text: String) -> String {
    REDACTOR.as_ref().map_or(text.clone(), |redactor| redactor.text(text))
}

struct PlainLines;

impl<S: Subscriber> Layer<S> for PlainLines {
    fn on_event(&self, event: &Event, _: layer::Context<S>) {
        event.record(&mut |_: &_, text: &dyn std::fmt::Debug| match event.metadata() {
            origin if *origin.level() < Level::INFO => note!("warning: {}", redacted(format!("{text:?}"))),
            origin if origin.name() == "progress" && !io::stderr().is_terminal() => {}
            _ => note!("{text:?}"),
        });
    }
}

/// Takes one whole line of the log in each write.
struct LogLine {
    json: bool,
}

impl Write for LogLine {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let line = redacted(String::from_utf8_lossy(bytes.trim_ascii_end()).into_owned());
        // A line break in a skill's text must not be able to forge a line.
        note!("{}", if self.json { terminal::escaped_json(&line) } else { line.replace('\n', "\\n") });
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
