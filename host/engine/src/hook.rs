//! How the caller sees, allows and records what a guest does.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use async_trait::async_trait;
use skillcell_egress::Reply;
use skillcell_policy::{Denial, Effect, FileChange};

use crate::Clock;

/// The caller's view of a running call.
#[async_trait]
pub trait Hook: Send + Sync {
    /// An effect that the grant allows is about to happen. An error stops it.
    async fn before(&self, pending: Pending<'_>) -> Result<(), Denial>;

    /// The same for the changes of a native program, which are allowed or refused together.
    async fn before_all(&self, changes: &[Pending<'_>]) -> Result<(), Denial>;

    /// Whether [`Hook::before`] would put this change to a person. If so it is staged, and comes there whole.
    fn will_ask(&self, _pending: &Pending<'_>) -> bool {
        false
    }

    /// The reply to a request that [`Hook::before`] allowed, if it is not to be sent.
    fn reply(&self, _request: &Effect, _body: &[u8]) -> Option<Reply> {
        None
    }

    /// The guest looks at one of the user's files, or lists a folder.
    fn looked_at(&self, _path: &Path) {}

    /// The guest opens its store, whose changes are no effects and cannot be undone.
    fn using_store(&self) {}

    /// The effect happened.
    fn after(&self, effect: &Effect);

    /// Waits for the lock that every call, and undo, holds while it changes one of the user's files.
    fn lock_files(&self) -> io::Result<Option<File>> {
        Ok(None)
    }

    /// A name that no other call uses, which a new file has in its folder until it is complete.
    fn spare_name(&self) -> String;

    /// A change that [`Hook::before`] allowed is about to reach the disk, under the lock. A denial stops it, and so
    /// does an error, which is that of a full disk.
    fn begin_change(&self, _change: FileChange<'_>) -> io::Result<Result<(), Denial>> {
        Ok(Ok(()))
    }

    /// That change has been made, or has failed.
    fn end_change(&self, _is_made: bool) {}

    /// The guest was stopped before the host file `content` had taken the place of `path`.
    fn keep_unfinished(&self, _path: &Path, _content: &Path, _mode: u32) {}

    /// The guest was refused something, by the grant or by [`Hook::before`].
    fn denied(&self, denial: Denial);

    /// The guest is about to learn something of the user's files.
    fn reading_private_data(&self);

    /// Whether the guest, or whoever gave it its arguments, may know something private.
    fn holds_private_data(&self) -> bool;
}

/// An effect that has not happened yet.
#[derive(Clone, Copy, Debug)]
pub struct Pending<'a> {
    /// The effect.
    pub effect: &'a Effect,
    /// The paths that it changes which later run outside the sandbox.
    pub runs_later: &'a [PathBuf],
    /// The effects that follow this one at once: more deletes, or the change of mode that comes with a write.
    pub along: &'a [Effect],
    /// The folder of git's data or of installed code that the change is in. A question names that folder, and counts its files.
    pub part_of: Option<&'a Path>,
    /// The host file that holds what a staged write will leave.
    pub draft: Option<&'a Path>,
    /// Whether a file is only opened to be changed, so that none of its content goes yet.
    pub keeps_content: bool,
    /// A request's headers, with placeholders and no secrets.
    pub headers: &'a [(String, String)],
    /// A request's body.
    pub body: &'a [u8],
    /// The call's clock, to pause while asking.
    pub clock: &'a Clock,
}
