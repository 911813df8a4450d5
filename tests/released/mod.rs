//! What a release stored opens, whole, in every later one.
//!
//! Each folder here is the `/home/user` of one release, with what its commands printed in `printed.json`. Never change
//! one: a release that cannot pass needs a migration. The one component is stored as its text, `pinger.wat`.

use std::io::{BufRead, BufReader};
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Client, Model, Run, Turn, World, repository_root};

const PINGER_DIGEST: &str = "2f3d508e1579331da7b00537b53c4f8a804948af094a69cad5de012b69402da1";

/// A copy of that release's folder, as the user's home.
fn home_of(release: &str) -> World {
    let (world, source) = (World::new(), repository_root().join("tests/released").join(release).join("."));
    assert!(Command::new("cp").arg("-R").arg(source).arg(world.path("../user")).status().unwrap().success());
    let component = wat::parse_str(include_str!("pinger.wat")).unwrap();
    for folder in ["pinger", &format!("state/packages/{PINGER_DIGEST}")] {
        world.write(&format!("../user/{folder}/skill.wasm"), &component);
    }
    std::fs::create_dir_all(&world.environment["SKILLCELL_CACHE"]).unwrap();
    world
}

/// The state holds absolute paths, so bubblewrap puts it back where it was.
fn command(world: &World, arguments: &str) -> Command {
    let mut command = Command::new("bwrap");
    command.args(["--die-with-parent", "--dev-bind", "/", "/", "--tmpfs", "/home", "--chdir", "/home/user/work"]);
    command.args([
        "--bind",
        &world.path("../user"),
        "/home/user",
        "--bind",
        &world.environment["SKILLCELL_CACHE"],
        "/home/cache",
    ]);
    command.args(["--ro-bind", &world.environment["SKILLCELL_RUNTIMES"], "/home/runtimes"]);
    command
        .args(["--ro-bind", env!("CARGO_BIN_EXE_skillcell"), "/home/skillcell", "/home/skillcell"])
        .args(arguments.split(' '));
    command.env_clear().envs(&world.environment).env("HOOK_SECRET", "made-up-webhook-secret");
    command.envs([("HOME", "/home/user"), ("SKILLCELL_HOME", "/home/user/state"), ("SKILLCELL_CACHE", "/home/cache")]);
    command.env("SKILLCELL_RUNTIMES", "/home/runtimes");
    command
}

fn run(world: &World, arguments: &str) -> Run {
    Run::from(command(world, arguments).output().unwrap()).ok()
}

/// A later release may add fields, and may not drop or change one.
fn holds(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(key, then)| now.get(key).is_some_and(|now| holds(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| holds(now, then))
        }
        _ => now == then,
    }
}

#[test]
fn state_of_0_1_0_reads_as_it_did_and_still_works() {
    let world = home_of("0.1.0");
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
    let world = home_of("0.1.0");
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
    let (world, model) = (home_of("0.1.0"), Model::new(vec![Turn::says("Done.")]));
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
    let events = run(&home_of("0.1.0"), "trace 5280355bfe2c --events").json_lines();
    assert_eq!(events[0]["mail"], 1);
    assert!(events[0]["text"].as_str().unwrap().starts_with("[message 1] The user"));
}
