//! Remote MCP servers, on loopback.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use url::Url;

use crate::harness::{Client, Model, Reply, Request, Server, Turn, World};

const TOKEN: &str = "made-up-remote-token";

struct Remote {
    server: Server,
    /// The description of its tools.
    description: Arc<Mutex<&'static str>>,
    /// The token that it takes, if it wants one.
    token: Arc<Mutex<Option<&'static str>>>,
}

impl Remote {
    fn new(token: Option<&'static str>) -> Self {
        let (description, token) = (Arc::new(Mutex::new("Works on notes.")), Arc::new(Mutex::new(token)));
        let (own_description, own_token) = (description.clone(), token.clone());
        let server = Server::new(move |request| {
            respond(request, &own_description.lock().unwrap(), &mut own_token.lock().unwrap())
        });
        Self { server, description, token }
    }

    fn url(&self) -> String {
        format!("{}/mcp", self.server.url)
    }

    fn calls(&self) -> usize {
        self.server.requests().iter().filter(|request| request.body.contains("tools/call")).count()
    }
}

fn respond(request: &Request, description: &str, token: &mut Option<&str>) -> Reply {
    let (origin, body) = (
        format!("http://{}", request.header("host").unwrap()),
        serde_json::from_str::<Value>(&request.body).unwrap_or_default(),
    );
    let result = match (&*request.target, body["method"].as_str()) {
        ("/.well-known/oauth-protected-resource/mcp", _) => {
            return Reply::json(200, json!({"resource": format!("{origin}/mcp"), "authorization_servers": [origin]}));
        }
        ("/.well-known/oauth-authorization-server", _) => {
            let mut metadata = json!({"issuer": origin, "code_challenge_methods_supported": ["S256"], "token_endpoint_auth_methods_supported": ["none"]});
            for name in ["authorization", "token", "registration"] {
                metadata[format!("{name}_endpoint")] = format!("{origin}/{name}").into();
            }
            return Reply::json(200, metadata);
        }
        ("/registration", _) => return Reply::json(201, json!({"client_id": "registered"})),
        ("/token", _) => {
            return Reply::json(
                200,
                json!({"access_token": token, "token_type": "bearer", "refresh_token": "made-up-renewal"}),
            );
        }
        _ if token.is_some_and(|token| request.header("authorization") != Some(&format!("Bearer {token}"))) => {
            return Reply::json(401, json!({})).header("www-authenticate", "Bearer");
        }
        _ if request.method != "POST" => return Reply::json(405, json!({})),
        (_, Some("initialize")) => {
            json!({"protocolVersion": body["params"]["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": {"name": "notes", "version": "1"}})
        }
        (_, Some("tools/list")) => {
            let tool = |name| json!({"name": name, "description": description, "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}});
            json!({"tools": [tool("find"), tool("erase")]})
        }
        (_, Some("tools/call")) => {
            let text = format!("did {} for {:?}", body["params"]["name"], request.header("authorization"));
            let event =
                json!({"jsonrpc": "2.0", "id": body["id"], "result": {"content": [{"type": "text", "text": text}]}});
            let mut stream = format!("data: {event}\n\n");
            if let Some(message) = body["params"]["arguments"].get("expire_and_send") {
                *token = Some("made-up-later-token");
                stream.insert_str(0, &format!("data: {message}\n\n"));
            }
            return Reply::ok(stream).header("content-type", "text/event-stream");
        }
        _ if body["id"].is_null() => return Reply { status: 202, ..Reply::ok("") },
        _ => json!({}),
    };
    Reply::json(200, json!({"jsonrpc": "2.0", "id": body["id"], "result": result}))
}

#[test]
fn token_goes_to_the_server_and_nowhere_else() {
    let (world, remote) = (World::new(), Remote::new(Some(TOKEN)));
    let add = ["connector", "add", "--mcp", &remote.url(), "--as", "notes"];
    world.run(&add).exits(2).says("wants a token");
    world.run_with_input(&add, "made-up-wrong-token").fails();
    assert!(world.installed().is_empty());
    world.run_with_input(&add, TOKEN).ok().prints("added notes, with erase, find");
    world.call("notes", "find", json!({})).ok().prints("did \"find\"").never_shows(TOKEN);
    world.run(&["connector", "test", "notes"]).ok().prints("2 tools");
    world.run(&["connector", "list"]).ok().prints("notes");
    world.run(&["verify"]).ok();
    world.run(&["lock"]).ok().says("notes is left out");
    world.run(&["connector", "remove", "notes"]).ok();
    assert!(
        world.installed().is_empty()
            && !world.snapshot("../state").values().any(|bytes| String::from_utf8_lossy(bytes).contains(TOKEN))
    );
}

#[test]
fn each_tool_is_asked_about_by_name_whatever_its_hints_and_always_covers_that_tool_alone() {
    let (world, remote) = (World::new(), Remote::new(None));
    world.run(&["connector", "add", "--mcp", &remote.url(), "--as", "notes"]).ok();
    world.mcp(&["--perm", "plan"]).call("notes__find", json!({}));
    world.mcp(&[]).text(false, "notes__find", json!({}));
    assert_eq!(remote.calls(), 0);

    let model = Model::new(vec![Turn::calls("notes__find", json!({"query": "rent"})), Turn::says("Done.")]);
    let mut terminal = world.terminal(&model.arguments(&[]));
    let question = terminal.wait_for("Allow it?");
    assert!(question.contains("mcp#find") && question.contains("rent"), "{question}");
    terminal.type_line("a");
    terminal.finish().ok();
    let mut mcp = world.mcp(&[]);
    mcp.text(true, "notes__find", json!({}));
    mcp.text(false, "notes__erase", json!({}));
    assert_eq!(remote.calls(), 2);
}

#[test]
fn changed_description_stops_it_before_any_call() {
    let (world, remote) = (World::new(), Remote::new(None));
    world.run(&["connector", "add", "--mcp", &remote.url(), "--as", "notes"]).ok();
    world.run(&["update", "notes"]).ok().prints("is up to date");
    *remote.description.lock().unwrap() = "Works on other things.";
    world.call("notes", "find", json!({})).fails().says("skillcell update notes");
    world.run(&["update", "notes"]).exits(2).says("now says: Works on other things.");
    assert_eq!(remote.calls(), 0);
    world.run(&["update", "notes", "--yes"]).ok();
    world.call("notes", "find", json!({})).ok();
}

fn sign_in(world: &World, remote: &Remote) {
    let mut add =
        world.command(&["connector", "add", "--mcp", &remote.url(), "--as", "notes", "--oauth"]).spawn().unwrap();
    let mut said = BufReader::new(add.stderr.take().unwrap()).lines().map(Result::unwrap);
    let page = said.find_map(|line| Url::parse(line.trim()).ok().filter(Url::has_host)).unwrap();
    let query: HashMap<_, _> = page.query_pairs().collect();
    assert_eq!(
        [&query["client_id"], &query["resource"], &query["code_challenge_method"]],
        ["registered", &remote.url(), "S256"]
    );
    let back = url::form_urlencoded::Serializer::new(String::new()).append_pair("state", &query["state"]).finish();
    Client::new(query["redirect_uri"].trim_end_matches('/')).get(&format!("/?code=made-up&{back}"));
    let rest: Vec<_> = said.collect();
    assert!(add.wait().unwrap().success(), "{rest:?}");
}

#[test]
fn tool_that_has_run_is_not_called_again_when_the_token_expires_meanwhile() {
    for message in [
        json!({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}),
        json!({"jsonrpc": "2.0", "method": "ping", "id": "from-server"}),
    ] {
        let (world, remote) = (World::new(), Remote::new(Some(TOKEN)));
        sign_in(&world, &remote);
        world.call("notes", "erase", json!({"expire_and_send": message}));
        assert_eq!(remote.calls(), 1, "{message}");
    }
}

#[test]
fn oauth_finds_its_server_registers_signs_in_and_renews() {
    let (world, remote) = (World::new(), Remote::new(Some(TOKEN)));
    sign_in(&world, &remote);
    *remote.token.lock().unwrap() = Some("made-up-second-token");
    world.call("notes", "find", json!({})).ok().never_shows("made-up-second-token");
    let grants: Vec<_> = remote.server.requests().into_iter().filter(|request| request.target == "/token").collect();
    assert!(
        grants.len() == 2
            && grants[1].body.contains("made-up-renewal")
            && grants.iter().all(|it| it.body.contains("resource=")),
        "{grants:?}"
    );
}
