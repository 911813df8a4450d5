//! The runs-later gate holds for native commands once a third party's text is in the conversation.

use std::time::Duration;

use serde_json::json;

use super::model;
use crate::harness::{Turn, World};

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
