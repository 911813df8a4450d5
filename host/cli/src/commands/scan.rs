//! `skillcell scan`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use serde_json::{Value, json};
use skillcell_format::{Error, Skill, Tree};
use skillcell_scanner::{Report, Verdict};

use crate::{describe, terminal};

#[derive(Args)]
#[command(
    after_help = "Exits with 1 if any skill is blocked, else with 2 if any could not be read.\n\nExample:\n  skillcell scan skills/* --format jsonl"
)]
pub struct Scan {
    /// Skill folders or archives, or folders that hold many skills
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// How to print the reports
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Jsonl,
}

struct Outcome {
    path: String,
    /// A skill that does not load is still scanned, since another client may load it.
    report: Option<Report>,
    skill: Result<Skill, Error>,
}

impl Scan {
    pub fn run(self) -> Result<u8> {
        let (mut blocked, mut unread, mut all) = (false, false, Vec::new());
        for outcome in self.paths.iter().flat_map(|path| scan(path)) {
            blocked |= outcome.verdict() == "block";
            unread |= outcome.verdict() == "error";
            match self.format {
                Format::Text => outcome.print(),
                Format::Json => all.push(outcome.json()),
                Format::Jsonl => terminal::write_json(&outcome.json())?,
            }
        }
        if self.format == Format::Json {
            terminal::write_json(&all)?;
        }
        Ok(if blocked { 1 } else { 2 * u8::from(unread) })
    }
}

fn scan(path: &Path) -> Vec<Outcome> {
    let unread = |path: &Path, error| Outcome { path: path.display().to_string(), report: None, skill: Err(error) };
    let tree = match Tree::open(path) {
        Ok(tree) => tree,
        Err(error) => return vec![unread(path, error)],
    };
    let mut folders = tree.skill_folders("");
    if folders.is_empty() {
        folders.push(String::new());
    }
    let scan_one = |folder: &String| {
        let path = if folders.len() == 1 { path.to_owned() } else { path.join(folder) };
        match tree.package(folder).map(skillcell_scanner::scan) {
            Ok(scanned) => Outcome {
                path: path.display().to_string(),
                skill: Skill::read(scanned.package()),
                report: Some(scanned.report().clone()),
            },
            Err(error) => unread(&path, error),
        }
    };
    folders.iter().map(scan_one).collect()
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
        say!("{:5} {}", self.verdict(), self.path);
        if let Err(error) = &self.skill {
            say!("  {error}");
        }
        for finding in self.report.iter().flat_map(|report| &report.findings) {
            say!("  {}", describe::finding(finding));
        }
    }
}
