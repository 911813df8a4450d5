//! An MCP server that runs in a compartment.

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::Value;
use skillcell_engine::{Call, Content, Failure, Finished, NODE_MODULES, Store, VENV, Watch};
use skillcell_format::{Language, ProgramName};
use skillcell_library::{PackageLease, Record, SkillKind};
use skillcell_mcp_client::{Client, Opening, Refusal};
use skillcell_native::{Resident, locate};
use tokio::net::unix::pipe::Receiver;

use super::{Slot, check_tools, survives};
use crate::attempt::Attempt;
use crate::native::how_to_install;
use crate::native::resident::{self, Start, Streams};
use crate::runner::{Cancelled, Runner};
use crate::ungranted::NoEffects;
use crate::{Broker, CallReport, Result};

/// How much is kept of the end of what a server prints to standard error during a call.
const KEPT_LOG_BYTES: usize = 8 << 10;

pub(crate) struct LocalServer {
    client: Client,
    resident: Resident,
    errors: Receiver,
    /// All that was fixed when it started.
    shape: String,
    _lease: Option<PackageLease>,
}

/// The end of a server's standard error.
#[derive(Default)]
pub(super) struct Log(Mutex<Vec<u8>>);

pub(super) async fn call(attempt: &mut Attempt<'_>, skill: &Arc<Record>, stop: Cancelled<'_>) -> Result<CallReport> {
    let (slot, request) = (attempt.session.servers.local.of(skill), attempt.request);
    attempt.bind_secrets(skill)?;
    attempt.run(skill, &LocalCall { slot, tool: &request.tool, arguments: &request.arguments }, stop).await
}

struct LocalCall<'a> {
    slot: Slot<LocalServer>,
    tool: &'a str,
    arguments: &'a Value,
}

#[async_trait]
impl Runner for LocalCall<'_> {
    async fn run(&self, broker: &Broker, skill: &Record, call: Call, stop: Cancelled<'_>) -> Result<Finished> {
        let mut slot = tokio::select! {
            slot = self.slot.lock() => slot,
            () = &mut *stop => return Ok(Failure::Cancelled.into()),
        };
        let (watch, log) = (Arc::new(Watch::new(call, &broker.sender)), Log::default());
        // It is out of its slot meanwhile, so that a call which is cut off kills it.
        let mut server = slot.take();
        let result = tokio::select! {
            result = self.serve(broker, skill, &watch, &mut server, &log) => result,
            failure = watch.stopped() => Err(failure),
            () = &mut *stop => Err(Failure::Cancelled),
        };
        let result = result.map_err(|failure| server.as_ref().and_then(|it| it.resident.failure()).unwrap_or(failure));
        server.iter().for_each(|server| {
            server.resident.close_call();
            log.read(&server.errors);
        });
        *slot = server.filter(|_| survives(&result));
        // Servers greet and trace on standard error, which matters only if something has gone wrong.
        let logs = if result.is_err() { watch.grant.secrets().redactor().text(log.text()) } else { String::new() };
        Ok(Finished { result, logs })
    }
}

impl LocalCall<'_> {
    async fn serve(
        &self,
        broker: &Broker,
        skill: &Record,
        watch: &Arc<Watch>,
        server: &mut Option<LocalServer>,
        log: &Log,
    ) -> Result<Vec<Content>, Failure> {
        let shape = shape_of(skill, watch);
        server.take_if(|it| it.shape != shape || it.resident.code().is_some() || it.client.is_closed());
        if let Err(denial) = watch.grant.check_run(&interpreter_of(skill)) {
            *server = None;
            watch.hook.denied(denial);
            return Err(Failure::Failed("it was not started".to_owned()));
        }
        watch.hook.reading_private_data();
        if let Some(root) = &watch.folders.store {
            Store::new(root.clone(), watch.clone()).folder("home").map_err(crashed)?;
        }
        let is_new = server.is_none();
        let LocalServer { client, resident, errors, .. } = match server {
            Some(server) => server,
            None => server.insert(LocalServer::start(broker, skill, watch, None, log).await?),
        };
        resident.open_call(watch).await.map_err(crashed)?;
        let answer = async {
            if is_new || client.has_changed_tools() {
                check_tools(broker, skill, client).await.map_err(fatal)?;
            }
            let result = client.call(self.tool, self.arguments, &watch.grant).await;
            if client.has_changed_tools() {
                check_tools(broker, skill, client).await.map_err(fatal)?;
            }
            result
        };
        let result = log.during(errors, answer).await;
        if !survives(&result) {
            return result;
        }
        resident.close_call();
        let exit = resident.settle(watch).await.map_err(crashed)?;
        watch.halted().or(exit.refusal.map(|note| Failure::Failed(note.to_owned()))).map_or(result, Err)
    }
}

