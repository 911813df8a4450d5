//! Serves the calls that give a file another name. This thread has no more rights than the program, and is no defence.
//!
//! An overlay that is mounted without privilege renames only a folder that the program made itself. So each rename waits
//! until the folder has been made again, with the same content, and then goes ahead.
//!
//! A hard link could be kept only as a copy, so it fails, and programs such as `git clone` and pnpm copy by themselves.
//! Only in `/dev/shm` does it go ahead, since the C library makes each named semaphore with one.

use std::ffi::{CStr, OsStr};
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::{seccomp, system_calls};

/// Serves the calls that `listener` reports, for as long as the compartment lasts.
pub(super) fn serve(listener: &OwnedFd) {
    loop {
        match system_calls::next_call(listener.as_fd()) {
            Ok(call) if [Some(libc::SYS_linkat), seccomp::LINK].contains(&Some(call.data.nr.into())) => {
                let is_semaphore = source_of(&call).is_some_and(|source| source.starts_with("/dev/shm"));
                system_calls::answer_call(listener.as_fd(), call.id, is_semaphore).ok();
            }
            Ok(call) => {
                // If this fails, the program gets the error that it would have got anyway.
                source_of(&call)
                    .filter(|it| it.symlink_metadata().is_ok_and(|found| found.is_dir()))
                    .map(|it| remake(&it));
                system_calls::answer_call(listener.as_fd(), call.id, true).ok();
            }
            // The caller was killed, or a signal came.
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::Interrupted) => {}
            Err(_) => return,
        }
    }
}

/// The path that a call is about to rename, or to link to.
fn source_of(call: &libc::seccomp_notif) -> Option<PathBuf> {
    let (process, [first, second, ..]) = (Path::new("/proc").join(call.pid.to_string()), call.data.args);
    let number = call.data.nr.into();
    let (base, address) = match first as libc::c_int {
        _ if number != libc::SYS_linkat && !seccomp::RENAMES_FROM_A_FOLDER.contains(&number) => {
            (process.join("cwd"), first)
        }
        libc::AT_FDCWD => (process.join("cwd"), second),
        folder => (process.join(format!("fd/{folder}")), second),
    };
    let mut bytes = [0; libc::PATH_MAX as usize];
    File::open(process.join("mem")).ok()?.read_at(&mut bytes, address).ok()?;
    Some(base.join(OsStr::from_bytes(CStr::from_bytes_until_nul(&bytes).ok()?.to_bytes())).components().collect())
}

fn remake(folder: &Path) -> io::Result<()> {
    let spare = folder.with_file_name(format!(".skillcell-{}", skillcell_ambient::new_id()));
    let moved = move_tree(folder, &spare);
    // After a failure, this puts back what had been moved.
    move_tree(&spare, folder).and(moved)
}

/// `to` may be a folder that is there already.
fn move_tree(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        Err(error)
            if matches!(error.kind(), io::ErrorKind::CrossesDevices | io::ErrorKind::DirectoryNotEmpty)
                && from.is_dir() =>
        {
            fs::create_dir_all(to)?;
            for name in fs::read_dir(from)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()? {
                move_tree(&from.join(&name), &to.join(name))?;
            }
            fs::set_permissions(to, from.metadata()?.permissions()).and_then(|()| fs::remove_dir(from))
        }
        moved => moved,
    }
}
