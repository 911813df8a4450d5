//! Shows a session's events at the terminal: the model's words on standard output, the rest on standard error.

use std::io::IsTerminal;
use std::time::Duration;

use serde_json::Value;
use skillcell_agent::{Ending, Event, LogEntry, Outcome, Usage};

use crate::markdown::Blocks;
use crate::terminal::{self, one_line};

const LINE_CHARS: usize = 160;
const RESULT_LINES: usize = 3;
const RESULT_CHARS: usize = 76;

#[derive(Default)]
pub struct View {
    line_is_open: bool,
    /// What has happened since a question was put. Shown now, it could hide the question or pass for part of it.
    held: Option<Vec<LogEntry>>,
    /// The calls that have gone to the background.
    background: Vec<String>,
    /// Whether the model has been asked in this task, so that the user's words are steering.
    is_under_way: bool,
    session: String,
    /// Whether a person is watching, who is also shown results and costs.
    is_watched: bool,
    /// The model's words that wait to be laid out, if they go to a terminal.
    blocks: Option<Blocks>,
    /// The tokens of all tasks since this view was made.
    used: Usage,
}

impl View {
    pub fn new() -> Self {
        let blocks = std::io::stdout().is_terminal().then(Blocks::default);
        Self { is_watched: std::io::stderr().is_terminal(), blocks, ..Self::default() }
    }

    fn write(&mut self, text: &str) {
        if let Some(blocks) = &mut self.blocks {
            terminal::write_bytes(blocks.push(text).as_bytes());
        } else {
            terminal::write(text);
            self.line_is_open = !text.ends_with('\n');
        }
    }

    pub fn show(&mut self, entry: &LogEntry) {
        match (&entry.event, &mut self.held) {
            (Event::Answer { .. }, _) => self.held.take().iter().flatten().for_each(|entry| self.show(entry)),
            (_, Some(held)) => held.push(entry.clone()),
            (Event::Text { text }, _) if entry.agent.is_none() => self.write(text),
            (Event::Text { .. }, _) => {}
            (event, _) => {
                let ends_text = matches!(event, Event::Reply(_) | Event::Retry { .. } | Event::End { .. });
                if let Some(blocks) = self.blocks.as_mut().filter(|_| ends_text && entry.agent.is_none()) {
                    terminal::write_bytes(blocks.finish().as_bytes());
                }
                let lines = self.lines(event, entry.agent.is_some());
                let ends_line =
                    !lines.is_empty() || matches!(event, Event::Reply(_) | Event::Question { .. } | Event::End { .. });
                if ends_line && std::mem::take(&mut self.line_is_open) {
                    terminal::write("\n");
                }
                let margin = entry.agent.as_ref().map(|call| format!("  [{call}] ")).unwrap_or_default();
                lines.iter().for_each(|line| note!("{margin}{line}"));
            }
        }
    }

