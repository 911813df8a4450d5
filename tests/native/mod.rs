//! A skill's native programs and packages. What a hostile one could try is in `hostile::engines`.

mod files;
mod git;
mod installing;
mod lifetime;
mod packages;
mod pushing;
mod scripts;
mod users;

use crate::harness::{Run, World};

const CANARY: &str = "canary-native";

/// A world with the skill `tools`, which may write the workspace and start these programs.
fn world_running(programs: &[&str]) -> World {
    let world = World::new();
    let skill = world.skill("tools", &[]);
    let flags = programs.iter().flat_map(|name| ["--allow-run", name]);
    world.run(&["install", &skill, "--allow-write", "."].into_iter().chain(flags).collect::<Vec<_>>()).ok();
    world
}

impl World {
    /// Runs a script as `tools`, all in one native shell.
    fn natively(&self, script: &str) -> Run {
        self.shell_as("tools", &format!("sh -c '{}'", script.replace('\'', r"'\''")))
    }
}
