//! The audit log.

use serde_json::json;

use crate::harness::World;

#[test]
fn every_call_effect_and_denial_is_recorded() {
    let world = World::with_probe(&["--allow-write", "out"]);
    world.probe("make_folder", json!({"path": "out"})).ok();
    world.probe("write", json!({"path": "elsewhere", "content": "x"})).exits(3);
    world.probe("nothing", json!({})).exits(2);

    let calls = world.audit("call");
    assert_eq!(
        calls.iter().map(|call| call["outcome"].as_str().unwrap()).collect::<Vec<_>>(),
        ["ok", "denied", "invalid"]
    );
    let (effect, denial) = (&world.audit("effect")[0], &world.audit("denial")[0]);
    assert_eq!(
        (&effect["call"], &effect["effect"]),
        (&calls[0]["call"], &json!({"kind": "create_folder", "path": world.path("out")}))
    );
    assert_eq!(
        (&denial["call"], &denial["attempt"]),
        (&calls[1]["call"], &json!(format!("write {}", world.path("elsewhere"))))
    );
}

#[test]
fn nothing_runs_that_cannot_be_recorded() {
    let world = World::new();
    std::fs::create_dir(world.path("../state/audit.jsonl")).unwrap();
    world.call("files", "write", json!({"path": "a", "content": "x"})).exits(2).says("audit.jsonl");
    assert!(!world.exists("a"));
}

fn with_three_calls() -> (World, Vec<String>) {
    let world = World::new();
    for path in ["a", "b", ".env"] {
        world.call("files", "read", json!({"path": path}));
    }
    let lines = world.read("../state/audit.jsonl").split_inclusive('\n').map(str::to_owned).collect();
    (world, lines)
}

#[test]
fn the_log_can_be_filtered() {
    let (world, _) = with_three_calls();
    let count = |flags: &[&str]| world.run(&[&["audit", "--json"], flags].concat()).json().as_array().unwrap().len();
    let denial = &world.audit("denial")[0];
    assert_eq!(
        [
            count(&["--since", "1h"]),
            count(&["--since", "1ns"]),
            count(&["--skill", "files"]),
            count(&["--skill", "web"])
        ],
        [4, 0, 4, 0]
    );
    assert_eq!(
        [
            count(&["--call", denial["call"].as_str().unwrap()]),
            count(&["--session", denial["session"].as_str().unwrap()])
        ],
        [2, 2]
    );
}

#[test]
fn a_changed_dropped_or_reordered_entry_breaks_the_chain() {
    let (world, lines) = with_three_calls();
    world.run(&["audit"]).ok().says("4 entries is intact");
    let changed = lines[1].replace("failed", "ok");
    for (log, line) in
        [(vec![&lines[0], &changed, &lines[2]], 2), (vec![&lines[0], &lines[2]], 2), (vec![&lines[1], &lines[0]], 1)]
    {
        world.write("../state/audit.jsonl", log.into_iter().cloned().collect::<String>());
        world.run(&["audit"]).exits(1).says(&format!("audit.jsonl:{line}: the chain is broken"));
        world.run(&["verify"]).exits(1);
    }
}

#[test]
fn the_chain_goes_on_past_a_line_that_a_crash_cut_short() {
    let (world, lines) = with_three_calls();
    world.write("../state/audit.jsonl", [&lines[0], &lines[1][..50]].concat());
    world.call("files", "list", json!({})).ok();
    world.run(&["audit"]).ok().says("audit.jsonl:2: this line was cut short").says("2 entries is intact");
}
