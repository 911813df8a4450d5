//! `skillcell serve`, with a paired device.

use std::fs::File;
use std::io::BufRead;
use std::process::Child;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::{Client, World};

pub struct Served<'a> {
    world: &'a World,
    flags: Vec<String>,
    pub process: Child,
    /// With no token.
    pub stranger: Client,
    pub device: Client,
}

impl<'a> Served<'a> {
    pub fn start(world: &'a World, flags: &[&str]) -> Self {
        let flags: Vec<_> = flags.iter().map(|flag| flag.to_string()).collect();
        let (process, stranger) = launch(world, "0", &flags);
        let mut served = Self { world, flags, process, device: stranger.clone(), stranger };
        served.device = served.pair("tester").0;
        served
    }

    /// Another device, and its id.
    pub fn pair(&self, name: &str) -> (Client, String) {
        let code = self.world.run(&["pair", "--json"]).json()["code"].clone();
        let paired = self.stranger.post("/v1/pair", json!({"code": code, "name": name})).json();
        let bearer = format!("Bearer {}", paired["token"].as_str().unwrap());
        (self.stranger.with("authorization", &bearer), paired["device"]["id"].as_str().unwrap().to_owned())
    }

    /// Sends the signal, and returns the exit code.
    pub fn end(&mut self, signal: Signal) -> Option<i32> {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
        self.process.wait().unwrap().code()
    }

    /// Starts it again, on the same port.
    pub fn revive(&mut self) {
        self.process = launch(self.world, &self.stranger.origin["http://".len()..], &self.flags).0;
    }

    pub fn crash(&mut self) {
        self.end(Signal::KILL);
        self.revive();
    }

    /// All that it has said on standard error.
    pub fn log(&self) -> String {
        self.world.read("../serve.log")
    }

    /// Starts a task, and returns its session's route.
    pub fn task(&self, text: &str, mode: &str) -> String {
        let session = self.device.post("/v1/sessions", json!({"text": text, "mode": mode})).json();
        format!("/v1/sessions/{}", session["id"].as_str().unwrap())
    }

    /// Waits until a route's reply passes `test`, and returns that.
    #[track_caller]
    pub fn until(&self, route: &str, test: impl Fn(&Value) -> bool) -> Value {
        for _ in 0..6000 {
            match self.device.get(route).json() {
                reply if test(&reply) => return reply,
                _ => std::thread::sleep(std::time::Duration::from_millis(30)),
            }
        }
        panic!("{route} stays {:#}\n{}", self.device.get(route).json(), self.log());
    }

    /// Waits for the session's task to end, and returns how it did.
    #[track_caller]
    pub fn ending(&self, session: &str) -> Value {
        self.until(session, |session| session["state"] != "running")["state"].clone()
    }

    /// Waits for an approval, and returns its route and all of it.
    #[track_caller]
    pub fn approval(&self) -> (String, Value) {
        let route = format!(
            "/v1/approvals/{}",
            self.until("/v1/approvals", |all| all[0].is_object())[0]["id"].as_str().unwrap()
        );
        let approval = self.device.get(&route).json();
        (route, approval)
    }

    /// The session's events so far.
    pub fn events(&self, session: &str) -> Vec<Value> {
        Self::read_events(self.device.get(&format!("{session}/events?follow=false")).body.as_bytes()).collect()
    }

    /// The whole events in a stream. Each one's id must be its number.
    pub fn read_events(stream: impl BufRead) -> impl Iterator<Item = Value> {
        let mut lines = stream.lines().map_while(Result::ok).filter(|line| !line.is_empty() && line != ":");
        std::iter::from_fn(move || {
            let (id, data) = (lines.next()?, lines.next()?);
            let event: Value = serde_json::from_str(data.strip_prefix("data: ")?).ok()?;
            assert_eq!(id, format!("id: {}", event["number"]));
            Some(event)
        })
    }
}

impl World {
    /// Sets each schedule's next time to this second of 1970.
    pub fn make_schedules_due(&self, second: i64) {
        let board = rusqlite::Connection::open(self.path("../state/team/team.db")).unwrap();
        board.execute("UPDATE schedules SET next = ?", [second * 1000]).unwrap();
    }
}

fn launch(world: &World, address: &str, flags: &[String]) -> (Child, Client) {
    let mut command = world.command(&["serve", "--listen", address]);
    let mut process = command.args(flags).stderr(File::create(world.path("../serve.log")).unwrap()).spawn().unwrap();
    loop {
        let log = world.read("../serve.log");
        if let Some((origin, _)) = log.split_once("serving at ").and_then(|(_, rest)| rest.split_once('\n')) {
            return (process, Client::new(origin));
        }
        assert!(process.try_wait().unwrap().is_none(), "{}", world.read("../serve.log"));
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

impl Drop for Served<'_> {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
