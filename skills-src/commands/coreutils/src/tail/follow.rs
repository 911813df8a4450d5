//! `tail -f`. It always follows the name, since the host saves a change by putting a new file in the old one's place.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::time::Duration;

use file_status::Kind;
use program::{Failure, jobs};

use crate::excerpt::Headers;
use crate::streams::{self, Input, Output};

const DEFAULT_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Follower {
    pub interval: Option<Duration>,
    /// The program with whose end the following ends.
    pub program: Option<u32>,
    /// Each file with how much of it has been read, which is `None` while it is missing.
    files: Vec<(OsString, Option<u64>)>,
    /// The file that the last header names.
    current: OsString,
}

impl Follower {
    /// Takes an input that has been read to its end. A pipe has no more to give.
    pub fn add(&mut self, name: &OsStr, input: &Input) -> io::Result<()> {
        name.clone_into(&mut self.current);
        if let Some((mut file, _)) = input.regular() {
            self.files.push((name.to_owned(), Some(file.stream_position()?)));
        } else if streams::status(name)?.kind == Kind::File {
            return Err(io::Error::other("following a file that is not named is not available in the sandbox"));
        }
        Ok(())
    }

    pub fn add_missing(&mut self, names: &[OsString]) {
        let missing = names.iter().filter(|name| streams::status(name).is_err());
        self.files.extend(missing.map(|name| (name.clone(), None)));
    }

    pub fn run(mut self, headers: &mut Headers, output: &mut Output) -> Result<(), Failure> {
        let mut goes_on = !self.files.is_empty();
        while goes_on {
            std::thread::sleep(self.interval.unwrap_or(DEFAULT_INTERVAL));
            // What the program wrote before it ended is still printed.
            goes_on = self.program.is_none_or(|program| jobs::kill(program, 0, false));
            for (name, position) in &mut self.files {
                let Ok(status) = streams::status(name) else {
                    if position.take().is_some() {
                        eprintln!("tail: '{}' has become inaccessible", name.display());
                    }
                    continue;
                };
                let position = position.get_or_insert(0);
                if status.size < *position {
                    eprintln!("tail: {}: file truncated", name.display());
                    *position = 0;
                }
                if status.size > *position {
                    if *name != self.current {
                        headers.write(name, output)?;
                        self.current.clone_from(name);
                    }
                    let mut file = File::open(&name).map_err(|error| Failure::at(&name, &error))?;
                    file.seek(SeekFrom::Start(*position))?;
                    *position += io::copy(&mut file, output)?;
                    output.flush()?;
                }
            }
        }
        Ok(())
    }
}
