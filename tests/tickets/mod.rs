//! Work that nobody had to start, with a scripted router and scripted workers.

mod chats;
mod crashes;
mod gitea;
mod github;
mod polling;
mod redaction;
mod reports;
mod repositories;
mod resuming;
mod routing;
mod schedules;
mod settings;

use hmac::{Hmac, Mac};
use serde_json::{Value, json};
use sha2::Sha256;

use crate::harness::{Client, Model, Served, Turn, World, messages};

const SECRET: &str = "made-up-webhook-secret";

/// A model that is `router` when it is asked to route, with the question, and else `worker`, with the whole request.
pub fn team(
    router: impl Fn(&Value) -> Turn + Send + Sync + 'static,
    worker: impl Fn(&Value) -> Turn + Send + Sync + 'static,
) -> Model {
    Model::deciding(move |request| question(request).map_or_else(|| worker(request), |question| router(&question)))
}

/// What the router is asked, with its tools' results so far, if the request is the router's.
fn question(request: &Value) -> Option<Value> {
    messages(request, "system")[0].starts_with("You route").then(|| {
        let mut question: Value = serde_json::from_str(&messages(request, "user")[0]).unwrap();
        question["results"] = messages(request, "tool").into();
        question
    })
}

/// Passes to the thread's ticket, or else opens one that is named by the first line.
pub fn obliging(question: &Value) -> Turn {
    let title = question["messages"][0]["text"].as_str().unwrap().lines().next().unwrap();
    match question["tickets"].as_array().unwrap().iter().find(|ticket| ticket["follows_this_thread"] == true) {
        Some(ticket) => Turn::calls("pass_to_ticket", json!({"ticket": ticket["ticket"]})),
        None => Turn::calls("open_ticket", json!({"title": title, "task": format!("<{title}>")})),
    }
}

/// The title that [`obliging`] gave a worker's ticket.
pub fn title(request: &Value) -> String {
    messages(request, "user")[0].split(['<', '>']).nth(1).unwrap().to_owned()
}

pub fn write(path: &str, content: &str) -> Turn {
    Turn::calls("files__write", json!({"path": path, "content": content}))
}

pub fn world_with_secret() -> World {
    let mut world = World::new();
    world.environment.insert("HOOK_SECRET".to_owned(), SECRET.to_owned());
    world
}

pub fn signed(client: &Client, body: &str) -> Client {
    let mac = Hmac::<Sha256>::new_from_slice(SECRET.as_bytes()).unwrap().chain_update(body).finalize().into_bytes();
    client.with("x-hub-signature-256", &format!("sha256={}", hex::encode(mac)))
}

/// Waits until there are so many events, each with its last word, and returns them, the oldest first.
#[track_caller]
fn settled_events(served: &Served, count: usize) -> Vec<Value> {
    let is_settled = |event: &Value| event["admitted"] == false || event["decision"].is_string();
    let all = served
        .until("/v1/events", |all| all.as_array().is_some_and(|all| all.len() >= count && all.iter().all(is_settled)));
    all.as_array().unwrap().iter().rev().cloned().collect()
}

/// Waits until there are so many tickets and `holds` for each, and returns them, the oldest first.
#[track_caller]
fn tickets(served: &Served, count: usize, holds: impl Fn(&Value) -> bool) -> Vec<Value> {
    let all = served
        .until("/v1/tickets", |all| all.as_array().is_some_and(|all| all.len() == count && all.iter().all(&holds)));
    all.as_array().unwrap().iter().rev().cloned().collect()
}

fn is_idle(ticket: &Value) -> bool {
    ticket["state"] == "idle"
}

fn has_pull(ticket: &Value) -> bool {
    is_idle(ticket) && ticket["pull"].is_string()
}
