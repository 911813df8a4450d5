//! Runs the binary with a person at its terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::time::Duration;

use rustix::fs::OFlags;
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use super::{Run, World};

impl World {
    /// Types each answer once its prompt has been shown for `delay`. What the terminal showed is `stderr`.
    pub fn run_at_terminal(&self, arguments: &[&str], answers: &[(&str, &str)], delay: Duration) -> Run {
        let controller = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        fcntl_setfd(&controller, FdFlags::CLOEXEC)
            .and_then(|()| grantpt(&controller))
            .and_then(|()| unlockpt(&controller))
            .unwrap();
        let name = ptsname(&controller, Vec::new()).unwrap().into_string().unwrap();
        let open =
            || File::options().read(true).write(true).custom_flags(OFlags::NOCTTY.bits() as i32).open(&name).unwrap();
        let child = self.command(arguments).stdin(open()).stderr(open()).spawn().unwrap();

        let (mut controller, mut shown, mut buffer) = (File::from(controller), Vec::new(), [0; 4096]);
        let (mut answers, mut answered_to) = (answers.iter().peekable(), 0);
        // End of input, so that a prompt that no test expects is declined and not waited on.
        let decline = |controller: &mut File| controller.write_all(&[4; 8]).unwrap();
        if answers.peek().is_none() {
            decline(&mut controller);
        }
        while let Ok(count @ 1..) = controller.read(&mut buffer) {
            shown.extend(&buffer[..count]);
            if let Some((_, answer)) =
                answers.next_if(|(prompt, _)| String::from_utf8_lossy(&shown[answered_to..]).contains(prompt))
            {
                std::thread::sleep(delay);
                writeln!(controller, "{answer}").unwrap();
                answered_to = shown.len();
                if answers.peek().is_none() {
                    decline(&mut controller);
                }
            }
        }
        let stderr = String::from_utf8_lossy(&shown).replace("\r\n", "\n");
        assert!(answers.next().is_none(), "a prompt never came:\n{stderr}");
        Run { stderr, ..child.wait_with_output().unwrap().into() }
    }
}
