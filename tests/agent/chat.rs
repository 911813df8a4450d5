//! `chat`.

use serde_json::json;

use super::{events, write};
use crate::harness::{Latch, Model, Turn, World, messages};

#[test]
fn ctrl_c_cancels_the_running_tool_and_keeps_the_session() {
    let world = World::with_probe(&[]);
    world.config("[limits]\ntimeout = '5m'\n[agent]\nbackground_after = '1h'");
    let spin = Turn::calls("probe__spin", "{}").and("files__write", json!({"path": "a.txt", "content": "x"}));
    let model = Model::new(vec![spin, Turn::says("Still here.")]);
    let mut terminal = world.terminal(&[&["chat"], &model.flags()[..]].concat());
    terminal.wait_for("you> ");
    terminal.type_line("Spin");
    terminal.wait_for("> probe__spin");
    terminal.interrupt();
    terminal.wait_for("you> ");
    terminal.type_line("Are you there?");
    terminal.wait_for("you> ");
    terminal.finish().ok().prints("Still here.").says("skillcell chat --resume");
    assert_eq!(model.last("user"), ["Spin", "Are you there?"]);
    assert!(model.results().iter().all(|result| result.contains("cancelled")) && !world.exists("a.txt"));
}

#[test]
fn piped_lines_are_tasks_in_one_session_each_in_its_mode() {
    let world = World::new();
    let model =
        Model::new(vec![write("a.txt", "x"), Turn::says("No."), write("b.txt", "x"), Turn::says("I wrote b.txt.")]);
    let arguments = [&["chat", "--perm", "plan"], &model.flags()[..]].concat();
    world
        .run_with_input(&arguments, "\u{feff}First\r\n\r\n/perm auto\r\nSecond\r\n/exit\r\nThird\r\n")
        .ok()
        .says("verified: b.txt");
    assert!(!world.exists("a.txt") && model.last("user") == ["First", "Second"]);
    assert_eq!(events(&world, "start").iter().map(|start| &start["mode"]).collect::<Vec<_>>(), ["plan", "auto"]);
}

#[test]
fn an_earlier_tasks_file_is_no_work_of_this_one() {
    let claim = Turn::says("I wrote a.txt.");
    let model = Model::new(vec![write("a.txt", "x"), claim.clone(), claim, Turn::says("I wrote a.txt earlier.")]);
    let run = World::new().run_with_input(&[&["chat"], &model.flags()[..]].concat(), "Write it\nWhat did you do?\n");
    run.ok().says("not verified: a.txt was not written in this task");
}

#[test]
fn a_mode_that_is_typed_during_a_task_holds_for_the_next() {
    let (world, latch) = (World::new(), Latch::default());
    let held = latch.clone();
    let model = Model::deciding(move |request| {
        held.wait();
        if messages(request, "assistant").len() == 1 { write("a.txt", "x") } else { Turn::says("Done.") }
    });
    let mut terminal = world.terminal(&[&["chat", "--perm", "full"], &model.flags()[..]].concat());
    terminal.type_line("First");
    world.wait_until(|| model.requests().len() == 1);
    terminal.type_line("/perm plan");
    terminal.wait_for("when this task ends");
    latch.open();
    terminal.wait_for("you> ");
    terminal.type_line("Second");
    terminal.finish().ok().says("the mode `plan` only reads");
    assert!(!world.exists("a.txt") && model.last("user") == ["First", "Second"]);
}
