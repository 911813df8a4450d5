//! `skillcell scan`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use serde_json::{Value, json};
use skillcell_format::{Error, Skill, Tree};
use skillcell_library::Accepted;
use skillcell_scanner::{Report, Verdict, rules, sarif};

use crate::describe;
use crate::terminal::{self, one_line};

/// As much as the readable report shows.
const SHORTEST_ID: usize = 12;

#[derive(Args)]
#[command(after_help = "Exits with 1 if any skill is blocked, else with 2 if any could not be read.\n\n\
    Examples:\n  skillcell scan skills/* --format jsonl\n  skillcell scan --explain download-run")]
pub struct Scan {
    /// Skill folders or archives, or folders that hold many skills
    #[arg(required_unless_present = "explain")]
    paths: Vec<PathBuf>,
    /// How to print the reports
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Say what a rule is for, with examples
    #[arg(long, value_name = "RULE", conflicts_with_all = ["paths", "format", "accept"])]
    explain: Option<String>,
    /// Accept the finding of this id, until any file of its skill changes (repeatable)
    #[arg(long, value_name = "ID")]
    accept: Vec<String>,
    /// Keep accepted findings in this file, in place of your own list
    #[arg(long, value_name = "FILE")]
    accepted: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Jsonl,
    Sarif,
}

struct Outcome {
    path: String,
    /// The skill's folder, which is below `path` if that wraps just one.
    folder: String,
    /// A skill that does not load is still scanned, since another client may load it.
    report: Option<Report>,
    skill: Result<Skill, Error>,
}

impl Scan {
    pub fn run(self) -> Result<u8> {
        if let Some(rule) = &self.explain {
            return explain(rule);
        }
        let mut accepted = self.accepted.as_deref().map_or_else(Accepted::from_environment, Accepted::open)?;
        // It is drawn only on a terminal, and is cleared when it is dropped.
        let bar = if self.paths.len() > 20 { ProgressBar::new(self.paths.len() as u64) } else { ProgressBar::hidden() };
        bar.set_style(ProgressStyle::with_template("scanned {pos} of {len}")?);
        let scanned = self.paths.par_iter().map(|path| scan(path)).inspect(move |_| bar.inc(1));
        let mut outcomes: Vec<_> = scanned.flatten().collect();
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
                    .filter_map(|outcome| Some(format!("{}: {}", outcome.path, outcome.skill.as_ref().err()?)));
                terminal::write_json(&sarif(reports, &errors.collect::<Vec<_>>()))?;
            }
        }
        let has = |verdict| outcomes.iter().any(|outcome| outcome.verdict() == verdict);
        Ok(if has("block") { 1 } else { 2 * u8::from(has("error")) })
    }
}

#[tracing::instrument]
fn scan(path: &Path) -> Vec<Outcome> {
    let unread = |path: &Path, error| Outcome {
        path: path.display().to_string(),
        folder: String::new(),
        report: None,
        skill: Err(error),
    };
    let tree = match Tree::open(path) {
        Ok(tree) => tree,
        Err(error) => return vec![unread(path, error)],
    };
    let mut folders = tree.skill_folders("");
    if folders.is_empty() {
        folders.push(String::new());
    }
    let scan_one = |folder: &String| {
        let shown = if folders.len() == 1 { path.to_owned() } else { path.join(folder) };
        match tree.package(folder).map(skillcell_scanner::scan) {
            Ok(scanned) => {
                let skill = Skill::read(scanned.package());
                // Only the findings are shown, and a large repository has millions of behaviours.
                let report = Report { behaviours: Vec::new(), ..scanned.into_report() };
                Outcome {
                    path: shown.display().to_string(),
                    folder: path.join(folder).display().to_string(),
                    skill,
                    report: Some(report),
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

    fn json(&self) -> Value {
        let skill = self.skill.as_ref().ok();
        json!({
            "path": self.path,
            "verdict": self.verdict(),
            "name": skill.map(|skill| &skill.name),
            "description": skill.map(|skill| &skill.description),
            "error": self.skill.as_ref().err().map(Error::to_string),
            "findings": self.report.iter().flat_map(|report| &report.findings).collect::<Vec<_>>(),
            "proposal": self.report.as_ref().map(|report| &report.proposal),
        })
    }

    fn print(&self) {
        say!("{:5} {}", self.verdict(), one_line(&self.path, usize::MAX));
        if let Err(error) = &self.skill {
            say!("  {error}");
        }
        let Some(report) = &self.report else {
            return;
        };
        report.findings.iter().for_each(|finding| say!("  {}", describe::finding(finding)));
        describe::manifest(&report.proposal).iter().for_each(|need| say!("  needs to {need}"));
    }
}
