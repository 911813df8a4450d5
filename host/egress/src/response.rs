//! Hands a response back, metered and with secrets taken out.

use std::sync::Arc;

use bytes::Bytes;
use futures::stream::try_unfold;
use http::{HeaderMap, HeaderValue, Response, header};
use http_body::Frame;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, StreamBody};

use crate::request::Meter;
use crate::{Egress, Error, Reply, sender};

/// The body of a request or of a response.
pub type Body = UnsyncBoxBody<Bytes, Error>;

impl Egress {
    pub(crate) fn relay(self: Arc<Self>, upstream: reqwest::Response) -> Result<Response<Body>, Error> {
        let (status, headers) = (upstream.status(), self.redacted(upstream.headers().clone())?);
        let redacting = self.grant.secrets().redactor().stream();
        let chunks = try_unfold(Some((self, upstream, redacting)), async |state| {
            let Some((egress, mut upstream, mut redacting)) = state else {
                return Ok(None);
            };
            while let Some(chunk) = upstream.chunk().await.map_err(sender::explain)? {
                egress.spend(Meter::Received, chunk.len() as u64)?;
                let cleared = redacting.push(&chunk);
                if !cleared.is_empty() {
                    return Ok(Some((Frame::data(Bytes::from(cleared)), Some((egress, upstream, redacting)))));
                }
            }
            let rest = redacting.finish();
            Ok::<_, Error>((!rest.is_empty()).then(|| (Frame::data(rest.into()), None)))
        });
        let mut response = Response::new(StreamBody::new(chunks).boxed_unsync());
        (*response.status_mut(), *response.headers_mut()) = (status, headers);
        Ok(response)
    }

    pub(crate) fn replay(self: Arc<Self>, Reply { status, headers, body }: Reply) -> Result<Response<Body>, Error> {
        let head = headers.into_iter().fold(Response::builder(), |head, (name, value)| head.header(name, value));
        let response = head.status(status).body(body).map_err(|_| Error::InvalidHeader)?;
        self.relay(response.into())
    }

    fn redacted(&self, mut headers: HeaderMap) -> Result<HeaderMap, Error> {
        let secrets = self.grant.secrets();
        if secrets.is_empty() {
            return Ok(headers);
        }
        // The sender has unpacked gzip, the only encoding that it asks for.
        if headers.get_all(header::CONTENT_ENCODING).iter().any(|encoding| encoding != "identity") {
            return Err(Error::UncheckedEncoding);
        }
        // Redaction changes the length.
        headers.remove(header::CONTENT_LENGTH);
        for value in headers.values_mut() {
            *value = HeaderValue::from_bytes(&secrets.redactor().bytes(value.as_bytes().to_vec()))
                .map_err(|_| Error::InvalidHeader)?;
        }
        Ok(headers)
    }
}
