//! Records a running call's changes, each before it is made.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use skillcell_format::{Size, SkillName};
use skillcell_library::Error;
use skillcell_policy::{Effect, Limit};
use skillcell_sandbox::{Failure, FileChange};

use super::exchange::Manner;
use super::history::{History, OpenRecord, now};
use super::journal::{Journal, Line, Undoing};
use super::kept::{self, Keeping, Kept, SMALL_BYTES};
use super::mark::{FOLDER, HASHED_BYTES, IN_USE, mark};
use super::replay::Direction;
use super::step::{Step, StepKind};
use crate::{Session, new_id};

/// The journal of a running call. It touches the disk only once the call changes a file.
pub(crate) struct UndoRecorder {
    history: History,
    skill: SkillName,
    session: Session,
    call: String,
    record: Option<OpenRecord>,
    has_recovered: bool,
    /// How many more bytes of the user's files may be copied, and how many may be hashed as they are moved.
    room: u64,
    hash_room: u64,
    /// The last step on each file that the call wrote, and the version that it left. A further write can amend that.
    latest: BTreeMap<PathBuf, (usize, Option<FileVersion>)>,
    /// The files that the call made, and how many more bytes of those may be kept besides.
    own_files: BTreeSet<(u64, u64)>,
    own_room: u64,
    /// The files whose last step changes them in place, and has no mark yet.
    patched: BTreeSet<PathBuf>,
    appended: BTreeSet<PathBuf>,
    begun: Option<Begun>,
}

/// A change that is under way.
struct Begun {
    /// The file that it writes, and the index of the step that tells of that.
    written: Option<(PathBuf, usize)>,
    outcome: Outcome,
}

/// How the outcome of a change is recorded.
enum Outcome {
    /// By a line of the journal.
    Line,
    /// It continues an append. If it fails, this file of appended bytes is cut back to this length.
    Continued(File, u64),
    /// It changes a file in place, and its step holds however far it gets.
    Implied,
}

type FileVersion = (u64, u64, i64, i64);

fn version_of(path: &Path) -> Option<FileVersion> {
    path.symlink_metadata().ok().map(|found| (found.ino(), found.len(), found.mtime(), found.mtime_nsec()))
}

/// What becomes of a call's changes when it ends.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ending {
    /// They stay.
    Keep,
    /// They are undone, and `redo` can bring them back.
    RollBack,
    /// They are undone and forgotten.
    Discard,
}

impl Ending {
    /// Half of a job is worse than none, so a call that the host had to stop leaves no change behind.
    pub(crate) fn after<T>(result: &Result<T, Failure>, is_made_again: bool) -> Self {
        match result {
            Err(Failure::Limit(Limit::Disk)) => Self::Discard,
            Err(Failure::Conflict { .. }) if is_made_again => Self::Discard,
            Err(Failure::Limit(_) | Failure::NotSaved { .. } | Failure::Conflict { .. }) => Self::RollBack,
            _ => Self::Keep,
        }
    }
}

/// How a call left the user's files.
#[derive(Default)]
pub(crate) struct Recorded {
    /// Its changes that are in force.
    pub(crate) in_force: Vec<Effect>,
    /// Its changes that were rolled back, or that it had not finished.
    pub(crate) taken_back: Vec<Effect>,
    /// The files whose earlier content is gone.
    pub(crate) not_kept: Vec<PathBuf>,
}

impl UndoRecorder {
    pub(crate) fn new(history: &History, skill: &SkillName, session: &Session, call: &str) -> Self {
        Self {
            history: history.clone(),
            skill: skill.clone(),
            session: session.clone(),
            call: call.to_owned(),
            record: None,
            has_recovered: false,
            room: history.bounds.call.0,
            hash_room: HASHED_BYTES,
            latest: BTreeMap::new(),
            own_files: BTreeSet::new(),
            own_room: 0,
            patched: BTreeSet::new(),
            appended: BTreeSet::new(),
            begun: None,
        }
    }

