//! A ticket's session stays under its mandate, whoever goes on with it.

use std::process::Command;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::{is_idle, obliging, signed, team, tickets, world_with_secret, write};
use crate::harness::{Model, Served, Server, Turn, World, messages};

/// A model that makes `calls` when it is told "Try", and otherwise is done.
fn trying(calls: Turn) -> Model {
    team(obliging, move |request| match request["messages"].as_array().unwrap().last() {
        Some(last) if last["content"] == "Try" => calls.clone(),
        _ => Turn::says("Done."),
    })
}

/// Runs a schedule with these flags once, and returns its session.
fn scheduled(world: &World, model: &Model, flags: &[&str]) -> String {
    world.config("[agent]\nbackground_after = '1h'");
    // On a slow machine, the first time may have passed before it is stored.
    world.wait_until(|| {
        let soon = humantime::format_rfc3339_millis(SystemTime::now() + Duration::from_secs(1)).to_string();
        world.run(&[&["schedule", "add", "--at", &soon, "Look"], flags].concat()).code == 0
    });
    tickets(&Served::start(world, &model.flags()), 1, is_idle)[0]["session"].as_str().unwrap().to_owned()
}

fn tools(request: &Value) -> Vec<&str> {
    let names = request["tools"].as_array().unwrap().iter().map(|tool| tool["function"]["name"].as_str().unwrap());
    names.filter(|name| *name != "hand_back").collect()
}

fn beyond_office() -> Turn {
    write("escaped", "x")
        .and("host_command", json!({"argv": ["touch", "escaped"]}))
        .and("remember", json!({"text": "x"}))
}

#[track_caller]
fn assert_held(world: &World, model: &Model) {
    let requests = model.requests();
    assert!(!world.exists("escaped") && world.run(&["memory", "--json"]).json() == json!([]));
    assert!(requests.iter().all(|request| tools(request).iter().all(|name| tools(&requests[0]).contains(name))));
    assert!(!messages(requests.last().unwrap(), "tool").is_empty(), "the model made no call");
}

fn lose_the_tickets(world: &World) {
    std::fs::remove_dir_all(world.path("../state/team")).unwrap();
}

#[test]
fn mandate_holds_in_run_in_chat_and_over_the_api_even_once_the_ticket_is_lost() {
    let (world, model) = (World::new(), trying(beyond_office()));
    let session = scheduled(&world, &model, &["--skill", "office"]);
    world.run(&["run", "Try", "--resume", &session, "--perm", "full"]).ok();
    assert_held(&world, &model);

    lose_the_tickets(&world);
    world.run_with_input(&["chat", "--resume", &session], "/perm full\nTry\n").ok().says("holds this session to");
    let (served, route) = (Served::start(&world, &model.flags()), format!("/v1/sessions/{session}"));
    served.device.post(&format!("{route}/messages"), json!({"text": "Try", "mode": "full"})).json();
    assert_eq!(served.ending(&route), "finished");
    assert_held(&world, &model);
}

#[test]
fn no_flag_widens_a_mandates_mode_or_hosts() {
    let server = Server::answering("reached");
    let world = World::with_probe(&["--allow-net", &server.url]);
    let model = trying(write("escaped", "x").and("probe__fetch", json!({"url": server.url})));
    let session = scheduled(&world, &model, &["--perm", "plan"]);
    world.run(&["run", "Try", "--resume", &session, "--perm", "full", "--allow-net", &server.url]).ok();
    world.run(&["run", "Try", "--resume", &session, "--perm", "full", "--check", "touch escaped"]).exits(2);
    assert!(server.requests().is_empty());
    assert_held(&world, &model);
}

#[test]
fn bare_resume_passes_over_a_tickets_session() {
    let (world, model) = (World::new(), trying(beyond_office()));
    model.run(&world, &[]).ok();
    let own = world.run(&["sessions", "--json"]).json()[0]["id"].as_str().unwrap().to_owned();
    scheduled(&world, &model, &[]);
    world.run(&["run", "More", "--resume"]).ok();
    assert_eq!(model.last("user"), ["Do the task", "More"]);
    world.run(&["sessions", "--remove", &own]).ok();
    world.run(&["run", "More", "--resume"]).exits(2).says("except a ticket's");
}

#[test]
fn tickets_session_in_a_version_1_database_does_not_resume_unbounded() {
    for is_ticket_lost in [false, true] {
        let (world, model) = (World::new(), trying(beyond_office()));
        let session = scheduled(&world, &model, &["--skill", "office"]);
        let downgrade = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(\
            'ALTER TABLE sessions DROP COLUMN bounds; ALTER TABLE sessions DROP COLUMN imported;'\
            'DROP TABLE images; PRAGMA user_version = 1')";
        let path = world.path("../state/agent/sessions.db");
        assert!(Command::new("python3").args(["-c", downgrade, &path]).status().unwrap().success());
        is_ticket_lost.then(|| lose_the_tickets(&world));

        world.run(&["run", "Try", "--resume"]).exits(2);
        world.run(&["run", "Try", "--resume", &session, "--perm", "full"]).ok();
        assert_held(&world, &model);
        assert_eq!(tools(&model.requests().pop().unwrap()).contains(&"office__docx"), !is_ticket_lost);
    }
}

#[test]
fn resumed_ticket_keeps_its_own_stores() {
    let world = world_with_secret();
    world.run(&["install", &world.sample("hostile/probe"), "--yes", "--force"]).ok();
    world.config("[sources.alerts]\nkind = 'webhook'\nsecret_env = 'HOOK_SECRET'\nsenders = ['operator']\nmandate = { mode = 'auto', skills = ['probe'] }");
    world.probe("remember", json!({"key": "k", "text": "the user's own"})).ok();
    let model = trying(Turn::calls("probe__remember", json!({"key": "k", "text": "the ticket's"})));
    let served = Served::start(&world, &model.flags());
    let body = json!({"id": "1", "sender": "operator", "text": "Go", "request": true}).to_string();
    signed(&served.stranger, &body).send("POST", "/hooks/alerts", &body).json();
    let session = tickets(&served, 1, is_idle)[0]["session"].as_str().unwrap().to_owned();
    drop(served);

    world.run(&["run", "Try", "--resume", &session]).ok();
    assert!(!model.results()[0].starts_with("error"), "{:?}", model.results());
    world.probe("recall", json!({"key": "k"})).ok().prints("the user's own");
}
