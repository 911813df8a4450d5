//! A call that is stopped leaves no half of its work, and `redo` brings that work back.

use serde_json::json;

use super::{shell, workspace};
use crate::harness::{Run, World};

const HALF_A_JOB: &str = "import os, sys\nos.remove('gone')\nopen('log', 'a').write('more')\n\
    with open('done', 'w') as done: done.write('whole')\n\
    half = open('report', 'w')\nhalf.write('half')\nhalf.flush()\nopen('waiting', 'x').close()\n\
    if sys.argv[1] == 'memory': hoard = bytearray(1 << 30)\n\
    while sys.argv[1] == 'output': print('x' * 1000000)\nwhile True: pass";

fn world() -> World {
    let world = World::new();
    world.run(&["install", &world.skill("slow", &[("job.py", HALF_A_JOB)]), "--yes", "--allow-write", "."]).ok();
    for path in ["gone", "log", "report"] {
        world.write(path, "old ");
    }
    world
}

#[test]
fn a_time_out_or_a_limit_rolls_the_call_back_and_redo_brings_its_work_back() {
    for (cause, timeout, code) in [("time", "5s", 124), ("memory", "5m", 125), ("output", "5m", 125)] {
        let world = world();
        let before = workspace(&world);
        let run = world.run(&["exec", "--timeout", timeout, "slow", "job.py", cause]).exits(code);
        run.says("rolled back").says("to bring that back: skillcell redo");
        assert_eq!(workspace(&world), before, "{cause}");
        world.run(&["redo"]).ok();
        assert_eq!(["log", "done", "report"].map(|path| world.read(path)), ["old more", "whole", "half"]);
        assert!(!world.exists("gone"));
        world.run(&["undo"]).ok();
        assert_eq!(workspace(&world), before, "{cause}");
    }
}

#[test]
fn an_interrupt_keeps_the_finished_files_and_leaves_no_half_of_one() {
    let world = world();
    let child = world.command(&["exec", "--timeout", "5m", "slow", "job.py", "time"]).spawn().unwrap();
    world.wait_until(|| world.exists("waiting"));
    assert_eq!(world.read("report"), "old ");
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::INT).unwrap();
    Run::from(child.wait_with_output().unwrap()).exits(130).says("skillcell redo");
    assert_eq!(["done", "report"].map(|path| world.read(path)), ["whole", "old "]);
    world.run(&["redo"]).ok();
    assert_eq!(world.read("report"), "half");
}

#[test]
fn a_model_is_told_that_a_stopped_call_changed_nothing() {
    let world = World::new();
    world.config("[limits]\nfiles = 3");
    let command = json!({"command": "for name in a b c d e; do echo x > $name; done"});
    let text = world.mcp(&[]).text(false, "shell", command);
    assert!(text.contains("rolled back") && !text.contains("it began to"), "{text}");
    assert!(world.snapshot(".").is_empty());
}

#[test]
fn a_script_that_merely_fails_keeps_its_work() {
    let world = World::new();
    shell(&world, "echo kept > a; exit 3").exits(1).says("to take that back: skillcell undo");
    assert_eq!(world.read("a"), "kept\n");
}
