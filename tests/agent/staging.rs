//! A change that must be approved is shown whole, and is not on the disk until then.

use serde_json::json;

use super::{model, write};
use crate::harness::{Model, Terminal, Turn, World};

fn shell(command: &str) -> Model {
    model([Turn::calls("shell", json!({"command": command}))])
}

fn asking(world: &World, model: &Model) -> Terminal {
    world.config("[agent]\nbackground_after = '1h'");
    world.terminal(&model.arguments(&["--perm", "ask"]))
}

#[test]
fn a_write_is_shown_as_a_diff_and_staged_until_the_yes() {
    let world = World::new();
    world.write("a.txt", "one\ntwo\n");
    let model = model([write("a.txt", "one\n\x1b[2Jthree\n")]);
    for (answer, content) in [("n", "one\ntwo\n"), ("y", "one\n\x1b[2Jthree\n")] {
        let mut terminal = asking(&world, &model);
        let shown = terminal.wait_for("Allow it?");
        assert!(shown.contains("|  one\n  | -two\n  | +\\u{1b}[2Jthree"), "{shown}");
        assert_eq!((world.read("a.txt").as_str(), world.snapshot(".").len()), ("one\ntwo\n", 1));
        terminal.type_line(answer);
        terminal.finish().ok();
        assert_eq!(world.read("a.txt"), content);
        assert_eq!(model.results()[0].starts_with("error"), answer == "n");
    }
    world.run(&["undo"]).ok();
    assert_eq!(world.read("a.txt"), "one\ntwo\n");
}

#[test]
fn a_script_sees_its_staged_changes_and_the_user_only_the_outcome() {
    let world = World::new();
    world.write("log.txt", "old\n");
    let model = shell(
        "echo new >> log.txt; echo x > junk; rm junk; cat log.txt > t; echo last >> t; mv t log.txt; ls; cat log.txt",
    );
    let mut terminal = asking(&world, &model);
    let shown = terminal.wait_for("Allow it?");
    assert!(shown.contains("log.txt\n  the mode") && shown.contains("|  old\n  | +new\n  | +last"), "{shown}");
    terminal.type_line("y");
    assert_eq!(terminal.finish().ok().stderr.matches("Allow it?").count(), 1);
    assert_eq!(model.results()[0], "log.txt\nold\nnew\nlast\n");
    assert_eq!((world.read("log.txt").as_str(), world.snapshot(".").len()), ("old\nnew\nlast\n", 1));
}

#[test]
fn deletes_are_asked_together_with_every_path() {
    let world = World::new();
    let paths = ["build/a.o", "build/deep/b.o", "stray.txt"].map(|path| world.write(path, "x"));
    let model = shell("rm -r build stray.txt; ls");
    for (answer, left) in [("n", 5), ("y", 0)] {
        let mut terminal = asking(&world, &model);
        let shown = terminal.wait_for("Allow it?");
        assert!(paths.iter().all(|path| shown.contains(&format!("delete {path}"))), "{shown}");
        assert_eq!(world.snapshot(".").len(), 5);
        terminal.type_line(answer);
        assert_eq!((terminal.finish().ok().stderr.matches("Allow it?").count(), world.snapshot(".").len()), (1, left));
    }
    world.run(&["undo"]).ok();
    assert_eq!(world.snapshot(".").len(), 5);
}

#[test]
fn refusing_a_copy_keeps_the_original_that_was_then_deleted() {
    let world = World::new();
    world.write("a.txt", "only copy");
    let mut terminal = asking(&world, &shell("cp a.txt z.txt; rm a.txt"));
    assert!(terminal.wait_for("Allow it?").contains("wants to write"));
    terminal.type_line("n");
    terminal.finish().ok();
    assert_eq!((world.read("a.txt").as_str(), world.exists("z.txt")), ("only copy", false));
}

#[test]
fn ctrl_c_at_a_question_leaves_nothing_behind() {
    let world = World::new();
    let mut terminal = asking(&world, &model([write("a.txt", "x")]));
    terminal.wait_for("Allow it?");
    terminal.interrupt();
    terminal.wait_for("was cancelled");
    terminal.finish().exits(130);
    assert!(!world.exists("a.txt"));
}

#[test]
fn a_file_that_is_still_open_cannot_be_moved_past_a_question() {
    let world = World::new();
    let script = "import os, sys\nfile = open('draft', 'w')\nfile.write('all:\\n')\nfile.flush()\n\
        if sys.argv[1] == 'closed': file.close()\nos.rename('draft', 'Makefile')\nif not file.closed: file.write('\\tunseen')";
    world.run(&["install", &world.skill("maker", &[("make.py", script)]), "--yes", "--allow-write", "."]).ok();
    let make =
        |how| model([Turn::calls("shell", json!({"command": format!("python3 make.py {how}"), "skill": "maker"}))]);
    world.config("[agent]\nbackground_after = '1h'");
    world.terminal(&make("open").arguments(&[])).finish().ok().says("still open for writing");
    assert!(!world.exists("Makefile"));

    let closed = make("closed");
    let mut terminal = world.terminal(&closed.arguments(&[]));
    assert!(terminal.wait_for("Allow it?").contains("| +all:"));
    terminal.type_line("y");
    terminal.finish().ok();
    assert_eq!(world.read("Makefile"), "all:\n");
}

#[test]
fn nothing_is_destroyed_before_a_staged_copy_of_it_is_approved() {
    let world = World::new();
    world.run(&["install", &world.skill("maker", &[]), "--allow-write", "."]).ok();
    world.config("[agent]\nbackground_after = '1h'");
    for (mode, command) in [
        ("auto", "cp a.txt Makefile && rm a.txt"),
        ("auto", "cp a.txt Makefile; echo new > b.txt; mv b.txt a.txt; rm a.txt"),
        ("ask", "cp a.txt Makefile; rm a.txt; echo new > a.txt"),
        ("ask", "cp a.txt Makefile; rm a.txt; mkdir a.txt"),
    ] {
        world.write("a.txt", "only copy");
        let model = model([Turn::calls("shell", json!({"command": command, "skill": "maker"}))]);
        let mut terminal = world.terminal(&model.arguments(&["--perm", mode]));
        assert!(terminal.wait_for("Allow it?").contains("+only copy"), "{command}");
        terminal.type_line("n");
        terminal.finish().ok();
        assert_eq!(world.read("a.txt"), "only copy", "{command}");
    }
}

#[test]
fn a_yes_does_not_overwrite_an_edit_that_the_diff_did_not_show() {
    let world = World::new();
    world.write("a.txt", "one\n");
    let mut terminal = asking(&world, &model([write("a.txt", "two\n")]));
    terminal.wait_for("Allow it?");
    world.write("a.txt", "one\nmine\n");
    terminal.type_line("y");
    terminal.finish().ok().says("changed while the user was asked");
    assert_eq!(world.read("a.txt"), "one\nmine\n");
}

#[test]
fn a_moved_folder_is_shown_with_what_is_in_it() {
    let world = World::new();
    world.write("draft/deep/x.js", "unseen()");
    let mut terminal = asking(&world, &model([Turn::calls("files__move", json!({"from": "draft", "to": "final"}))]));
    let shown = terminal.wait_for("Allow it?");
    assert!(shown.contains("deep/x.js") && shown.contains("+unseen()"), "{shown}");
    terminal.finish().ok();
}
