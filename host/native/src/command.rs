//! A command and its result, and the bridge from async callers to the thread that runs it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use skillcell_policy::{Effect, Gates, Redactor};
use tokio::sync::oneshot;

use crate::job::Job;
use crate::{Confinement, Error, Held, RunsLaterGuard};

/// A native program to run, and its bounds.
#[derive(Clone, Copy, Debug)]
pub struct Command<'a> {
    /// The program and its arguments. No shell reads them.
    pub argv: &'a [String],
    /// Absolute, with no links.
    pub workspace: &'a Path,
    /// The working folder: absolute, and it must resolve inside the workspace.
    pub folder: &'a Path,
    /// The gates in force.
    pub gates: &'a Gates,
    /// Without a guard, the command changes what is behind the runs-later gate like any other file.
    pub guard: Option<RunsLaterGuard<'a>>,
    /// The user's home folder, whose git settings give the name and email for commits.
    pub user_home: Option<&'a Path>,
    /// Whether a confined command shares the host's network.
    pub network: bool,
    /// More folders to show read-only, such as toolchains. One that is missing or in the workspace is skipped.
    pub readable: &'a [PathBuf],
    /// More variables to pass on from the host's environment. `HOME` and `TMPDIR` stay private.
    pub pass_env: &'a [String],
    /// Wall time, from the start of the program.
    pub timeout: Duration,
    /// The bytes of output to keep.
    pub max_output: usize,
    /// Takes secrets out of the output before it is cut, since half of one would no longer be found.
    pub redactor: &'a Arc<Redactor>,
}

/// What a command did.
#[derive(Clone, Debug, PartialEq)]
pub struct Ran {
    /// How it ended.
    pub end: End,
    /// Standard output and error, in order. Past `max_output`, a note stands for the middle.
    pub output: String,
    /// How the workspace differs afterwards. A move shows as a delete and a write.
    pub effects: Vec<Effect>,
    /// What it made at gated paths, by the names that they have now, as in `CLAUDE.md.set-aside`.
    pub set_aside: Vec<PathBuf>,
    /// The changes that its guard took out of the workspace. They are not among `effects`.
    pub held: Option<Held>,
    /// The runs-later paths that its guard could not copy, and so made read-only.
    pub locked: Vec<PathBuf>,
    /// Whether it added a work tree outside the workspace, which ended with the command.
    pub has_lost_worktree: bool,
}

impl Ran {
    /// Whether a repository or a work tree that it made is no longer one, since what made it one was set aside.
    pub fn has_lost_repository(&self) -> bool {
        let mut names = self.set_aside.iter().filter_map(|path| path.file_name()?.to_str());
        self.has_lost_worktree
            || names.any(|name| name.starts_with(".git.set-aside") || name.starts_with("HEAD.set-aside"))
    }
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// With this status. Bubblewrap reports a death by signal `n` as the status `128 + n`, as a shell does.
    Exited(i32),
    /// By this signal.
    Signalled(i32),
    /// It was killed at its time-out.
    TimedOut,
    /// It was killed, or never started, at the caller's request.
    Cancelled,
}

impl Command<'_> {
    /// Runs the program until it exits, its time is up, or `cancelled` completes.
    ///
    /// Dropping the future kills the program too, and blocks until what it made at gated paths is set aside.
    pub async fn run(&self, confinement: &Confinement, cancelled: impl Future<Output = ()>) -> Result<Ran, Error> {
        let stop = Arc::new(AtomicBool::new(false));
        let job = Job::new(self, confinement, Arc::clone(&stop))?;
        let (sender, mut result) = oneshot::channel();
        // Not a pool's thread: Linux sends the parent-death signal when the thread that spawned ends.
        let thread = thread::Builder::new().name("native command".into()).spawn(|| drop(sender.send(job.run())))?;
        let worker = Worker { stop, thread: Some(thread) };
        let result = tokio::select! {
            biased;
            () = cancelled => {
                worker.stop.store(true, Ordering::Relaxed);
                result.await
            }
            result = &mut result => result,
        };
        result.map_err(|_| io::Error::other("its thread panicked"))?
    }
}

struct Worker {
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        drop(self.thread.take().map(JoinHandle::join));
    }
}
