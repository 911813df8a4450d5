//! `kill -9` at any point of a call, an undo or a redo loses nothing.

use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, Instant};

use serde_json::json;

use super::{seeded, shell, workspace, write_with_mode};
use crate::harness::World;

const FILES: u64 = 30;

/// Takes a step of every kind, and between them rewrites the numbered files in their order.
const JOB: &str = "sed -i s/old/new/ file-0*; mv moved replaced; rm -r folder; echo more >> log; chmod 600 log; \
    sed -i s/old/new/ file-1*; mkdir made; echo made > made/file; mv made renamed; sed -i s/old/new/ file-2*";

fn world() -> World {
    let world = World::new();
    for number in 0..FILES {
        write_with_mode(&world, &format!("file-{number:02}"), &format!("old {number}\n"), 0o640);
    }
    for path in ["moved", "replaced", "folder/a", "folder/deep/b", "log"] {
        world.write(path, path);
    }
    world.link("folder/link", "a");
    world
}

/// Starts a command, and kills it a seeded time after a seeded one of the numbered files has come to say `word`.
/// Returns whether it was still running then.
fn kill(world: &World, arguments: &[&str], word: &str, next: &mut impl FnMut(u64) -> u64) -> bool {
    let mut child = world.command(arguments).spawn().unwrap();
    let watched = world.path(&format!("file-{:02}", next(FILES)));
    while !std::fs::read_to_string(&watched).unwrap().starts_with(word) && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_micros(100));
    }
    let end = Instant::now() + Duration::from_micros(next(3000));
    while Instant::now() < end {}
    child.kill().unwrap();
    child.wait().unwrap().signal().is_some()
}

/// Runs `command` for a session until nothing is left for it to do.
fn finish(world: &World, command: &str, session: &str) {
    let listed = world.run(&[command, "--list", "--json"]).json();
    if listed.as_array().unwrap().iter().any(|call| call["session"] == session) {
        world.run(&[command]).ok();
    }
}

fn latest_session(world: &World) -> String {
    world.run(&["undo", "--list", "--json"]).json()[0]["session"].as_str().unwrap().to_owned()
}

#[test]
fn undo_and_redo_can_be_killed_at_any_point_and_started_again() {
    let (world, mut next) = (world(), seeded(7));
    let before = workspace(&world);
    let (mut undo_kills, mut redo_kills) = (0, 0);
    while undo_kills < 200 || redo_kills < 50 {
        shell(&world, JOB).ok();
        let (after, session) = (workspace(&world), latest_session(&world));
        for _ in 0..4 {
            undo_kills += (0..2).filter(|_| kill(&world, &["undo", &session], "old", &mut next)).count();
            finish(&world, "undo", &session);
            assert_eq!(workspace(&world), before, "after {undo_kills} kills of undo");
            redo_kills += usize::from(kill(&world, &["redo", &session], "new", &mut next));
            finish(&world, "redo", &session);
            assert_eq!(workspace(&world), after, "after {redo_kills} kills of redo");
        }
        world.run(&["undo"]).ok();
        world.run(&["redo", "--forget"]).ok();
    }
    assert_eq!(workspace(&world), before);
}

#[test]
fn a_call_that_is_killed_at_any_point_leaves_whole_files_and_is_undone_without_force() {
    let (world, mut next) = (world(), seeded(9));
    let (before, arguments) = (workspace(&world), json!({"command": JOB}).to_string());
    let mut kills = 0;
    while kills < 50 {
        kills += usize::from(kill(&world, &["call", "shell", "run", "--args", &arguments], "new", &mut next));
        for number in 0..FILES {
            let content = world.read(&format!("file-{number:02}"));
            assert!([format!("old {number}\n"), format!("new {number}\n")].contains(&content), "{content}");
        }
        world.run(&["undo"]).ok();
        assert_eq!(workspace(&world), before, "after {kills} kills");
    }
}

#[test]
fn a_record_that_a_kill_left_with_no_journal_is_passed_over() {
    let world = World::new();
    shell(&world, "echo new > a").ok();
    world.write("../state/undo/09999999999999999999-0a0a0a0a0a0a-0b0b0b0b0b0b-120/1", "a copy");
    world.run(&["undo", "--list"]).ok().prints("write");
    world.run(&["undo"]).ok();
    assert!(!world.exists("a"));
}