impl LocalServer {
    /// Starts the server for `call`. With `unseen`, it starts in the first of those folders, which are shown with nothing in them.
    pub(super) async fn start(
        broker: &Broker,
        skill: &Record,
        call: &Arc<Watch>,
        unseen: Option<Vec<PathBuf>>,
        log: &Log,
    ) -> Result<Self, Failure> {
        let (grant, interpreter, mut opening) = (&call.grant, interpreter_of(skill), Opening::Handshake);
        let find = |name: &ProgramName| locate(name.as_str(), &broker.toolchains);
        let missing =
            || Failure::Failed(format!("{interpreter} is not installed; {}", how_to_install(interpreter.as_str())));
        let programs: Vec<_> = [find(&interpreter).ok_or_else(missing)?]
            .into_iter()
            .chain(grant.programs().iter().filter_map(find))
            .collect();
        loop {
            // The server outlasts this call, so it keeps nothing of the call's hook.
            let Watch { folders, variables, native, .. } = &**call;
            let (folders, variables, hook) =
                (folders.clone(), variables.clone(), Arc::new(NoEffects(skill.name.clone())));
            let life = Watch::new(
                Call { grant: grant.clone(), hook, folders, variables, native: native.clone() },
                &broker.sender,
            );
            let start = Start {
                arguments: command_of(skill),
                programs: programs.clone(),
                folder: unseen.iter().flatten().next().cloned(),
                empty_folders: unseen.clone().unwrap_or_default(),
                ..Start::default()
            };
            let (resident, Streams { input, output, errors, .. }) =
                resident::start(broker, Arc::new(life), start).await.map_err(crashed)?;
            resident.open_call(call).await.map_err(crashed)?;
            match log.during(&errors, Client::over_pipes(input, output, grant.limits().output, opening)).await {
                Ok(client) => {
                    let lease = broker.catalog.library.lease(skill).map_err(crashed)?;
                    return Ok(Self { client, resident, errors, shape: shape_of(skill, call), _lease: lease });
                }
                Err(Refusal { has_answered: true, .. }) if opening == Opening::Handshake => {
                    opening = Opening::Discovery
                }
                Err(Refusal { failure, .. }) => return Err(resident.failure().unwrap_or(failure)),
            }
        }
    }

    pub(super) async fn list(&mut self, log: &Log) -> Result<skillcell_mcp_client::Listing, Failure> {
        log.during(&self.errors, self.client.list()).await
    }
}

impl Log {
    /// Reads `errors` while `work` goes on. At other times a server that prints has to wait.
    async fn during<T>(&self, errors: &Receiver, work: impl Future<Output = T>) -> T {
        let reading = async {
            while errors.readable().await.is_ok() && self.read(errors) {
                tokio::task::yield_now().await;
            }
            std::future::pending::<Infallible>().await
        };
        let done = tokio::select! {
            biased;
            done = work => done,
            never = reading => match never {},
        };
        self.read(errors);
        done
    }

    /// Returns false at the end of the stream.
    fn read(&self, errors: &Receiver) -> bool {
        let mut kept = self.0.lock();
        kept.reserve(64 << 10);
        let read = errors.try_read_buf(&mut *kept);
        let excess = kept.len().saturating_sub(KEPT_LOG_BYTES);
        kept.drain(..excess);
        read.map_or_else(|error| error.kind() == std::io::ErrorKind::WouldBlock, |bytes| bytes > 0)
    }

    pub(super) fn text(&self) -> String {
        String::from_utf8_lossy(&self.0.lock()).into_owned()
    }
}

fn crashed(cause: impl ToString) -> Failure {
    Failure::Crashed(cause.to_string())
}

/// A server whose tools could not be checked serves no call.
fn fatal(failure: Failure) -> Failure {
    if matches!(failure, Failure::Failed(_) | Failure::InvalidArguments(_)) { crashed(failure) } else { failure }
}

fn language_of(skill: &Record) -> Language {
    if let SkillKind::Server(package, _) = skill.kind() { package.language() } else { Language::Shell }
}

fn interpreter_of(skill: &Record) -> ProgramName {
    ProgramName::of(language_of(skill))
}

fn command_of(skill: &Record) -> Vec<String> {
    let (program, is_python) = (&skill.server.program, language_of(skill) == Language::Python);
    let path = Path::new(if is_python { VENV } else { NODE_MODULES }).join(program).display().to_string();
    // Some packages have no `#!` line, or one that ends with a carriage return.
    let is_script = program.extension().is_some_and(|ending| ["js", "mjs", "cjs"].iter().any(|it| ending == *it));
    let arguments = if let SkillKind::Server(_, arguments) = skill.kind() { arguments } else { &[] };
    is_script.then(|| "node".to_owned()).into_iter().chain([path]).chain(arguments.iter().cloned()).collect()
}

/// The parts of a call that a compartment is built from. Its requests and its changes are decided call by call.
fn shape_of(skill: &Record, call: &Watch) -> String {
    let Watch { grant, folders, variables, .. } = call;
    let (hosts, secrets): (Vec<_>, Vec<_>) = (grant.hosts().collect(), grant.placeholders().collect());
    let (packages, limits) = ((&folders.package, &folders.venv, &folders.node_modules), grant.limits());
    let (files, bounds) = ((grant.readable(), grant.writable()), (limits.memory, limits.processes, limits.output));
    format!("{:?}", (&skill.origin, packages, files, grant.programs(), hosts, secrets, variables, bounds))
}
