//! What cannot be copied for undo is kept under a second name, and what cannot be kept at all needs the user's yes.

use std::process::Command;

use serde_json::json;

use super::shell;
use crate::harness::{Model, Run, Terminal, Turn, World};

#[test]
fn deletes_of_any_size_are_kept_and_outlast_the_next_call() {
    let world = World::new();
    world.config("[undo]\ncall = '1MiB'\ntotal = '1MiB'");
    for path in ["1", "2", "3"] {
        world.write(path, path.repeat(2 << 20));
    }
    let before = world.snapshot(".");
    shell(&world, "rm 1 2; echo small > 3").ok().never_shows("cannot be undone");
    shell(&world, "echo later > later").ok();
    world.run(&["undo"]).ok();
    world.run(&["undo"]).ok();
    assert!(world.snapshot(".") == before);

    shell(&world, "rm 1").ok();
    world.run(&["undo", "--forget"]).ok();
    world.run(&["redo", "--forget"]).ok();
    assert!(world.snapshot("../state/undo").values().all(|content| content.len() < 1 << 20) && !world.exists("1"));
}

/// A world whose undo can copy little, and a command to run with the workspace as a mount of its own, from which no
/// file can get a second name in the state.
fn world_on_another_disk() -> (World, impl Fn(&World, &[&str]) -> Command) {
    let world = World::new();
    world.config("[undo]\ncall = '10KiB'\n[agent]\nbackground_after = '1h'");
    for path in ["1", "2", "3"] {
        world.write(path, path.repeat(4000));
    }
    let command = |world: &World, arguments: &[&str]| {
        let (mut command, work) = (Command::new("bwrap"), world.path("."));
        command.args(["--dev-bind", "/", "/", "--bind", &work, &work, "--chdir", &work]);
        command.arg(env!("CARGO_BIN_EXE_skillcell")).args(arguments).env_clear().envs(&world.environment);
        command
    };
    (world, command)
}

#[test]
fn call_and_exec_refuse_what_cannot_be_kept_and_name_the_flag() {
    let (world, command) = world_on_another_disk();
    let run = |arguments: &[&str]| Run::from(command(&world, arguments).output().unwrap());
    let before = world.snapshot(".");
    for line in ["rm 1 2 3", "rm 1 2; echo x > 3", "rm 1 2; echo x > new; mv new 3", "rm 1 2; sed -i s/3/x/ 3"] {
        run(&["call", "shell", "run", "--args", &json!({"command": line}).to_string()])
            .exits(3)
            .says("--allow-irreversible");
        assert_eq!(world.read("3"), "3".repeat(4000), "{line}");
        run(&["undo"]).ok();
        assert!(world.snapshot(".") == before, "{line}");
    }
    run(&["call", "shell", "run", "--args", r#"{"command": "rm 1 2; echo x >> 3"}"#]).ok();
    run(&["undo"]).ok();

    world.run(&["install", &world.skill("tidy", &[("tidy.sh", "rm 1 2 3")]), "--yes", "--allow-write", "."]).ok();
    run(&["exec", "tidy", "tidy.sh"]).exits(1).says("--allow-irreversible");
    run(&["undo"]).ok();
    assert!(world.snapshot(".") == before);
    run(&["exec", "--allow-irreversible", "tidy", "tidy.sh"]).ok().says("cannot be undone");
    run(&["undo"]).exits(1).says("too large to keep");
    assert_eq!(["1", "2", "3"].map(|path| world.exists(path)), [true, true, false]);
}

#[test]
fn a_model_must_ask_first_even_in_full_mode() {
    let (world, command) = world_on_another_disk();
    let model = Model::new(vec![Turn::calls("shell", json!({"command": "rm 1 2 3"})), Turn::says("Done.")]);
    let arguments = model.arguments(&["--perm", "full"]);
    Run::from(command(&world, &arguments).output().unwrap()).ok().says("nobody to ask");
    for (answer, is_left) in [("n", true), ("y", false)] {
        world.run(&["undo"]).ok();
        let mut terminal = Terminal::start(command(&world, &arguments));
        assert!(terminal.wait_for("Allow it?").contains("gone for good") && world.exists("3"));
        terminal.type_line(answer);
        terminal.finish().ok();
        assert_eq!(world.exists("3"), is_left);
    }
}

#[test]
fn a_move_onto_a_file_that_was_given_up_is_still_moved_back() {
    let (world, command) = world_on_another_disk();
    world.write("large", "x".repeat(20_000));
    let arguments = r#"{"from": "1", "to": "large", "overwrite": true}"#;
    let moved = command(&world, &["call", "files", "move", "--allow-irreversible", "--args", arguments]).output();
    Run::from(moved.unwrap()).ok();
    world.run(&["undo"]).exits(1).says("too large to keep");
    assert_eq!(world.read("1"), "1".repeat(4000));
}
