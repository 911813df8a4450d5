//! A skill's store, the only state that outlasts a call, and its quota.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, io};

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use parking_lot::Mutex;
use skillcell_policy::Limit;

use crate::watch::Watch;

/// What each file or folder counts for besides its content, so that empty ones are not free.
pub const ENTRY_COST: u64 = 4096;

/// One call's use of its skill's store.
pub struct Store {
    root: PathBuf,
    watch: Arc<Watch>,
    /// An upper bound on its size, measured at the first write.
    size: Mutex<Option<u64>>,
    was_used: AtomicBool,
}

impl Store {
    /// The store in the host folder `root`.
    pub fn new(root: PathBuf, watch: Arc<Watch>) -> Self {
        Self { root, watch, size: Mutex::new(None), was_used: AtomicBool::new(false) }
    }

    /// Whether the call has opened any of it.
    pub fn was_used(&self) -> bool {
        self.was_used.load(Ordering::Relaxed)
    }

    /// One of its folders, made on first use.
    pub fn folder(&self, name: &str) -> io::Result<Dir> {
        self.was_used.store(true, Ordering::Relaxed);
        self.watch.hook.using_store();
        let path = self.root.join(name);
        Dir::create_ambient_dir_all(&path, ambient_authority())?;
        self.share_privacy()?;
        Dir::open_ambient_dir(path, ambient_authority())
    }

    /// A store could carry what one session read to another that has read nothing. So once it is used
    /// with private data at hand, using it counts as reading private data.
    pub fn share_privacy(&self) -> io::Result<()> {
        let mark = self.root.join("private");
        if mark.try_exists()? {
            self.watch.hook.reading_private_data();
        } else if self.watch.hook.holds_private_data() {
            fs::write(mark, "")?;
        }
        Ok(())
    }

    /// Accounts for `bytes` more. Going over the quota ends the call.
    pub fn grow(&self, bytes: u64) -> Result<(), Limit> {
        let quota = self.watch.grant.limits().store;
        let fits = |size: u64| size.checked_add(bytes).filter(|&total| total <= quota.0);
        let mut size = self.size.lock();
        // Deletes are not tracked, so the disk has the last word before a refusal.
        *size = size.and_then(fits).or_else(|| fits(ambient_size(&self.root)));
        match *size {
            None if bytes > 0 => Err(self.watch.stop(Limit::Store(quota))),
            _ => Ok(()),
        }
    }
}

/// A folder that cannot be measured counts as full.
fn ambient_size(root: &Path) -> u64 {
    let (mut total, mut folders) = (0u64, vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        let entries = match fs::read_dir(folder) {
            Ok(entries) => entries,
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            Err(_) => return u64::MAX,
        };
        for entry in entries.flatten() {
            total = total.saturating_add(ENTRY_COST);
            match entry.metadata() {
                Ok(metadata) if metadata.is_dir() => folders.push(entry.path()),
                Ok(metadata) => total = total.saturating_add(metadata.len()),
                Err(_) => {}
            }
        }
    }
    total
}
