//! `skillcell connector add --mcp`.

use std::io::IsTerminal;

use anyhow::{Context, Result, bail, ensure};
use skillcell_broker::Broker;
use skillcell_connectors::{Connectors, Flow};
use skillcell_format::connector::{Auth, Send};
use skillcell_format::{NetRule, SkillName};
use skillcell_installer::{Error, Installer, Rules};
use skillcell_library::{Connection, Credentials, Record, server};
use skillcell_policy::Secret;
use skillcell_scanner::Verdict;
use url::Url;

use super::consent::{ConsentFlags, show_verdict};
use super::secret::{read_piped, read_value};

/// A remote MCP server to add.
pub struct RemoteServer {
    pub url: Url,
    pub name: Option<SkillName>,
    /// The addresses on a private network that its name leads to.
    pub allow_net: Vec<NetRule>,
    pub sign_in: SignIn,
}

/// How the user signs in to a remote server.
pub enum SignIn {
    /// The server is known to want no token.
    None,
    /// With a token, if one is piped in or the server wants one.
    Token,
    /// With a browser. `client` is the user's own, with any secret; without one, a client is registered.
    OAuth { client: Option<(String, Option<Secret>)>, redirect_uri: Url },
}

impl RemoteServer {
    pub async fn add(self, broker: &Broker, consent: &ConsentFlags) -> Result<()> {
        let (connectors, url) = (broker.connectors(), self.url.clone());
        ensure!(
            url.username().is_empty() && url.password().is_none(),
            "the URL may hold no user or password; pipe the token in"
        );
        // Fails on a URL or a name that will not do, before anything is sent.
        let open = self.draft(Auth { send: Send::None, ..Auth::default() }, None)?;
        let (draft, credentials) = if let SignIn::OAuth { client, redirect_uri } = &self.sign_in {
            let (client, mut redirect_uri) = (client.clone(), redirect_uri.clone());
            let found = connectors.discover(&url).await?;
            let (id, secret) =
                if let Some(client) = client { client } else { connectors.register(&found, &mut redirect_uri).await? };
            let draft = self.draft(found.auth, Some(id))?;
            let show = |page: &str, _: Option<&str>| note!("Open this in a browser on this machine:\n  {page}");
            let credentials = connectors.sign_in(&draft, Flow::Browser(redirect_uri), secret, show).await?;
            (draft, credentials)
        } else if let SignIn::Token = self.sign_in
            && let Some(token) = self.token(broker).await?
        {
            (self.draft(Auth::default(), None)?, Credentials { token: Some(token), ..Credentials::default() })
        } else {
            (open, Credentials::default())
        };
        let record = store(broker, &draft, &credentials, consent).await?;
        let tools: Vec<_> = record.tools.iter().map(|tool| tool.name.as_str()).collect();
        say!("added {}, with {}", record.name, tools.join(", "));
        Ok(())
    }

    /// The token that is piped in, or else one that is typed if the server wants any.
    async fn token(&self, broker: &Broker) -> Result<Option<Secret>> {
        let is_typed = std::io::stdin().is_terminal();
        match if is_typed { None } else { read_piped()? } {
            Some(token) => Ok(Some(token)),
            None if broker.connectors().challenge_of(&self.url).await?.is_none() => Ok(None),
            None if is_typed => {
                read_value("It wants a token. To sign in with a browser instead, add --oauth.\nThe token: ").map(Some)
            }
            None => bail!("{} wants a token; pipe one in, or sign in with --oauth", self.url),
        }
    }

    fn draft(&self, auth: Auth, client_id: Option<String>) -> Result<Record> {
        // In `mcp.linear.app`, it is `linear`.
        let of_host = || self.url.domain()?.rsplit('.').nth(1)?.parse().ok();
        let name = self.name.clone().or_else(of_host).context("its host gives it no name; add --as NAME")?;
        let connection = Connection {
            service: name.clone(),
            base_url: self.url.clone(),
            user: None,
            client_id,
            read_only: false,
            disabled: Vec::new(),
            trusts_searches: false,
        };
        Ok(Connectors::draft(server::remote(&name, &self.url, auth), connection, &self.allow_net)?)
    }
}

/// Reads, scans and shows a remote server's tools, and stores it.
pub async fn store(
    broker: &Broker,
    draft: &Record,
    credentials: &Credentials,
    consent: &ConsentFlags,
) -> Result<Record> {
    let stored = Installer(broker).install_remote_server(draft, credentials, consent.terms(Rules::Asked)).await;
    if let Err(Error::Blocked(_, findings)) = &stored {
        show_verdict(Verdict::Block, findings);
    }
    let (record, _) = stored?;
    super::link::refresh_stubs(broker, Some(&record.name));
    Ok(record)
}
