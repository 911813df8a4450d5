//! The runs-later gate holds for native commands once a third party's text is in the conversation.

use std::time::Duration;

use serde_json::json;

use super::model;
use crate::harness::{Model, Server, Turn, World};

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
        assert!(!world.exists("out.txt") && model.results()[1].contains("none of its changes"));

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
    assert_eq!(state(&world), ("old\n".to_owned(), true, false));
}

#[test]
fn build_goes_on_after_one_yes_for_the_session() {
    let world = project();
    let install = "mkdir node_modules; cd node_modules; seq 2500 | xargs touch";
    let model = model([load(), sh(install), sh("echo built > node_modules/cache")]);
    world.run_at_terminal(&model.arguments(&[]), &[("Allow it?", "s")], Duration::ZERO).ok().says("change in it: 2501");
    assert_eq!((world.snapshot("node_modules").len(), &*world.read("node_modules/cache")), (2501, "built\n"));
}

#[test]
fn a_no_to_what_later_runs_leaves_the_commands_other_new_files() {
    let (world, model) = (project(), model([load(), sh("echo new > Makefile; echo 1 > out.txt")]));
    model.run(&world, &[]).ok();
    assert_eq!(world.read("Makefile") + &world.read("out.txt"), "old\n1\n");
    assert!(model.results()[1].starts_with("error") && model.results()[1].contains("its other changes were made"));
}

#[test]
fn moves_are_refused_whole_and_the_command_fails() {
    let world = project();
    ["deploy.yml", "web/package.json", "web/index.js"].iter().for_each(|name| drop(world.write(name, name)));
    let before = world.snapshot(".");
    let model = model([load(), sh("mv deploy.yml .gitlab-ci.yml"), sh("mv web site")]);
    model.run(&world, &[]).ok();
    assert_eq!(world.snapshot("."), before);
    for (told, name) in model.results()[1..].iter().zip([".gitlab-ci.yml", "package.json"]) {
        assert!(told.starts_with("error") && told.contains(name), "{told}");
    }
}

#[test]
fn text_from_a_command_with_the_network_arms_the_gate_also_after_a_resume() {
    let (world, server) = (project(), Server::answering("a page"));
    let code = format!("import urllib.request; print(urllib.request.urlopen('{}').read())", server.url);
    let fetch = Turn::calls("host_command", json!({"argv": ["python3", "-c", code], "network": true}));
    let first = model([fetch, sh(CHANGES)]);
    let answers = [("Allow it?", "y"), ("Allow it?", "No")];
    world.run_at_terminal(&first.arguments(&["--allow-net", &server.url]), &answers, Duration::ZERO).ok();
    assert_eq!(state(&world), ("old\n".to_owned(), true, false));

    let second = Model::new(vec![sh(CHANGES), Turn::says("Done.")]);
    world.run(&[&["run", "Go on", "--resume"], &second.flags()[..]].concat()).ok();
    assert!(second.results().last().unwrap().contains("none of its changes"));
    assert_eq!(state(&world), ("old\n".to_owned(), true, false));
}
