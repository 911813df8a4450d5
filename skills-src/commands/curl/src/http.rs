//! One exchange over `wasi:http`. Both bodies are streamed, and failures carry curl's exit codes.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use program::Failure;
use url::{Position, Url};
use wasip2::clocks::monotonic_clock;
use wasip2::http::outgoing_handler;
use wasip2::http::types::{
    ErrorCode, Fields, IncomingBody, Method, OutgoingBody, OutgoingRequest, RequestOptions, Scheme,
};
use wasip2::io::poll::{self, Pollable};
use wasip2::io::streams::{InputStream, StreamError};

use crate::request::Request;

pub const CANNOT_CONNECT: u8 = 7;
pub const TIMED_OUT: u8 = 28;

#[derive(Clone, Copy, Default)]
pub struct Timeouts {
    pub connect: Option<Duration>,
    /// The longest silence of the server.
    pub idle: Option<Duration>,
    /// When the whole transfer must be over.
    pub deadline: Option<Instant>,
}

impl Timeouts {
    /// Waits for `event`, and returns whether it came in time.
    fn wait(self, event: &Pollable) -> bool {
        let left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let Some(limit) = left.into_iter().chain(self.idle).min() else {
            event.block();
            return true;
        };
        !limit.is_zero() && poll::poll(&[event, &monotonic_clock::subscribe_duration(nanoseconds(limit))]).contains(&0)
    }
}

fn nanoseconds(duration: Duration) -> u64 {
    duration.as_nanos().try_into().unwrap_or(u64::MAX)
}

/// A response without its body.
pub struct Head {
    pub method: String,
    pub url: Url,
    pub arrival: Instant,
    pub status: u16,
    pub headers: Vec<(String, Vec<u8>)>,
}

impl Head {
    pub fn header(&self, name: &str) -> Option<&str> {
        str::from_utf8(&self.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name))?.1).ok()
    }
}

/// The body of a response, as it arrives.
pub struct Download {
    // The stream belongs to the body, so it must be dropped first.
    stream: InputStream,
    _body: IncomingBody,
    timeouts: Timeouts,
    pub received: u64,
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() {
            if !self.timeouts.wait(&self.stream.subscribe()) {
                return Err(io::ErrorKind::TimedOut.into());
            }
            match self.stream.read(buffer.len() as u64) {
                Ok(chunk) if chunk.is_empty() => {}
                Ok(chunk) => {
                    buffer[..chunk.len()].copy_from_slice(&chunk);
                    self.received += chunk.len() as u64;
                    return Ok(chunk.len());
                }
                Err(StreamError::Closed) => break,
                Err(StreamError::LastOperationFailed(error)) => return Err(io::Error::other(error.to_debug_string())),
            }
        }
        Ok(0)
    }
}

pub fn timed_out() -> Failure {
    Failure::new(TIMED_OUT, "Operation timed out")
}

pub fn send(request: &Request, timeouts: Timeouts) -> Result<(Head, Download), Failure> {
    let explain = |error| explain(error, request.url.host_str().unwrap_or_default());
    let outgoing = build(request)?;
    let body = outgoing.body().expect("a new request has its body");
    let options = RequestOptions::new();
    options.set_connect_timeout(timeouts.connect.map(nanoseconds)).ok();
    let pending = outgoing_handler::handle(outgoing, Some(options)).map_err(explain)?;
    if upload(request, &body, timeouts)? {
        OutgoingBody::finish(body, None).map_err(explain)?;
    } else {
        // The response says why the body was not taken.
        drop(body);
    }
    if !timeouts.wait(&pending.subscribe()) {
        return Err(timed_out());
    }
    let response = pending.get().and_then(Result::ok).expect("the response is ready").map_err(explain)?;
    let head = Head {
        method: request.method.clone(),
        url: request.url.clone(),
        arrival: Instant::now(),
        status: response.status(),
        headers: response.headers().entries(),
    };
    let body = response.consume().expect("a new response has its body");
    let stream = body.stream().expect("a new body has its stream");
    Ok((head, Download { stream, _body: body, timeouts, received: 0 }))
}

/// Writes the request's body, and returns whether all of it was taken.
fn upload(request: &Request, body: &OutgoingBody, timeouts: Timeouts) -> Result<bool, Failure> {
    let stream = body.write().expect("a new body has its stream");
    let (mut source, mut buffer) = (request.body.open()?, vec![0; 64 * 1024]);
    loop {
        let count = source.read(&mut buffer).map_err(|error| Failure::new(26, program::reason(&error)))?;
        if count == 0 {
            return Ok(stream.blocking_flush().is_ok());
        }
        let mut rest = &buffer[..count];
        while !rest.is_empty() {
            if !timeouts.wait(&stream.subscribe()) {
                return Err(timed_out());
            }
            let Ok(room) = stream.check_write() else { return Ok(false) };
            let (now, later) = rest.split_at(room.min(rest.len() as u64) as usize);
            if stream.write(now).is_err() {
                return Ok(false);
            }
            rest = later;
        }
    }
}

fn build(request: &Request) -> Result<OutgoingRequest, Failure> {
    let Request { method, url, headers, body } = request;
    let has_body = body.size() > 0 || matches!(method.as_str(), "POST" | "PUT" | "PATCH");
    let length = has_body.then(|| ("content-length".to_owned(), body.size().to_string()));
    let fields = Fields::new();
    for (name, value) in headers.iter().chain(&length) {
        let added = fields.append(name, value.as_bytes());
        added.map_err(|_| Failure::new(43, format!("the header `{name}` is malformed or not allowed")))?;
    }
    let outgoing = OutgoingRequest::new(fields);
    outgoing
        .set_method(&Method::Other(method.clone()))
        .and_then(|()| outgoing.set_scheme(Some(if url.scheme() == "https" { &Scheme::Https } else { &Scheme::Http })))
        .and_then(|()| outgoing.set_authority(Some(&url[Position::BeforeHost..Position::AfterPort])))
        .and_then(|()| outgoing.set_path_with_query(Some(&url[Position::BeforePath..Position::AfterQuery])))
        .map_err(|()| Failure::new(43, "the method or URL is malformed"))?;
    Ok(outgoing)
}

fn explain(error: ErrorCode, host: &str) -> Failure {
    let cause = match error {
        ErrorCode::DnsError(_) => return Failure::new(6, format!("Could not resolve host: {host}")),
        ErrorCode::HttpRequestDenied | ErrorCode::DestinationIpProhibited => "the sandbox denied the request".into(),
        ErrorCode::InternalError(Some(cause)) => cause,
        other => format!("{other:?}"),
    };
    let says = |words: [&str; 2]| words.iter().any(|word| cause.contains(word));
    if says(["timed out", "Timeout"]) {
        timed_out()
    } else if says(["certificate", "Certificate"]) {
        Failure::new(60, format!("{cause}; not checking certificates is not available in the sandbox"))
    } else {
        Failure::new(CANNOT_CONNECT, format!("Failed to connect to {host}: {cause}"))
    }
}
