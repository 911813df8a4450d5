//! `skillcell mcp`.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde_json::json;
use skillcell_agent::Settings;
use skillcell_broker::{Broker, Session, SessionOptions};
use skillcell_clients::{Client, TOKEN_VARIABLE, Transport};
use skillcell_format::{NetRule, SkillName};
use skillcell_library::durable;
use skillcell_policy::Mode;
use skillcell_server::mcp::{Endpoint, listen, new_token, url_at};

use super::link::client;
use crate::{on_interrupt, open_broker, terminal};

#[derive(Args, Clone)]
#[command(after_help = "Examples:\n  skillcell mcp --print-config claude-code\n  skillcell mcp --perm ask --http 8931")]
pub struct Mcp {
    /// The folder to work in [default: the one that the client starts the server in]
    #[arg(long, value_name = "FOLDER")]
    workspace: Option<PathBuf>,
    /// How much is done without asking: plan, ask, auto or full
    #[arg(long, value_name = "MODE", default_value_t)]
    perm: Mode,
    /// A host that requests may reach unasked (repeatable)
    #[arg(long, value_name = "RULE")]
    allow_net: Vec<NetRule>,
    /// Offer clients this skill, with its instructions and tools, though it was installed past a block (repeatable)
    #[arg(long, value_name = "SKILL")]
    enable_forced: Vec<SkillName>,
    /// Serve HTTP on this port or loopback address, in place of the standard streams
    #[arg(long, value_name = "ADDR", value_parser = address)]
    http: Option<SocketAddr>,
    /// Print the settings with which a client uses this server, and serve nothing
    #[arg(long, value_name = "CLIENT", value_parser = client())]
    print_config: Option<Client>,
}

impl Mcp {
    pub async fn run(self, broker: Broker) -> Result<u8> {
        self.enable_forced.iter().try_for_each(|name| broker.catalog.skill(name).map(drop))?;
        if let Some(client) = self.print_config {
            return self.print(client, &broker);
        }
        let (own, config, token) =
            (self.clone(), broker.home.config.clone(), self.http.map(|_| token(&broker)).transpose()?);
        let first = parking_lot::Mutex::new(Some(broker));
        let open = move |earlier| own.open(first.lock().take(), earlier).map_err(|error| format!("{error:#}"));
        let server = Endpoint::new(Box::new(open), config, self.enable_forced, on_interrupt()?);
        match server.fault() {
            Some(fault) if self.workspace.is_some() || self.http.is_some() => bail!(fault),
            // A client shows nothing of why its server has ended, and may have been started anywhere.
            Some(fault) => note!("warning: {fault}"),
            None => {}
        }
        let Some((address, (token, place))) = self.http.zip(token) else {
            server.serve_stdio().await?;
            return Ok(0);
        };
        let listener = listen(address).await?;
        note!("serving MCP at {}\nits token is in {place}", url_at(listener.address));
        server.serve_http(listener, &token).await;
        Ok(0)
    }

    fn open(&self, broker: Option<Broker>, continues: Option<Session>) -> Result<(Broker, Session)> {
        let broker = broker.map_or_else(open_broker, Ok)?.for_one_long_session();
        let redactor = broker.vault.redactor(broker.home.settings::<Settings>()?.model.keys([]))?;
        let (mode, named) = (Some(self.perm), self.allow_net.clone());
        let options = SessionOptions { mode, named, redactor, continues, ..SessionOptions::default() };
        let session = broker.session(self.workspace.as_deref().unwrap_or(".".as_ref()), options)?;
        session.warn_if_gated();
        Ok((broker, session))
    }

    fn print(&self, client: Client, broker: &Broker) -> Result<u8> {
        let transport = self.transport(broker)?;
        let settings = json!({client.table(): {"skillcell": client.server(&transport)}});
        match client {
            Client::Codex => terminal::write(&toml::to_string(&settings)?),
            _ => terminal::write_json_text(&serde_json::to_string_pretty(&settings)?),
        }
        let file = match client {
            Client::ClaudeCode => ".mcp.json".into(),
            Client::Cursor => ".cursor/mcp.json".into(),
            Client::Vscode => ".vscode/mcp.json".into(),
            _ => client.settings_file(&broker.home.user),
        };
        note!("add that to {}", file.display());
        if matches!(transport, Transport::Url(_)) {
            note!("the client needs the server's token in ${TOKEN_VARIABLE}");
        }
        Ok(0)
    }

    fn transport(&self, broker: &Broker) -> Result<Transport> {
        if let Some(address) = self.http {
            ensure!(
                address.ip().is_loopback() && address.port() != 0,
                "a client needs a loopback address with its port, not {address}"
            );
            note!("start the server yourself, with the same flags but without --print-config");
            return Ok(Transport::Url(url_at(address)));
        }
        let session =
            self.workspace.as_ref().map(|folder| broker.session(folder, SessionOptions::default())).transpose()?;
        let flags = session
            .map(|session| ("--workspace", session.workspace().display().to_string()))
            .into_iter()
            .chain([("--perm", self.perm.to_string())])
            .chain(self.allow_net.iter().map(|rule| ("--allow-net", rule.to_string())))
            .chain(self.enable_forced.iter().map(|name| ("--enable-forced", name.to_string())));
        let arguments =
            ["mcp".to_owned()].into_iter().chain(flags.flat_map(|(flag, value)| [flag.to_owned(), value])).collect();
        Ok(Transport::Command(std::env::current_exe()?, arguments))
    }
}

pub fn address(text: &str) -> Result<SocketAddr> {
    let port = text.trim_start_matches("localhost").trim_start_matches(':').parse();
    port.map(|port| (Ipv4Addr::LOCALHOST, port).into())
        .or(text.parse())
        .context("give a port, or an address such as 127.0.0.1:8931")
}

/// The token, and where the user finds it. One that is made here is kept, so that clients outlast a restart.
fn token(broker: &Broker) -> Result<(String, String)> {
    let path = broker.home.state.join("mcp-token");
    let (token, place) = match std::env::var(TOKEN_VARIABLE) {
        Ok(token) => (token, format!("${TOKEN_VARIABLE}")),
        Err(_) => {
            if !path.exists() {
                durable::replace(&path, new_token().as_bytes())?;
            }
            (
                std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?,
                path.display().to_string(),
            )
        }
    };
    ensure!(token.trim().len() >= 16, "the token in {place} has under 16 characters");
    Ok((token.trim().to_owned(), place))
}
