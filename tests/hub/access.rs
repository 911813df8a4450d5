//! Who may use which of a hub's routes.

use std::io::Read;

use serde_json::{Value, json};

use super::cluster::{Cluster, eventually, until};
use super::writer;
use crate::harness::{Client, Served, World};

#[test]
fn every_route_refuses_nobody_a_revoked_device_and_another_user() {
    let cluster = Cluster::start(2, &[]);
    let world = World::new();
    world.config("[serve.hub]\npool = 'team'");
    let (machine, owner, nobody) = (cluster.machine(world, &[]), &cluster.owner, Client::new(&cluster.front));
    let pool = until(owner, "/hub/pools", |all| all[0].is_object())[0]["id"].as_str().unwrap().to_owned();
    let (revoked, own_device) =
        (cluster.pair(), owner.get("/hub/me").json()["device"]["id"].as_str().unwrap().to_owned());
    let lost = revoked.get("/hub/me").json()["device"]["id"].clone();
    owner.send("DELETE", &format!("/v1/devices/{}", lost.as_str().unwrap()), "").json();
    let stored: Value = serde_json::from_str(&machine.world().read("../state/hub.json")).unwrap();
    let as_machine = cluster.holder_of(stored["token"].as_str().unwrap());
    let [(other, other_id), (watcher, watcher_id), (approver, approver_id)] =
        ["other", "watcher", "approver"].map(|name| cluster.other_person(name));
    for (person, role) in [(watcher_id, "watch"), (approver_id, "approve")] {
        owner.post(&format!("/hub/machines/{}/shares", machine.id), json!({"person": person, "role": role})).json();
    }

    let (document, mut open, mut for_all) = (nobody.get("/openapi.json").json(), Vec::new(), Vec::new());
    let mut by_role = std::collections::BTreeMap::<_, Vec<_>>::new();
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let id = [("/hub/machines", &machine.id), ("/hub/pools", &pool), ("/v1/devices", &own_device)]
                .into_iter()
                .find(|(start, _)| path.starts_with(start));
            let route = path.replace("{id}", id.map_or("1", |(_, id)| id));
            let route = if operation["servers"].is_array() { machine.route(&route) } else { route };
            let body = json!({"person": other_id, "is_member": true}).to_string();
            let send = |client: &Client| {
                client.with("content-type", "application/json").send(&method.to_uppercase(), &route, &body)
            };
            let name = format!("{method} {path}");
            if operation["security"] == json!([]) {
                open.push(path.as_str());
                continue;
            }
            let wrong_kind = if operation["security"].is_null() { &as_machine } else { owner };
            let statuses = [&nobody, &revoked, wrong_kind].map(|client| send(client).status);
            assert!(
                statuses.iter().all(|status| *status == 401 || (*status == 413 && path == "/hub/link")),
                "{name}: {statuses:?}"
            );
            match (send(&other), operation["x-role"].as_str()) {
                (response, _) if path == "/hub/link" => assert_eq!(response.status, 401),
                (response, Some(role)) => {
                    assert!(
                        response.status == 404 && response.body.contains("no such machine"),
                        "{name}: {response:?}"
                    );
                    let is_refused = [&watcher, &approver].map(|client| send(client).body.contains("may do that"));
                    assert_eq!(is_refused, [role != "watch", role == "own"], "{name}");
                    by_role.entry(role).or_default().push(name);
                }
                (response, None) if id.is_some() && route != *path => assert_eq!(response.status, 404, "{name}"),
                (response, None) => {
                    assert!(
                        response.status == 200
                            && [&machine.id, &pool, &own_device].iter().all(|id| !response.body.contains(*id)),
                        "{name}"
                    );
                    for_all.push(path.as_str());
                }
            }
        }
    }
    let expected = "/ /page/{file} /healthz /openapi.json /v1/pair /hooks/{source} /readyz /metrics /hub /hub/sign-in /hub/sign-in/finish /hub/enrol /pools/{id}/hooks/{source}";
    assert_eq!(open.join(" "), expected);
    assert_eq!(for_all, ["/v1/devices", "/hub/me", "/hub/codes", "/hub/machines", "/hub/pools"]);
    assert_eq!(
        by_role["approve"],
        ["post /v1/sessions/{id}/stop", "post /v1/approvals/{id}", "post /v1/tickets/{id}/stop"]
    );
    assert!(
        by_role["watch"]
            .iter()
            .all(|name| (name.starts_with("get") || name.ends_with("markdown")) && !name.contains("/v1/f")),
        "{by_role:?}"
    );
    assert_eq!(owner.get("/hub/machines").json()[0]["pool"], "team");
    assert_eq!(owner.get("/hub/pools").json()[0]["members"], json!([]));
}

