//! Pairing, tokens, and the requests that are refused before any route sees them.

use std::io::Read;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Client, Model, Run, Served, Turn, World};

fn code(world: &World) -> String {
    world.run(&["pair", "--json"]).json()["code"].as_str().unwrap().to_owned()
}

#[test]
fn every_route_refuses_no_token_and_a_revoked_one() {
    let world = World::new();
    let served = Served::start(&world, &[]);
    let (revoked, id) = served.pair("lost phone");
    revoked.get("/v1/server").json();
    world.run(&["devices", "--revoke", &id]).ok();

    let (document, mut open) = (served.stranger.get("/openapi.json").json(), Vec::new());
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let status =
                |client: &Client| client.send(&method.to_uppercase(), &path.replace(['{', '}'], ""), "{}").status;
            if operation["security"] == json!([]) {
                // A hub's own open routes are not served here.
                match operation["tags"] == json!(["hub"]) {
                    true => assert_eq!(status(&served.stranger), 404, "{method} {path}"),
                    false => open.push(path.as_str()),
                }
                continue;
            }
            let guess = served.stranger.with("authorization", "Bearer ");
            assert_eq!([&served.stranger, &revoked, &guess].map(status), [401; 3], "{method} {path}");
            assert!(![401, 405].contains(&status(&served.device)), "{method} {path}");
        }
    }
    assert_eq!(open, ["/", "/page/{file}", "/healthz", "/openapi.json", "/v1/pair", "/hooks/{source}"]);
    assert_eq!(served.stranger.get("/healthz").json()["status"], "ok");
}

#[test]
fn code_works_once_and_only_digests_are_kept() {
    let world = World::new();
    let served = Served::start(&world, &[]);
    let shown = world.run(&["pair"]).ok().prints("▀").prints(&format!("{}/#pair=", served.stranger.origin));
    let code = shown.stdout.rsplit(' ').next().unwrap().trim();
    let typed = json!({"code": code.to_lowercase().replace('-', " ").replace('0', "o"), "name": "phone\u{1b}[2J"});
    assert!(!world.read("../state/devices.json").contains(&code.replace('-', "")));

    let token = served.stranger.post("/v1/pair", typed.clone()).json()["token"].as_str().unwrap().to_owned();
    assert_eq!(served.stranger.post("/v1/pair", typed).status, 403);
    assert_eq!(served.stranger.get(&format!("/v1/server?token={token}")).status, 401);
    assert!(world.snapshot("../state").values().all(|bytes| !String::from_utf8_lossy(bytes).contains(&token)));
    assert!(!served.log().contains(&token));
    world.run(&["devices"]).ok().prints("phone").never_shows("\u{1b}");
    world.run(&["devices", "--revoke", "none"]).exits(2).says("no device");
}

#[test]
fn code_is_void_after_five_wrong_ones_or_five_minutes() {
    let world = World::new();
    let served = Served::start(&world, &[]);
    let pair = |code: &str| served.stranger.post("/v1/pair", json!({"code": code})).status;
    for (wrong, status) in [(4, 200), (5, 403)] {
        let code = code(&world);
        (0..wrong).for_each(|_| assert_eq!(pair(""), 403));
        assert_eq!(pair(&code), status);
    }
    let code = code(&world);
    let mut stored: Value = serde_json::from_str(&world.read("../state/devices.json")).unwrap();
    stored["code"]["expires"] = "2026-01-01T00:00:00Z".into();
    world.write("../state/devices.json", stored.to_string());
    assert_eq!(pair(&code), 403);
}

#[test]
fn revoking_ends_that_device_s_streams() {
    let (world, model) = (World::new(), Model::new(vec![Turn::says("Done.")]));
    let served = Served::start(&world, &model.flags());
    let (session, (phone, id)) = (served.task("Look", "plan"), served.pair("phone"));
    served.ending(&session);
    let (_, mut stream) = phone.open("GET", &format!("{session}/events"), b"").unwrap();
    assert!(Served::read_events(&mut stream).any(|event| event["event"] == "end"));

    assert_eq!(served.device.send("DELETE", &format!("/v1/devices/{id}"), "").status, 204);
    served.device.post(&format!("{session}/messages"), json!({"text": "A secret plan"})).json();
    let mut rest = String::new();
    stream.read_to_string(&mut rest).unwrap();
    assert!(!rest.contains("secret"), "{rest}");
}

