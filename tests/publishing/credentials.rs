//! A registry's credentials are read where `docker login` leaves them, and go nowhere else.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use super::Published;
use crate::harness::{Registry, Reply, Server, World};

/// Returns the credentials as a header carries them.
fn sign_in(world: &World, host: &str, password: &str) -> String {
    let auth = STANDARD.encode(format!("{}:{password}", Registry::USER));
    world.write("../user/.docker/config.json", json!({"auths": {host: {"auth": auth}}}).to_string());
    auth
}

#[test]
fn credentials_are_used_but_neither_stored_nor_shown() {
    let (world, registry) = (World::new(), Registry::with_login());
    let (folder, reference, key) = (world.skill("notes", &[]), registry.reference("notes"), world.key("author"));
    sign_in(&world, "registry.example.com", Registry::PASSWORD);
    world.publish(&folder, &reference, &key).exits(2).says("there are none for it").says("docker login");
    sign_in(&world, &registry.host, "a-wrong-one");
    world.publish(&folder, &reference, &key).exits(2).says("did not accept").never_shows("a-wrong-one");
    assert!(registry.is_empty());

    let auth = sign_in(&world, &registry.host, Registry::PASSWORD);
    for run in [world.publish(&folder, &reference, &key), world.run(&["install", &reference]), world.run(&["lock"])] {
        run.ok().never_shows(Registry::PASSWORD).never_shows(&auth);
    }
    for (path, content) in world.snapshot("../state").into_iter().chain(world.snapshot(".")) {
        let content = String::from_utf8_lossy(&content);
        assert!(!content.contains(Registry::PASSWORD) && !content.contains(&auth), "{}", path.display());
    }
    World::new().run(&["install", &reference]).exits(2).says("wants credentials");
}

#[test]
fn a_credential_helper_is_asked() {
    let (mut world, registry) = (World::new(), Registry::with_login());
    let (folder, reference, key) = (world.skill("notes", &[]), registry.reference("notes"), world.key("author"));
    let answer = json!({"ServerURL": registry.host, "Username": Registry::USER, "Secret": Registry::PASSWORD});
    for (name, script) in [
        ("good", format!("[ \"$1 $(cat)\" = 'get {}' ] && echo '{answer}'", registry.host)),
        ("empty", "echo credentials not found in native keychain; exit 1".to_owned()),
        ("broken", format!("echo {0}; echo {0} >&2; exit 1", Registry::PASSWORD)),
    ] {
        let path = world.write(&format!("../bin/docker-credential-{name}"), format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
    }
    let path = format!("{}:{}", world.path("../bin"), world.environment["PATH"]);
    world.environment.extend([("PATH".to_owned(), path), ("DOCKER_CONFIG".to_owned(), world.path("../docker"))]);
    let publish = |config: serde_json::Value| {
        world.write("../docker/config.json", config.to_string());
        world.publish(&folder, &reference, &key).never_shows(Registry::PASSWORD)
    };
    publish(json!({"credsStore": "empty"})).exits(2).says("there are none for it");
    publish(json!({"credsStore": "broken"})).exits(2).says("docker-credential-broken gave no credentials");
    publish(json!({"credsStore": "absent"})).exits(2).says("docker-credential-absent could not be started");
    publish(json!({"auths": Registry::PASSWORD})).exits(2).says("config.json is malformed");
    assert!(registry.is_empty());
    publish(json!({"credsStore": "good"})).ok();
    publish(json!({"credsStore": "broken", "credHelpers": {&registry.host: "good"}})).ok();
}

#[test]
fn a_token_is_fetched_and_does_not_follow_a_redirect() {
    let it = Published::new();
    let manifest = it.manifest("1");
    let archive = fs::read(it.registry.stored(&manifest["layers"][0]["digest"])).unwrap();
    let (tokens, storage) =
        (Server::answering(r#"{"token": "made-up-token"}"#), Server::new(move |_| Reply::ok(&archive)));
    let (challenge, location) =
        (format!("Bearer realm=\"{}/token\",service=\"test\"", tokens.url), storage.url.clone());
    let front = Server::new(move |request| match request.header("authorization") {
        Some("Bearer made-up-token") if request.target.contains("/blobs/") => Reply::redirect(307, &location),
        Some("Bearer made-up-token") => Reply::ok(manifest.to_string()),
        _ => Reply { status: 401, ..Reply::ok("").header("www-authenticate", &challenge) },
    });
    let auth = sign_in(&it.world, front.authority(), Registry::PASSWORD);

    it.world.run(&["install", &format!("{}/notes:1", front.authority())]).ok().never_shows("made-up-token");
    assert_eq!(tokens.requests()[0].header("authorization"), Some(&*format!("Basic {auth}")));
    assert_eq!(storage.requests()[0].header("authorization"), None);
}

#[test]
fn a_registry_that_quotes_the_credentials_is_not_quoted() {
    let world = World::new();
    for status in [200, 400, 500] {
        let server = Server::new(move |request| {
            let seen = request.header("authorization");
            let body = json!({"layers": seen, "errors": [{"code": seen, "message": seen}]});
            Reply { status, ..Reply::ok(body.to_string()).header("www-authenticate", "Basic realm=\"test\"") }
        });
        let auth = sign_in(&world, server.authority(), Registry::PASSWORD);
        world.run(&["install", &format!("{}/notes:1", server.authority())]).exits(2).never_shows(&auth);
        assert!(server.requests().iter().any(|request| request.header("authorization").is_some()));
    }
}
