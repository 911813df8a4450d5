//! Migrates a journal from version 1, which had marks only for how the whole call left each path.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use skillcell_format::SkillName;
use skillcell_policy::Effect;

use super::journal::Line;
use super::kept::Kept;
use super::mark::UNKNOWN;
use super::step::{Step, StepKind};

#[derive(Deserialize)]
struct Document {
    folder: PathBuf,
    lines: Vec<OldLine>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OldLine {
    Start { skill: SkillName },
    Step { effect: Effect, before: Earlier },
    Failed,
    End(BTreeMap<PathBuf, String>),
    Undone(usize),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Earlier {
    Absent,
    File {
        copy: String,
        mode: u32,
        owner: (u32, u32),
    },
    /// A file that the same call had written. An earlier step has what was there before that.
    Own {
        mode: u32,
    },
    Folder {
        mode: u32,
    },
    Link {
        target: PathBuf,
    },
    NotKept,
}

/// What is at a path once the later steps have been undone.
enum Expected {
    Mark(String),
    Restored(Kept),
}

pub(super) fn migrate(document: &mut Value) -> Result<(), String> {
    let Document { folder, lines } = Document::deserialize(&*document).map_err(|error| error.to_string())?;
    let (mut skill, mut old_steps, mut end) = (None, Vec::new(), None);
    for line in lines {
        match line {
            OldLine::Start { skill: name } => skill = Some(name),
            OldLine::Step { effect, before } => old_steps.push((effect, Kept::from(before))),
            OldLine::Failed => drop(old_steps.pop()),
            OldLine::End(marks) => end = Some(marks),
            OldLine::Undone(index) if index < old_steps.len() => drop(old_steps.remove(index)),
            OldLine::Undone(_) => return Err("it undoes a step that it does not have".to_owned()),
        }
    }
    let was_killed = end.is_none();
    let mut expected: BTreeMap<_, _> = end.into_iter().flatten().map(|(at, mark)| (at, Expected::Mark(mark))).collect();
    let mut steps = Vec::new();
    for (effect, kept) in old_steps.into_iter().rev() {
        let mut step = Step { mode: kept.mode(), ..Step::new(effect, StepKind::Exchange, kept) };
        let mark = match expected.get(step.path()) {
            _ if was_killed => Some(UNKNOWN.to_owned()),
            Some(Expected::Mark(mark)) => Some(mark.clone()),
            Some(Expected::Restored(kept)) => kept.mark(&folder).map_err(|error| error.to_string())?,
            None => None,
        };
        if let Effect::Move { from, to } = &step.effect {
            move_entries(&mut expected, to, from);
            step.kind = StepKind::Move { moved: mark };
        } else {
            step.mark = mark;
        }
        expected.insert(step.path().to_owned(), Expected::Restored(step.kept.clone()));
        steps.push(step);
    }
    let start = Line::Start { version: 2, skill: skill.ok_or("it has no start")?, workspace: None };
    document["lines"] = json!([start, Line::Begin(steps.into_iter().rev().enumerate().collect()), Line::Made]);
    Ok(())
}

impl From<Earlier> for Kept {
    fn from(earlier: Earlier) -> Self {
        match earlier {
            Earlier::Absent => Self::Nothing,
            Earlier::File { copy, mode, owner } => Self::File { copy, mode, owner, is_original: false },
            Earlier::Own { mode } => Self::Empty { mode },
            Earlier::Folder { mode } => Self::Folder { mode },
            Earlier::Link { target } => Self::Link { target },
            Earlier::NotKept => Self::Lost,
        }
    }
}

/// Gives the entries at and below `from` their names under `to`, as a rename does.
fn move_entries(entries: &mut BTreeMap<PathBuf, Expected>, from: &Path, to: &Path) {
    let below: Vec<_> = entries.extract_if(from.to_owned().., |path, _| path.starts_with(from)).collect();
    let renamed = |path: PathBuf| to.iter().chain(path.iter().skip(from.iter().count())).collect();
    entries.extend(below.into_iter().map(|(path, expected)| (renamed(path), expected)));
}