#[test]
fn other_sites_are_refused_by_host_and_by_origin() {
    let world = World::new();
    let served = Served::start(&world, &["--url", "https://desk.example"]);
    for (host, origin, status) in [
        ("rebound.example", None, 403),
        ("127.0.0.1.rebound.example", None, 403),
        ("localhost:9000", Some("http://localhost:9000"), 200),
        ("localhost:9000", Some("http://localhost:9001"), 403),
        ("localhost:9000", Some("null"), 403),
        ("localhost:9000", Some("https://desk.example"), 200),
        ("desk.example", Some("https://desk.example"), 200),
        ("desk.example", Some("https://desk.example.other.example"), 403),
    ] {
        let client = served.device.with("host", host);
        let client = origin.map_or(client.clone(), |origin| client.with("origin", origin));
        assert_eq!(["/", "/v1/sessions"].map(|route| client.get(route).status), [status; 2], "{host} {origin:?}");
    }
    world.run(&["pair"]).ok().prints("https://desk.example/#pair=");
}

#[test]
fn bodies_and_rates_are_limited() {
    let world = World::new();
    let served = Served::start(&world, &[]);
    assert_eq!(served.stranger.post("/v1/pair", json!({"code": "a".repeat(5000)})).status, 413);
    assert_eq!(served.device.post("/v1/sessions", json!({"text": "a".repeat(1 << 20)})).status, 413);
    let wrong = served.device.post("/v1/sessions", json!({"text": "Go", "mode": "all"}));
    assert!(wrong.status == 422 && wrong.body.starts_with("{\"error\":") && wrong.body.contains("`all`"), "{wrong:?}");

    let refused = (0..100_000).map(|_| served.stranger.get("/v1/sessions")).find(|reply| reply.status == 429).unwrap();
    assert_eq!(refused.header("retry-after"), Some("1"));
    assert_eq!(served.device.get("/v1/sessions").json(), json!([]));
}

#[test]
fn other_addresses_need_tls_or_a_flag_and_a_state_has_one_server() {
    let world = World::new();
    world.run(&["serve", "--listen", "0.0.0.0:0"]).exits(2).says("--tls-cert").says("--insecure-http");
    let missing = ["serve", "--listen", "0", "--tls-cert", "none.pem", "--tls-key", "none.pem"];
    world.run(&missing).exits(2).says("none.pem cannot be read");
    world.run(&["serve", "--listen", "0", "--url", "https://desk.example/app"]).exits(2).says("no path");
    let served = Served::start(&world, &[]);
    world.run(&["serve", "--listen", "0"]).exits(2).says("already running").says(&served.stranger.origin[7..]);
}

#[test]
fn tls_is_served_with_the_given_certificate() {
    let world = World::new();
    let shell =
        |line: &str| Run::from(Command::new("sh").args(["-c", line]).current_dir(world.path(".")).output().unwrap());
    shell("openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1").ok();
    let mut server =
        world.command(&["serve", "--listen", "0", "--tls-cert", "cert.pem", "--tls-key", "key.pem"]).spawn().unwrap();
    let link = || world.run(&["pair", "--json"]).json()["url"].as_str().map(str::to_owned);
    world.wait_until(|| link().is_some());
    let health = link().unwrap().split('#').next().unwrap().to_owned() + "healthz";
    let fetch = |url: &str| shell(&format!("curl --silent --fail --noproxy '*' --cacert cert.pem {url}"));
    let (secure, plain) = (fetch(&health), fetch(&health.replace("https", "http")));
    server.kill().and(server.wait()).unwrap();
    secure.ok().prints("ok");
    assert!(health.starts_with("https://") && plain.code != 0);
}

#[test]
fn no_guest_reaches_the_server_whatever_it_was_granted() {
    let world = World::with_probe(&[]);
    let served = Served::start(&world, &[]);
    for origin in [served.stranger.origin.clone(), served.stranger.origin.replace("127.0.0.1", "localhost")] {
        world.run(&["grant", "probe", "--allow-net", &origin]).ok();
        world.probe("fetch", json!({"url": format!("{origin}/healthz")})).exits(3).says("own server is closed");
    }
}
