//! `kill -9` of a hub, a machine or PostgreSQL at 50 seeded points, while five clients watch and approve.
//!
//! `SKILLCELL_TEST_SEED` gives other points.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, Scope};
use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::cluster::{Cluster, Machine, eventually, fetch, until};
use super::{fixing, forge, pool_member};
use crate::harness::{Client, Model, Served, Server, Turn, messages, wiretap};
use crate::tickets::{obliging, team};

const KILLS: usize = 50;
/// A ticket and a person's task begin before every other kill.
const ROUNDS: usize = KILLS / 2;
/// The requests that each task sends, each of which is asked about.
const STEPS: usize = 2;

/// What all the clients have seen and done.
#[derive(Default)]
struct Record {
    /// Each client's events of each session.
    timelines: Mutex<BTreeMap<(String, usize), Vec<Value>>>,
    /// The URL of each approval that was seen waiting. A write has none.
    asked: Mutex<BTreeMap<String, String>>,
    /// The approvals whose answers were taken, once for each time.
    allowed: Mutex<Vec<String>>,
    faults: Mutex<Vec<String>>,
    is_over: AtomicBool,
}

/// Ends the clients' threads, also when the test fails.
struct Ending<'a>(&'a Record);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.is_over.store(true, Ordering::SeqCst);
    }
}

impl Record {
    fn goes_on(&self) -> bool {
        thread::sleep(Duration::from_millis(400));
        !self.is_over.load(Ordering::SeqCst)
    }

    /// One client: it follows each session that it finds, and answers each approval.
    fn attend<'s>(&'s self, scope: &'s Scope<'s, '_>, number: usize, client: &'s Client, machines: &'s [String]) {
        let mut followed = BTreeSet::new();
        for machine in machines.iter().cycle().skip(number).take_while(|_| self.goes_on()) {
            let list =
                |what| fetch(client, &format!("/machines/{machine}/v1/{what}")).and_then(|all| all.as_array().cloned());
            for id in list("sessions").into_iter().flatten().map(|session| session["id"].as_str().unwrap().to_owned()) {
                if followed.insert(id.clone()) {
                    scope.spawn(move || self.follow(number, client, machine, id));
                }
            }
            let answered = self.allowed.lock().unwrap().clone();
            for approval in list("approvals").into_iter().flatten() {
                let id = approval["id"].as_str().unwrap().to_owned();
                self.faults
                    .lock()
                    .unwrap()
                    .extend(answered.contains(&id).then(|| format!("{id} waits again after its answer")));
                self.asked
                    .lock()
                    .unwrap()
                    .insert(id.clone(), approval["effect"]["url"].as_str().unwrap_or_default().to_owned());
                let client = client.with("content-type", "application/json");
                let sent =
                    client.open("POST", &format!("/machines/{machine}/v1/approvals/{id}"), br#"{"allow": true}"#);
                self.allowed
                    .lock()
                    .unwrap()
                    .extend(sent.is_ok_and(|(response, _)| response.status == 204).then_some(id));
            }
        }
    }

    fn follow(&self, number: usize, client: &Client, machine: &str, session: String) {
        let (key, mut seen) = ((session.clone(), number), 0);
        while self.goes_on() {
            let route = format!("/machines/{machine}/v1/sessions/{session}/events?after={seen}");
            let Ok((_, stream)) = client.open("GET", &route, b"") else { continue };
            stream.get_ref().set_read_timeout(Some(Duration::from_secs(10))).ok();
            for event in Served::read_events(stream) {
                seen += 1;
                self.faults
                    .lock()
                    .unwrap()
                    .extend((event["number"] != seen).then(|| format!("{key:?}: event {seen} is {event}")));
                self.timelines.lock().unwrap().entry(key.clone()).or_default().push(event);
            }
        }
    }

    /// Whether each client has exactly these events of the session.
    fn all_have(&self, session: &str, events: &[Value]) -> bool {
        (0..5).all(|client| {
            self.timelines.lock().unwrap().get(&(session.to_owned(), client)).is_some_and(|own| own == events)
        })
    }
}

