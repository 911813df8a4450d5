//! Starts a native program that stays, with pipes to it.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use skillcell_engine::Watch;
use skillcell_native::{Compartment, Error, Installed, OuterTerminal, Resident, ResidentRequest, Terminal};
use tokio::net::unix::pipe::{Receiver, Sender};

use super::NativeRunner;
use crate::Broker;

/// The host's ends of a program's streams. A pipe is closed if the terminal has taken its place.
pub struct Streams {
    /// Its standard input.
    pub input: Sender,
    /// Its standard output.
    pub output: Receiver,
    /// Its standard error.
    pub errors: Receiver,
    /// The outer end of its terminal, if it has one.
    pub terminal: Option<OuterTerminal>,
}

/// A program to start.
#[derive(Default)]
pub(crate) struct Start {
    /// The program first.
    pub(crate) arguments: Vec<String>,
    /// Its variables, besides the usual ones and the saved ones.
    pub(crate) environment: Vec<(String, String)>,
    /// Its working folder, if that is not the workspace.
    pub(crate) folder: Option<PathBuf>,
    pub(crate) programs: Vec<Installed>,
    pub(crate) terminal: Option<Terminal>,
    pub(crate) empty_folders: Vec<PathBuf>,
}

pub(crate) async fn start(broker: &Broker, life: Arc<Watch>, start: Start) -> Result<(Resident, Streams), Error> {
    let Start { arguments, environment, folder, programs, terminal, empty_folders } = start;
    let (folder, redactor) =
        (folder.unwrap_or_else(|| life.grant.workspace().to_owned()), life.grant.secrets().redactor());
    let arguments: Vec<OsString> = arguments.into_iter().map(|word| redactor.text(word).into()).collect();
    let environment = life.environment(&folder.to_string_lossy(), &environment).into_iter();
    let mut environment: Vec<_> = environment.map(|(name, value)| (name.into(), value.into())).collect();
    environment.extend(NativeRunner::variables(&life, &arguments, &environment));

    let [(stdin, input), (output, stdout), (errors, stderr)] = [io::pipe()?, io::pipe()?, io::pipe()?];
    let streams = [stdin.into(), stdout.into(), stderr.into()];
    let request = ResidentRequest { arguments, environment, folder, streams, terminal, programs, empty_folders };
    let compartment = Compartment::new(broker.engine.compiler.program.clone(), broker.home.user.clone());
    let (resident, terminal) = Resident::start(compartment, life, request).await?;
    let (output, errors) = (Receiver::from_owned_fd(output.into())?, Receiver::from_owned_fd(errors.into())?);
    let terminal = terminal.map(OuterTerminal::new).transpose()?;
    Ok((resident, Streams { input: Sender::from_owned_fd(input.into())?, output, errors, terminal }))
}
