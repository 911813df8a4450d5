//! `skillcell serve`.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use futures::future::OptionFuture;
use skillcell_broker::{Broker, SessionOptions};
use skillcell_format::NetRule;
use skillcell_policy::{Mode, OwnServer};
use skillcell_relay::Uplink;
use skillcell_server::Listener;
use skillcell_server::api::{Api, Devices, Site, document};
use skillcell_team::{Cap, ManagerOptions, ServeSettings, SessionManager, Team, TerminalSettings};

use super::joining::{Joining, cap};
use super::listening::Listening;
use super::mcp::address;
use super::model_flags::ModelFlags;
use crate::on_interrupt;

const USUAL_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 7411);

#[derive(Args)]
#[command(after_help = "Examples:\n  skillcell serve --model ollama/qwen3 --workspace ~/reports\n  \
    skillcell serve --url https://desk.example.ts.net\n  skillcell serve --hub https://hub.example --code 7K2M-9QXD-41TB-WZ0C")]
pub struct Serve {
    /// The port or the address to listen on [default: 127.0.0.1:7411, or with --hub none]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    listening: Listening,
    #[command(flatten)]
    joining: Joining,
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
        settings.urls.splice(..0, self.listening.url.clone());
        let address = self.listen.or(self.joining.hub.is_none().then_some(USUAL_ADDRESS));
        let is_about_port = self.listening.tls_cert.is_some() || !self.listening.url.is_empty();
        ensure!(address.is_some() || !is_about_port, "with --hub, the server has a port only if --listen is given too");
        let site = Site::new(
            settings.urls.clone(),
            Some(&broker.home).filter(|_| settings.terminal.enabled && address.is_some()),
        )
        .await?;
        let listener = OptionFuture::from(address.map(|address| self.listening.bind(address))).await.transpose()?;
        let has_tls = listener.as_ref().is_some_and(Listener::has_tls);
        let own = OwnServer { address: listener.as_ref().map(|it| it.address), has_tls, urls: settings.urls.clone() };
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
        let (broker, team, uplink) =
            (&sessions.setup.broker, Team::open(sessions.clone(), &settings)?, Uplink::default());
        let cap = self
            .joining
            .hub
            .as_ref()
            .map(|_| cap(broker, &settings.hub, sessions.default_mode(), &workspaces))
            .transpose()?;
        let hub = self.joining.enrolment(broker, self.listening.insecure_http).await?.zip(cap);
        let pool = match &hub {
            Some((enrolment, cap)) => Team::open_pool(sessions.clone(), &settings, &uplink, enrolment, cap)?,
            None if settings.hub.pool.is_some() => bail!("[serve.hub] names a `pool`, which needs --hub URL"),
            None => None,
        };

        let api = |enabled| {
            let terminal = TerminalSettings { enabled, ..settings.terminal };
            Api::new(team.clone(), pool.clone(), workspaces.clone(), terminal, stop.clone())
        };
        let (direct, relayed) =
            (api(settings.terminal.enabled)?, api(settings.terminal.enabled && settings.hub.terminal)?);
        pool.iter().chain([&team]).try_for_each(Team::start)?;
        if let Some(url) = own.direct_url() {
            tracing::info!("serving at {url}");
            own.urls.iter().for_each(|url| tracing::info!("and as {url}"));
            is_unpaired.then(|| tracing::info!("to pair a phone or a browser: skillcell pair"));
        }
        if let Some((_, Cap { mode, workspaces, .. })) = &hub {
            tracing::info!("the hub may see and start sessions in {workspaces:?}, in modes up to `{mode}`");
        }
        tokio::join!(
            OptionFuture::from(listener.map(|listener| direct.serve(listener, site))),
            OptionFuture::from(hub.map(|(enrolment, cap)| relayed.serve_hub(enrolment, cap, uplink))),
        );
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
