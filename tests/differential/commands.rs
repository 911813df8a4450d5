//! The commands that the sandbox provides, and which of them the machine has no counterpart of.

use std::fs;

use crate::harness::repository_root;

/// The commands that cannot be run natively beside ours, with the reason.
pub const WITHOUT_ORACLE: [(&[&str], &str); 4] = [
    (&["npx", "uv"], "the real one fetches packages, and ours only starts an interpreter"),
    (&["python3.10", "python3.11", "python3.12", "python3.13", "python3.14"], "ours is another name for python3"),
    (&["bun", "nodejs", "ts-node", "tsx"], "ours is another name for node"),
    (&["zsh"], "ours is another name for bash"),
];

pub fn has_oracle(command: &str) -> bool {
    !WITHOUT_ORACLE.iter().any(|(commands, _)| commands.contains(&command))
}

/// Every command in `provides.txt`.
pub fn provided() -> Vec<String> {
    let list = fs::read_to_string(repository_root().join("skills-src/runtimes/shell/provides.txt")).unwrap();
    list.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned).collect()
}
