//! Has a browser play a person at the page.

use std::process::Command;

use super::{Run, World, repository_root};

pub const STORIES_OUT: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/stories");

/// Plays one of the stories in `serving/stories/`.
pub fn play(world: &World, story: &str) {
    play_at(world, world.run(&["pair", "--json"]).json()["url"].as_str().unwrap(), story);
}

/// The same, from this link. If it has a pairing code, the browser pairs first.
pub fn play_at(world: &World, link: &str, story: &str) {
    let mut node = Command::new("node");
    std::fs::create_dir_all(STORIES_OUT).unwrap();
    node.arg(repository_root().join("tests/serving/stories/main.mjs")).args([link, story, STORIES_OUT]);
    Run::from(node.env_clear().envs(&world.environment).output().unwrap()).ok();
}
