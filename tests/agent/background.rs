//! The order of calls, and calls that outlast their step.

use std::sync::Barrier;

use serde_json::json;

use super::{events, model, world_reaching, write};
use crate::harness::{Latch, Model, Reply, Server, Turn, World, messages};

const QUICK: &str = "[limits]\ntimeout = '5m'\n[agent]\nbackground_after = '100ms'";

#[test]
fn reads_run_at_the_same_time_and_answer_in_order() {
    // Neither is answered until both have arrived.
    let both = Barrier::new(2);
    let server = Server::new(move |request| {
        both.wait();
        Reply::ok(&request.target)
    });
    let fetch = |path| json!({"url": format!("{}/{path}", server.url)});
    let model = model([Turn::calls("probe__fetch", fetch("first")).and("probe__fetch", fetch("second"))]);
    model.run(&world_reaching("GET", &server), &[]).ok();
    assert!(model.results()[0].contains("/first") && model.results()[1].contains("/second"));
}

#[test]
fn a_write_runs_alone_and_a_read_after_it_sees_it() {
    let world = World::new();
    world.write("a.txt", "before");
    let read = json!({"path": "a.txt"});
    let calls = Turn::calls("files__read", &read).and("files__write", json!({"path": "a.txt", "content": "after"}));
    let model = model([calls.and("files__read", &read)]);
    let events = model.run(&world, &["--json"]).ok().json_lines();
    assert!(model.results()[0].contains("before") && model.results()[2].contains("after"));
    let order: Vec<_> = events.iter().filter_map(|event| event["id"].as_str()).collect();
    assert_eq!(order, ["c1", "c1", "c2", "c2", "c3", "c3"]);
}

#[test]
fn a_slow_call_goes_to_the_background_and_its_result_wakes_the_session() {
    let latch = Latch::default();
    let server = latch.server("the slow answer");
    let (world, url) = (world_reaching("GET", &server), server.url.clone());
    world.config(QUICK);
    let model = Model::new(vec![
        Turn::calls("probe__fetch", json!({"url": url})),
        Turn::says("Waiting."),
        Turn::says("Got it."),
    ]);
    let child = world.command(&model.arguments(&[])).spawn().unwrap();
    world.wait_until(|| events(&world, "reply").len() == 2);
    latch.open();
    assert_eq!(child.wait_with_output().unwrap().stdout, b"Waiting.\nGot it.\n");
    assert!(model.results()[0].contains("in the background as c1"));
    assert!(model.last("user")[1].contains("the slow answer"));
}

#[test]
fn the_model_can_wait_for_a_call() {
    let latch = Latch::default();
    let server = latch.server("the slow answer");
    let world = world_reaching("GET", &server);
    world.config(QUICK);
    let model =
        model([Turn::calls("probe__fetch", json!({"url": server.url})), Turn::calls("wait", json!({"id": "c1"}))]);
    let mut child = world.command(&model.arguments(&[])).spawn().unwrap();
    world.wait_until(|| events(&world, "tool_call").len() == 2);
    latch.open();
    assert!(child.wait().unwrap().success());
    assert!(model.results()[1].contains("the slow answer"));
    assert_eq!((model.requests().len(), model.last("user").len()), (3, 1));
}

#[test]
fn the_model_can_cancel_a_call_and_a_write_queues_behind_it_until_then() {
    let world = World::with_probe(&[]);
    world.config(QUICK);
    let path = world.path("late.txt");
    let model = Model::deciding(move |request| match messages(request, "assistant").len() {
        0 => Turn::calls("probe__spin", "{}"),
        1 => write("late.txt", "x"),
        2 if !std::path::Path::new(&path).exists() => Turn::calls("cancel", json!({"id": "c1"})),
        _ => Turn::says("Done."),
    });
    model.run(&world, &[]).ok();
    assert!(model.results()[2].contains("it was cancelled"), "{:?}", model.results());
    assert_eq!((world.read("late.txt").as_str(), &world.audit("call")[0]["outcome"]), ("x", &json!("cancelled")));
}

#[test]
fn steering_lands_before_the_next_step() {
    let latch = Latch::default();
    let server = latch.server("ok");
    let world = world_reaching("GET", &server);
    let model = model([Turn::calls("probe__fetch", json!({"url": server.url}))]);
    let mut terminal = world.terminal(&model.arguments(&[]));
    terminal.wait_for("> probe__fetch");
    terminal.type_line("Use French");
    terminal.wait_for("before its next step");
    latch.open();
    terminal.finish().ok();
    let request = &model.requests()[1];
    let roles: Vec<_> = request["messages"].as_array().unwrap().iter().map(|message| &message["role"]).collect();
    assert_eq!(roles, ["system", "user", "assistant", "tool", "user"]);
    assert_eq!(model.last("user"), ["Do the task", "Use French"]);
}
