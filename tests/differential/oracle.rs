//! The machine's own bash and programs, which say what the right result is. `tests/setup` fetches those that it lacks.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use super::commands::{has_oracle, provided};
use crate::harness::World;

pub struct Oracle {
    variables: [(&'static str, String); 3],
}

impl Oracle {
    /// Panics if the machine lacks a program, because a case could then fail on both sides and count as equal.
    pub fn new(world: &World) -> Self {
        let [links, home, temporary] = ["bin", "home", "tmp"].map(|name| world.path(&format!("../native/{name}")));
        [&links, &home, &temporary].iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        // Installing gawk makes it the system's `awk`. A version manager's `python3` is slow to start, and needs its own
        // variables, so the system's comes first.
        let path = &world.environment["PATH"];
        let (mawk, python) = (find("mawk", path), find("python3", &format!("/usr/bin:{path}")));
        for (name, program) in [("awk", &mawk), ("nawk", &mawk), ("python", &python), ("python3", &python)] {
            world.link(&format!("../native/bin/{name}"), program.to_str().unwrap());
        }
        let oracle = Self { variables: [("PATH", format!("{links}:{path}")), ("HOME", home), ("TMPDIR", temporary)] };

        let mut look_up = oracle.command("bash");
        look_up.args(["-c", r#"for name; do type -- "$name" > /dev/null || echo "$name"; done"#, "bash"]);
        let output = look_up.args(provided().iter().filter(|name| has_oracle(name))).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        assert!(output.stdout.is_empty(), "{}", lacks(&String::from_utf8_lossy(&output.stdout)));
        oracle
    }

    /// The program in a session of its own, so that it cannot ask on the tester's terminal, and with no signal ignored.
    /// The time limit only keeps a broken case from hanging.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new("setsid");
        command.args(["--wait", "timeout", "5m", "env", "--default-signal", program]);
        command.env_clear().envs(self.variables.clone());
        command
    }
}

fn find(program: &str, path: &str) -> PathBuf {
    let found = env::split_paths(path).map(|folder| folder.join(program)).find(|file| file.is_file());
    found.unwrap_or_else(|| panic!("{}", lacks(program)))
}

fn lacks(programs: &str) -> String {
    let programs = programs.split_whitespace().collect::<Vec<_>>().join(", ");
    format!("the PATH has no {programs} to compare with; `make test` fetches what tests/setup/programs.py lists")
}
