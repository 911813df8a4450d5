//! Machines that share a queue of tickets.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::cluster::{Cluster, Machine, events, eventually, until};
use super::{fixer, forge, pool_member, writer};
use crate::harness::{Client, Model, World, messages};
use crate::tickets::{signed, world_with_secret};

fn tickets(cluster: &Cluster, machine: &Machine, holds: impl Fn(&Value) -> bool) -> Value {
    until(&cluster.owner, &machine.route("/v1/tickets?pool=true"), |all| all[0].is_object() && holds(all))
}

#[test]
fn follow_up_finds_the_ticket_and_another_machine_goes_on_from_the_session_and_the_branch() {
    let (cluster, (gitea, token), model) = (Cluster::start(2, &["--lease", "5s"]), forge(), fixer());
    let mut machines = [(); 2].map(|()| cluster.machine(pool_member(&gitea.url, &token, "app", ""), &model.flags()));
    machines[0].process.wait_for_log("reading the source");
    let (reporter, api) = (gitea.user("reporter"), "/api/v1/repos/agent/app");
    let commits = || reporter.get(&format!("{api}/pulls/2/commits")).json().as_array().unwrap().len();
    let follow_up = |count| {
        reporter.post(&format!("{api}/issues/2/comments"), json!({"body": "@agent Once more."})).json();
        eventually("another commit", || (commits() == count).then_some(()));
    };
    reporter.post(&format!("{api}/issues"), json!({"title": "red", "body": "@agent It crashes."})).json();
    let ticket = tickets(&cluster, &machines[1], |all| all[0]["pull"].is_string())[0].clone();
    let (session, first) =
        (ticket["session"].as_str().unwrap(), machines.iter().position(|it| it.id == ticket["machine"]).unwrap());

    follow_up(2);
    assert_eq!(tickets(&cluster, &machines[1], |all| all[0]["state"] == "idle")[0]["machine"], ticket["machine"]);
    assert!(machines[1 - first].own_events(session).is_empty());
    let before = machines[first].own_events(session);
    machines[first].process.end(Signal::KILL);
    // The hub's copy must not be able to send the next worker, and its key, to another server.
    let decoy = writer();
    let (real, forged) = (model.flags()[3], decoy.flags()[3]);
    cluster.postgres.sql(&format!("UPDATE events SET entry = replace(entry, '{real}', '{forged}')"));

    follow_up(3);
    let (heir, route) = (&machines[1 - first], format!("/v1/sessions/{session}"));
    assert_eq!(tickets(&cluster, heir, |all| all[0]["state"] == "idle")[0]["machine"], heir.id);
    let after = heir.own_events(session);
    assert_eq!(json!(after[..before.len()]).to_string(), json!(before).to_string().replace(real, forged));
    assert!(machines.iter().all(|machine| events(&cluster.owner, &machine.route(&route)) == after));
    let asked = model.requests().into_iter().rfind(|request| !messages(request, "tool").is_empty()).unwrap();
    assert!(
        messages(&asked, "user").iter().any(|said| said.contains("moved to another machine"))
            && decoy.requests().is_empty()
    );
    assert_eq!(reporter.get(&format!("{api}/pulls?state=all")).json().as_array().unwrap().len(), 1);
}

#[test]
fn schedule_fires_once_on_a_machine_that_allows_its_folder() {
    let (cluster, model, shared) = (Cluster::start(2, &["--lease", "2s"]), writer(), World::new());
    let folder = shared.path(".");
    let mut machines = [true, true, false].map(|has_folder| {
        let world = World::new();
        let allowed = if has_folder { format!("pool_workspaces = ['{folder}']") } else { String::new() };
        world.config(&format!("[serve.hub]\npool = 'team'\n{allowed}"));
        cluster.machine(world, &[&model.flags()[..], &["--workspace", &folder]].concat())
    });
    let world = machines[2].world();
    let soon = humantime::format_rfc3339_seconds(std::time::SystemTime::now() + std::time::Duration::from_secs(15))
        .to_string();
    world.run(&["schedule", "add", "--pool", "--at", &soon, "--tz", "UTC", "--workspace", &folder, "Write it"]).ok();
    assert_eq!(world.run(&["schedule", "list", "--json"]).json(), json!([]));

    for machine in &machines {
        let all = tickets(&cluster, machine, |all| all[0]["status"] == "finished");
        assert!(all.as_array().unwrap().len() == 1 && all[0]["machine"] != machines[2].id, "{all:#}");
    }
    assert_eq!((model.requests().len(), shared.read("out.txt").as_str()), (2, "written"));
    world.run(&["tickets", "--pool"]).ok().prints("finished");
    assert_eq!(machines[0].world().run(&["schedule", "list", "--pool", "--json"]).json()[0]["next"], Value::Null);
    cluster.owner.send("DELETE", &machines[1].route("/v1/schedules/1?pool=true"), "").json();
    assert_eq!(world.run(&["schedule", "list", "--pool", "--json"]).json(), json!([]));

    // Once the folder is taken out of the config, the run's session is no way into it.
    let ticket = tickets(&cluster, &machines[0], |_| true)[0].clone();
    let worker = machines.iter_mut().find(|machine| machine.id == ticket["machine"]).unwrap();
    let file = worker.route(&format!("/v1/file?path=out.txt&session={}", ticket["session"].as_str().unwrap()));
    assert_eq!(cluster.owner.get(&file).body, "written");
    worker.process.end(Signal::TERM);
    worker.world().config("[serve.hub]\npool = 'team'\nworkspaces = []");
    worker.process.revive();
    until(&cluster.owner, &worker.route("/v1/server"), Value::is_object);
    assert_eq!(cluster.owner.get(&file).status, 404);
}

