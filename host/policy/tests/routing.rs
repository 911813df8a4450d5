//! Address rules, on the decision function with an injected resolver. Nothing here opens a socket.

mod fixtures;

use std::net::IpAddr;
use std::task::{Context, Poll, Waker};

use fixtures::Rules;

/// Where a GET goes under `rules` if every name resolves to `answer`, and whether a name was looked up.
fn route(rules: &[&str], url: &str, answer: &[&str]) -> (Option<Vec<IpAddr>>, bool) {
    let mut layers = Rules::default();
    layers.added.net = rules.iter().map(|rule| rule.parse().unwrap()).collect();
    let (grant, url, mut looked_up) = (layers.grant(), url.parse().unwrap(), false);
    let resolve = |_| {
        looked_up = true;
        std::future::ready(Ok(addresses(answer)))
    };
    let Poll::Ready(routed) =
        std::pin::pin!(grant.route("GET", &url, resolve)).poll(&mut Context::from_waker(Waker::noop()))
    else {
        panic!("the decision waits on nothing but the resolver");
    };
    (routed.ok(), looked_up)
}

fn addresses(written: &[&str]) -> Vec<IpAddr> {
    written.iter().map(|address| address.parse().unwrap()).collect()
}

const PUBLIC: &str = "93.184.215.14";
const NOT_PUBLIC: [&str; 22] = [
    "0.0.0.0",
    "127.0.0.1",
    "127.255.255.254",
    "10.0.0.1",
    "172.16.0.1",
    "172.31.255.255",
    "192.168.1.1",
    "169.254.169.254",
    "100.100.100.200",
    "168.63.129.16",
    "192.0.0.192",
    "224.0.0.1",
    "255.255.255.255",
    "::",
    "::1",
    "fe80::1",
    "fd00:ec2::254",
    "::ffff:10.0.0.1",
    "::127.0.0.1",
    "64:ff9b::169.254.169.254",
    "2002:7f00:1::",
    "2001:0:1::1",
];

#[test]
fn a_name_that_is_not_granted_is_never_looked_up() {
    assert_eq!(route(&["https://a.test"], "https://data.b.test/", &[PUBLIC]), (None, false));
    assert_eq!(route(&["https://a.test"], "https://a.test/", &[PUBLIC]), (Some(addresses(&[PUBLIC])), true));
}

#[test]
fn a_granted_name_may_not_lead_to_a_private_address() {
    for address in NOT_PUBLIC {
        assert_eq!(route(&["https://a.test"], "https://a.test/", &[PUBLIC, address]), (None, true), "{address}");
    }
    for address in ["172.15.255.255", "172.32.0.0", "100.128.0.0", "2606:2800::1", "64:ff9b::93.184.215.14"] {
        assert!(route(&["https://a.test"], "https://a.test/", &[address]).0.is_some(), "{address}");
    }
}

#[test]
fn a_private_address_needs_a_rule_that_names_it() {
    let spellings = [
        "2852039166",
        "0xa9.0xfe.0xa9.0xfe",
        "0251.0376.0251.0376",
        "169.254.43518",
        "１６９.254.169.254.",
        "localhost",
    ];
    let literals =
        NOT_PUBLIC.map(|address| if address.contains(':') { format!("[{address}]") } else { address.to_owned() });
    for url in literals.iter().map(String::as_str).chain(spellings).map(|host| format!("http://{host}/")) {
        assert_eq!(route(&["http://*"], &url, &[PUBLIC]), (None, false), "{url}");
        assert!(route(&[&url], &url, &[]).0.is_some(), "{url}");
    }
}

#[test]
fn an_intranet_name_works_once_its_address_and_port_are_named() {
    let reaches = |rule: &str| route(&["https://wiki.test", rule], "https://wiki.test/", &["10.0.0.7"]).0.is_some();
    assert!(reaches("https://10.0.0.7"));
    assert!(!reaches("https://10.0.0.8") && !reaches("https://10.0.0.7:8443"));
}

/// Whether a GET under `rules` is `refused`, goes `direct` or goes to the `proxy`, if every name resolves to `answer` here.
fn way_behind_proxy(rules: &[&str], url: &str, answer: &[&str]) -> &'static str {
    let mut layers = Rules::default();
    layers.added.net = rules.iter().map(|rule| rule.parse().unwrap()).collect();
    let (grant, url) = (layers.grant(), url.parse().unwrap());
    let found = Some(addresses(answer)).filter(|found| !found.is_empty()).ok_or(std::io::ErrorKind::NotFound.into());
    let routed = std::pin::pin!(grant.route_behind_proxy("GET", &url, |_| std::future::ready(found)));
    match routed.poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(Err(_)) => "refused",
        Poll::Ready(Ok(Some(_))) => "direct",
        Poll::Ready(Ok(None)) => "proxy",
        Poll::Pending => panic!("the decision waits on nothing but the resolver"),
    }
}

#[test]
fn behind_a_proxy_a_wildcard_covers_only_https_names_that_are_public_here() {
    for rule in ["https://*", "https://*.a.test", "https://b.a.test"] {
        assert_eq!(way_behind_proxy(&[rule], "https://b.a.test/", &[PUBLIC]), "proxy");
        for address in NOT_PUBLIC {
            assert_eq!(way_behind_proxy(&[rule], "https://b.a.test/", &[PUBLIC, address]), "refused", "{address}");
        }
    }
    assert_eq!(way_behind_proxy(&["https://*"], "https://a.test/", &[]), "refused");
    assert_eq!(way_behind_proxy(&["http://*"], "http://a.test/", &[PUBLIC]), "refused");
    assert_eq!(way_behind_proxy(&["http://*"], &format!("http://{PUBLIC}/"), &[]), "proxy");
    assert_eq!(way_behind_proxy(&["http://a.test"], "http://a.test/", &[]), "proxy");
}

#[test]
fn behind_a_proxy_a_granted_private_address_is_reached() {
    let way = |name| way_behind_proxy(&[name, "https://10.0.0.7"], "https://wiki.test/", &["10.0.0.7"]);
    assert_eq!([way("https://wiki.test"), way("https://*")], ["proxy", "direct"]);
}
