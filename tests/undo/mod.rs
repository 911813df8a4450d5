//! Changes to the user's files: none is lost or left half made, and `undo` and `redo` exchange them.

mod concurrency;
mod databases;
mod kills;
mod modes;
mod redo;
mod reference;
mod stopped_calls;
mod taking_back;
mod unkept;

use std::collections::BTreeMap;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;

use serde_json::json;

use crate::harness::{Model, Run, Turn, World};

fn run(world: &World, calls: Turn) {
    Model::new(vec![calls, Turn::says("Done.")]).run(world, &[]).ok().never_shows("error");
}

fn shell(world: &World, command: &str) -> Run {
    world.call("shell", "run", json!({"command": command}))
}

fn mode(world: &World, path: &str) -> u32 {
    std::fs::metadata(world.path(path)).unwrap().mode() & 0o7777
}

fn write_with_mode(world: &World, path: &str, content: &str, mode: u32) {
    std::fs::set_permissions(world.write(path, content), std::fs::Permissions::from_mode(mode)).unwrap();
}

/// All that is in the workspace: each path's content, its mode, and for a file how many names it has.
fn workspace(world: &World) -> BTreeMap<PathBuf, (String, u32, u64)> {
    let describe = |(path, content): (PathBuf, Vec<u8>)| {
        let found = path.symlink_metadata().unwrap();
        (path, (String::from_utf8(content).unwrap(), found.mode(), if found.is_file() { found.nlink() } else { 0 }))
    };
    world.snapshot(".").into_iter().map(describe).collect()
}

/// A seeded source of numbers below a bound.
fn seeded(mut state: u64) -> impl FnMut(u64) -> u64 {
    move |bound| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) % bound
    }
}
