//! The state of 0.1.0. Its one component is stored as its text, `pinger.wat`.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use super::{command, holds, home_of, run};
use crate::harness::{Client, Model, Turn, World};

const PINGER_DIGEST: &str = "2f3d508e1579331da7b00537b53c4f8a804948af094a69cad5de012b69402da1";

/// The release's home, with the component built and put back.
fn home() -> World {
    let (world, component) = (home_of("0.1.0"), wat::parse_str(include_str!("pinger.wat")).unwrap());
    for folder in ["pinger", &format!("state/packages/{PINGER_DIGEST}")] {
        world.write(&format!("../user/{folder}/skill.wasm"), &component);
    }
    world
}

#[test]
fn state_of_0_1_0_reads_as_it_did_and_still_works() {
    let world = home();
    let printed: Value = serde_json::from_str(&world.read("../user/printed.json")).unwrap();
    for (arguments, then) in printed.as_object().unwrap() {
        // The upgrade step in CHANGELOG.md: that release listed the calls of every workspace.
        let now = Value::from(run(&world, &arguments.replace("undo --list", "undo --list --all")).json_lines());
        assert!(holds(&now, then), "{arguments} prints {now:#}");
    }
    run(&world, "verify");
    run(&world, "sync /home/user/skillcell.lock");
    run(&world, "connector list").prints("read-only");
    run(&world, "exec greeter greet.sh").prints("hello 2");
    run(&world, r#"call counter count --args {"text":"one\ttwo\tthree"}"#).prints("3");
    run(&world, "call pinger ping").prints("pong");
    run(&world, "undo b81cb2e27477");
    assert_eq!(world.read("../user/work/notes.txt"), "earlier\n");
}

#[test]
fn undo_journals_of_0_1_0_are_migrated_and_belong_to_their_workspaces() {
    let world = home();
    let after = world.snapshot("../user/project");
    assert_eq!(run(&world, "undo --list --json --workspace /home/user").json(), json!([]));
    run(&world, "undo");
    assert_eq!(
        (world.read("../user/work/notes.txt").as_str(), &world.snapshot("../user/project")),
        ("earlier\n", &after)
    );

    run(&world, "undo --workspace /home/user/project");
    let contents =
        ["docs/a", "docs/b", "gone/c", "replaced", "log"].map(|path| world.read(&format!("../user/project/{path}")));
    assert_eq!((contents.concat().as_str(), world.snapshot("../user/project").len()), ("old a\nb\nc\nr\nlog\n", 7));
    run(&world, "redo --workspace /home/user/project");
    assert_eq!(world.snapshot("../user/project"), after);
}

#[test]
fn task_that_0_1_0_left_waiting_is_approved_by_its_device_and_goes_on() {
    let (world, model) = (home(), Model::new(vec![Turn::says("Done.")]));
    let mut serve = command(&world, &format!("serve --listen 0 {}", model.flags().join(" ")));
    let mut server = serve.stderr(std::process::Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(server.stderr.take().unwrap()).lines();
    let origin = lines.find_map(|line| Some(line.ok()?.strip_prefix("serving at ")?.to_owned())).unwrap();
    let device = Client::new(&origin).with("authorization", "Bearer made-up-device-token");

    let approval = device.get("/v1/approvals").json()[0]["id"].as_str().unwrap().to_owned();
    device.post(&format!("/v1/approvals/{approval}"), json!({"allow": true})).json();
    world.wait_until(|| !model.requests().is_empty());
    server.kill().and(server.wait()).unwrap();
    assert_eq!(world.read("../user/work/notes.txt"), "Rewrite the notes\n");
    assert_eq!(model.last("user"), ["Rewrite the notes"]);
}

#[test]
fn mail_that_0_1_0_numbered_in_its_text_keeps_its_number() {
    let events = run(&home(), "trace 5280355bfe2c --events").json_lines();
    assert_eq!(events[0]["mail"], 1);
    assert!(events[0]["text"].as_str().unwrap().starts_with("[message 1] The user"));
}
