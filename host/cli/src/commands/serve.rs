//! `skillcell serve`.

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use skillcell_broker::{Broker, SessionOptions};
use skillcell_format::NetRule;
use skillcell_policy::{Mode, OwnServer};
use skillcell_server::api::{Api, Devices, document};
use skillcell_server::{Listener, Security};
use skillcell_team::{ManagerOptions, ServeSettings, SessionManager, Team};
use url::Url;

use super::mcp::address;
use super::model_flags::ModelFlags;
use crate::on_interrupt;

#[derive(Args)]
#[command(after_help = "Examples:\n  skillcell serve --model ollama/qwen3 --workspace ~/reports\n  \
    skillcell serve --url https://desk.example.ts.net")]
pub struct Serve {
    /// The port or the address to listen on
    #[arg(long, value_name = "ADDR", value_parser = address, default_value = "127.0.0.1:7411")]
    listen: SocketAddr,
    /// The server's name behind a proxy or a tunnel, or on its certificate (repeatable)
    #[arg(long, value_name = "URL")]
    url: Vec<Url>,
    /// Serve TLS with this PEM chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// That chain's private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Serve plain HTTP on an address that is not loopback
    #[arg(long, conflicts_with = "tls_cert")]
    insecure_http: bool,
    #[command(flatten)]
    model: ModelFlags,
    /// The mode of a task that names none: plan, ask, auto (the default) or full
    #[arg(long, value_name = "MODE")]
    perm: Option<Mode>,
    /// A folder in which tasks may be started (repeatable) [default: .]
    #[arg(long, value_name = "FOLDER")]
    workspace: Vec<PathBuf>,
    /// A host that those tasks may reach after they have read your files (repeatable)
    #[arg(long, value_name = "RULE")]
    allow_net: Vec<NetRule>,
    /// Write the log to standard error as lines of JSON
    #[arg(long)]
    pub log_json: bool,
    /// Print the OpenAPI document, and serve nothing
    #[arg(long)]
    print_openapi: bool,
}

impl Serve {
    pub async fn run(self, broker: Broker) -> Result<u8> {
        if self.print_openapi {
            say!("{:#}", document());
            return Ok(0);
        }
        let (stop, workspaces, mut settings) =
            (on_interrupt()?, self.workspaces(&broker)?, ServeSettings::load(&broker)?);
        settings.urls.splice(..0, self.url);
        for url in &settings.urls {
            let is_origin =
                matches!(url.scheme(), "http" | "https") && url.as_str() == url.origin().ascii_serialization() + "/";
            ensure!(
                is_origin,
                "the server's URL is a scheme and a host with no path, such as https://desk.example, not {url}"
            );
        }
        let security = match self.tls_cert.zip(self.tls_key) {
            Some((certificate, key)) => Security::Tls { certificate, key },
            None if self.insecure_http => Security::Insecure,
            None => Security::Loopback,
        };
        let listener = Listener::bind(self.listen, security).await?;
        let own = OwnServer { address: listener.address, has_tls: listener.has_tls(), urls: settings.urls.clone() };
        let _serving = broker.home.announce(&own)?;
        let is_unpaired = Devices::new(&broker.home).list()?.is_empty();

        let ModelFlags { model, base_url, key_env } = self.model;
        let is_model_given = model.is_some() || key_env.is_some();
        let options = ManagerOptions { model, base_url, key_env, mode: self.perm, named: self.allow_net };
        let sessions = SessionManager::open(broker, &settings, options)?;
        match sessions.model(None) {
            Err(error) if is_model_given => return Err(error.into()),
            Err(error) => tracing::warn!("no task can be started, since {error}"),
            Ok(_) => {}
        }
        let team = Team::open(sessions.clone(), &settings)?;
        let api = Api::new(team.clone(), own.clone(), workspaces, settings.terminal, stop).await?;
        team.start()?;
        tracing::info!("serving at {}", own.direct_url());
        own.urls.iter().for_each(|url| tracing::info!("and as {url}"));
        if is_unpaired {
            tracing::info!("to pair a phone or a browser: skillcell pair");
        }
        api.serve(listener).await;
        sessions.pause().await;
        Ok(0)
    }

    /// A service starts in `/` or the home folder, so a default that is refused only leaves the server without one.
    fn workspaces(&self, broker: &Broker) -> Result<Vec<PathBuf>> {
        let open = |folder: &PathBuf| {
            let session = broker.session(folder, SessionOptions::default())?;
            session.warn_if_gated();
            anyhow::Ok(session.workspace().to_owned())
        };
        match self.workspace.is_empty() {
            true => Ok(open(&".".into()).inspect_err(|error| tracing::warn!("{error}")).into_iter().collect()),
            false => self.workspace.iter().map(open).collect(),
        }
    }
}
