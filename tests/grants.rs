//! Giving and taking away permissions.

use serde_json::json;

use crate::harness::{Server, World};

#[test]
fn a_denials_command_allows_exactly_what_was_denied_until_it_is_revoked() {
    let (world, server) = (World::with_probe(&[]), Server::answering("ok"));
    let post = || world.probe("fetch", json!({"url": server.url, "method": "POST", "body": "x"}));
    let rule = format!("POST {}", server.url);
    post()
        .exits(3)
        .says(&format!("probe may not POST to {}", server.url))
        .says(&format!("skillcell grant probe --allow-net '{rule}'"));
    assert!(server.requests().is_empty());

    world.run(&["grant", "probe", "--allow-net", &rule]).ok().prints("send data to 127.0.0.1");
    post().ok();
    world.probe("fetch", json!({"url": server.url, "method": "DELETE"})).exits(3);
    world.run(&["revoke", "probe", "--allow-net", &rule]).ok();
    post().exits(3);
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_path_on_the_call_lasts_for_that_call() {
    let world = World::with_probe(&[]);
    let arguments = json!({"path": world.write("../user/a.txt", "hello")}).to_string();
    world.run(&["call", "probe", "read", "--args", &arguments, "--allow-read", "~/a.txt"]).ok().prints("hello");
    world.run(&["call", "probe", "read", "--args", &arguments]).exits(3);
}

#[test]
fn a_granted_folder_that_is_missing_can_be_made() {
    let world = World::with_probe(&["--allow-write", "out/reports"]);
    world.probe("make_folder", json!({"path": "out/reports/2026"})).ok();
    world.probe("write", json!({"path": "out/reports/2026/a", "content": "x"})).ok();
    world.probe("write", json!({"path": "out/b", "content": "x"})).exits(3);
    assert!(world.exists("out/reports/2026/a") && !world.exists("out/b"));
}

#[test]
fn a_tool_narrows_its_skills_grant() {
    let world = World::new();
    world
        .run(&[
            "install",
            &world.probe_as("probe", "[permissions]\nwrite = ['.']\n[tools.append]\nwrite = []"),
            "--yes",
        ])
        .ok();
    world.probe("write", json!({"path": "a", "content": "one"})).ok();
    world.probe("append", json!({"path": "a", "content": "two"})).exits(3).says("withholds this from the tool");
    assert_eq!(world.read("a"), "one");
    world.run(&["show", "probe"]).ok().prints("append [risk: read]").prints("write [risk: write]");
}

#[test]
fn a_bundled_skills_grant_can_be_taken_away() {
    let world = World::new();
    world.write("a", "old");
    world.run(&["revoke", "files", "--allow-write", "."]).ok();
    world.call("files", "write", json!({"path": "a", "content": "new"})).exits(3);
    world.call("files", "read", json!({"path": "a"})).ok().prints("old");
    world.run(&["revoke", "files", "--all"]).ok();
    world.call("files", "read", json!({"path": "a"})).exits(3);
}

#[test]
fn revoking_a_rule_that_is_not_held_is_an_error() {
    let world = World::with_probe(&["--allow-read", "."]);
    world.run(&["revoke", "probe", "--allow-read", "docs"]).exits(2).says("nothing was revoked");
    world.run(&["grant", "probe"]).exits(2).says("name a rule");
    assert_eq!(world.show("probe")["granted"]["read"], json!(["."]));
}

#[test]
fn revoking_a_rule_that_another_still_covers_says_so() {
    World::new().run(&["revoke", "files", "--allow-read", "."]).ok().says("files can still read `.`");
}
