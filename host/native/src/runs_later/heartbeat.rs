//! Records until when a command was running, so that its changes can be told from later ones after a crash.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{io, thread};

use super::Baseline;
use crate::survey::{Kind, Survey, TreeEntry};

/// The file in a guard's folder whose modification time is the last beat.
const FILE: &str = "heartbeat";
const INTERVAL: Duration = Duration::from_millis(50);
/// How long a command can go on after the last beat: until the next was due, and while it dies with its host.
const MARGIN: Duration = Duration::from_millis(250);

/// Beats until it is dropped.
pub(crate) struct Heartbeat {
    _stop: mpsc::Sender<()>,
}

impl Heartbeat {
    pub fn start(baseline: &Baseline) -> io::Result<Self> {
        let (file, (stop, stopped)) = (File::create(baseline.folder.join(FILE))?, mpsc::channel());
        thread::Builder::new().name("heartbeat".into()).spawn(move || {
            while stopped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                file.set_modified(SystemTime::now()).ok();
            }
        })?;
        Ok(Self { _stop: stop })
    }
}

/// The parts of the `changed` paths that changed while the baseline's command was running.
pub(super) fn while_running(
    baseline: &Baseline,
    changed: &BTreeSet<PathBuf>,
    now: &Survey,
) -> io::Result<BTreeSet<PathBuf>> {
    let Ok(beat) = baseline.folder.join(FILE).metadata() else {
        return Ok(BTreeSet::new());
    };
    let marker = baseline.marker().metadata()?;
    let end = (beat.modified()? + MARGIN).duration_since(UNIX_EPOCH).unwrap_or_default();
    let end = (end.as_secs().try_into().unwrap_or(i64::MAX), i64::from(end.subsec_nanos()));
    let running = (marker.mtime(), marker.mtime_nsec())..=end;

    // For each entry, the last change at or below it.
    let mut newest: Vec<_> = now.0.iter().map(|entry| entry.stamp.changed).collect();
    for (index, entry) in now.0.iter().enumerate().rev() {
        newest[entry.parent] = newest[entry.parent].max(newest[index]);
    }
    let by_path: HashMap<&Path, &TreeEntry> = now.0.iter().map(|entry| (entry.path.as_path(), entry)).collect();
    let was_touched = |path: &Path| by_path.get(path).is_some_and(|entry| running.contains(&entry.stamp.changed));
    // A deleted path has no time of its own, so that of the nearest folder stands for it.
    let was_deleted = |path: &&PathBuf| {
        !by_path.contains_key(path.as_path())
            && path.ancestors().find(|above| by_path.contains_key(above)).is_some_and(was_touched)
    };
    let mut own: BTreeSet<_> = changed.iter().filter(was_deleted).cloned().collect();
    // A new folder in which someone has worked since stays, and each entry in it is judged by itself.
    let mut is_shared = vec![false; now.0.len()];
    for (index, entry) in now.0.iter().enumerate().skip(1) {
        if !is_shared[entry.parent] && !changed.contains(&entry.path) {
            continue;
        }
        // Moving a folder changes its own time, and not those of its files.
        let mut places = entry.path.ancestors().take_while(|above| *above != baseline.workspace);
        if newest[index] > end {
            is_shared[index] = entry.kind == Kind::Folder && baseline.copy_of(&entry.path).symlink_metadata().is_err();
        } else if running.contains(&newest[index]) || places.any(was_touched) {
            own.insert(entry.path.clone());
        }
    }
    Ok(own)
}
