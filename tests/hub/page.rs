//! The page at a hub, in a real browser.

use std::collections::BTreeSet;
use std::fs;

use serde_json::json;

use super::cluster::{Cluster, Machine, Process, until};
use super::writer;
use crate::harness::{Client, Gitea, STORIES_OUT, World, play_at};

/// The TCP sockets on which a process listens.
fn listening_sockets(process: &Process) -> Vec<String> {
    let folder = format!("/proc/{}", process.pid().as_raw_nonzero());
    let open: BTreeSet<_> =
        fs::read_dir(format!("{folder}/fd")).unwrap().flat_map(|entry| fs::read_link(entry?.path())).collect();
    let table =
        ["tcp", "tcp6"].map(|name| fs::read_to_string(format!("{folder}/net/{name}")).unwrap_or_default()).concat();
    let is_own = |fields: &Vec<&str>| {
        fields[3] == "0A" && open.contains(std::path::Path::new(&format!("socket:[{}]", fields[9])))
    };
    table
        .lines()
        .map(|line| line.split_whitespace().collect())
        .filter(is_own)
        .map(|fields| fields[1].to_owned())
        .collect()
}

#[test]
fn browser_approves_a_write_on_a_machine_that_listens_on_no_port() {
    let (cluster, model) = (Cluster::start(2, &[]), writer());
    let mut machine = cluster.machine(World::new(), &model.flags());
    assert_eq!([&machine.process, &cluster.hubs[0]].map(|process| listening_sockets(process).len()), [0, 1]);
    let link = || format!("{}/#pair={}", cluster.front, cluster.code("pair"));
    play_at(machine.world(), &link(), "approvingThroughHub");
    assert_eq!(machine.world().read("out.txt"), "written");

    machine.process.end(rustix::process::Signal::TERM);
    until(&cluster.owner, "/hub/machines", |all| all[0]["is_online"] == false);
    play_at(machine.world(), &link(), "offlineMachine");
    assert_eq!(cluster.owner.get("/hub/machines").json(), json!([]));
}

#[test]
fn people_sign_in_with_gitea_and_share_a_machine() {
    let (world, model) = (World::new(), writer());
    let gitea = Gitea::start(&world, "");
    ["owner", "colleague", "stranger"].iter().for_each(|name| drop(gitea.add_user(name)));
    let cluster = Cluster::with_secret(2, |front| {
        let application = json!({"name": "hub", "redirect_uris": [format!("{front}/")], "confidential_client": true});
        let made = gitea.user("agent").post("/api/v1/user/applications/oauth2", application).json();
        let (id, secret) = (made["client_id"].as_str().unwrap(), made["client_secret"].as_str().unwrap());
        let flags = [
            "--oidc-issuer",
            &gitea.url,
            "--oidc-client-id",
            id,
            "--oidc-allow",
            "Owner@example.com",
            "--oidc-allow",
            "colleague@example.com",
        ];
        (flags.map(str::to_owned).into(), secret.to_owned())
    });
    play_at(&world, &cluster.front, "signingIn");
    let [owner, colleague] = ["owner", "colleague"]
        .map(|name| cluster.holder_of(&fs::read_to_string(format!("{STORIES_OUT}/{name}.token")).unwrap()));
    assert_eq!(
        cluster.postgres.sql("SELECT name FROM people ORDER BY name"),
        ["colleague@example.com", "owner", "owner@example.com"]
    );

    let code = owner.post("/hub/codes", json!({})).json()["code"].clone();
    let machine = Machine::enrol(world, &cluster.front, code.as_str().unwrap(), &model.flags());
    assert!([&colleague, &cluster.owner].iter().all(|other| other.get("/hub/machines").json() == json!([])));
    machine.task(&owner, "Write it", "ask");
    play_at(machine.world(), &cluster.front, "sharing");
    assert!(machine.world().audit("answer")[0]["by"].as_str().unwrap().starts_with("colleague@example.com ("));

    let forged =
        Client::new(&cluster.front).post("/hub/sign-in/finish", json!({"code": "made-up", "verifier": "made-up"}));
    assert!(forged.status == 403 && forged.body.contains("refused"), "{forged:?}");
}
