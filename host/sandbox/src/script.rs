//! One run of a script: an interpreter and all that it starts, until it exits, hits a limit or is cancelled.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::Mutex;
use skillcell_engine::{Call, Failure, Meter, Watch};
use skillcell_policy::Redacting;
use tokio::sync::Notify;
use wasmtime_wasi::p2::StreamError;

use crate::colours::ColourFilter;
use crate::contract::process::Invocation;
use crate::files::Files;
use crate::jobs::{self, BROKEN_PIPE, Channels, Jobs, NOT_FOUND, Null, Program, Sink, StandardInput};
use crate::{Runtimes, Sandbox};

/// A command line to run.
#[derive(Clone)]
pub struct Script {
    /// The program first.
    pub arguments: Vec<String>,
    /// The working folder, if that is not the workspace.
    pub folder: Option<String>,
    /// Variables besides those that every script gets.
    pub environment: Vec<(String, String)>,
    /// Where its streams go.
    pub console: Arc<dyn Console>,
}

/// The outside of a script's standard streams.
pub trait Console: Send + Sync {
    /// Takes what it printed, with secrets taken out. Returns false once nobody reads.
    fn write(&self, channel: Channel, bytes: &[u8]) -> bool;

    /// Whether it reads this process's standard input. Otherwise its input is empty.
    fn lends_input(&self) -> bool {
        false
    }

    /// Whether it takes standard error as part of standard output, in the order of writing.
    fn joins_outputs(&self) -> bool {
        false
    }

    /// Whether it is given this output without its colours.
    fn drops_colours(&self, channel: Channel) -> bool;
}

/// One of a script's outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// Standard output.
    Output,
    /// Standard error.
    Errors,
}

impl Sandbox {
    /// Runs a script. It stops within a tick of `cancelled` finishing, or of this future being dropped.
    pub async fn script(
        self: &Arc<Self>,
        runtimes: Runtimes,
        call: Call,
        script: &Script,
        cancelled: impl Future<Output = ()>,
    ) -> Result<(), Failure> {
        let watch = Arc::new(Watch::new(call, &self.sender));
        let printers = [Channel::Output, Channel::Errors].map(|channel| Printer::new(&watch, &script.console, channel));
        let [output, errors] =
            printers.clone().map(|printer| jobs::Channel::new(Sink(move |bytes: &[u8]| printer.print(bytes))));
        let errors = if script.console.joins_outputs() { output.clone() } else { errors };
        let lends_input = script.console.lends_input();
        let input = if lends_input { jobs::Channel::new(StandardInput::ambient()) } else { jobs::Channel::new(Null) };

        let folder = script.folder.clone().unwrap_or_else(|| watch.grant.workspace().to_string_lossy().into_owned());
        let environment = watch.environment(&folder, &script.environment);
        // Not even the user's own words carry a secret in.
        let redact = |text: &String| watch.grant.secrets().redactor().text(text.clone());
        let invocation = Invocation {
            arguments: script.arguments.iter().map(|word| redact(word).into()).collect(),
            environment: environment.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
            folder,
        };

        let files = Files::new(watch.clone());
        let jobs = Arc::new(Jobs::new(watch.clone()));
        let host = Program {
            sandbox: self.clone(),
            runtimes,
            jobs: jobs.clone(),
            call_errors: errors.clone(),
            lineage: Vec::new(),
            arguments: Vec::new(),
        };
        let programs = Box::pin(async {
            match host.spawn(files.clone(), invocation, Channels::standard([input, output, errors]), false).await {
                // A draft that cannot be saved halts the call.
                Ok(first) => jobs.run(first, || drop(files.commit_released())).await,
                Err(missing) => Ok(Err(missing)),
            }
        });
        let whole = async {
            tokio::select! {
                result = programs => files.finish(result).await,
                () = printers[0].is_unread.notified() => Err(Failure::Exited(BROKEN_PIPE)),
            }
        };
        let result = self.supervise(&files, whole, cancelled).await;
        if let Ok(Err(missing)) = &result {
            printers[1].print(format!("{missing}\n").as_bytes()).ok();
        }
        printers.iter().for_each(|printer| printer.finish());
        match result?.unwrap_or(NOT_FOUND) {
            0 => Ok(()),
            code => Err(Failure::Exited(code)),
        }
    }
}

/// A script that goes on printing to a closed pipe ends as a shell would have it end.
const MAX_UNREAD_WRITES: u32 = 100;

/// Meters and redacts one output on its way to the console.
struct Printer {
    watch: Arc<Watch>,
    console: Arc<dyn Console>,
    channel: Channel,
    colour_filter: Mutex<Option<ColourFilter>>,
    redacting: Mutex<Option<Redacting>>,
    unread_writes: AtomicU32,
    is_unread: Notify,
}

impl Printer {
    fn new(watch: &Arc<Watch>, console: &Arc<dyn Console>, channel: Channel) -> Arc<Self> {
        let redacting = Mutex::new(Some(watch.grant.secrets().redactor().stream()));
        Arc::new(Self {
            watch: watch.clone(),
            console: console.clone(),
            channel,
            colour_filter: Mutex::new(console.drops_colours(channel).then(ColourFilter::default)),
            redacting,
            unread_writes: AtomicU32::new(0),
            is_unread: Notify::new(),
        })
    }

    fn print(&self, bytes: &[u8]) -> Result<(), StreamError> {
        self.watch.spend(Meter::Printed, bytes.len() as u64).map_err(|limit| StreamError::Trap(limit.into()))?;
        let plain = self.colour_filter.lock().as_mut().map(|filter| filter.push(bytes));
        let bytes = plain.as_deref().unwrap_or(bytes);
        let cleared = self.redacting.lock().as_mut().map(|redacting| redacting.push(bytes)).unwrap_or_default();
        if self.console.write(self.channel, &cleared) {
            return Ok(());
        }
        if self.unread_writes.fetch_add(1, Ordering::Relaxed) == MAX_UNREAD_WRITES {
            self.is_unread.notify_one();
        }
        Err(StreamError::Closed)
    }

    fn finish(&self) {
        let held = self.colour_filter.lock().take().map(ColourFilter::finish).unwrap_or_default();
        if let Some(mut redacting) = self.redacting.lock().take() {
            self.console.write(self.channel, &[redacting.push(&held), redacting.finish()].concat());
        }
    }
}
