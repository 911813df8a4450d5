//! The address of `skillcell serve`, which answers approvals and so is closed to every guest.

use std::net::{IpAddr, SocketAddr};

use serde::{Deserialize, Serialize};
use url::Url;

use crate::is_public;

/// Where Skillcell's own server is reached.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OwnServer {
    /// What it listens on. A server that only dials a hub listens on nothing.
    pub address: Option<SocketAddr>,
    /// Whether it speaks TLS there.
    pub has_tls: bool,
    /// Its names behind a proxy or a tunnel.
    pub urls: Vec<Url>,
}

impl OwnServer {
    /// Where it is reached with no proxy.
    pub fn direct_url(&self) -> Option<String> {
        Some(format!("{}://{}", if self.has_tls { "https" } else { "http" }, self.address?))
    }

    /// Whether a request for `url` that connects to `address` could reach it.
    pub fn is_at(&self, url: &Url, address: IpAddr) -> bool {
        let place =
            |url: &Url| (url.host_str().map(|host| host.trim_end_matches('.').to_owned()), url.port_or_known_default());
        let Some(listens) = self.address else { return false };
        let (own, address) = (listens.ip().to_canonical(), address.to_canonical());
        let is_own = match own {
            _ if own.is_unspecified() => !is_public(address),
            _ if own.is_loopback() => address.is_loopback() || address.is_unspecified(),
            _ => address == own,
        };
        (is_own && url.port_or_known_default() == Some(listens.port()))
            || self.urls.iter().any(|own| place(own) == place(url))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn server_is_known_by_every_way_to_it() {
        for (listens, url, address, is_at) in [
            ("127.0.0.1:7000", "http://localhost:7000/", "::1", true),
            ("127.0.0.1:7000", "http://any.example:7000/", "::ffff:127.0.0.1", true),
            ("127.0.0.1:7000", "http://0.0.0.0:7000/", "0.0.0.0", true),
            ("127.0.0.1:7000", "https://desk.example./v1", "93.184.215.14", true),
            ("127.0.0.1:7000", "http://localhost:7001/", "127.0.0.1", false),
            ("127.0.0.1:7000", "http://10.0.0.2:7000/", "10.0.0.2", false),
            ("0.0.0.0:443", "https://10.0.0.2/", "10.0.0.2", true),
            ("0.0.0.0:443", "https://other.example/", "93.184.215.14", false),
            ("10.0.0.2:7000", "http://10.0.0.2:7000/", "10.0.0.2", true),
        ] {
            let server = OwnServer {
                address: listens.parse().ok(),
                has_tls: false,
                urls: vec!["https://desk.example".parse().unwrap()],
            };
            assert_eq!(server.is_at(&url.parse().unwrap(), address.parse().unwrap()), is_at, "{listens} {url}");
        }
    }
}
