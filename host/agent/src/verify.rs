//! Checks an answer against the disk and the record of effects.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use crate::turn::{Agent, Stop};
use crate::{Event, Outcome, Start, claims};

/// The formats that are reopened. Any other file need only have content.
const PARSED: &str = "docx xlsx pptx pdf png jpg jpeg gif webp svg json csv tsv html htm";
/// Files whose whole job is to exist.
const MARKERS: [&str; 3] = ["__init__.py", ".gitkeep", "py.typed"];
const MAX_CHECK_BYTES: usize = 4000;
const UNWRITTEN: &str = "was not written in this task";

pub(crate) struct Verifier<'a> {
    agent: &'a Agent,
    start: &'a Start,
    /// Claims that failed. They stand until an answer takes them back or names other files, so silence does not pass.
    owed: Vec<String>,
}

impl<'a> Verifier<'a> {
    pub(crate) fn new(agent: &'a Agent, start: &'a Start) -> Self {
        Self { agent, start, owed: Vec::new() }
    }

    /// Records the verification, if there was anything to verify, and returns its problems.
    pub(crate) async fn verify(&mut self, answer: &str) -> Result<Vec<String>, Stop> {
        let Agent { log, toolbox, cancel, .. } = self.agent;
        let workspace = toolbox.workspace();
        let written = log.progress(|progress| progress.written.clone());
        let owed = self.owed.drain(..).filter(|claim| !claims::retracts(answer, claim)).collect();
        let claims = Some(claims::of(answer)).filter(|claims| !claims.is_empty()).unwrap_or(owed);

        let expected = self.start.expect.iter().map(|path| (None, located(workspace, path)));
        let claimed = claims.into_iter().filter_map(|claim| {
            let path = located(workspace, claim.as_ref());
            let path = if written.contains(&path) { path } else { meant(&claim, answer, &written).unwrap_or(path) };
            (!path.is_dir()).then_some((Some(claim), path))
        });
        let (mut seen, mut files, mut problems) = (BTreeSet::new(), Vec::new(), Vec::new());
        for (claim, path) in expected.chain(claimed).filter(|(_, path)| seen.insert(path.clone())).collect::<Vec<_>>() {
            let name = path.strip_prefix(workspace).unwrap_or(&path).to_owned();
            let problem = match (written.contains(&path), &claim) {
                (true, _) => self.fault(&path).await,
                (false, None) => Some(UNWRITTEN.to_owned()),
                (false, Some(_)) => Some(format!(
                    "{UNWRITTEN}; if you only meant to mention it, leave it alone and say that you did not write it now"
                )),
            };
            match problem {
                None => files.push(name),
                Some(problem) => {
                    problems.push(format!("{} {problem}", name.display()));
                    self.owed.extend(claim);
                }
            }
        }

        let check = self.start.check.as_ref().filter(|_| problems.is_empty());
        if let Some(line) = check {
            let ran = toolbox.check(line, cancel).await;
            let end = &ran.text[ran.text.ceil_char_boundary(ran.text.len().saturating_sub(MAX_CHECK_BYTES))..];
            problems
                .extend((ran.outcome != Outcome::Ok).then(|| format!("the check `{line}` failed: {}", end.trim_end())));
        }
        if cancel.is_cancelled() {
            return Err(Stop::Cancelled);
        }
        if !seen.is_empty() || check.is_some() {
            log.record(Event::Verified { files, checked: check.is_some(), problems: problems.clone() })?;
        }
        Ok(problems)
    }

    /// What is wrong with a file that this task wrote.
    async fn fault(&self, path: &Path) -> Option<String> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match path.metadata() {
            Err(_) => Some("is no longer there".to_owned()),
            Ok(found) if !found.is_file() => Some("is not a file".to_owned()),
            Ok(found) if found.len() == 0 && !MARKERS.iter().any(|marker| path.ends_with(marker)) => {
                Some("is empty".to_owned())
            }
            Ok(_) if PARSED.split(' ').any(|parsed| parsed == extension) => {
                let reopened = self.agent.toolbox.reopen(path, &self.agent.cancel).await;
                (reopened.outcome != Outcome::Ok).then(|| {
                    format!("does not open as {extension}: {:.500}", self.agent.log.redactor().text(reopened.text))
                })
            }
            Ok(_) => None,
        }
    }
}

/// As effects spell it: absolute, with no links.
fn located(workspace: &Path, path: &Path) -> PathBuf {
    let path = workspace.join(path);
    path.canonicalize().unwrap_or_else(|_| path.components().filter(|part| *part != Component::CurDir).collect())
}

/// The written file that a claim names loosely: without its folder, without the part before a space, or
/// run together with the Chinese words before it.
fn meant(claim: &str, answer: &str, written: &BTreeSet<PathBuf>) -> Option<PathBuf> {
    let claim = claim.trim_start_matches("./").trim_start_matches("~/");
    let is_meant = |path: &&PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_its_end = name.ends_with(claim) && answer.contains(&*name);
        let runs_into_it = !claim.contains('/')
            && claim.strip_suffix(&*name).is_some_and(|words| words.ends_with(|c: char| !c.is_ascii()));
        path.ends_with(claim) || is_its_end || runs_into_it
    };
    written.iter().find(is_meant).cloned()
}
