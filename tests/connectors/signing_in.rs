//! Getting a token and keeping it alive: OAuth against a real server, and the other ways against mocks.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::{TOKEN, start_sign_in, with_acme};
use crate::harness::{Client, Gitea, Reply, Response, Run, Server, World};

/// Does what a person does in a browser, and returns where it is sent in the end.
fn consent(gitea: &Gitea, url: &str) -> String {
    let cookies = Mutex::new(std::collections::BTreeMap::new());
    let send = |method: &str, path: &str, form: &str| -> Response {
        let mut cookies = cookies.lock().unwrap();
        let line = cookies.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("; ");
        let browser =
            Client::new(&gitea.url).with("cookie", &line).with("content-type", "application/x-www-form-urlencoded");
        let response = browser.send(method, path, form);
        for (_, cookie) in response.headers.iter().filter(|(name, _)| name == "set-cookie") {
            let (name, value) = cookie.split(';').next().unwrap().split_once('=').unwrap();
            cookies.insert(name.to_owned(), value.to_owned());
        }
        response
    };
    send("POST", "/user/login", &format!("user_name=agent&password={}", Gitea::PASSWORD));
    let page = send("GET", &url[gitea.url.len()..], "").body;
    let attribute =
        |tag: &str, name: &str| Some(tag.split_once(&format!("{name}=\""))?.1.split('"').next()?.to_owned());
    let hidden = page
        .split("<input type=\"hidden\"")
        .skip(1)
        .filter_map(|tag| attribute(tag, "name").zip(attribute(tag, "value")));
    let form = url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(hidden)
        .append_pair("granted", "true")
        .finish();
    send("POST", "/login/oauth/grant", &form).header("location").unwrap().to_owned()
}

fn visit(url: &str) -> u16 {
    let url = url::Url::parse(url).unwrap();
    Client::new(&url.origin().ascii_serialization()).get(&url[url::Position::BeforePath..]).status
}

fn stored(world: &World, name: &str) -> String {
    let (_, file) = world.snapshot("../state/secrets").into_iter().find(|(_, bytes)| !bytes.is_empty()).unwrap();
    let all: Value = serde_json::from_slice(&file).unwrap();
    let entry = all["secrets"].as_array().unwrap().iter().find(|entry| entry["name"] == name).unwrap();
    entry["value"]["file"].as_str().unwrap().to_owned()
}

#[test]
fn oauth_signs_in_with_pkce_and_refreshes_against_a_real_server() {
    let world = World::new();
    // Tokens are renewed two minutes early, so each call renews this one. A refresh token works once.
    let gitea = Gitea::start(&world, "[oauth2]\nACCESS_TOKEN_EXPIRATION_TIME = 100\nINVALIDATE_REFRESH_TOKENS = true");
    let app = json!({"name": "skillcell", "redirect_uris": ["http://127.0.0.1/"], "confidential_client": false});
    let app = gitea.user("agent").post("/api/v1/user/applications/oauth2", app).json();
    let arguments =
        ["gitea", "--base-url", &gitea.url, "--client-id", app["client_id"].as_str().unwrap(), "--read-only"];
    let (child, url) = start_sign_in(&world, &arguments, "", "code_challenge=");
    assert!(url.contains("scope=read%3Auser+read%3Aissue") && url.contains("S256"), "{url}");

    let back = consent(&gitea, &url);
    assert_eq!(visit(&format!("{}?code=planted&state=guessed", back.split('?').next().unwrap())), 404);
    assert_eq!(visit(&back), 200);
    Run::from(child.wait_with_output().unwrap()).ok().prints("added gitea, read-only");

    let first = stored(&world, "RENEWAL");
    let calls: Vec<_> = (0..3).map(|_| world.command(&["call", "gitea", "whoami"]).spawn().unwrap()).collect();
    for call in calls {
        assert_eq!(Run::from(call.wait_with_output().unwrap()).json()["login"], "agent");
    }
    assert_ne!(stored(&world, "RENEWAL"), first);
    assert!(!world.read("../state/audit.jsonl").contains(&stored(&world, "TOKEN")));

    gitea.user("agent").send("DELETE", &format!("/api/v1/user/applications/oauth2/{}", app["id"]), "").json();
    world.call("gitea", "whoami", json!({})).exits(2).says("token expired").says("skillcell connector add gitea");
}

const OAUTH: &str =
    "oauth = { authorize_url = '/authorize', device_url = '/device', token_url = '/token' }\nscopes = ['notes']";
const WRITE: &str = "[tools.write]\ndescription = 'Writes.'\nrequest = 'POST /notes'";

