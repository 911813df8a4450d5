//! The runtime's own standard output and error, and whether a command's output is going there.
//!
//! A child that writes to the inherited streams shows its progress and its prompts, but bashkit does not tell a
//! builtin where its output leads. So a probe prints a mark on each stream and never ends. bashkit passes the
//! marks to [`deliver`] at once if nothing redirects them, and otherwise drops them when the probe times out.

use std::collections::HashMap;
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bashkit::{
    Builtin, BuiltinContext, BuiltinRegistry, ExecResult, ExecutionPlan, Result, StreamData, SubCommand, async_trait,
};

use crate::internal;

const PROBE: &str = "/usr/libexec/skillcell/probe";
const MARK: &str = "\0/usr/libexec/skillcell/mark ";

/// The marks that arrived, each with its stream's number.
static ARRIVED: Mutex<Vec<(String, u8)>> = Mutex::new(Vec::new());

static DELIVERED_ERRORS: Mutex<Vec<u8>> = Mutex::new(Vec::new());

pub fn register(registry: &BuiltinRegistry) {
    registry.insert(PROBE, Arc::new(Probe));
}

pub fn deliver(output: &StreamData, errors: &StreamData) {
    // A reader that has gone is no reason to stop the script.
    if !is_mark(output, 1) && !output.is_empty() {
        let mut stdout = std::io::stdout();
        stdout.write_all(output.as_bytes()).and_then(|()| stdout.flush()).ok();
    }
    if !is_mark(errors, 2) && !errors.is_empty() {
        DELIVERED_ERRORS.lock().expect("there is one thread").extend(errors.as_bytes());
        show_errors(lines(errors.as_bytes()));
    }
}

/// bashkit holds back the errors of `a` in `a | b` and `b "$(a)"`, and never streams them if `b` streamed anything.
/// They are in the script's result, so they are shown late and not lost.
pub fn deliver_missed(errors: &StreamData) {
    let delivered = DELIVERED_ERRORS.lock().expect("there is one thread");
    if delivered.len() == errors.len() {
        return;
    }
    let mut surplus: HashMap<_, isize> = HashMap::new();
    lines(&delivered).for_each(|line| *surplus.entry(line).or_default() -= 1);
    show_errors(lines(errors.as_bytes()).filter(|line| {
        let count = surplus.entry(line).or_default();
        *count += 1;
        *count > 0
    }));
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|byte| *byte == b'\n')
}

fn show_errors<'a>(lines: impl Iterator<Item = &'a [u8]>) {
    let shown: Vec<_> = lines.filter(|line| !is_internal_trace(line)).collect();
    std::io::stderr().write_all(&shown.concat()).ok();
}

/// `set -x` should show only the commands that the script wrote.
fn is_internal_trace(line: &[u8]) -> bool {
    line.starts_with(b"+") && String::from_utf8_lossy(line).contains(internal::FOLDER)
}

fn is_mark(data: &StreamData, stream: u8) -> bool {
    let ticket = data.split_once(MARK).map(|(_traces, ticket)| ticket);
    ARRIVED.lock().expect("there is one thread").extend(ticket.map(|ticket| (ticket.to_owned(), stream)));
    ticket.is_some()
}

/// A step to run before asking [`is_inherited`] with this ticket.
pub fn probe() -> (SubCommand, String) {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let ticket = NEXT.fetch_add(1, Ordering::Relaxed).to_string();
    (internal::step(PROBE, &["start", &ticket], None), ticket)
}

/// Whether standard output, and standard error, were the runtime's own when the probe ran.
pub fn is_inherited(ticket: &str) -> [bool; 2] {
    let mut arrived = ARRIVED.lock().expect("there is one thread");
    [1, 2].map(|stream| arrived.extract_if(.., |mark| mark.0 == ticket && mark.1 == stream).count() > 0)
}

struct Probe;

#[async_trait]
impl Builtin for Probe {
    async fn execution_plan(&self, context: &BuiltinContext<'_>) -> Result<Option<ExecutionPlan>> {
        Ok(match context.args {
            [phase, ticket] if phase == "start" => {
                // `find` hands on each command's output before it starts the next.
                let arguments = [PROBE, "-exec", PROBE, "mark", ticket, ";", "-exec", PROBE, "wait", ";"];
                let command = internal::command("find", &arguments);
                Some(ExecutionPlan::Timeout { duration: Duration::ZERO, preserve_status: false, command })
            }
            _ => None,
        })
    }

    async fn execute(&self, context: BuiltinContext<'_>) -> Result<ExecResult> {
        let [_, ticket] = context.args else { return std::future::pending().await };
        let mark = StreamData::from(format!("{MARK}{ticket}"));
        Ok(ExecResult { stdout: mark.clone(), stderr: mark, ..ExecResult::default() })
    }
}
