//! A machine's routes through a hub, and its history there.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::cluster::{Cluster, Machine, events, eventually, follow_to_end, until};
use super::writer;
use crate::harness::{Latch, Model, Served, Turn, World};

#[test]
fn instance_that_does_not_hold_the_machine_serves_tasks_approvals_files_and_undo() {
    let (cluster, model) = (Cluster::start(2, &[]), writer());
    let machine = Machine::enrol(World::new(), &cluster.urls[0], &cluster.code("enrol"), &model.flags());
    let (near, far) = (cluster.owner.at(&cluster.urls[0]), cluster.owner.at(&cluster.urls[1]));

    let session = machine.task(&far, "Write it", "ask");
    let approval = machine.approval(&far);
    until(&far, "/hub/machines", |all| all[0]["waiting"] == 1 && all[0]["is_online"] == true);
    let answers = std::thread::scope(|scope| {
        [&near, &far, &far]
            .map(|client| scope.spawn(|| client.post(&approval, json!({"allow": true})).status))
            .map(|it| it.join().unwrap())
    });
    assert_eq!([204, 409].map(|status| answers.iter().filter(|own| **own == status).count()), [1, 2]);
    assert_eq!(
        [follow_to_end(&near, &session, 0), follow_to_end(&far, &session, 0)],
        [(); 2].map(|()| machine.own_events(&session))
    );
    assert_eq!(machine.world().read("out.txt"), "written");
    let logged = machine.world().audit("answer");
    assert!(logged.len() == 1 && logged[0]["by"].as_str().unwrap().starts_with("owner ("), "{logged:?}");

    // It is longer than one piece in each direction, and has no two pieces alike.
    let large: String = (0..400_000).map(|number| format!("{number} é\n")).collect();
    let file = machine.route("/v1/file?path=large.txt");
    assert_eq!(far.send("PUT", &file, &large).status, 204);
    assert!(machine.world().read("large.txt") == large && far.get(&file).body == large);
    assert!(!cluster.postgres.dump().contains("399999 é"));

    until(&far, &session, |info| info["state"] == "finished");
    assert_eq!(far.post(&format!("{session}/undo"), json!({})).json()["restored"].as_array().unwrap().len(), 1);
    assert!(!machine.world().exists("out.txt"));
    assert!(!far.get("/metrics").body.contains("skillcell_hub_forwarded_total 0\n"));
    assert!(near.get("/metrics").body.contains("skillcell_hub_machines 1\n"));
}

#[test]
fn terminal_works_through_the_hub_only_if_the_machine_allows_that() {
    let cluster = Cluster::start(2, &[]);
    let start = |more: &str| {
        let world = World::new();
        world.config(&format!("[serve.terminal]\nenabled = true\n{more}"));
        cluster.machine(world, &[])
    };
    let (closed, open, owner) = (start(""), start("[serve.hub]\nterminal = true"), &cluster.owner);
    let refused = owner.post(&closed.route("/v1/terminals"), json!({}));
    assert!(refused.status == 403 && refused.body.contains("[serve.hub]"), "{refused:?}");

    let id = owner.post(&open.route("/v1/terminals"), json!({})).json()["id"].clone();
    let (terminal, phone) = (open.route(&format!("/v1/terminals/{}", id.as_str().unwrap())), cluster.pair());
    let (_, mut stream) = phone.open("GET", &format!("{terminal}/output"), b"").unwrap();
    owner.post(&format!("{terminal}/input"), json!({"text": "echo $((6 * 7))th\n"})).json();
    let mut printed = Vec::new();
    assert!(Served::read_events(&mut stream).any(|piece| {
        printed.extend(BASE64_STANDARD.decode(piece["data"].as_str().unwrap()).unwrap());
        String::from_utf8_lossy(&printed).contains("42th")
    }));

    let device = phone.get("/hub/me").json()["device"]["id"].clone();
    owner.send("DELETE", &format!("/v1/devices/{}", device.as_str().unwrap()), "").json();
    owner.post(&format!("{terminal}/input"), json!({"text": "echo secret\n"})).json();
    let later =
        Served::read_events(stream).flat_map(|piece| BASE64_STANDARD.decode(piece["data"].as_str().unwrap()).unwrap());
    assert!(!String::from_utf8_lossy(&Vec::from_iter(later)).contains("secret"));
}

