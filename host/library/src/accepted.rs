//! The findings that the user has accepted: a text file with an id a line, and `#` before a comment.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use skillcell_format::text;
use skillcell_scanner::Finding;

use crate::{Error, Home, durable, home};

const FILE: &str = "accepted.txt";

/// A list of accepted findings. An id is a hash of the whole package, so no package can hold its own.
#[derive(Debug)]
pub struct Accepted {
    path: PathBuf,
    ids: BTreeSet<String>,
}

impl Accepted {
    /// The user's own list, which installs honour.
    pub fn in_home(home: &Home) -> Result<Self, Error> {
        Self::open(&home.state.join(FILE))
    }

    /// The same list, found without making any folder.
    pub fn from_environment() -> Result<Self, Error> {
        Self::open(&home::folders()?[0].join(FILE))
    }

    /// The list in a file. A missing file is an empty list.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let list = read(path)?;
        let mut ids = BTreeSet::new();
        for (line, number) in list.lines().zip(1..) {
            match line.split('#').next().unwrap_or_default().trim() {
                "" => {}
                id if id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                    ids.extend([id.to_ascii_lowercase()])
                }
                _ => {
                    let cause = format!("line {number} is not a finding's id of 64 hexadecimal digits");
                    return Err(Error::Stored { path: path.to_owned(), cause });
                }
            }
        }
        Ok(Self { path: path.to_owned(), ids })
    }

    /// Whether the finding of this id is accepted.
    pub fn has(&self, id: &str) -> bool {
        self.ids.contains(id)
    }

    /// Accepts a finding in the skill at `place`.
    pub fn add(&mut self, finding: &Finding, place: &str) -> Result<(), Error> {
        if !self.ids.insert(finding.id.clone()) {
            return Ok(());
        }
        self.path
            .parent()
            .filter(|folder| *folder != Path::new(""))
            .into_iter()
            .try_for_each(durable::create_private_folder)?;
        let line = format!("{}  # {} in {place:?}\n", finding.id, finding.rule);
        let list = read(&self.path)?;
        if fs::read(&self.path).unwrap_or_default() != list.as_bytes() || !(list.is_empty() || list.ends_with('\n')) {
            // It was saved in another encoding, or with its last line open.
            return durable::replace(&self.path, format!("{}\n{line}", list.trim_end()).as_bytes());
        }
        let file = File::options().create(true).append(true).open(&self.path);
        file.and_then(|mut file| file.write_all(line.as_bytes())).map_err(Error::at(&self.path))
    }
}

fn read(path: &Path) -> Result<String, Error> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        bytes => Ok(text::decode(&path.to_string_lossy(), &bytes.map_err(Error::at(path))?)?),
    }
}
