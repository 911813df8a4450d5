//! The host's one sender. A connection goes only to the addresses that the grant routed it to.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use hyper_util::client::proxy::matcher::Matcher;
use parking_lot::Mutex;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, ClientBuilder};
use skillcell_policy::{Grant, HostPattern, RouteError, is_localhost};
use tokio::sync::OnceCell;
use url::Url;

use crate::Error;
use crate::conditional::KeptReplies;

const MAX_CLIENTS: usize = 64;
/// How long a name is looked up behind a proxy, where this machine's own queries may go unanswered.
const PROXIED_LOOK_UP: Duration = Duration::from_secs(5);

/// How long a name's addresses are used again. Each request still checks them against its own grant.
const LOOK_UP_KEPT: Duration = Duration::from_secs(10);

type LookUp = Arc<OnceCell<Vec<IpAddr>>>;

/// The pools of connections. One serves a whole process.
#[derive(Default)]
pub struct Sender {
    proxies: OnceLock<Matcher>,
    /// One for each route, so that no pooled connection can stand in for a check.
    clients: Mutex<HashMap<Route, Client>>,
    /// The recent look-ups by their names, each with the time at which it began.
    look_ups: Mutex<HashMap<String, (Instant, LookUp)>>,
    pub(crate) kept: KeptReplies,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Route {
    secure: bool,
    /// `None` for the system's proxy.
    addresses: Option<Vec<IpAddr>>,
}

impl Sender {
    /// A client that can reach `url` and nothing else that the grant would refuse.
    pub(crate) async fn client(&self, grant: &Grant, method: &str, url: &Url) -> Result<Client, RouteError> {
        let proxies = self.proxies.get_or_init(Matcher::from_system);
        let has_proxy = url.as_str().parse().is_ok_and(|uri| proxies.intercept(&uri).is_some());
        let addresses = if has_proxy {
            let resolve = async |name: String| tokio::time::timeout(PROXIED_LOOK_UP, self.look_up(&name)).await?;
            grant.route_behind_proxy(method, url, resolve).await?
        } else {
            Some(grant.route(method, url, async |name: String| self.look_up(&name).await).await?)
        };
        let route = Route { secure: url.scheme() == "https", addresses };

        if let Some(client) = self.clients.lock().get(&route) {
            return Ok(client.clone());
        }
        let client =
            builder(&route).build().map_err(|error| RouteError::Unresolved(io::Error::other(causes(&error))))?;
        let mut clients = self.clients.lock();
        if clients.len() >= MAX_CLIENTS {
            clients.clear();
        }
        clients.insert(route, client.clone());
        Ok(client)
    }

    /// A package manager sends hundreds of requests at once, and resolvers drop that many queries.
    async fn look_up(&self, name: &str) -> io::Result<Vec<IpAddr>> {
        let shared = {
            let mut look_ups = self.look_ups.lock();
            look_ups.retain(|_, (began, _)| began.elapsed() < LOOK_UP_KEPT);
            look_ups.entry(name.to_owned()).or_insert_with(|| (Instant::now(), LookUp::default())).1.clone()
        };
        shared.get_or_try_init(|| ambient_look_up(name)).await.cloned()
    }
}

/// A client that no grant bounds. Loopback is reached directly, and so is all that the system's proxy leaves out.
pub(crate) fn ambient_client(url: &Url) -> ClientBuilder {
    let address = HostPattern::of(url).and_then(|host| host.address()).filter(IpAddr::is_loopback);
    let named =
        url.domain().is_some_and(is_localhost).then(|| vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]);
    builder(&Route { secure: url.scheme() == "https", addresses: address.map(|address| vec![address]).or(named) })
}

async fn ambient_look_up(name: &str) -> io::Result<Vec<IpAddr>> {
    // No such name exists (RFC 6761), so no resolver is asked.
    if name.trim_end_matches('.').ends_with(".invalid") {
        return Err(io::Error::new(io::ErrorKind::NotFound, "there is no such host"));
    }
    Ok(tokio::net::lookup_host((name, 0)).await?.map(|address| address.ip()).collect())
}

fn builder(route: &Route) -> ClientBuilder {
    let mut builder = Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(concat!("skillcell/", env!("CARGO_PKG_VERSION")));
    if let Some(addresses) = &route.addresses {
        builder = builder.no_proxy().dns_resolver(Pinned(addresses.clone()));
        // Loading the system's roots is slow, and fails where there are none.
        if !route.secure {
            builder = builder.tls_certs_only([]);
        }
    }
    builder
}

/// Answers with the addresses that were checked, so a second look-up cannot give others.
struct Pinned(Vec<IpAddr>);

impl Resolve for Pinned {
    fn resolve(&self, _: Name) -> Resolving {
        let addresses: Addrs = Box::new(self.0.clone().into_iter().map(|address| SocketAddr::new(address, 0)));
        Box::pin(async { Ok(addresses) })
    }
}

/// What the caller is told of a failure. The URL is left out, since by now it may hold a secret.
pub(crate) fn explain(error: reqwest::Error) -> Error {
    Error::Transport(causes(&error.without_url()))
}

fn causes(error: &dyn std::error::Error) -> String {
    let causes: Vec<_> = std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect();
    causes.join(": ")
}
