//! Sends one request, and again if that is safe and may help.

use std::time::Duration;

use skillcell_connector::{OCCURRENCE, Returns, Tool};
use skillcell_sdk::serde_json::{self, Value};
use skillcell_sdk::{Result, http};

use crate::{Arguments, Call, failure};

const SAFE_TO_REPEAT: &str = "\n  it may have taken effect; a call with the same arguments will not do it twice";
const RETRIES: u32 = 3;
/// Over a whole call, which leaves most of its time-out for the work.
const MOST_WAITING: Duration = Duration::from_secs(30);

pub(crate) struct Reply {
    pub(crate) response: http::Response,
    /// Null if the body is not JSON.
    pub(crate) json: Value,
    /// Whether it is the stored reply to an earlier call with the same idempotency key.
    pub(crate) is_replay: bool,
}

impl Call {
    /// The `occurrence` with which the same arguments make a new write.
    pub(crate) fn next_occurrence(&self) -> i64 {
        self.job.arguments.get(OCCURRENCE).and_then(Value::as_i64).unwrap_or(1).saturating_add(1)
    }

    pub(crate) fn send(&self, tool: &Tool, arguments: &Arguments) -> Result<Reply> {
        let definition = &self.job.definition;
        let route = definition.route(tool, &self.job.base_url);
        let (request, may_repeat) = (route.request(arguments)?, route.is_read() || route.is_idempotent);
        let mut tries = 0;
        loop {
            let sent =
                http::request(&route.method, request.url.as_str()).body(request.body.clone()).follow_redirects(false);
            let doubt = match may_repeat {
                true if tool.once => SAFE_TO_REPEAT,
                true => "",
                false => "\n  this write was not sent again; it may have taken effect",
            };
            let response = sent.send().map_err(|error| format!("{error}{doubt}"))?;
            let is_file = tool.returns != Returns::Json && tool.item.is_none() && response.status < 300;
            let json = if is_file { Ok(Value::Null) } else { serde_json::from_slice(&response.body) };
            let is_garbled = json.is_err() && !response.body.trim_ascii().is_empty();
            let idempotency = definition.idempotency.as_ref().filter(|_| tool.once);
            let is_replay = idempotency.is_some_and(|own| own.replayed.find(&response.headers).is_some());
            let reply = Reply { response, json: json.unwrap_or_default(), is_replay };
            let Some(failure) = failure::of(definition, tool, &reply) else {
                // A sign-in page in front of the service answers 200 too.
                if is_garbled && (route.is_read() || reply.response.body.trim_ascii().starts_with(b"<")) {
                    return Err(
                        format!("{} did not answer with JSON; is that the API's base URL?", self.job.base_url).into()
                    );
                }
                return Ok(reply);
            };
            if is_replay {
                return Err(format!(
                    "{}\n  that is the stored answer to an earlier request with the same arguments; make sure that it \
                     had no effect, and then try anew with `{OCCURRENCE}` set to {}",
                    failure.words,
                    self.next_occurrence()
                )
                .into());
            }
            if idempotency.is_some_and(|own| own.conflict.iter().any(|word| reply.response.text().contains(word))) {
                return Err(format!(
                    "{}\n  an earlier call asked for the same write, so this one was not carried out; check whether \
                     that one took effect, and only to do it a second time set `{OCCURRENCE}` to {}",
                    failure.words,
                    self.next_occurrence()
                )
                .into());
            }
            let wait = failure.wait.unwrap_or(Duration::from_secs(1 << tries));
            let waited = self.waited.get().saturating_add(wait);
            if (failure.is_passing || reply.response.status >= 500) && !may_repeat {
                let doubt = if reply.response.status >= 500 { "; it may have taken effect" } else { "" };
                return Err(format!("{}\n  this write was not sent again{doubt}", failure.words).into());
            }
            if !failure.is_passing || tries == RETRIES || waited > MOST_WAITING {
                return Err((failure.words + if reply.response.status >= 500 { doubt } else { "" }).into());
            }
            self.waited.set(waited);
            std::thread::sleep(wait);
            tries += 1;
        }
    }
}
