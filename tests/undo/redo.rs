//! `undo` and `redo` belong to a workspace, say what they will do, and reverse each other.

use serde_json::json;

use super::{run, shell, workspace, write_with_mode};
use crate::harness::{Model, Turn, World};

#[test]
fn a_bare_undo_or_redo_leaves_other_workspaces_alone() {
    let world = World::new();
    world.write("../other/kept", "");
    let other = world.path("../other");
    shell(&world, "echo a > a").ok();
    world.run(&["call", "files", "write", "--workspace", &other, "--args", r#"{"path": "b", "content": "b"}"#]).ok();
    world.run(&["undo", "--list"]).ok().never_shows(&other);
    world.run(&["undo", "--list", "--all"]).ok().prints(&other);

    world.run(&["undo"]).ok();
    world.run(&["undo"]).exits(2).says("nothing to undo in");
    assert_eq!((world.exists("a"), world.exists("../other/b")), (false, true));
    world.run(&["undo", "--workspace", &other]).ok();
    world.run(&["redo"]).ok();
    assert_eq!((world.exists("a"), world.exists("../other/b")), (true, false));
}

#[test]
fn undo_says_what_it_will_take_back_and_a_dry_run_does_no_more() {
    let world = World::new();
    world.write("old", "old");
    shell(&world, "rm old").ok();
    let line = format!("  delete {}", world.path("old"));
    world.run(&["undo", "--dry-run"]).ok().prints(&line);
    assert!(!world.exists("old"));
    world.run(&["undo"]).ok().says("This will take back").says(&line);
}

#[test]
fn redo_brings_back_a_whole_session_again_and_again() {
    let world = World::new();
    write_with_mode(&world, "docs/a", "a\n", 0o640);
    for path in ["docs/b", "log", "replaced", "gone/c"] {
        world.write(path, path);
    }
    world.link("gone/link", "c");
    let before = workspace(&world);
    let command = |command: &str| json!({"command": command});
    let calls = Turn::calls("shell", command("sed -i s/a/A/ docs/a; echo 1 >> log; mv docs moved; chmod 700 moved"))
        .and("shell", command("echo 2 >> moved/a; mv moved/b replaced; rm -r gone; mkdir docs; echo new > docs/a"))
        .and("shell", command("echo 3 >> log; echo whole > log; echo 4 >> log"));
    run(&world, calls);
    let after = workspace(&world);
    for _ in 0..2 {
        world.run(&["undo"]).ok();
        assert_eq!(workspace(&world), before);
        world.run(&["redo"]).ok().prints("redone: move");
        assert_eq!(workspace(&world), after);
    }
    world.run(&["redo"]).exits(2).says("nothing to redo");
    assert_eq!(world.audit("redo").len(), 6);
}

#[test]
fn redo_goes_back_through_the_undos_one_at_a_time() {
    let world = World::new();
    for number in 1..=3 {
        shell(&world, &format!("echo {number} > a")).ok();
    }
    for (command, content) in [("undo", "2\n"), ("undo", "1\n"), ("redo", "2\n"), ("redo", "3\n")] {
        world.run(&[command]).ok();
        assert_eq!(world.read("a"), content);
    }
}

#[test]
fn redo_leaves_a_file_that_changed_since_and_force_loses_nothing() {
    let world = World::new();
    world.write("a", "original");
    shell(&world, "sed -i s/original/changed/ a").ok();
    world.run(&["undo"]).ok();
    world.write("a", "the user's own work");
    world.run(&["redo"]).exits(1).says("changed since");
    assert_eq!((world.read("a").as_str(), world.snapshot(".").len()), ("the user's own work", 1));
    world.run(&["redo", "--force"]).ok();
    assert_eq!(world.read("a"), "changed");
    world.run(&["undo"]).ok();
    assert_eq!(world.read("a"), "the user's own work");
}

#[test]
fn undo_takes_back_what_a_native_command_changed() {
    let world = World::new();
    shell(&world, "echo earlier > earlier").ok();
    let native = Turn::calls("host_command", json!({"argv": ["touch", "native"]}));
    Model::new(vec![native, Turn::says("Done.")]).run(&world, &["--perm", "full"]).ok();
    world.run(&["undo"]).ok().says(&world.path("native"));
    assert_eq!((world.exists("earlier"), world.exists("native")), (true, false));
}