/// A person's task sends its requests in turn, and sends one again if it does not know what became of it.
fn sending(request: &Value, url: &str) -> Turn {
    let done = messages(request, "tool").iter().filter(|result| result.contains("received")).count();
    match done < STEPS {
        true => Turn::calls(
            "shell",
            json!({"command": format!("curl -s -d x {url}/{}/{done}", messages(request, "user")[0])}),
        ),
        false => Turn::says("All were sent."),
    }
}

/// A machine of the pool. It sends its `number` to `steps` whenever it asks its model, runs git or changes the forge.
fn member(
    cluster: &Cluster,
    forge: (&str, &str),
    receiver: &str,
    number: usize,
    steps: &Sender<usize>,
) -> (Machine, Model) {
    let (in_router, in_worker, in_forge, url) = (steps.clone(), steps.clone(), steps.clone(), receiver.to_owned());
    let router = move |question: &Value| {
        in_router.send(number).ok();
        obliging(question)
    };
    let model = team(router, move |request| {
        in_worker.send(number).ok();
        if messages(request, "user")[0].starts_with("task") { sending(request, &url) } else { fixing(request) }
    });
    let watched = wiretap(&[forge.0], move || {
        let steps = in_forge.clone();
        move |piece: &str, is_reply| {
            (!is_reply && piece.starts_with("POST ")).then(|| steps.send(number));
            true
        }
    });
    let world = pool_member(&watched, forge.1, "app", "mandate.mode = 'ask'");
    world.run(&["grant", "shell", "--allow-net", receiver]).ok();
    (cluster.machine(world, &[&model.flags()[..], &["--allow-net", receiver]].concat()), model)
}

/// Kills within a moment of a seeded step of the work. If a machine is killed, it is the one that took that step.
fn kill_one(cluster: &mut Cluster, machines: &mut [Machine], steps: &Receiver<usize>, seeded: [u8; 32]) {
    let [victim, which, count, delay, down, ..] = seeded;
    steps.try_iter().for_each(drop);
    let busy = (0..=count % 6).map_while(|_| steps.recv_timeout(Duration::from_secs(2)).ok()).last();
    thread::sleep(Duration::from_millis(u64::from(delay / 4)));
    // A third of the outages outlast a lease.
    let outage = || thread::sleep(Duration::from_millis(if down % 3 == 0 { 6000 } else { u64::from(down) }));
    let process = match victim % 4 {
        0 => {
            cluster.postgres.kill();
            outage();
            return cluster.postgres.revive();
        }
        1 => &mut cluster.hubs[usize::from(which) % 2],
        _ => &mut machines[busy.unwrap_or(usize::from(which) % 3)].process,
    };
    process.end(Signal::KILL);
    outage();
    process.revive();
}

