//! `skillcell hub`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use rustix::process::{Resource, getrlimit, setrlimit};
use serde_json::json;
use skillcell_format::{Size, Span};
use skillcell_hub::{CODE_LIFE, Database, Purpose, Settings, Store};
use skillcell_library::Home;
use skillcell_policy::Secret;
use skillcell_server::api::{HubApi, Provider, Site};
use url::Url;

use super::joining::check_url;
use super::listening::Listening;
use super::mcp::address;
use super::pair::show_qr;
use crate::{on_interrupt, terminal};

const SECRET_VARIABLE: &str = "SKILLCELL_OIDC_SECRET";

#[derive(Args)]
#[command(
    after_help = "Examples:\n  skillcell hub --database-url postgres://hub@localhost/hub --url https://hub.example\n  \
    skillcell hub --database-url postgres://hub@localhost/hub pair"
)]
pub struct Hub {
    #[command(subcommand)]
    code: Option<Code>,
    /// The PostgreSQL that all instances share. With a password in it, use the variable
    #[arg(long, value_name = "URL", env = "SKILLCELL_DATABASE_URL", hide_env_values = true, global = true)]
    database_url: Option<String>,
    /// The PEM certificate of the authority that signed the database's [default: the system's roots]
    #[arg(long, value_name = "FILE", global = true)]
    database_ca: Option<PathBuf>,
    /// The port or the address to listen on
    #[arg(long, value_name = "ADDR", value_parser = address, default_value = "127.0.0.1:7412")]
    listen: SocketAddr,
    #[command(flatten)]
    listening: Listening,
    /// Let people sign in with this provider of OpenID Connect. The client's secret is in $SKILLCELL_OIDC_SECRET
    #[arg(long, value_name = "URL", requires_all = ["oidc_client_id", "oidc_allow"])]
    oidc_issuer: Option<Url>,
    /// The hub's client id at that provider
    #[arg(long, value_name = "ID", requires = "oidc_issuer")]
    oidc_client_id: Option<String>,
    /// Who may sign in: an address, @DOMAIN, or * for all of the provider's users (repeatable)
    #[arg(long, value_name = "WHO", requires = "oidc_issuer")]
    oidc_allow: Vec<String>,
    /// How long a session's events are kept after the last of them
    #[arg(long, value_name = "TIME", default_value = "30d")]
    keep: Span,
    /// The most events that are kept for one machine or one pool
    #[arg(long, value_name = "SIZE", default_value = "1GiB")]
    keep_size: Size,
    /// How long a dead instance or machine keeps its work before another takes it over
    #[arg(long, value_name = "TIME", default_value = "30s")]
    lease: Span,
    /// How long it goes on answering after SIGTERM, while /readyz says that it is draining
    #[arg(long, value_name = "TIME", default_value = "5s")]
    drain: Span,
    /// Let the page show machines' terminals, for which xterm.js is fetched from npm once
    #[arg(long)]
    terminal: bool,
    /// Write the log to standard error as lines of JSON
    #[arg(long)]
    pub log_json: bool,
}

#[derive(Subcommand)]
enum Code {
    /// Show a code with which a browser gets access, as the hub's one paired person
    #[command(after_help = "Example:\n  skillcell hub pair --url https://hub.example")]
    Pair(CodeFlags),
    /// Show a code with which a machine enrols as that person's
    #[command(after_help = "Example:\n  skillcell hub enrol --url https://hub.example")]
    Enrol(CodeFlags),
}

#[derive(Args)]
struct CodeFlags {
    /// Where the hub is reached, for the link or the command that is shown
    #[arg(long, value_name = "URL")]
    url: Option<Url>,
    /// Print a JSON object with the code, and for pairing the link
    #[arg(long)]
    json: bool,
}

impl Hub {
    pub async fn run(self) -> Result<u8> {
        let url = self.database_url.as_ref().context("give --database-url, or set $SKILLCELL_DATABASE_URL")?;
        let store = Store::open(Database::new(url, self.database_ca.as_deref())?).await?;
        match &self.code {
            Some(code) => code.show(&store, self.listening.url.first()).await?,
            None => self.serve(store).await?,
        }
        Ok(0)
    }

    async fn serve(&self, store: Store) -> Result<()> {
        let second = Duration::from_secs(1);
        ensure!(self.lease.0 >= second && self.keep.0 >= second, "--lease and --keep must each be a second or more");
        // Each machine and each stream is an open file, and a shell's usual limit is 1,024.
        let files = getrlimit(Resource::Nofile);
        setrlimit(Resource::Nofile, rustix::process::Rlimit { current: files.maximum, ..files }).ok();
        let (draining, urls) = (on_interrupt()?, &self.listening.url);
        let site = Site::new(urls.clone(), self.terminal.then(Home::from_environment).transpose()?.as_ref()).await?;
        let listener = self.listening.bind(self.listen).await?;
        let direct = format!("{}://{}", if listener.has_tls() { "https" } else { "http" }, listener.address);
        let provider = self.provider(urls.first().cloned().map_or_else(|| direct.parse(), Ok)?)?;
        let settings = Settings { lease: self.lease.0, keep: self.keep.0, keep_bytes: self.keep_size.0 };
        let hub = skillcell_hub::Hub::start(store, settings).await?;
        tracing::info!("serving at {direct}");
        urls.iter().for_each(|url| tracing::info!("and as {url}"));
        if provider.is_none() {
            tracing::info!("to pair a phone or a browser: skillcell hub pair");
        }
        HubApi::new(hub, site, provider, draining).serve(listener, self.drain.0).await;
        Ok(())
    }

    fn provider(&self, page: Url) -> Result<Option<Provider>> {
        let Some((issuer, client_id)) = self.oidc_issuer.clone().zip(self.oidc_client_id.clone()) else {
            return Ok(None);
        };
        let secret = std::env::var(SECRET_VARIABLE).ok().and_then(|secret| Secret::new(&secret).ok());
        let secret = secret.with_context(|| format!("set {SECRET_VARIABLE} to the hub's client secret at {issuer}"))?;
        Ok(Some(Provider::new(issuer, client_id, secret, self.oidc_allow.clone(), page)?))
    }
}

impl Code {
    async fn show(&self, store: &Store, hub: Option<&Url>) -> Result<()> {
        let (purpose, CodeFlags { url, json }) = match self {
            Self::Pair(flags) => (Purpose::Pair, flags),
            Self::Enrol(flags) => (Purpose::Enrol, flags),
        };
        let hub = url.as_ref().or(hub).map(check_url).transpose()?.map(|hub| hub.origin().ascii_serialization());
        let code = store.new_code(purpose, &store.paired_person().await?).await?;
        let link = hub.as_ref().filter(|_| matches!(purpose, Purpose::Pair)).map(|hub| format!("{hub}/#pair={code}"));
        if *json {
            return Ok(terminal::write_json(&json!({"code": code, "url": link, "seconds": CODE_LIFE.as_secs()}))?);
        }
        match (link, purpose) {
            (Some(link), _) => {
                show_qr(&link)?;
                say!("Scan that, or open {link}");
            }
            (None, Purpose::Pair) => {
                note!("Open the hub's page and type the code. For a QR code, give the page's address with --url.")
            }
            (None, Purpose::Enrol) => {
                note!("On the machine, run: skillcell serve --hub {} --code {code}", hub.as_deref().unwrap_or("URL"))
            }
        }
        say!("Code: {code}");
        note!("It works once, within {} minutes.", CODE_LIFE.as_secs() / 60);
        Ok(())
    }
}