#[test]
fn machine_works_on_while_the_hub_is_down_and_its_history_is_read_while_it_is() {
    let (mut cluster, latch) = (Cluster::start(1, &[]), Latch::default());
    let held = latch.clone();
    let model = Model::deciding(move |_| {
        held.wait();
        Turn::says("Done meanwhile.")
    });
    let mut machine = cluster.machine(World::new(), &model.flags());
    let session = machine.task(&cluster.owner, "Look", "plan");
    cluster.hubs[0].end(Signal::KILL);
    latch.open();
    eventually("the task's end", || {
        machine.own_events(&session).iter().any(|event| event["event"] == "end").then_some(())
    });

    cluster.hubs[0].revive();
    eventually("the hub's copy", || cluster.postgres.dump().contains("Done meanwhile.\"\"}").then_some(()));
    eventually("its state", || {
        cluster.postgres.sql("SELECT 1 FROM sessions WHERE info::json ->> 'state' = 'finished'").pop()
    });
    assert_eq!(machine.process.end(Signal::TERM), Some(0));
    let owner = &cluster.owner;
    until(owner, "/hub/machines", |all| all[0]["is_online"] == false);
    assert_eq!(owner.get(&machine.route("/v1/sessions")).json()[0]["state"], "finished");
    assert_eq!(events(owner, &session), machine.own_events(&session));
    let refused = owner.post(&format!("{session}/messages"), json!({"text": "More"}));
    assert_eq!((refused.status, refused.header("skillcell-machine")), (503, Some("offline")));
}

#[test]
fn running_session_of_a_dead_machine_shows_as_offline() {
    let (cluster, model) = (Cluster::start(1, &[]), writer());
    let mut machine = cluster.machine(World::new(), &model.flags());
    let session = machine.task(&cluster.owner, "Write it", "ask");
    eventually("the question", || cluster.postgres.dump().contains("question").then_some(()));
    machine.process.end(Signal::KILL);
    until(&cluster.owner, &session, |info| info["state"] == "offline");
}

#[test]
fn owner_deletes_the_history_and_it_does_not_come_back_until_the_session_goes_on() {
    let (cluster, model) = (Cluster::start(1, &[]), writer());
    let (mut machine, owner) = (cluster.machine(World::new(), &model.flags()), &cluster.owner);
    let is_kept = |words: &str| cluster.postgres.dump().contains(words);
    let session = machine.task(owner, "A private plan", "auto");
    eventually("its state", || {
        cluster.postgres.sql("SELECT 1 FROM sessions WHERE info::json ->> 'state' = 'finished'").pop()
    });
    owner.send("DELETE", &format!("/hub/machines/{}/history", machine.id), "").json();

    machine.process.end(Signal::TERM);
    machine.process.revive();
    until(owner, &machine.route("/v1/server"), Value::is_object);
    machine.task(owner, "A later task", "plan");
    eventually("the later task", || is_kept("A later task").then_some(()));
    assert!(!is_kept("A private plan"));
    // The machine itself still answers for it.
    assert_eq!(follow_to_end(owner, &session, 0), machine.own_events(&session));

    owner.post(&format!("{session}/messages"), json!({"text": "Again"})).json();
    eventually("the whole session", || (is_kept("A private plan") && is_kept("Again")).then_some(()));
    until(owner, &session, |info| info["state"] == "finished");
    machine.world().run(&["sessions", "--remove", session.rsplit('/').next().unwrap()]).ok();
    eventually("its removal", || (!is_kept("A private plan")).then_some(()));

    owner.send("DELETE", &format!("/hub/machines/{}", machine.id), "").json();
    assert!(!is_kept("A later task"));
    machine.process.wait_for_log("enrol it again");
}

#[test]
fn events_are_kept_for_the_set_time() {
    let (cluster, model) = (Cluster::start(1, &["--keep", "3s"]), writer());
    let machine = cluster.machine(World::new(), &model.flags());
    machine.task(&cluster.owner, "Write it", "auto");
    eventually("an event", || (!cluster.owner.get("/metrics").body.contains("events_stored_total 0\n")).then_some(()));
    eventually("no event", || (cluster.postgres.sql("SELECT count(*) FROM events") == ["0"]).then_some(()));
}

#[test]
fn clients_that_read_nothing_hold_up_nobody() {
    let (cluster, model) = (Cluster::start(1, &[]), Model::deciding(|_| Turn::says(&"word ".repeat(100_000))));
    let world = World::new();
    world.write("large.bin", vec![7; 30_000_000]);
    let (machine, owner) = (cluster.machine(world, &model.flags()), &cluster.owner);
    let session = machine.task(owner, "Talk", "plan");
    let first = follow_to_end(owner, &session, 0);
    let stalled = [format!("{session}/events"), machine.route("/v1/file?path=large.bin")]
        .map(|route| owner.open("GET", &route, b"").unwrap());

    let other = machine.task(owner, "Talk too", "plan");
    assert_eq!(follow_to_end(owner, &other, 0), machine.own_events(&other));
    let [(_, events), (_, mut file)] = stalled;
    assert_eq!(Vec::from_iter(Served::read_events(events).take(first.len())), first);
    assert_eq!(file.read_to_end(&mut Vec::new()).unwrap(), 30_000_000);
}
