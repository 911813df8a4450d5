//! Starts other programs. WASI has no `std::process::Command`.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::path::{self, Path};

use crate::jobs::{self, Access, Channel, ChannelKind};
use crate::modes::error;
use crate::{Failure, Invocation, bytes};

/// What a shell reports of a program that is not there.
pub const NOT_FOUND: u8 = 127;

/// A command line, with this program's own variables and working folder.
pub fn invocation(line: impl IntoIterator<Item: AsRef<OsStr>>) -> Invocation {
    let environment = std::env::vars_os().map(|(name, value)| (bytes(&name).to_vec(), bytes(&value).to_vec()));
    Invocation {
        arguments: line.into_iter().map(|word| bytes(&word).to_vec()).collect(),
        environment: environment.collect(),
        folder: std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned(),
    }
}

/// A running program.
pub struct Child(pub u32);

impl Child {
    /// Starts a program with these channels in place of standard input and output. It shares those that are `None`,
    /// and standard error. Flush your own output first.
    pub fn spawn(invocation: &Invocation, input: Option<&Channel>, output: Option<&Channel>) -> Result<Self, Failure> {
        // A child that is given a pipe is one that this program has to talk to.
        let is_job = [input, output].iter().flatten().all(|given| !matches!(given.kind(), ChannelKind::Pipe));
        let started = if input.is_none() && output.is_none() {
            jobs::spawn(invocation, None, is_job)
        } else {
            let own = [("/dev/stdin", Access::Read), ("/dev/stdout", Access::Append), ("/dev/stderr", Access::Append)];
            let own = own.map(|(path, access)| jobs::open(path, access).ok());
            let chosen = [input, output, None].into_iter().zip(&own).map(|(given, own)| given.or(own.as_ref()));
            let channels: Vec<_> = (0..).zip(chosen).filter_map(|(number, channel)| Some((number, channel?))).collect();
            jobs::spawn(invocation, Some(&channels), is_job)
        };
        started.map(Self).map_err(|message| Failure::new(NOT_FOUND, message))
    }

    /// Waits for its exit code.
    pub fn wait(self) -> u8 {
        jobs::wait(&[self.0], None).map_or(NOT_FOUND, |(_, code)| code)
    }
}

pub fn open(path: impl AsRef<Path>, access: Access) -> io::Result<Channel> {
    jobs::open(path::absolute(path)?.to_str().ok_or(io::ErrorKind::InvalidFilename)?, access).map_err(error)
}

impl Read for &Channel {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = Channel::read(self, buffer.len() as u32, None, None).map_err(error)?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        Ok(bytes.len())
    }
}

impl Write for &Channel {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..bytes.len().min(1 << 20)];
        Channel::write(self, bytes).map(|()| bytes.len()).map_err(error)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
