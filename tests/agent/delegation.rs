//! Sub-agents.

use serde_json::{Value, json};

use super::{events, write};
use crate::harness::{Model, Server, Turn, World, messages};

/// The parent takes `first` and delegates in `mode`. The sub-agent takes `part`.
fn team(first: Turn, mode: Value, part: Turn) -> Model {
    let first = first.and("delegate", json!({"task": "The part", "mode": mode}));
    Model::deciding(move |request| match (&*messages(request, "user")[0], messages(request, "assistant").len()) {
        ("The part", 0) => part.clone(),
        ("The part", _) => Turn::says(&format!("It said: {}", messages(request, "tool")[0])),
        (_, 0) => first.clone(),
        _ => Turn::says("Done."),
    })
}

#[test]
fn a_sub_agent_has_its_own_conversation_and_its_files_count_for_the_task() {
    let world = World::new();
    let model = team(Turn::default(), Value::Null, write("a.txt", "x"));
    assert_eq!(model.run(&world, &["--expect", "a.txt"]).ok().says("[c1] > files__write").stdout, "Done.\n");
    assert!(model.results()[0].starts_with("It said: ") && !model.requests()[1].to_string().contains("Do the task"));
    assert_eq!(events(&world, "tool_result")[0]["agent"], "c1");
}

#[test]
fn a_sub_agents_grant_is_never_wider_than_its_parents() {
    let world = World::new();
    for (parent, asked) in [("plan", "full"), ("full", "plan")] {
        let model = team(Turn::default(), asked.into(), write("a.txt", "x"));
        model.run(&world, &["--perm", parent]).ok().says("the mode `plan` only reads");
        assert!(!world.exists("a.txt"));
    }
    let nested = team(Turn::default(), Value::Null, Turn::calls("delegate", json!({"task": "More"})));
    nested.run(&world, &[]).ok();
    assert!(nested.results()[0].contains("cannot delegate"));
}

#[test]
fn a_sub_agent_inherits_that_private_data_was_read() {
    let (world, server) = (World::new(), Server::answering("ok"));
    world.write("private.txt", "canary");
    world
        .run(&["install", &world.probe_as("probe", &format!("[permissions]\nnet = ['GET {}']", server.url)), "--yes"])
        .ok();
    let fetch = Turn::calls("probe__fetch", json!({"url": server.url}));
    let read = Turn::calls("files__read", json!({"path": "private.txt"}));
    team(read, Value::Null, fetch.clone()).run(&world, &["--perm", "full"]).ok().says("you have not named");
    assert!(server.requests().is_empty());
    team(Turn::default(), Value::Null, fetch).run(&world, &["--perm", "full"]).ok();
    assert_eq!(server.requests().len(), 1);
}
