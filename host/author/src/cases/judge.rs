//! Compares what a case did with what it expects.

use std::path::Path;

use serde_json::Value;
use skillcell_format::{Package, text, wildcard_matches};
use skillcell_journal::Outcome;
use skillcell_policy::{Denial, Effect};

use super::file::Expectation;

/// What came of a case.
pub(super) struct Seen {
    pub(super) outcome: Outcome,
    /// The result, or a script's standard output.
    pub(super) output: String,
    /// Why it failed, if it did.
    pub(super) failure: String,
    pub(super) effects: Vec<Effect>,
    pub(super) denials: Vec<Denial>,
    pub(super) logs: String,
}

/// An effect as a case spells it.
pub(super) fn effect_line(effect: &Effect, workspace: &Path) -> String {
    let short = |path: &Path| path.strip_prefix(workspace).unwrap_or(path).display().to_string();
    match effect {
        Effect::Write { path } => format!("write {}", short(path)),
        Effect::CreateFolder { path } => format!("mkdir {}", short(path)),
        Effect::Touch { path } => format!("touch {}", short(path)),
        Effect::SetMode { path, mode } => format!("chmod {mode:03o} {}", short(path)),
        Effect::Delete { path } => format!("delete {}", short(path)),
        Effect::Move { from, to } => format!("move {} to {}", short(from), short(to)),
        Effect::Request { method, url, .. } => format!("{method} {url}"),
        other => other.to_string(),
    }
}

impl Expectation {
    /// Each way in which `seen` is not what was expected.
    pub(super) fn problems(&self, seen: &Seen, workspace: &Path, package: &Package) -> Vec<String> {
        let mut problems = Vec::new();
        let outcome = self.outcome.unwrap_or(Outcome::Ok);
        if seen.outcome != outcome {
            let why = if seen.failure.is_empty() { String::new() } else { format!(": {}", seen.failure) };
            problems.push(format!("the outcome is `{}`, not `{outcome}`{why}", seen.outcome));
        } else {
            problems.extend(self.result.as_ref().and_then(|result| unlike_result(result, &seen.output)));
            // Whether a failing script explains itself on standard output or standard error is its own affair.
            let logs = if outcome == Outcome::Ok { "" } else { seen.logs.as_str() };
            let said = [seen.output.as_str(), seen.failure.as_str(), logs].join("\n");
            let absent = self.contains.iter().filter(|&part| !said.contains(part.as_str()));
            problems.extend(absent.map(|part| format!("{part:?} is not in: {:.1000}", said.trim())));
        }

        let effects: Vec<_> = seen.effects.iter().map(|effect| effect_line(effect, workspace)).collect();
        problems.extend(self.effects.as_ref().and_then(|expected| unlike_list("effects", expected, &effects)));
        let root = format!("{}/", workspace.display());
        let denials: Vec<_> = seen.denials.iter().map(|denial| denial.attempt.replace(&root, "")).collect();
        // A tool that swallows a denial would otherwise pass.
        if self.denials.is_some() || outcome != Outcome::Denied {
            problems.extend(unlike_list("denials", self.denials.as_deref().unwrap_or_default(), &denials));
        }

        for (path, content) in &self.files {
            match (std::fs::read(workspace.join(path)), content.bytes(package)) {
                (Err(error), _) => problems.push(format!("{path} cannot be read: {error}")),
                (Ok(found), expected) => problems.extend(unlike_file(path, expected, &found)),
            }
        }
        problems
    }
}

fn unlike_result(expected: &Value, output: &str) -> Option<String> {
    let is_same_text = expected.as_str().is_some_and(|text| text.trim_end() == output.trim_end());
    let is_same_json = || serde_json::from_str(output).is_ok_and(|found: Value| is_same(expected, &found));
    (!is_same_text && !is_same_json())
        .then(|| format!("the result is {:.1000}\nbut the test expects {expected}", output.trim_end()))
}

/// JSON does not tell 2 from 2.0.
fn is_same(first: &Value, second: &Value) -> bool {
    match (first, second) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_same(a, b)))
        }
        _ => first == second,
    }
}

fn unlike_list(what: &str, expected: &[String], found: &[String]) -> Option<String> {
    let fits = |(pattern, line): (&String, &String)| wildcard_matches(pattern.as_bytes(), line.as_bytes());
    let is_same = expected.len() == found.len() && expected.iter().zip(found).all(fits);
    let listed = |lines: &[String]| if lines.is_empty() { "none".to_owned() } else { format!("{lines:?}") };
    (!is_same).then(|| format!("the {what} are {}\nbut the test expects {}", listed(found), listed(expected)))
}

/// An editor or git may have changed the line ends of the expected text, so those do not count.
fn unlike_file(path: &str, expected: &[u8], found: &[u8]) -> Option<String> {
    let as_text = |bytes: &[u8]| text::decode(path, bytes).ok().filter(|_| !text::is_binary(bytes));
    match (as_text(expected), as_text(found)) {
        (Some(expected), Some(found)) => (!expected.lines().eq(found.lines())).then(|| {
            let shown = |text: &str| format!("{:.1000}", format!("{text:?}"));
            format!("{path} holds {}\nbut the test expects {}", shown(&found), shown(&expected))
        }),
        _ => (expected != found).then(|| format!("the {} bytes of {path} are not those expected", found.len())),
    }
}
