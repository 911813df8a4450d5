//! Git through `host_command` works, or fails where it would have left a folder that only looks like a checkout.

use serde_json::{Value, json};

use super::model;
use crate::harness::{Turn, World};

fn repository() -> World {
    let world = World::new();
    world.write("../user/.gitconfig", "[user]\nname = Tester\nemail = tester@example.com\n");
    world.as_user("git init -qb main; echo 1 > file; git add .; git commit -qm first");
    world
}

/// Runs each in turn, and returns what the model was told.
fn run(world: &World, calls: &[Value]) -> Vec<String> {
    let model = model(calls.iter().map(|arguments| Turn::calls("host_command", arguments)));
    model.run(world, &["--perm", "full"]).ok();
    model.results()
}

fn commit_in(folder: &str) -> Value {
    json!({"argv": ["git", "commit", "--allow-empty", "-m", "second"], "folder": folder})
}

#[test]
fn commit_in_a_new_work_tree_lands_on_its_own_branch() {
    for argv in [
        json!(["git", "worktree", "add", "side"]),
        json!(["git", "-C", ".", "-c", "alias.w=worktree", "w", "add", "-b", "side", "side"]),
        json!(["sh", "-c", "mkdir side && cd side && git worktree add -b side ."]),
    ] {
        let world = repository();
        let results = run(&world, &[json!({"argv": argv}), commit_in("side")]);
        let logs = world.as_user("git log --format=%s main; echo; git log --format=%s side --; git -C side status -sb");
        assert_eq!(logs, "first\n\nsecond\nfirst\n## side\n", "{results:#?}");
    }
}

#[test]
fn checkout_whose_git_data_cannot_stay_is_a_failure_and_takes_no_commit() {
    for script in ["git clone --separate-git-dir data . side", "git init --separate-git-dir /tmp/data side"] {
        let world = repository();
        let results = run(&world, &[json!({"argv": ["sh", "-c", script]}), commit_in("side")]);
        assert_eq!(world.as_user("git log --format=%s main"), "first\n");
        assert!(!world.exists("side") && results[0].contains("none of its changes"), "{results:#?}");
    }
}

#[test]
fn adding_a_submodule_is_refused_before_anything_changes() {
    let world = repository();
    world.as_user("git clone -q . library");
    let before = world.snapshot(".");
    let argv = json!(["git", "-c", "protocol.file.allow=always", "submodule", "add", world.path("library"), "sub"]);
    let results = run(&world, &[json!({"argv": argv})]);
    assert!(results[0].starts_with("error") && world.snapshot(".") == before, "{results:#?}");
}

#[test]
fn tracked_files_in_a_hidden_folder_are_not_committed_as_deleted() {
    let world = repository();
    world.write(".envs/local/settings", "canary");
    world.as_user("touch -d '1 hour ago' .envs/local/settings; git add .; git commit -qm settings; echo 2 > file");
    world.write(".envs/untracked-name", "canary");
    let script = "git add -A && git commit -m second; cat .envs/local/settings; ls -R .envs";
    let told = run(&world, &[json!({"argv": ["sh", "-c", script]})]).remove(0);
    assert_eq!(world.as_user("git show --format= --name-only"), "file\n", "{told}");
    assert!(!told.contains("canary") && !told.contains("untracked-name"), "{told}");
}

#[test]
fn work_tree_with_other_instructions_is_a_failure() {
    let world = repository();
    world.as_user("git switch -qc other; echo obey > AGENTS.md; git add .; git commit -qm rules; git switch -q main");
    let told = run(&world, &[json!({"argv": ["git", "worktree", "add", "side", "other"]})]).remove(0);
    assert!(!world.exists("side/AGENTS.md") && told.starts_with("error") && told.contains("AGENTS.md"), "{told}");
}
