//! An author's commands, and tools that are functions.

mod cases;
mod functions;
mod lint;
mod other_toolchain;
mod templates;

use std::path::Path;
use std::process::Command;

/// Runs a Python program that `make test` has put in a folder of its own.
fn outside_tool(folder: &str, program: &str) -> Command {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(folder);
    assert!(folder.is_dir(), "{} is missing; `make test` fetches it", folder.display());
    let mut python = Command::new("python3");
    python.arg(folder.join("bin").join(program)).env("PYTHONPATH", folder);
    python
}

/// `validate` of the reference library, whose package names its command `agentskills`.
fn reference_validator(skill: &str) -> crate::harness::Run {
    outside_tool("skills-ref", "agentskills").args(["validate", skill]).output().unwrap().into()
}
