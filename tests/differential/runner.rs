//! Runs a script on either side, in the same folder and on a fresh copy of the same files.

use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use super::files::Files;
use super::fixture;
use super::oracle::Oracle;
use crate::harness::World;

/// The one script of the skill takes the case as its argument, so that no case has to be scanned and installed.
const ENTRY: &str = "eval \"set --; $1\"\n";

/// A character that no case prints. In a batch it stands on both sides of each case's exit code.
const SEPARATOR: char = '\u{1e}';

#[derive(Clone, Copy)]
pub enum Side {
    Native,
    Sandbox,
}

/// What one case of a batch did.
pub struct Printed {
    pub text: String,
    pub succeeded: bool,
}

pub struct Runner {
    world: World,
    oracle: Oracle,
}

impl Runner {
    pub fn new() -> Self {
        let world = World::new();
        let skill = world.skill("cases", &[("run.sh", ENTRY)]);
        world.run(&["install", &skill, "--yes", "--force", "--allow-read", ".", "--allow-write", "."]).ok();
        Self { oracle: Oracle::new(&world), world }
    }

    fn workspace(&self) -> PathBuf {
        self.world.root.join("work")
    }

    pub fn run(&self, side: Side, script: &str) -> Output {
        let mut command = match side {
            Side::Native => self.oracle.command("bash"),
            Side::Sandbox => self.world.command(&["exec", "--timeout", "5m", "cases", "run.sh"]),
        };
        if let Side::Native = side {
            command.arg(self.world.path("../sources/cases/run.sh"));
        }
        fixture::reset(&self.workspace());
        // Standard input is an empty pipe, which programs such as ripgrep tell from /dev/null.
        with_usual_settings(command.arg(script)).current_dir(self.workspace()).stdin(Stdio::piped()).output().unwrap()
    }

    /// Runs many cases in one shell, one after the other. None may end the shell or change the files.
    pub fn run_batch(&self, side: Side, cases: &[String]) -> Vec<Printed> {
        let report = format!("printf '{SEPARATOR}%s{SEPARATOR}' $?");
        let output = self.run(side, &cases.iter().map(|case| format!("{case}\n{report}\n")).collect::<String>());
        let stdout = String::from_utf8_lossy(&output.stdout);
        let parts: Vec<_> = stdout.split(SEPARATOR).collect();
        let printed: Vec<_> =
            parts.chunks_exact(2).map(|pair| Printed { text: pair[0].to_owned(), succeeded: pair[1] == "0" }).collect();
        if let Some(case) = cases.get(printed.len()) {
            panic!("the shell ended at this case: {case}\n{}", String::from_utf8_lossy(&output.stderr));
        }
        printed
    }

    /// Says how the sandbox differs from native in standard output, success and files, if it does.
    pub fn compare(&self, script: &str) -> Option<String> {
        let run = |side| (self.run(side, script), Files::read(&self.workspace()));
        let ((native, native_files), (ours, our_files)) = (run(Side::Native), run(Side::Sandbox));
        let mut differences = Vec::new();
        if ours.stdout != native.stdout {
            differences.push(format!("standard output differs\n{}", excerpts(&native.stdout, &ours.stdout)));
        }
        if ours.status.success() != native.status.success() {
            differences.push(format!("it ends with {}, and natively with {}", ours.status, native.status));
        }
        if our_files != native_files {
            differences.extend(our_files.differences(&native_files, &run(Side::Native).1));
        }
        let stderr = String::from_utf8_lossy(&ours.stderr);
        (!differences.is_empty())
            .then(|| format!("  {}\n  standard error: {:.400}", differences.join("\n  "), stderr.trim()))
    }
}

/// The same command with the umask, locale and time zone that the cases assume, whatever the tester's are.
fn with_usual_settings(command: &Command) -> Command {
    let mut wrapped = Command::new("/bin/sh");
    wrapped.args(["-c", r#"umask 022 && exec "$0" "$@""#]).arg(command.get_program()).args(command.get_args());
    wrapped.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    wrapped.envs([("LANG", "C.UTF-8"), ("TZ", "UTC")]);
    wrapped
}

/// Two lines that show both texts around their first difference.
pub fn excerpts(native: &[u8], ours: &[u8]) -> String {
    let start = native.iter().zip(ours).take_while(|(one, other)| one == other).count().saturating_sub(60);
    let show = |text: &[u8]| text[start..text.len().min(start + 240)].escape_ascii().to_string();
    format!("    native, from byte {start}:  {}\n    sandbox, from byte {start}: {}", show(native), show(ours))
}
