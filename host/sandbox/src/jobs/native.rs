//! Joins a native program to a script's channels, by way of the system's pipes.

use std::ffi::OsString;
use std::io::{self, PipeReader, Read};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;

use bytes::Bytes;
use skillcell_engine::Process;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::sync::oneshot;

use super::{Channel, Channels, Null, Program};
use crate::contract::process::Invocation;
use crate::files::Files;

const CHUNK: usize = 64 << 10;
/// What a shell reports of a program that is there and cannot be run.
const NOT_RUNNABLE: u8 = 126;

impl Program {
    /// Runs the program to its end. The error says why it did not start.
    pub(super) async fn run_native(
        self,
        files: Files,
        invocation: Invocation,
        channels: Channels,
        signal: oneshot::Receiver<u8>,
    ) -> Result<u8, String> {
        let [input, output, errors] =
            [0, 1, 2].map(|number| channels.get(number).unwrap_or_else(|| Channel::new(Null)));
        let name = self.arguments.first().cloned().unwrap_or_default();
        let say = |text: &str| drop(errors.0.write(format!("{name}: {text}\n").into()));
        if let Err(refusal) = self.jobs.admit(self.number()).await {
            say(&refusal);
            return Ok(NOT_RUNNABLE);
        }
        let refusal = if self.arguments.iter().any(|word| word.starts_with("/dev/fd/6")) {
            Some("a native program gets only the three standard streams; use a file in place of `<(...)`")
        } else {
            (!files.hand_over().await).then_some("it was not started, since an earlier change was refused")
        };
        if let Some(refusal) = refusal {
            say(refusal);
            return Ok(NOT_RUNNABLE);
        }

        let fail = |error: io::Error| format!("{name}: {error}");
        let (mut feed, stdin) = Feed::new(input).map_err(fail)?;
        let (from_output, stdout) = output_pipe().map_err(fail)?;
        // One pipe for both keeps their order.
        let (from_errors, stderr) = match errors.identity() == output.identity() {
            true => (None, stdout.try_clone().map_err(fail)?),
            false => output_pipe().map(|(reader, writer)| (Some(reader), writer)).map_err(fail)?,
        };
        let Invocation { arguments, environment, folder } = invocation;
        let word = OsString::from_vec;
        let process = Process {
            arguments: arguments.into_iter().map(word).collect(),
            environment: environment.into_iter().map(|(name, value)| (word(name), word(value))).collect(),
            folder: folder.into(),
            streams: [stdin, stdout, stderr],
            signal,
        };
        let running = async {
            tokio::select! {
                biased;
                exit = files.watch.native.run(&files.watch, process) => exit,
                never = feed.run() => match never {},
            }
        };
        let (exit, (), ()) = tokio::join!(running, drain(Some(from_output), &output), drain(from_errors, &errors));
        feed.give_back();
        let Ok(exit) = exit.inspect_err(|cause| say(cause)) else { return Ok(NOT_RUNNABLE) };
        files.take_over(&exit.changed);
        exit.refusal.map(say);
        Ok(exit.code.max(exit.refusal.is_some().into()))
    }
}

fn output_pipe() -> io::Result<(Receiver, OwnedFd)> {
    let (reader, writer) = io::pipe()?;
    Ok((Receiver::from_owned_fd(reader.into())?, writer.into()))
}

/// Passes on what a program prints. Once nobody reads the channel the pipe is closed, which the program then notices.
async fn drain(pipe: Option<Receiver>, channel: &Channel) {
    let (Some(mut pipe), mut buffer) = (pipe, vec![0; CHUNK]) else { return };
    while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
        if channel.write(Bytes::copy_from_slice(&buffer[..length])).await.is_err() {
            return;
        }
    }
}

/// A program's standard input. Nothing tells whether the program will read, so its input is sent ahead, and what it leaves
/// is given back. Otherwise the first `git` in a `while read` loop would swallow the other lines.
struct Feed {
    channel: Channel,
    writer: Option<Sender>,
    reader: PipeReader,
    unsent: Bytes,
}

impl Feed {
    fn new(channel: Channel) -> io::Result<(Self, OwnedFd)> {
        let (reader, writer) = io::pipe()?;
        let (lent, writer) = (reader.try_clone()?.into(), Some(Sender::from_owned_fd(writer.into())?));
        Ok((Self { channel, writer, reader, unsent: Bytes::new() }, lent))
    }

    async fn run(&mut self) -> std::convert::Infallible {
        while let Some(writer) = &self.writer {
            if self.unsent.is_empty() {
                self.unsent = self.channel.read(CHUNK, None).await.unwrap_or_default();
            }
            if self.unsent.is_empty() || writer.writable().await.is_err() {
                self.writer = None;
            } else if let Ok(sent) = writer.try_write(&self.unsent) {
                self.unsent = self.unsent.slice(sent..);
            }
        }
        std::future::pending().await
    }

    fn give_back(mut self) {
        let mut left = Vec::new();
        // A child that another thread is starting can hold the other end for a moment, so the end is not waited for.
        let waiting = rustix::io::ioctl_fionread(&self.reader).unwrap_or(0);
        self.reader.by_ref().take(waiting).read_to_end(&mut left).ok();
        left.extend(self.unsent);
        self.channel.0.unread(left.into());
    }
}
