//! The page's terminals, and their routes.

mod output;
mod shell;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::{Path, State};
use http::StatusCode;
pub(super) use output::output;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillcell_broker::{Launch, SessionOptions, Terminal, TerminalSize};
use skillcell_policy::Mode;
use skillcell_team::TerminalSettings;
use tokio::task::JoinSet;

use self::shell::Shell;
use super::openapi::Done;
use super::{Problem, Shared, blocking};

/// How long a shell that reads nothing is waited for.
const TYPING_PATIENCE: Duration = Duration::from_secs(5);
/// How many terminals that have ended can still be read.
const KEPT_ENDED: usize = 8;

pub(super) struct Terminals {
    pub(super) settings: TerminalSettings,
    shells: Mutex<Vec<Arc<Shell>>>,
    /// The task that keeps each shell. It is held while one is started, so that the cap holds.
    tenders: tokio::sync::Mutex<JoinSet<()>>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct TerminalInfo {
    /// Its name, which is also its session's in the audit log and for `skillcell undo`.
    id: String,
    workspace: PathBuf,
    /// RFC 3339, in UTC.
    started: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewTerminal {
    /// One of the server's, or a folder below one.
    workspace: Option<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Keys {
    /// What is typed.
    text: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct WindowSize {
    rows: u16,
    columns: u16,
}

impl Terminals {
    pub(super) fn new(settings: TerminalSettings) -> Self {
        Self { settings, shells: Mutex::default(), tenders: Default::default() }
    }

    /// Waits until each shell that has been told to close has had its last changes taken.
    pub(super) async fn closed(&self) {
        let mut tenders = self.tenders.lock().await;
        while tenders.join_next().await.is_some() {}
    }

    fn check_enabled(&self) -> Result<(), Problem> {
        let advice = "terminals are off; to allow them, set `enabled = true` under [serve.terminal] in the config, \
            and for a hub also `terminal = true` under [serve.hub]";
        self.settings.enabled.then_some(()).ok_or_else(|| Problem::new(StatusCode::FORBIDDEN, advice))
    }

    fn open(&self) -> Vec<Arc<Shell>> {
        self.shells.lock().iter().filter(|shell| !shell.screen.borrow().has_ended).cloned().collect()
    }

    fn find(&self, id: &str) -> Result<Arc<Shell>, Problem> {
        self.check_enabled()?;
        let found = self.shells.lock().iter().find(|shell| shell.info.id == id).cloned();
        found.ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, format!("there is no terminal `{id}`")))
    }
}

pub(super) async fn list(State(api): Shared) -> Result<Json<Vec<TerminalInfo>>, Problem> {
    api.terminals.check_enabled()?;
    Ok(Json(api.terminals.open().iter().map(|shell| shell.info.clone()).collect()))
}

pub(super) async fn open(State(api): Shared, Json(new): Json<NewTerminal>) -> Result<Json<TerminalInfo>, Problem> {
    let (terminals, broker) = (&api.terminals, api.sessions.setup.broker.clone());
    terminals.check_enabled()?;
    let (workspace, mut tenders) = (api.workspace(new.workspace)?, terminals.tenders.lock().await);
    while tenders.try_join_next().is_some() {}
    let count = terminals.open().len();
    if count >= terminals.settings.max_open.get().into() {
        let cause = format!("{count} terminals are open, which is `max_open` under [serve.terminal] in the config");
        return Err(Problem::new(StatusCode::CONFLICT, cause));
    }
    // The person types each change, so `ask` has nothing to ask.
    let mode = if api.default_mode() == Mode::Plan { Mode::Plan } else { api.default_mode().max(Mode::Auto) };
    let options =
        SessionOptions { mode: Some(mode), named: api.sessions.named_hosts().to_vec(), ..SessionOptions::default() };
    let session = blocking(|| Ok(broker.session(&workspace, options)?))?;
    let launch = Launch {
        environment: vec![("TERM".to_owned(), "xterm-256color".to_owned())],
        terminal: Some(Terminal { size: TerminalSize { rows: 24, columns: 80 }, streams: [true; 3] }),
        is_users_own: true,
        ..Launch::new("terminal".parse().expect("it is a name"), vec!["bash".to_owned()])
    };
    let (confined, streams) = broker.confine(&session, launch).await?;
    let shell = Arc::new(Shell {
        info: TerminalInfo {
            id: session.id().to_owned(),
            workspace,
            started: format!("{:.0}", jiff::Timestamp::now()),
        },
        terminal: streams.terminal.expect("it was given a terminal"),
        screen: Default::default(),
        activity: Default::default(),
        close: api.stop.child_token(),
    });
    let mut shells = terminals.shells.lock();
    let excess = shells.len().saturating_sub(count + KEPT_ENDED);
    shells.extract_if(.., |shell| shell.screen.borrow().has_ended).take(excess).for_each(drop);
    shells.push(shell.clone());
    tenders.spawn(shell.clone().tend(confined, broker, terminals.settings.idle_timeout.0));
    Ok(Json(shell.info.clone()))
}

pub(super) async fn close(State(api): Shared, Path(id): Path<String>) -> Result<Done, Problem> {
    let shell = api.terminals.find(&id)?;
    shell.close.cancel();
    shell.screen.subscribe().wait_for(|screen| screen.has_ended).await.ok();
    Ok(Done)
}

pub(super) async fn type_in(
    State(api): Shared,
    Path(id): Path<String>,
    Json(keys): Json<Keys>,
) -> Result<Done, Problem> {
    let shell = api.terminals.find(&id)?;
    shell.activity.notify_one();
    match tokio::time::timeout(TYPING_PATIENCE, shell.terminal.write(keys.text.as_bytes())).await {
        Ok(Ok(())) if !shell.screen.borrow().has_ended => Ok(Done),
        Ok(_) => Err(Problem::new(StatusCode::CONFLICT, "the terminal has ended")),
        Err(_) => {
            Err(Problem::new(StatusCode::CONFLICT, "the program reads no input, so only a part of that was typed"))
        }
    }
}

pub(super) async fn resize(
    State(api): Shared,
    Path(id): Path<String>,
    Json(size): Json<WindowSize>,
) -> Result<Done, Problem> {
    let resized = api.terminals.find(&id)?.terminal.resize(TerminalSize { rows: size.rows, columns: size.columns });
    resized.map(|()| Done).map_err(|error| Problem::new(StatusCode::CONFLICT, error))
}
