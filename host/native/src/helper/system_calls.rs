//! The system calls for which the libraries in use have no safe form. All of the crate's `unsafe` is here.
#![allow(unsafe_code, reason = "namespaces, mounts and filters have no safe interface")]

use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use libc::{c_int, c_long, c_ulong};
use rustix::process::Pid;

fn checked(result: impl Into<c_long>) -> io::Result<c_long> {
    Some(result.into()).filter(|result| *result >= 0).ok_or_else(io::Error::last_os_error)
}

/// Keeps the program from getting any file that the host itself inherited.
pub(super) fn close_inherited_files() -> io::Result<()> {
    // SAFETY: the call takes only numbers, and closes nothing before `exec`.
    checked(unsafe { libc::syscall(libc::SYS_close_range, 3, libc::c_uint::MAX, libc::CLOSE_RANGE_CLOEXEC) }).map(drop)
}

pub(super) fn unshare(namespaces: c_int) -> io::Result<()> {
    // SAFETY: the call takes only a number, and no caller unshares the table of open files.
    checked(unsafe { libc::unshare(namespaces) }).map(drop)
}

pub(super) fn join(namespace: BorrowedFd, kind: c_int) -> io::Result<()> {
    // SAFETY: the call takes only numbers.
    checked(unsafe { libc::setns(namespace.as_raw_fd(), kind) }).map(drop)
}

/// Returns the child to the parent, and `None` to the child. The helper has one thread when it calls this.
pub(super) fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: with one thread, no lock is held by a thread that the child would lack.
    Ok(Pid::from_raw(checked(unsafe { libc::fork() })? as _))
}

/// Signals every other process of the namespace whose first process the caller is.
pub(super) fn signal_all(signal: c_int) {
    assert!(rustix::process::getpid().is_init(), "outside the namespace this would reach the user's own programs");
    // SAFETY: the call takes only numbers.
    unsafe { libc::kill(-1, signal) };
}

/// Starts the program in a session of its own, whose terminal is `terminal`. As a shell would, this also has `sh` run a
/// script with no `#!` line.
pub(super) fn in_own_session(command: &mut Command, terminal: Option<OwnedFd>) -> &mut Command {
    let enter = move || {
        rustix::process::setsid()?;
        Ok(terminal.iter().try_for_each(rustix::process::ioctl_tiocsctty)?)
    };
    // SAFETY: between fork and exec this makes two system calls, which take no pointer and allocate nothing.
    unsafe { command.pre_exec(enter) }
}

pub(super) fn start_loopback(socket: BorrowedFd) -> io::Result<()> {
    // SAFETY: all zeroes are a valid `ifreq`, and the kernel reads only that structure, which outlives the call.
    unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = (libc::IFF_UP | libc::IFF_RUNNING) as _;
        checked(libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)).map(drop)
    }
}

pub(super) fn mount(kind: &CStr, target: &str, flags: c_ulong, options: &str) -> io::Result<()> {
    let (target, options) = (CString::new(target)?, CString::new(options)?);
    // SAFETY: each pointer is to a terminated string that outlives the call.
    checked(unsafe { libc::mount(kind.as_ptr(), target.as_ptr(), kind.as_ptr(), flags, options.as_ptr().cast()) })
        .map(drop)
}

/// Mounts `source`, with all that is mounted in it, on `target`. `attributes` are `MOUNT_ATTR_*`.
pub(super) fn bind(source: BorrowedFd, target: BorrowedFd, attributes: u64) -> io::Result<()> {
    let whole = libc::AT_EMPTY_PATH | libc::AT_RECURSIVE;
    let flags = libc::OPEN_TREE_CLONE | libc::OPEN_TREE_CLOEXEC | whole as u32;
    // SAFETY: the string is static, and the call returns a new file that nothing else owns.
    let copy = unsafe {
        OwnedFd::from_raw_fd(checked(libc::syscall(libc::SYS_open_tree, source.as_raw_fd(), c"".as_ptr(), flags))? as _)
    };
    set_attributes(std::os::fd::AsFd::as_fd(&copy), whole, attributes)?;
    let (flags, empty) = (libc::MOVE_MOUNT_F_EMPTY_PATH | libc::MOVE_MOUNT_T_EMPTY_PATH, c"".as_ptr());
    // SAFETY: the strings are static.
    checked(unsafe { libc::syscall(libc::SYS_move_mount, copy.as_raw_fd(), empty, target.as_raw_fd(), empty, flags) })
        .map(drop)
}

/// A handle through which the file system whose root is `mount` can be configured again.
pub(super) fn settings_of(mount: BorrowedFd) -> io::Result<OwnedFd> {
    const FSPICK_CLOEXEC: c_int = 1;
    const FSPICK_EMPTY_PATH: c_int = 8;
    let flags = FSPICK_CLOEXEC | FSPICK_EMPTY_PATH;
    // SAFETY: the string is static, and the call returns a new file that nothing else owns.
    unsafe {
        Ok(OwnedFd::from_raw_fd(checked(libc::syscall(libc::SYS_fspick, mount.as_raw_fd(), c"".as_ptr(), flags))? as _))
    }
}

