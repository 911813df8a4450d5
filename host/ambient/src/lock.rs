//! Locks on files, by which processes take turns. A lock ends when its file is closed or its process dies.

use std::fs::{File, TryLockError};
use std::io;
use std::time::Duration;

/// Waits for the lock on `file`, without holding up other tasks.
pub async fn when_free(file: File) -> io::Result<File> {
    tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await?
}

/// Takes a lock that marks an owner, such as a session's one writer. Returns false if there is another owner.
pub fn claim(file: &File) -> io::Result<bool> {
    // `is_claimed` holds the lock for an instant, so one refusal proves nothing.
    for _ in 0..20 {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
            locked => return Ok(locked.map(|()| true)?),
        }
    }
    Ok(false)
}

/// Whether the file has an owner that took it with [`claim`].
pub fn is_claimed(file: &File) -> bool {
    matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
}
