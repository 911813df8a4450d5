//! The host's own requests, which no guest has a part in.

use std::time::Duration;

use reqwest::{Response, StatusCode};
use tokio::io::{AsyncRead, AsyncWrite};
use url::Url;

use crate::sender::{ambient_client, explain};
use crate::{Error, Reply};

const PATIENCE: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: usize = 1 << 20;

/// Posts to a URL that the user chose. No redirect is followed, and the error leaves out the URL.
pub async fn ambient_post(url: &Url, headers: &[(&str, &str)], body: Vec<u8>) -> Result<Reply, Error> {
    fetch(ambient_client(url).build().map_err(explain)?.post(url.clone()).body(body), headers).await
}

/// The same for a GET.
pub async fn ambient_get(url: &Url, headers: &[(&str, &str)]) -> Result<Reply, Error> {
    fetch(ambient_client(url).build().map_err(explain)?.get(url.clone()), headers).await
}

/// Asks a server that the user chose to switch protocols. Returns the connection, or else the server's refusal.
pub async fn ambient_upgrade(
    url: &Url,
    headers: &[(&str, &str)],
) -> Result<Result<impl AsyncRead + AsyncWrite + Unpin + Send + use<>, Reply>, Error> {
    let response = send(ambient_client(url).http1_only().build().map_err(explain)?.get(url.clone()), headers).await?;
    match response.status() {
        StatusCode::SWITCHING_PROTOCOLS => response.upgrade().await.map(Ok).map_err(explain),
        _ => read(response).await.map(Err),
    }
}

async fn fetch(request: reqwest::RequestBuilder, headers: &[(&str, &str)]) -> Result<Reply, Error> {
    read(send(request, headers).await?).await
}

async fn send(request: reqwest::RequestBuilder, headers: &[(&str, &str)]) -> Result<Response, Error> {
    let request =
        headers.iter().fold(request.timeout(PATIENCE), |request, (name, value)| request.header(*name, *value));
    request.send().await.map_err(explain)
}

async fn read(mut response: Response) -> Result<Reply, Error> {
    let headers =
        response.headers().iter().filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())));
    let mut reply = Reply { status: response.status().as_u16(), headers: headers.collect(), body: Vec::new() };
    while let Some(chunk) = response.chunk().await.map_err(explain)? {
        reply.body.extend(chunk);
        if reply.body.len() > MAX_REPLY_BYTES {
            return Err(Error::Transport("the reply is over 1 MiB".to_owned()));
        }
    }
    Ok(reply)
}