/// Has a file system forget the names that it has looked up, by configuring it again with no change.
pub(crate) fn forget_names(settings: BorrowedFd) -> io::Result<()> {
    const FSCONFIG_CMD_RECONFIGURE: c_int = 7;
    let none = std::ptr::null::<libc::c_char>();
    // SAFETY: this command takes no key and no value.
    checked(unsafe { libc::syscall(libc::SYS_fsconfig, settings.as_raw_fd(), FSCONFIG_CMD_RECONFIGURE, none, none, 0) })
        .map(drop)
}

/// Makes one mount read-only, and leaves those in it as they are.
pub(super) fn seal(mount: BorrowedFd) -> io::Result<()> {
    set_attributes(mount, libc::AT_EMPTY_PATH, libc::MOUNT_ATTR_RDONLY)
}

fn set_attributes(mount: BorrowedFd, flags: c_int, attributes: u64) -> io::Result<()> {
    let change = libc::mount_attr { attr_set: attributes, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let (mount, size) = (mount.as_raw_fd(), size_of_val(&change));
    // SAFETY: the string is static, and the structure has the size that is passed and outlives the call.
    checked(unsafe { libc::syscall(libc::SYS_mount_setattr, mount, c"".as_ptr(), flags, &change, size) }).map(drop)
}

/// Makes the working folder the root, and drops the host's file system.
pub(super) fn pivot_here() -> io::Result<()> {
    rustix::process::pivot_root(".", ".")?;
    // SAFETY: the string is static.
    checked(unsafe { libc::umount2(c".".as_ptr(), libc::MNT_DETACH) }).map(drop)
}

/// Gives up every capability for good, and puts `filter` on all later system calls.
pub(super) fn drop_privileges(filter: &mut [libc::sock_filter]) -> io::Result<()> {
    const CAPABILITY_VERSION_3: u32 = 0x2008_0522;
    const NONE: c_ulong = 0;
    let program = libc::sock_fprog { len: filter.len() as _, filter: filter.as_mut_ptr() };
    let (mut header, sets) = ([CAPABILITY_VERSION_3, 0], [0u32; 6]);
    // SAFETY: `header` and `sets` have the layout of version 3, `program` points into `filter`, and all outlive the calls.
    unsafe {
        let mut capability: c_ulong = 0;
        while libc::prctl(libc::PR_CAPBSET_READ, capability, NONE, NONE, NONE) >= 0 {
            checked(libc::prctl(libc::PR_CAPBSET_DROP, capability, NONE, NONE, NONE))?;
            capability += 1;
        }
        checked(libc::syscall(libc::SYS_capset, header.as_mut_ptr(), sets.as_ptr()))?;
        checked(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1 as c_ulong, NONE, NONE, NONE))?;
        checked(libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as c_ulong, &program)).map(drop)
    }
}

/// Puts `filter` on this thread and on all that it starts, and returns the listener for the calls that it reports.
pub(super) fn listen(filter: &mut [libc::sock_filter]) -> io::Result<OwnedFd> {
    let program = libc::sock_fprog { len: filter.len() as _, filter: filter.as_mut_ptr() };
    // With the second flag, a signal does not restart a call that has been reported. Linux has it from 5.19.
    let (listener, killable) = (libc::SECCOMP_FILTER_FLAG_NEW_LISTENER, libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);
    let set = |flags: c_ulong| {
        // SAFETY: `program` points into `filter`, and both outlive the call.
        checked(unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) })
    };
    let file = set(listener | killable).or_else(|_| set(listener))?;
    // SAFETY: the call has returned a new file that nothing else owns.
    Ok(unsafe { OwnedFd::from_raw_fd(file as _) })
}

pub(super) fn next_call(listener: BorrowedFd) -> io::Result<libc::seccomp_notif> {
    // SAFETY: all zeroes are a valid `seccomp_notif`, and the kernel writes only that structure.
    unsafe {
        let mut call: libc::seccomp_notif = std::mem::zeroed();
        checked(libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call)).map(|_| call)
    }
}

/// Lets a reported call go ahead, or fails it with `EPERM`.
pub(super) fn answer_call(listener: BorrowedFd, id: u64, goes_ahead: bool) -> io::Result<()> {
    let (error, flags) = if goes_ahead { (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as _) } else { (-libc::EPERM, 0) };
    let answer = libc::seccomp_notif_resp { id, val: 0, error, flags };
    // SAFETY: the kernel reads only that structure, which outlives the call.
    checked(unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) }).map(drop)
}
