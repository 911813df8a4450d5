//! Checks an answer against the disk and the record of effects.

mod claims;
mod denials;
mod disk;
mod endings;
mod names;
mod shape;

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;
use skillcell_policy::Risk;

use self::denials::Stance;
use self::disk::{Disk, Found};
use self::names::Name;
use self::shape::Likelihood;
use crate::agent::{Agent, Stop};
use crate::{Event, Outcome, Start};

/// The formats that are reopened. Any other file need only have content.
const PARSED: &str = "docx xlsx pptx pdf png jpg jpeg gif webp svg json csv tsv html htm";
/// Files whose whole job is to exist.
const MARKERS: [&str; 3] = ["__init__.py", ".gitkeep", "py.typed"];
const MAX_CHECK_BYTES: usize = 4000;
const UNWRITTEN: &str = "was not written in this task";
/// Folders outside the workspace that hold the system's files or settings, and not a task's results.
const SYSTEM: [&str; 10] =
    ["/etc/", "/usr/", "/var/", "/opt/", "/bin/", "/dev/", "/proc/", "/Library/", "~/Library/", "~/."];
/// Folders outside the workspace in which models imagine that they have left a result.
const SCRATCH: [&str; 5] = ["/tmp/", "/mnt/", "/home/user/", "/workspace/", "/output"];

/// The tool with which a ticket's worker posts a text in place of its answer. That text is verified too.
pub const REPORT_TOOL: &str = "report";

pub(crate) struct Verifier<'a> {
    agent: &'a Agent,
    start: &'a Start,
    /// The doubtful names that have gone back to the model. Each does so only once.
    questioned: BTreeSet<String>,
    /// The names that have failed. If a later answer drops one, the user is still told that it was not written.
    failed: BTreeSet<String>,
}

/// What goes back to the model.
pub(crate) struct Problems {
    pub(crate) all: Vec<String>,
    /// Whether any is more than a doubt, and so fails the task unless it is put right.
    pub(crate) has_fault: bool,
}

/// What is made of a name that stands for no file that this task wrote.
enum Verdict {
    /// It goes back until the file is made or the name is taken back or, unless it was claimed, dropped.
    Fault,
    /// It may be harmless, so it goes back once.
    Doubt,
    /// It passes, and the user is told that this task did not write it.
    Mention,
}

impl<'a> Verifier<'a> {
    pub(crate) fn new(agent: &'a Agent, start: &'a Start) -> Self {
        Self { agent, start, questioned: BTreeSet::new(), failed: BTreeSet::new() }
    }

    /// Records the verification, if there was anything to verify, and returns its problems.
    pub(crate) async fn verify(&mut self, answer: &str) -> Result<Problems, Stop> {
        let Agent { log, toolbox, cancel, .. } = self.agent;
        let disk = log.progress(|own| Disk::new(&**toolbox, own.written.clone(), own.removed.clone()));
        let shown = |path: &Path| path.strip_prefix(toolbox.workspace()).unwrap_or(path).to_owned();
        let (mut files, mut problems, mut disputed, mut unwritten) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut seen, mut doubts) = (BTreeSet::new(), 0);

        for path in self.start.expect.iter().map(|path| disk.located(path)) {
            let fault = if disk.written.contains(&path) { self.fault(&path).await } else { Some(UNWRITTEN.to_owned()) };
            match fault {
                _ if !seen.insert(path.clone()) => {}
                Some(fault) => problems.push(format!("{} {fault}", shown(&path).display())),
                None => files.push(shown(&path)),
            }
        }
        let report = toolbox.report().unwrap_or_default();
        let mut names = self.names(&report, &disk, &[]);
        let reported = names.len();
        let mut standing = log.progress(|own| own.disputed.clone());
        standing.retain(|text| !names.iter().any(|(name, ..)| name.is(text)) && !denials::denies_all(&report));
        names.extend(self.names(answer, &disk, &standing));
        for (index, (name, found, is_claimed)) in names.into_iter().enumerate() {
            let remedy = if index < reported {
                format!("; call `{REPORT_TOOL}` again to correct its text")
            } else {
                String::new()
            };
            let is_denied = name.stance >= Stance::Denied;
            let (text, detail) = match &found {
                Found::Written(path) | Found::Unwritten(path) if !seen.insert(path.clone()) => continue,
                Found::Written(_) if name.stance == Stance::Disowned => continue,
                Found::Written(path) => {
                    match self.fault(path).await {
                        Some(_) if is_denied => {}
                        Some(fault) => {
                            problems.push(format!("{} {fault}", shown(path).display()));
                            disputed.push(shown(path).display().to_string());
                        }
                        None => files.push(shown(path)),
                    }
                    continue;
                }
                Found::Unwritten(path) | Found::Elsewhere(path) => (shown(path).display().to_string(), ""),
                _ if is_denied => continue,
                Found::Folder => continue,
                Found::Missing if disk.ends_like_a_written_file(&name) => (
                    name.text.clone(),
                    ", and does not exist; if you mean another file, put its exact name in backticks",
                ),
                Found::Missing => (name.text.clone(), ", and does not exist"),
                Found::Removed => (name.text.clone(), ", and is no longer there"),
                Found::Hidden | Found::Outside => (name.text.clone(), ", and is not among the workspace's files"),
            };
            match self.verdict(&name, &found, is_claimed) {
                Verdict::Fault => {
                    disputed.extend(is_claimed.then(|| text.clone()));
                    self.failed.insert(text.clone());
                }
                Verdict::Doubt if self.questioned.insert(text.clone()) => doubts += 1,
                Verdict::Doubt | Verdict::Mention => {
                    unwritten.push(text);
                    continue;
                }
            }
            problems.push(format!("{text} {UNWRITTEN}{detail}{remedy}"));
        }
        if problems.is_empty() {
            let is_dropped =
                |text: &&String| !answer.contains(*text) && disk.find(&Name::certain(text)) == Found::Missing;
            unwritten.extend(self.failed.iter().filter(is_dropped).cloned());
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
        let checked = check.is_some();
        let has_news = checked || !files.is_empty() || !problems.is_empty() || !unwritten.is_empty();
        if has_news || log.progress(|own| !own.disputed.is_empty()) {
            log.record(Event::Verified { files, checked, problems: problems.clone(), disputed, unwritten })?;
        }
        Ok(Problems { has_fault: problems.len() > doubts, all: problems })
    }

