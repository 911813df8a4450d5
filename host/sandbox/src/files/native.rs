//! Keeps the call's files in step with the native programs that it starts, which see only the disk.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::Files;
use super::resolve::{Found, Intent};

/// A larger script is a bundle, whose imports are not looked for.
const MAX_SCRIPT_BYTES: u64 = 1 << 20;

impl Files {
    /// The text of the script at an absolute path, if the call may read it.
    pub(crate) fn read_script(&self, path: &str) -> Option<String> {
        let place = self.resolve(Path::new("/"), path.strip_prefix('/')?, true, Intent::Read).ok()?;
        if !matches!(&place.found, Found::Entry(found) if found.is_file() && found.len() <= MAX_SCRIPT_BYTES) {
            return None;
        }
        let draft = self.stage.lock().open_draft_ambient(&place.path);
        let file = draft.map_or_else(|| self.open_on_disk(&place, true, false).ok(), Result::ok)?;
        let mut bytes = Vec::new();
        file.take(MAX_SCRIPT_BYTES).read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Puts what is staged on the disk. Returns false if that was refused, so that a program would find older files.
    pub(crate) async fn hand_over(&self) -> bool {
        let _lock = self.watch.lock_changes().await;
        self.commit_what_is_ready(Path::new("/")).await.is_ok()
    }

    /// A native program's changes are the call's own, and so no conflict with what the call has read.
    pub(crate) fn take_over(&self, changed: &[PathBuf]) {
        changed.iter().for_each(|path| self.forget_reads(path));
    }
}
