//! One request under one grant, against a server on loopback and with no engine.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;

use http_body_util::{BodyExt, Empty};
use parking_lot::Mutex;
use skillcell_format::Permissions;
use skillcell_policy::*;

use crate::{Egress, Error, Reply, RequestHook};

const SECRET: &str = "made-up-secret-4711";

/// A server that answers each request with its head, and a grant of GET there with one secret.
struct World {
    url: String,
    egress: Arc<Egress>,
    received: Arc<Mutex<Vec<String>>>,
    shown: Mutex<Vec<(String, String)>>,
}

#[async_trait::async_trait]
impl RequestHook for World {
    async fn before(&self, request: &Effect, headers: &[(String, String)], _: &[u8]) -> Result<Option<Reply>, Denial> {
        self.shown.lock().extend_from_slice(headers);
        if request.to_string().ends_with("refused") {
            Err(self.egress.grant.deny(request, "no", None))
        } else {
            Ok(None)
        }
    }

    fn after(&self, _: &Effect) {}
}

impl World {
    fn new() -> Self {
        let (listener, received) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<String>>>::default());
        let (address, heads) = (listener.local_addr().unwrap().to_string(), received.clone());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let head: String =
                    BufReader::new(&stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
                heads.lock().push(head.clone());
                write!(stream, "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{head}").unwrap();
            }
        });
        let (url, skill, gates) =
            (format!("http://{address}"), "a".parse().unwrap(), Gates::new(&[], "config".as_ref()));
        let added = &Permissions { net: vec![format!("GET {url}/open/*").parse().unwrap()], ..Default::default() };
        let (name, value, hosts) =
            ("KEY".parse().unwrap(), Secret::new(SECRET).unwrap(), vec![address.parse().unwrap()]);
        let secrets = Secrets::new(vec![Binding { name, value, hosts, url_parts: Vec::new() }]);
        let nothing =
            GrantInputs::nothing(&skill, "/user".as_ref(), gates.into(), Limits { requests: 2, ..Default::default() });
        let egress = Egress::new(Grant::compute(GrantInputs { added, secrets, ..nothing }).into(), Arc::default());
        Self { url, egress, received, shown: Mutex::default() }
    }

    async fn send(&self, method: &str, path: &str) -> Result<String, Error> {
        let request = http::Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = request.header("authorization", "skillcell-KEY-placeholder");
        let request = request.body(Empty::new().map_err(|never| match never {}).boxed_unsync()).unwrap();
        let body = self.egress.clone().send(request, None, self).await?.into_body().collect().await?;
        Ok(String::from_utf8(body.to_bytes().into()).unwrap())
    }
}

#[tokio::test]
async fn only_the_server_sees_the_secret() {
    let world = World::new();
    let reply = world.send("GET", "/open/a").await.unwrap();
    assert!(world.received.lock()[0].contains(SECRET));
    assert!(reply.contains("authorization: skillcell-KEY-placeholder") && !reply.contains(SECRET));
    assert_eq!(world.shown.lock()[..], [("authorization".to_owned(), "skillcell-KEY-placeholder".to_owned())]);
}

#[tokio::test]
async fn what_the_grant_or_the_hook_refuses_is_not_sent() {
    let world = World::new();
    for (method, path) in [("POST", "/open/a"), ("GET", "/other"), ("GET", "/open/../other"), ("GET", "/open/refused")]
    {
        assert!(matches!(world.send(method, path).await, Err(Error::Denied(_))), "{method} {path}");
    }
    assert!(world.received.lock().is_empty());
}

#[tokio::test]
async fn requests_past_the_limit_are_not_sent() {
    let world = World::new();
    let sent =
        [world.send("GET", "/open/a").await, world.send("GET", "/open/b").await, world.send("GET", "/open/c").await];
    assert!(matches!(sent, [Ok(_), Ok(_), Err(Error::Limit(Limit::Requests(2)))]));
    assert_eq!(world.received.lock().len(), 2);
}
