//! The `undo` command.

use std::os::unix::fs::{MetadataExt, PermissionsExt};

use serde_json::json;

use super::run;
use crate::harness::{Turn, World};

#[test]
fn a_whole_session_of_writes_moves_and_deletes_is_taken_back() {
    let world = World::new();
    let script = world.write("bin/run", "original");
    std::fs::set_permissions(&script, std::fs::Permissions::from_mode(0o750)).unwrap();
    for path in ["docs/a", "docs/deep/b", "replaced"] {
        world.write(path, path);
    }
    world.link("bin/link", "run");
    let before = world.snapshot(".");
    let calls = Turn::calls("files__write", json!({"path": "docs/a", "content": "changed"}))
        .and("files__write", json!({"path": "new/folder/c", "content": "new"}))
        .and("files__move", json!({"from": "docs", "to": "new/docs"}))
        .and("files__edit", json!({"path": "new/docs/deep/b", "old": "deep", "new": "moved"}))
        .and("files__move", json!({"from": "new/docs/a", "to": "replaced", "overwrite": true}))
        .and("files__delete", json!({"path": "bin", "recursive": true}));
    run(&world, calls);
    assert!(!world.exists("bin"));

    world.run(&["undo"]).ok().prints("undone: delete");
    assert_eq!(world.snapshot("."), before);
    assert_eq!(std::fs::metadata(script).unwrap().mode() & 0o777, 0o750);
    world.run(&["undo"]).exits(2).says("nothing to undo");
}

#[test]
fn one_call_can_be_taken_back_by_its_name() {
    let world = World::new();
    for path in ["a", "b"] {
        world.call("files", "write", json!({"path": path, "content": "x"})).ok();
    }
    let listed = world.run(&["undo", "--list", "--json"]).json();
    assert_eq!(listed[1]["call"], world.audit("call")[0]["call"]);
    world.run(&["undo", listed[1]["call"].as_str().unwrap()]).ok();
    assert_eq!((world.exists("a"), world.exists("b"), world.audit("undo").len()), (false, true, 1));
    world.run(&["undo", "unknown"]).exits(2).says("undo --list");
}

#[test]
fn a_file_that_changed_since_is_refused_and_the_rest_restored() {
    let world = World::new();
    world.write("folder/a", "a");
    world.write("folder/b", "b");
    world.call("files", "delete", json!({"path": "folder", "recursive": true})).ok();
    world.write("folder/a", "the user's own work");
    world.run(&["undo"]).exits(1).says("changed since");
    assert_eq!(world.read("folder/a"), "the user's own work");
    assert_eq!(world.read("folder/b"), "b");

    world.run(&["undo", "--force"]).ok();
    assert_eq!(world.read("folder/a"), "a");
}

#[test]
fn a_new_folder_stays_if_the_user_has_put_something_in_it() {
    let world = World::new();
    world.call("files", "write", json!({"path": "out/made", "content": "x"})).ok();
    world.write("out/mine", "mine");
    world.run(&["undo", "--force"]).exits(1).says("not empty");
    assert_eq!((world.exists("out/made"), world.exists("out/mine")), (false, true));
}

#[test]
fn nothing_is_restored_through_a_folder_that_became_a_link() {
    let world = World::new();
    world.write("folder/a", "a");
    world.call("files", "delete", json!({"path": "folder/a"})).ok();
    std::fs::remove_dir(world.path("folder")).unwrap();
    world.link("folder", "../user");
    world.run(&["undo", "--force"]).exits(1).says("replaced by a link");
    assert!(world.snapshot("../user").is_empty());
}

#[test]
fn a_call_is_taken_back_only_once_it_has_ended() {
    let world = World::with_probe(&["--allow-write", "."]);
    world.write("a", "original");
    let mut child = world.command(&["call", "probe", "spin", "--args", r#"{"started": "a"}"#]).spawn().unwrap();
    world.wait_until(|| world.read("a").is_empty());
    world.run(&["undo"]).exits(2).says("still running");
    child.kill().and_then(|()| child.wait()).unwrap();
    world.run(&["undo"]).ok();
    assert_eq!(world.read("a"), "original");
}

#[test]
fn what_is_kept_is_bounded_and_pruned() {
    let world = World::new();
    world.config("[undo]\ncall = '10KiB'\ntotal = '20KiB'");
    for _ in 0..5 {
        world.call("files", "write", json!({"path": "a", "content": "x".repeat(8000)})).ok();
    }
    assert_eq!(world.run(&["undo", "--list", "--json"]).json().as_array().unwrap().len(), 2);
    assert!(world.snapshot("../state/undo").values().map(Vec::len).sum::<usize>() <= 20 * 1024);
}

#[test]
fn a_session_that_was_partly_pruned_says_so() {
    let world = World::new();
    world.config("[undo]\ntotal = '10KiB'");
    for path in ["a", "b"] {
        world.write(path, "x".repeat(8000));
    }
    run(&world, Turn::calls("files__delete", json!({"path": "a"})).and("files__delete", json!({"path": "b"})));
    world.run(&["undo"]).exits(1).says("earlier changes");
    assert_eq!((world.exists("a"), world.exists("b")), (false, true));
}

#[test]
fn an_edit_made_while_the_call_ran_is_not_lost() {
    let world = World::with_probe(&["--allow-write", "."]);
    world.write("a", "original");
    let child = world.command(&["call", "probe", "edit_and_wait", "--args", r#"{"path": "a"}"#]).spawn().unwrap();
    world.wait_until(|| world.exists("waiting"));
    world.write("a", "the user's own work");
    world.write("go", "");
    assert!(child.wait_with_output().unwrap().status.success());
    world.run(&["undo"]).exits(1).says("changed since");
    assert_eq!(world.read("a"), "the user's own work");
}

#[test]
fn a_call_cannot_use_up_its_bound_with_files_of_its_own() {
    let world = World::with_probe(&["--allow-write", "."]);
    world.config("[undo]\ncall = '10KiB'");
    world.write("a", "x".repeat(8000));
    let private = world.write("churn", "private");
    std::fs::set_permissions(&private, std::fs::Permissions::from_mode(0o600)).unwrap();
    let before = world.snapshot(".");
    world.probe("churn_then_delete", json!({"path": "a", "kib": 8})).ok().never_shows("cannot be undone");
    world.run(&["undo"]).ok();
    assert_eq!((world.snapshot("."), std::fs::metadata(private).unwrap().mode() & 0o777), (before, 0o600));
}

#[test]
fn a_forced_move_back_replaces_nothing() {
    let world = World::new();
    world.write("a", "old");
    world.call("files", "move", json!({"from": "a", "to": "b"})).ok();
    world.write("a", "new");
    world.run(&["undo", "--force"]).exits(1).says("move that away first");
    assert_eq!([world.read("a"), world.read("b")], ["new", "old"]);
}

#[test]
fn a_mode_set_since_the_call_stays() {
    let world = World::with_probe(&["--allow-write", "."]);
    let path = world.write("a", "original");
    world.probe("write", json!({"path": "a", "content": "x"})).ok();
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o600)).unwrap();
    world.run(&["undo"]).ok();
    assert_eq!((world.read("a"), std::fs::metadata(path).unwrap().mode() & 0o777), ("original".to_owned(), 0o600));
}
