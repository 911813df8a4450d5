//! The host's side of the `jobs` and `process` interfaces.

use std::time::Duration;

use wasmtime::Result;
use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::filesystem::types::{DescriptorType, ErrorCode};
use wasmtime_wasi::p2::{FsError, FsResult, StreamError};

use super::pipe::Pipe;
use super::{Channel, Channels, Device, Null, Program, named_device};
use crate::contract::jobs::{self, Access, ChannelKind};
use crate::contract::process::{self, Finished, Invocation, Sink};
use crate::files::with_errno;
use crate::instance::Instance;

/// What a shell reports of a program that is not there.
pub(crate) const NOT_FOUND: u8 = 127;
const KILL: u8 = 9;
const MAX_INHERITED: usize = 64;
const READ_BYTES: u32 = 1 << 20;
const NO_PROGRAMS: &str = "a tool cannot start programs";

impl Instance {
    /// Measured on the call's clock, or a guest could cut short what that clock stops for, and start it again without
    /// end.
    fn within<T, F: Future<Output = T>>(
        &self,
        millis: Option<u64>,
        work: F,
    ) -> impl Future<Output = Option<T>> + use<T, F> {
        let watch = self.files.watch.clone();
        async move {
            let Some(millis) = millis else { return Some(work.await) };
            tokio::select! {
                biased;
                result = work => Some(result),
                () = watch.clock.runs_for(Duration::from_millis(millis)) => None,
            }
        }
    }

    async fn start(
        &mut self,
        invocation: Invocation,
        channels: Channels,
        is_job: bool,
    ) -> Result<(Program, u32), String> {
        let program = self.program.clone().ok_or(NO_PROGRAMS)?;
        let number = program.spawn(self.files.clone(), invocation, channels, is_job).await?;
        Ok((program, number))
    }
}

fn as_file_error(error: StreamError) -> FsError {
    match error {
        StreamError::Closed => ErrorCode::Pipe.into(),
        StreamError::LastOperationFailed(error) => error.downcast_ref().copied().unwrap_or(ErrorCode::Io).into(),
        StreamError::Trap(trap) => FsError::trap(trap),
    }
}

impl jobs::HostChannel for Instance {
    async fn read(
        &mut self,
        channel: Resource<Channel>,
        most: u32,
        delimiter: Option<u8>,
        timeout_millis: Option<u64>,
    ) -> Result<Result<Vec<u8>, u16>> {
        let channel = self.table.get(&channel)?.clone();
        let read = self.within(timeout_millis, channel.read(most.min(READ_BYTES) as usize, delimiter)).await;
        with_errno(read.map_or(Err(ErrorCode::WouldBlock.into()), |read| read.map(Vec::from).map_err(as_file_error)))
    }

    async fn write(&mut self, channel: Resource<Channel>, bytes: Vec<u8>) -> Result<Result<(), u16>> {
        let channel = self.table.get(&channel)?.clone();
        with_errno(channel.write(bytes.into()).await.map_err(as_file_error))
    }

    async fn kind(&mut self, channel: Resource<Channel>) -> Result<ChannelKind> {
        let device = &self.table.get(&channel)?.0;
        Ok(match (device.file_size(), device.kind()) {
            (Some(size), _) => ChannelKind::File(size),
            (None, DescriptorType::Fifo) => ChannelKind::Pipe,
            (None, _) => ChannelKind::Device,
        })
    }

    async fn drop(&mut self, channel: Resource<Channel>) -> Result<()> {
        self.table.delete(channel)?;
        Ok(self.files.commit_released()?)
    }
}

impl jobs::Host for Instance {
    async fn take_inherited(&mut self) -> Result<Vec<(u32, Resource<Channel>)>> {
        self.channels.take().into_iter().map(|(number, channel)| Ok((number, self.table.push(channel)?))).collect()
    }

    async fn open(&mut self, path: String, access: Access) -> Result<Result<Resource<Channel>, u16>> {
        let opened: FsResult<Channel> = match named_device(path.as_ref(), &self.channels) {
            Some(device) => device.map_err(FsError::from),
            None => self.files.open_channel(&path, access).await,
        };
        with_errno(opened.and_then(|channel| Ok(self.table.push(channel)?)))
    }

