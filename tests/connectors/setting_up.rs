//! `connector add`, `test`, `list` and `remove`, and which tools are then offered.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use super::{ACME, TOKEN, add, connected, with_acme};
use crate::harness::{Model, Reply, Server, Turn, World};

fn offered(world: &World) -> Vec<String> {
    let model = Model::new(vec![Turn::says("Nothing to do.")]);
    model.run(world, &[]).ok();
    let tools = model.requests()[0]["tools"].as_array().unwrap().clone();
    let names = tools.iter().map(|tool| tool["function"]["name"].as_str().unwrap().to_owned());
    names.filter(|name| name.starts_with("git") || name.starts_with("acme")).collect()
}

#[test]
fn add_explains_and_checks_and_a_failed_check_changes_nothing() {
    let server = Server::new(|request| match request.header("authorization") == Some(&format!("Bearer {TOKEN}")) {
        true => Reply::json(200, json!({"login": "agent"})),
        false => Reply::json(401, json!({"message": "bad token"})),
    });
    let (world, add) = (World::new(), ["connector", "add", "gitea", "--base-url", &server.url]);
    world.call("gitea", "whoami", json!({})).exits(2).says("skillcell connector add gitea");
    world.run(&add[..3]).exits(2).says("needs --base-url");
    world.run_with_input(&add, "wrong-token").exits(1).says("token expired").says("bad token");
    assert!(offered(&world).is_empty());

    let run = world.run_with_input(&add, format!("\u{feff}{TOKEN}\r\n")).ok().never_shows(TOKEN);
    run.says("Settings > Applications")
        .says("write:issue")
        .says(&format!("go only to {}", server.url))
        .says("It works");
    assert_eq!(server.requests()[1].target, "/api/v1/user");
    world.run_with_input(&add, "wrong-token").exits(1);
    world.run(&["connector", "test", "gitea"]).ok().prints("agent");
    assert_eq!(world.audit("connect").len(), 1);

    world.run(&["connector", "remove", "gitea"]).ok();
    world.run(&["connector", "test", "gitea"]).exits(2).says("not set up");
    assert!(world.snapshot("../state").values().all(|bytes| !String::from_utf8_lossy(bytes).contains(TOKEN)));
}

#[test]
fn only_enabled_tools_are_offered_or_run() {
    let server = Server::answering("{}");
    let world = connected("gitea", &server, &["--read-only", "--disable", "read_file"]);
    let reads = ["get_issue", "list_comments", "list_issues", "list_pull_requests", "whoami"]
        .map(|tool| format!("gitea__{tool}"));
    assert_eq!(offered(&world), reads);
    let issue = json!({"owner": "o", "repo": "r", "title": "t"});
    world.call("gitea", "create_issue", issue.clone()).exits(2).says("read-only").says("--read-write");
    world.call("gitea", "read_file", json!({})).exits(2).says("--enable read_file");
    world.call("gitea", "download_file", json!({})).exits(2).says("--enable read_file");
    // A new token must not quietly bring the writes back.
    add(&world, "gitea", &server, &[]);
    assert_eq!(offered(&world), reads);
    assert!(server.requests().is_empty());

    world.run(&["connector", "add", "gitea", "--keep-token", "--read-write", "--enable", "read_file"]).ok();
    assert_eq!(offered(&world).len(), 12);
    world.call("gitea", "create_issue", issue).ok();
}

#[test]
fn token_is_kept_from_other_servers_and_from_plain_http() {
    let (server, other) = (Server::answering("{}"), Server::answering("{}"));
    let world = connected("gitea", &server, &[]);
    world
        .run(&["connector", "add", "gitea", "--keep-token", "--base-url", &other.url])
        .exits(2)
        .says("has no token for");
    assert!(other.requests().is_empty());
    let add = |url: &str| {
        world.run_with_input(&["connector", "add", "gitea", "--no-check", "--base-url", url], TOKEN).exits(2)
    };
    add("http://git.example").says("not HTTPS");
    add("https://user:word@git.example").says("user name or password");
    world.run(&["connector", "add", "gitea", TOKEN]).exits(2).never_shows(TOKEN);
}

#[test]
fn each_kind_of_credential_reaches_its_place() {
    let basic = format!("Basic {}", STANDARD.encode(format!("me@example.com/token:{TOKEN}")));
    for (auth, flags, header, value, target) in [
        ("", &[][..], "authorization", Some(format!("Bearer {TOKEN}")), "/v1/me".to_owned()),
        ("send = { header = 'X-Key: {token}' }", &[], "x-key", Some(TOKEN.to_owned()), "/v1/me".to_owned()),
        (
            "send = { basic = '{user}/token:{token}' }\nuser = 'you'",
            &["--user", "me@example.com"],
            "authorization",
            Some(basic),
            "/v1/me".to_owned(),
        ),
        ("send = { path = '/bot{token}' }", &[], "authorization", None, format!("/v1/bot{TOKEN}/me")),
        ("send = 'none'", &[], "authorization", None, "/v1/me".to_owned()),
    ] {
        let (server, world) = (
            Server::new(|request| Reply::json(200, format!("{request:?}").into())),
            with_acme(auth, "headers = { X-Version = '2' }"),
        );
        add(&world, "acme", &server, flags);
        world.call("acme", "whoami", json!({})).ok().never_shows(TOKEN);
        let [seen] = &server.requests()[..] else { panic!("{auth}") };
        assert_eq!(
            (seen.header(header), &seen.target, seen.header("x-version")),
            (value.as_deref(), &target, Some("2"))
        );
        assert!(!world.read("../state/audit.jsonl").contains(TOKEN));
    }
}

#[test]
fn skill_and_connector_never_share_a_name() {
    let (server, world) = (Server::answering("{}"), World::new());
    world.run(&["install", &world.skill("github", &[]), "--yes"]).ok();
    world.run_with_input(&["connector", "add", "github", "--no-check"], TOKEN).exits(2).says("--as NAME");
    add(&world, "github", &server, &["--as", "github-work"]);
    world.call("github-work", "whoami", json!({})).ok();
    world.run(&["install", &world.skill("github-work", &[]), "--yes"]).exits(2).says("a connector is named");
    world
        .run_with_input(&["connector", "add", "gitlab", "--as", "files", "--no-check"], TOKEN)
        .exits(2)
        .says("reserved");
}

#[test]
fn changed_definition_must_be_set_up_again() {
    let (server, world) = (Server::answering("{}"), with_acme("", ""));
    world.call("acme", "whoami", json!({})).exits(2).says("not set up");
    add(&world, "acme", &server, &["--read-only"]);
    assert_eq!(offered(&world), ["acme__whoami"]);

    world.write("../acme.toml", ACME.replace("GET /me", "GET /secrets"));
    world
        .run(&["update", "acme", "--yes"])
        .ok()
        .says("GET https://api.acme.example/v1/secrets")
        .says("connector add acme");
    world.call("acme", "whoami", json!({})).exits(2).says("not set up");
    assert!(server.requests().is_empty());
    world.run_with_input(&["connector", "add", "acme"], TOKEN).ok().prints("read-only");
    assert_eq!(server.requests()[0].target, "/v1/secrets");
}
