//! The steps of one request: it is checked, shown to the hook, routed, and only then sent.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderValue, Request, Response, header};
use http_body_util::BodyExt;
use parking_lot::Mutex;
use skillcell_policy::{Effect, Grant, Limit, OVERRIDES};
use tracing::Span;
use url::Url;

use crate::{Body, Error, RequestHook, Sender, sender};

/// An amount of traffic that a call uses up.
#[derive(Clone, Copy)]
pub(crate) enum Meter {
    Requests,
    Sent,
    Received,
}

/// The way out for one call. All of the call's requests share its grant and its limits.
pub struct Egress {
    pub(crate) grant: Arc<Grant>,
    sender: Arc<Sender>,
    /// The connector's routes that may be taken only once, and have been.
    taken_routes: Mutex<BTreeSet<usize>>,
    used: Mutex<[u64; 3]>,
}

impl Egress {
    /// A way out that has sent nothing yet.
    pub fn new(grant: Arc<Grant>, sender: Arc<Sender>) -> Arc<Self> {
        Arc::new(Self { grant, sender, taken_routes: Mutex::default(), used: Mutex::default() })
    }

    /// Sends a request, if the grant and `hook` allow it. `patience` is how long the response may take to begin.
    #[tracing::instrument(name = "request", skip_all, fields(to, status))]
    pub async fn send(
        self: Arc<Self>,
        request: Request<Body>,
        patience: Option<Duration>,
        hook: &dyn RequestHook,
    ) -> Result<Response<Body>, Error> {
        let (mut head, body) = request.into_parts();
        let (grant, method) = (&*self.grant, head.method.as_str());
        // This one normalised URL is what is checked, shown and sent.
        let mut url = Url::parse(&head.uri.to_string()).map_err(|_| Error::InvalidUrl)?;
        // The path and the query are left out of the log, since they carry a task's data.
        let origin = format!("{method} {}", url.origin().ascii_serialization());
        Span::current().record("to", grant.secrets().redactor().text(origin));
        // No look-up yet: a name can carry data, so it waits for the hook.
        grant.route(method, &url, |_| async { Ok(Vec::new()) }).await?;
        self.spend(Meter::Requests, 1)?;
        let mut body = self.collect(body).await?;
        let (mut target, mut search, mut is_conditional) = (url.clone(), grant.is_to_provider(method, &url), false);
        if let Some(admitted) = grant.admit(method, &url, &body)? {
            if admitted.once.is_some_and(|route| !self.taken_routes.lock().insert(route)) {
                let rule = "a call sends such a write only once";
                return Err(grant.deny(format!("{method} to {url} again"), rule, None).into());
            }
            let header = |(name, value): (String, String)| Some((name.parse().ok()?, value.parse().ok()?));
            head.headers =
                admitted.headers.into_iter().map(header).collect::<Option<_>>().ok_or(Error::InvalidHeader)?;
            (url, body) = (admitted.request.url, admitted.request.body.into());
            (target, search, is_conditional) = (admitted.credentialed, admitted.is_search, admitted.is_conditional);
        }

        let effect =
            Effect::Request { method: method.to_owned(), url: url.clone(), body_bytes: body.len() as u64, search };
        let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
        let shown: Vec<_> = head.headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect();
        let header_bytes: usize = shown.iter().map(|(name, value)| name.len() + value.len()).sum();
        self.spend(Meter::Sent, (url.as_str().len() + header_bytes) as u64)?;
        if let Some(reply) = hook.before(&effect, &shown, &body).await? {
            hook.after(&effect);
            return self.replay(reply);
        }
        let client = self.sender.client(grant, method, &url).await?;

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
                *value = HeaderValue::from_bytes(&revealed).map_err(|_| Error::InvalidHeader)?;
                value.set_sensitive(true);
            }
        }
        let request =
            client.request(head.method, grant.secrets().reveal_in_url(&target)).headers(head.headers).body(body);
        let mut request = request.build().map_err(sender::explain)?;
        let condition = is_conditional.then(|| self.sender.kept.condition(&mut request));
        hook.after(&effect);
        let response = tokio::time::timeout(patience.unwrap_or(Duration::MAX), client.execute(request));
        let response = response.await.map_err(|_| Error::TimedOut)?.map_err(sender::explain)?;
        Span::current().record("status", response.status().as_u16());
        let response = match condition {
            Some(condition) => self.sender.kept.settle(condition, response).await?,
            None => response,
        };
        self.relay(response)
    }

    async fn collect(&self, mut body: Body) -> Result<Bytes, Error> {
        let mut bytes = Vec::new();
        while let Some(frame) = body.frame().await {
            if let Some(chunk) = frame?.data_ref() {
                self.spend(Meter::Sent, chunk.len() as u64)?;
                bytes.extend(chunk);
            }
        }
        Ok(bytes.into())
    }

    pub(crate) fn spend(&self, meter: Meter, amount: u64) -> Result<(), Limit> {
        let limits = self.grant.limits();
        let (most, limit) = match meter {
            Meter::Requests => (limits.requests, Limit::Requests(limits.requests)),
            Meter::Sent => (limits.sent.0, Limit::Sent(limits.sent)),
            Meter::Received => (limits.received.0, Limit::Received(limits.received)),
        };
        let used = &mut self.used.lock()[meter as usize];
        *used = used.checked_add(amount).filter(|&total| total <= most).ok_or(limit)?;
        Ok(())
    }
}
