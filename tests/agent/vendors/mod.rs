//! A session of three tasks with each provider, against a server that refuses what that provider's own would.

mod rules;
mod table;

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use table::{Vendor, vendor};

use super::eyes::{PIXELS_PREFIX, write_picture};
use super::{events, write};
use crate::harness::{Model, Reply, Request, Server, Turn, Wire, World};

/// The requests with tools that were answered, in order.
const SECOND_TASK: usize = 3;
const AFTER_OVERFLOW: usize = 4;
const AFTER_IMAGE: usize = 7;

fn script() -> Vec<Turn> {
    let read = |path| Turn::calls("files__read", json!({"path": path}));
    let mut crowded = Turn::calls("files__list", "{}");
    crowded.tokens_in = Some(19_000);
    vec![
        write("a.txt", "one").and("files__list", "{}"),
        read("a.txt"),
        Turn::says("I wrote a.txt."),
        write("b.txt", "two"),
        Turn::says("I wrote b.txt."),
        crowded,
        Turn::calls("files__view", json!({"path": "picture.png"})),
        Turn::says("It is red."),
    ]
}

#[derive(Default)]
struct Seen {
    answered: Vec<Value>,
    refused: Vec<String>,
    has_overflowed: bool,
}

fn respond(vendor: &Vendor, seen: &mut Seen, request: &Request) -> Reply {
    let error = |message: &str| Reply::json(400, json!({"error": {"message": message}}));
    if request.method == "GET" || request.target == "/api/show" {
        return Reply::json(if vendor.description.is_null() { 404 } else { 200 }, vendor.description.clone());
    }
    let (body, name) = (serde_json::from_str::<Value>(&request.body).unwrap(), vendor.model.split_once('/').unwrap().1);
    let is_named = body["model"] == name || request.target.contains(&format!("/{name}:"));
    if let Err(why) = (vendor.check)(&body).and(is_named.then_some(()).ok_or("there is no such model".to_owned())) {
        seen.refused.push(format!("{why}: {}", request.body));
        return error(&why);
    }
    if !vendor.takes_images && request.body.contains(PIXELS_PREFIX) {
        return error("This model does not support image input");
    }
    if body.get("tools").is_none() {
        return Turn::says("The notes so far.").reply(vendor.wire);
    }
    let number = seen.answered.len();
    if number == AFTER_OVERFLOW && !std::mem::replace(&mut seen.has_overflowed, true) {
        return error(vendor.overflow);
    }
    let mut turn = script().remove(number);
    (turn.reasoning, turn.cached) = ((vendor.reason)(number, &body), 900);
    seen.answered.push(body);
    turn.reply(vendor.wire)
}

/// Returns the requests with tools that were answered.
fn three_tasks(name: &'static str) -> Vec<Value> {
    let (world, own, seen) = (World::new(), vendor(name), Arc::<Mutex<Seen>>::default());
    let shared = seen.clone();
    let model =
        Model::at(own.wire, Server::new(move |request| respond(&vendor(name), &mut shared.lock().unwrap(), request)));
    world.config("[agent]\nbackground_after = '1h'");
    write_picture(&world, "picture.png", 40, 30);
    let runs = [
        world.run(&["run", "First task", "--model", own.model, "--base-url", model.flags()[3]]),
        world.run(&["run", "--resume", "", "Second task", "--expect", "b.txt"]),
        world.run(&["run", "--resume", "", "Third task"]),
    ];
    let Seen { answered, refused, .. } = std::mem::take(&mut *seen.lock().unwrap());
    assert_eq!(refused, [""; 0]);
    for (run, answer) in runs.into_iter().zip(["I wrote a.txt.", "I wrote b.txt.", "It is red."]) {
        run.ok().prints(answer);
    }
    assert_eq!([world.read("a.txt"), world.read("b.txt")], ["one", "two"]);
    // One summary follows the refusal, and one comes in time if the server has told the model's context.
    assert_eq!(events(&world, "compacted").len(), if own.description.is_null() { 1 } else { 2 });
    let cached = if own.wire == Wire::Ollama { Value::Null } else { json!(2700) };
    assert_eq!(events(&world, "end")[0]["usage"]["cached_tokens"], cached);

    let resumed = answered[SECOND_TASK].to_string();
    assert_eq!(resumed.matches("\"seal").count(), 3, "each reply's reasoning goes back: {resumed}");
    assert!((own.check)(&serde_json::from_str(&resumed.replace(own.spoil.0, own.spoil.1)).unwrap()).is_err());
    let last = answered[AFTER_IMAGE].to_string();
    assert_eq!(last.contains(PIXELS_PREFIX), own.takes_images, "{last}");
    assert!(own.takes_images || last.contains("takes no images") || last.contains("omitted"), "{last}");
    answered
}

