//! Stands in for the host's sender.

use std::cell::RefCell;
use std::time::Duration;

use url::Url;

use crate::http::Response;

type Server = Box<dyn FnMut(Sent) -> Response>;

thread_local! {
    static SERVER: RefCell<Option<Server>> = const { RefCell::new(None) };
}

/// A request that a tool made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sent {
    /// In capitals.
    pub method: String,
    /// With its query.
    pub url: String,
    /// With names in lower case.
    pub headers: Vec<(String, String)>,
    /// Empty if there is none.
    pub body: Vec<u8>,
}

/// Has `server` answer this thread's requests from now on. Until then each of them fails.
pub fn serve(server: impl FnMut(Sent) -> Response + 'static) {
    SERVER.set(Some(Box::new(server)));
}

/// A response with no headers yet.
pub fn reply(status: u16, body: impl Into<Vec<u8>>) -> Response {
    Response { url: String::new(), status, headers: Vec::new(), body: body.into() }
}

pub(crate) fn exchange(
    method: &str,
    url: &Url,
    headers: &[(String, String)],
    body: &[u8],
    _timeout: Option<Duration>,
) -> Result<Response, String> {
    let sent = Sent { method: method.to_owned(), url: url.to_string(), headers: headers.to_vec(), body: body.to_vec() };
    let response = SERVER.with_borrow_mut(|server| server.as_mut().map(|server| server(sent)));
    let response = response.ok_or("outside the sandbox, only `skillcell_sdk::testing::serve` answers a request")?;
    Ok(Response { url: url.to_string(), ..response })
}
