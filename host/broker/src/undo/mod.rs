//! Undo: what each call's files held before, and putting that back.
//!
//! A call that changes files gets a folder, `<time>-<session>-<call>`, with a journal and the earlier
//! contents. When the call ends, the folder's size is added to its name, so pruning reads only names.
//! An empty file, `pruned.<session>`, says that a session has lost its earlier calls.

mod journal;
mod keep;
mod mark;
mod restore;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

pub(crate) use keep::Keeper;
pub use restore::Undone;
use serde::{Deserialize, Serialize};
use skillcell_format::{Size, Span};
use skillcell_library::durable;
use skillcell_policy::Effect;

use self::journal::Journal;
use crate::audit::Event;
use crate::{Broker, Error};

const MAX_CALLS: usize = 1000;

/// How much earlier content is kept.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Bounds {
    call: Size,
    total: Size,
    age: Span,
}

impl Default for Bounds {
    fn default() -> Self {
        Self { call: Size::mib(256), total: Size::mib(1024), age: Span::secs(14 * 24 * 3600) }
    }
}

/// The kept calls.
#[derive(Clone, Debug)]
pub(crate) struct History {
    pub(crate) root: PathBuf,
    pub(crate) bounds: Bounds,
}

/// A kept call, as far as its folder's name tells.
struct Kept {
    folder: PathBuf,
    micros: u128,
    session: String,
    call: String,
    bytes: Option<u64>,
}

/// A call that can be undone.
#[derive(Debug, Serialize)]
pub struct Undoable {
    /// Its name in the audit log.
    pub call: String,
    /// Its session's.
    pub session: String,
    /// Whose call it was.
    pub skill: String,
    /// What it did to files, in order.
    pub effects: Vec<Effect>,
}

fn now() -> u128 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros()
}

impl History {
    /// Newest first.
    fn calls(&self) -> Result<Vec<Kept>, Error> {
        let parse = |name: &String| {
            let mut parts = name.split('-');
            let (micros, session, call) =
                (parts.next()?.parse().ok()?, parts.next()?.to_owned(), parts.next()?.to_owned());
            Some(Kept {
                folder: self.root.join(name),
                micros,
                session,
                call,
                bytes: parts.next().and_then(|bytes| bytes.parse().ok()),
            })
        };
        Ok(durable::names(&self.root)?.iter().rev().filter_map(parse).collect())
    }

    /// Drops the oldest calls until the rest are within the bounds. The newest always stays.
    fn prune(&self) -> Result<(), Error> {
        let (oldest, mut total) = (now().saturating_sub(self.bounds.age.0.as_micros()), 0);
        let (calls, mut sessions) = (self.calls()?, HashSet::new());
        for (index, kept) in calls.iter().enumerate() {
            total += kept.bytes.unwrap_or_else(|| keep::size(&kept.folder));
            let is_over = index >= MAX_CALLS || total > self.bounds.total.0 || kept.micros < oldest;
            if index == 0 || !is_over || Journal::is_in_use(&kept.folder) {
                sessions.insert(&*kept.session);
                continue;
            }
            if sessions.contains(&*kept.session) {
                durable::replace(&self.pruned_mark(&kept.session), b"")?;
            }
            durable::remove(&kept.folder)?;
        }
        for name in durable::names(&self.root)? {
            if name.strip_prefix("pruned.").is_some_and(|session| !sessions.contains(session)) {
                durable::remove(&self.root.join(name))?;
            }
        }
        Ok(())
    }

    fn pruned_mark(&self, session: &str) -> PathBuf {
        self.root.join(format!("pruned.{session}"))
    }
}

impl Broker {
    /// The calls that can be undone, newest first.
    pub fn undoable(&self) -> Result<Vec<Undoable>, Error> {
        let describe = |Kept { folder, session, call, .. }| {
            let journal = Journal::read(&folder)?;
            Ok(Undoable {
                call,
                session,
                effects: journal.steps.into_iter().map(|step| step.effect).collect(),
                skill: journal.skill.to_string(),
            })
        };
        self.history.calls()?.into_iter().map(describe).collect()
    }

    /// Undoes the call or the session of this name, or else the latest session that changed files.
    /// A file that has changed since is left alone unless `force`, and can be tried again.
    pub fn undo(&self, id: Option<&str>, force: bool) -> Result<Undone, Error> {
        self.audit.check_writable()?;
        let _lock = durable::lock(&self.home.state.join("undo.lock"))?;
        let calls = self.history.calls()?;
        let id = id
            .or(calls.first().map(|latest| &*latest.session))
            .ok_or_else(|| Error::Usage("there is nothing to undo".to_owned()))?;
        let chosen: Vec<_> = calls.iter().filter(|kept| kept.call == id || kept.session == id).collect();
        if chosen.is_empty() {
            return Err(Error::Usage(format!(
                "no changes to files are kept for `{id}`\n  to see those that are: skillcell undo --list"
            )));
        }
        if chosen.iter().any(|kept| Journal::is_in_use(&kept.folder)) {
            return Err(Error::Usage(format!("{id} is still running; stop it first")));
        }
        let mut all = Undone { is_partial: self.history.pruned_mark(id).exists(), ..Undone::default() };
        for kept in chosen {
            let mut journal = Journal::read(&kept.folder)?;
            journal.rewrite(&kept.folder)?;
            let undone = restore::restore(&mut journal, &kept.folder, force);
            if journal.steps.is_empty() {
                durable::remove(&kept.folder)?
            } else {
                journal.rewrite(&kept.folder)?
            }
            let event = Event::Undo { restored: undone.restored.len(), refused: undone.refused.len(), forced: force };
            self.audit.append(&journal.skill, Some(&kept.session), Some(&kept.call), event)?;
            all.restored.extend(undone.restored);
            all.refused.extend(undone.refused);
        }
        Ok(all)
    }
}
