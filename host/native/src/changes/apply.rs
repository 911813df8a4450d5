//! Makes the changes that have been allowed, each through the hook so that it can be undone.

use std::fs::{File, FileTimes, Permissions};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;

use rustix::fs::{AtFlags, Mode, OFlags};
use skillcell_ambient::{Replacement, is_rewritten_in_place};
use skillcell_engine::{Failure, Meter, Watch};
use skillcell_policy::{FileChange, Limit};

use super::{Action, Author, Change};
use crate::direct::open;

/// The caller holds the lock on the user's files. The error has ended the call, which takes its changes back.
pub(super) fn apply(watch: &Watch, change: &Change, author: Author) -> Result<(), Failure> {
    let not_saved = |cause: String| watch.halt(Failure::NotSaved { path: change.path.clone(), cause });
    let size =
        if let Action::Write { draft, .. } = &change.action { draft.metadata().map_or(0, |it| it.len()) } else { 0 };
    // A log that grows is taken whole at every pause, though only its end is new.
    let size = match (author, &change.was) {
        (Author::Resident { .. }, Some(was)) => size.saturating_sub(was.bytes),
        _ => size,
    };
    let is_new = u64::from(change.was.is_none());
    watch.spend(Meter::Written, size).and_then(|()| watch.spend(Meter::Files, is_new)).map_err(Failure::Limit)?;
    match make(watch, change) {
        Ok(true) => Ok(()),
        Ok(false) => Err(not_saved("that was refused".to_owned())),
        Err(error) if matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded) => {
            Err(watch.halt(Failure::Limit(Limit::Disk)))
        }
        Err(error) => Err(not_saved(error.to_string())),
    }
}

/// Returns false if the hook refused it.
fn make(watch: &Watch, change: &Change) -> io::Result<bool> {
    let (path, effect) = (&*change.path, change.effect());
    let (folder, name) = (open(path.parent().unwrap_or(path), OFlags::PATH)?, path.file_name().unwrap_or_default());
    let step = match &change.action {
        Action::Write { draft, mode, .. } => FileChange::Replace {
            path,
            content: draft,
            mode: *mode,
            in_place: is_rewritten_in_place(folder.as_fd(), name),
        },
        Action::Link { target, .. } => FileChange::Link { path, target },
        _ => FileChange::Entry(&effect),
    };
    if let Err(denial) = watch.hook.begin_change(step)? {
        watch.hook.denied(denial);
        return Ok(false);
    }
    let itself = || open(path, OFlags::RDONLY | OFlags::NONBLOCK);
    let made = match &change.action {
        Action::Delete { is_folder } => {
            rustix::fs::unlinkat(&folder, name, if *is_folder { AtFlags::REMOVEDIR } else { AtFlags::empty() })
                .map_err(Into::into)
        }
        Action::CreateFolder { mode, .. } => rustix::fs::mkdirat(&folder, name, Mode::from(*mode)).map_err(Into::into),
        Action::Write { draft, mode, modified } => File::open(draft).and_then(|content| {
            let (folder, spare_name, modified) = (folder.as_fd(), &watch.hook.spare_name(), Some(*modified));
            Replacement { folder, name, spare_name, content: &content, mode: *mode, modified, syncs: false }
                .make()
                .map(drop)
        }),
        Action::Link { target, .. } => rustix::fs::symlinkat(target, &folder, name).map_err(Into::into),
        Action::SetMode { mode, .. } => itself().and_then(|file| file.set_permissions(Permissions::from_mode(*mode))),
        Action::Touch { modified } => {
            itself().and_then(|file| file.set_times(FileTimes::new().set_modified(*modified)))
        }
        Action::Special => Err(io::ErrorKind::Unsupported.into()),
    };
    watch.hook.end_change(made.is_ok());
    made?;
    watch.hook.after(&effect);
    Ok(true)
}
