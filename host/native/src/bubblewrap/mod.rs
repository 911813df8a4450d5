//! Confines a command with bubblewrap: its own namespaces, a file system built for it, and fewer system calls.

mod launch;
mod masks;
mod mounts;
mod seccomp;
mod stand_ins;

use std::fs;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use launch::{Launch, Outcome};
use mounts::{Mount, Mounts};

use crate::environment::{self, Environment};
use crate::git::{self, WorktreeLock};
use crate::job::{Job, Repositories};
use crate::process::Bounds;
use crate::survey::Survey;
use crate::{End, Error};

pub(crate) fn run(
    bwrap: &Path,
    job: &Job,
    workspace: &Survey,
    repositories: &Repositories,
) -> Result<(End, String), Error> {
    if bwrap.starts_with(&job.workspace) {
        return Err(Error::Confine(format!("{} is in the workspace, where a command can replace it", bwrap.display())));
    }
    let mut mounts = masks::mounts_for(job, workspace, repositories)?;
    // A submodule's data would be set aside afterwards. With no place for it, git refuses before it changes anything.
    let mut mount_points: Vec<_> = repositories.keys().map(|work_tree| work_tree.join(".git/modules")).collect();
    mount_points.retain(|folder| fs::create_dir(folder).is_ok());
    mount_points.iter().for_each(|folder| mounts.set(folder, Mount::EmptyFolder));
    let _locks = lock_worktrees(job, repositories, &mounts);
    let launch = Launch {
        bwrap,
        mounts,
        argv: &job.argv,
        folder: &job.folder,
        environment: &job.environment,
        network: job.network,
    };
    let outcome = launch.run(job.bounds());
    mount_points.iter().for_each(|folder| drop(fs::remove_dir(folder)));
    match outcome? {
        Outcome::Ran(end, output) => Ok((end, output)),
        Outcome::NeverStarted(complaint) => Err(explain(&complaint, job)),
    }
}

/// Git would delete a work tree's files and its metadata, and then fail at a mask. It refuses a locked one beforehand.
fn lock_worktrees(job: &Job, repositories: &Repositories, mounts: &Mounts) -> Vec<WorktreeLock> {
    // The lock also stops a move, which masks do not hinder. A removal that gets past it is set aside afterwards.
    if job.argv.join(" ").contains("worktree move") {
        return Vec::new();
    }
    let work_trees = repositories.keys().flat_map(|main| git::linked_worktrees(main, &job.workspace));
    work_trees.filter(|top| mounts.has_any_in(top)).filter_map(|top| WorktreeLock::take(&top, &job.workspace)).collect()
}

/// Runs `true` with the options that a command gets. A system may forbid the namespaces, or a new `/proc`.
pub(crate) fn try_out(bwrap: &Path) -> Result<(), String> {
    let argv = ["/bin/sh", "-c", "true"].map(String::from);
    let environment = &Environment::new();
    let launch =
        Launch { bwrap, mounts: Mounts::system(), argv: &argv, folder: Path::new("/"), environment, network: false };
    match launch.run(Bounds {
        timeout: Duration::from_secs(20),
        max_output: 1000,
        redactor: &Default::default(),
        stop: &AtomicBool::new(false),
    }) {
        Ok(Outcome::Ran(End::Exited(0), _)) => Ok(()),
        Ok(Outcome::Ran(..)) => Err("a trial command failed or hung".into()),
        Ok(Outcome::NeverStarted(why)) | Err(Error::Confine(why)) => Err(why),
        Err(error) => Err(error.to_string()),
    }
}

fn explain(complaint: &str, job: &Job) -> Error {
    let program = &job.argv[0];
    let Some((_, why)) = complaint.strip_prefix("bwrap: execvp ").and_then(|rest| rest.rsplit_once(": ")) else {
        return Error::Confine(complaint.to_owned());
    };
    if why != "No such file or directory" {
        return Error::Start { program: program.clone(), why: why.to_owned() };
    }
    // Only `PATH` is searched, so that the error does not tell which other files the host has.
    let elsewhere = (!program.contains('/')).then(|| environment::on_path(program).next()).flatten();
    elsewhere.map_or_else(|| Error::NotFound(program.clone()), Error::OutOfSight)
}
