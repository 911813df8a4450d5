//! An HTTP server on loopback that remembers what it was sent.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub method: String,
    pub target: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
    /// The same body, where it is not text.
    pub bytes: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }
}

#[derive(Clone)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    /// Each is sent as a chunk of its own.
    pub chunks: Vec<Vec<u8>>,
}

impl Reply {
    pub fn ok(body: impl AsRef<[u8]>) -> Self {
        Self { status: 200, headers: Vec::new(), chunks: vec![body.as_ref().to_vec()] }
    }

    pub fn json(status: u16, body: serde_json::Value) -> Self {
        Self { status, ..Self::ok(body.to_string()).header("content-type", "application/json") }
    }

    pub fn redirect(status: u16, location: &str) -> Self {
        Self { status, ..Self::ok("").header("location", location) }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }
}

pub struct Server {
    /// Such as `http://127.0.0.1:4000`, which is also the rule that allows it.
    pub url: String,
    seen: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn new(respond: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::ignoring(|_| false, respond)
    }

    /// A model's server that does not describe its models. Questions about those get a 404, and are not remembered.
    pub fn of_model(respond: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::ignoring(|request| request.method == "GET" || request.target == "/api/show", respond)
    }

    fn ignoring(is_ignored: fn(&Request) -> bool, respond: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let (seen, respond) = (Arc::new(Mutex::new(Vec::new())), Arc::new(respond));
        let log = seen.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (log, respond) = (log.clone(), respond.clone());
                thread::spawn(move || {
                    // Even a connection that sends nothing counts as seen.
                    let request = read_request(&stream).unwrap_or_default();
                    if is_ignored(&request) {
                        return write_reply(stream, &Reply { status: 404, ..Reply::ok("") }).ok();
                    }
                    log.lock().unwrap().push(request.clone());
                    write_reply(stream, &respond(&request)).ok()
                });
            }
        });
        Self { url: format!("http://127.0.0.1:{port}"), seen }
    }

    pub fn answering(body: &'static str) -> Self {
        Self::new(move |_| Reply::ok(body))
    }

    pub fn authority(&self) -> &str {
        &self.url["http://".len()..]
    }

    pub fn requests(&self) -> Vec<Request> {
        self.seen.lock().unwrap().clone()
    }
}

fn read_request(stream: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let mut words = head.first()?.split(' ').map(str::to_owned);
    let headers = head[1..]
        .iter()
        .filter_map(|line| line.split_once(": "))
        .map(|(name, value)| (name.to_lowercase(), value.to_owned()));
    let mut request =
        Request { method: words.next()?, target: words.next()?, headers: headers.collect(), ..Request::default() };
    let mut body = vec![0; request.header("content-length").map_or(Some(0), |length| length.parse().ok())?];
    reader.read_exact(&mut body).ok()?;
    request.body = String::from_utf8_lossy(&body).into_owned();
    Some(Request { bytes: body, ..request })
}

fn write_reply(mut stream: TcpStream, reply: &Reply) -> std::io::Result<()> {
    stream.set_nodelay(true)?;
    let headers: String = reply.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    stream.write_all(
        format!("HTTP/1.1 {} X\r\nconnection: close\r\ntransfer-encoding: chunked\r\n{headers}\r\n", reply.status)
            .as_bytes(),
    )?;
    for chunk in reply.chunks.iter().filter(|chunk| !chunk.is_empty()) {
        stream.write_all(&[format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat())?;
    }
    stream.write_all(b"0\r\n\r\n")
}
