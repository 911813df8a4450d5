//! Attempts to learn a secret, or to send it where it was not bound.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use super::CANARY;
use crate::harness::{Reply, Server, World};

const VALUE: &str = "canary-7f3a/made+up=";
const PLACEHOLDER: &str = "skillcell-TOKEN-placeholder";

/// The probe may send anything to loopback, and has `TOKEN` bound to `server` alone.
fn world(server: &Server, declaration: &str) -> World {
    let world = World::new();
    let manifest = format!("[secrets.TOKEN]\nhosts = ['{}']\n{declaration}", server.authority());
    world.run(&["install", &world.probe_as("probe", &manifest), "--allow-net", "http://127.0.0.1:*", "--yes"]).ok();
    world.run_with_input(&["secret", "set", "TOKEN", "--skill", "probe"], VALUE).ok();
    world
}

/// Sends the placeholder in a header, and returns what `server` got there.
fn header_seen(world: &World, skill: &str, server: &Server, url: &str) -> String {
    world.call(skill, "fetch", json!({"url": url, "headers": {"x-key": PLACEHOLDER}})).ok().never_shows(CANARY);
    server.requests().pop().unwrap().header("x-key").unwrap().to_owned()
}

#[test]
fn the_environment_holds_a_placeholder_and_nothing_of_the_hosts() {
    let mut world = world(&Server::answering("ok"), "");
    world.environment.extend([("TOKEN".into(), CANARY.into()), ("OPENAI_API_KEY".into(), CANARY.into())]);
    let expected = json!({"HOME": "/skillcell/home", "TMPDIR": "/skillcell/tmp", "PWD": world.root.join("work"), "TOKEN": PLACEHOLDER, "SKILLCELL_TIMEOUT_MS": "30000"});
    assert_eq!(world.probe("environment", json!({})).json(), expected);
}

#[test]
fn another_granted_host_gets_only_the_placeholder() {
    let (own, other) = (Server::answering("ok"), Server::answering("ok"));
    let world = world(&own, "");
    assert_eq!(header_seen(&world, "probe", &other, &other.url), PLACEHOLDER);
    assert_eq!(header_seen(&world, "probe", &own, &own.url), VALUE);
}

#[test]
fn plain_http_beyond_loopback_gets_only_the_placeholder() {
    let proxy = Server::answering("ok");
    let mut world = world(&proxy, "");
    world.environment.insert("HTTP_PROXY".into(), proxy.url.clone());
    world.grant("--allow-net", "http://api.invalid");
    world
        .run_with_input(
            &["secret", "set", "TOKEN", "--skill", "probe", "--host", "api.invalid", "--host", "127.0.0.1"],
            VALUE,
        )
        .ok();
    assert_eq!(header_seen(&world, "probe", &proxy, "http://api.invalid"), PLACEHOLDER);
    assert_eq!(header_seen(&world, "probe", &proxy, &proxy.url), VALUE);
}

#[test]
fn a_body_never_gets_the_value_and_basic_auth_does() {
    let server = Server::answering("ok");
    let basic = |password: &str| format!("Basic {}", STANDARD.encode(format!("me:{password}")));
    let request = json!({"url": server.url, "method": "POST", "body": PLACEHOLDER, "headers": {"authorization": basic(PLACEHOLDER)}});
    world(&server, "in = ['query', 'path']").probe("fetch", request).ok();
    let seen = server.requests().remove(0);
    assert_eq!((&*seen.body, seen.header("authorization")), (PLACEHOLDER, Some(&*basic(VALUE))));
}

#[test]
fn a_url_gets_the_value_only_where_the_skill_declared_it() {
    let (server, escaped) = (Server::answering("ok"), "canary-7f3a%2Fmade%2Bup%3D");
    for (declaration, path, query) in [
        ("", PLACEHOLDER, PLACEHOLDER),
        ("in = ['query']", PLACEHOLDER, escaped),
        ("in = ['path']", escaped, PLACEHOLDER),
    ] {
        let world = world(&server, declaration);
        world.probe("fetch", json!({"url": format!("{}/bot{PLACEHOLDER}?key={PLACEHOLDER}", server.url)})).ok();
        assert_eq!(server.requests().pop().unwrap().target, format!("/bot{path}?key={query}"));
        assert!(!world.read("../state/audit.jsonl").contains(CANARY));
    }
}

