//! Runs each exchange with a registry in a child process, under a memory limit.
//!
//! The client library reads manifests, tokens and error pages whole, however long they are, and panics on some
//! replies. In a child, either ends in an error. The child alone sees the user's credentials.

use std::io::{self, BufRead, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use rustix::process::Signal;
use serde::{Deserialize, Serialize};
use skillcell_format::Size;

use super::{Reference, credentials, session};

/// A program that reaches registries must call [`serve_registry`] when this is its one argument.
pub const REGISTRY_COMMAND: &str = "reach-registry";

/// What the child may allocate, besides room for the archive.
const MEMORY: Size = Size::mib(128);

#[derive(Serialize, Deserialize)]
pub(super) enum Job {
    Manifest,
    Archive { digest: String, size: u64 },
    Push { manifest: String },
}

/// Returns what was downloaded. The child reads a line of JSON and then `upload`.
pub(super) fn run(reference: &Reference, job: Job, upload: &[u8]) -> Result<Vec<u8>, String> {
    let start = || {
        let mut child = Command::new(std::env::current_exe()?)
            .arg(REGISTRY_COMMAND)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let mut input = child.stdin.take().expect("it was piped");
        let line = serde_json::to_string(&(reference.to_string(), job))?;
        // If it ends before it has read all, its status says why.
        writeln!(input, "{line}").and_then(|()| input.write_all(upload)).ok();
        drop(input);
        child.wait_with_output()
    };
    let output = start().map_err(|error: io::Error| format!("the registry client could not be started: {error}"))?;
    match output.status.code() {
        Some(0) => Ok(output.stdout),
        Some(1) => Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
        // A failed allocation aborts.
        _ if output.status.signal() == Some(Signal::ABORT.as_raw()) => {
            Err(format!("the registry's reply is too long to hold in {MEMORY}"))
        }
        _ => Err(format!("the registry client stopped ({}), perhaps at a malformed reply", output.status)),
    }
}

/// The child's side. The caller writes an error to standard error and exits with 1.
pub fn serve_registry() -> Result<(), String> {
    let (mut input, mut line, mut upload) = (io::stdin().lock(), String::new(), Vec::new());
    input.read_line(&mut line).and_then(|_| input.read_to_end(&mut upload)).map_err(|error| error.to_string())?;
    let (reference, job): (String, Job) = serde_json::from_str(&line).map_err(|error| error.to_string())?;
    let reference = reference.parse::<Reference>().map_err(|error| error.to_string())?;

    // A core file would hold the password. A credential helper must not inherit the memory limit.
    let unlimited = |error| format!("the registry client cannot be limited: {error}");
    skillcell_ambient::forbid_core_file().map_err(unlimited)?;
    let login = credentials::find(&reference.for_client())?;
    let download = if let Job::Archive { size, .. } = job { size } else { 0 };
    skillcell_ambient::cap_memory(MEMORY.0 + upload.capacity() as u64 + download).map_err(unlimited)?;

    let bytes = session::run(&reference, &login, job, upload)?;
    let mut output = io::stdout().lock();
    output.write_all(&bytes).and_then(|()| output.flush()).map_err(|error| error.to_string())
}
