//! A registry that misbehaves gets neither unbounded memory nor a request in the clear.

use std::io::{Read, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use super::Published;
use crate::harness::{Reply, Run, Server, World};

fn install(world: &World, host: &str) -> Run {
    let run = world.run(&["install", &format!("oci://{host}/notes:1"), "--yes"]);
    assert!(world.installed().is_empty());
    run.exits(2)
}

/// The same listener on loopback, by an address that Skillcell does not count as loopback.
fn as_if_remote(server: &Server) -> String {
    server.authority().replace("127.0.0.1", "0.0.0.0")
}

#[test]
fn an_endless_manifest_or_error_page_is_cut_off() {
    for status in [200, 500] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let host = listener.local_addr().unwrap().to_string();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                std::thread::spawn(move || {
                    if stream.read(&mut [0; 4096]).is_ok() && write!(stream, "HTTP/1.1 {status} X\r\n\r\n").is_ok() {
                        // Far over the limit, yet finite, so that a broken limit cannot exhaust this machine.
                        (0..8192).try_for_each(|_| stream.write_all(&[b' '; 1 << 16])).ok();
                    }
                });
            }
        });
        install(&World::new(), &host).says("the registry's reply is too long");
    }
}

#[test]
fn sizes_are_checked_before_and_during_the_download() {
    let it = Published::new();
    let serve = |manifest: Value| {
        Server::new(move |request| {
            Reply::ok(if request.target.contains("/blobs/") { " ".repeat(1 << 20) } else { manifest.to_string() })
        })
    };
    install(&it.world, serve(it.manifest("1")).authority()).says("its archive is longer than the");

    for (pointer, value, cause) in [
        ("/layers/0/size", json!(1u64 << 40), "its archive is over 128MiB"),
        ("/layers/0/digest", json!("../../other"), "its layer has no SHA-256 digest"),
        ("/layers", json!([]), "it has 0 layers"),
        ("/artifactType", Value::Null, "it is not a skill"),
        ("/mediaType", json!(" ".repeat(4 << 20)), "its manifest is over 4MiB"),
    ] {
        let mut manifest = it.manifest("1");
        *manifest.pointer_mut(pointer).unwrap() = value;
        let server = serve(manifest);
        install(&it.world, server.authority()).says(cause);
        assert!(server.requests().iter().all(|request| !request.target.contains("/blobs/")));
    }
}

#[test]
fn a_registry_off_loopback_is_not_spoken_to_in_plain_http() {
    let server = Server::answering("{}");
    install(&World::new(), &as_if_remote(&server)).says("cannot fetch");
    let requests = server.requests();
    assert!(!requests.is_empty() && requests.iter().all(|request| !request.target.starts_with("/v2/")));
}

#[test]
fn no_redirect_realm_or_upload_leads_to_plain_http_off_loopback() {
    let (mut world, elsewhere) = (World::new(), Server::answering("{}"));
    world.environment.insert("NO_PROXY".to_owned(), "*".to_owned());
    let url = format!("http://{}/", as_if_remote(&elsewhere));
    let challenge =
        Reply { status: 401, ..Reply::ok("").header("www-authenticate", &format!("Bearer realm=\"{url}\"")) };
    for reply in [Reply::redirect(307, &url), challenge] {
        install(&world, Server::new(move |_| reply.clone()).authority()).says("pointed to a plain HTTP address");
    }
    let uploads = Server::new(move |_| Reply::redirect(202, &url));
    let run =
        world.publish(&world.skill("notes", &[]), &format!("{}/notes", uploads.authority()), &world.key("author"));
    run.exits(2).says("pointed to a plain HTTP address");
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn https_goes_through_the_users_proxy_unless_the_host_is_excepted() {
    let (mut world, registry) = (World::new(), Server::answering("{}"));
    let proxy = Server::new(|_| Reply { status: 403, ..Reply::ok("") });
    world.environment.insert("HTTPS_PROXY".to_owned(), proxy.url.clone());
    install(&world, &as_if_remote(&registry));
    assert_eq!((&*proxy.requests()[0].method, registry.requests().len()), ("CONNECT", 0));

    world.environment.insert("NO_PROXY".to_owned(), "0.0.0.0".to_owned());
    install(&world, &as_if_remote(&registry));
    assert_eq!((proxy.requests().len(), registry.requests().len()), (1, 1));
}