    async fn pipe(&mut self, is_bounded: bool) -> Result<(Resource<Channel>, Resource<Channel>)> {
        let (reader, writer) = Pipe::open(&self.files.watch, is_bounded);
        Ok((self.table.push(Channel::new(reader))?, self.table.push(writer)?))
    }

    async fn spawn(
        &mut self,
        invocation: Invocation,
        channels: Option<Vec<(u32, Resource<Channel>)>>,
        is_job: bool,
    ) -> Result<Result<u32, String>> {
        let channels = match channels {
            None => self.channels.copy(),
            Some(given) if given.len() > MAX_INHERITED => {
                return Ok(Err(format!("a program can inherit at most {MAX_INHERITED} open files")));
            }
            Some(given) => {
                let given = given.iter().map(|(number, channel)| Ok((*number, self.table.get(channel)?.clone())));
                Channels::new(given.collect::<Result<Vec<_>>>()?)
            }
        };
        Ok(self.start(invocation, channels, is_job).await.map(|(_, number)| number))
    }

    async fn wait(&mut self, programs: Vec<u32>, timeout_millis: Option<u64>) -> Result<Option<(u32, u8)>> {
        let Some(jobs) = self.program.as_ref().map(|program| program.jobs.clone()) else { return Ok(None) };
        let Some((number, ending)) = self.within(timeout_millis, jobs.wait(&programs)).await.flatten() else {
            return Ok(None);
        };
        let code = ending?.unwrap_or_else(|missing| {
            self.channels.get(2).map(|errors| errors.0.write(format!("{missing}\n").into()));
            NOT_FOUND
        });
        Ok(Some((number, code)))
    }

    async fn kill(&mut self, program: u32, signal: u8, descendants: bool) -> Result<bool> {
        Ok(self.program.as_ref().is_some_and(|own| own.jobs.kill(program, signal, descendants)))
    }

    async fn own_number(&mut self) -> Result<u32> {
        Ok(self.program.as_ref().map_or(0, Program::number))
    }
}

impl process::Host for Instance {
    async fn has_native(&mut self, name: String, is_needed: bool) -> Result<bool> {
        let watch = &self.files.watch;
        Ok(self.program.is_some() && watch.native.has(watch, &name, is_needed))
    }

    async fn answer_install(&mut self, arguments: Vec<String>) -> Result<Option<Result<String, String>>> {
        Ok(self.files.watch.native.answer_install(&self.files.watch, &arguments))
    }

    async fn run(
        &mut self,
        invocation: Invocation,
        wanted: process::Streams,
        timeout_millis: Option<u64>,
    ) -> Result<Result<Finished, String>> {
        let watch = self.files.watch.clone();
        let own = |number| self.channels.get(number).unwrap_or_else(|| Channel::new(Null));
        let input = match wanted.input {
            None => own(0),
            Some(bytes) => {
                let (reader, writer) = Pipe::open(&watch, false);
                writer.0.write(bytes.into()).map_err(as_file_error)?;
                Channel::new(reader)
            }
        };
        let [(captured_output, output), (captured_errors, errors)] = [(); 2].map(|()| Pipe::open(&watch, false));
        let output = Some(output).filter(|_| wanted.output == Sink::Capture).unwrap_or_else(|| own(1));
        let errors = Some(errors).filter(|_| wanted.errors == Sink::Capture);
        let errors = errors.unwrap_or_else(|| if wanted.errors == Sink::Output { output.clone() } else { own(2) });

        let (program, number) = match self.start(invocation, Channels::standard([input, output, errors]), false).await {
            Ok(started) => started,
            Err(missing) => return Ok(Err(missing)),
        };
        let finish = async {
            let ending = program.jobs.wait(&[number]).await;
            tokio::join!(captured_output.closed(), captured_errors.closed());
            ending
        };
        let code = match self.within(timeout_millis, finish).await.flatten() {
            Some((_, ending)) => match ending? {
                Ok(code) => Some(code),
                Err(missing) => return Ok(Err(missing)),
            },
            None => {
                program.jobs.kill(number, KILL, true);
                program.jobs.wait(&[number]).await;
                None
            }
        };
        let [output, errors] =
            [captured_output, captured_errors].map(|pipe| pipe.read(usize::MAX, None).unwrap_or_default().into());
        Ok(Ok(Finished { code, output, errors }))
    }
}
