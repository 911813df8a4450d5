//! The state of 0.2.0, whose machine is enrolled at a hub and is in a pool.
//!
//! The folder `hub` has the hub's tables in `dump.sql`, its replies to the paired device in `replies.json`, and in
//! `printed.json` what the commands that need the hub printed.

use std::fs::{self, File};
use std::process::Child;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{command, holds, home_of, run};
use crate::harness::{Client, Model, Postgres, Served, Turn, World, lasting_port};

/// The session that viewed `dot.png` and then rewrote `notes.txt`.
const SESSION: &str = "2d98db4f50d8";
/// The start of the machine's routes at the hub.
const MACHINE: &str = "/machines/4c8b79ef2bf2";
/// The token of the device that is paired with the hub. It never expires, and only `dump.sql` knows its digest.
const DEVICE_TOKEN: &str = "4d0bb89e9b2eb2f8a90dd007560b4948a1f510158c999f571fdddcb634860847";

fn home() -> World {
    home_of("0.2.0")
}

fn stored_json(world: &World, path: &str) -> Value {
    serde_json::from_str(&world.read(&format!("../user/{path}"))).unwrap()
}

/// Runs each command that the file names, and compares its output with the recorded one.
#[track_caller]
fn assert_prints_as_recorded(world: &World, path: &str) {
    for (arguments, then) in stored_json(world, path).as_object().unwrap() {
        let now = Value::from(run(world, arguments).json_lines());
        assert!(holds(&now, then), "{arguments} prints {now:#}");
    }
}

/// The fields of `list --json` that say where a skill is offered.
fn scope_of(world: &World, name: &str) -> Value {
    let all = run(world, "list --json").json();
    let skill = all.as_array().unwrap().iter().find(|skill| skill["name"] == name).unwrap();
    json!({"global": skill["global"], "projects": skill["projects"]})
}

/// A `skillcell` that runs until this is dropped.
struct Running(Child);

impl Running {
    /// Returns once the command has written `words` to standard error, which goes to the file `log`.
    fn start(world: &World, arguments: &str, log: &str, words: &str) -> Self {
        let mut running =
            Self(command(world, arguments).stderr(File::create(world.path(log)).unwrap()).spawn().unwrap());
        let deadline = Instant::now() + Duration::from_secs(240);
        while !world.read(log).contains(words) {
            let is_alive = running.0.try_wait().unwrap().is_none();
            assert!(is_alive && Instant::now() < deadline, "{}", world.read(log));
            std::thread::sleep(Duration::from_millis(10));
        }
        running
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and(self.0.wait()).ok();
    }
}

/// A hub on the release's tables.
struct RestoredHub {
    device: Client,
    _process: Running,
    postgres: Postgres,
}

impl RestoredHub {
    fn start(world: &World) -> Self {
        let (postgres, address) = (Postgres::start(&[]), format!("127.0.0.1:{}", lasting_port()));
        postgres.sql(&world.read("../user/hub/dump.sql"));
        // A hub deletes a session after `--keep`, which is a year at most. So the sessions are moved to the present.
        postgres.sql("UPDATE sessions SET updated = now() - ((SELECT max(updated) FROM sessions) - updated)");
        // The enrolment holds for one URL, and the recorded port may be taken. So this copy of it gets a free port.
        let mut enrolment = stored_json(world, "state/hub.json");
        enrolment["hub"] = json!(format!("http://{address}/"));
        world.write("../user/state/hub.json", enrolment.to_string());

        let arguments = format!("hub --listen {address} --database-url {}", postgres.url);
        let process = Running::start(world, &arguments, "../hub.log", "serving at");
        let device = Client::new(&format!("http://{address}")).with("authorization", &format!("Bearer {DEVICE_TOKEN}"));
        Self { device, _process: process, postgres }
    }
}

#[test]
fn state_of_0_2_0_reads_as_it_did_and_still_works() {
    let world = home();
    assert_prints_as_recorded(&world, "printed.json");
    assert_eq!(scope_of(&world, "tidier"), json!({"global": false, "projects": ["/home/user/project"]}));
    run(&world, "verify");
    run(&world, "connector list").prints("read-only");
    run(&world, "exec welcomer greet.sh").prints("hello 2");
    // No registry can be reached, so the npm package is the stored one.
    run(&world, "exec shouter shout.js").prints("HELLO");
}

#[test]
fn native_program_and_variable_that_0_2_0_granted_still_reach_the_script() {
    // The script prints this only if it sees `/proc`, which the WebAssembly sandbox hides.
    run(&home(), "exec reporter report.sh").prints("native in eu");
}

