//! Connectors: their definitions, how they are set up and behave, and what holds them in.

mod behaviour;
mod containment;
mod definitions;
mod files;
mod gitea;
mod repeats;
mod schemas;
mod setting_up;
mod signing_in;

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use crate::harness::{Server, World, repository_root};

const TOKEN: &str = "made-up-token-4f9c2e";

/// A small third party's definition. `AUTH` and `MORE` are there to be replaced.
const ACME: &str = r#"
name = "acme"
title = "Acme"
description = "Notes in Acme."
base_url = "https://api.acme.example/v1"
check = "whoami"

[auth]
help = "Ask Acme."
# AUTH

[tools.whoami]
description = "Says whose token this is."
request = "GET /me"
# MORE
"#;

fn definition(name: &str) -> String {
    std::fs::read_to_string(repository_root().join(format!("skills-src/connectors/{name}.toml"))).unwrap()
}

/// A world in which a bundled connector has `server` for its service. Nothing has been sent yet.
fn connected(name: &str, server: &Server, flags: &[&str]) -> World {
    let world = World::new();
    add(&world, name, server, flags);
    world
}

fn add(world: &World, name: &str, server: &Server, flags: &[&str]) {
    world
        .run_with_input(&[&["connector", "add", name, "--base-url", &server.url, "--no-check"], flags].concat(), TOKEN)
        .ok();
}

/// A world in which Acme is installed, with these lines of `[auth]` and these other tools.
fn with_acme(auth: &str, more: &str) -> World {
    let world = World::new();
    world
        .run(&["install", &world.write("../acme.toml", ACME.replace("# AUTH", auth).replace("# MORE", more)), "--yes"])
        .ok();
    world
}

/// Starts a sign-in, and returns the first line of its advice that has `marker`.
fn start_sign_in(world: &World, arguments: &[&str], input: &str, marker: &str) -> (Child, String) {
    let mut child = world.command(&[&["connector", "add"], arguments].concat()).stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let lines = BufReader::with_capacity(1, child.stderr.as_mut().unwrap()).lines();
    let line = lines.map(Result::unwrap).find(|line| line.contains(marker)).unwrap();
    (child, line.trim().to_owned())
}
