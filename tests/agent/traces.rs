//! `trace`, and its export.

use serde_json::{Value, json};

use super::{model, write};
use crate::harness::{Model, Reply, Server, Turn, USAGE, World};

#[test]
fn a_trace_shows_model_tools_time_tokens_input_and_output() {
    let world = World::new();
    world.run(&["trace"]).exits(2).says("no session yet");
    model([write("a.txt", "héllo")]).run(&world, &[]).ok();
    let run =
        world.run(&["trace"]).ok().prints("  model openai/scripted, ").prints(" ms, 1000 tokens sent, 20 received");
    run.prints("  tool files__write, ").prints(r#"in  | {"path":"a.txt","content":"héllo"}"#).prints("out | Done.");
    let spans = world.run(&["trace", "--json"]).json();
    assert_eq!(
        spans.as_array().unwrap().iter().map(|span| &span["kind"]).collect::<Vec<_>>(),
        ["task", "model", "tool", "model"]
    );
    assert_eq!((&spans[0]["usage"]["input_tokens"], &spans[2]["parent"]), (&json!(2 * USAGE.0), &spans[0]["id"]));
}

#[test]
fn each_task_is_exported_as_otlp_and_a_failing_collector_only_warns() {
    let (mut world, collector) = (World::new(), Server::answering("{}"));
    world
        .environment
        .insert("OTEL_EXPORTER_OTLP_HEADERS".into(), "Authorization=Basic%20bWFkZTp1cA==, x-more=1".into());
    world.config(&format!("[trace]\notlp = '{}/api/public/otel'", collector.url));
    model([Turn::calls("files__read", json!({"path": "missing"}))]).run(&world, &[]).ok();
    let request = &collector.requests()[0];
    assert_eq!(
        (&*request.target, request.header("authorization")),
        ("/api/public/otel/v1/traces", Some("Basic bWFkZTp1cA=="))
    );
    let body: Value = serde_json::from_str(&request.body).unwrap();
    let spans = body["resourceSpans"][0]["scopeSpans"][0]["spans"].as_array().unwrap();
    let is_hex = |id: &Value, length| {
        id.as_str().is_some_and(|id| id.len() == length && id.chars().all(|c| c.is_ascii_hexdigit()))
    };
    assert!(spans.iter().all(|span| is_hex(&span["spanId"], 16)
        && is_hex(&span["traceId"], 32)
        && span["traceId"] == spans[0]["traceId"]));
    assert_eq!(
        (&spans[2]["name"], &spans[2]["parentSpanId"], &spans[2]["status"]["code"]),
        (&json!("execute_tool files__read"), &spans[0]["spanId"], &json!(2))
    );
    assert!(
        spans[1]["attributes"]
            .as_array()
            .unwrap()
            .contains(&json!({"key": "gen_ai.usage.input_tokens", "value": {"intValue": "1000"}}))
    );

    let broken = Server::new(|_| Reply { status: 500, ..Reply::ok("") });
    world.run(&["trace", "--otlp", &broken.url]).exits(2).says("answered 500");
    world.config(&format!("[trace]\notlp = '{}'", broken.url));
    model([]).run(&world, &[]).ok().says("warning: the trace was not sent");
}

#[test]
fn no_secret_is_shown_stored_or_exported() {
    const SECRETS: [&str; 2] = ["made-up-token-7391", "made-up-model-key"];
    let (mut world, collector) = (World::with_probe(&[]), Server::answering("{}"));
    world.run_with_input(&["secret", "set", "TOKEN", "--skill", "probe", "--host", "api.example"], SECRETS[0]).ok();
    world.environment.insert("OPENAI_API_KEY".into(), SECRETS[1].into());
    world.config(&format!("[agent]\nbackground_after = '1h'\n[trace]\notlp = '{}'", collector.url));
    let both = SECRETS.join(" and ");
    world.write("pasted.txt", &both);
    let calls = Turn::calls("files__read", json!({"path": "pasted.txt"}))
        .and("remember", json!({"text": both}))
        .and("files__write", json!({"path": SECRETS[0], "content": both}));
    let model = Model::new(vec![calls, Turn::says(&format!("They are {both}."))]);
    let run = world
        .run(&[&["run", &both], &model.flags()[..]].concat())
        .ok()
        .prints("They are skillcell-TOKEN-placeholder and");
    assert_eq!(world.read(SECRETS[0]), both, "the work itself is not redacted");

    let mut kept =
        vec![run.stdout, run.stderr, collector.requests()[0].body.clone(), world.run(&["trace", "--full"]).ok().stdout];
    kept.push(world.read("../state/audit.jsonl"));
    let late = Model::new(vec![Turn::says(&format!("{} {both}", "x".repeat(285))).and("files__list", "{}")]);
    late.run(&world, &["--max-steps", "1"]).exits(1).never_shows("made-up");
    kept.extend(world.snapshot("../state/agent").values().map(|bytes| String::from_utf8_lossy(bytes).into_owned()));
    assert!(kept.iter().all(|text| SECRETS.iter().all(|secret| !text.contains(secret))));
}
