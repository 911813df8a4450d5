//! `timeout` and `sleep`. bashkit's cannot stop a child or a request, and cut long waits short.

use std::time::Duration;

use bashkit::{Builtin, BuiltinContext, ExecResult, Result, async_trait};

use super::Outcome;

const LONGEST: Duration = Duration::from_secs(365 * 24 * 60 * 60);

fn duration(text: &str) -> Option<Duration> {
    let units = [("s", 1.0), ("m", 60.0), ("h", 3600.0), ("d", 86400.0), ("", 1.0)];
    let (number, unit) = units.into_iter().find_map(|(suffix, unit)| Some((text.strip_suffix(suffix)?, unit)))?;
    let seconds = number.parse::<f64>().ok().filter(|seconds| *seconds >= 0.0)? * unit;
    Some(Duration::from_secs_f64(seconds.min(LONGEST.as_secs_f64())))
}

/// The command gets an instance of its own, which the host can stop wherever it is.
pub fn timeout(_name: &str, context: &BuiltinContext<'_>) -> Outcome {
    let mut rest = context.args;
    while let Some(option) = rest.first().filter(|option| option.starts_with('-')) {
        let has_value = matches!(option.as_str(), "-s" | "-k" | "--signal" | "--kill-after");
        rest = rest.get(1 + usize::from(has_value)..).unwrap_or_default();
    }
    match rest {
        [limit, line @ ..] if !line.is_empty() => match duration(limit) {
            Some(limit) => Outcome::Child(line.to_vec(), (!limit.is_zero()).then_some(limit.as_millis() as u64)),
            None => Outcome::Failure(format!("timeout: invalid time interval '{limit}'"), 125),
        },
        _ => Outcome::Failure("usage: timeout DURATION COMMAND [ARGUMENT]...".to_owned(), 125),
    }
}

pub struct Sleep;

#[async_trait]
impl Builtin for Sleep {
    async fn execute(&self, context: BuiltinContext<'_>) -> Result<ExecResult> {
        let total: Option<Duration> = context.args.iter().map(|text| duration(text)).sum();
        let Some(total) = total.filter(|_| !context.args.is_empty()) else {
            return Ok(ExecResult::err(format!("sleep: invalid time interval '{}'\n", context.args.join(" ")), 1));
        };
        tokio::time::sleep(total.min(LONGEST)).await;
        Ok(ExecResult::default())
    }
}
