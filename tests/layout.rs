//! The shape of the code: which crate may use which.

use std::process::Command;

use serde_json::Value;

use crate::harness::repository_root;

/// Each crate, and the crates of ours that it may use directly.
const ARROWS: [(&str, &[&str]); 15] = [
    ("text", &[]),
    ("connector", &[]),
    ("format", &["connector", "text"]),
    ("sdk-macros", &[]),
    ("sdk", &["sdk-macros"]),
    ("scanner", &["format"]),
    ("policy", &["format"]),
    ("sandbox", &["policy"]),
    ("library", &["format", "scanner", "policy"]),
    ("native", &["policy"]),
    ("broker", &["format", "scanner", "policy", "library", "sandbox", "native"]),
    ("author", &["format", "policy", "library", "broker"]),
    ("agent", &["policy"]),
    ("team", &["format", "policy", "library", "broker", "agent"]),
    ("server", &["format", "policy", "library", "broker", "agent", "team"]),
];

fn crates() -> Vec<(String, Vec<String>)> {
    let mut cargo = Command::new(env!("CARGO"));
    let output =
        cargo.args(["metadata", "--no-deps", "--format-version=1"]).current_dir(repository_root()).output().unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let name = |item: &Value| item["name"].as_str().unwrap().to_owned();
    let uses = |package: &Value| {
        package["dependencies"].as_array().unwrap().iter().filter(|used| used["kind"] != "dev").map(name).collect()
    };
    metadata["packages"].as_array().unwrap().iter().map(|package| (name(package), uses(package))).collect()
}

#[test]
fn crates_use_only_those_below_them() {
    let crates = crates();
    assert_eq!(crates.len(), ARROWS.len() + 1, "a new crate needs its arrows");
    for (name, uses) in crates.iter().filter_map(|(name, uses)| Some((name.strip_prefix("skillcell-")?, uses))) {
        let (_, allowed) = ARROWS.iter().find(|(own, _)| *own == name).unwrap();
        for used in uses.iter().filter_map(|used| used.strip_prefix("skillcell-")) {
            assert!(allowed.contains(&used), "{name} may not use {used}");
        }
    }
}

#[test]
fn only_the_sandbox_names_wasmtime_and_only_it_and_the_agent_reach_the_network() {
    let users = |prefix: &str| {
        let mut names: Vec<_> = crates()
            .into_iter()
            .filter(|(_, uses)| uses.iter().any(|used| used.starts_with(prefix)))
            .map(|(name, _)| name)
            .collect();
        names.sort();
        names
    };
    assert_eq!(users("wasmtime"), ["skillcell-sandbox"]);
    assert_eq!(users("reqwest"), ["skillcell-agent", "skillcell-sandbox"]);
    assert_eq!(users("anyhow"), ["skillcell"]);
}

#[test]
fn a_one_tool_skill_takes_at_most_fifteen_lines() {
    let source = std::fs::read_to_string(repository_root().join("samples/word-count/src/lib.rs")).unwrap();
    assert!(source.lines().count() <= 15);
}
