//! One exchange over `wasi:http`.

use std::time::Duration;

use url::{Position, Url};
use wasip2::http::outgoing_handler;
use wasip2::http::types::{ErrorCode, Fields, Method, OutgoingBody, OutgoingRequest, RequestOptions, Scheme};
use wasip2::io::streams::StreamError;

use super::Response;

pub(super) fn exchange(
    method: &str,
    url: &Url,
    headers: &[(String, String)],
    body: &[u8],
    timeout: Option<Duration>,
) -> Result<Response, String> {
    let request = build(method, url, headers)?;
    let outgoing = request.body().expect("a new request has its body");
    let options = RequestOptions::new();
    options.set_first_byte_timeout(timeout.and_then(|timeout| timeout.as_nanos().try_into().ok())).ok();
    let pending = outgoing_handler::handle(request, Some(options)).map_err(explain)?;
    // If the body cannot be written, the response says why.
    let stream = outgoing.write().expect("a new body has its stream");
    let written = body.chunks(4096).try_for_each(|chunk| stream.blocking_write_and_flush(chunk));
    drop(stream);
    if written.is_ok() {
        OutgoingBody::finish(outgoing, None).map_err(explain)?;
    } else {
        drop(outgoing);
    }

    pending.subscribe().block();
    let response = pending.get().and_then(Result::ok).expect("the response is ready").map_err(explain)?;
    let headers = response.headers().entries();
    let incoming = response.consume().expect("a new response has its body");
    let stream = incoming.stream().expect("a new body has its stream");
    let mut body = Vec::new();
    loop {
        match stream.blocking_read(64 * 1024) {
            Ok(chunk) => body.extend(chunk),
            Err(StreamError::Closed) => break,
            Err(StreamError::LastOperationFailed(error)) => {
                return Err(format!("the response broke off: {}", error.to_debug_string()));
            }
        }
    }
    Ok(Response {
        url: url.to_string(),
        status: response.status(),
        headers: headers
            .into_iter()
            .map(|(name, value)| (name, String::from_utf8_lossy(&value).into_owned()))
            .collect(),
        body,
    })
}

fn build(method: &str, url: &Url, headers: &[(String, String)]) -> Result<OutgoingRequest, String> {
    let fields = Fields::new();
    for (name, value) in headers {
        fields
            .append(name, value.as_bytes())
            .map_err(|_| format!("the header `{name}` is malformed or not allowed"))?;
    }
    let scheme = match url.scheme() {
        "https" => Scheme::Https,
        "http" => Scheme::Http,
        other => return Err(format!("the scheme must be http or https, not {other}")),
    };
    let request = OutgoingRequest::new(fields);
    request
        .set_method(&Method::Other(method.to_owned()))
        .and_then(|()| request.set_scheme(Some(&scheme)))
        .and_then(|()| request.set_authority(Some(&url[Position::BeforeHost..Position::AfterPort])))
        .and_then(|()| request.set_path_with_query(Some(&url[Position::BeforePath..Position::AfterQuery])))
        .map_err(|()| "the method or URL is malformed".to_owned())?;
    Ok(request)
}

fn explain(error: ErrorCode) -> String {
    match error {
        ErrorCode::HttpRequestDenied | ErrorCode::DestinationIpProhibited => {
            "the sandbox denied the request".to_owned()
        }
        ErrorCode::HttpResponseTimeout => "it timed out".to_owned(),
        ErrorCode::DnsError(_) => "the host name was not found".to_owned(),
        ErrorCode::InternalError(Some(cause)) => cause,
        other => format!("{other:?}"),
    }
}
