//! `skillcell mcp`.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::Args;
use skillcell_agent::Settings;
use skillcell_broker::{Broker, Session, SessionOptions};
use skillcell_format::{NetRule, SkillName};
use skillcell_library::durable;
use skillcell_policy::{Mode, Redactor};
use skillcell_server::mcp::{Server, listen, new_token, url_at};

use super::mcp_config::{Client, Reach, TOKEN_VARIABLE};
use crate::on_interrupt;

#[derive(Args)]
#[command(after_help = "Examples:\n  skillcell mcp --print-config claude-code\n  skillcell mcp --perm ask --http 8931")]
pub struct Mcp {
    /// The folder to work in
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    workspace: PathBuf,
    /// How much is done without asking: plan, ask, auto or full
    #[arg(long, value_name = "MODE", default_value_t)]
    perm: Mode,
    /// A host that requests may reach unasked (repeatable)
    #[arg(long, value_name = "RULE")]
    allow_net: Vec<NetRule>,
    /// Give clients the instructions of this skill, though it was installed past a block (repeatable)
    #[arg(long, value_name = "SKILL")]
    enable_forced: Vec<SkillName>,
    /// Serve HTTP on this port or loopback address, in place of the standard streams
    #[arg(long, value_name = "ADDR", value_parser = address)]
    http: Option<SocketAddr>,
    /// Print the settings with which a client uses this server, and serve nothing
    #[arg(long, value_name = "CLIENT")]
    print_config: Option<Client>,
}

impl Mcp {
    pub async fn run(self, broker: Broker) -> Result<u8> {
        let redactor: Arc<Redactor> = if self.print_config.is_some() {
            Default::default()
        } else {
            broker.vault.redactor(broker.home.settings::<Settings>()?.model.keys([]))?
        };
        let (mode, named) = (Some(self.perm), self.allow_net.clone());
        let options = SessionOptions { mode, named, redactor, ..SessionOptions::default() };
        let session = broker.session(&self.workspace, options)?;
        session.warn_if_gated();
        self.enable_forced.iter().try_for_each(|name| broker.catalog.skill(name).map(drop))?;
        if let Some(client) = self.print_config {
            client.print(&self.reach(&session)?)?;
            return Ok(0);
        }
        let Some(address) = self.http else {
            Server::new(broker, session, self.enable_forced, on_interrupt()?).serve_stdio().await?;
            return Ok(0);
        };
        let (listener, (token, place)) = (listen(address).await?, token(&broker)?);
        let server = Server::new(broker, session, self.enable_forced, on_interrupt()?);
        note!("serving MCP at {}\nits token is in {place}", url_at(listener.address));
        server.serve_http(listener, &token).await;
        Ok(0)
    }

    fn reach(&self, session: &Session) -> Result<Reach> {
        if let Some(address) = self.http {
            ensure!(
                address.ip().is_loopback() && address.port() != 0,
                "a client needs a loopback address with its port, not {address}"
            );
            note!("start the server yourself, with the same flags but without --print-config");
            return Ok(Reach::Url(url_at(address)));
        }
        let flags = [("--workspace", session.workspace().display().to_string()), ("--perm", self.perm.to_string())]
            .into_iter()
            .chain(self.allow_net.iter().map(|rule| ("--allow-net", rule.to_string())))
            .chain(self.enable_forced.iter().map(|name| ("--enable-forced", name.to_string())));
        let arguments =
            ["mcp".to_owned()].into_iter().chain(flags.flat_map(|(flag, value)| [flag.to_owned(), value])).collect();
        Ok(Reach::Command(std::env::current_exe()?, arguments))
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