#[test]
fn audit_log_names_who_answered_and_an_ended_share_ends_its_streams() {
    let (cluster, model) = (Cluster::start(2, &[]), writer());
    let (machine, owner) = (cluster.machine(World::new(), &model.flags()), &cluster.owner);
    let ((colleague, id), shares) = (cluster.other_person("colleague"), format!("/hub/machines/{}/shares", machine.id));
    assert_eq!(owner.post(&shares, json!({"person": id, "role": "own"})).status, 400);
    assert_eq!(owner.post(&shares, json!({"person": "nobody", "role": "watch"})).status, 404);
    owner.post(&shares, json!({"person": id, "role": "approve"})).json();

    let session = machine.task(owner, "Write it", "ask");
    colleague.post(&machine.approval(&colleague), json!({"allow": true})).json();
    assert_eq!(machine.world().audit("answer")[0]["by"], "colleague@example.com (id-colleague) through the hub");
    eventually("its state", || {
        cluster.postgres.sql("SELECT 1 FROM sessions WHERE info::json ->> 'state' = 'finished'").pop()
    });
    let (_, mut stream) = colleague.open("GET", &format!("{session}/events"), b"").unwrap();
    assert!(Served::read_events(&mut stream).any(|event| event["event"] == "end"));

    owner.post(&shares, json!({"person": id})).json();
    owner.post(&format!("{session}/messages"), json!({"text": "A secret plan"})).json();
    let mut rest = String::new();
    stream.read_to_string(&mut rest).unwrap();
    assert!(!rest.contains("secret") && colleague.get("/hub/machines").json() == json!([]), "{rest}");
}

#[test]
fn code_works_once_for_its_purpose_and_only_digests_are_kept() {
    let cluster = Cluster::start(1, &[]);
    let (nobody, world) = (Client::new(&cluster.front), World::new());
    let (pairing, enrolling, old) = (cluster.code("pair"), cluster.code("enrol"), cluster.code("enrol"));
    let enrol = |code: &str| world.run(&["serve", "--hub", &cluster.front, "--code", code]);
    world.run(&["serve", "--hub", &cluster.front]).exits(2).says("has not enrolled").says("--code");
    enrol(&pairing).exits(2).says("wrong, used or too old");
    assert_eq!(nobody.post("/v1/pair", json!({"code": enrolling})).status, 403);

    let typed = json!({"code": pairing.to_lowercase().replace('-', " "), "name": "phone\0\u{1b}[2J"});
    let paired = nobody.post("/v1/pair", typed.clone()).json();
    assert_eq!((&paired["device"]["name"], nobody.post("/v1/pair", typed).status), (&json!("phone [2J"), 403));
    let machine = super::cluster::Machine::enrol(World::new(), &cluster.front, &enrolling, &[]);
    enrol(&enrolling).exits(2).says("wrong, used or too old");
    let stored: Value = serde_json::from_str(&machine.world().read("../state/hub.json")).unwrap();
    let seen = cluster.postgres.dump() + &cluster.hubs[0].log() + &machine.process.log();
    assert!(
        [paired["token"].as_str().unwrap(), stored["token"].as_str().unwrap(), &old.replace('-', ""), &old]
            .iter()
            .all(|secret| !seen.contains(secret))
    );
    cluster.postgres.sql("UPDATE codes SET expires = now()");
    enrol(&old).exits(2).says("wrong, used or too old");
    world.run(&["serve", "--hub", "http://hub.invalid", "--code", &old]).exits(2).says("in the clear");
}

#[test]
fn other_sites_long_bodies_and_floods_are_refused() {
    let cluster = Cluster::start(1, &[]);
    let (machine, owner, nobody) = (cluster.machine(World::new(), &[]), &cluster.owner, Client::new(&cluster.front));
    assert_eq!(owner.with("origin", "https://other.example").get("/hub/machines").status, 403);
    assert_eq!(owner.with("host", "rebound.example").get("/hub/machines").status, 403);
    assert_eq!(owner.post(&machine.route("/v1/sessions"), json!({"text": "a".repeat(1 << 20)})).status, 413);
    assert_eq!(owner.get(&machine.route("/v1/sessions/%00")).status, 400);
    assert!((0..100_000).any(|_| nobody.get("/hub").status == 429));
    assert_eq!([owner.get("/hub/machines").status, nobody.get("/readyz").status], [200; 2]);
}
