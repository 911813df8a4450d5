//! Records a running call's changes, each before it is made.

mod ending;
mod steps;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub use ending::{Ending, Recorded};
use skillcell_format::{Size, SkillName};
use skillcell_library::Error;
use skillcell_policy::Effect;

use self::steps::Begun;
use super::history::{OpenRecord, UndoHistory};
use super::journal::Journal;
use super::kept::{self, Keeping, Kept};
use super::mark::HASHED_BYTES;

/// The journal of a running call. It touches the disk only once the call changes a file.
pub struct UndoRecorder {
    history: UndoHistory,
    skill: SkillName,
    workspace: PathBuf,
    session: String,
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

type FileVersion = (u64, u64, i64, i64);

fn version_of(path: &Path) -> Option<FileVersion> {
    path.symlink_metadata().ok().map(|found| (found.ino(), found.len(), found.mtime(), found.mtime_nsec()))
}

impl UndoRecorder {
    /// The recorder of the call named `call`, which `skill` makes in the session named `session`.
    pub fn new(history: &UndoHistory, skill: &SkillName, workspace: &Path, session: &str, call: &str) -> Self {
        Self {
            history: history.clone(),
            skill: skill.clone(),
            workspace: workspace.to_owned(),
            session: session.to_owned(),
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

    /// Sets how many bytes the call may write. Up to that much of the call's own content is kept when it replaces it.
    pub fn writing(self, Size(own_room): Size) -> Self {
        Self { own_room, ..self }
    }

    /// Waits for the lock under which files are changed. The first time, it also clears up after killed calls.
    pub fn lock_files(&mut self) -> io::Result<File> {
        let lock = self.history.lock_files().map_err(io::Error::other)?;
        if !std::mem::replace(&mut self.has_recovered, true) {
            self.history.recover().map_err(io::Error::other)?;
        }
        Ok(lock)
    }

    /// Whether what is at `path` could be kept if it were replaced now.
    pub fn can_keep(&self, path: &Path) -> bool {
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

    /// The files that hold what was at `path` before this call, or an earlier one of its session, replaced or moved it.
    pub fn earlier_contents(&self, path: &Path) -> Result<Vec<PathBuf>, Error> {
        let mut contents = Vec::new();
        for record in self.history.records()?.iter().filter(|record| record.session == self.session) {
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
        let Self { history, skill, workspace, session, call, .. } = self;
        Ok(match &mut self.record {
            Some(record) => record,
            none => none.insert(history.create(skill, workspace, session, call)?),
        })
    }
}
