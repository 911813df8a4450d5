//! `SKILLCELL_LOG` and `serve --log-json`.

use std::fs::File;

use serde_json::{Value, json};

use crate::harness::{Model, Server, Turn, World};

const TOKEN: &str = "made-up-token-4711";

fn logging(filter: &str) -> World {
    let mut world = World::new();
    world.environment.insert("SKILLCELL_LOG".to_owned(), filter.to_owned());
    world
}

#[test]
fn each_kind_of_work_has_a_span_and_no_secret_is_logged() {
    let (world, server) = (logging("trace"), Server::answering(TOKEN));
    let probe = world.probe_as("probe", "[secrets.TOKEN]\nhosts = ['127.0.0.1']");
    world.run(&["install", &probe, "--allow-net", &server.url]).ok().says("scan{").says("install{skill=probe}");
    world.run_with_input(&["secret", "set", "TOKEN", "--skill", "probe"], TOKEN).ok();

    let url = format!("{}/private-path", server.url);
    let fetch = Turn::calls("probe__fetch", json!({"url": url, "headers": {"x-key": "skillcell-TOKEN-placeholder"}}));
    let model = Model::new(vec![fetch.and(&format!("probe__{TOKEN}"), json!({})), Turn::says("Done.")]);
    let run = model.run(&world, &["--json"]).ok().never_shows(TOKEN);
    assert_eq!(server.requests()[0].header("x-key"), Some(TOKEN));
    for span in
        ["model_step{", "skill=probe tool=\"fetch\"}:request{", &format!("to=\"GET {}\" status=200", server.url)]
    {
        assert!(run.stderr.contains(span), "{span} is not in {}", run.stderr);
    }
    assert!(!run.stderr.contains("private-path") && run.stderr.lines().all(|line| line.contains(" skillcell")));
}

#[test]
fn a_secret_or_a_line_break_in_a_field_is_not_logged_as_it_is() {
    let world = logging("info");
    world.run_with_input(&["secret", "set", "TOKEN", "--skill", "web", "--host", "example.com"], TOKEN).ok();
    let run = world.run(&["scan", &format!("a\nforged \u{1b}[2J {TOKEN}")]);
    assert!(run.stderr.contains("skillcell-TOKEN-placeholder") && !run.stderr.contains(TOKEN));
    assert!(run.stderr.lines().count() == 1 && !run.stderr.contains('\u{1b}'), "{}", run.stderr);
}

#[test]
fn there_is_no_log_unless_it_is_asked_for_and_a_wrong_filter_is_an_error() {
    assert_eq!(World::new().call("files", "list", json!({})).ok().stderr, "");
    assert_eq!(logging("warn").call("files", "list", json!({})).ok().stderr, "");
    logging("skillcell=loud").run(&["list"]).exits(2).says("SKILLCELL_LOG is not a filter");
}

#[test]
fn serve_logs_json_with_each_tickets_span() {
    let (world, model) = (World::new(), Model::new(vec![Turn::says("Done.")]));
    let soon = humantime::format_rfc3339_seconds(std::time::SystemTime::now() + std::time::Duration::from_secs(5));
    world.run(&["schedule", "add", "--at", &soon.to_string(), "Look."]).ok();
    let mut serve = world.command(&[&["serve", "--listen", "0", "--log-json"][..], &model.flags()].concat());
    let mut server = serve.stderr(File::create(world.path("../serve.log")).unwrap()).spawn().unwrap();
    world.wait_until(|| world.read("../serve.log").contains(r#""name":"ticket"},"spans":[]"#));
    server.kill().and(server.wait()).unwrap();

    let lines: Vec<Value> =
        world.read("../serve.log").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines[0]["fields"]["message"].as_str().unwrap().starts_with("serving at "));
    assert!(lines.iter().any(|line| line["span"]["name"] == "model_step" && line["spans"][0]["id"] == 1));
}
