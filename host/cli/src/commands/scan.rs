//! `skillcell scan`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use indicatif::ProgressBar;
use rayon::prelude::*;
use serde_json::{Value, json};
use skillcell_agent::Usage;
use skillcell_format::tree::{CopyOptions, Taken};
use skillcell_format::{Error, Skill, Tree};
use skillcell_library::Accepted;
use skillcell_policy::Gates;
use skillcell_review::Critic;
use skillcell_scanner::{Report, Verdict, rules, sarif};
use tokio::runtime::Runtime;

use super::score::Labelled;
use super::second_opinion::{OpinionFlags, Summary};
use crate::terminal::{self, one_line};
use crate::{describe, open_broker};

/// As much as the readable report shows.
const SHORTEST_ID: usize = 12;

#[derive(Args)]
#[command(after_help = "Exits with 1 if any skill is blocked, else with 2 if any could not be read or reviewed.\n\n\
    Examples:\n  skillcell scan skills/* --format jsonl\n  skillcell scan ./notes --review\n  skillcell scan --explain download-run")]
pub struct Scan {
    /// Skill folders or archives, or folders that hold many skills
    #[arg(required_unless_present = "explain")]
    paths: Vec<PathBuf>,
    /// How to print the reports
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Say what a rule is for, with examples
    #[arg(long, value_name = "RULE", conflicts_with_all = ["paths", "format", "accept", "review", "score"])]
    explain: Option<String>,
    /// Accept the finding of this id, until any file of its skill changes (repeatable)
    #[arg(long, value_name = "ID")]
    accept: Vec<String>,
    /// Keep accepted findings in this file, in place of your own list
    #[arg(long, value_name = "FILE")]
    accepted: Option<PathBuf>,
    #[command(flatten)]
    opinion: OpinionFlags,
    /// Print the rates on labelled skills: a CSV file with `id` and `group`, whose skills are in the one folder given
    #[arg(long, value_name = "MANIFEST", conflicts_with_all = ["format", "accept", "accepted"])]
    score: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Jsonl,
    Sarif,
}

pub struct Outcome {
    path: String,
    /// The skill's folder, which is below `path` if that wraps just one.
    folder: String,
    /// A skill that does not load is still scanned, since another client may load it.
    pub report: Option<Report>,
    skill: Result<Skill, Error>,
    /// Whether it has no SKILL.md at all.
    pub is_empty: bool,
    notes: Vec<String>,
    /// The verdict before a model's review, and how that review went.
    pub review: Option<(Verdict, Summary)>,
}

/// A model that reviews each skill, and the runtime that its requests run on.
type Reviewing = (Critic, Runtime);

impl Scan {
    pub fn run(self) -> Result<u8> {
        if let Some(rule) = &self.explain {
            return explain(rule);
        }
        ensure!(self.opinion.review || !self.opinion.names_model(), "a scan asks a model only with --review");
        if let Some(manifest) = &self.score {
            let [folder] = &self.paths[..] else {
                bail!("--score takes the one folder that holds the manifest's skills")
            };
            let manifest = Labelled::read(manifest, folder)?;
            return Ok(manifest.score(&self.scan_all(&manifest.paths())?));
        }
        let mut accepted = self.accepted.as_deref().map_or_else(Accepted::from_environment, Accepted::open)?;
        let mut outcomes: Vec<_> = self.scan_all(&self.paths)?.into_iter().flatten().collect();
        self.accept.iter().try_for_each(|id| accept(id, &outcomes, &mut accepted))?;
        outcomes
            .iter_mut()
            .flat_map(|outcome| &mut outcome.report)
            .for_each(|report| report.accept(|id| accepted.has(id)));

        match self.format {
            Format::Text => outcomes.iter().for_each(Outcome::print),
            Format::Json => terminal::write_json(&outcomes.iter().map(Outcome::json).collect::<Vec<_>>())?,
            Format::Jsonl => outcomes.iter().try_for_each(|outcome| terminal::write_json(&outcome.json()))?,
            Format::Sarif => {
                let reports = outcomes.iter().filter_map(|outcome| Some((&*outcome.folder, outcome.report.as_ref()?)));
                let errors = outcomes
                    .iter()
                    .flat_map(|outcome| outcome.errors().map(|error| format!("{}: {error}", outcome.path)));
                terminal::write_json(&sarif(reports, &errors.collect::<Vec<_>>()))?;
            }
        }
        let is_blocked = outcomes.iter().any(|outcome| outcome.verdict() == "block");
        Ok(if is_blocked { 1 } else { 2 * u8::from(outcomes.iter().any(|outcome| outcome.errors().next().is_some())) })
    }

    /// The skills at each path.
    fn scan_all(&self, paths: &[PathBuf]) -> Result<Vec<Vec<Outcome>>> {
        let reviewing = match self.opinion.review {
            true => Some((self.opinion.critic(&open_broker()?)?, Runtime::new()?)),
            false => None,
        };
        let is_long = paths.len() > 20 || reviewing.is_some();
        let bar = if is_long { terminal::progress("scanned", paths.len()) } else { ProgressBar::hidden() };
        // A scan needs no config, so only the default gates apply.
        let gates = Gates::new(&[], Path::new("config.toml"));
        let scanned = paths.par_iter().map(|path| scan(path, &gates, reviewing.as_ref())).inspect(move |_| bar.inc(1));
        let outcomes: Vec<Vec<_>> = scanned.collect();
        let summaries: Vec<_> = outcomes.iter().flatten().filter_map(|outcome| outcome.review.as_ref()).collect();
        if summaries.len() > 1 || (self.format != Format::Text && !summaries.is_empty()) {
            let mut usage = Usage::default();
            summaries.iter().for_each(|(_, summary)| usage += summary.usage);
            let failed = summaries.iter().filter(|(_, summary)| summary.error.is_some()).count();
            note!("reviews: {}, failed: {failed}; {}", summaries.len(), usage);
        }
        Ok(outcomes)
    }
}

#[tracing::instrument(skip(gates, reviewing))]
fn scan(path: &Path, gates: &Gates, reviewing: Option<&Reviewing>) -> Vec<Outcome> {
    let unread = |path: &Path, error| Outcome {
        path: path.display().to_string(),
        folder: String::new(),
        report: None,
        skill: Err(error),
        is_empty: true,
        notes: Vec::new(),
        review: None,
    };
    let tree = match Tree::open(path) {
        Ok(tree) => tree,
        Err(error) => return vec![unread(path, error)],
    };
    let mut folders = tree.skill_folders("");
    let is_empty = folders.is_empty();
    if is_empty {
        folders.push(String::new());
    }
    let scan_one = |folder: &String| {
        let shown = if folders.len() == 1 { path.to_owned() } else { path.join(folder) };
        let options = CopyOptions { is_gated: &|path| gates.hides(path), leaves_environments: false };
        match tree.take(folder, &options) {
            Ok(Taken { package, notes }) => {
                let mut scanned = skillcell_scanner::scan(package);
                let skill = Skill::read(scanned.package());
                let review = reviewing.map(|(critic, runtime)| {
                    let (before, mut opinion) =
                        (scanned.report().verdict, runtime.block_on(critic.review(scanned.package())));
                    let discarded = scanned.add_objections(std::mem::take(&mut opinion.objections));
                    (before, Summary::new(critic, &opinion, discarded))
                });
                // Only the findings are shown, and a large repository has millions of behaviours.
                let mut report = scanned.into_report();
                report.behaviours = Vec::new();
                Outcome {
                    path: shown.display().to_string(),
                    folder: path.join(folder).display().to_string(),
                    skill,
                    is_empty,
                    notes,
                    report: Some(report),
                    review,
                }
            }
            Err(error) => unread(&shown, error),
        }
    };
    folders.par_iter().map(scan_one).collect()
}

fn accept(id: &str, outcomes: &[Outcome], accepted: &mut Accepted) -> Result<()> {
    ensure!(id.len() >= SHORTEST_ID, "`{id}` is too short for a finding's id; give at least {SHORTEST_ID} digits");
    for Outcome { path, report, .. } in outcomes {
        if let Some(finding) =
            report.iter().flat_map(|report| &report.findings).find(|finding| finding.id.starts_with(id))
        {
            return Ok(accepted.add(finding, path)?);
        }
    }
    bail!("no finding in this scan has the id {id}; an id changes with any file of its skill")
}

fn explain(name: &str) -> Result<u8> {
    let names = || rules().iter().map(|rule| &*rule.name).collect::<Vec<_>>().join(", ");
    let rule = rules()
        .iter()
        .find(|rule| rule.name == name)
        .with_context(|| format!("there is no rule `{name}`; the rules are {}", names()))?;
    say!(
        "{} ({}): {}",
        rule.name,
        if rule.verdict == Verdict::Ok { "note".to_owned() } else { rule.verdict.to_string() },
        rule.reason
    );
    if rule.raised {
        say!("It blocks if that is to be hidden from you, done without asking you, or run by a client itself.");
    }
    for (heading, examples) in [("It matches", &rule.matches), ("It passes", &rule.passes)] {
        for example in examples {
            say!("\n{heading}:");
            example.iter().for_each(|(path, text)| say!("  {path}\n    | {}", text.replace('\n', "\n    | ")));
        }
    }
    Ok(0)
}

impl Outcome {
    fn verdict(&self) -> String {
        match &self.report {
            Some(report) if report.verdict == Verdict::Block || self.skill.is_ok() => report.verdict.to_string(),
            _ => "error".to_owned(),
        }
    }

    /// Why it could not be read, or not reviewed.
    pub fn errors(&self) -> impl Iterator<Item = String> {
        let failed = self.review.iter().filter(|(_, summary)| summary.error.is_some()).map(|(_, it)| it.to_string());
        self.skill.as_ref().err().map(Error::to_string).into_iter().chain(failed)
    }

    fn json(&self) -> Value {
        let skill = self.skill.as_ref().ok();
        json!({
            "path": self.path,
            "verdict": self.verdict(),
            "name": skill.map(|skill| &skill.name),
            "description": skill.map(|skill| &skill.description),
            "error": self.skill.as_ref().err().map(Error::to_string),
            "warnings": self.notes,
            "findings": self.report.iter().flat_map(|report| &report.findings).collect::<Vec<_>>(),
            "proposal": self.report.as_ref().map(|report| &report.proposal),
            "hosts": self.report.as_ref().map(|report| &report.hosts),
            "review": self.review.as_ref().map(|(_, summary)| summary),
        })
    }

    fn print(&self) {
        say!("{:5} {}", self.verdict(), one_line(&self.path, usize::MAX));
        if let Err(error) = &self.skill {
            say!("  {error}");
        }
        describe::notes(&self.notes).for_each(|line| say!("  {line}"));
        let Some(report) = &self.report else {
            return;
        };
        report.findings.iter().for_each(|finding| say!("  {}", describe::finding(finding)));
        self.review.iter().for_each(|(_, summary)| say!("  {summary}"));
        describe::manifest(&report.proposal).iter().for_each(|need| say!("  needs to {need}"));
    }
}