    /// The same for a call that may write this many bytes. As much of its own content is kept as it replaces that.
    pub(crate) fn writing(self, Size(own_room): Size) -> Self {
        Self { own_room, ..self }
    }

    /// Waits for the lock under which files are changed. The first time, it also clears up after killed calls.
    pub(crate) fn lock_files(&mut self) -> io::Result<File> {
        let lock = self.history.lock_files().map_err(io::Error::other)?;
        if !std::mem::replace(&mut self.has_recovered, true) {
            self.history.recover().map_err(io::Error::other)?;
        }
        Ok(lock)
    }

    /// Whether what is at `path` could be kept if it were replaced now.
    pub(crate) fn can_keep(&self, path: &Path) -> bool {
        let Some(found) = path.symlink_metadata().ok().filter(|found| !found.is_dir() && !found.is_symlink()) else {
            return true;
        };
        match self.is_own(&found) {
            true => found.len() <= self.own_room.max(self.room),
            false => (found.is_file() && found.len() <= self.room) || kept::can_link(path, &found, &self.history.state),
        }
    }

    fn is_own(&self, found: &fs::Metadata) -> bool {
        self.own_files.contains(&(found.dev(), found.ino()))
    }

    /// Records how to take `change` back. Returns false, and records nothing, if that is impossible and not `may_lose`.
    pub(crate) fn begin(&mut self, change: FileChange, may_lose: bool) -> io::Result<bool> {
        if let FileChange::Patch { path, .. } = change {
            return self.begin_patch(path, may_lose);
        }
        change.paths().into_iter().try_for_each(|root| self.finish_patches(root))?;
        let next = self.record.as_ref().map_or(0, |record| record.writer.journal.steps.len());
        let steps = match change {
            FileChange::Patch { .. } | FileChange::Entry(Effect::Touch { .. }) => return Ok(true),
            FileChange::Append { path, bytes } => return self.begin_append(path, bytes).map(|()| true),
            FileChange::Create { path } => {
                let created = Step::new(Effect::Write { path: path.to_owned() }, StepKind::Exchange, Kept::Nothing);
                vec![(next, Step { mark: Some(skillcell_format::sha256(b"")), ..created })]
            }
            FileChange::Replace { path, content, mode, in_place } => {
                vec![self.write_step(path, content, mode, !in_place)?]
            }
            FileChange::Entry(effect) => self.entry_steps(effect, next)?,
        };
        if !may_lose && steps.iter().any(|(index, step)| *index == next && step.kept == Kept::Lost) {
            return Ok(false);
        }
        let written = steps.first().filter(|(_, step)| matches!(step.effect, Effect::Write { .. }) && !step.is_void());
        let written = written.map(|(index, step)| (step.path().to_owned(), *index));
        self.record()?.writer.write(Line::Begin(steps))?;
        self.begun = Some(Begun { written, outcome: Outcome::Line });
        Ok(true)
    }

    /// The step by which `path` gets the bytes of the file `content`.
    fn write_step(&mut self, path: &Path, content: &Path, mode: u32, can_link: bool) -> io::Result<(usize, Step)> {
        let (mark, mode) = (mark(content, &mut { u64::MAX })?, Some(mode));
        let (index, step) = match self.own_write(path) {
            Some(own) => own,
            None => {
                let kept = self.keep(path, can_link, false)?;
                let step = Step::new(Effect::Write { path: path.to_owned() }, StepKind::Exchange, kept);
                (self.record()?.writer.journal.steps.len(), step)
            }
        };
        Ok((index, Step { mark, mode, ..step }))
    }

