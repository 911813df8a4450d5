//! The last replies to a connector's GETs, so that a service can answer a repeat with "not modified".

use std::collections::VecDeque;

use bytes::Bytes;
use http::{HeaderMap, StatusCode, header};
use parking_lot::Mutex;
use reqwest::{Request, Response};
use sha2::{Digest, Sha256};

use crate::{Error, sender};

const MAX_REPLY_BYTES: usize = 2 << 20;
const MAX_KEPT_BYTES: usize = 32 << 20;
const MAX_KEPT: usize = 2000;

/// The replies, the one that was used last at the back.
#[derive(Default)]
pub(crate) struct KeptReplies(Mutex<VecDeque<Kept>>);

/// A digest of a request's URL and headers. The token is among those, so no account gets another's reply.
type Key = [u8; 32];

struct Kept {
    key: Key,
    headers: HeaderMap,
    body: Bytes,
}

/// A request that is on its way, with the reply that it had before.
pub(crate) struct Condition {
    key: Key,
    kept: Option<Kept>,
    /// The numbers in its query, one of which may be the size of a page.
    numbers: Vec<usize>,
}

impl KeptReplies {
    /// Adds the `ETag` of the last reply to `request`, if there is one.
    pub(crate) fn condition(&self, request: &mut Request) -> Condition {
        let mut digest = Sha256::new().chain_update(request.url().as_str());
        for (name, value) in request.headers() {
            digest.update([b"\n", name.as_str().as_bytes(), b":", value.as_bytes()].concat());
        }
        let (key, mut all) = (digest.finalize().into(), self.0.lock());
        let kept = all.iter().position(|kept| kept.key == key).and_then(|at| all.remove(at));
        request
            .headers_mut()
            .extend(kept.iter().map(|kept| (header::IF_NONE_MATCH, kept.headers[header::ETAG].clone())));
        Condition {
            key,
            kept,
            numbers: request.url().query_pairs().filter_map(|(_, value)| value.parse().ok()).collect(),
        }
    }

    /// The response as the guest gets it, which is the kept one if the service says that nothing has changed.
    pub(crate) async fn settle(
        &self,
        Condition { key, kept, numbers }: Condition,
        mut response: Response,
    ) -> Result<Response, Error> {
        let kept = match (response.status(), kept) {
            (StatusCode::NOT_MODIFIED, Some(kept)) => kept,
            (StatusCode::OK, _) if response.headers().contains_key(header::ETAG) => {
                let (headers, mut body) = (response.headers().clone(), Vec::new());
                while let Some(chunk) = response.chunk().await.map_err(sender::explain)? {
                    body.extend(chunk);
                    if body.len() > MAX_REPLY_BYTES {
                        let start = futures::stream::iter([Ok(Bytes::from(body))]);
                        return Ok(rebuilt(
                            headers,
                            reqwest::Body::wrap_stream(futures::StreamExt::chain(start, response.bytes_stream())),
                        ));
                    }
                }
                // A full page stays the same when a next one appears, and its kept `Link` header would hide that one.
                let items = serde_json::from_slice::<Vec<serde::de::IgnoredAny>>(&body).map(|items| items.len());
                if items.is_ok_and(|count| count > 0 && numbers.contains(&count)) {
                    return Ok(rebuilt(headers, body.into()));
                }
                Kept { key, headers, body: body.into() }
            }
            _ => return Ok(response),
        };
        let (response, mut all) = (rebuilt(kept.headers.clone(), kept.body.clone().into()), self.0.lock());
        all.push_back(kept);
        while all.len() > MAX_KEPT || all.iter().map(|kept| kept.body.len()).sum::<usize>() > MAX_KEPT_BYTES {
            all.pop_front();
        }
        Ok(response)
    }
}

fn rebuilt(headers: HeaderMap, body: reqwest::Body) -> Response {
    let mut response = http::Response::new(body);
    *response.headers_mut() = headers;
    response.into()
}
