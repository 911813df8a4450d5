//! The inherited standard input, read only when a command wants it: it may be a terminal, or never close.
//!
//! bashkit takes its input whole, before it starts. So it is given none, and each command that can read gets a
//! wrapper, which fetches what the command needs if no pipe or redirection feeds it.

mod demand;

use std::sync::Arc;
use std::time::Duration;

use bashkit::{Builtin, BuiltinContext, BuiltinRegistry, ExecResult, ExecutionPlan, Result, async_trait};
use wasip2::clocks::monotonic_clock;

use self::demand::Demand;
use crate::corrections;

/// What `read -t` gives when its time is up: 128 and SIGALRM.
const TIMED_OUT: i32 = 142;

pub fn register(registry: &BuiltinRegistry) {
    for name in demand::readers().chain(corrections::COMMANDS) {
        registry.insert(name, Arc::new(Reader(name)));
    }
}

/// All of a builtin's input, wherever it comes from.
pub fn all(context: &BuiltinContext<'_>) -> Vec<u8> {
    context.stdin_bytes().map_or_else(|| fetch(&Demand::All), <[u8]>::to_vec)
}

struct Reader(&'static str);

#[async_trait]
impl Builtin for Reader {
    async fn execution_plan(&self, context: &BuiltinContext<'_>) -> Result<Option<ExecutionPlan>> {
        let stdin = match context.stdin {
            Some(given) => given.clone(),
            None => match demand::of(self.0, context.args) {
                Demand::Record { patience: Some(patience), .. } if !is_ready_within(patience) => return Ok(None),
                demand => fetch(&demand).into(),
            },
        };
        let commands = vec![corrections::step(self.0, context.args, context.cwd, Some(stdin))];
        Ok(Some(ExecutionPlan::Batch { commands }))
    }

    async fn execute(&self, _context: BuiltinContext<'_>) -> Result<ExecResult> {
        Ok(ExecResult::with_code("", TIMED_OUT))
    }
}

fn is_ready_within(patience: Duration) -> bool {
    let stream = wasip2::cli::stdin::get_stdin();
    let input = stream.subscribe();
    let timer = monotonic_clock::subscribe_duration(patience.as_nanos() as u64);
    wasip2::io::poll::poll(&[&input, &timer]).contains(&0)
}

/// Reads no further than the demand, because the rest belongs to the next command or to a child.
fn fetch(demand: &Demand) -> Vec<u8> {
    let (delimiter, mut records, most, escapes) = match *demand {
        Demand::Nothing => return Vec::new(),
        Demand::All => (None, 1, usize::MAX, false),
        Demand::Lines(count) => (Some(b'\n'), count, usize::MAX, false),
        Demand::Record { delimiter, most, escapes, .. } => (delimiter, 1, most, escapes),
    };
    let stream = wasip2::cli::stdin::get_stdin();
    let mut data = Vec::new();
    while records > 0 && data.len() < most {
        let size = if delimiter.is_some() { 1 } else { (most - data.len()).min(1 << 16) };
        let Ok(chunk) = stream.blocking_read(size as u64) else { break };
        if delimiter.is_some_and(|delimiter| chunk == [delimiter]) {
            let is_escaped = escapes && data.iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1;
            records -= usize::from(!is_escaped);
        }
        data.extend(chunk);
    }
    data
}
