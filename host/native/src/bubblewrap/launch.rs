//! Starts bubblewrap, and makes sure that nothing in it is left when it ends.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, PipeReader, Seek, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{Pid, PidfdFlags, pidfd_open};
use serde_json::Value;

use super::mounts::Mounts;
use super::seccomp;
use crate::environment::Environment;
use crate::output::Output;
use crate::process::{Bounds, Process, read_some};
use crate::{End, Error};

/// Bubblewrap's own limit.
const MOST_ARGUMENTS: usize = 9000;

/// Leaves a process in the group that kills it once the host's end of standard input closes, then becomes
/// bubblewrap. `--die-with-parent` alone misses a host that dies while bubblewrap is still mounting.
/// The shell passes the arguments on without reading them.
const WATCHDOG: &str = r#"exec 2<&0 </dev/null; { read -r line <&2; kill -s KILL 0; } & exec "$@" 2>&1"#;

pub(super) struct Launch<'a> {
    pub bwrap: &'a Path,
    pub mounts: Mounts,
    pub argv: &'a [String],
    pub folder: &'a Path,
    pub environment: &'a Environment,
    pub network: bool,
}

pub(super) enum Outcome {
    Ran(End, String),
    /// With what bubblewrap said.
    NeverStarted(String),
}

impl Launch<'_> {
    pub fn run(&self, bounds: Bounds) -> Result<Outcome, Error> {
        let options = self.options();
        if options.len() + self.argv.len() + 16 > MOST_ARGUMENTS {
            return Err(Error::Confine(
                "its arguments and the gated paths to mask are more than bubblewrap takes; use a smaller workspace"
                    .into(),
            ));
        }
        // In a file, since any user can read a command line, and the variables may hold secrets.
        let options: Vec<u8> =
            options.iter().flat_map(|option| option.as_bytes().iter().chain(&[0])).copied().collect();
        let options = in_memory(&options)?;
        let filter = seccomp::filter(self.network).ok_or(Error::Confine("this processor is not supported".into()))?;
        let filter = in_memory(&filter)?;
        let (status, status_writer) = io::pipe()?;
        let (lifeline, held_by_host) = io::pipe()?;

        let mut command = Process::command("/bin/sh");
        command.args(["-c", WATCHDOG, "sh"]).arg(self.bwrap).stdin(lifeline).current_dir("/");
        let files = [options.as_raw_fd(), filter.as_raw_fd(), status_writer.as_raw_fd()];
        for (option, file) in ["--args", "--seccomp", "--json-status-fd"].iter().zip(files) {
            command.arg(option).arg(file.to_string());
        }
        command.arg("--").args(self.argv);
        keep_open(&mut command, files);
        let process = Process::start(command, true)
            .map_err(|error| Error::Confine(format!("{} did not start: {error}", self.bwrap.display())))?;
        let finished = process.finish(bounds);
        drop(held_by_host);

        let reports = reports(&status)?;
        let number = |key: &str| reports.iter().find_map(|report| report[key].as_i64());
        if let Some(first) = number("child-pid").and_then(|pid| Pid::from_raw(pid.try_into().ok()?)) {
            wait_for_namespace(first);
        }
        Ok(match finished? {
            // It reports a status only for a program that it did start.
            (End::Exited(_), complaint) if number("exit-code").is_none() => Outcome::NeverStarted(complaint.opening()),
            (end, output) => Outcome::Ran(end, output.into_text()),
        })
    }

    fn options(&self) -> Vec<OsString> {
        // Started by root, bubblewrap keeps every capability unless told not to. There is no `--new-session`:
        // it is in one already, and its first process has to stay in the group that gets killed.
        let mut options = Vec::from(["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"].map(OsString::from));
        options.extend(self.network.then(|| "--share-net".into()));
        options.extend(self.mounts.options());
        options.extend(["--chdir".into(), self.folder.into()]);
        // Set inside, so that none of them acts on bubblewrap itself.
        options
            .extend(self.environment.iter().flat_map(|(name, value)| ["--setenv".into(), name.clone(), value.clone()]));
        options
    }
}

fn in_memory(content: &[u8]) -> io::Result<File> {
    let mut file = File::from(memfd_create("bubblewrap", MemfdFlags::CLOEXEC)?);
    file.write_all(content)?;
    file.rewind()?;
    Ok(file)
}

#[allow(unsafe_code, reason = "std cannot pass on a file other than the standard three")]
fn keep_open(command: &mut Command, files: [RawFd; 3]) {
    // SAFETY: between fork and exec this only calls `fcntl`, which is async-signal-safe, with integer
    // arguments, on files that the caller keeps open until the spawn returns.
    unsafe {
        command.pre_exec(move || match files.iter().all(|&file| libc::fcntl(file, libc::F_SETFD, 0) == 0) {
            true => Ok(()),
            false => Err(io::Error::last_os_error()),
        })
    };
}

fn reports(status: &PipeReader) -> io::Result<Vec<Value>> {
    let mut lines = Output::new(1 << 16);
    read_some(status, &Timespec::default(), &mut lines)?;
    Ok(lines.into_text().lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
}

/// A namespace's first process ends only after all the others, so from then on nothing writes to the workspace.
fn wait_for_namespace(first: Pid) {
    if let Ok(process) = pidfd_open(first, PidfdFlags::empty()) {
        let patience = Timespec { tv_sec: 10, tv_nsec: 0 };
        let _ = rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&process, PollFlags::IN)], Some(&patience)));
    }
}