    fn entry_steps(&mut self, effect: &Effect, next: usize) -> io::Result<Vec<(usize, Step)>> {
        let new = |kind, kept| Step::new(effect.clone(), kind, kept);
        let created = |own: &(usize, Step)| own.1.kept == Kept::Nothing;
        let steps = match effect {
            Effect::Delete { path } => match self.own_write(path).filter(created).or_else(|| self.own_folder(path)) {
                Some((index, step)) => vec![(index, step.voided())],
                None => vec![(next, new(StepKind::Exchange, self.keep(path, true, true)?))],
            },
            // Saving by way of a temporary file is one write of the file saved.
            Effect::Move { from, to } => match self.own_write(from).filter(|own| created(own) && !to.is_dir()) {
                Some((index, step)) => {
                    let mode = from.symlink_metadata()?.mode() & 0o777;
                    vec![self.write_step(to, from, mode, true)?, (index, step.voided())]
                }
                None => {
                    let kind = StepKind::Move { moved: mark(from, &mut self.hash_room)? };
                    vec![(next, new(kind, self.keep(to, true, false)?))]
                }
            },
            Effect::SetMode { path, mode } => match self.own_write(path) {
                Some((index, step)) => return Ok(vec![(index, Step { mode: Some(*mode), ..step })]),
                None => {
                    let kind = StepKind::Mode { other: path.symlink_metadata()?.mode() & 0o7777 };
                    vec![(next, Step { mode: Some(*mode), ..new(kind, Kept::Nothing) })]
                }
            },
            _ => vec![(next, Step { mark: Some(FOLDER.to_owned()), ..new(StepKind::Exchange, Kept::Nothing) })],
        };
        // No step from before this one may be amended if it is at or below one of these paths.
        for root in effect.paths() {
            let below = self.latest.range(root.to_owned()..).take_while(|(path, _)| path.starts_with(root));
            for path in below.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
                self.latest.remove(&path);
            }
        }
        Ok(steps)
    }

    /// However often a file is changed in place, it gets one step, whose mark is taken when the call is done with it.
    fn begin_patch(&mut self, path: &Path, may_lose: bool) -> io::Result<bool> {
        let index = match self.own_write(path) {
            Some((index, _)) if self.patched.contains(path) => index,
            own => {
                self.finish_patches(path)?;
                let (index, step) = match own {
                    Some(own) => own,
                    None => {
                        let kept = self.keep(path, false, false)?;
                        if kept == Kept::Lost && !may_lose {
                            return Ok(false);
                        }
                        let (effect, mode) = (Effect::Write { path: path.to_owned() }, kept.mode());
                        (
                            self.record()?.writer.journal.steps.len(),
                            Step { mode, ..Step::new(effect, StepKind::Exchange, kept) },
                        )
                    }
                };
                self.record()?.writer.set_step(index, Step { mark: Some(IN_USE.to_owned()), ..step })?;
                self.patched.insert(path.to_owned());
                index
            }
        };
        self.record()?.writer.touch()?;
        self.begun = Some(Begun { written: Some((path.to_owned(), index)), outcome: Outcome::Implied });
        Ok(true)
    }

    /// Marks the files at or below `root` that have been changed in place.
    fn finish_patches(&mut self, root: &Path) -> io::Result<()> {
        for path in self.patched.extract_if(.., |path| path.starts_with(root)).collect::<Vec<_>>() {
            if let Some(&(index, left)) = self.latest.get(&path) {
                self.record()?.mark_patched(index, left == version_of(&path))?;
            }
        }
        Ok(())
    }

    /// The step that created the folder at `path`, if all that has happened in that folder since has come to nothing.
    fn own_folder(&self, path: &Path) -> Option<(usize, Step)> {
        let is_related = |other: &&Path| other.starts_with(path) || path.starts_with(other);
        let steps = self.record.as_ref().filter(|_| path.is_dir())?.writer.journal.steps.iter().enumerate();
        let (index, last) =
            steps.rev().find(|(_, step)| !step.is_void() && step.effect.paths().iter().any(is_related))?;
        matches!(&last.effect, Effect::CreateFolder { path: made } if made == path).then(|| (index, last.clone()))
    }

    fn begin_append(&mut self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let folder = self.record()?.name.folder.clone();
        if let Some((index, Step { kind: StepKind::Append { added, .. }, .. })) = self.latest_step(path) {
            let mut added = File::options().append(true).open(folder.join(added))?;
            let length = added.metadata()?.len();
            added.write_all(bytes).inspect_err(|_| drop(added.set_len(length)))?;
            self.begun =
                Some(Begun { written: Some((path.to_owned(), index)), outcome: Outcome::Continued(added, length) });
            return Ok(());
        }
        let (found, added) = (path.symlink_metadata()?, new_id());
        let is_worth_copying =
            found.len() <= SMALL_BYTES && !self.is_own(&found) && self.appended.insert(path.to_owned());
        let kept = if is_worth_copying { self.keep(path, false, false)? } else { Kept::Lost };
        fs::write(folder.join(&added), bytes)?;
        let kind = StepKind::Append { length: found.len(), added };
        let writer = &mut self.record()?.writer;
        let index = writer.journal.steps.len();
        writer.write(Line::Begin(vec![(index, Step::new(Effect::Write { path: path.to_owned() }, kind, kept))]))?;
        self.begun = Some(Begun { written: Some((path.to_owned(), index)), outcome: Outcome::Line });
        Ok(())
    }

    /// Records whether the change that began last was made.
    pub(crate) fn end(&mut self, is_made: bool) -> io::Result<()> {
        let Some(Begun { written, outcome }) = self.begun.take() else {
            return Ok(());
        };
        let is_patch = matches!(outcome, Outcome::Implied);
        match outcome {
            Outcome::Continued(added, length) if !is_made => added.set_len(length)?,
            Outcome::Continued(..) | Outcome::Implied => {}
            Outcome::Line if is_made => self.record()?.end_change(true)?,
            // A file that is rewritten in place can be left half changed.
            Outcome::Line => self.record()?.recover()?,
        }
        if let Some((path, index)) = written.filter(|_| is_made || is_patch) {
            if !is_patch && self.record()?.writer.journal.steps[index].kind == StepKind::Exchange {
                self.own_files.extend(path.symlink_metadata().ok().map(|found| (found.dev(), found.ino())));
            }
            self.latest.insert(path.clone(), (index, version_of(&path)));
        }
        Ok(())
    }

    /// Keeps a draft that never took its file's place, as a write that has been undone.
    pub(crate) fn keep_unfinished(&mut self, path: &Path, content: &Path, mode: u32) -> io::Result<()> {
        let _lock = self.lock_files()?;
        let (record, keeping) = (self.record()?, Keeping { can_link: false, prefers_link: false, room: u64::MAX });
        let Kept::File { copy, owner, .. } = Kept::keep(content, &record.name.folder, keeping)? else {
            return Ok(());
        };
        let present = path.symlink_metadata().ok();
        let owner = present.as_ref().map_or(owner, |found| (found.uid(), found.gid()));
        let kept = Kept::File { copy, mode, owner, is_original: false };
        let step = Step {
            is_undone: true,
            mark: mark(path, &mut { HASHED_BYTES })?,
            mode: present.map(|found| found.mode() & 0o777),
            ..Step::new(Effect::Write { path: path.to_owned() }, StepKind::Exchange, kept)
        };
        record.writer.set_step(record.writer.journal.steps.len(), step)
    }

    /// Notes changes that cannot be undone, so that `undo` can name them.
    pub(crate) fn note_lasting(&mut self, effects: Vec<Effect>) -> Result<(), Error> {
        let state = self.history.state.clone();
        let noted = self.lock_files().and_then(|_lock| self.record()?.writer.write(Line::Lasting(effects)));
        noted.map_err(Error::at(&state))
    }

    /// Closes the record, and prunes older ones.
    pub(crate) fn finish(&mut self, ending: Ending) -> Result<Recorded, Error> {
        self.finish_patches(Path::new("/")).map_err(Error::at(&self.history.state))?;
        let Some(mut record) = self.record.take() else {
            return Ok(Recorded::default());
        };
        let folder = record.name.folder.clone();
        let is_lost = |step: &&Step| step.kept == Kept::Lost && !matches!(step.kind, StepKind::Append { .. });
        let lost: Vec<Step> = record.writer.journal.steps.iter().filter(is_lost).cloned().collect();
        if ending != Ending::Keep {
            let manner = Manner { force: false, keeps: ending == Ending::RollBack };
            record.replay(Direction::Undo, manner).map_err(Error::at(&folder))?;
        }
        let journal = &record.writer.journal;
        let (mut in_force, taken_back) = (journal.effects(false), journal.effects(true));
        in_force.extend(lost.iter().filter(|step| step.kind == StepKind::Exchange).map(|step| step.effect.clone()));
        let last_lines = if ending == Ending::Discard {
            let undone = journal.steps.iter().enumerate().filter(|(_, step)| step.is_undone);
            vec![Line::Begin(undone.map(|(index, step)| (index, step.voided())).collect()), Line::Made]
        } else {
            let undoing = Undoing { micros: now(), is_whole_session: false };
            Vec::from_iter((!taken_back.is_empty()).then_some(Line::Undoing(undoing)))
        };
        last_lines.into_iter().try_for_each(|line| record.writer.write(line)).map_err(Error::at(&folder))?;
        let _lock = self.history.lock_files()?;
        record.close()?;
        self.history.prune()?;
        Ok(Recorded { in_force, taken_back, not_kept: lost.iter().map(|step| step.path().to_owned()).collect() })
    }

    /// The files that hold what was at `path` before this call, or an earlier one of its session, replaced or moved it.
    pub(crate) fn earlier_contents(&self, path: &Path) -> Result<Vec<PathBuf>, Error> {
        let mut contents = Vec::new();
        for record in self.history.records()?.iter().filter(|record| record.session == self.session.id()) {
            let steps = Journal::read(&record.folder)?.map(|journal| journal.steps).unwrap_or_default();
            let mut names = vec![path.to_owned()];
            for step in steps.iter().filter(|step| !step.is_undone) {
                if names.iter().any(|name| name == step.path()) {
                    contents.extend(step.kept.file().map(|file| record.folder.join(file)));
                }
                if let Effect::Move { from, to } = &step.effect {
                    let moved =
                        names.iter().filter_map(|name| Some(to.iter().chain(name.strip_prefix(from).ok()?).collect()));
                    names.extend(moved.filter(|name| !names.contains(name)).collect::<Vec<PathBuf>>());
                }
            }
            contents.extend(names.into_iter().skip(1));
        }
        Ok(contents)
    }

    /// The call's last step on `path`, if the file is still as that step left it.
    fn latest_step(&self, path: &Path) -> Option<(usize, Step)> {
        let (index, _) = self.latest.get(path).filter(|(_, left)| *left == version_of(path))?;
        Some((*index, self.record.as_ref()?.writer.journal.steps.get(*index)?.clone()))
    }

    /// The same, if that step wrote the whole file.
    fn own_write(&self, path: &Path) -> Option<(usize, Step)> {
        self.latest_step(path).filter(|(_, step)| step.kind == StepKind::Exchange)
    }

    fn keep(&mut self, path: &Path, can_link: bool, prefers_link: bool) -> io::Result<Kept> {
        let found = path.symlink_metadata().ok();
        let (bytes, is_own) = found.map_or((0, false), |found| (found.len(), self.is_own(&found)));
        let (folder, has_own_room) = (self.record()?.name.folder.clone(), is_own && bytes <= self.own_room);
        let room = if has_own_room { &mut self.own_room } else { &mut self.room };
        // A second name for one of the user's files takes no more room, but a guest can make files without end.
        let can_link = can_link && (!is_own || bytes <= *room);
        let kept = Kept::keep(path, &folder, Keeping { can_link, prefers_link, room: *room })?;
        if matches!(kept, Kept::File { is_original, .. } if is_own || !is_original) {
            *room = room.saturating_sub(bytes);
        }
        Ok(kept)
    }

    fn record(&mut self) -> io::Result<&mut OpenRecord> {
        let Self { history, skill, session, call, .. } = self;
        Ok(match &mut self.record {
            Some(record) => record,
            none => none.insert(history.create(skill, session.workspace(), session.id(), call)?),
        })
    }
}
