//! Takes git's own lock on an index. Without it, a `git status` of the user's can put back the index that it has just read.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use rustix::fs::{AtFlags, Mode, OFlags};
use rustix::io::Errno;

use crate::direct;

const NAME: &str = "index.lock";
const TRIES: u32 = 500;
const PAUSE: Duration = Duration::from_millis(2);

/// It holds the index's folder, and frees the lock when it is dropped.
pub(crate) struct IndexLock(File);

impl IndexLock {
    /// `None` if the repository is not there yet, or if the lock stays taken, as one does that a crashed git has left.
    pub fn take(index: &Path) -> Option<Self> {
        let folder = direct::open(index.parent()?, OFlags::PATH | OFlags::DIRECTORY).ok()?;
        for _ in 0..TRIES {
            let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
            match rustix::fs::openat(&folder, NAME, flags, Mode::from(0o644)) {
                Err(Errno::EXIST) => std::thread::sleep(PAUSE),
                made => return made.ok().map(|_| Self(folder)),
            }
        }
        None
    }
}

impl Drop for IndexLock {
    fn drop(&mut self) {
        _ = rustix::fs::unlinkat(&self.0, NAME, AtFlags::empty());
    }
}
