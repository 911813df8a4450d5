//! Starts interpreters: a script's first, and each that one of them asks for.
//!
//! All the instances of a call have one grant, one clock and one set of meters.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::BoxFuture;
use skillcell_policy::{Language, Size};
use wasmtime_wasi::I32Exit;
use wasmtime_wasi::p2::StreamError;

use crate::call::classify;
use crate::contract::process::{self, Finished, Invocation, Sink};
use crate::files::Files;
use crate::instance::Instance;
use crate::logs::Logs;
use crate::memory::Memory;
use crate::streams::{Inlet, Outlet, Streams};
use crate::watch::Watch;
use crate::{Failure, Runtimes, Sandbox, lock};

/// Each level holds a stack of its own.
const MAX_DEPTH: usize = 8;
/// What a shell reports of a process that aborted.
const CRASHED: u8 = 134;

/// What an interpreter is started with, and hands on.
#[derive(Clone)]
pub(crate) struct Parent {
    pub(crate) sandbox: Arc<Sandbox>,
    pub(crate) runtimes: Runtimes,
    pub(crate) files: Files,
    pub(crate) streams: Streams,
    pub(crate) depth: usize,
}

impl Parent {
    /// The exit code, or why there is no such program.
    pub(crate) fn start(self, invocation: Invocation) -> BoxFuture<'static, Result<Result<u8, String>, Failure>> {
        Box::pin(async move {
            let program = invocation.arguments.first().map_or("", String::as_str);
            if self.depth == MAX_DEPTH {
                return Ok(Err(format!("{program}: more than {MAX_DEPTH} programs are nested")));
            }
            // The first use may have to compile it, which is no work of the guest's.
            let paused = self.files.watch.clock.pause();
            let runtime = match self.sandbox.runtime(&self.runtimes, Language::of_program(program)).await {
                Ok(runtime) => runtime,
                Err(error) => return Ok(Err(format!("{program}: {error}"))),
            };
            drop(paused);
            let parent = Self { depth: self.depth + 1, ..self.clone() };
            let mut store = Instance::store(&self.sandbox, self.files, Logs::new(Size(0)), self.streams, Some(parent));
            let run = async { runtime.instantiate_async(&mut store).await?.call_run(&mut store, &invocation).await };
            run.await.or_else(|error| {
                error.downcast_ref().map(|I32Exit(code)| Ok(*code as u8)).ok_or_else(|| classify(&error))
            })
        })
    }
}

/// Only an interpreter has a parent to hand on.
pub(crate) struct Process(pub(crate) Option<Parent>);

impl process::Host for Process {
    async fn run(
        &mut self,
        invocation: Invocation,
        wanted: process::Streams,
        timeout_millis: Option<u64>,
    ) -> wasmtime::Result<Result<Finished, String>> {
        let Some(parent) = self.0.clone() else {
            return Ok(Err("a tool cannot start programs".to_owned()));
        };
        let captured = [(); 2].map(|()| Captured::new(&parent.files.watch));
        let output = if wanted.output == Sink::Capture { captured[0].outlet() } else { parent.streams.output.clone() };
        let errors = match wanted.errors {
            Sink::Inherit => parent.streams.errors.clone(),
            Sink::Capture => captured[1].outlet(),
            Sink::Output => output.clone(),
        };
        let mut held = Memory::new(parent.files.watch.clone());
        held.take(wanted.input.as_ref().map_or(0, Vec::len))?;
        let input = wanted.input.map_or_else(|| parent.streams.input.clone(), Inlet::of);

        let watch = parent.files.watch.clone();
        let child = Parent { streams: Streams { input, output, errors: errors.clone() }, ..parent }.start(invocation);
        // On the call's clock, or a guest could cut short what that clock stops for, and start it again without end.
        let ended = tokio::select! {
            ended = child => Ok(ended),
            () = watch.clock.runs_for(timeout_millis.map_or(Duration::MAX, Duration::from_millis)) => Err(()),
        };
        let code = match ended {
            Err(()) => None,
            Ok(Ok(Ok(code))) => Some(code),
            Ok(Ok(Err(missing))) => return Ok(Err(missing)),
            // After a limit, the watch ends the whole call in any case.
            Ok(Err(failure)) => {
                errors.0(format!("{failure}\n").as_bytes()).ok();
                Some(CRASHED)
            }
        };
        let [output, errors] = captured.map(|captured| std::mem::take(&mut lock(&captured.0).0));
        Ok(Ok(Finished { code, output, errors }))
    }
}

/// What a child prints for its parent. The host holds it meanwhile, so it counts as the call's memory.
struct Captured(Arc<Mutex<(Vec<u8>, Memory)>>);

impl Captured {
    fn new(watch: &Arc<Watch>) -> Self {
        Self(Arc::new(Mutex::new((Vec::new(), Memory::new(watch.clone())))))
    }

    fn outlet(&self) -> Outlet {
        let shared = self.0.clone();
        Outlet(Arc::new(move |bytes| {
            let (kept, memory) = &mut *lock(&shared);
            memory.take(bytes.len()).map(|()| kept.extend(bytes)).map_err(|limit| StreamError::Trap(limit.into()))
        }))
    }
}
