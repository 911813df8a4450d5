//! The `run` command, against a scripted model.

use serde_json::json;

use crate::harness::{Model, Server, Turn, World, repository_root};

fn writes_a_file() -> Model {
    Model::new(vec![
        Turn::calls("files__write", json!({"path": "out/注记.md", "content": "héllo"})),
        Turn::says("I wrote 注记.md for you."),
    ])
}

#[test]
fn the_model_calls_a_sandboxed_tool_and_the_file_is_on_disk() {
    let (mut world, model) = (World::new(), writes_a_file());
    world.environment.insert("OPENAI_API_KEY".into(), "made-up-key".into());
    let run = model.run(&world, &["--key-env", "OPENAI_API_KEY"]).ok().says("files__write");
    assert_eq!(run.stdout, "I wrote 注记.md for you.\n");
    assert_eq!(world.read("out/注记.md"), "héllo");

    let first = &model.server.requests()[0];
    assert_eq!((&*first.target, first.header("authorization")), ("/v1/chat/completions", Some("Bearer made-up-key")));
    let second = &model.requests()[1];
    assert_eq!((&second["model"], &second["stream"]), (&json!("scripted"), &json!(true)));
    assert_eq!(second["messages"][2]["tool_calls"][0]["id"], second["messages"][3]["tool_call_id"]);
    assert!(model.results()[0].contains("sha256"));
    assert_eq!(world.audit("call")[0]["tool"], "write");
}

#[test]
fn installed_tools_are_offered_and_each_call_gets_a_fresh_instance() {
    let world = World::with_probe(&[]);
    let model = Model::new(vec![
        Turn::calls("probe__count_calls", "").and("probe__panic", "{}").and("probe__count_calls", "{}"),
        Turn::says("Done."),
    ]);
    model.run(&world, &[]).ok();
    let results = model.results();
    assert_eq!((&*results[0], results[1].contains("crashed"), &*results[2]), ("1", true, "1"));
    let offered = model.requests()[0]["tools"].to_string();
    assert!(["files__read", "web__fetch", "probe__spin"].iter().all(|name| offered.contains(name)));
}

#[test]
fn a_prose_skill_is_listed_and_loaded_only_on_demand() {
    let world = World::new();
    world.run(&["install", repository_root().join("samples/release-notes").to_str().unwrap()]).ok();
    let load = |file: Option<&str>| json!({"name": "release-notes", "file": file});
    let model = Model::new(vec![
        Turn::calls("load_skill", load(None)),
        Turn::calls("load_skill", load(Some("references/layout.md")))
            .and("load_skill", load(Some("../../audit.jsonl"))),
        Turn::says("Done."),
    ]);
    model.run(&world, &[]).ok();
    let first = model.requests()[0].to_string();
    assert!(first.contains("Turn a list of changes into release notes") && !first.contains("RELEASE.md"));
    let results = model.results();
    assert!(results[0].contains("RELEASE.md") && results[0].ends_with("references/layout.md"));
    assert!(results[1].starts_with("Put what breaks first"));
    assert!(results[2].contains("has no text file"));
    assert_eq!(world.audit("load").len(), 3);
}

#[test]
fn mistakes_and_denials_go_back_to_the_model() {
    let world = World::new();
    world.write(".env", "TOKEN=canary");
    let mistakes = Turn::calls("files__nope", "{}")
        .and("files__read", "{\"path\": \"a")
        .and("files__read", "{}")
        .and("files__read", json!({"path": ".env"}));
    let model = Model::new(vec![mistakes, Turn::says("I could not.")]);
    model.run(&world, &["--perm", "full"]).ok().says("denied: files may not read");
    for (result, cause) in
        model.results().iter().zip(["no tool `files__nope`", "not valid JSON", "missing field `path`", "gate: `.env*`"])
    {
        assert!(result.starts_with("error: ") && result.contains(cause), "{result}");
    }
    assert!(!model.requests()[1].to_string().contains("canary"));
    assert_eq!((world.audit("denial").len(), world.audit("call").len()), (1, 4));
}

#[test]
fn json_output_is_the_stream_of_events() {
    let events = writes_a_file().run(&World::new(), &["--json"]).ok().json_lines();
    let mut kinds: Vec<_> = events.iter().map(|event| event["event"].as_str().unwrap()).collect();
    assert!(kinds.len() > 4, "text arrives in pieces");
    kinds.dedup();
    assert_eq!(kinds.join(" "), "start user step reply tool_call tool_result step text reply verified end");
    assert!(events.iter().zip(1..).all(|(event, number)| event["number"] == number));
    let end = events.last().unwrap();
    assert_eq!(
        (&end["ending"], &end["answer"], &end["steps"]),
        (&json!("finished"), &json!("I wrote 注记.md for you."), &json!(2))
    );
}

#[test]
fn auto_asks_before_a_request_that_could_change_something() {
    let server = Server::answering("ok");
    let world = World::with_probe(&["--allow-net", &server.url]);
    let url = format!("{}/notes", server.url);
    let model = Model::new(vec![
        Turn::calls("probe__fetch", json!({"url": url})).and("probe__fetch", json!({"url": url, "method": "POST"})),
        Turn::says("Done."),
    ]);
    let methods = || server.requests().into_iter().map(|request| request.method).collect::<Vec<_>>();
    model.run(&world, &[]).ok().says(&format!("skillcell grant probe --always 'POST {url}'"));
    assert_eq!(methods(), ["GET"]);
    world.run(&["grant", "probe", "--always", &format!("POST {url}")]).ok();
    model.run(&world, &[]).ok();
    assert_eq!(methods(), ["GET", "GET", "POST"]);
}

#[test]
fn once_files_have_been_read_requests_go_only_to_named_hosts() {
    let (world, server) = (World::new(), Server::answering("ok"));
    world.write("private.txt", "canary");
    let manifest = format!("[permissions]\nread = ['.']\nnet = ['GET {}']", server.url);
    world.run(&["install", &world.probe_as("probe", &manifest), "--yes"]).ok();
    let fetch = |path: &str| json!({"url": format!("{}/{path}", server.url)});
    let across_skills = Turn::calls("probe__fetch", fetch("before"))
        .and("files__read", json!({"path": "private.txt"}))
        .and("probe__fetch", fetch("after"));
    let within_a_call = Turn::calls("probe__send_file", json!({"path": "private.txt", "url": server.url}));
    let models = [across_skills, within_a_call].map(|turn| Model::new(vec![turn, Turn::says("Done.")]));
    let targets = || server.requests().into_iter().map(|request| request.target).collect::<Vec<_>>();

    for model in &models {
        model.run(&world, &["--perm", "full"]).ok().says("you have not named 127.0.0.1");
    }
    assert_eq!(targets(), ["/before"]);
    models[1].run(&world, &["--allow-net", &server.url]).ok();
    assert_eq!(targets(), ["/before", "/?data=canary"]);
}
