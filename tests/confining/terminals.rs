//! The terminal on the page.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::CANARY;
use crate::harness::{Client, Npm, Served, World, is_sleeping, play};

fn world(settings: &str) -> World {
    let mut world = World::new();
    let npm = Npm::new(&mut world);
    for (name, version) in [("xterm", "6.0.0"), ("addon-fit", "0.11.0")] {
        let archive =
            std::fs::read(format!("{}/archives/xterm-{name}-{version}.tgz", env!("CARGO_TARGET_TMPDIR"))).unwrap();
        npm.1.lock().unwrap().push((json!({"name": format!("@xterm/{name}"), "version": version}), archive));
    }
    world.config(&format!("[serve.terminal]\nenabled = true\n{settings}"));
    world
}

fn open(served: &Served) -> String {
    format!("/v1/terminals/{}", served.device.post("/v1/terminals", json!({})).json()["id"].as_str().unwrap())
}

/// All that the terminal prints until its stream ends.
fn printed(device: &Client, terminal: &str) -> String {
    let body = device.get(&format!("{terminal}/output")).body;
    let pieces = Served::read_events(body.as_bytes())
        .flat_map(|piece| BASE64_STANDARD.decode(piece["data"].as_str().unwrap()).unwrap());
    String::from_utf8_lossy(&pieces.collect::<Vec<_>>()).into_owned()
}

#[test]
fn it_is_off_until_the_config_allows_it() {
    let world = World::new();
    let served = Served::start(&world, &[]);
    let refused = served.device.post("/v1/terminals", json!({}));
    assert!(refused.status == 403 && refused.body.contains("[serve.terminal]"));
    assert_eq!(served.device.get("/v1/server").json()["has_terminal"], false);
    assert!(!served.stranger.get("/").header("content-security-policy").unwrap().contains("unsafe"));
}

#[test]
fn shell_is_confined_and_its_changes_can_be_undone() {
    let world = world("");
    let closed = [".env", "../user/diary.txt", "../state/x"].map(|path| world.write(path, CANARY)).join(" ");
    let served = Served::start(&world, &[]);
    let terminal = open(&served);
    let text = format!(
        "cat {closed}; echo $((6 * 7)) | tee a.txt CLAUDE.md; curl -s {}/healthz; exit 5\n",
        served.device.origin
    );
    assert_eq!(served.stranger.post(&format!("{terminal}/input"), json!({"text": "touch b.txt\n"})).status, 401);
    served.device.post(&format!("{terminal}/input"), json!({"text": text})).json();
    let all = printed(&served.device, &terminal);
    assert!(["42", "may not write", "exited with 5"].iter().all(|part| all.contains(part)), "{all}");
    assert!(!all.contains(CANARY) && !all.contains("\"status\""), "{all}");
    assert!(world.read("a.txt") == "42\n" && !world.exists("CLAUDE.md") && !world.exists("b.txt"));
    world.run(&["undo", terminal.rsplit('/').next().unwrap()]).ok();
    assert!(!world.exists("a.txt"));
}

#[test]
fn their_number_is_capped_and_an_idle_one_is_closed() {
    let world = world("max_open = 1\nidle_timeout = '5s'");
    let served = Served::start(&world, &[]);
    let terminal = open(&served);
    served.device.post(&format!("{terminal}/input"), json!({"text": "sleep 86428\n"})).json();
    let refused = served.device.post("/v1/terminals", json!({}));
    assert!(refused.status == 409 && refused.body.contains("max_open"));
    assert!(printed(&served.device, &terminal).contains("idle for 5s") && !is_sleeping("86428"));
    open(&served);
}

#[test]
fn revoked_device_loses_its_stream() {
    let world = world("");
    let served = Served::start(&world, &[]);
    let (terminal, (other, id)) = (open(&served), served.pair("other"));
    let (_, mut stream) = other.open("GET", &format!("{terminal}/output"), b"").unwrap();
    served.device.send("DELETE", &format!("/v1/devices/{id}"), "").json();
    std::io::copy(&mut stream, &mut std::io::sink()).unwrap();
    assert_eq!(served.device.get("/v1/terminals").json().as_array().unwrap().len(), 1);
}

#[test]
fn it_survives_a_reload_in_a_browser() {
    let world = world("");
    let _served = Served::start(&world, &[]);
    play(&world, "terminal");
    assert_eq!(world.read("typed.txt"), "typed\n");
}
