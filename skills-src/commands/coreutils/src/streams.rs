//! The input, the output and the scratch file of the commands that are written here.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter, Read, Stdout, Write};
use std::path::PathBuf;

use file_status::{Status, root};
use program::jobs::{Access, Channel};
use program::{Failure, child};
use uucore::io::RawWriter;

/// The size of a read or a write. Each one is a call to the host.
pub const BLOCK: usize = 64 << 10;

/// An operand that is open for reading. Neither kind reads ahead, so the next command finds what this one leaves.
pub enum Input {
    Standard(Channel),
    File(File),
}

impl Input {
    /// Opens a file, or standard input for `-`.
    pub fn open(name: &OsStr) -> Result<Self, Failure> {
        let opened = if name == "-" {
            child::open("/dev/stdin", Access::Read).map(Self::Standard)
        } else if name.is_empty() {
            // The C library would take it for the working folder.
            return Err(Failure::new(1, "'': No such file or directory"));
        } else {
            File::open(name).map(Self::File)
        };
        opened.map_err(|error| Failure::at(name, &error))
    }

    /// The file and its length, if it is a regular file, in which one can seek.
    pub fn regular(&self) -> Option<(&File, u64)> {
        let Self::File(file) = self else { return None };
        file.metadata().ok().filter(fs::Metadata::is_file).map(|metadata| (file, metadata.len()))
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Standard(channel) => Read::read(&mut &*channel, buffer),
            Self::File(file) => file.read(buffer),
        }
    }
}

/// The path of an operand, which for `-` is that of standard input.
pub fn path(name: &OsStr) -> io::Result<&str> {
    if name == "-" { Ok("/dev/stdin") } else { name.to_str().ok_or(io::ErrorKind::InvalidFilename.into()) }
}

/// The status of an operand. If standard input comes from a file, that of `-` is the file's.
pub fn status(name: &OsStr) -> io::Result<Status> {
    root::status(path(name)?, true)
}

/// Reads until the buffer is full or the input ends, and returns the number of bytes.
pub fn fill(input: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match input.read(&mut buffer[filled..])? {
            0 => break,
            count => filled += count,
        }
    }
    Ok(filled)
}

pub type Output = BufWriter<RawWriter<Stdout>>;

/// Standard output, buffered by blocks and not by lines.
pub fn output() -> Output {
    BufWriter::with_capacity(BLOCK, RawWriter(io::stdout()))
}

/// Makes a file without a name, in `folder` or else in `$TMPDIR`. It is gone however the command ends.
pub fn scratch_file(folder: Option<&OsString>) -> Result<File, Failure> {
    let folder = PathBuf::from(folder.cloned().or_else(|| std::env::var_os("TMPDIR")).unwrap_or_else(|| "/tmp".into()));
    let path = folder.join(format!("scratch.{:016x}", RandomState::new().hash_one(0)));
    let file = File::options().read(true).append(true).create_new(true).open(&path);
    file.and_then(|file| fs::remove_file(&path).map(|()| file))
        .map_err(|error| Failure::at(format!("cannot create a temporary file in {}", folder.display()), &error))
}

/// Does `work` on each operand, or on standard input if there is none. A failure is reported and gives exit code 1.
pub fn each_input(
    command: &str,
    names: &[OsString],
    output: &mut Output,
    mut work: impl FnMut(&OsStr, &mut Input, &mut Output) -> io::Result<()>,
) -> Result<u8, Failure> {
    let (standard, mut code) = (["-".into()], 0);
    for name in if names.is_empty() { &standard } else { names } {
        let done = Input::open(name)
            .and_then(|mut input| work(name, &mut input, output).map_err(|error| Failure::at(name, &error)));
        output.flush()?;
        if let Err(failure) = done {
            eprintln!("{command}: {}", failure.message);
            code = 1;
        }
    }
    Ok(code)
}
