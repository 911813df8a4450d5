//! Each provider's format, and what happens when a server fails.

use std::sync::Mutex;

use serde_json::{Value, json};

use super::{events, write};
use crate::harness::{Latch, Model, Reply, Server, Turn, USAGE, Wire, World};

const KEY: &str = "made-up-key";

/// Runs a task of two calls, and returns the second request with its body.
fn second_request(wire: Wire, variable: &str) -> (crate::harness::Request, Value) {
    let mut world = World::new();
    world.environment.insert(variable.into(), KEY.into());
    let calls = write("注记.txt", "héllo").and("files__read", json!({"path": "注记.txt"}));
    let model = Model::speaking(wire, vec![calls, Turn::says("I wrote 注记.txt.")]);
    let flags: &[&str] = if wire == Wire::Ollama { &[] } else { &["--key-env", variable] };
    assert_eq!(model.run(&world, flags).ok().says("verified: 注记.txt").stdout, "I wrote 注记.txt.\n");
    assert_eq!(world.read("注记.txt"), "héllo");
    assert_eq!(events(&world, "end")[0]["usage"], json!({"input_tokens": 2 * USAGE.0, "output_tokens": 2 * USAGE.1}));
    let body = model.requests().pop().unwrap();
    let tools = body["tools"].to_string();
    assert!(
        tools.contains("office__xlsx")
            && ["$ref", "$defs", "$schema", "\"uint", "\"null\"]"].iter().all(|odd| !tools.contains(odd)),
        "{tools}"
    );
    (model.server.requests().pop().unwrap(), body)
}

#[test]
fn chat_completions_is_spoken() {
    let (request, body) = second_request(Wire::OpenAi, "OPENAI_API_KEY");
    assert_eq!(
        (&*request.target, request.header("authorization")),
        ("/v1/chat/completions", Some("Bearer made-up-key"))
    );
    assert_eq!(
        (&body["messages"][4]["tool_call_id"], &body["stream_options"]["include_usage"]),
        (&json!("call_1"), &json!(true))
    );
}

#[test]
fn anthropics_messages_are_spoken() {
    let (request, body) = second_request(Wire::Anthropic, "ANTHROPIC_API_KEY");
    assert_eq!((&*request.target, request.header("x-api-key")), ("/v1/messages", Some(KEY)));
    assert!(request.header("anthropic-version").is_some() && body["max_tokens"].is_u64());
    let [_, calls, results] = &body["messages"].as_array().unwrap()[..] else { panic!("{body}") };
    assert_eq!(
        (&calls["content"][1]["id"], &results["content"][1]["tool_use_id"]),
        (&json!("toolu_1"), &json!("toolu_1"))
    );
}

#[test]
fn gemini_is_spoken_and_gets_its_signatures_back() {
    let (request, body) = second_request(Wire::Gemini, "GEMINI_API_KEY");
    assert_eq!(
        (&*request.target, request.header("x-goog-api-key")),
        ("/v1beta/models/scripted:streamGenerateContent?alt=sse", Some(KEY))
    );
    let [_, calls, results] = &body["contents"].as_array().unwrap()[..] else { panic!("{body}") };
    assert_eq!(
        (&calls["parts"][0]["thoughtSignature"], calls["parts"].as_array().unwrap().len()),
        (&json!("c2VhbA=="), 2)
    );
    assert_eq!(results["parts"][1]["functionResponse"]["name"], "files__read");
}

#[test]
fn ollama_is_spoken() {
    let (request, body) = second_request(Wire::Ollama, "OPENAI_API_KEY");
    assert!(request.target == "/api/chat" && !format!("{:?}", request.headers).contains(KEY));
    assert_eq!(body["messages"][2]["tool_calls"][0]["function"]["arguments"]["content"], "héllo");
    assert!(
        body["messages"][4]["role"] == "tool" && body["messages"][4]["content"].as_str().unwrap().contains("héllo"),
        "{body}"
    );
}

fn failing(wire: Wire, mut failures: Vec<Reply>) -> Model {
    failures.reverse();
    let failures = Mutex::new(failures);
    Model::at(
        wire,
        Server::of_model(move |_| failures.lock().unwrap().pop().unwrap_or_else(|| Turn::says("Done.").reply(wire))),
    )
}

