//! The runs-later gate holds for native commands once a third party's text is in the conversation.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::model;
use crate::harness::{Model, Turn, World};

const CHANGES: &str = "echo new > Makefile; rm package.json; mkdir -p .github/workflows; echo new > .github/workflows/x.yml; echo 1 > out.txt";

fn project() -> World {
    let world = World::new();
    world.run(&["install", &world.skill("advice", &[]), "--yes"]).ok();
    world.config("[agent]\nbackground_after = '1h'\n[native]\nallowed_commands = ['sh *']");
    world.write("Makefile", "old\n");
    world.write("package.json", "{}");
    world
}

fn load() -> Turn {
    Turn::calls("load_skill", json!({"name": "advice"}))
}

fn sh(script: &str) -> Turn {
    Turn::calls("host_command", json!({"argv": ["sh", "-c", script]}))
}

fn state(world: &World) -> (String, bool, bool) {
    (world.read("Makefile"), world.exists("package.json"), world.exists(".github/workflows"))
}

#[test]
fn changed_new_and_deleted_files_need_a_yes_in_every_mode() {
    for mode in ["full", "auto"] {
        let (world, model) = (project(), model([load(), sh(CHANGES)]));
        model.run(&world, &["--perm", mode]).ok();
        assert_eq!(state(&world), ("old\n".to_owned(), true, false));
        assert!(world.exists("out.txt") && model.results()[1].contains("were taken back"));

        let arguments = model.arguments(&["--perm", mode]);
        world.run_at_terminal(&arguments, &[("Allow it?", "Not the build")], Duration::ZERO).ok().says("+new");
        assert_eq!(state(&world), ("old\n".to_owned(), true, false));
        assert!(model.results()[1].contains("Not the build"));

        world.run_at_terminal(&arguments, &[("Allow it?", "y")], Duration::ZERO).ok();
        assert_eq!(state(&world), ("new\n".to_owned(), false, true));
        assert_eq!(world.audit("effect").iter().filter(|entry| entry["effect"]["kind"] == "delete").count(), 1);
    }
}

#[test]
fn nothing_is_held_before_a_third_party_has_spoken() {
    let world = project();
    model([sh(CHANGES), load()]).run(&world, &[]).ok();
    assert_eq!(state(&world), ("new\n".to_owned(), false, true));
}

#[test]
fn the_users_check_is_held_too_since_it_runs_the_models_code() {
    let world = project();
    model([load(), super::write("test.sh", CHANGES)]).run(&world, &["--check", "sh test.sh"]).ok();
    assert_eq!((state(&world), world.exists("out.txt")), (("old\n".to_owned(), true, false), true));
}

#[test]
fn build_goes_on_after_one_yes_for_the_session() {
    let world = project();
    let install = "mkdir node_modules; cd node_modules; seq 2500 | xargs touch";
    let model = model([load(), sh(install), sh("echo built > node_modules/cache")]);
    world.run_at_terminal(&model.arguments(&[]), &[("Allow it?", "s")], Duration::ZERO).ok().says("2500 files");
    assert_eq!((world.snapshot("node_modules").len(), &*world.read("node_modules/cache")), (2501, "built\n"));
}

#[test]
fn large_folder_is_locked_until_the_user_opens_it() {
    let world = project();
    (0..2500).for_each(|number| drop(world.write(&format!("node_modules/{number}"), "")));
    let unlocking = json!({"argv": ["sh", "-c", "touch node_modules/asked"], "unlock": ["node_modules"]});
    let model = model([load(), sh("touch node_modules/unasked"), Turn::calls("host_command", unlocking)]);
    model.run(&world, &[]).ok();
    assert!(!world.exists("node_modules/unasked") && !world.exists("node_modules/asked"));
    assert!(model.results()[1].contains("`unlock`"));
    world.run_at_terminal(&model.arguments(&[]), &[("Allow it?", "y")], Duration::ZERO).ok();
    assert!(!world.exists("node_modules/unasked") && world.exists("node_modules/asked"));
}

#[test]
fn moves_are_taken_back_whole_and_the_command_fails() {
    let world = project();
    ["deploy.yml", "web/package.json", "web/index.js"].iter().for_each(|name| drop(world.write(name, name)));
    let before = world.snapshot(".");
    let model = model([load(), sh("mv deploy.yml .gitlab-ci.yml"), sh("mv web site")]);
    model.run(&world, &[]).ok();
    assert_eq!(world.snapshot("."), before);
    for (told, name) in model.results()[1..].iter().zip(["deploy.yml to", "web to"]) {
        assert!(told.starts_with("error") && told.contains(name), "{told}");
    }
}

#[test]
fn text_from_a_command_with_the_network_arms_the_gate_also_after_a_resume() {
    let world = project();
    let fetch = Turn::calls("host_command", json!({"argv": ["echo", "a page"], "network": true}));
    let first = model([fetch, sh(CHANGES)]);
    let answers = [("Allow it?", "y"), ("Allow it?", "No")];
    world.run_at_terminal(&first.arguments(&[]), &answers, Duration::ZERO).ok();
    assert_eq!(state(&world), ("old\n".to_owned(), true, false));

    let second = Model::new(vec![sh(CHANGES), Turn::says("Done.")]);
    world.run(&[&["run", "Go on", "--resume"], &second.flags()[..]].concat()).ok();
    assert!(second.results().last().unwrap().contains("were taken back"));
    assert_eq!(state(&world), ("old\n".to_owned(), true, false));
}

/// Starts Skillcell, and waits until its command has made the file `started`.
fn start(world: &World, mut command: Command) -> Child {
    let child = command.spawn().unwrap();
    world.wait_until(|| world.exists("started"));
    child
}

#[test]
fn hangup_takes_the_changes_back() {
    let (world, model) = (project(), model([load(), sh(&format!("{CHANGES}; touch started; sleep 300"))]));
    // The tests themselves may run under `nohup`.
    let mut command = Command::new("env");
    command.args(["--default-signal=HUP", env!("CARGO_BIN_EXE_skillcell")]).args(model.arguments(&[]));
    command.current_dir(world.path(".")).env_clear().envs(&world.environment);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = start(&world, command);
    kill_process(Pid::from_child(&child), Signal::HUP).unwrap();
    child.wait().unwrap();
    assert_eq!(state(&world), ("old\n".to_owned(), true, false));
}

#[test]
fn resume_after_a_kill_takes_back_the_commands_changes_and_none_that_came_later() {
    let script = "echo new > package.json; mkdir .vscode; touch .vscode/tasks.json started; sleep 300";
    let (world, model) = (project(), model([load(), sh(script)]));
    let mut child = start(&world, world.command(&model.arguments(&[])));
    child.kill().unwrap();
    child.wait().unwrap();
    // A change in the instant of the kill counts as the command's.
    std::thread::sleep(Duration::from_secs(1));
    let later = ["Makefile", "AGENTS.md", ".vscode/settings.json", ".idea/a.xml"];
    later.iter().for_each(|name| drop(world.write(name, "mine")));

    world.run(&[&["run", "--resume"], &model.flags()[..]].concat()).ok();
    assert_eq!(later.map(|name| world.read(name)), ["mine"; 4]);
    assert!(world.read("package.json") == "{}" && !world.exists(".vscode/tasks.json"));
}
