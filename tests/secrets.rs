//! The `secret` commands. These tests use the private file, and never the user's keychain.

use std::os::unix::fs::MetadataExt;

use serde_json::json;

use crate::harness::{Server, World};

fn world(hosts: &str) -> World {
    let world = World::new();
    world.run(&["install", &world.probe_as("probe", &format!("[secrets.TOKEN]\nhosts = {hosts}")), "--yes"]).ok();
    world
}

const SET: [&str; 5] = ["secret", "set", "TOKEN", "--skill", "probe"];

#[test]
fn a_secret_is_set_listed_and_removed_without_being_shown() {
    let world = world("['api.example.com']");
    world.run(&["show", "probe"]).prints("TOKEN is not set");
    world.run_with_input(&SET, "made-up").ok().prints("api.example.com").never_shows("made-up");
    assert_eq!(
        world.run(&["secret", "list", "--json"]).json(),
        json!([{"name": "TOKEN", "skill": "probe", "hosts": ["api.example.com"], "store": "file"}])
    );
    let holders: Vec<_> = world
        .snapshot("../state")
        .into_iter()
        .filter(|(_, content)| String::from_utf8_lossy(content).contains("made-up"))
        .collect();
    assert_eq!(holders.iter().map(|(path, _)| path.metadata().unwrap().mode() & 0o777).collect::<Vec<_>>(), [0o600]);

    world.run(&["secret", "remove", "TOKEN"]).ok();
    world.run(&["secret", "remove", "TOKEN"]).exits(2).says("no such secret");
    assert_eq!(world.probe("environment", json!({})).json()["TOKEN"], json!(null));
}

#[test]
fn a_value_is_the_same_however_it_was_saved() {
    let (world, server) = (world("['127.0.0.1']"), Server::answering("ok"));
    world.run(&["grant", "probe", "--allow-net", &server.url]).ok();
    let utf16: Vec<u8> = "\u{feff}made-up\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [&b"made-up\n"[..], b"\xef\xbb\xbf made-up\r\n", &utf16] {
        world.run_with_input(&SET, saved).ok();
        let placeholder = world.probe("environment", json!({})).json()["TOKEN"].clone();
        world.probe("fetch", json!({"url": server.url, "headers": {"x-key": placeholder}})).ok();
        assert_eq!(server.requests().pop().unwrap().header("x-key"), Some("made-up"));
    }
}

#[test]
fn a_bad_value_or_an_unnamed_host_is_refused() {
    let world = world("['*.example.com']");
    world.run_with_input(&SET, "made-up").exits(2).says("--host");
    world.run_with_input(&["secret", "set", "OTHER", "--skill", "probe"], "made-up").exits(2).says("declares no host");
    let named = [&SET[..], &["--host", "api.example.com"]].concat();
    world.run_with_input(&named, "\n").exits(2).says("empty");
    world.run_with_input(&named, "made-up\r\nx-evil: 1").exits(2).says("line break").never_shows("made-up");
    world.run(&[&named[..], &["made-up"]].concat()).exits(2).says("history").never_shows("made-up");
    assert_eq!(world.run(&["secret", "list", "--json"]).json(), json!([]));
}

#[test]
fn removing_a_skill_removes_its_secrets() {
    let world = world("['api.example.com']");
    world.run_with_input(&SET, "made-up").ok();
    world.run(&["remove", "probe"]).ok();
    assert!(world.snapshot("../state/secrets").is_empty());
}
