//! The `call` command, the SDK behind it, and the sandbox's ordinary work.

use std::io::Read;

use serde_json::json;

use crate::harness::{Server, World};

#[test]
fn a_function_and_its_doc_comments_become_a_tool() {
    let world = World::new();
    world.run(&["install", &world.sample("word-count"), "--yes"]).ok();
    let tool = &world.show("word-count")["tools"][0];
    assert_eq!((&tool["name"], &tool["description"]), (&json!("count"), &json!("Counts the words in a text file.")));
    let path = json!({"type": "string", "description": "The file to read."});
    assert_eq!(
        tool["input_schema"],
        json!({"type": "object", "properties": {"path": path}, "required": ["path"], "additionalProperties": false})
    );
    assert_eq!(tool["output_schema"]["type"], "integer");
}

#[test]
fn wrong_arguments_are_named_and_change_nothing() {
    let world = World::with_probe(&["--allow-write", "."]);
    let library = || ["../state/skills", "../state/packages", "."].map(|folder| world.snapshot(folder));
    let before = library();
    for (arguments, cause) in [
        (r#"{"path": "a"}"#, "missing field `content`"),
        (r#"{"path": "a", "content": 7}"#, "`content`: invalid type: integer `7`, expected a string"),
        (r#"{"path": "a", "content": "", "mode": 1}"#, "unknown field `mode`"),
        (r#"["a", "b"]"#, "must be one JSON object"),
        ("{path: a}", "--args is not valid JSON"),
    ] {
        world.run(&["call", "probe", "write", "--args", arguments]).exits(2).says(cause);
    }
    world.probe("wirte", json!({})).exits(2).says("probe has no tool `wirte`; it has read, write");
    world.call("nobody", "read", json!({})).exits(2).says("no skill named `nobody`");
    assert_eq!(library(), before);
}

#[test]
fn arguments_can_come_from_a_file_or_standard_input() {
    let world = World::with_probe(&[]);
    world.write("args.json", "\u{feff}{\"text\": \"ab\",\r\n\"times\": 2}");
    world.run(&["call", "probe", "repeat", "--args", "@args.json"]).ok().prints("abab");
    world
        .run_with_input(&["call", "probe", "repeat", "--args", "-"], r#"{"text": "c", "times": 3}"#)
        .ok()
        .prints("ccc");
}

#[test]
fn the_exit_code_tells_failure_from_denial_from_limit() {
    let world = World::with_probe(&["--allow-read", "."]);
    world.probe("read", json!({"path": "missing"})).exits(1);
    world.probe("panic", json!({})).exits(1).says("on purpose");
    world
        .probe("write", json!({"path": "new", "content": "x"}))
        .exits(3)
        .says("probe may not write")
        .says("skillcell grant probe --allow-write");
    world.run(&["call", "probe", "spin", "--timeout", "200ms"]).exits(4).says("time-out of 200ms");
    world.probe("allocate", json!({"mib": 300})).exits(4).says("256MiB of memory");
    assert!(!world.exists("new"));
}

#[test]
fn only_the_store_lasts_between_calls() {
    let world = World::with_probe(&[]);
    for (variable, second) in [("HOME", "a>b"), ("TMPDIR", ">b")] {
        world.probe("write_then_read", json!({"variable": variable, "content": "a"})).ok();
        assert_eq!(
            world.probe("write_then_read", json!({"variable": variable, "content": "b"})).ok().stdout.trim(),
            second
        );
    }
    world.probe("remember", json!({"key": "b/../键", "text": "x"})).ok();
    assert_eq!(world.probe("remember", json!({"key": "a", "text": "y"})).json(), json!(["a", "b/../键"]));
    assert_eq!(world.probe("recall", json!({"key": "b/../键", "delete": true})).json(), "x");
    assert_eq!(world.probe("recall", json!({"key": "b/../键"})).json(), json!(null));
    world.probe("remember", json!({"key": "", "text": "x"})).exits(1).says("1 to 120 bytes");
}

#[test]
fn a_path_means_the_same_inside_and_the_skill_sees_its_own_folder() {
    let world = World::with_probe(&["--allow-read", "."]);
    world.probe("read", json!({"path": world.write("a.txt", "hello")})).ok().prints("hello");
    world.probe("read", json!({"path": "/skills/probe/SKILL.md"})).ok().prints("name: probe");
    assert_eq!(world.probe("list", json!({"path": "/skills"})).json(), json!(["probe"]));
    assert_eq!(world.probe("list", json!({"path": ".."})).json(), json!(["work"]));
}

#[test]
fn the_workspace_can_be_another_folder_but_not_home_or_the_root() {
    let world = World::new();
    world.write("../else where/a.txt", "hello");
    world.link("../shortcut", "else where");
    let list = |workspace: &str| world.run(&["call", "files", "list", "--workspace", workspace]);
    list("../shortcut").ok().prints("a.txt");
    list("../missing").exits(2).says("cannot be the workspace");
    for wide in ["/", "../user"] {
        list(wide).exits(2).says("it holds all of your files");
    }
    list("../user").exits(2).never_shows("../user");
    world.config("[workspace]\nallow = ['~']");
    list("../user").ok();
}

#[test]
fn a_granted_request_is_sent_and_answered() {
    let server = Server::answering("pong");
    let world = World::with_probe(&["--allow-net", &server.url]);
    let arguments = json!({"url": format!("{}/a b?q=1", server.url), "method": "put", "headers": {"x-note": "hi"}, "body": "p".repeat(100_000)});
    world.probe("fetch", arguments).ok().prints("200").prints("pong");
    let request = &server.requests()[0];
    assert_eq!(
        (&*request.method, &*request.target, request.header("x-note"), request.body.len()),
        ("PUT", "/a%20b?q=1", Some("hi"), 100_000)
    );
}

#[test]
fn a_guests_own_output_stays_off_standard_output() {
    let world = World::with_probe(&[]);
    let run = world
        .probe("print", json!({"text": "chatter", "times": 1}))
        .ok()
        .says("probe | warning: chatter")
        .says("probe | chatter");
    assert_eq!(run.stdout, "");
}

#[test]
fn a_reader_that_stops_early_is_no_error() {
    let world = World::with_probe(&[]);
    let mut child =
        world.command(&["call", "probe", "repeat", "--args", r#"{"text": "x", "times": 1000000}"#]).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn a_workspace_behind_a_gate_is_opened_by_the_setting_that_the_warning_gives() {
    let world = World::new();
    world.write(".claude/worktrees/a/.env", "TOKEN=canary");
    let workspace = world.path(".claude/worktrees/a");
    let write = |path| {
        world.run(&[
            "call",
            "files",
            "write",
            "--workspace",
            &workspace,
            "--args",
            &json!({"path": path, "content": ""}).to_string(),
        ])
    };
    write("notes").exits(3).says(&format!("to open it: add {workspace:?} to `lift`"));
    world.config(&format!("[gates]\nlift = [{workspace:?}]"));
    write("notes").ok();
    write(".env").exits(3);
}
