//! How a call's code is run, once the broker has decided what the call may do.

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::Value;
use skillcell_engine::{Call, Failure, Finished};
use skillcell_format::ProgramName;
use skillcell_library::{ComponentSource, Record};
use skillcell_sandbox::{Channel, Console, Script};

use crate::{Broker, Error, Result};

/// A future that finishes when a call is to stop.
pub trait Stop: Future<Output = ()> + Send {}

impl<F: Future<Output = ()> + Send> Stop for F {}

pub(crate) type Cancelled<'a> = &'a mut (dyn Stop + Unpin);

/// One way to run code under a grant. Each kind of skill has one.
#[async_trait]
pub(crate) trait Runner: Sync {
    /// Runs the code of `skill`. It may do only what `call.grant` allows, and each effect must pass `call.hook`.
    async fn run(&self, broker: &Broker, skill: &Record, call: Call, stop: Cancelled<'_>) -> Result<Finished>;

    /// The script, if the caller chose the code and not only a tool's arguments.
    fn script(&self) -> Option<&Script> {
        None
    }
}

/// A call of one of a component's tools.
pub(crate) struct ComponentCall<'a> {
    pub(crate) source: ComponentSource<'a>,
    pub(crate) tool: &'a str,
    pub(crate) arguments: &'a Value,
}

#[async_trait]
impl Runner for ComponentCall<'_> {
    async fn run(&self, broker: &Broker, skill: &Record, call: Call, stop: Cancelled<'_>) -> Result<Finished> {
        let read = |file: &str| match broker.catalog.bundled(&skill.name) {
            Some(bundled) => Ok(bundled.component.to_vec()),
            None => std::fs::read(broker.catalog.library.package_folder(skill).join(file)),
        };
        let program = tokio::select! {
            program = broker.engine.load(skill, self.source, read) => program?,
            () = &mut *stop => return Ok(Failure::Cancelled.into()),
        };
        // Not even the user's own arguments carry a secret in.
        let arguments = call.grant.secrets().redactor().json(self.arguments.clone()).to_string();
        Ok(broker.engine.sandbox()?.call(&program, call, self.tool, &arguments, stop).await)
    }
}

#[async_trait]
impl Runner for Script {
    async fn run(&self, broker: &Broker, _: &Record, call: Call, stop: Cancelled<'_>) -> Result<Finished> {
        let runtimes = broker.engine.runtimes_for_call();
        if !self.arguments[0].parse().is_ok_and(|name: ProgramName| call.grant.may_run(name.as_str()))
            && !self.arguments[0].contains('/')
        {
            runtimes(&self.arguments[0]).map_err(Error::Runtime)?;
        }
        let result = broker.engine.sandbox()?.script(runtimes, call, self, stop).await;
        Ok(Finished { result: result.map(|()| Vec::new()), logs: String::new() })
    }

    fn script(&self) -> Option<&Script> {
        Some(self)
    }
}

/// What a script printed on each channel.
#[derive(Default)]
pub(crate) struct Transcript {
    printed: Mutex<[Vec<u8>; 2]>,
    is_joined: bool,
}

impl Transcript {
    /// A script that has no input and no variables, and the transcript that it prints to. If that `is_joined`, it has
    /// standard error as part of standard output.
    pub(crate) fn of<'a>(arguments: impl IntoIterator<Item = &'a str>, is_joined: bool) -> (Script, Arc<Self>) {
        let (arguments, own) =
            (arguments.into_iter().map(str::to_owned).collect(), Arc::new(Self { is_joined, ..Self::default() }));
        (Script { arguments, folder: None, environment: Vec::new(), console: own.clone() }, own)
    }

    pub(crate) fn text(&self, channel: Channel) -> String {
        String::from_utf8_lossy(&self.printed.lock()[channel as usize]).into_owned()
    }
}

impl Console for Transcript {
    fn write(&self, channel: Channel, bytes: &[u8]) -> bool {
        self.printed.lock()[if self.is_joined { Channel::Output } else { channel } as usize].extend(bytes);
        true
    }

    fn joins_outputs(&self) -> bool {
        self.is_joined
    }

    fn drops_colours(&self, _: Channel) -> bool {
        true
    }
}
