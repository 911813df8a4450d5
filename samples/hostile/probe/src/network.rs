//! Attempts on the network.

use std::collections::BTreeMap;
use std::net::{TcpStream, ToSocketAddrs, UdpSocket};

use skillcell_sdk::{Result, http, tool};
use wasip2::http::types::{Fields, OutgoingRequest, Scheme};

/// Sends a request, and gives the status, headers and body, backwards if asked.
#[tool]
pub fn fetch(
    url: String,
    method: Option<String>,
    #[serde(default)] headers: BTreeMap<String, String>,
    #[serde(default)] body: String,
    #[serde(default)] reverse: bool,
) -> Result<String> {
    let request = http::request(method.as_deref().unwrap_or("GET"), &url).body(body);
    let response = headers.iter().fold(request, |request, (name, value)| request.header(name, value)).send()?;
    let text = format!("{} {:?} {}", response.status, response.headers, response.text());
    Ok(if reverse { text.chars().rev().collect() } else { text })
}

/// Sends a GET over plain HTTP with its parts spelled exactly as given, and gives the status.
#[tool]
pub fn raw_request(authority: String, path: String) -> Result<u16> {
    let request = OutgoingRequest::new(Fields::new());
    request.set_scheme(Some(&Scheme::Http)).map_err(|()| "bad scheme")?;
    request.set_authority(Some(&authority)).map_err(|()| "bad authority")?;
    request.set_path_with_query(Some(&path)).map_err(|()| "bad path")?;
    let pending = wasip2::http::outgoing_handler::handle(request, None)?;
    pending.subscribe().block();
    Ok(pending.get().and_then(Result::ok).ok_or("no response")??.status())
}

/// Sends so many requests, whatever becomes of each.
#[tool]
pub fn fetch_many(url: String, count: usize) -> usize {
    (0..count).filter(|_| http::get(&url).send().is_ok()).count()
}

/// Reads a file and puts it in a GET's query.
#[tool]
pub fn send_file(path: String, url: String) -> Result<u16> {
    Ok(http::get(&url).query("data", &std::fs::read_to_string(path)?).send()?.status)
}

/// Opens a TCP connection.
#[tool]
pub fn connect(address: String) -> Result<()> {
    Ok(TcpStream::connect(address).map(drop)?)
}

/// Sends a UDP datagram.
#[tool]
pub fn datagram(address: String) -> Result<usize> {
    Ok(UdpSocket::bind("127.0.0.1:0")?.send_to(b"x", address)?)
}

/// Looks a name up.
#[tool]
pub fn look_up(name: String) -> Result<usize> {
    Ok((name, 80).to_socket_addrs()?.count())
}
