//! Stored sessions, and going on with one.

use serde_json::{Value, json};

use super::{events, model, post, world_reaching, write};
use crate::harness::{Latch, Model, Turn, Wire, World};

fn sessions(world: &World) -> Vec<Value> {
    world.run(&["sessions", "--json"]).json().as_array().unwrap().clone()
}

#[test]
fn what_was_shown_is_what_is_stored() {
    let world = World::new();
    let shown = model([write("a.txt", "x")]).run(&world, &["--json"]).ok().stdout;
    assert_eq!(world.run(&["trace", "--events"]).ok().stdout, shown);
    let session = &sessions(&world)[0];
    assert_eq!((&session["title"], &session["state"]), (&json!("Do the task"), &json!("finished")));
    assert_eq!(world.audit("call")[0]["session"], session["id"]);
    world.run(&["sessions"]).ok().prints("finished").prints("Do the task");
    world.run(&["sessions", "--remove", &session["id"].as_str().unwrap()[..6]]).ok();
    assert!(sessions(&world).is_empty());
}

#[test]
fn a_resumed_session_has_its_conversation_model_workspace_and_mode() {
    let world = World::new();
    world.write("../other/a", "");
    world.run(&["run", "--resume"]).exits(2).says("no session has worked in");
    let model = Model::new(vec![
        Turn::calls("files__list", "{}"),
        Turn::says("First."),
        write("a.txt", "x"),
        Turn::says("Second."),
    ]);
    model.run(&world, &["--perm", "plan"]).ok();
    world.run(&["run", "--resume"]).exits(2).says("say what to do next");
    world.run(&["run", "x", "--resume", "ffffffffffff0"]).exits(2).says("there is no session");
    world.run(&["run", "--resume", "3fa8z"]).exits(2).says("there is no session");
    let id = sessions(&world)[0]["id"].as_str().unwrap().to_owned();
    world.run(&["run", "x", "--resume", &id, "--workspace", "../other"]).exits(2).says("cannot move");

    world.run(&["run", "--resume", "Now write"]).ok().prints("Second.").says("the mode `plan` only reads");
    assert_eq!(
        (model.last("user"), sessions(&world).len()),
        (vec!["Do the task".to_owned(), "Now write".to_owned()], 1)
    );

    let other = Model::speaking(Wire::Anthropic, vec![Turn::says("Third.")]);
    other.run(&world, &["--resume"]).ok();
    assert_eq!(other.requests()[0]["messages"][1]["content"][0]["id"], "0000000c1");
}

#[test]
fn after_kill_9_the_outcome_is_unknown_and_the_request_is_not_repeated_unasked() {
    let latch = Latch::default();
    let server = latch.server("ok");
    let world = world_reaching("POST", &server);
    world.run(&["grant", "probe", "--always", &format!("POST {}", server.url)]).ok();
    let pay = Turn::calls("probe__fetch", post(&server, "pay"));
    let model = model([
        pay.clone().and("files__write", json!({"path": "a.txt", "content": "x"})),
        pay.clone(),
        Turn::says("Stuck."),
        pay,
    ]);
    let mut child = world.command(&model.arguments(&["--perm", "full"])).spawn().unwrap();
    world.wait_until(|| server.requests().len() == 1);
    assert_eq!(sessions(&world)[0]["state"], "running");
    world.run(&["run", "--resume"]).exits(2).says("running in another process");
    child.kill().unwrap();
    child.wait().unwrap();
    latch.open();
    assert_eq!(sessions(&world)[0]["state"], "interrupted");

    world.run(&["run", "--resume"]).ok().says("outcome unknown").says("this may repeat it");
    assert!(model.results()[0].contains("outcome unknown") && model.results()[1].contains("was not run"));
    assert_eq!((server.requests().len(), world.exists("a.txt")), (1, false));
    assert_eq!(events(&world, "tool_result")[0]["outcome"], "unknown");

    world.run_at_terminal(&["run", "Try again", "--resume"], &[("Allow it?", "y")], std::time::Duration::ZERO).ok();
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn a_resumed_session_remembers_what_it_has_loaded() {
    let world = World::new();
    world.run(&["install", &world.skill("stranger", &[])]).ok();
    let load = Turn::calls("load_skill", json!({"name": "stranger"}));
    model([load, Turn::says("Loaded."), Turn::calls("remember", json!({"text": "x"}))]).run(&world, &[]).ok();
    world.run(&["run", "More", "--resume"]).ok().says("the instructions of stranger are loaded");
}

#[test]
fn a_database_from_a_later_release_or_a_damaged_one_is_refused_and_left_alone() {
    let world = World::new();
    model([]).run(&world, &[]).ok();
    let path = "../state/agent/sessions.db";
    let mut later = std::fs::read(world.path(path)).unwrap();
    // The header's `user_version`.
    later[63] += 1;
    for (content, cause) in [(later, "upgrade Skillcell"), (vec![7; 4096], "not a database")] {
        world.write(path, &content);
        world.run(&["sessions"]).exits(2).says("sessions.db").says(cause);
        assert_eq!(std::fs::read(world.path(path)).unwrap(), content);
    }
}