#[test]
fn clients_agree_each_approval_is_used_once_and_each_ticket_has_one_pull_request() {
    let seed = std::env::var("SKILLCELL_TEST_SEED").unwrap_or_default();
    let (mut cluster, (gitea, token), receiver) =
        (Cluster::start(2, &["--lease", "2s"]), forge(), Server::answering("received"));
    let (step, steps) = channel();
    let (mut machines, _models): (Vec<_>, Vec<_>) =
        (0..3).map(|number| member(&cluster, (&gitea.url, &token), &receiver.url, number, &step)).unzip();
    machines[0].process.wait_for_log("reading the source");
    let (clients, ids) =
        ([(); 5].map(|()| cluster.pair()), Vec::from_iter(machines.iter().map(|machine| machine.id.clone())));
    let (record, owner, reporter, api) =
        (Record::default(), cluster.owner.clone(), gitea.user("reporter"), "/api/v1/repos/agent/app");
    let list = |what: &str| reporter.get(&format!("{api}/{what}")).json().as_array().unwrap().clone();

    let tickets = thread::scope(|scope| {
        let (_ending, record, ids, mut tasks) = (Ending(&record), &record, &ids, Vec::new());
        for (number, client) in clients.iter().enumerate() {
            scope.spawn(move || record.attend(scope, number, client, ids));
        }
        for point in 0..KILLS {
            if point % (KILLS / ROUNDS) == 0 {
                reporter
                    .post(
                        &format!("{api}/issues"),
                        json!({"title": format!("bug{point}"), "body": "@agent It crashes."}),
                    )
                    .json();
                let body = json!({"text": format!("task{point}"), "mode": "auto", "request_id": point.to_string()})
                    .to_string();
                let start = || {
                    owner.with("content-type", "application/json").open(
                        "POST",
                        &machines[point % 3].route("/v1/sessions"),
                        body.as_bytes(),
                    )
                };
                let started =
                    |(_, body)| serde_json::from_reader::<_, Value>(body).ok()?["id"].as_str().map(str::to_owned);
                tasks.push((point % 3, eventually("a task", || start().ok().and_then(started))));
            }
            kill_one(&mut cluster, &mut machines, &steps, Sha256::digest(format!("{seed} {point}")).into());
        }
        let is_done = |ticket: &Value| ticket["pull"].is_string() && ticket["state"] == "idle";
        let tickets = until(&owner, &machines[0].route("/v1/tickets?pool=true"), |all| {
            all.as_array().is_some_and(|all| all.len() >= ROUNDS && all.iter().all(is_done))
        });
        for (machine, session) in &tasks {
            until(&owner, &machines[*machine].route(&format!("/v1/sessions/{session}")), |info| {
                info["state"] == "finished"
            });
        }
        let worker = |ticket: &Value| {
            (
                ids.iter().position(|id| ticket["machine"] == *id).unwrap(),
                ticket["session"].as_str().unwrap().to_owned(),
            )
        };
        for (machine, session) in tickets.as_array().unwrap().iter().map(worker).chain(tasks) {
            eventually(&format!("the same events of {session}"), || {
                record.all_have(&session, &machines[machine].own_events(&session)).then_some(())
            });
        }
        tickets.as_array().unwrap().clone()
    });
    assert_eq!(*record.faults.lock().unwrap(), [""; 0]);
    assert_eq!(record.timelines.lock().unwrap().len(), 5 * 2 * ROUNDS);

    let (asked, allowed) = (record.asked.lock().unwrap(), record.allowed.lock().unwrap());
    let answers: Vec<_> = machines.iter().flat_map(|it| it.world().audit("answer")).collect();
    let logged: BTreeSet<_> = answers.iter().map(|entry| entry["approval"].as_str().unwrap().to_owned()).collect();
    assert_eq!(BTreeSet::from_iter(allowed.iter()).len(), allowed.len(), "an approval took two answers");
    assert!(allowed.iter().all(|id| logged.contains(id)));
    for path in
        (0..KILLS).step_by(KILLS / ROUNDS).flat_map(|point| (0..STEPS).map(move |step| format!("/task{point}/{step}")))
    {
        let yeses = logged.iter().filter(|id| asked[*id].ends_with(&path)).count();
        let sent = receiver.requests().iter().filter(|request| request.target == path).count();
        assert!((1..=yeses).contains(&sent), "{path} was sent {sent} times on {yeses} approvals");
    }
    // An answer that was dropped would be asked for again. Only the death of the machine that asked may cause that.
    for session in record.timelines.lock().unwrap().keys().map(|(session, _)| session) {
        let starts = machines
            .iter()
            .flat_map(|machine| machine.own_events(session))
            .filter(|event| event["event"] == "start")
            .count();
        let needed = if session.starts_with("pool-") { 1 } else { STEPS };
        let given = answers.iter().filter(|entry| entry["session"] == *session).count();
        assert!((needed..needed + starts).contains(&given), "{session} took {given} answers in {starts} starts");
    }

    let pulls = list("pulls?state=all&limit=50");
    assert_eq!([tickets.len(), pulls.len(), list("issues/comments?limit=50").len()], [ROUNDS; 3]);
    for ticket in &tickets {
        let pull = pulls.iter().find(|pull| pull["head"]["ref"] == ticket["branch"]).unwrap();
        assert_eq!(
            list(&format!("pulls/{}/files", pull["number"]))[0]["filename"],
            format!("{}.txt", ticket["title"].as_str().unwrap())
        );
    }
    let takeovers: usize = machines.iter().map(|machine| machine.process.log().matches("taking ticket").count()).sum();
    println!(
        "{} approvals were allowed, {} requests sent, and {takeovers} tickets taken over",
        logged.len(),
        receiver.requests().len()
    );
}
