//! No process outlasts its call, however the call ends.

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::world_running;
use crate::harness::{World, is_sleeping};

/// A script that writes a file, starts a child in a session of its own and waits, and that child's mark.
fn sleeper(number: u32) -> (String, String) {
    let marker = format!("9{number}{}", std::process::id());
    (format!("echo new > made.txt; trap \"\" TERM HUP INT; setsid sleep {marker} & sleep {marker}"), marker)
}

fn start(world: &World, script: &str, marker: &str) -> std::process::Child {
    let arguments = json!({"skill": "tools", "command": format!("sh -c '{script}'")}).to_string();
    let child = world.command(&["call", "shell", "run", "--args", &arguments]).spawn().unwrap();
    world.wait_until(|| is_sleeping(marker));
    child
}

#[test]
fn cancelling_kills_every_process_and_discards_the_changes() {
    let (world, (script, marker)) = (world_running(&["sh"]), sleeper(1));
    let mut child = start(&world, &script, &marker);
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(!is_sleeping(&marker) && !world.exists("made.txt"));
}

#[test]
fn killing_the_host_leaves_no_process_and_no_change() {
    let (world, (script, marker)) = (world_running(&["sh"]), sleeper(2));
    let mut child = start(&world, &script, &marker);
    child.kill().and_then(|()| child.wait()).unwrap();
    world.wait_until(|| !is_sleeping(&marker));
    assert!(!world.exists("made.txt"));
}

#[test]
fn the_time_out_kills_every_process() {
    let (world, (script, marker)) = (world_running(&["sh"]), sleeper(3));
    world.config("[limits]\ntimeout = '3s'");
    world.natively(&script).fails().says("time-out of 3s");
    assert!(!is_sleeping(&marker) && !world.exists("made.txt"));
}

#[test]
fn a_daemon_is_dead_when_its_program_has_ended() {
    let (world, (_, marker)) = (world_running(&["sh"]), sleeper(4));
    world
        .natively(&format!("setsid sh -c 'exec sleep {marker}' & until grep -qs ^sleep /proc/*/cmdline; do :; done"))
        .ok();
    assert!(!is_sleeping(&marker));
}

#[test]
fn a_script_can_kill_a_program_that_ignores_the_signal() {
    let (world, (script, marker)) = (world_running(&["sh"]), sleeper(5));
    let line = format!(
        "sh -c 'touch /tmp/up; {script}' & until [ -e /tmp/up ]; do sleep 0.1; done; sleep 1; kill $!; wait $!; echo $?"
    );
    world.shell_as("tools", &line).ok().prints("137");
    assert!(!is_sleeping(&marker));
}
