//! The folder of records: one for each recent call that changed files, with its journal and what it replaced.
//!
//! A record's name is `<time>-<session>-<call>`. When nothing more is being done to it, its sizes are added to that,
//! so pruning reads only names. A record without sizes that no process has locked was left by a kill.
//! An empty file, `pruned.<session>`, says that a session has lost its earlier calls.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::Deserialize;
use skillcell_format::{Size, SkillName, Span};
use skillcell_library::{Error, durable};
use skillcell_policy::Effect;

use super::journal::{self, JournalWriter};
use super::kept::{Kept, SMALL_BYTES};
use crate::AuditLog;

const MAX_CALLS: usize = 1000;

/// For this long, large files that were removed do not count towards the total. Keeping them took no more room.
const GRACE_MICROS: u64 = 24 * 3600 * 1_000_000;

/// How much earlier content is kept.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UndoBounds {
    pub(super) call: Size,
    total: Size,
    age: Span,
}

impl Default for UndoBounds {
    fn default() -> Self {
        Self { call: Size::mib(256), total: Size::mib(1024), age: Span::secs(14 * 24 * 3600) }
    }
}

/// The calls whose changes to files can be undone or redone.
#[derive(Clone, Debug)]
pub struct UndoHistory {
    pub(super) state: PathBuf,
    pub(super) bounds: UndoBounds,
    pub(super) audit: Arc<AuditLog>,
}

/// A record, as far as its name tells.
#[derive(Clone, Debug)]
pub(super) struct RecordName {
    pub(super) folder: PathBuf,
    pub(super) micros: u64,
    pub(super) session: String,
    pub(super) call: String,
    /// The bytes that it takes, and apart from those the bytes of large files that were removed.
    sizes: Option<(u64, u64)>,
}

/// A record that this process has locked, and may change.
pub(super) struct OpenRecord {
    pub(super) name: RecordName,
    pub(super) writer: JournalWriter,
    pub(super) history: UndoHistory,
    _lock: File,
}

pub(super) fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros().try_into().unwrap_or(u64::MAX)
}

/// Whether this part of a record's name has the form of a session's or a call's id.
fn is_id(part: &str) -> bool {
    part.len() == 12 && part.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The name that a call's new file has in its folder until it is complete.
pub fn spare_name(call: &str) -> String {
    format!(".skillcell-{call}.tmp")
}

impl RecordName {
    pub(super) fn is_closed(&self) -> bool {
        self.sizes.is_some()
    }

    /// `None` if a running call or an undo has the lock.
    fn try_lock(&self) -> io::Result<Option<File>> {
        let folder = File::open(&self.folder)?;
        match folder.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            locked => Ok(locked.map(|()| Some(folder))?),
        }
    }

    pub(super) fn is_in_use(&self) -> bool {
        matches!(self.try_lock(), Ok(None))
    }

    fn rename(&mut self, sizes: Option<(u64, u64)>) -> io::Result<()> {
        let suffix = sizes.map(|(bytes, removed)| format!("-{bytes}-{removed}")).unwrap_or_default();
        let folder = self.folder.with_file_name(format!("{:020}-{}-{}{suffix}", self.micros, self.session, self.call));
        fs::rename(&self.folder, &folder)?;
        (self.folder, self.sizes) = (folder, sizes);
        Ok(())
    }

    /// Takes the name away first, so that a kill leaves no half of a record.
    pub(super) fn remove(&self) -> Result<(), Error> {
        let doomed = self.folder.with_file_name(format!("removed.{}", self.call));
        fs::rename(&self.folder, &doomed).map_err(Error::at(&self.folder))?;
        durable::remove(&doomed)
    }
}

impl UndoHistory {
    /// The history in the folder `state`. Each undo and redo goes into `audit`.
    pub fn new(state: &Path, bounds: UndoBounds, audit: Arc<AuditLog>) -> Self {
        Self { state: state.to_owned(), bounds, audit }
    }

    fn root(&self) -> PathBuf {
        self.state.join("undo")
    }

    /// Waits for the lock under which one of the user's files is changed, or a record is made, renamed or removed.
    pub(super) fn lock_files(&self) -> Result<File, Error> {
        durable::lock(&self.state.join("files.lock"))
    }

    /// Newest first.
    pub(super) fn records(&self) -> Result<Vec<RecordName>, Error> {
        let root = self.root();
        let parse = |name: &String| {
            let parts: Vec<_> = name.split('-').collect();
            // A session's id can have a word before it, as in `pool-4e57819183ee`.
            let has_word = matches!(parts[..], [_, word, id, call, ..] if !is_id(word) && is_id(id) && is_id(call));
            let (session, rest) = parts[1..].split_at_checked(1 + usize::from(has_word))?;
            let (micros, session, call) = (parts[0].parse().ok()?, session.join("-"), (*rest.first()?).to_owned());
            let mut sizes = rest[1..].iter().filter_map(|bytes| bytes.parse().ok());
            let sizes = sizes.next().map(|bytes| (bytes, sizes.next().unwrap_or(0)));
            Some(RecordName { folder: root.join(name), micros, session, call, sizes })
        };
        Ok(durable::names(&root)?.iter().rev().filter_map(parse).collect())
    }

