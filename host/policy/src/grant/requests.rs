//! A grant's decisions on requests: first on the URL, then on the addresses that it leads to.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use skillcell_format::NetRule;
use url::{Host, Url};

use super::Grant;
use crate::effect::is_read_request;
use crate::{Denial, Mandate, Mode, is_localhost, is_public, shell_word};

/// Why a request has nowhere to go.
#[derive(Debug)]
pub enum RouteError {
    /// The grant refuses it.
    Denied(Denial),
    /// The name did not resolve.
    Unresolved(io::Error),
}

impl Grant {
    /// Whether a request is another agent's to its own model.
    pub fn is_to_provider(&self, method: &str, url: &Url) -> bool {
        self.providers.iter().any(|rule| rule.allows(method, url))
    }

    /// The rules that can name a host.
    pub(super) fn naming_rules(&self) -> impl Iterator<Item = &NetRule> {
        self.approved_net.iter().chain(&self.added_net).chain(&self.named_net).chain(&self.providers)
    }

    /// Allows a request by its method and URL, or says why not.
    pub fn check_request(&self, method: &str, url: &Url, has_body: bool) -> Result<(), Denial> {
        let attempt = attempt(method, url);
        if !url.username().is_empty() || url.password().is_some() {
            return Err(self.deny(attempt, "a URL may not hold a user name or password", None));
        }
        if let Some(rule) = self.gates.on_request(method, url) {
            return Err(self.deny(attempt, rule, Some(format!("change [network] in {}", self.gates.config.display()))));
        }
        if self.is_to_provider(method, url) {
            return Ok(());
        }
        let is_search = self.check_routes(method, url)?;
        let is_read = is_read_request(method, has_body);
        // A GET with a body can carry as much as a POST, so a read-only rule does not cover it.
        let allow =
            |rules: &[NetRule]| rules.iter().any(|rule| rule.allows(method, url) && (is_read || !rule.is_read_only()));
        if !self.mandated_net.as_deref().is_none_or(allow) {
            return Err(self.deny(attempt, Mandate::RULE, None));
        }
        if !((allow(&self.declared_net) && allow(&self.approved_net)) || allow(&self.added_net)) {
            let granted: Vec<_> = self
                .approved_net
                .iter()
                .chain(&self.added_net)
                .chain(&self.providers)
                .map(NetRule::to_string)
                .collect();
            let methods = if !is_read && is_read_request(method, false) { "GET,POST" } else { method };
            return Err(self.deny_as_ungranted(
                &attempt,
                &granted,
                "--allow-net",
                &format!("{methods} {}", origin(url)),
            ));
        }
        if !self.tool_net.as_deref().is_none_or(allow) {
            return Err(self.deny_by_tool(&attempt));
        }
        if self.mode == Mode::Plan && !is_read && !is_search {
            return Err(self.deny_by_mode(&attempt));
        }
        Ok(())
    }

    /// The only addresses to which the request may connect. `resolve` is called at most once, and only
    /// for a name that the grant allows.
    ///
    /// An address that is not public must be named by a rule, as itself or as `localhost`. No wildcard
    /// and no other name reaches one.
    pub async fn route<F>(
        &self,
        method: &str,
        url: &Url,
        resolve: impl FnOnce(String) -> F,
    ) -> Result<Vec<IpAddr>, RouteError>
    where
        F: Future<Output = io::Result<Vec<IpAddr>>>,
    {
        self.check_request(method, url, false).map_err(RouteError::Denied)?;
        let (addresses, is_literal) = match url.host() {
            Some(Host::Ipv4(address)) => (vec![address.into()], true),
            Some(Host::Ipv6(address)) => (vec![address.into()], true),
            Some(Host::Domain(name)) if is_localhost(name) => {
                (vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()], true)
            }
            Some(Host::Domain(name)) => (resolve(name.to_owned()).await.map_err(RouteError::Unresolved)?, false),
            None => return Err(RouteError::Unresolved(io::ErrorKind::InvalidInput.into())),
        };
        if self.own_server.as_ref().is_some_and(|server| addresses.iter().any(|&address| server.is_at(url, address))) {
            let rule = "gate: Skillcell's own server is closed to every skill";
            return Err(RouteError::Denied(self.deny(attempt(method, url), rule, None)));
        }
        let is_named = |address: IpAddr| {
            self.naming_rules().any(|rule| match is_literal {
                true => !rule.host().is_wildcard() && rule.allows(method, url),
                false => rule.host().address() == Some(address) && rule.has_port_of(url),
            })
        };
        let Some(&address) = addresses.iter().find(|&&address| !is_public(address) && !is_named(address)) else {
            return Ok(addresses);
        };
        let mut literal = url.clone();
        if !is_literal {
            literal.set_ip_host(address).ok();
        }
        let rule = format!("{address} is on this machine or a private network, and no rule names it");
        let named = format!("{method} {}", origin(&literal));
        let for_task = || format!("start the task with --allow-net {}", shell_word(&named));
        let remedy = self.remedy("--allow-net", &named).unwrap_or_else(for_task);
        Err(RouteError::Denied(self.deny(attempt(method, url), rule, Some(remedy))))
    }

    /// The same as [`Self::route`] where the system has a proxy for the URL. `None` means that the proxy takes the request.
    ///
    /// A proxy looks the name up again, and may get another address. So a name that only a wildcard covers must be seen
    /// to be public here, and go over HTTPS, where no private server has the certificate of a public name.
    pub async fn route_behind_proxy<F>(
        &self,
        method: &str,
        url: &Url,
        resolve: impl FnOnce(String) -> F,
    ) -> Result<Option<Vec<IpAddr>>, RouteError>
    where
        F: Future<Output = io::Result<Vec<IpAddr>>>,
    {
        let is_trusted = self.gates.trusts_proxy;
        // On some networks only the proxy can look up a name.
        let resolve = async move |name: String| match is_trusted {
            true => Ok(Vec::new()),
            false => Ok(resolve(name).await.unwrap_or_default()),
        };
        let addresses = self.route(method, url, resolve).await?;
        let is_name = url.domain().is_some_and(|name| !is_localhost(name));
        let mut rules = self.naming_rules();
        let is_named = is_name && rules.any(|rule| !rule.host().is_wildcard() && rule.allows(method, url));
        // The user has granted each private address that is left. The proxy's loopback is not this machine's.
        if addresses.iter().any(|&address| address.to_canonical().is_loopback() || (!is_public(address) && !is_named)) {
            return Ok(Some(addresses));
        }
        let cause = match url.scheme() {
            _ if !is_name || is_named || is_trusted => return Ok(None),
            _ if addresses.is_empty() => "the name does not resolve on this machine",
            "https" => return Ok(None),
            _ => "plain HTTP does not show which server answers",
        };
        let rule = format!("no rule names that host, and the proxy could take it to a private address, since {cause}");
        let remedy = format!(
            "skillcell grant {} --allow-net {}; or, if your proxy refuses private addresses itself, set `trust_proxy = true` under [network] in {}",
            self.skill,
            shell_word(&format!("{method} {}", origin(url))),
            self.gates.config.display()
        );
        Err(RouteError::Denied(self.deny(attempt(method, url), rule, Some(remedy))))
    }
}

fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// Without the query, which may hold what the skill was trying to send.
pub(super) fn attempt(method: &str, url: &Url) -> String {
    let preposition = if is_read_request(method, false) { "" } else { "to " };
    format!("{method} {preposition}{}{}", origin(url), url.path().strip_suffix('/').unwrap_or(url.path()))
}
