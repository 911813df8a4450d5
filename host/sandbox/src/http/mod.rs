//! `wasi:http`: the one way out. Each request is checked, shown to the hook, routed, and only then sent.
//!
//! Redirects are not followed here. A guest that follows one makes a new request, checked like any other.

mod ambient;
mod bounds;
mod response;
mod sender;

use std::sync::Arc;
use std::time::Duration;

pub use ambient::ambient_post;
pub(crate) use bounds::bound_request_parts;
use bytes::Bytes;
use http::{HeaderValue, Request, Response, header};
use http_body_util::BodyExt;
pub(crate) use sender::Sender;
use skillcell_policy::{Denial, Effect, OVERRIDES, RouteError};
use url::Url;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpHooks};

use crate::Pending;
use crate::lock;
use crate::watch::{Meter, Watch};

type Done = Box<dyn Future<Output = Result<(), Error>> + Send>;

pub(crate) fn context() -> WasiHttpCtx {
    let mut context = WasiHttpCtx::new();
    context.set_field_size_limit(32 * 1024);
    context
}

#[derive(Clone)]
pub(crate) struct Outgoing {
    pub(crate) watch: Arc<Watch>,
    pub(crate) sender: Arc<Sender>,
}

impl WasiHttpHooks for Outgoing {
    fn set_host_header(&mut self) -> bool {
        false
    }

    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        64 * 1024
    }

    fn send_request(
        &mut self,
        request: Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Done,
    ) -> Box<dyn Future<Output = Result<(Response<WasiBody>, Done), Error>> + Send> {
        let outgoing = self.clone();
        let patience = options.and_then(|options| options.first_byte_timeout);
        Box::new(async move { Ok((outgoing.exchange(request, patience).await?, Box::new(async { Ok(()) }) as Done)) })
    }
}

impl Outgoing {
    async fn exchange(
        self,
        request: Request<WasiBody>,
        patience: Option<Duration>,
    ) -> Result<Response<WasiBody>, Error> {
        let (mut head, body) = request.into_parts();
        let (grant, method) = (&self.watch.grant, head.method.as_str());
        // This one normalised URL is what is checked, shown and sent.
        let mut url = Url::parse(&head.uri.to_string()).map_err(|_| Error::HttpRequestUriInvalid)?;
        // No look-up yet: a name can carry data, so it waits for the hook.
        grant.route(method, &url, |_| async { Ok(Vec::new()) }).await.map_err(|error| self.unrouted(error))?;
        self.spend(Meter::Requests, 1)?;
        let mut body = self.collect(body).await?;
        let (mut target, mut search) = (url.clone(), false);
        if let Some(admitted) = grant.admit(method, &url, &body).map_err(|denial| self.denied(denial))? {
            if admitted.once.is_some_and(|route| !lock(&self.watch.taken_routes).insert(route)) {
                let rule = "a call sends such a write only once";
                return Err(self.denied(grant.deny(format!("{method} to {url} again"), rule, None)));
            }
            let header = |(name, value): (String, String)| Some((name.parse().ok()?, value.parse().ok()?));
            head.headers =
                admitted.headers.into_iter().map(header).collect::<Option<_>>().ok_or(Error::HttpProtocolError)?;
            (url, body) = (admitted.request.url, admitted.request.body.into());
            (target, search) = (admitted.credentialed, admitted.is_search);
        }

        let effect =
            Effect::Request { method: method.to_owned(), url: url.clone(), body_bytes: body.len() as u64, search };
        let shown: Vec<_> = head
            .headers
            .iter()
            .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned()))
            .collect();
        self.spend(
            Meter::Sent,
            (url.as_str().len() + shown.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>()) as u64,
        )?;
        let pending = Pending { headers: &shown, body: &body, ..self.watch.pending(&effect) };
        self.watch.hook.before(pending).await.map_err(|denial| self.denied(denial))?;
        if let Some(reply) = self.watch.hook.reply(&effect, &body) {
            self.watch.hook.after(&effect);
            return self.replay(reply);
        }
        let client = self.sender.client(grant, method, &url).await.map_err(|error| self.unrouted(error))?;

        let headers = &mut head.headers;
        let unwanted: Vec<_> =
            headers.keys().filter(|name| OVERRIDES.contains(&&*name.as_str().replace('_', "-"))).cloned().collect();
        // The sender frames the body, and unpacks the response so that it can be metered and redacted.
        for name in unwanted.iter().chain(&[header::CONTENT_LENGTH, header::ACCEPT_ENCODING, header::TE]) {
            headers.remove(name);
        }
        if body.is_empty() && matches!(method, "POST" | "PUT" | "PATCH") {
            headers.insert(header::CONTENT_LENGTH, 0.into());
        }
        // Only now do secrets come in, so nothing before this point can show one.
        for (name, value) in headers.iter_mut() {
            if let Some(revealed) = grant.secrets().reveal_in_header(&url, name.as_str(), value.as_bytes()) {
                *value = HeaderValue::from_bytes(&revealed).map_err(|_| Error::HttpProtocolError)?;
                value.set_sensitive(true);
            }
        }
        let request =
            client.request(head.method, grant.secrets().reveal_in_url(&target)).headers(head.headers).body(body);
        self.watch.hook.after(&effect);
        let response = tokio::time::timeout(patience.unwrap_or(Duration::MAX), request.send());
        let response = response.await.map_err(|_| Error::HttpResponseTimeout)?.map_err(sender::explain)?;
        self.relay(response)
    }

    async fn collect(&self, mut body: WasiBody) -> Result<Bytes, Error> {
        let mut bytes = Vec::new();
        while let Some(frame) = body.frame().await {
            if let Some(chunk) = frame?.data_ref() {
                self.spend(Meter::Sent, chunk.len() as u64)?;
                bytes.extend(chunk);
            }
        }
        Ok(bytes.into())
    }

    fn spend(&self, meter: Meter, amount: u64) -> Result<(), Error> {
        self.watch.spend(meter, amount).map_err(|limit| Error::InternalError(Some(limit.to_string())))
    }

    fn denied(&self, denial: Denial) -> Error {
        self.watch.hook.denied(denial);
        Error::HttpRequestDenied
    }

    fn unrouted(&self, error: RouteError) -> Error {
        match error {
            RouteError::Denied(denial) => self.denied(denial),
            RouteError::Unresolved(error) => Error::DnsError { rcode: Some(error.to_string()), info_code: None },
        }
    }
}
