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
