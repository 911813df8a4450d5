//! `host_command` and `--check`. The confinement itself is tested in `native` and `hostile::engines`.

use std::time::Duration;

use serde_json::{Value, json};

use super::{model, write};
use crate::harness::{Model, Server, Turn, World, is_sleeping};

fn command(argv: Value) -> Turn {
    Turn::calls("host_command", json!({"argv": argv}))
}

#[test]
fn a_command_is_confined_and_its_files_are_observed() {
    let mut world = World::new();
    world.environment.insert("CLOUD_TOKEN".into(), "canary".into());
    world.write(".env", "canary");
    let outside = world.write("../user/diary.txt", "canary");
    let script = format!("env; cat .env {outside}; echo x > {outside}; echo made > made.txt");
    let calls = command(json!(["sh", "-c", script])).and("host_command", json!({"argv": ["echo", "$HOME; *"]}));
    let model = Model::new(vec![calls, Turn::says("I created made.txt.")]);
    model.run(&world, &["--perm", "full"]).ok().says("verified: made.txt");
    assert!(model.results()[0].contains("PATH=") && !model.results()[0].contains("canary"));
    assert_eq!((world.read("../user/diary.txt").as_str(), &*model.results()[1]), ("canary", "$HOME; *\n"));
    assert_eq!(world.audit("effect")[0]["effect"]["kind"], "command");
}

#[test]
fn only_listed_commands_run_unasked_and_arguments_match_whole() {
    let world = World::new();
    let names = [&["a"][..], &["a", "b"], &["ab"], &["-c", "any", "more"]];
    let model = model(names.map(|arguments| command(json!([&["touch"], arguments].concat()))));
    model.run(&world, &[]).ok().says("add [\"touch\", \"a\"] to `allowed_commands`");
    assert!(world.snapshot(".").is_empty());
    world.config("[agent]\nbackground_after = '1h'\n[native]\nallowed_commands = ['touch a', ['touch', '-c', '*']]");
    model.run(&world, &[]).ok();
    assert_eq!(
        model.results().iter().map(|result| result.starts_with("error")).collect::<Vec<_>>(),
        [false, true, true, false]
    );
    assert_eq!(world.snapshot(".").len(), 1);
    world.config("[native]\nallowed_commands = ['git st*']");
    model.run(&world, &[]).exits(2).says("`*` can only be the last argument");
}

#[test]
fn a_yes_for_the_session_covers_that_exact_command() {
    let world = World::new();
    let model = model(
        [json!(["mkdir", "-p", "a b"]), json!(["mkdir", "-p", "a b"]), json!(["mkdir", "-p", "a", "b"])].map(command),
    );
    let run =
        world.run_at_terminal(&model.arguments(&[]), &[("Allow it?", "s"), ("Allow it?", "n")], Duration::ZERO).ok();
    run.says("wants to run mkdir -p 'a b'").says("wants to run mkdir -p a b").never_shows("[t]ool");
    assert!(world.exists("a b") && !world.exists("a"));
}

#[test]
fn the_network_needs_a_yes_even_in_full() {
    let (world, server) = (World::new(), Server::answering("ok"));
    let argv = json!(["python3", "-c", format!("import urllib.request; urllib.request.urlopen('{}')", server.url)]);
    let model = model([command(argv.clone()), Turn::calls("host_command", json!({"argv": argv, "network": true}))]);
    let (unnamed, named) = (["--perm", "full"], ["--perm", "full", "--allow-net", &server.url]);
    model.run(&world, &named).ok().says("it could send the workspace");
    world
        .run_at_terminal(&model.arguments(&unnamed), &[("Allow it?", "y")], Duration::ZERO)
        .ok()
        .says("with the network");
    assert!(server.requests().is_empty());
    world.run_at_terminal(&model.arguments(&named), &[("Allow it?", "y")], Duration::ZERO).ok();
    assert_eq!(
        (server.requests().len(), &world.audit("effect").pop().unwrap()["effect"]["kind"]),
        (1, &json!("request"))
    );
}

#[test]
fn ctrl_c_kills_a_commands_children() {
    let world = World::new();
    let marker = format!("81{}", std::process::id());
    let model = model([command(json!(["sh", "-c", format!("touch made; setsid sleep {marker} & wait")]))]);
    let terminal = world.terminal(&model.arguments(&["--perm", "full"]));
    world.wait_until(|| is_sleeping(&marker));
    terminal.interrupt();
    terminal.finish().exits(130);
    assert!(!is_sleeping(&marker) && !world.exists("made"));
}

#[test]
fn the_users_check_runs_confined_and_its_failure_goes_back_to_the_model() {
    let world = World::new();
    world.write(".env", "canary");
    let model =
        Model::new(vec![write("a.txt", "wrong"), Turn::says("Done."), write("a.txt", "right"), Turn::says("Fixed.")]);
    model.run(&world, &["--check", "cat .env a.txt; grep -q right a.txt"]).ok().says("verified: the check passes");
    assert!(model.last("user")[1].contains("this must succeed: cat .env"));
    let told = &model.last("user")[2];
    assert!(told.contains("exited with 1") && told.contains("wrong") && !told.contains("canary"), "{told}");
    model.run(&world, &["--check", "false"]).exits(1).says("could not be verified");
    model.run(&world, &["--check", "true", "--perm", "plan"]).exits(2);
}
