//! Runs the binary with a person at its terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::fs::OFlags;
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use super::{Run, World};

/// A running command whose standard input and standard error are a terminal.
pub struct Terminal {
    child: Child,
    controller: File,
    shown: Vec<u8>,
    /// How much of that has been waited for.
    seen: usize,
}

impl World {
    pub fn terminal(&self, arguments: &[&str]) -> Terminal {
        Terminal::start(self.command(arguments))
    }

    /// Types each answer once its prompt has been shown for `delay`.
    #[track_caller]
    pub fn run_at_terminal(&self, arguments: &[&str], answers: &[(&str, &str)], delay: Duration) -> Run {
        let mut terminal = self.terminal(arguments);
        for (prompt, answer) in answers {
            terminal.wait_for(prompt);
            std::thread::sleep(delay);
            terminal.type_line(answer);
        }
        terminal.finish()
    }
}

impl Terminal {
    pub fn start(command: Command) -> Self {
        Self::with_output(command, |_| Stdio::piped())
    }

    /// Standard output is the terminal too, as it is for a person.
    pub fn whole(mut command: Command) -> Self {
        command.env("TERM", "xterm");
        Self::with_output(command, Stdio::from)
    }

    fn with_output(mut command: Command, output: fn(File) -> Stdio) -> Self {
        let controller = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        fcntl_setfd(&controller, FdFlags::CLOEXEC)
            .and_then(|()| grantpt(&controller))
            .and_then(|()| unlockpt(&controller))
            .unwrap();
        let name = ptsname(&controller, Vec::new()).unwrap().into_string().unwrap();
        let open =
            || File::options().read(true).write(true).custom_flags(OFlags::NOCTTY.bits() as i32).open(&name).unwrap();
        let child = command.stdout(output(open())).stdin(open()).stderr(open()).spawn().unwrap();
        Self { child, controller: controller.into(), shown: Vec::new(), seen: 0 }
    }

    /// Returns what was shown since the last wait, up to the end of `text`.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> String {
        loop {
            if let Some(at) = self.shown[self.seen..].windows(text.len()).position(|window| window == text.as_bytes()) {
                let start = self.seen;
                self.seen = start + at + text.len();
                return String::from_utf8_lossy(&self.shown[start..self.seen]).replace("\r\n", "\n");
            }
            assert!(self.read(), "{text:?} never came:\n{}", String::from_utf8_lossy(&self.shown));
        }
    }

    pub fn type_line(&mut self, line: &str) {
        writeln!(self.controller, "{line}").unwrap();
    }

    pub fn press(&mut self, keys: &str) {
        self.controller.write_all(keys.as_bytes()).unwrap();
    }

    pub fn interrupt(&self) {
        kill_process(Pid::from_child(&self.child), Signal::INT).unwrap();
    }

    /// Ends the input, so that a prompt that no test expects is declined. What the terminal showed is `stderr`.
    pub fn finish(mut self) -> Run {
        self.controller.write_all(&[4; 8]).ok();
        while self.read() {}
        let stderr = String::from_utf8_lossy(&self.shown).replace("\r\n", "\n");
        Run { stderr, ..self.child.wait_with_output().unwrap().into() }
    }

    fn read(&mut self) -> bool {
        let mut buffer = [0; 4096];
        let count = self.controller.read(&mut buffer).unwrap_or(0);
        self.shown.extend(&buffer[..count]);
        count > 0
    }
}