    /// Each name that the answer has to account for, what it stands for, and whether it is known to be claimed as made.
    ///
    /// `standing` has the claims that earlier answers have failed on.
    fn names(&self, answer: &str, disk: &Disk, standing: &[String]) -> Vec<(Name, Found, bool)> {
        let mut names = names::of(answer);
        names.retain(|name| name.likelihood > Likelihood::IfFolderExists || disk.has_folder_of(name));
        let mut names: Vec<_> = names.into_iter().map(|name| (disk.find(&name), name)).collect();
        // Unquoted, `out/My Report.docx` also gives the name "out/My".
        let paths: Vec<_> = names.iter().filter_map(|(found, _)| Some(found.path()?.display().to_string())).collect();
        names.retain(|(found, name)| {
            let is_part = |path: &String| path.contains(&format!("{} ", name.text));
            name.likelihood == Likelihood::Certain || found.path().is_some() || !paths.iter().any(is_part)
        });

        // A claim stands until it is taken back or the answer offers other files, so silence does not pass.
        let offers_others = names.iter().any(|(found, _)| matches!(found, Found::Written(_)));
        let disputed = if offers_others || denials::denies_all(answer) { &[] } else { standing };
        for text in disputed {
            if !names.iter().any(|(_, name)| name.is(text)) {
                let name = Name::certain(text);
                names.push((disk.find(&name), name));
            }
        }

        let claims = claims::of(answer);
        let judge = |(found, mut name): (Found, Name)| {
            if self.failed.iter().chain(standing).any(|text| name.is(text) && denials::denies(answer, text)) {
                name.stance = name.stance.max(Stance::Denied);
            }
            let exists = matches!(found, Found::Unwritten(_) | Found::Elsewhere(_));
            let stands = |text: &String| name.is(text) && !(exists && claims::retracts(answer, text));
            let is_claimed = claims.iter().any(|claim| name.is(claim)) || disputed.iter().any(stands);
            (name, found, is_claimed)
        };
        names.into_iter().map(judge).collect()
    }

    /// Judges a name that stands for no file that this task wrote.
    fn verdict(&self, name: &Name, found: &Found, is_claimed: bool) -> Verdict {
        let came_up = |path: &Path, has_failed| {
            let file = path.file_name().unwrap_or_default().to_string_lossy();
            self.agent.log.conversation(|own| own.calls_about(&file, has_failed).next().is_some())
        };
        let is_under = |folders: &[&str]| folders.iter().any(|folder| name.text.starts_with(folder));
        let is_file = name.likelihood == Likelihood::Certain;
        match found {
            _ if name.stance >= Stance::Denied => Verdict::Mention,
            // A word such as `order.subtotal` that is in what the task read or wrote is taken for a piece of that text.
            Found::Missing if !is_file && name.text.contains('.') && came_up(name.text.as_ref(), false) => {
                if is_claimed || name.is_offered { Verdict::Doubt } else { Verdict::Mention }
            }
            _ if is_claimed => Verdict::Fault,
            Found::Outside if self.tried_to_write(&name.text) => Verdict::Fault,
            Found::Outside if is_under(&SYSTEM) || !is_file => Verdict::Mention,
            Found::Missing | Found::Outside if name.stance == Stance::Suggested => Verdict::Doubt,
            Found::Missing if name.likelihood != Likelihood::Possible => Verdict::Fault,
            Found::Outside if is_under(&SCRATCH) => Verdict::Fault,
            Found::Outside | Found::Hidden if name.is_offered => Verdict::Fault,
            // The answer may pass off the old file as the one that the failed call was to write.
            Found::Unwritten(path) | Found::Elsewhere(path) if came_up(path, true) => Verdict::Doubt,
            Found::Unwritten(_) => Verdict::Mention,
            Found::Elsewhere(path) if came_up(path, false) => Verdict::Mention,
            _ => Verdict::Doubt,
        }
    }

    /// Whether a call that could change files has failed on `path`.
    fn tried_to_write(&self, path: &str) -> bool {
        let calls = self.agent.log.conversation(|own| own.calls_about(path, true).cloned().collect::<Vec<_>>());
        calls.iter().any(|call| self.agent.toolbox.risk(&call.name, &call.arguments) != Risk::Read)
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

fn pattern(text: &str) -> Regex {
    Regex::new(text).unwrap_or_else(|error| unreachable!("{error}"))
}
