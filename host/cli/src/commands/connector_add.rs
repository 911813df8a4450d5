//! `skillcell connector add`.

use anyhow::{Context, Result, bail};
use clap::Args;
use skillcell_broker::Broker;
use skillcell_connectors::{Connectors, Flow};
use skillcell_format::connector::{Definition, Send};
use skillcell_format::{NetRule, SkillName};
use skillcell_library::{Connection, Credentials, Origin, Record};
use url::Url;

use super::connector::check;
use super::connector_mcp::{RemoteServer, SignIn};
use super::consent::ConsentFlags;
use super::secret::read_value;
use crate::terminal::one_line;

const NOT_FOR_MCP: [&str; 10] = [
    "base_url",
    "user",
    "read_only",
    "read_write",
    "disable",
    "enable",
    "trust_searches",
    "device",
    "keep_token",
    "no_check",
];

#[derive(Args)]
#[command(
    after_help = "What is left out stays as it was, but a new sign-in needs --client-id again. Exits with 1 if the check fails, and then changes nothing.\n\n\
    Examples:\n  gh auth token | skillcell connector add github --read-only\n  \
    skillcell connector add gitea --base-url https://git.example.com\n  \
    skillcell connector add gmail --client-id ID --client-secret\n  \
    skillcell connector add --mcp https://mcp.example.com/mcp --as example --oauth"
)]
pub struct Add {
    /// One of those in `skillcell connector list`
    #[arg(required_unless_present = "mcp")]
    service: Option<SkillName>,
    /// A remote MCP server, whose tools are scanned and pinned
    #[arg(long, value_name = "URL", conflicts_with_all = NOT_FOR_MCP)]
    mcp: Option<Url>,
    /// Sign in to that server with a browser
    #[arg(long, requires = "mcp")]
    oauth: bool,
    /// Accept the warnings about that server's tools, and any change to them
    #[arg(long, short, requires = "mcp")]
    yes: bool,
    /// Add that server in spite of a block; this is recorded
    #[arg(long, requires = "mcp")]
    force: bool,
    /// Another name for it, such as for a second account
    #[arg(long = "as", value_name = "NAME")]
    name: Option<SkillName>,
    /// Where your own server is
    #[arg(long, value_name = "URL")]
    base_url: Option<Url>,
    /// The account or app that goes with the token, where the service wants one
    #[arg(long)]
    user: Option<String>,
    /// Leave out the tools that write
    #[arg(long)]
    read_only: bool,
    /// Offer them again
    #[arg(long, conflicts_with = "read_only")]
    read_write: bool,
    /// Leave out a tool (repeatable)
    #[arg(long, value_name = "TOOL")]
    disable: Vec<String>,
    /// Offer it again (repeatable)
    #[arg(long, value_name = "TOOL")]
    enable: Vec<String>,
    /// Count a third party's POST searches as reads, which are not asked about
    #[arg(long)]
    trust_searches: bool,
    /// The address on a private network that the server's name leads to, such as https://10.0.0.5 (repeatable)
    #[arg(long, value_name = "RULE")]
    allow_net: Vec<NetRule>,
    /// Sign in with OAuth, as this client of yours
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// Read that client's secret, from standard input or a hidden prompt
    #[arg(long, requires = "client_id")]
    client_secret: bool,
    /// Sign in with a code, on any device
    #[arg(long, requires = "client_id")]
    device: bool,
    /// Where the browser comes back to; without a port, any free one is taken
    #[arg(long, value_name = "URL", default_value = "http://127.0.0.1/", conflicts_with = "device")]
    redirect_uri: Url,
    /// Change only the settings
    #[arg(long, conflicts_with = "client_id")]
    keep_token: bool,
    /// Store the token without trying it
    #[arg(long)]
    no_check: bool,
    /// Caught here so that the error does not repeat it.
    #[arg(hide = true)]
    token: Option<String>,
}

impl Add {
    pub async fn run(self, broker: &Broker) -> Result<u8> {
        if self.token.is_some() {
            bail!("a token on the command line ends up in the shell's history; pipe it in, or type it at the prompt");
        }
        let (None, Some(service)) = (&self.mcp, &self.service) else { return self.add_remote_server(broker).await };
        let name = self.name.as_ref().unwrap_or(service);
        let before = broker.connectors().to_add(service, name)?;
        if let Origin::Remote { url } = &before.origin {
            bail!(
                "{name} is a remote MCP server\n  to set it up again: skillcell connector add --mcp {url} --as {name}"
            );
        }
        let definition = before.connector.as_ref().context("it is not a connector")?;
        let connection = self.connection(
            service,
            definition,
            before.consent.connection.as_ref().or(before.consent.earlier_connection.as_ref()),
        )?;
        let draft = Connectors::draft(before.clone(), connection.clone(), &self.allow_net)?;
        let credentials = if self.keep_token {
            broker.connectors().kept_credentials(&before, &draft, !self.no_check).await?
        } else {
            introduce(&draft, definition, &connection);
            self.credentials(broker, &draft, definition).await?
        };
        if !self.no_check {
            let Some(answer) = check(broker, &draft, Some(&credentials)).await? else {
                note!("{name} was not changed\n  to store it unchecked: add --no-check");
                return Ok(1);
            };
            note!("It works: {answer}");
        }
        broker.connectors().add(&draft, &credentials)?;
        let tools: Vec<_> = draft.tools.iter().map(|tool| tool.name.as_str()).collect();
        say!("added {name}{}, with {}", if connection.read_only { ", read-only" } else { "" }, tools.join(", "));
        Ok(0)
    }

