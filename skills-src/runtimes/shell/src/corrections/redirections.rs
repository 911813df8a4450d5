//! `exec >log`, which bashkit follows only in its outermost shell. A script here is never that.

use bashkit::parser::Parser;

use crate::words;

const REFUSAL: &str = "echo 'exec: redirecting output from inside a block is not available in the sandbox' >&2";

/// Makes what follows each such line a group with that redirection, up to `exec >&3` or the end.
pub fn as_groups(text: &str) -> Option<String> {
    if !text.contains("exec ") {
        return None;
    }
    let (mut edits, mut closings) = (Vec::new(), Vec::new());
    for command in words::commands(text) {
        let [word] = &command[..] else { continue };
        let Some(line) = text.get(word.start..).and_then(|rest| rest.lines().next()) else { continue };
        let Some(redirections) = line.split(" #").next().and_then(|line| line.strip_prefix("exec")) else { continue };
        let moves_output = [" >", " 1>", " 2>", " &>"].iter().any(|operator| redirections.contains(operator));
        if !redirections.starts_with(' ') || !moves_output || redirections.contains([';', '|']) {
            continue;
        }
        let restores = redirections.split(">&").skip(1).any(|target| target.starts_with(|c| ('3'..='9').contains(&c)));
        let replacement = if restores && let Some(closing) = closings.pop() {
            closing
        } else {
            closings.push(closing(redirections));
            "{ :".to_owned()
        };
        edits.push((word.start..word.start + line.len(), replacement));
    }
    if edits.is_empty() {
        return None;
    }
    let ending: String = closings.iter().rev().map(|closing| format!("\n{closing}")).collect();
    let grouped = words::replace(text, edits.clone()) + &ending;
    if Parser::new(&grouped).parse().is_ok() {
        return Some(grouped);
    }
    Some(words::replace(text, edits.into_iter().map(|(range, _)| (range, REFUSAL.to_owned())).collect()))
}

/// `> >(tee log)` becomes a pipe, since bashkit would run the reader before anything is written.
fn closing(redirections: &str) -> String {
    let piped = redirections.split_once(">(").and_then(|(before, rest)| {
        let (reader, after) = rest.rsplit_once(')')?;
        let errors = match (before.trim(), after.trim()) {
            (">" | "1>", "") => "",
            (">" | "1>", "2>&1") | ("&>", "") => "2>&1",
            _ => return None,
        };
        Some(format!("}} {errors} | {reader}; (exit ${{PIPESTATUS[0]}})"))
    });
    piped.unwrap_or_else(|| format!("}}{redirections}"))
}
