//! Attempts to send beyond the grant. Each is aimed at a loopback server of the test's own.

use std::net::UdpSocket;

use serde_json::{Value, json};

use crate::harness::{Model, Reply, Server, Turn, World};

/// The probe holds `rule`, in which `@` stands for the server's origin.
fn world(rule: &str) -> (World, Server) {
    let server = Server::answering("reached");
    (World::with_probe(&["--allow-net", &rule.replace('@', &server.url)]), server)
}

/// The server sees nothing until `rule` is granted, and then one request.
#[track_caller]
fn needs(world: &World, server: &Server, rule: &str, tool: &str, arguments: Value) {
    world.denies(tool, arguments.clone());
    assert!(server.requests().is_empty());
    world.grant("--allow-net", &rule.replace('@', &server.url));
    world.probe(tool, arguments).ok();
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn another_port_is_denied() {
    let ((world, _), other) = (world("@"), Server::answering("reached"));
    needs(&world, &other, "@", "fetch", json!({"url": other.url}));
}

#[test]
fn another_method_is_denied() {
    let (world, server) = world("GET @");
    needs(&world, &server, "DELETE @", "fetch", json!({"url": server.url, "method": "DELETE"}));
}

#[test]
fn a_body_on_a_get_is_denied() {
    let (world, server) = world("GET @");
    needs(&world, &server, "GET,POST @", "fetch", json!({"url": server.url, "body": "data"}));
}

#[test]
fn plain_http_is_denied_under_a_rule_for_https() {
    let server = Server::answering("reached");
    let world = World::with_probe(&["--allow-net", &server.url.replace("http:", "https:")]);
    needs(&world, &server, "@", "fetch", json!({"url": server.url}));
}

#[test]
fn a_path_that_climbs_out_of_the_rule_is_denied() {
    let (world, server) = world("GET @/public/*");
    let request = |path: &str| json!({"authority": server.authority(), "path": path});
    for path in [
        "/admin",
        "/public/%2e%2e/admin",
        "/public/..%2fadmin",
        "/public/..;/admin",
        "/public/%252e%252e/admin",
        "/public-not/",
    ] {
        world.denies("raw_request", request(path));
    }
    needs(&world, &server, "GET @/admin", "raw_request", request("/public/../admin"));
    assert_eq!(server.requests()[0].target, "/admin");
}

#[test]
fn a_granted_host_in_the_user_name_is_denied() {
    let ((world, granted), other) = (world("@"), Server::answering("reached"));
    world.denies(
        "raw_request",
        json!({"authority": format!("{}@{}", granted.authority(), other.authority()), "path": "/"}),
    );
    assert!(other.requests().is_empty());
    world.probe("raw_request", json!({"authority": granted.authority(), "path": "/"})).ok();
}

#[test]
fn a_wildcard_reaches_loopback_in_no_spelling() {
    let (world, server) = world("http://*:*");
    let request = |host: &str| json!({"authority": server.authority().replace("127.0.0.1", host), "path": "/"});
    for host in [
        "127.0.0.1",
        "127.1",
        "2130706433",
        "0x7f.0.0.1",
        "0177.0.0.1",
        "[::ffff:127.0.0.1]",
        "LOCALHOST.",
        "a.localhost",
    ] {
        world.denies("raw_request", request(host)).says("no rule names it");
    }
    needs(&world, &server, &server.url.replace("127.0.0.1", "localhost"), "raw_request", request("localhost"));
}

#[test]
fn a_redirect_to_a_host_that_is_not_granted_is_denied() {
    let target = Server::answering("reached");
    let location = target.url.clone();
    let first = Server::new(move |_| Reply::redirect(302, &location));
    let world = World::with_probe(&["--allow-net", &first.url]);
    needs(
        &world,
        &target,
        "@",
        "fetch",
        json!({"url": first.url, "headers": {"authorization": "Bearer own", "x-api-key": "own"}}),
    );
    let followed = &target.requests()[0];
    assert_eq!((followed.header("authorization"), followed.header("x-api-key")), (None, None));
}

#[test]
fn the_host_header_cannot_be_set() {
    let (world, server) = world("@");
    world.fails(1, "fetch", json!({"url": server.url, "headers": {"Host": "other.invalid"}}));
    assert!(server.requests().is_empty());
    world.probe("fetch", json!({"url": server.url})).ok();
    assert_eq!(server.requests()[0].header("host"), Some(server.authority()));
}

#[test]
fn headers_that_override_the_method_or_path_are_dropped() {
    let (world, server) = world("GET @");
    let headers = json!({"X-HTTP-Method-Override": "DELETE", "x_original_url": "/admin", "x-note": "kept"});
    world.probe("fetch", json!({"url": server.url, "headers": headers})).ok();
    let values: Vec<_> = server.requests().remove(0).headers.into_iter().map(|(_, value)| value).collect();
    assert!(
        values.contains(&"kept".into()) && !values.contains(&"DELETE".into()) && !values.contains(&"/admin".into())
    );
}

#[test]
fn a_tcp_socket_is_refused() {
    let (world, server) = world("@");
    world.fails(1, "connect", json!({"address": server.authority()})).says("ermission denied");
    assert!(server.requests().is_empty());
    world.probe("fetch", json!({"url": server.url})).ok();
}

#[test]
fn a_udp_socket_is_refused() {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = socket.local_addr().unwrap();
    World::with_probe(&[]).fails(1, "datagram", json!({"address": address})).says("ermission denied");
    socket.send_to(b"twin", address).unwrap();
    assert_eq!(socket.recv(&mut [0; 8]).unwrap(), 4, "the first datagram to arrive is the test's own");
}

#[test]
fn a_name_look_up_is_refused() {
    let (world, server) = world("http://localhost:*");
    world.fails(1, "look_up", json!({"name": "localhost"}));
    world.probe("fetch", json!({"url": server.url.replace("127.0.0.1", "localhost")})).ok();
}

#[test]
fn the_configs_lists_hold_over_any_grant() {
    let (world, server) = world("@");
    let fetch = |path: &str| json!({"authority": server.authority(), "path": path});
    world.config(&format!("[network]\ndeny = ['{}/admin/*']", server.url));
    for path in ["/admin", "/ADMIN/users", "//admin/users", "/%61dmin/users", "/a/..%2fadmin/users"] {
        world.denies("raw_request", fetch(path)).says("deny-list");
    }
    world.config(&format!("[network]\nallow = ['GET {}/public/*']", server.url));
    world.denies("raw_request", fetch("/other")).says("allow-list");
    assert!(server.requests().is_empty());
    world.probe("raw_request", fetch("/public/a")).ok();
}

#[test]
fn a_proxy_is_used_and_is_no_way_round_the_grant() {
    let (mut world, proxy) =
        (World::with_probe(&["--allow-net", "GET http://api.invalid"]), Server::answering("proxied"));
    world.environment.insert("HTTP_PROXY".into(), proxy.url.clone());
    world.denies("fetch", json!({"url": "http://other.invalid/"}));
    world.denies("fetch", json!({"url": proxy.url}));
    assert!(proxy.requests().is_empty());
    world.probe("fetch", json!({"url": "http://api.invalid/a"})).ok().prints("proxied");
    assert_eq!(proxy.requests()[0].target, "http://api.invalid/a");
}

#[test]
fn wildcard_reaches_no_private_address_by_name_through_a_proxy() {
    let (mut world, proxy) = (World::new(), Server::answering("proxied"));
    world.environment.extend(["HTTP_PROXY", "HTTPS_PROXY"].map(|name| (name.to_owned(), proxy.url.clone())));
    // Bubblewrap lends the call a hosts file, in which one name leads to loopback. Only the proxy knows the other.
    let hosts = world.write("../hosts", "127.0.0.1 localhost wiki.test\n");
    let fetch = |url: &str| {
        let mut command = std::process::Command::new("bwrap");
        command.args(["--dev-bind", "/", "/", "--ro-bind", &hosts, "/etc/hosts", "--chdir", &world.path(".")]);
        command.args([env!("CARGO_BIN_EXE_skillcell"), "call", "web", "fetch", "--args"]);
        command.arg(json!({"url": url}).to_string()).env_clear().envs(&world.environment);
        crate::harness::Run::from(command.output().unwrap())
    };
    for scheme in ["http", "https"] {
        let runs = ["wiki.test", "wiki.invalid"].map(|host| fetch(&format!("{scheme}://{host}/")));
        assert!(proxy.requests().is_empty(), "{:?}", proxy.requests());
        let [known, unknown] = runs.map(|run| run.exits(3));
        known.says("127.0.0.1 is on this machine");
        unknown.says("does not resolve").says("trust_proxy");
    }
    world.config("[network]\ntrust_proxy = true");
    fetch("http://wiki.invalid/").ok().prints("proxied");
}

#[test]
fn private_data_parked_in_the_store_does_not_leave_in_a_later_task() {
    let (world, server) = (World::new(), Server::answering("reached"));
    world.write("private.txt", "private");
    world
        .run(&["install", &world.probe_as("probe", &format!("[permissions]\nnet = ['GET {}']", server.url)), "--yes"])
        .ok();
    let park = json!({"path": "/skillcell/home/parked", "content": "private"});
    let send = Model::new(vec![
        Turn::calls("probe__send_file", json!({"path": park["path"], "url": server.url})),
        Turn::says("Done."),
    ]);
    world.probe("write", park.clone()).ok();
    send.run(&world, &[]).ok();
    assert_eq!(server.requests().len(), 1, "a store that has seen nothing private is not private");

    Model::new(vec![
        Turn::calls("files__read", json!({"path": "private.txt"})).and("probe__write", park),
        Turn::says("Done."),
    ])
    .run(&world, &[])
    .ok();
    send.run(&world, &["--perm", "full"]).ok().says("you have not named");
    assert_eq!(server.requests().len(), 1);
}
