//! The requests of the bundled connectors, held against the schemas that their vendors publish.
//!
//! `make test` fetches those beforehand, from the packages in `schemas/sources.json`.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Run, World, repository_root};

/// What the vendor's schema has against each request. Empty if it fits.
fn problems(connector: &str, requests: &[&Value]) -> Vec<String> {
    let world = World::new();
    let mut node = Command::new("node");
    node.arg(repository_root().join("tests/connectors/schemas/validate.mjs"));
    node.args([concat!(env!("CARGO_TARGET_TMPDIR"), "/schemas"), connector]);
    node.arg(world.write("requests.json", json!(requests).to_string()));
    let found = Run::from(node.env_clear().envs(&world.environment).output().unwrap()).json();
    let found: Vec<Vec<String>> = serde_json::from_value(found).unwrap();
    assert_eq!(found.len(), requests.len());
    found.iter().map(|problems| problems.join("; ")).collect()
}

fn every_tool_fits(connector: &str) {
    let file = repository_root().join(format!("skills-src/connectors/{connector}.toml"));
    let examples = World::new().run(&["test", file.to_str().unwrap(), "--json"]).json();
    let (mut tools, mut requests) = (Vec::new(), Vec::new());
    for example in examples.as_array().unwrap() {
        for request in example["requests"].as_array().unwrap() {
            tools.push(example["tool"].as_str().unwrap());
            requests.push(request);
        }
    }
    let found = problems(connector, &requests);
    let misfits: Vec<_> = tools.iter().zip(found).filter(|(_, problems)| !problems.is_empty()).collect();
    assert!(misfits.is_empty(), "{misfits:#?}");

    let definition: toml::Table = toml::from_str(&fs::read_to_string(file).unwrap()).unwrap();
    let declared: BTreeSet<_> = definition["tools"].as_table().unwrap().keys().map(String::as_str).collect();
    assert_eq!(BTreeSet::from_iter(tools), declared, "each tool needs an example that sends a request");
}

/// Each case is a request such as `GET /path`, its body, and words of its refusal.
fn refuses(connector: &str, base: &str, cases: &[(&str, Value, &str)]) {
    let request = |(line, body, _): &(&str, Value, &str)| {
        let (method, path) = line.split_once(' ').unwrap();
        let body = if body.is_null() { String::new() } else { body.to_string() };
        json!({"method": method, "url": format!("{base}{path}"), "body": body})
    };
    let requests: Vec<_> = cases.iter().map(request).collect();
    for ((line, body, words), found) in cases.iter().zip(problems(connector, &Vec::from_iter(&requests))) {
        assert!(found.contains(words), "{line} {body}: {words:?} is not in {found:?}");
    }
}

#[test]
fn figma_fits_its_openapi_description() {
    every_tool_fits("figma");
}

#[test]
fn github_fits_its_openapi_description() {
    every_tool_fits("github");
}

#[test]
fn gmail_fits_its_discovery_document() {
    every_tool_fits("gmail");
}

#[test]
fn google_calendar_fits_its_discovery_document() {
    every_tool_fits("google-calendar");
}

#[test]
fn google_drive_fits_its_discovery_document() {
    every_tool_fits("google-drive");
}

#[test]
fn linear_fits_its_graphql_schema() {
    every_tool_fits("linear");
}

#[test]
fn notion_fits_its_openapi_description() {
    every_tool_fits("notion");
}

#[test]
fn an_openapi_description_refuses_wrong_requests() {
    let cases = [
        ("GET /repos/team/app/tickets", json!(null), "no operation"),
        ("PUT /repos/team/app/issues", json!(null), "no operation"),
        ("GET /repos/team/app/issues/seven", json!(null), "`issue_number` must be integer"),
        ("GET /repos/team/app/issues?status=open", json!(null), "`status` is unknown"),
        ("GET /repos/team/app/issues?state=shut", json!(null), "`state` must be equal to one of"),
        ("GET /repos/team/app/issues?per_page=many", json!(null), "`per_page` must be integer"),
        ("GET /repos/team/app/issues", json!({}), "takes no body"),
        ("GET /search/issues", json!(null), "`q` is missing"),
        ("GET /teams/1", json!(null), "deprecated"),
        ("POST /repos/team/app/issues", json!(null), "body is missing"),
        ("POST /repos/team/app/issues", json!({"body": "Text"}), "required property 'title'"),
        ("POST /repos/team/app/issues", json!({"title": "Crash", "text": "Text"}), "unknown field `text`"),
        ("POST /repos/team/app/issues", json!({"title": "Crash", "body": 1}), "body/body must be string"),
    ];
    refuses("github", "https://api.github.com", &cases);
    refuses("notion", "https://api.example.com", &[("GET /v1/users/me", json!(null), "no operation")]);
    let page = json!({"parent": {"page_id": "p1", "colour": "red"}, "properties": {}});
    refuses("notion", "https://api.notion.com", &[("POST /v1/pages", page, "unknown field `colour`")]);
}

#[test]
fn a_discovery_document_refuses_wrong_requests() {
    let cases = [
        ("GET /folders", json!(null), "no operation"),
        ("GET /files?limit=1", json!(null), "`limit` is unknown"),
        ("GET /files?pageSize=1001", json!(null), "must be <= 1000"),
        ("GET /files?supportsAllDrives=yes", json!(null), "must be boolean"),
        ("GET /files?q=a&q=b", json!(null), "must be string"),
        ("GET /files?corpus=user", json!(null), "deprecated"),
        ("GET /files?fields=files(id,title)", json!(null), "no field `title`"),
        ("GET /files/f1/export", json!(null), "`mimeType` is missing"),
        ("POST /files", json!({"title": "Plan"}), "unknown field `title`"),
        ("POST /files", json!({"shortcutDetails": {"target": "f1"}}), "unknown field `target`"),
    ];
    refuses("google-drive", "https://www.googleapis.com/drive/v3", &cases);
}

#[test]
fn a_graphql_schema_refuses_wrong_requests() {
    let query = |query: &str| json!({"query": query});
    let create = |variables: Value| {
        let query = "mutation($input: IssueCreateInput!) { issueCreate(input: $input) { success } }";
        json!({"query": query, "variables": variables})
    };
    let cases = [
        ("POST /query", query("{ viewer { id } }"), "no operation"),
        ("POST /graphql", query("{ viewer { nickname } }"), "Cannot query field \"nickname\""),
        ("POST /graphql", query("{ teams(limit: 1) { nodes { id } } }"), "Unknown argument \"limit\""),
        ("POST /graphql", query("{ teams(orderBy: name) { nodes { id } } }"), "does not exist in"),
        ("POST /graphql", query("{ issue { id } }"), "is required"),
        ("POST /graphql", query("{ projects { nodes { state } } }"), "deprecated"),
        ("POST /graphql", create(json!({"input": {"title": "Crash"}})), "\"teamId\" of required type"),
        ("POST /graphql", create(json!({"input": {"teamId": "t1", "body": "Text"}})), "\"body\" is not defined"),
        ("POST /graphql", create(json!({"input": {"teamId": "t1", "priority": "high"}})), "Int cannot represent"),
        ("POST /graphql", create(json!({"input": {"teamId": "t1"}, "id": "1"})), "`id` is unknown"),
    ];
    refuses("linear", "https://api.linear.app", &cases);
}
