//! Which server gets which key.

use serde_json::json;

use super::model;
use crate::harness::{Model, Reply, Served, Server, World};

const KEY: &str = "made-up-key";

fn world_with(variables: &[&str]) -> World {
    let mut world = World::new();
    world.environment.extend(variables.iter().map(|name| (name.to_string(), KEY.to_owned())));
    world
}

/// For each request that a server got, whether any part of it held the key.
fn got_key(server: &Server) -> Vec<bool> {
    server.requests().iter().map(|request| format!("{request:?}").contains(KEY)).collect()
}

#[test]
fn no_vendors_key_goes_to_another_server() {
    let providers = "openai anthropic gemini deepseek qwen moonshot zai mistral groq cerebras xai openrouter together";
    for provider in providers.split(' ') {
        let variable = format!("{}_API_KEY", provider.replace("qwen", "dashscope").to_uppercase());
        let (mut world, server) = (world_with(&[&variable]), Server::new(|_| Reply { status: 401, ..Reply::ok("no") }));
        // With the server as the proxy, a request that ignored the base URL would end there too.
        world.environment.extend(["HTTP_PROXY", "HTTPS_PROXY"].map(|name| (name.to_owned(), server.url.clone())));
        let run = ["run", "x", "--model", &format!("{provider}/m"), "--base-url", "http://llm.invalid"];
        let refused = world.run(&run).exits(1);
        world.environment.insert("SKILLCELL_BASE_URL".into(), run[5].into());
        world.run(&run[..4]).exits(1);
        world.run(&[&run[..], &["--key-env", &variable]].concat()).exits(1);
        // Each run may ask about the model first.
        let (got, per_run) = (got_key(&server), server.requests().len() / 3);
        assert_eq!(got, [false, false, true].map(|has_key| vec![has_key; per_run.max(1)]).concat(), "{provider}");
        assert!(server.requests().iter().all(|request| request.target.starts_with(run[5])), "{provider}");
        refused.says("--key-env");
    }
}

#[test]
fn configs_key_goes_only_to_the_configs_server() {
    let (world, own, other) = (world_with(&["MY_KEY"]), model([]), model([]));
    let own_url = format!("base_url = '{}/v1'", own.server.url);
    for settings in ["name = 'openai/m'", &own_url, &format!("name = 'openai/m'\n{own_url}")] {
        world.config(&format!("[model]\nkey_env = 'MY_KEY'\n{settings}"));
        other.run(&world, &[]).ok();
    }
    // The other server's session, and then the config's own server by flag.
    world.run(&["run", "More", "--resume"]).ok();
    own.run(&world, &[]).ok();
    assert_eq!((got_key(&other.server), got_key(&own.server)), (vec![false; 4], vec![true]));
}

#[test]
fn named_key_stays_with_its_server_when_a_session_is_resumed() {
    let (world, own, other) = (world_with(&["MY_KEY"]), model([]), model([]));
    own.run(&world, &["--key-env", "MY_KEY"]).ok();
    world.run(&["run", "More", "--resume"]).ok();
    other.run(&world, &["--resume"]).ok();
    assert_eq!((got_key(&own.server), got_key(&other.server)), (vec![true; 2], vec![false]));
    own.run(&world, &["--key-env", "UNSET"]).exits(2).says("set UNSET");
    own.run(&world, &["--key-env", KEY]).exits(2).says("the name of a variable").never_shows(KEY);
}

#[test]
fn servers_key_does_not_follow_a_session_to_another_server() {
    let (world, own, other) = (world_with(&["MY_KEY", "OPENAI_API_KEY"]), model([]), model([]));
    other.run(&world, &[]).ok();
    let session = format!("/v1/sessions/{}", world.run(&["sessions", "--json"]).json()[0]["id"].as_str().unwrap());
    world.config(&format!("[model]\nname = 'openai/m'\nbase_url = '{}/v1'", own.server.url));
    let served = Served::start(&world, &["--key-env", "MY_KEY"]);
    served.device.post(&format!("{session}/messages"), json!({"text": "More"})).json();
    served.ending(&session);
    served.ending(&served.task("New", "auto"));
    assert_eq!((got_key(&other.server), got_key(&own.server)), (vec![false; 2], vec![true]));
}

#[test]
fn key_does_not_follow_a_redirect() {
    let (world, other) = (world_with(&["MY_KEY"]), Server::answering(""));
    let target = other.url.clone();
    let own = Model::on(Server::of_model(move |_| Reply::redirect(307, &target)));
    own.run(&world, &["--key-env", "MY_KEY"]).exits(1);
    assert_eq!((got_key(&own.server), got_key(&other)), (vec![true], vec![]));
}
