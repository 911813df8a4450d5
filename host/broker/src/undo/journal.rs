//! One call's journal: lines of JSON, each written before the change that it tells of.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skillcell_format::SkillName;
use skillcell_library::{Error, durable};
use skillcell_policy::Effect;

pub(super) const FILE: &str = "journal.jsonl";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Line {
    Start {
        version: u32,
        skill: SkillName,
    },
    Step(Step),
    /// The step before this line did not happen after all.
    Failed,
    End(Marks),
    /// The step at this index has been taken back, by an undo that may not get to finish.
    Undone(usize),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Step {
    pub(super) effect: Effect,
    /// What was at the path that the effect replaces.
    pub(super) before: Earlier,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Earlier {
    Absent,
    /// `copy` is a file beside the journal.
    File {
        copy: String,
        mode: u32,
        owner: (u32, u32),
    },
    /// A file that this call wrote. An earlier step has what was there before that.
    Own {
        mode: u32,
    },
    Folder {
        mode: u32,
    },
    Link {
        target: PathBuf,
    },
    /// It was over the bound, or not a kind of file that can be copied.
    NotKept,
}

/// What was at each changed path when the call ended. A path that is left out was absent.
pub(super) type Marks = BTreeMap<PathBuf, String>;

pub(super) struct Journal {
    pub(super) skill: SkillName,
    pub(super) steps: Vec<Step>,
    /// `None` if the call was killed.
    pub(super) marks: Option<Marks>,
}

impl Journal {
    pub(super) fn read(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(FILE);
        let bytes = fs::read(&path).map_err(Error::at(&path))?;
        let damaged =
            || Error::Stored { path: path.clone(), cause: "this file is damaged; delete its folder".to_owned() };
        // A last line that a crash cut short tells of a change that was never made.
        let mut lines = bytes
            .split_inclusive(|&byte| byte == b'\n')
            .filter(|line| line.ends_with(b"\n"))
            .map(serde_json::from_slice);
        let Some(Ok(Line::Start { version, skill })) = lines.next() else {
            return Err(damaged());
        };
        durable::check_version(&path, version)?;
        let mut journal = Self { skill, steps: Vec::new(), marks: None };
        for line in lines {
            match line.map_err(|_| damaged())? {
                Line::Step(step) => journal.steps.push(step),
                Line::Failed => drop(journal.steps.pop()),
                Line::End(marks) => journal.marks = Some(marks),
                Line::Undone(index) if index < journal.steps.len() => drop(journal.steps.remove(index)),
                Line::Start { .. } | Line::Undone(_) => return Err(damaged()),
            }
        }
        Ok(journal)
    }

    pub(super) fn rewrite(&self, folder: &Path) -> Result<(), Error> {
        let start = Line::Start { version: durable::VERSION, skill: self.skill.clone() };
        let lines = [start]
            .into_iter()
            .chain(self.steps.iter().cloned().map(Line::Step))
            .chain(self.marks.clone().map(Line::End));
        let path = folder.join(FILE);
        durable::replace(
            &path,
            &lines.map(|line| line.encode()).collect::<io::Result<Vec<_>>>().map_err(Error::at(&path))?.concat(),
        )
    }

    /// Notes that a step has been taken back. The file must end in a whole line, as it does once rewritten.
    pub(super) fn note_undone(folder: &Path, index: usize) -> io::Result<()> {
        File::options().append(true).open(folder.join(FILE))?.write_all(&Line::Undone(index).encode()?)
    }

    /// A running call holds its journal's lock.
    pub(super) fn is_in_use(folder: &Path) -> bool {
        File::open(folder.join(FILE)).is_ok_and(|file| file.try_lock_shared().is_err())
    }
}

impl Line {
    pub(super) fn encode(&self) -> io::Result<Vec<u8>> {
        Ok([serde_json::to_vec(self)?, b"\n".to_vec()].concat())
    }
}

/// Gives the entries at and below `from` their names under `to`, as a rename does.
pub(super) fn move_entries<T>(entries: &mut BTreeMap<PathBuf, T>, from: &Path, to: &Path) {
    let below: Vec<_> = entries
        .range(from.to_owned()..)
        .map(|(path, _)| path)
        .take_while(|path| path.starts_with(from))
        .cloned()
        .collect();
    for path in below {
        let renamed = to.iter().chain(path.iter().skip(from.iter().count())).collect();
        if let Some(value) = entries.remove(&path) {
            entries.insert(renamed, value);
        }
    }
}
