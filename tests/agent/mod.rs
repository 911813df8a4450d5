//! `run` and `chat`, against scripted models.

mod approvals;
mod background;
mod caps;
mod chat;
mod context;
mod delegation;
mod eyes;
mod keys;
mod memory;
mod native;
mod native_gate;
mod native_git;
mod placeholders;
mod providers;
mod real_model;
mod redaction;
mod running;
mod runs_later;
mod sessions;
mod skills;
mod staging;
mod traces;
mod vendors;
mod verification;

use serde_json::{Value, json};

use crate::harness::{Model, Server, Turn, World};

fn write(path: &str, content: &str) -> Turn {
    Turn::calls("files__write", json!({"path": path, "content": content}))
}

/// A model that takes these turns, and then says that it is done.
fn model(turns: impl IntoIterator<Item = Turn>) -> Model {
    Model::new(turns.into_iter().chain([Turn::says("Done.")]).collect())
}

/// A world whose probe may send these methods to `server`, and waits as long as a test needs.
fn world_reaching(methods: &str, server: &Server) -> World {
    let world = World::with_probe(&["--allow-net", &format!("{methods} {}", server.url)]);
    world.config("[limits]\ntimeout = '5m'\n[agent]\nbackground_after = '1h'");
    world
}

fn post(server: &Server, body: &str) -> Value {
    json!({"url": server.url, "method": "POST", "body": body})
}

/// The stored events of the latest session that are of one kind.
fn events(world: &World, kind: &str) -> Vec<Value> {
    world.run(&["trace", "--events"]).json_lines().into_iter().filter(|event| event["event"] == kind).collect()
}