    fn lines(&mut self, event: &Event, is_sub_agent: bool) -> Vec<String> {
        let mut lines = Vec::new();
        match event {
            Event::Start(start) => (self.session, self.is_under_way) = (start.session.clone(), false),
            Event::Step { .. } => self.is_under_way = true,
            Event::User { .. } if self.is_under_way && !is_sub_agent => {
                lines.push("  (the model gets that before its next step)".to_owned())
            }
            Event::Retry { error, wait_millis } => {
                let wait = Duration::from_millis(*wait_millis).as_secs_f32();
                lines.push(format!(
                    "warning: {}; trying again in {wait:.1} s",
                    one_line(error.lines().next().unwrap_or_default(), 300)
                ));
            }
            Event::ToolCall { name, arguments, .. } => {
                lines.push(format!("> {}", one_line(&format!("{name} {}", brief(arguments)), LINE_CHARS)))
            }
            Event::Background { id } => {
                self.background.push(id.clone());
                lines.push(format!("  {id} goes on in the background"));
            }
            Event::ToolResult { id, outcome, text, denials, .. } => {
                lines.extend(self.background.extract_if(.., |other| other == id).map(|id| format!("  {id} has ended")));
                // The user hears of a denial from us, whatever the model makes of it.
                lines.extend(denials.iter().map(|denial| format!("denied: {denial}")));
                if *outcome != Outcome::Ok && denials.is_empty() {
                    lines.push(format!("  {}", one_line(text.lines().next().unwrap_or_default(), LINE_CHARS)));
                }
                if *outcome == Outcome::Ok && self.is_watched {
                    lines.extend(excerpt(text));
                }
            }
            Event::Connected { connection } if !self.is_under_way && self.is_watched => {
                lines.push(format!("({}, confined)", one_line(&connection.title, LINE_CHARS)))
            }
            Event::Question { .. } => self.held = Some(Vec::new()),
            Event::Compacted { .. } => lines.push("  (the earlier steps were summarised, to save room)".to_owned()),
            Event::Verified { files, checked, problems, unwritten, .. } if problems.is_empty() => {
                let files = files.iter().map(|path| one_line(&path.to_string_lossy(), LINE_CHARS));
                let passed: Vec<_> = files.chain(checked.then(|| "the check passes".to_owned())).collect();
                lines.extend((!passed.is_empty()).then(|| format!("verified: {}", passed.join(", "))));
                let unwritten = one_line(&unwritten.join(", "), 400);
                lines.extend(
                    (!unwritten.is_empty()).then(|| format!("named, but not written in this task: {unwritten}")),
                );
            }
            Event::Verified { problems, .. } => {
                lines.extend(problems.iter().map(|problem| format!("not verified: {}", one_line(problem, 400))))
            }
            Event::End { ending, steps, usage } if !is_sub_agent => {
                lines.extend(self.ending(ending, *steps));
                self.used += *usage;
                let in_all = (self.used != *usage).then(|| format!("; {} so far", self.used.total()));
                lines.extend(self.is_watched.then(|| format!("({usage}{})", in_all.unwrap_or_default())));
            }
            _ => {}
        }
        lines
    }

    fn ending(&self, ending: &Ending, steps: u32) -> Option<String> {
        Some(match ending {
            Ending::Unverified { .. } => "error: the task failed, since the answer could not be verified".to_owned(),
            Ending::Capped { cap, summary } => format!(
                "error: the task was not finished after {steps} steps, at its cap on {cap}\n{summary}\nto go on: skillcell run --resume {}\nto allow more: raise --max-{cap}",
                self.session
            ),
            Ending::Cancelled => format!("\nthe task was cancelled; the session {} is kept", self.session),
            Ending::Failed { error } => format!("error: {error}"),
            _ => return None,
        })
    }
}

/// The start of a result. The bar keeps its lines from passing for ours.
fn excerpt(result: &str) -> Vec<String> {
    // A JSON object is read more easily by its longest text, if that has several lines.
    let fields = serde_json::from_str::<serde_json::Map<_, _>>(result).unwrap_or_default();
    let longest =
        fields.values().filter_map(Value::as_str).filter(|text| text.contains('\n')).max_by_key(|text| text.len());
    let mut lines = longest.unwrap_or(result).lines().filter(|line| !line.trim().is_empty());
    let shown: Vec<_> =
        lines.by_ref().take(RESULT_LINES).map(|line| format!("  │ {}", one_line(line, RESULT_CHARS))).collect();
    let more = Some(lines.count()).filter(|&more| more > 0).map(|more| format!("  │ … and {more} more"));
    shown.into_iter().chain(more).collect()
}

/// Arguments as `name=value`, the short ones first, since those say most about a call.
fn brief(arguments: &Value) -> String {
    let Some(fields) = arguments.as_object() else {
        return arguments.to_string();
    };
    let mut pairs: Vec<_> = fields.iter().map(|(name, value)| format!("{name}={value}")).collect();
    pairs.sort_by_key(|pair| pair.len() > 80);
    pairs.join(" ")
}