    async fn add_remote_server(self, broker: &Broker) -> Result<u8> {
        let (url, secret) = (
            self.mcp.context("--mcp is missing")?,
            self.client_secret.then(|| read_value("The client's secret: ")).transpose()?,
        );
        let client = self.client_id.map(|id| (id, secret));
        let sign_in = if self.oauth || client.is_some() {
            SignIn::OAuth { client, redirect_uri: self.redirect_uri }
        } else {
            SignIn::Token
        };
        let server = RemoteServer { url, name: self.name.or(self.service), allow_net: self.allow_net, sign_in };
        server
            .add(broker, &ConsentFlags { yes: self.yes, force: self.force, ..ConsentFlags::default() })
            .await
            .map(|()| 0)
    }

    fn connection(
        &self,
        service: &SkillName,
        definition: &Definition,
        before: Option<&Connection>,
    ) -> Result<Connection> {
        let base_url = match (&self.base_url, before) {
            (Some(given), _) => definition.base_from(given),
            (None, Some(before)) => before.base_url.clone(),
            (None, None) if definition.needs_url => bail!(
                "{} needs --base-url, such as {}\n  {}",
                definition.title,
                definition.base_url,
                one_line(&definition.auth.help, 1000)
            ),
            (None, None) => definition.base_url.clone(),
        };
        let mut disabled = [before.map_or(&[][..], |before| &before.disabled), &self.disable].concat();
        if let Some(tool) = self.enable.iter().find(|&tool| !disabled.contains(tool)) {
            bail!("the tool `{tool}` is not disabled");
        }
        disabled.retain(|tool| !self.enable.contains(tool));
        disabled.sort();
        disabled.dedup();
        Ok(Connection {
            service: before.map_or(service, |before| &before.service).clone(),
            user: self.user.clone().or_else(|| before?.user.clone()),
            client_id: if self.keep_token {
                before.and_then(|before| before.client_id.clone())
            } else {
                self.client_id.clone()
            },
            read_only: self.read_only || (!self.read_write && before.is_some_and(|before| before.read_only)),
            trusts_searches: self.trust_searches || before.is_some_and(|before| before.trusts_searches),
            base_url,
            disabled,
        })
    }

    async fn credentials(&self, broker: &Broker, draft: &Record, definition: &Definition) -> Result<Credentials> {
        if self.client_id.is_some() {
            let client_secret = self.client_secret.then(|| read_value("The client's secret: ")).transpose()?;
            let flow = if self.device { Flow::Device } else { Flow::Browser(self.redirect_uri.clone()) };
            let show = |url: &str, code: Option<&str>| match code {
                Some(code) => note!("Open {} and enter the code {}", one_line(url, 2000), one_line(code, 100)),
                None => note!("Open this in a browser on this machine:\n  {url}"),
            };
            return Ok(broker.connectors().sign_in(draft, flow, client_secret, show).await?);
        }
        if definition.auth.send == Send::None {
            return Ok(Credentials::default());
        }
        let what = if definition.auth.exchange.is_some() { "The app's secret" } else { "The token" };
        Ok(broker.connectors().credentials_from(draft, read_value(&format!("{what}: "))?).await?)
    }
}

/// Says where to get the token, and all that it will be used for.
fn introduce(draft: &Record, definition: &Definition, connection: &Connection) {
    let (auth, base) = (&definition.auth, &connection.base_url);
    note!("{}: {}", one_line(&definition.title, 100), one_line(&auth.help, 1000));
    if let scopes @ [_, ..] = auth.scopes(connection.read_only) {
        note!("Scopes: {}", one_line(&scopes.join(", "), 2000));
    }
    let oauth = auth.oauth.iter().filter(|_| connection.client_id.is_some());
    let signs_in = oauth
        .flat_map(|oauth| oauth.device_url.iter().chain([&oauth.token_url]))
        .chain(auth.exchange.iter().map(|own| &own.url));
    let urls =
        definition.all_bases(base).into_iter().chain(signs_in.filter_map(|url| definition.locate(url, base).ok()));
    let origins: std::collections::BTreeSet<_> = urls.map(|url| url.origin().ascii_serialization()).collect();
    let what = if auth.send == Send::None { "Requests" } else { "Your credentials and requests" };
    note!("{what} go only to {}", Vec::from_iter(origins).join(", "));
    if !draft.is_bundled() {
        note!("Its definition comes from {}, and its tools may send:", draft.origin);
        for tool in &draft.tools {
            for route in definition.routes(&tool.name, base) {
                let claim = if route.is_search && !connection.trusts_searches {
                    " (a read, it says; see --trust-searches)"
                } else {
                    ""
                };
                note!("  {}: {route}{claim}", tool.name);
            }
        }
    }
}
