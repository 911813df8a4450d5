//! The shape of the code: which crate may use which.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::Value;

use crate::harness::repository_root;

/// Each crate, and the crates of ours that it may use directly.
const ARROWS: [(&str, &str); 27] = [
    ("text", ""),
    ("connector", ""),
    ("format", "connector text"),
    ("sdk-macros", ""),
    ("sdk", "sdk-macros"),
    ("scanner", "format"),
    ("ambient", ""),
    ("policy", "format"),
    ("egress", "policy"),
    ("relay", "egress"),
    ("hub", "ambient format relay"),
    ("engine", "ambient policy egress"),
    ("sandbox", "ambient policy egress engine"),
    ("native", "ambient policy egress engine"),
    ("mcp-client", "policy egress engine"),
    ("library", "ambient format scanner policy"),
    ("journal", "ambient format scanner policy library"),
    ("clients", "format library"),
    ("connectors", "format policy egress library journal"),
    ("broker", "ambient format policy egress library journal connectors engine sandbox native mcp-client"),
    ("installer", "format scanner policy library journal connectors broker"),
    ("author", "format policy egress library journal connectors broker"),
    ("agent", "ambient policy"),
    ("review", "format scanner policy library agent"),
    ("session", "ambient format policy library broker agent"),
    ("team", "ambient format policy egress library journal connectors broker agent session relay"),
    ("server", "ambient format policy egress library journal broker agent session team relay hub"),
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
            assert!(allowed.split(' ').any(|name| name == used), "{name} may not use {used}");
        }
    }
}

/// Our crates that depend on the library `name`, directly or through other people's libraries.
fn users_of(name: &str) -> Vec<String> {
    let tree = [
        "tree",
        "--locked",
        "--offline",
        "--workspace",
        "--edges=normal",
        "--no-dedupe",
        "--prefix=depth",
        "--invert",
        name,
    ];
    let output = Command::new(env!("CARGO")).args(tree).current_dir(repository_root()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    // The lines are each crate after its depth. What stands below one of ours uses the library through that crate.
    let (mut users, mut ours_at) = (BTreeSet::new(), usize::MAX);
    for line in String::from_utf8(output.stdout).unwrap().lines().filter(|line| !line.is_empty()) {
        let (depth, rest) = line.split_at(line.find(|c: char| !c.is_ascii_digit()).unwrap());
        let (depth, user) = (depth.parse().unwrap(), rest.split(' ').next().unwrap());
        if depth <= ours_at {
            ours_at = if user.starts_with("skillcell") { depth } else { usize::MAX };
            users.extend((ours_at == depth).then(|| user.to_owned()));
        }
    }
    users.into_iter().collect()
}

/// The source files of the host, less its unit tests, that hold any of these words.
fn files_with(words: &[&str]) -> Vec<String> {
    let (root, mut found) = (repository_root().join("host"), Vec::new());
    let mut ahead: Vec<_> = root.read_dir().unwrap().map(|entry| entry.unwrap().path().join("src")).collect();
    while let Some(path) = ahead.pop() {
        if path.is_dir() {
            ahead.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|ending| ending == "rs") && !path.ends_with("tests.rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            let name = path.strip_prefix(&root).unwrap().display().to_string();
            found.extend(words.iter().any(|word| text.contains(word)).then_some(name));
        }
    }
    found.sort();
    found
}

#[test]
fn only_the_sandbox_uses_wasmtime() {
    assert_eq!(users_of("wasmtime"), ["skillcell-sandbox"]);
}

#[test]
fn only_the_binary_names_anyhow() {
    let users = crates().into_iter().filter(|(_, uses)| uses.iter().any(|used| used == "anyhow"));
    assert_eq!(users.map(|(name, _)| name).collect::<Vec<_>>(), ["skillcell"]);
}

/// The agent reaches models, the egress sends guests' requests, and the library reaches registries.
#[test]
fn only_the_agent_the_egress_and_the_library_have_an_http_client() {
    assert_eq!(users_of("reqwest"), ["skillcell-agent", "skillcell-egress", "skillcell-library"]);
    let by_hand =
        ["TcpStream", "TcpSocket", "UdpSocket", "lookup_host", "ToSocketAddrs", "client::conn", "client::legacy"];
    assert_eq!(files_with(&by_hand), ["egress/src/sender.rs"]);
}

#[test]
fn sql_stays_in_the_three_stores() {
    let is_store = |file: &String| {
        ["agent/src/store/", "team/src/board/", "hub/src/store/"].iter().any(|store| file.starts_with(store))
    };
    let (stores, others): (Vec<_>, Vec<_>) =
        files_with(&["rusqlite", "tokio_postgres", "\"SELECT ", "\"UPDATE "]).into_iter().partition(is_store);
    assert!(!stores.is_empty() && others.is_empty(), "{others:?}");
}
