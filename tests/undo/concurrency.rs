//! Calls that change one file at the same time: each write that succeeds is there, and no reader sees half of one.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use super::{seeded, shell};
use crate::harness::{Run, World};

const WRITES: usize = 200;

/// The numbers below `WRITES`, in a seeded order.
fn shuffled(seed: u64) -> Vec<usize> {
    let (mut numbers, mut next) = (Vec::from_iter(0..WRITES), seeded(seed));
    numbers.sort_by_cached_key(|_| next(1 << 20));
    numbers
}

/// Makes each call in a process of its own, forty at a time, and returns their exit codes in order.
fn in_processes(world: &World, calls: impl Iterator<Item = Vec<String>>) -> Vec<i32> {
    let batch = |calls: &[Vec<String>]| {
        let start =
            |call: &Vec<String>| world.command(&Vec::from_iter(call.iter().map(String::as_str))).spawn().unwrap();
        let children: Vec<_> = calls.iter().map(start).collect();
        Vec::from_iter(children.into_iter().map(|child| Run::from(child.wait_with_output().unwrap()).code))
    };
    Vec::from_iter(calls).chunks(40).flat_map(batch).collect()
}

fn call(skill: &str, tool: &str, arguments: Value) -> Vec<String> {
    ["call", skill, tool, "--args", &arguments.to_string()].map(str::to_owned).into()
}

fn list(state: &str) -> String {
    (0..WRITES).map(|number| format!("item {number}: {state}\n")).collect::<String>() + &"filler\n".repeat(5000)
}

fn edit(number: usize) -> Value {
    json!({"path": "list", "old": format!("item {number}: todo"), "new": format!("item {number}: done")})
}

/// Runs `work` while a program outside the sandbox reads the list again and again, and must find it whole.
fn with_reader(world: &World, work: impl FnOnce()) {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::SeqCst);
        }
    }

    let (is_over, length) = (AtomicBool::new(false), list("todo").len());
    std::thread::scope(|scope| {
        let _stop = Stop(&is_over);
        scope.spawn(|| {
            while !is_over.load(Ordering::SeqCst) {
                assert_eq!(world.read("list").len(), length);
                std::thread::sleep(std::time::Duration::from_micros(200));
            }
        });
        work();
    });
}

/// So that a busy machine does not end a call's tries early.
fn patient_world() -> World {
    let world = World::new();
    world.config("[limits]\ntimeout = '10m'");
    world
}

#[test]
fn edits_from_many_processes_are_all_there() {
    let world = patient_world();
    world.write("list", list("todo"));
    with_reader(&world, || {
        let codes = in_processes(&world, shuffled(10).into_iter().map(|number| call("files", "edit", edit(number))));
        assert_eq!(codes, [0; WRITES]);
    });
    assert!(world.read("list") == list("done") && world.snapshot(".").len() == 1);
}

#[test]
fn parallel_edits_over_one_mcp_server_are_all_there() {
    let world = patient_world();
    world.write("list", list("todo"));
    let mut mcp = world.mcp(&[]);
    with_reader(&world, || {
        for numbers in shuffled(11).chunks(40) {
            let begin =
                |&number: &usize| mcp.begin("tools/call", json!({"name": "files__edit", "arguments": edit(number)}));
            for id in Vec::from_iter(numbers.iter().map(begin)) {
                let response = mcp.response(id);
                assert_ne!(response["result"]["isError"], true, "{response}");
            }
        }
    });
    assert!(world.read("list") == list("done"));
    world.run(&["undo"]).ok();
    assert!(world.read("list") == list("todo"));
}

#[test]
fn appends_are_all_there_even_among_rewrites() {
    let (world, mut next) = (patient_world(), seeded(12));
    let command = |number| match next(5) {
        0 => format!("touch log; {{ cat log; echo {number}; }} > new-{number}; mv new-{number} log"),
        _ => format!("echo {number} >> log"),
    };
    let commands = shuffled(12).into_iter().map(command);
    let codes = in_processes(&world, commands.map(|command| call("shell", "run", json!({"command": command}))));
    let mut lines: Vec<usize> = world.read("log").lines().map(|line| line.parse().unwrap()).collect();
    lines.sort_unstable();
    let succeeded: BTreeSet<_> = shuffled(12).into_iter().zip(codes).filter(|(_, code)| *code == 0).collect();
    assert_eq!(lines, Vec::from_iter(succeeded.iter().map(|(number, _)| *number)));
    assert!(lines.len() > WRITES * 9 / 10 && world.snapshot(".").len() == 1);
}

#[test]
fn a_script_that_read_a_file_cannot_overwrite_a_change_made_since() {
    let world = World::new();
    let script = "echo early > other; count=$(cat count); touch waiting\n\
        until [ -e go ]; do sleep 0.01; done; echo $((count + 1)) > count";
    world.run(&["install", &world.skill("adder", &[("add.sh", script)]), "--yes", "--allow-write", "."]).ok();
    world.write("count", "1\n");
    let child = world.command(&["exec", "--timeout", "5m", "adder", "add.sh"]).spawn().unwrap();
    world.wait_until(|| world.exists("waiting"));
    world.write("count", "100\n");
    world.write("go", "");
    Run::from(child.wait_with_output().unwrap()).exits(125).says("was changed by something else");
    assert_eq!((world.read("count").as_str(), world.exists("other")), ("100\n", false));
    world.run(&["redo"]).ok();
    assert_eq!([world.read("count"), world.read("other")], ["100\n", "early\n"]);
}

#[test]
fn a_program_that_holds_a_log_open_loses_nothing_to_an_append_or_its_undo() {
    let world = World::new();
    let mut log = std::fs::File::options().append(true).open(world.write("log", "one\n")).unwrap();
    shell(&world, "echo two >> log").ok();
    world.run(&["undo"]).ok();
    shell(&world, "echo three >> log").ok();
    log.write_all(b"four\n").unwrap();
    world.run(&["undo"]).exits(1).says("changed since");
    assert_eq!(world.read("log"), "one\nthree\nfour\n");
    world.run(&["undo", "--force"]).ok();
    assert_eq!(world.read("log"), "one\n");
}
