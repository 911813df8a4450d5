//! Starts a program in a fresh instance, or has the native engine start it.

use std::fmt::Display;
use std::sync::Arc;

use skillcell_engine::CommandLine;
use skillcell_policy::{Language, Size};
use wasmtime_wasi::I32Exit;

use super::table::Ending;
use super::{Channel, Channels, Jobs, NOT_FOUND};
use crate::call::classify;
use crate::contract::RuntimePre;
use crate::contract::process::Invocation;
use crate::files::Files;
use crate::instance::Instance;
use crate::logs::Logs;
use crate::memory::Memory;
use crate::{Runtimes, Sandbox};

/// What a shell reports of a program that aborted.
const CRASHED: u8 = 134;
/// What the host holds for a program that waits to start, besides its command line and its variables.
const WAITING_BYTES: usize = 16 << 10;

/// What the host knows of an instance that may start others.
#[derive(Clone)]
pub(crate) struct Program {
    pub(crate) sandbox: Arc<Sandbox>,
    pub(crate) runtimes: Runtimes,
    pub(crate) jobs: Arc<Jobs>,
    /// The standard error of the whole call.
    pub(crate) call_errors: Channel,
    /// The numbers of the programs that led to it, and then its own.
    pub(crate) lineage: Vec<u32>,
    /// Its command line, as WASI shows it.
    pub(crate) arguments: Vec<String>,
}

impl Program {
    pub(super) fn number(&self) -> u32 {
        self.lineage.last().copied().unwrap_or(0)
    }

    pub(crate) fn ends_when_unread(&self) -> bool {
        self.arguments.first().is_some_and(|name| Language::of_program(name) == Language::Shell)
    }

    /// Starts a child. The result is its number, or why there is no such program.
    pub(crate) async fn spawn(
        &self,
        files: Files,
        invocation: Invocation,
        channels: Channels,
        is_job: bool,
    ) -> Result<u32, String> {
        let arguments: Vec<_> = invocation.arguments.iter().map(|word| String::from_utf8_lossy(word).into()).collect();
        let name: String = arguments.first().cloned().unwrap_or_default();
        let (watch, read) = (&files.watch, |path: &str| files.read_script(path));
        let line = CommandLine {
            arguments: &arguments,
            folder: &invocation.folder,
            is_first: self.lineage.is_empty(),
            read: &read,
        };
        let runtime = if watch.native.takes(watch, &line) {
            None
        } else {
            // The first use may have to compile it, which is no work of the guest's.
            let _paused = files.watch.clock.pause();
            let image = (self.runtimes)(&name).map_err(|error| format!("{name}: {error}"))?;
            Some(self.sandbox.runtime(&image).await.map_err(|error| format!("{name}: {error}"))?)
        };
        let mut held = Memory::new(files.watch.clone());
        let variables = invocation.environment.iter().flat_map(|(name, value)| [name, value]);
        let size =
            invocation.arguments.iter().chain(variables).map(|word| word.len() + size_of_val(word)).sum::<usize>();
        held.take(size + WAITING_BYTES).map_err(|limit| format!("{name}: {limit}"))?;

        let (sandbox, runtimes, jobs) = (self.sandbox.clone(), self.runtimes.clone(), self.jobs.clone());
        let call_errors = self.call_errors.clone();
        let number = self.jobs.add(&self.lineage, is_job, |lineage, signalled| {
            let child = Self { sandbox, runtimes, jobs, call_errors, lineage, arguments };
            Box::pin(async move {
                let (_held, own_files) = (held, files.clone());
                let Some(runtime) = runtime else {
                    return Ok(child.run_native(files, invocation, channels, signalled).await);
                };
                // A change to a file that is stopped halfway would lose its draft, so a signal waits for that.
                let killed = async { signalled.await.ok().zip(Some(own_files.watch.lock_changes().await)) };
                tokio::select! {
                    biased;
                    Some((signal, _lock)) = killed => Ok(Ok(128 | signal)),
                    ending = child.run_instance(runtime, files, invocation, channels) => ending,
                }
            })
        });
        number.ok_or_else(|| format!("{name}: too many programs have been started"))
    }

    async fn run_instance(
        self,
        runtime: RuntimePre<Instance>,
        files: Files,
        invocation: Invocation,
        channels: Channels,
    ) -> Ending {
        let name = self.arguments.first().cloned().unwrap_or_default();
        let report = |errors: Option<Channel>, cause: &dyn Display| {
            errors.map(|errors| errors.0.write(format!("{name}: {cause}\n").into()))
        };
        if let Err(refusal) = self.jobs.admit(self.number()).await {
            report(channels.get(2), &refusal);
            return Ok(Ok(NOT_FOUND));
        }
        let (is_first, call_errors) = (self.number() == super::table::FIRST_NUMBER, self.call_errors.clone());
        let watch = files.watch.clone();
        let mut store = Instance::store(&self.sandbox.clone(), files, Logs::new(Size(0)), channels.clone(), Some(self));
        let run = async { runtime.instantiate_async(&mut store).await?.call_run(&mut store, &invocation).await };
        let ending = run
            .await
            .or_else(|error| error.downcast_ref().map(|I32Exit(code)| Ok(*code as u8)).ok_or_else(|| classify(&error)));
        match ending {
            Err(failure) if !is_first => {
                // A shell has taken its channels, and its crash must not pass in silence. After most limits, the watch
                // ends the whole call, which then says why.
                report(channels.get(2).or(watch.halted().is_none().then_some(call_errors)), &failure);
                Ok(Ok(CRASHED))
            }
            ending => ending,
        }
    }
}
