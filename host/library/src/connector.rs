//! What follows from a connector's definition and from how the user set it up: its tools, and their requests.

use skillcell_format::Authority;
use skillcell_format::connector::{self, Auth, Definition, Send};
use skillcell_policy::{Routes, placeholder};
use url::Url;

use crate::{Connection, Credentials, Error, Record};

impl Record {
    /// The definition and the connection of a connector that is set up.
    pub fn connection(&self) -> Result<(&Definition, &Connection), Error> {
        self.connector.as_ref().zip(self.consent.connection.as_ref()).ok_or_else(|| Error::NotSetUp(self.name.clone()))
    }

    /// A connector with only the tools that the user has enabled. Any other skill stays as it is.
    pub fn with_enabled_tools(self) -> Self {
        self.with_tools(false)
    }

    /// A connector with its enabled tools and its internal ones, which are for the user's and the host's own calls.
    pub fn with_internal_tools(self) -> Self {
        self.with_tools(true)
    }

    fn with_tools(mut self, has_internal: bool) -> Self {
        let is_enabled = |tool: &String| {
            self.connection().is_ok_and(|(_, Connection { read_only, .. })| {
                self.disabled_as(tool).is_none() && (!read_only || self.all_routes(tool).only_read())
            })
        };
        if let Some(definition) = self.connector.as_ref().filter(|_| !self.is_remote_server()) {
            let is_offered = |name: &String| is_enabled(name) && (has_internal || !definition.tools[name].internal);
            self.tools = connector::specs(definition).into_iter().filter(|tool| is_offered(&tool.name)).collect();
        }
        self
    }

    /// The name under which the user has disabled a connector's tool, which is its own or that of the tool it is like.
    pub fn disabled_as(&self, tool: &str) -> Option<&String> {
        let (definition, connection) = self.connection().ok()?;
        let like = definition.tools.get(tool)?.like.as_ref();
        connection.disabled.iter().find(|&name| name == tool || Some(name) == like)
    }

    /// For a connector, all that a call of `tool` may send. That is nothing unless the tool is enabled.
    pub fn routes(&self, tool: &str) -> Option<Routes> {
        let is_enabled = self.tools.iter().any(|own| own.name == tool);
        self.connector
            .as_ref()
            .filter(|_| !self.is_remote_server())
            .map(|_| if is_enabled { self.all_routes(tool) } else { Routes::default() })
    }

    /// All that a call of a connector's `tool` would send if the tool were enabled.
    pub fn all_routes(&self, tool: &str) -> Routes {
        let Ok((definition, connection)) = self.connection() else {
            return Routes::default();
        };
        let mut routes = definition.routes(tool, &connection.base_url);
        // That a POST only reads is a third party's word, until the user takes it.
        let is_trusted = self.is_bundled() || connection.trusts_searches;
        routes.iter_mut().for_each(|route| route.is_search &= is_trusted);
        let send = if connection.client_id.is_some() { &Send::Bearer } else { &definition.auth.send };
        let (user, token) = (connection.user.as_deref().unwrap_or_default(), placeholder(&Credentials::token_name()));
        let prefix = if let Send::Path(prefix) = send { Auth::fill(prefix, user, &token) } else { String::new() };
        Routes { routes, header: send.header(user, &token), prefix }
    }

    /// Where a connector's token goes.
    pub fn token_hosts(&self) -> Result<Vec<Authority>, Error> {
        let (definition, connection) = self.connection()?;
        let authority = |url: &Url| {
            format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default())
                .parse()
        };
        let mut hosts =
            definition.all_bases(&connection.base_url).iter().map(authority).collect::<Result<Vec<_>, _>>()?;
        hosts.dedup();
        Ok(hosts)
    }
}
