//! Python, shell and JavaScript in the sandbox.

mod cases;
mod containment;
mod exec;
mod imports;
mod local_time;
mod lost_files;
mod packages;
mod pipes;
mod shell_tool;
mod what_is_shown;

use crate::harness::{Run, World};

impl World {
    /// A world with the skill `tools` installed from these files, under these flags.
    fn with_scripts(files: &[(&str, &str)], flags: &[&str]) -> Self {
        let world = Self::new();
        world
            .run(&[&["install", &world.skill("tools", files), "--yes", "--force"], flags].concat())
            .ok()
            .never_shows("warning:");
        world
    }

    fn exec(&self, command: &[&str]) -> Run {
        self.run(&[&["exec", "tools"], command].concat())
    }
}