fn listener(pool: &str) -> World {
    let world = world_with_secret();
    world.config(&format!("[serve.hub]\npool = '{pool}'\n[sources.ci]\nkind = 'webhook'\nsecret_env = 'HOOK_SECRET'\nsenders = ['ci']\npooled = true"));
    world
}

fn deliver(cluster: &Cluster, pool: &str, id: &str) -> u16 {
    let body = json!({"id": id, "sender": "ci", "text": id, "request": true}).to_string();
    signed(&Client::new(&cluster.front), &body).send("POST", &format!("/pools/{pool}/hooks/ci"), &body).status
}

fn pool_of(cluster: &Cluster) -> String {
    until(&cluster.owner, "/hub/pools", |all| all[0].is_object())[0]["id"].as_str().unwrap().to_owned()
}

#[test]
fn webhook_at_the_hub_opens_one_ticket_however_often_it_comes() {
    let (cluster, model) = (Cluster::start(2, &["--lease", "2s"]), fixer());
    let mut machines = [(); 2].map(|()| cluster.machine(listener("team"), &model.flags()));
    let pool = pool_of(&cluster);
    machines[0].process.wait_for_log("reading the source");
    assert_eq!(Client::new(&cluster.front).send("POST", &format!("/pools/{pool}/hooks/ci"), "{}").status, 401);
    assert_eq!([(); 6].map(|()| deliver(&cluster, &pool, "red")), [204; 6]);
    assert_eq!(tickets(&cluster, &machines[1], |all| all[0]["state"] == "idle").as_array().unwrap().len(), 1);
    assert!(!cluster.postgres.dump().contains("made-up-webhook-secret"));

    machines.iter_mut().for_each(|machine| assert_eq!(machine.process.end(Signal::TERM), Some(0)));
    eventually("a refusal", || (deliver(&cluster, &pool, "blue") == 503).then_some(()));
}

#[test]
fn only_a_member_s_machine_joins_and_the_owner_can_delete_the_pool() {
    let (cluster, model): (_, Model) = (Cluster::start(1, &["--lease", "2s"]), fixer());
    let mut own = cluster.machine(listener("team"), &model.flags());
    let (pool, (colleague, id)) = (pool_of(&cluster), cluster.other_person("colleague"));
    own.process.end(Signal::TERM);
    let code = colleague.post("/hub/codes", json!({})).json()["code"].clone();
    let mut theirs = Machine::enrol(listener(&pool), &cluster.front, code.as_str().unwrap(), &model.flags());
    theirs.process.wait_for_log("has not made this machine's owner a member");

    let members = format!("/hub/pools/{pool}/members");
    cluster.owner.post(&members, json!({"person": id, "is_member": true})).json();
    eventually("a delivery", || (deliver(&cluster, &pool, "red") == 204).then_some(()));
    until(&colleague, &theirs.route("/v1/tickets?pool=true"), |all| all[0]["state"] == "idle");
    assert_eq!(colleague.send("DELETE", &format!("/hub/pools/{pool}"), "").status, 403);
    cluster.owner.post(&members, json!({"person": id, "is_member": false})).json();
    assert_eq!(deliver(&cluster, &pool, "blue"), 503);

    assert!(cluster.postgres.dump().contains("red.txt"));
    theirs.process.end(Signal::TERM);
    cluster.owner.send("DELETE", &format!("/hub/pools/{pool}"), "").json();
    assert!(!cluster.postgres.dump().contains("red.txt"));
    own.process.revive();
    assert_ne!(pool_of(&cluster), pool);
}