    /// Starts a record. The caller holds the lock on files.
    pub(super) fn create(
        &self,
        skill: &SkillName,
        workspace: &Path,
        session: &str,
        call: &str,
    ) -> io::Result<OpenRecord> {
        let micros = now();
        let folder = self.root().join(format!("{micros:020}-{session}-{call}"));
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let lock = File::open(&folder)?;
        lock.lock()?;
        let writer = JournalWriter::create(&folder, skill.clone(), workspace)?;
        let name = RecordName { folder, micros, session: session.to_owned(), call: call.to_owned(), sizes: None };
        Ok(OpenRecord { name, writer, history: self.clone(), _lock: lock })
    }

    /// Locks a record, and settles any change that a kill interrupted. `None` if it is in use or has no journal. The
    /// caller holds the lock on files.
    pub(super) fn open(&self, name: &RecordName) -> Result<Option<OpenRecord>, Error> {
        let fail = Error::at(&name.folder);
        let Some(lock) = name.try_lock().map_err(&fail)? else {
            return Ok(None);
        };
        let Some(writer) = JournalWriter::open(&name.folder)? else {
            return name.remove().map(|()| None);
        };
        let mut record = OpenRecord { name: name.clone(), writer, history: self.clone(), _lock: lock };
        record.name.rename(None).and_then(|()| record.recover_from_kill()).map_err(&fail)?;
        Ok(Some(record))
    }

    /// Clears up after the calls and undos that were killed. The caller holds the lock on files.
    pub(super) fn recover(&self) -> Result<(), Error> {
        for name in self.records()?.iter().filter(|name| !name.is_closed()) {
            // A record that cannot be read is `undo`'s to report, and must not stop other calls.
            if let Ok(Some(record)) = self.open(name) {
                record.close()?;
            }
        }
        Ok(())
    }

    /// Drops the oldest records until the rest are within the bounds. The newest always stays. The caller holds the
    /// lock on files.
    pub(super) fn prune(&self) -> Result<(), Error> {
        let (now, mut total) = (now(), 0);
        let (records, mut sessions) = (self.records()?, HashSet::new());
        for (index, record) in records.iter().enumerate() {
            let (age, (bytes, removed)) = (now.saturating_sub(record.micros), record.sizes.unwrap_or_default());
            total += bytes + if age > GRACE_MICROS { removed } else { 0 };
            let is_over = index >= MAX_CALLS || total > self.bounds.total.0;
            if index == 0 || !(is_over || u128::from(age) > self.bounds.age.0.as_micros()) || record.is_in_use() {
                sessions.insert(&*record.session);
                continue;
            }
            if sessions.contains(&*record.session) {
                durable::replace(&self.pruned_mark(&record.session), b"")?;
            }
            record.remove()?;
        }
        for name in durable::names(&self.root())? {
            let is_outdated = name.strip_prefix("pruned.").is_some_and(|session| !sessions.contains(session));
            if is_outdated || name.starts_with("removed.") {
                durable::remove(&self.root().join(name))?;
            }
        }
        Ok(())
    }

    pub(super) fn pruned_mark(&self, session: &str) -> PathBuf {
        self.root().join(format!("pruned.{session}"))
    }
}

impl OpenRecord {
    /// Deletes the files that no step needs, and the record if it has nothing left to tell. The caller holds the lock
    /// on files.
    pub(super) fn close(mut self) -> Result<(), Error> {
        let folder = self.name.folder.clone();
        self.recover().map_err(Error::at(&folder))?;
        let journal = &self.writer.journal;
        if journal.steps.iter().all(|step| step.is_void()) {
            return self.name.remove();
        }
        let size = |name: &str| folder.join(name).symlink_metadata().map_or(0, |found| found.len());
        let (mut needed, mut bytes, mut removed) = (HashSet::from([journal::FILE]), size(journal::FILE), 0);
        for step in &journal.steps {
            let own: u64 = step.files().map(size).sum();
            let least =
                if matches!(step.effect, Effect::Delete { .. }) { SMALL_BYTES } else { self.history.bounds.call.0 };
            let is_removed = matches!(step.kept, Kept::File { is_original: true, .. }) && own > least;
            *if is_removed { &mut removed } else { &mut bytes } += own;
            needed.extend(step.files());
        }
        for name in durable::names(&folder)?.iter().filter(|name| !needed.contains(name.as_str())) {
            durable::remove(&folder.join(name))?;
        }
        self.name.rename(Some((bytes, removed))).map_err(Error::at(&folder))
    }
}
