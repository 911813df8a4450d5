//! Runs a program as the leader of its own session, and kills its process group when it ends.

use std::io::{self, PipeReader, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, setsid, waitid};
use skillcell_policy::Redactor;

use crate::End;
use crate::output::Output;

/// How long the program's exit, the time-out or a request to stop can go unnoticed.
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };

/// Reads that empty the largest pipe. There is a bound since a process that left the group may write for ever.
const LAST_READS: usize = 32;

#[derive(Clone, Copy)]
pub(crate) struct Bounds<'a> {
    pub timeout: Duration,
    pub max_output: usize,
    pub redactor: &'a Redactor,
    pub stop: &'a AtomicBool,
}

pub(crate) struct Process {
    group: Group,
    output: PipeReader,
}

impl Process {
    /// Prepares a program with no input, no variables, no terminal and none of the host's open files.
    #[allow(unsafe_code, reason = "std has no stable way to start a session")]
    pub fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().stdin(Stdio::null());
        // SAFETY: between fork and exec this only makes system calls, which take no pointers and allocate nothing.
        unsafe {
            command.pre_exec(|| {
                setsid()?;
                // The host's own files close on exec; those that it inherited may not. Linux has this from 5.11.
                #[cfg(target_os = "linux")]
                libc::syscall(libc::SYS_close_range, 3, libc::c_uint::MAX, libc::CLOSE_RANGE_CLOEXEC);
                Ok(())
            })
        };
        command
    }

    /// Starts what [`Self::command`] prepared. Its standard error joins its output, or is dropped.
    pub fn start(mut command: Command, with_errors: bool) -> io::Result<Self> {
        let (output, writer) = io::pipe()?;
        command.stderr(if with_errors { writer.try_clone()?.into() } else { Stdio::null() }).stdout(writer);
        Ok(Self { group: Group(command.spawn()?), output })
    }

    pub fn finish(self, bounds: Bounds) -> io::Result<(End, Output)> {
        let started = Instant::now();
        let mut output = Output::new(bounds.max_output).redacted_by(bounds.redactor);
        let end = loop {
            if let Some(end) = self.group.leader_end()? {
                break end;
            } else if bounds.stop.load(Ordering::Relaxed) {
                break End::Cancelled;
            } else if started.elapsed() >= bounds.timeout {
                break End::TimedOut;
            } else if !read_some(&self.output, &TICK, &mut output)? {
                // A closed pipe is always ready.
                thread::sleep(Duration::from_millis(2));
            }
        };
        drop(self.group);
        for _ in 0..LAST_READS {
            if !read_some(&self.output, &Timespec::default(), &mut output)? {
                break;
            }
        }
        Ok((end, output))
    }
}

/// Whether anything came within `wait`.
pub(crate) fn read_some(mut pipe: &PipeReader, wait: &Timespec, output: &mut Output) -> io::Result<bool> {
    if rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(pipe, PollFlags::IN)], Some(wait)))? == 0 {
        return Ok(false);
    }
    let mut buffer = [0; 1 << 16];
    let count = pipe.read(&mut buffer)?;
    output.push(&buffer[..count]);
    Ok(count > 0)
}

struct Group(Child);

impl Group {
    /// Leaves the leader unreaped, so that the group's number cannot pass to another before the kill.
    fn leader_end(&self) -> io::Result<Option<End>> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        match waitid(WaitId::Pid(Pid::from_child(&self.0)), options) {
            Ok(None) | Err(Errno::INTR) => Ok(None),
            Ok(Some(status)) => {
                Ok(status.exit_status().map(End::Exited).or(status.terminating_signal().map(End::Signalled)))
            }
            Err(error) => Err(error.into()),
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // A leader that became another user cannot be killed, and waiting for it would outlast the time-out.
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        if self.0.kill().is_ok() {
            let _ = self.0.wait();
        }
    }
}
