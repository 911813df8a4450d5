//! Instances of a hub on one PostgreSQL, and the machines that dial them.

use std::fs::File;
use std::process::Child;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::harness::{Client, Postgres, Served, World, lasting_port, wiretap};

/// One `skillcell` that keeps running, and can be started again with the same arguments.
pub struct Process {
    pub world: World,
    arguments: Vec<String>,
    child: Child,
}

impl Process {
    fn start(world: World, arguments: &[&str]) -> Self {
        let arguments = Vec::from_iter(arguments.iter().map(|it| it.to_string()));
        Self { child: launch(&world, &arguments), world, arguments }
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    /// Sends the signal, and returns the exit code.
    pub fn end(&mut self, signal: Signal) -> Option<i32> {
        self.signal(signal);
        self.child.wait().unwrap().code()
    }

    pub fn revive(&mut self) {
        self.child = launch(&self.world, &self.arguments);
    }

    /// All that it has said on standard error, in all of its runs.
    pub fn log(&self) -> String {
        self.world.read("../log")
    }

    #[track_caller]
    pub fn wait_for_log(&mut self, words: &str) {
        eventually(words, || {
            let has_ended = self.child.try_wait().unwrap().is_some();
            assert!(!has_ended || self.log().contains(words), "{}", self.log());
            self.log().contains(words).then_some(())
        });
    }
}

fn launch(world: &World, arguments: &[String]) -> Child {
    let log = File::options().create(true).append(true).open(world.path("../log")).unwrap();
    world.command(&[]).args(arguments).stderr(log).spawn().unwrap()
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().and(self.child.wait()).ok();
        if std::thread::panicking() {
            eprintln!("--- {}\n{}", self.arguments.join(" "), self.log());
        }
    }
}

/// Tries until `attempt` gives something. The bound only keeps a broken test from hanging.
#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(240);
    while std::time::Instant::now() < deadline {
        match attempt() {
            Some(found) => return found,
            None => std::thread::sleep(std::time::Duration::from_millis(100)),
        }
    }
    panic!("waited in vain for: {what}");
}

pub struct Cluster {
    pub hubs: Vec<Process>,
    /// Each instance's own address.
    pub urls: Vec<String>,
    /// The one address behind which they all are.
    pub front: String,
    pub postgres: Postgres,
    /// A device of the paired person's, at the one address.
    pub owner: Client,
}

impl Cluster {
    pub fn start(instances: usize, flags: &[&str]) -> Self {
        Self::with_secret(instances, |_| (flags.iter().map(|flag| flag.to_string()).collect(), String::new()))
    }

    /// `set_up` gets the one address, and gives the instances' flags and their secret for OpenID Connect.
    pub fn with_secret(instances: usize, set_up: impl FnOnce(&str) -> (Vec<String>, String)) -> Self {
        let (postgres, urls) = (
            Postgres::start(&[]),
            Vec::from_iter((0..instances).map(|_| format!("http://127.0.0.1:{}", lasting_port()))),
        );
        let front = wiretap(&Vec::from_iter(urls.iter().map(String::as_str)), || |_: &str, _| true);
        let (flags, secret) = set_up(&front);
        let start = |url: &String| {
            let mut world = World::new();
            world.environment.insert("SKILLCELL_DATABASE_URL".to_owned(), postgres.url.clone());
            world.environment.insert("SKILLCELL_OIDC_SECRET".to_owned(), secret.clone());
            let own = ["hub", "--listen", &url["http://".len()..], "--url", &front];
            Process::start(world, &Vec::from_iter(own.into_iter().chain(flags.iter().map(String::as_str))))
        };
        // They start together, so each run also races their migrations.
        let mut hubs: Vec<_> = urls.iter().map(start).collect();
        hubs.iter_mut().for_each(|hub| hub.wait_for_log("serving at"));
        let mut cluster = Self { owner: Client::new(&front), hubs, urls, front, postgres };
        cluster.owner = cluster.pair();
        cluster
    }

    /// A new code for `pair` or `enrol`.
    pub fn code(&self, purpose: &str) -> String {
        self.hubs[0].world.run(&["hub", purpose, "--json"]).json()["code"].as_str().unwrap().to_owned()
    }

    /// Another device of the paired person's.
    pub fn pair(&self) -> Client {
        let paired =
            Client::new(&self.front).post("/v1/pair", json!({"code": self.code("pair"), "name": "tester"})).json();
        self.holder_of(paired["token"].as_str().unwrap())
    }

