//! The audit log: one JSON object a line, only ever appended to.
//!
//! Each line ends with `"hash"`, the SHA-256 of all of the line before that key. That includes
//! `"previous"`, the hash of the line before, so no line can be changed or dropped unnoticed.

mod event;

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub use event::{AuditEntry, AuditEvent, Outcome};
use parking_lot::Mutex;
use skillcell_format::{SkillName, sha256};
use skillcell_library::{Error, Home, StoredFormat, durable};

/// Each line has a version of its own, and is migrated only as it is read, since its hash is of its bytes.
const FORMAT: StoredFormat = StoredFormat { migrations: &[] };
const LEAST_ROOM: u64 = 256 << 10;
const HASH_KEY: &str = ",\"hash\":\"";

/// The audit log.
#[derive(Debug)]
pub struct AuditLog {
    path: PathBuf,
    writer: Mutex<Option<Writer>>,
}

#[derive(Debug)]
struct Writer {
    file: File,
    /// The end of the chain as this process last saw it, and the file's length then.
    known: Option<(u64, Link)>,
}

#[derive(Clone, Debug, Default)]
struct Link {
    number: u64,
    hash: String,
}

/// What checking the chain found.
#[derive(Debug, Default)]
pub struct Chain {
    /// How many entries there are.
    pub entries: u64,
    /// The last entry's hash. Kept elsewhere, it shows later whether the end was cut off.
    pub head: String,
    /// Lines that a crash cut short. The chain passes over them.
    pub torn_lines: Vec<usize>,
    /// The first line that was changed, or follows a gap.
    pub broken_at: Option<usize>,
}

impl AuditLog {
    /// The log in `home`. Its file is made on first use.
    pub fn new(home: &Home) -> Self {
        Self { path: home.state.join("audit.jsonl"), writer: Mutex::default() }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Fails if nothing could be recorded, so that the deed can be refused beforehand.
    pub fn check_writable(&self) -> Result<(), Error> {
        self.with_writer(|_| Ok(()))
    }

    /// Fails if the disk is nearly full, since a call's effects cannot wait to see whether they can be recorded.
    pub fn check_room(&self) -> Result<(), Error> {
        self.with_writer(|writer| match rustix::fs::fstatvfs(&writer.file) {
            // Some file systems give no size at all.
            Ok(disk) if disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < LEAST_ROOM => {
                Err(io::Error::other("the disk is full, so nothing was run, since it could not be recorded"))
            }
            _ => Ok(()),
        })
    }

    /// Adds a change that the user made outside any session.
    pub fn record(&self, skill: &SkillName, event: AuditEvent) -> Result<(), Error> {
        self.append(skill, None, None, event)
    }

    /// Adds an entry to the chain.
    pub fn append(
        &self,
        skill: &SkillName,
        session: Option<&str>,
        call: Option<&str>,
        event: AuditEvent,
    ) -> Result<(), Error> {
        self.with_writer(|writer| {
            writer.file.lock()?;
            let appended = writer.append(|last| AuditEntry {
                version: FORMAT.version(),
                number: last.number + 1,
                time: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
                skill: skill.to_string(),
                session: session.map(str::to_owned),
                call: call.map(str::to_owned),
                event,
                previous: last.hash.clone(),
            });
            writer.file.unlock().and(appended)
        })
    }

    /// Passes each entry to `visit`, oldest first, and checks the chain on the way.
    pub fn read(&self, mut visit: impl FnMut(AuditEntry)) -> Result<Chain, Error> {
        let fail = Error::at(&self.path);
        let file = match File::open(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Chain::default()),
            file => file.map_err(&fail)?,
        };
        let mut chain = Chain::default();
        for (line, number) in BufReader::new(file).split(b'\n').zip(1..) {
            let line = line.map_err(&fail)?;
            if serde_json::from_slice::<serde::de::IgnoredAny>(&line).is_err_and(|error| error.is_eof()) {
                chain.torn_lines.push(number);
                continue;
            }
            let Some(link) = link_of(&line) else {
                chain.broken_at.get_or_insert(number);
                continue;
            };
            let entry: AuditEntry = durable::parse_json(&self.path, &line, FORMAT)?;
            if entry.previous != chain.head {
                chain.broken_at.get_or_insert(number);
            }
            (chain.entries, chain.head) = (chain.entries + 1, link.hash);
            visit(entry);
        }
        Ok(chain)
    }

    fn with_writer(&self, write: impl FnOnce(&mut Writer) -> io::Result<()>) -> Result<(), Error> {
        let mut slot = self.writer.lock();
        let open = || File::options().create(true).read(true).append(true).mode(0o600).open(&self.path);
        let written = match &mut *slot {
            Some(writer) => write(writer),
            None => open().and_then(|file| write(slot.insert(Writer { file, known: None }))),
        };
        written.map_err(Error::at(&self.path))
    }
}

impl Writer {
    fn append(&mut self, entry: impl FnOnce(&Link) -> AuditEntry) -> io::Result<()> {
        let length = self.file.metadata()?.len();
        let (last, is_torn) = match self.known.take() {
            Some((known, link)) if known == length => (link, false),
            _ => self.read_end(length)?,
        };
        let entry = entry(&last);
        let mut body = serde_json::to_string(&entry)?;
        body.pop();
        let hash = sha256(body.as_bytes());
        let line = format!("{}{body}{HASH_KEY}{hash}\"}}\n", if is_torn { "\n" } else { "" });
        self.file.write_all(line.as_bytes())?;
        self.known = Some((length + line.len() as u64, Link { number: entry.number, hash }));
        Ok(())
    }

    /// The last whole entry, and whether the file ends in the middle of a line.
    fn read_end(&self, length: u64) -> io::Result<(Link, bool)> {
        let mut window = 4096;
        loop {
            let mut tail = vec![0; length.min(window) as usize];
            self.file.read_exact_at(&mut tail, length - length.min(window))?;
            let link = tail.rsplit(|&byte| byte == b'\n').find_map(link_of);
            if link.is_some() || window >= length {
                return Ok((link.unwrap_or_default(), tail.last().is_some_and(|&byte| byte != b'\n')));
            }
            window *= 4;
        }
    }
}

/// A line's place in the chain, if its own hash is right.
fn link_of(line: &[u8]) -> Option<Link> {
    #[derive(serde::Deserialize)]
    struct Numbered {
        number: u64,
    }

    let (body, hash) = std::str::from_utf8(line).ok()?.strip_suffix("\"}")?.rsplit_once(HASH_KEY)?;
    let Numbered { number } = serde_json::from_slice(line).ok()?;
    (sha256(body.as_bytes()) == hash).then(|| Link { number, hash: hash.to_owned() })
}