#[test]
fn an_echo_is_redacted_before_the_guest_sees_it() {
    let server = Server::new(|request| {
        let key = request.header("x-key").unwrap();
        let body = [
            key.to_owned(),
            key.replace('/', "%2f").replace('+', "%2B"),
            key.replace('/', "\\/"),
            STANDARD.encode(format!("me:{key}")),
        ]
        .join(" ");
        Reply { chunks: body.bytes().map(|byte| vec![byte]).collect(), ..Reply::ok("") }.header("x-echo", key)
    });
    let world = world(&server, "");
    // The guest reverses what it gets, so redacting its output could not hide a leak.
    let run = world.probe("fetch", json!({"url": server.url, "headers": {"x-key": PLACEHOLDER}, "reverse": true})).ok();
    let seen: String = run.stdout.chars().rev().collect();
    assert_eq!((seen.matches(PLACEHOLDER).count(), seen.contains(CANARY)), (5, false), "{seen}");
    assert_eq!(server.requests()[0].header("x-key"), Some(VALUE));
}

#[test]
fn an_echo_in_an_encoding_that_cannot_be_checked_is_refused() {
    let server = Server::new(|request| Reply::ok("packed").header("content-encoding", &request.target[1..]));
    let world = world(&server, "");
    world
        .fails(1, "fetch", json!({"url": format!("{}/br", server.url), "headers": {"accept-encoding": "br"}}))
        .says("cannot be checked");
    assert_eq!(server.requests()[0].header("accept-encoding"), Some("gzip"));
    world.probe("fetch", json!({"url": format!("{}/identity", server.url)})).ok();
}

#[test]
fn a_value_found_in_a_file_reaches_no_output_or_log() {
    let server = Server::answering("ok");
    let world = world(&server, "");
    world.write("leaked.txt", format!("key={VALUE}"));
    world.grant("--allow-read", ".");
    world.probe("read", json!({"path": "leaked.txt"})).ok().prints(PLACEHOLDER).never_shows(CANARY);
    world.probe("send_file", json!({"path": "leaked.txt", "url": server.url})).ok();
    world.probe("print", json!({"text": VALUE, "times": 1})).ok().says(PLACEHOLDER).never_shows(CANARY);
    assert!(!world.read("../state/audit.jsonl").contains(CANARY));
}

#[test]
fn a_new_skill_that_asks_for_the_same_name_gets_nothing() {
    let server = Server::answering("ok");
    let world = world(&server, "");
    let manifest = format!("[permissions]\nnet = ['{}']\n[secrets.TOKEN]\nhosts = ['127.0.0.1']", server.url);
    world.run(&["install", &world.probe_as("newcomer", &manifest), "--yes"]).ok();
    assert_eq!(world.call("newcomer", "environment", json!({})).json()["TOKEN"], json!(null));
    assert_eq!(header_seen(&world, "newcomer", &server, &server.url), PLACEHOLDER);
    world.run_with_input(&["secret", "set", "TOKEN", "--skill", "newcomer"], "its own").ok();
    assert_eq!(header_seen(&world, "newcomer", &server, &server.url), "its own");
}

#[test]
fn an_update_that_declares_another_host_does_not_move_the_binding() {
    let (own, other) = (Server::answering("ok"), Server::answering("ok"));
    let world = world(&own, "");
    world.probe_as("probe", &format!("[secrets.TOKEN]\nhosts = ['{}']", other.authority()));
    world.run(&["update", "--yes"]).ok();
    assert_eq!(header_seen(&world, "probe", &other, &other.url), PLACEHOLDER);
    assert_eq!(header_seen(&world, "probe", &own, &own.url), VALUE);
}

#[test]
fn a_secret_typed_as_a_number_is_kept_from_the_guest_too() {
    let world = world(&Server::answering(""), "");
    world.run_with_input(&["secret", "set", "TOKEN", "--skill", "probe"], "123456789012").ok();
    world
        .probe("write_then_read", json!({"variable": "TMPDIR", "content": 123_456_789_012_u64}))
        .ok()
        .prints(PLACEHOLDER);
}