#[test]
fn device_flow_waits_and_a_refused_token_is_renewed_without_repeating_a_write() {
    let (issued, polls) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let server = Server::new(move |request| match (&*request.target, request.header("authorization")) {
        ("/device", _) => Reply::json(
            200,
            json!({"device_code": "dev", "user_code": "AB-12", "verification_uri": "https://acme.example/go", "interval": 1}),
        ),
        ("/token", _) if polls.fetch_add(1, Ordering::SeqCst) == 0 => {
            Reply::json(400, json!({"error": "authorization_pending"}))
        }
        ("/token", _) if request.body.contains("device_code=dev") => {
            Reply::json(200, json!({"access_token": "access-0", "refresh_token": TOKEN, "expires_in": 3600}))
        }
        ("/token", _) => {
            Reply::json(200, json!({"access_token": format!("access-{}", issued.fetch_add(1, Ordering::SeqCst) + 1)}))
        }
        ("/v1/me", Some("Bearer access-1")) => Reply::json(200, json!({"name": "agent"})),
        _ => Reply::json(401, json!({})),
    });
    let world = with_acme(OAUTH, WRITE);
    let arguments =
        ["connector", "add", "acme", "--base-url", &server.url, "--client-id", "app", "--device", "--no-check"];
    world.run(&arguments).ok().says("Open https://acme.example/go and enter the code AB-12");

    world.call("acme", "whoami", json!({})).ok().prints("agent");
    world.call("acme", "write", json!({})).exits(1).says("token expired").says("this write was not sent again");
    let seen = server.requests();
    let targets: Vec<_> = seen.iter().map(|request| &*request.target).collect();
    assert_eq!(targets, ["/device", "/token", "/token", "/v1/me", "/token", "/v1/me", "/v1/notes", "/token"]);
    assert_eq!(seen[0].body, "scope=notes&client_id=app");
    assert_eq!(seen[7].body, format!("grant_type=refresh_token&refresh_token={TOKEN}&client_id=app"));
}

#[test]
fn refused_sign_in_stores_nothing() {
    let (server, world) = (Server::answering("{}"), with_acme(OAUTH, ""));
    let (child, url) = start_sign_in(&world, &["acme", "--base-url", &server.url, "--client-id", "app"], "", "state=");
    let url = url::Url::parse(&url).unwrap();
    let field = |name: &str| url.query_pairs().find(|(key, _)| key == name).unwrap().1;
    visit(&format!("{}?error=access_denied&state={}", field("redirect_uri"), field("state")));
    Run::from(child.wait_with_output().unwrap()).exits(2).says("not signed in: access_denied");
    assert!(server.requests().is_empty() && !world.exists("../state/secrets"));
}

#[test]
fn app_secret_is_exchanged_by_the_host_and_goes_nowhere_else() {
    let server = Server::new(|request| match request.target.ends_with("/tenant_access_token/internal") {
        true if request.body.contains(TOKEN) => {
            Reply::json(200, json!({"code": 0, "tenant_access_token": "t-short", "expire": 7200}))
        }
        true => Reply::json(200, json!({"code": 10014, "msg": format!("app secret invalid: {}", request.body)})),
        false => Reply::json(200, json!({"code": 0, "data": {"items": []}, "bot": {"app_name": "agent"}})),
    });
    let (world, add) = (World::new(), ["connector", "add", "feishu", "--base-url", &server.url, "--user", "cli_app"]);
    world.run_with_input(&add, "wrong-secret").exits(2).says("app secret invalid").never_shows("wrong-secret");
    world.run_with_input(&add, TOKEN).ok();
    world.run(&["connector", "test", "feishu"]).ok();

    let seen = server.requests();
    assert_eq!(
        serde_json::from_str::<Value>(&seen[1].body).unwrap(),
        json!({"app_id": "cli_app", "app_secret": TOKEN})
    );
    assert_eq!(seen.len(), 4);
    for call in &seen[2..] {
        assert_eq!(call.header("authorization"), Some("Bearer t-short"));
        assert!(!format!("{call:?}").contains(TOKEN));
    }
}

#[test]
fn device_flow_says_at_once_that_its_token_endpoint_cannot_be_reached() {
    let server = Server::new(|request| match &*request.target {
        "/device" => {
            Reply::json(200, json!({"device_code": "d", "user_code": "A", "verification_url": "https://acme.example"}))
        }
        _ => Reply::ok(" ".repeat(2 << 20)),
    });
    let arguments = ["connector", "add", "acme", "--base-url", &server.url, "--client-id", "app", "--device"];
    with_acme(OAUTH, "").run(&arguments).exits(2).says("/token cannot be reached: the reply is over 1 MiB");
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn an_exchange_keeps_the_refresh_token_that_replaces_its_secret() {
    let server =
        Server::answering(r#"{"access_token": "access-0", "refresh_token": "rotated-1", "expires_in": "3600"}"#);
    let exchange = "exchange = { url = '/token', body = { refresh_token = '{token}' }, token = 'access_token', expires = 'expires_in' }";
    let world = with_acme(exchange, "");
    world.run_with_input(&["connector", "add", "acme", "--base-url", &server.url, "--no-check"], TOKEN).ok();
    assert_eq!(stored(&world, "RENEWAL"), "rotated-1");
}
