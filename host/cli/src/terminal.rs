//! The only code that writes to the terminal. All text is escaped here, whoever wrote it.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressStyle};
use skillcell_format::text::is_unsafe;

/// Writes a line of results to standard output.
macro_rules! say {
    ($($text:tt)*) => { $crate::terminal::write(&(format!($($text)*) + "\n")) };
}

/// Writes a line of anything else to standard error.
macro_rules! note {
    ($($text:tt)*) => { $crate::terminal::write_note(&(format!($($text)*) + "\n")) };
}

static FAILED: AtomicBool = AtomicBool::new(false);

/// Whether a result could not be written, for a reason other than a reader that had had enough.
pub fn has_failed() -> bool {
    FAILED.load(Ordering::Relaxed)
}

pub fn write(text: &str) {
    write_bytes(escaped(text).as_bytes());
}

pub fn write_note(text: &str) {
    write_note_bytes(escaped(text).as_bytes());
}

/// Writes a value as one line of JSON.
pub fn write_json(value: &impl serde::Serialize) -> serde_json::Result<()> {
    write_json_text(&serde_json::to_string(value)?);
    Ok(())
}

/// Writes well-formed JSON.
pub fn write_json_text(json: &str) {
    write_bytes((escaped_json(json) + "\n").as_bytes());
}

/// What would be unsafe to show becomes a JSON escape, so the value is unchanged.
pub fn escaped_json(json: &str) -> String {
    let mut line = String::with_capacity(json.len() + 1);
    for c in json.chars().filter(|&c| c != '\r') {
        if !is_unsafe(c) {
            line.push(c);
            continue;
        }
        for unit in c.encode_utf16(&mut [0; 2]) {
            write!(line, "\\u{unit:04x}").ok();
        }
    }
    line
}

/// Writes bytes as they are. Only for what has been escaped, or is not going to a terminal. Returns whether it could.
pub fn write_bytes(bytes: &[u8]) -> bool {
    let mut out = io::stdout().lock();
    let written = out.write_all(bytes).and_then(|()| out.flush());
    if let Err(error) = &written
        && error.kind() != ErrorKind::BrokenPipe
        && !FAILED.swap(true, Ordering::Relaxed)
    {
        note!("error: cannot write to standard output: {error}");
    }
    written.is_ok()
}

/// Like [`write_bytes`], to standard error.
pub fn write_note_bytes(bytes: &[u8]) -> bool {
    io::stderr().write_all(bytes).is_ok()
}

/// A script's output, escaped. A line that would overwrite another follows it.
pub fn script_output(text: &str) -> String {
    escaped(&text.replace("\r\n", "\n").replace('\r', "\n")).into_owned()
}

/// Whether there is a person to ask.
pub fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Asks, and returns the answer in lower case. The end of input is an empty answer.
pub fn ask(prompt: &str) -> String {
    let (_claim, answer) = crate::keyboard::Claim::new();
    write_note(prompt);
    answer.recv().unwrap_or_default().trim().to_lowercase()
}

/// Asks for a yes.
pub fn confirm(question: &str) -> bool {
    matches!(&*ask(&format!("{question} [y/N] ")), "y" | "yes")
}

/// Lets the user tick some of these lines, and returns their indices.
pub fn pick(prompt: &str, lines: &[String]) -> io::Result<Vec<usize>> {
    let lines: Vec<_> = lines.iter().map(|line| escaped(line)).collect();
    let picked = dialoguer::MultiSelect::new().with_prompt(prompt).items(&lines).report(false).interact_opt()?;
    Ok(picked.unwrap_or_default())
}

/// A bar that is drawn only on a terminal, and is cleared when it is dropped.
pub fn progress(doing: &'static str, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {bar:30} {pos} of {len}").expect("the template is valid");
    let bar = ProgressBar::new(steps as u64).with_style(style).with_message(doing);
    bar.tick();
    bar
}

/// Like [`ask`], with the answer as it was typed. The question is withdrawn if the future is dropped.
pub async fn ask_and_wait(prompt: &str) -> String {
    let (_claim, answer) = crate::keyboard::Claim::new();
    write_note(prompt);
    let answer = tokio::task::spawn_blocking(move || answer.recv().ok()).await;
    answer.ok().flatten().unwrap_or_default().trim().to_owned()
}

/// The text on one line of at most `most` characters, so that it cannot pass for lines of ours.
pub fn one_line(text: &str, most: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.chars().count() <= most { line } else { format!("{line:.*}…", most - 1) }
}

/// Unsafe characters are spelled out, not dropped, so that a person sees that they were there.
pub fn escaped(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_unsafe(c) { shown.extend(c.escape_unicode()) } else { shown.push(c) }
    }
    shown.into()
}
