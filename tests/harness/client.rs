//! An HTTP client for servers on loopback. It speaks HTTP/1.0, so that a body simply ends with its connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::Value;

#[derive(Clone, Default)]
pub struct Client {
    /// Such as `http://127.0.0.1:4000`.
    pub origin: String,
    headers: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Client {
    pub fn new(origin: &str) -> Self {
        Self { origin: origin.to_owned(), headers: Vec::new() }.with("host", &origin["http://".len()..])
    }

    /// The same client at another address.
    pub fn at(&self, origin: &str) -> Self {
        Self { origin: origin.to_owned(), ..self.with("host", &origin["http://".len()..]) }
    }

    pub fn with(&self, name: &str, value: &str) -> Self {
        let others = self.headers.iter().filter(|(own, _)| own != name).cloned();
        Self { headers: others.chain([(name.to_owned(), value.to_owned())]).collect(), origin: self.origin.clone() }
    }

    /// The response's head, and the stream of its body.
    pub fn open(&self, method: &str, path: &str, body: &[u8]) -> io::Result<(Response, BufReader<TcpStream>)> {
        let mut stream = TcpStream::connect(&self.origin["http://".len()..])?;
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let head = format!("{method} {path} HTTP/1.0\r\n{headers}content-length: {}\r\n\r\n", body.len());
        // A server may refuse a body before it has all of it.
        stream.write_all(&[head.as_bytes(), body].concat()).ok();
        let mut reader = BufReader::new(stream);
        let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let status =
            head.first().and_then(|line| line.split(' ').nth(1)?.parse().ok()).ok_or(io::ErrorKind::UnexpectedEof)?;
        let headers = head
            .iter()
            .filter_map(|line| line.split_once(": "))
            .map(|(name, value)| (name.to_lowercase(), value.to_owned()));
        Ok((Response { status, headers: headers.collect(), body: String::new() }, reader))
    }

    #[track_caller]
    pub fn send(&self, method: &str, path: &str, body: impl AsRef<[u8]>) -> Response {
        let ((response, mut stream), mut bytes) = (self.open(method, path, body.as_ref()).unwrap(), Vec::new());
        stream.read_to_end(&mut bytes).ok();
        Response { body: String::from_utf8_lossy(&bytes).into_owned(), ..response }
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Response {
        self.send("GET", path, "")
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Response {
        self.with("content-type", "application/json").send("POST", path, body.to_string())
    }
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    /// The body of a success.
    #[track_caller]
    pub fn json(self) -> Value {
        assert!(self.status < 300, "{self:?}");
        if self.body.is_empty() { Value::Null } else { serde_json::from_str(&self.body).unwrap() }
    }
}