macro_rules! sessions {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            super::three_tasks(stringify!($name));
        }
    )*};
}

mod session_with_tools_reasoning_compaction_and_resumes_holds_with {
    sessions!(cerebras deepseek gemini groq mistral moonshot ollama qwen together xai zai);
}

#[test]
fn openai_is_asked_to_cache_under_one_key_and_gets_each_phase_back() {
    let requests = three_tasks("openai");
    assert!(requests[0]["prompt_cache_key"].is_string());
    assert!(requests.iter().all(|request| request["prompt_cache_key"] == requests[0]["prompt_cache_key"]));
    assert!(requests[SECOND_TASK].to_string().contains("final_answer"));
}

#[test]
fn anthropic_is_asked_to_cache_and_gets_thinking_only_from_after_the_last_change() {
    let requests = three_tasks("anthropic");
    assert!(requests.iter().all(|request| request["cache_control"]["type"] == "ephemeral"));
    let blocks: Vec<_> = requests.iter().map(|request| request.to_string().matches("\"signature\"").count()).collect();
    assert_eq!(blocks, [0, 1, 2, 3, 0, 1, 0, 1]);
}

#[test]
fn openrouter_is_asked_to_cache() {
    assert_eq!(three_tasks("openrouter")[0]["cache_control"]["type"], "ephemeral");
}

#[test]
fn a_session_goes_on_with_another_provider_which_gets_none_of_the_first_ones_seals() {
    let world = World::new();
    let mut first = write("a.txt", "one");
    first.reasoning = vec![json!({"reasoning_content": "seal"})];
    Model::new(vec![first, Turn::says("Done.")]).run(&world, &[]).ok();
    for name in ["anthropic", "groq", "openai"] {
        let (own, other) = (vendor(name), Model::speaking(vendor(name).wire, vec![Turn::says("Done.")]));
        world.run(&["run", "--resume", "", "Go on now", "--model", own.model, "--base-url", other.flags()[3]]).ok();
        let mut request = other.requests().remove(0);
        request["max_tokens"] = 1.into();
        assert_eq!(((own.check)(&request), request.to_string().contains("seal")), (Ok(()), false));
    }
}

#[test]
fn gemini_is_waited_for_as_long_as_its_error_says() {
    let (world, has_failed) = (World::new(), Mutex::new(false));
    let details = json!([{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "1.25s"}]);
    let server = Server::of_model(move |_| match std::mem::replace(&mut *has_failed.lock().unwrap(), true) {
        false => Reply::json(429, json!({"error": {"code": 429, "details": details}})),
        true => Turn::says("Done.").reply(Wire::Gemini),
    });
    Model::at(Wire::Gemini, server).run(&world, &[]).ok();
    assert_eq!(events(&world, "retry")[0]["wait_millis"], 1250);
}

#[test]
fn ollama_gets_the_context_of_the_config_or_else_one_that_fits_in_memory() {
    let described = json!({"model_info": {"general.architecture": "a", "a.context_length": 262_144}});
    let model = Model::at(
        Wire::Ollama,
        Server::new(move |request| match &*request.target {
            "/api/show" => Reply::json(200, described.clone()),
            _ => Turn::says("Done.").reply(Wire::Ollama),
        }),
    );
    for (config, context) in [("", 32_768), ("[model]\ncontext = 64000", 64_000)] {
        let world = World::new();
        world.config(config);
        model.run(&world, &[]).ok();
        assert_eq!(model.requests().pop().unwrap()["options"]["num_ctx"], context);
    }
}

#[test]
fn a_query_in_the_base_url_goes_with_each_request() {
    let model = Model::new(vec![Turn::says("Done.")]);
    let url = format!("{}/v1?api-version=7", model.server.url);
    World::new().run(&["run", "Go", "--model", "openai/m", "--base-url", &url]).ok();
    assert_eq!(model.server.requests()[0].target, "/v1/chat/completions?api-version=7");
}

#[test]
fn reasoning_that_the_server_no_longer_accepts_is_left_out() {
    let server = Server::of_model(|request| {
        match (request.body.contains("seal0"), request.body.contains("function_call_output")) {
            (true, _) => Reply::json(400, json!({"error": {"code": "invalid_encrypted_content"}})),
            (_, true) => Turn::says("Done.").reply(Wire::Responses),
            _ => {
                let mut turn = write("a.txt", "x");
                turn.reasoning = (vendor("openai").reason)(0, &Value::Null);
                turn.reply(Wire::Responses)
            }
        }
    });
    let model = Model::at(Wire::Responses, server);
    model.run(&World::new(), &[]).ok().prints("Done.");
    assert_eq!(model.requests().len(), 3);
}