#[test]
fn a_passing_failure_is_tried_again_after_the_wait_that_the_server_asks_for() {
    let world = World::new();
    let status = |status| Reply { status, ..Reply::ok("busy") };
    let past = status(503).header("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT");
    failing(Wire::OpenAi, vec![status(429).header("retry-after", "2"), past, status(529)])
        .run(&world, &[])
        .ok()
        .says("trying again in 2.0 s");
    let waits: Vec<_> = events(&world, "retry").iter().map(|retry| retry["wait_millis"].as_u64().unwrap()).collect();
    assert!(matches!(waits[..], [2000, 0, 1500..=2500]), "{waits:?}");
    failing(Wire::OpenAi, vec![status(429).header("retry-after", "86400")])
        .run(&world, &[])
        .exits(1)
        .says("a wait of 86400 s");
}

#[test]
fn a_server_that_speaks_another_api_is_named_as_the_cause() {
    let reply = Reply::ok("data: hello\n\n").header("content-type", "text/event-stream");
    failing(Wire::OpenAi, vec![reply]).run(&World::new(), &[]).exits(1).says("check that the server speaks the API");
}

#[test]
fn a_broken_stream_is_no_answer_from_any_provider() {
    let world = World::new();
    world.config("[model]\nretries = 1");
    for wire in [Wire::OpenAi, Wire::Responses, Wire::Anthropic, Wire::Gemini, Wire::Ollama] {
        let whole = Turn::says("Only half of this arrives, and no more.").reply(wire);
        let text = String::from_utf8(whole.chunks.concat()).unwrap();
        let lines: Vec<_> = text.split_inclusive('\n').collect();
        let half = Reply { chunks: vec![lines[..lines.len() / 12 * 6].concat().into_bytes()], ..whole };
        let end = failing(wire, vec![half.clone()]).run(&world, &["--json"]).ok().json_lines().pop().unwrap();
        assert_eq!(end["answer"], "Done.");
        failing(wire, vec![half.clone(), half]).run(&world, &[]).exits(1).says("before the answer was complete");
    }
}

#[test]
fn a_silent_server_and_a_refusal_are_explained() {
    let mut world = World::new();
    world.config("[model]\nretries = 0\nstall = '200ms'");
    Model::on(Latch::default().server("")).run(&world, &[]).exits(1).says("was silent for too long");
    world.config("[model]\nretries = 0");
    Model::new(vec![Turn::says("")]).run(&world, &[]).exits(1).says("gave an empty answer");
    world.config("");
    world.environment.insert("OPENAI_API_KEY".into(), KEY.into());
    let refusing = Model::on(Server::of_model(|_| Reply { status: 401, ..Reply::ok("bad key made-up-key") }));
    refusing.run(&world, &[]).exits(1).says("answered 401").never_shows(KEY);
    assert_eq!(refusing.requests().len(), 1);
}

#[test]
fn a_missing_model_or_key_is_explained() {
    let world = World::new();
    world.run(&["run", "x"]).exits(2).says("no model is set").says("--base-url").says("config.toml:\n  [model]");
    world.run(&["run", "x", "--model", "deepseek/m"]).exits(2).says("DEEPSEEK_API_KEY");
    world.run(&["chat", "--model", "gpt"]).exits(2).says("providers: openai, anthropic, gemini, ollama");
    assert_eq!(world.run(&["sessions", "--json"]).json(), json!([]));
}

#[test]
fn the_config_names_the_model_and_its_key_holds_only_for_that_provider() {
    let mut world = World::new();
    world.environment.insert("MY_KEY".into(), KEY.into());
    let [own, other] = [Wire::OpenAi, Wire::Anthropic].map(|wire| Model::speaking(wire, vec![Turn::says("Done.")]));
    world.config(&format!(
        "[model]\nname = 'openrouter/vendor/m'\nbase_url = '{}/v1/chat/completions'\nkey_env = 'MY_KEY'",
        own.server.url
    ));
    world.run(&["run", "x"]).ok();
    assert_eq!(
        (own.server.requests()[0].header("authorization"), &own.requests()[0]["model"]),
        (Some("Bearer made-up-key"), &json!("vendor/m"))
    );
    other.run(&world, &[]).ok();
    assert!(!format!("{:?}", other.server.requests()).contains(KEY));
    world.config("[agent]\nmax_step = 3");
    own.run(&world, &[]).exits(2).says("unknown key `max_step`");
}
