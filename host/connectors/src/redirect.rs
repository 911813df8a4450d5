//! The port on loopback to which a browser comes back from signing in.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr};

use axum::extract::Query;
use axum::http::StatusCode;
use skillcell_format::HostPattern;
use skillcell_policy::is_fit_for_secrets;
use tokio::net::TcpListener;
use url::Url;

use crate::{Error, Result};

/// Listens at `url`, and gives it the port that was taken.
pub(crate) async fn listen(url: &mut Url) -> Result<TcpListener> {
    if url.scheme() != "http" || !is_fit_for_secrets(url) {
        return Err(Error::Settings(format!("{url} is not on loopback, as http://127.0.0.1:8400/ is")));
    }
    let address = HostPattern::of(url).and_then(|host| host.address()).unwrap_or(IpAddr::V4(Ipv4Addr::LOCALHOST));
    let fail = |error| Error::Settings(format!("cannot listen at {url}: {error}"));
    let listener = TcpListener::bind((address, url.port().unwrap_or(0))).await.map_err(fail)?;
    url.set_port(Some(listener.local_addr().map_err(fail)?.port())).ok();
    Ok(listener)
}

/// Waits for the request that has `state`, and returns its code. Any web page can send others, so those change nothing.
pub(crate) async fn code(listener: TcpListener, state: String) -> Result<String> {
    let (sender, mut answers) = tokio::sync::mpsc::channel(1);
    let visit = async move |Query(mut fields): Query<HashMap<String, String>>| {
        if fields.get("state") != Some(&state) {
            return (StatusCode::NOT_FOUND, "This is not the sign-in that Skillcell is waiting for.");
        }
        let refusal: Vec<_> = ["error", "error_description"].iter().filter_map(|&key| fields.remove(key)).collect();
        sender.try_send(fields.remove("code").ok_or_else(|| Error::Refused(refusal.join(": ")))).ok();
        (StatusCode::OK, "Skillcell has the answer. You can close this page and go back to the terminal.")
    };
    tokio::select! {
        Some(answer) = answers.recv() => answer,
        _ = axum::serve(listener, axum::routing::get(visit)) => Err(Error::TimedOut),
    }
}