    pub fn holder_of(&self, token: &str) -> Client {
        Client::new(&self.front).with("authorization", &format!("Bearer {token}"))
    }

    /// A device of another person's, as a sign-in would leave it, and that person's id.
    pub fn other_person(&self, name: &str) -> (Client, String) {
        self.postgres.sql(&format!(
            "INSERT INTO people VALUES ('id-{name}', 'provider {name}', '{name}@example.com');
            INSERT INTO devices VALUES ('device-{name}', 'id-{name}', 'phone', encode(sha256('token-{name}'), 'hex'), now(), 'infinity')"
        ));
        (self.holder_of(&format!("token-{name}")), format!("id-{name}"))
    }

    /// Enrols a machine as the paired person's, and waits until it is connected.
    pub fn machine(&self, world: World, flags: &[&str]) -> Machine {
        Machine::enrol(world, &self.front, &self.code("enrol"), flags)
    }
}

/// `serve --hub`.
pub struct Machine {
    pub process: Process,
    pub id: String,
}

impl Machine {
    pub fn enrol(world: World, hub: &str, code: &str, flags: &[&str]) -> Self {
        let mut process =
            Process::start(world, &[&["serve", "--hub", hub], flags, &["--name", "desk", "--code", code]].concat());
        process.wait_for_log("connected to");
        process.arguments.truncate(process.arguments.len() - 4);
        let stored: Value = serde_json::from_str(&process.world.read("../state/hub.json")).unwrap();
        Self { id: stored["machine"].as_str().unwrap().to_owned(), process }
    }

    pub fn world(&self) -> &World {
        &self.process.world
    }

    /// One of its routes, at the hub.
    pub fn route(&self, path: &str) -> String {
        format!("/machines/{}{path}", self.id)
    }

    /// Starts a task, and returns its session's route.
    #[track_caller]
    pub fn task(&self, client: &Client, text: &str, mode: &str) -> String {
        let session = client.post(&self.route("/v1/sessions"), json!({"text": text, "mode": mode})).json();
        self.route(&format!("/v1/sessions/{}", session["id"].as_str().unwrap()))
    }

    /// Waits for an approval, and returns its route.
    #[track_caller]
    pub fn approval(&self, client: &Client) -> String {
        let all = until(client, &self.route("/v1/approvals"), |all| all[0].is_object());
        self.route(&format!("/v1/approvals/{}", all[0]["id"].as_str().unwrap()))
    }

    /// A session's events as the machine itself has them.
    pub fn own_events(&self, session: &str) -> Vec<Value> {
        let database = rusqlite::Connection::open(self.world().path("../state/agent/sessions.db")).unwrap();
        let mut query = database.prepare("SELECT entry FROM events WHERE session = ? ORDER BY number").unwrap();
        let entries = query.query_map([session.rsplit('/').next().unwrap()], |row| row.get::<_, String>(0)).unwrap();
        entries.map(|entry| serde_json::from_str(&entry.unwrap()).unwrap()).collect()
    }
}

/// A route's reply, if it can be had now.
pub fn fetch(client: &Client, route: &str) -> Option<Value> {
    let (response, body) = client.open("GET", route, b"").ok()?;
    serde_json::from_reader(body).ok().filter(|_| response.status == 200)
}

/// Waits until a route's reply passes `test`, and returns that.
#[track_caller]
pub fn until(client: &Client, route: &str, test: impl Fn(&Value) -> bool) -> Value {
    eventually(route, || fetch(client, route).filter(&test))
}

/// A session's events so far.
pub fn events(client: &Client, session: &str) -> Vec<Value> {
    Served::read_events(client.get(&format!("{session}/events?follow=false")).body.as_bytes()).collect()
}

/// Follows a session up to the end of its next task.
pub fn follow_to_end(client: &Client, session: &str, after: usize) -> Vec<Value> {
    let (response, stream) = client.open("GET", &format!("{session}/events?after={after}"), b"").unwrap();
    assert_eq!(response.status, 200);
    let mut has_ended = false;
    let mut events = Served::read_events(stream);
    std::iter::from_fn(|| {
        (!has_ended).then(|| events.next()).flatten().inspect(|event| has_ended = event["event"] == "end")
    })
    .collect()
}
