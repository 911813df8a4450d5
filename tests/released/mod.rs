//! What a release stored opens, whole, in every later one.
//!
//! Each folder here is the `/home/user` of one release, with what its commands printed in `printed.json`. Never change
//! one: a release that cannot pass needs a migration.

mod v0_1_0;
mod v0_2_0;

use std::process::Command;

use serde_json::Value;

use crate::harness::{Run, World, repository_root};

/// A copy of that release's folder, as the user's home.
fn home_of(release: &str) -> World {
    let (world, source) = (World::new(), repository_root().join("tests/released").join(release).join("."));
    assert!(Command::new("cp").arg("-R").arg(source).arg(world.path("../user")).status().unwrap().success());
    std::fs::create_dir_all(&world.environment["SKILLCELL_CACHE"]).unwrap();
    world
}

/// The state holds absolute paths, so bubblewrap puts it back where it was.
fn command(world: &World, arguments: &str) -> Command {
    let mut command = Command::new("bwrap");
    command.args(["--die-with-parent", "--dev-bind", "/", "/", "--tmpfs", "/home", "--chdir", "/home/user/work"]);
    command.args([
        "--bind",
        &world.path("../user"),
        "/home/user",
        "--bind",
        &world.environment["SKILLCELL_CACHE"],
        "/home/cache",
    ]);
    command.args(["--ro-bind", &world.environment["SKILLCELL_RUNTIMES"], "/home/runtimes"]);
    command
        .args(["--ro-bind", env!("CARGO_BIN_EXE_skillcell"), "/home/skillcell", "/home/skillcell"])
        .args(arguments.split(' '));
    command.env_clear().envs(&world.environment).env("HOOK_SECRET", "made-up-webhook-secret");
    command.envs([("HOME", "/home/user"), ("SKILLCELL_HOME", "/home/user/state"), ("SKILLCELL_CACHE", "/home/cache")]);
    command.env("SKILLCELL_RUNTIMES", "/home/runtimes");
    command
}

fn run(world: &World, arguments: &str) -> Run {
    Run::from(command(world, arguments).output().unwrap()).ok()
}

/// A later release may add fields, and may not drop or change one.
fn holds(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(key, then)| now.get(key).is_some_and(|now| holds(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| holds(now, then))
        }
        _ => now == then,
    }
}
