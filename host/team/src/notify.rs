//! Tells the person to look. A notice says what kind of thing happened and no more, since others carry it.

use std::sync::Arc;

use serde_json::json;
use skillcell_egress::ambient_post;
use url::Url;

use crate::{Error, Result, ServeSettings};

#[derive(Clone, Copy)]
pub(crate) enum Notice {
    ApprovalWaiting,
    TaskEnded,
}

pub(crate) struct Notifier {
    webhook: Option<Url>,
    ntfy: Option<Url>,
    authorization: Option<String>,
    page: Option<Url>,
}

impl Notifier {
    pub(crate) fn new(settings: &ServeSettings) -> Result<Arc<Self>> {
        let ServeSettings { webhook, ntfy, ntfy_token_env, urls, .. } = settings.clone();
        if webhook.iter().chain(&ntfy).any(|url| !matches!(url.scheme(), "http" | "https")) {
            return Err(Error::Config(
                "`webhook` and `ntfy` under [serve] must start with https:// or http://".to_owned(),
            ));
        }
        let bearer = |name: String| {
            let token = std::env::var(&name).map_err(|_| Error::Config(format!("set {name} to your ntfy token")));
            token.map(|token| format!("Bearer {}", token.trim()))
        };
        let authorization = ntfy_token_env.map(bearer).transpose()?;
        Ok(Arc::new(Self { webhook, ntfy, authorization, page: urls.into_iter().next() }))
    }

    /// Returns at once: no task waits for a notice.
    pub(crate) fn send(self: &Arc<Self>, notice: Notice) {
        let own = self.clone();
        let (event, text, priority) = match notice {
            Notice::ApprovalWaiting => ("approval_waiting", "An approval is waiting.", "high"),
            Notice::TaskEnded => ("task_ended", "A task has ended.", "default"),
        };
        tokio::spawn(async move {
            let mut headers = vec![("title", "Skillcell"), ("priority", priority)];
            headers.extend(own.page.as_ref().map(|page| ("click", page.as_str())));
            headers.extend(own.authorization.as_deref().map(|value| ("authorization", value)));
            let object = json!({"event": event, "text": text}).to_string();
            tokio::join!(
                own.post("webhook", own.webhook.as_ref(), &[("content-type", "application/json")], &object),
                own.post("ntfy", own.ntfy.as_ref(), &headers, text)
            );
        });
    }

    async fn post(&self, setting: &str, url: Option<&Url>, headers: &[(&str, &str)], body: &str) {
        let Some(url) = url else {
            return;
        };
        let cause = match ambient_post(url, headers, body.into()).await {
            Ok(reply) if reply.status < 300 => return,
            Ok(reply) => format!("it answered {}", reply.status),
            Err(cause) => cause.to_string(),
        };
        tracing::warn!("a notice did not reach `{setting}` under [serve]: {cause}");
    }
}