#[test]
fn lockfiles_of_0_2_0_match_their_skills_and_install_them_again() {
    let world = home();
    run(&world, "sync /home/user/skillcell.lock").prints("shouter is as locked").prints("welcomer is as locked");
    run(&world, "sync /home/user/project/skillcell.lock").prints("tidier is as locked");

    run(&world, "remove welcomer reporter tidier");
    run(&world, "sync /home/user/skillcell.lock --yes --allow-native");
    run(&world, "sync /home/user/project/skillcell.lock --yes");
    run(&world, "exec welcomer greet.sh").prints("hello 1");
    run(&world, "exec reporter report.sh").prints("native in");
    assert_eq!(scope_of(&world, "tidier"), json!({"global": false, "projects": ["/home/user/project"]}));
}

#[test]
fn changes_that_0_2_0_made_are_undone() {
    let (world, ticket) = (home(), "skillcell-tickets/pool-4e57819183ee");
    run(&world, "undo");
    assert_eq!(world.read("../user/work/notes.txt"), "earlier\n");

    assert_eq!(world.read(&format!("../user/{ticket}/cause.txt")), "A typo.\n");
    run(&world, "undo --list --all").prints("call 5b70cae3189b  session pool-4e57819183ee  files in /home/user/");
    run(&world, "undo pool-4e57819183ee");
    assert!(!world.exists(&format!("../user/{ticket}/cause.txt")));
}

#[test]
fn changes_that_0_2_0_undid_are_redone_and_undone_again() {
    let world = home();
    let before = world.snapshot("../user/project");
    run(&world, "redo --workspace /home/user/project");
    let contents = ["docs/a", "moved", "log"].map(|path| world.read(&format!("../user/project/{path}")));
    assert_eq!(contents, ["new a\n", "b\n", "log\nmore\n"]);
    assert!(!world.exists("../user/project/docs/b") && !world.exists("../user/project/old"));

    run(&world, "undo --workspace /home/user/project");
    assert_eq!(world.snapshot("../user/project"), before);
}

#[test]
fn link_that_0_2_0_made_is_taken_back() {
    let world = home();
    assert!(world.exists("../user/.agents/skills/welcomer/SKILL.md"));
    run(&world, "unlink");
    assert_eq!(world.read("../user/.codex/config.toml"), "# My own settings.\nmodel = \"made-up\"\n");
    assert!(!world.exists("../user/.agents/skills"));
}

#[test]
fn session_of_0_2_0_is_resumed_with_its_image() {
    let (world, model) = (home(), Model::new(vec![Turn::says("Done.")]));
    fs::remove_file(world.path("../user/work/dot.png")).unwrap();
    run(&world, &format!("run Again --resume {SESSION} {}", model.flags().join(" ")));
    let sent = model.requests()[0]["messages"].to_string();
    // The Base64 is the start of a PNG of 8 by 8 pixels.
    for part in ["Describe dot.png in notes.txt", "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAgAAAAI"] {
        assert!(sent.contains(part), "{part} is not in {sent}");
    }
}

#[test]
fn hub_on_the_tables_of_0_2_0_serves_its_device_and_takes_its_machine_back() {
    let (world, model) = (home(), Model::new(vec![Turn::says("Done.")]));
    let hub = RestoredHub::start(&world);
    for (route, then) in stored_json(&world, "hub/replies.json").as_object().unwrap() {
        let now = hub.device.get(route).json();
        assert!(holds(&now, then), "{route} gives {now:#}");
    }
    // The machine is offline, so these events come from the hub's tables.
    let stream = hub.device.get(&format!("{MACHINE}/v1/sessions/{SESSION}/events?follow=false")).body;
    let events = Value::from(Served::read_events(stream.as_bytes()).collect::<Vec<_>>());
    let printed = stored_json(&world, "printed.json");
    assert!(holds(&events, &printed[format!("trace {SESSION} --events")]), "{events:#}");

    let arguments = format!("serve --hub {} {}", hub.device.origin, model.flags().join(" "));
    let _machine = Running::start(&world, &arguments, "../serve.log", "connected to");
    let notes = hub.device.get(&format!("{MACHINE}/v1/file?path=notes.txt&session={SESSION}"));
    assert_eq!(notes.body, "A red square.\n");
}

#[test]
fn pool_replica_of_0_2_0_opens_with_its_ticket() {
    let world = home();
    let hub = RestoredHub::start(&world);
    // Without the hub's rows, the ticket can come only from the replica.
    hub.postgres.sql("DELETE FROM board_rows");
    assert_prints_as_recorded(&world, "hub/printed.json");
}

#[test]
fn pool_board_that_a_hub_of_0_2_0_kept_fills_a_new_replica() {
    let world = home();
    let _hub = RestoredHub::start(&world);
    fs::remove_file(world.path("../user/state/team/pool.db")).unwrap();
    assert_prints_as_recorded(&world, "hub/printed.json");
}
