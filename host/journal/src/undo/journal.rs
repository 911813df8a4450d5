//! One call's journal: lines of JSON, each written before the change that it tells of.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skillcell_format::SkillName;
use skillcell_library::{Error, StoredFormat, durable};
use skillcell_policy::Effect;

use super::step::Step;
use super::version_1;

pub(super) const FILE: &str = "journal.jsonl";

/// A migration is given an object with the journal's `lines` and the `folder` that it is in.
const FORMAT: StoredFormat = StoredFormat { migrations: &[version_1::migrate] };

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Line {
    Start {
        version: u32,
        skill: SkillName,
        workspace: Option<PathBuf>,
    },
    /// A change to the disk begins. Once it is made, these are the steps at these indexes.
    Begin(Vec<(usize, Step)>),
    /// The change that began last was made.
    Made,
    /// The change that began last was not made.
    Failed,
    /// The steps are about to be undone.
    Undoing(Undoing),
}

/// When and how a call was undone, which tells `redo` what to bring back.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Undoing {
    pub(super) micros: u64,
    pub(super) is_whole_session: bool,
}

/// What a journal's lines come to.
pub(super) struct Journal {
    pub(super) skill: SkillName,
    /// Version 1 did not record this.
    pub(super) workspace: Option<PathBuf>,
    pub(super) steps: Vec<Step>,
    /// A change that began and has no outcome: it is under way, or its process was killed.
    pub(super) pending: Vec<(usize, Step)>,
    pub(super) undoing: Option<Undoing>,
}

impl Journal {
    /// `None` if the folder has no journal, which a kill can bring about before anything has been changed.
    pub(super) fn read(folder: &Path) -> Result<Option<Self>, Error> {
        Ok(read_lines(folder)?.map(|stored| stored.journal))
    }

    fn new(skill: SkillName, workspace: Option<PathBuf>) -> Self {
        Self { skill, workspace, steps: Vec::new(), pending: Vec::new(), undoing: None }
    }

    fn apply(&mut self, line: Line) {
        match line {
            Line::Start { .. } => {}
            Line::Begin(steps) => self.pending = steps,
            Line::Made => {
                for (index, step) in std::mem::take(&mut self.pending) {
                    match self.steps.get_mut(index) {
                        Some(earlier) => *earlier = step,
                        None => self.steps.push(step),
                    }
                }
            }
            Line::Failed => self.pending.clear(),
            Line::Undoing(undoing) => self.undoing = Some(undoing),
        }
    }

    /// What the steps that are undone, or else those that are in force, did to files. The pending change counts.
    pub(super) fn effects(&self, are_undone: bool) -> Vec<Effect> {
        let new = self.pending.iter().filter(|(index, _)| *index >= self.steps.len()).map(|(_, step)| step);
        let chosen = self.steps.iter().chain(new).filter(|step| step.is_undone == are_undone && !step.is_void());
        distinct(chosen.map(|step| step.effect.clone()))
    }
}

/// The effects in their order, with each file's write only once.
pub(super) fn distinct(effects: impl IntoIterator<Item = Effect>) -> Vec<Effect> {
    let mut written = BTreeSet::new();
    let is_first = |effect: &Effect| !matches!(effect, Effect::Write { path } if !written.insert(path.clone()));
    effects.into_iter().filter(is_first).collect()
}

struct Stored {
    journal: Journal,
    /// Its lines in today's format, if the file has to be rewritten before it can be added to.
    rewritten: Option<Vec<u8>>,
}

fn read_lines(folder: &Path) -> Result<Option<Stored>, Error> {
    let path = folder.join(FILE);
    let bytes = match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        bytes => bytes.map_err(Error::at(&path))?,
    };
    let damaged = || Error::Stored { path: path.clone(), cause: "this file is damaged; delete its folder".to_owned() };
    // A last line that a crash cut short tells of a change that was never begun.
    let whole = bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
    let lines: Vec<Value> = whole.map(serde_json::from_slice).collect::<Result<_, _>>().map_err(|_| damaged())?;
    let Some(first) = lines.first() else {
        return Ok(None);
    };
    let version = first["start"]["version"].as_u64().and_then(|it| it.try_into().ok()).ok_or_else(damaged)?;
    let mut document = FORMAT.migrate(&path, version, json!({"folder": folder.to_str(), "lines": lines}))?;
    let lines: Vec<Line> = serde_json::from_value(document["lines"].take()).map_err(|_| damaged())?;
    let Some(Line::Start { skill, workspace, .. }) = lines.first() else {
        return Err(damaged());
    };
    let mut journal = Journal::new(skill.clone(), workspace.clone());
    let encoded = || lines.iter().map(Line::encode).collect::<io::Result<Vec<_>>>().map(|lines| lines.concat());
    let rewritten = (version != FORMAT.version() || !bytes.ends_with(b"\n")).then(encoded);
    let rewritten = rewritten.transpose().map_err(Error::at(&path))?;
    lines.into_iter().for_each(|line| journal.apply(line));
    Ok(Some(Stored { journal, rewritten }))
}

impl Line {
    fn encode(&self) -> io::Result<Vec<u8>> {
        Ok([serde_json::to_vec(self)?, b"\n".to_vec()].concat())
    }
}

/// A journal that this process adds to. The caller holds the lock on its folder.
pub(super) struct JournalWriter {
    file: File,
    pub(super) journal: Journal,
}

impl JournalWriter {
    pub(super) fn create(folder: &Path, skill: SkillName, workspace: &Path) -> io::Result<Self> {
        let (file, workspace) =
            (File::options().create_new(true).append(true).open(folder.join(FILE))?, Some(workspace.to_owned()));
        let mut writer = Self { file, journal: Journal::new(skill.clone(), workspace.clone()) };
        writer.write(Line::Start { version: FORMAT.version(), skill, workspace })?;
        Ok(writer)
    }

    pub(super) fn open(folder: &Path) -> Result<Option<Self>, Error> {
        let (Some(Stored { journal, rewritten }), path) = (read_lines(folder)?, folder.join(FILE)) else {
            return Ok(None);
        };
        rewritten.iter().try_for_each(|bytes| durable::replace(&path, bytes))?;
        Ok(Some(Self { file: File::options().append(true).open(&path).map_err(Error::at(&path))?, journal }))
    }

    /// Replaces the step at `index`, or adds one, with no change to the disk.
    pub(super) fn set_step(&mut self, index: usize, step: Step) -> io::Result<()> {
        self.write(Line::Begin(vec![(index, step)])).and_then(|()| self.write(Line::Made))
    }

    /// Dates the journal, to tell how long its call was at work.
    pub(super) fn touch(&self) -> io::Result<()> {
        self.file.set_modified(SystemTime::now())
    }

    pub(super) fn write(&mut self, line: Line) -> io::Result<()> {
        let length = self.file.metadata()?.len();
        // Half a line, on a full disk, would spoil the lines after it.
        self.file.write_all(&line.encode()?).inspect_err(|_| drop(self.file.set_len(length)))?;
        self.journal.apply(line);
        Ok(())
    }
}
