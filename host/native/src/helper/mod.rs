//! The helper: Skillcell's own program, started again to make the namespaces and to be the first process in them.
//!
//! The programs of one call share a user namespace and a network, so that one can connect to another's server. Each
//! has its own mounts and processes.

mod file_system;
mod first_process;
mod naming;
pub(crate) mod protocol;
mod seccomp;
mod system_calls;

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;

use protocol::{Plan, Report};
use rustix::net::{AddressFamily, SocketType};
use rustix::process::{WaitOptions, getegid, geteuid};
pub(crate) use system_calls::forget_names;

/// Who the user is in a compartment. Programs such as tar do what cannot work there if they take themselves for root.
pub(crate) fn guest_ids() -> (u32, u32) {
    if geteuid().is_root() { (1000, 1000) } else { (geteuid().as_raw(), getegid().as_raw()) }
}

/// Runs the one program that the host names over standard input, and exits. Call it before any thread is started.
pub fn serve_compartment() -> ! {
    let Ok(host) = io::stdin().as_fd().try_clone_to_owned().map(UnixStream::from) else { std::process::exit(2) };
    if let Err(error) = serve(&host) {
        protocol::send(&host, &Report::NotConfined(error.to_string()), &[]).ok();
    }
    std::process::exit(0)
}

fn serve(host: &UnixStream) -> io::Result<()> {
    rustix::process::setsid()?;
    system_calls::close_inherited_files().map_err(doing("the kernel is older than Linux 5.12"))?;
    let (plan, mut files): (Plan, _) = protocol::receive(host)?;
    let namespaces = match <[OwnedFd; 2]>::try_from(files.split_off(3)) {
        Ok([user, network]) => {
            system_calls::join(user.as_fd(), libc::CLONE_NEWUSER)?;
            system_calls::join(network.as_fd(), libc::CLONE_NEWNET)?;
            [user, network]
        }
        Err(_) => make_namespaces().map_err(doing("a user namespace could not be made"))?,
    };
    system_calls::unshare(libc::CLONE_NEWPID).map_err(doing("a process namespace could not be made"))?;
    match system_calls::fork()? {
        None => first_process::run(host, &plan, files, &namespaces),
        Some(first) => {
            drop(files);
            Ok(rustix::io::retry_on_intr(|| rustix::process::waitpid(Some(first), WaitOptions::empty())).map(drop)?)
        }
    }
}

fn make_namespaces() -> io::Result<[OwnedFd; 2]> {
    let ((user, group), own_user, own_group) = (guest_ids(), geteuid().as_raw(), getegid().as_raw());
    system_calls::unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNET)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {own_user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {own_group} 1"))?;
    system_calls::start_loopback(rustix::net::socket(AddressFamily::INET, SocketType::DGRAM, None)?.as_fd())?;
    Ok([File::open("/proc/self/ns/user")?.into(), File::open("/proc/self/ns/net")?.into()])
}

/// Puts before an error what it means.
fn doing(meaning: impl std::fmt::Display) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{meaning}: {error}"))
}
