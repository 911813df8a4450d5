//! The bundled `web` skill.

use serde_json::json;

use crate::harness::{Reply, Server, World};

const PAGE: &str = "<html><head><title>T</title><script>tracker()</script></head><body><h1>Tides</h1>\
    <p>High <b>water</b> at <a href='../noon'>noon</a></p><ul><li>Dover</li></ul><style>p{}</style></body></html>";

fn site() -> (World, Server) {
    let server = Server::new(|request| match &*request.target {
        "/old" => Reply::redirect(301, "/a/b/page"),
        "/a/b/page" => Reply::ok(PAGE).header("content-type", "text/html"),
        "/gbk" => Reply::ok(b"<meta charset=\"gbk\"><p>\xd6\xd0\xce\xc4</p>").header("content-type", "text/html"),
        "/data" => Reply::ok("{\"a\": \"<b>\"}").header("content-type", "application/json"),
        "/image" => Reply::ok(b"\x89PNG\0").header("content-type", "image/png"),
        _ => Reply { status: 404, ..Reply::ok("gone") },
    });
    let world = World::new();
    world.run(&["grant", "web", "--allow-net", &format!("GET {}", server.url)]).ok();
    (world, server)
}

#[test]
fn a_page_comes_back_as_markdown_with_absolute_links() {
    let (world, server) = site();
    let page = world
        .call("web", "fetch", json!({"url": format!("{}/old", server.url)}))
        .ok()
        .never_shows("tracker")
        .never_shows("p{}");
    assert_eq!(page.stdout, format!("# Tides\n\nHigh **water** at [noon]({}/a/noon)\n\n- Dover\n", server.url));
}

#[test]
fn other_encodings_and_kinds_are_decoded_passed_on_or_named() {
    let (world, server) = site();
    let fetch = |path: &str| world.call("web", "fetch", json!({"url": format!("{}{path}", server.url)}));
    fetch("/gbk").ok().prints("中文");
    fetch("/data").ok().prints("{\"a\": \"<b>\"}");
    fetch("/image").exits(1).says("5 bytes of image/png");
    fetch("/missing").exits(1).says("answered 404");
}

#[test]
fn a_long_page_is_read_in_parts() {
    let (world, server) = site();
    let arguments = json!({"url": format!("{}/data", server.url), "offset": 2, "max_chars": 4});
    world.call("web", "fetch", arguments).ok().prints("a\": \n").prints("offset 6");
}

#[test]
fn its_wildcard_does_not_reach_this_machine() {
    let server = Server::answering("private");
    World::new().call("web", "fetch", json!({"url": server.url})).exits(3).says("no rule names it");
    assert!(server.requests().is_empty());
}
