//! The outside of one case: it gives the recorded replies, and notes what is read and printed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use parking_lot::{Mutex, MutexGuard};
use skillcell_broker::{Channel, Console, StandIn};
use skillcell_egress::Reply;
use skillcell_format::{Package, wildcard_matches};
use skillcell_policy::Effect;

use super::file::Exchange;

pub(super) struct Recording(Mutex<Noted>);

#[derive(Default)]
pub(super) struct Noted {
    /// Each answers one request.
    waiting: Vec<Waiting>,
    unanswered: Vec<String>,
    pub(super) looked_at: BTreeSet<PathBuf>,
    /// A script's standard output and standard error.
    pub(super) printed: [Vec<u8>; 2],
}

struct Waiting {
    request: String,
    sends: String,
    reply: Reply,
}

impl Recording {
    pub(super) fn of(exchanges: &[Exchange], package: &Package) -> Self {
        let waiting = exchanges.iter().map(|exchange| Waiting {
            request: exchange.request.clone(),
            sends: exchange.sends.clone(),
            reply: Reply {
                status: exchange.status.unwrap_or(200),
                headers: exchange.headers.clone().into_iter().collect(),
                body: exchange.body.as_ref().map(|body| body.bytes(package).to_vec()).unwrap_or_default(),
            },
        });
        Self(Mutex::new(Noted { waiting: waiting.collect(), ..Noted::default() }))
    }

    pub(super) fn noted(&self) -> MutexGuard<'_, Noted> {
        self.0.lock()
    }
}

impl Noted {
    /// The requests that had no reply, and the replies that had no request.
    pub(super) fn problems(&self) -> impl Iterator<Item = String> {
        let unanswered = self.unanswered.iter().map(|request| format!("no reply is recorded for {request}"));
        unanswered.chain(self.waiting.iter().map(|Waiting { request, sends, .. }| match sends.as_str() {
            "" => format!("it never sent {request}"),
            _ => format!("it never sent {request} with {sends:?} in its body"),
        }))
    }
}

impl StandIn for Recording {
    fn reply(&self, request: &Effect, body: &[u8]) -> Reply {
        let (request, body) = (super::judge::effect_line(request, Path::new("/")), String::from_utf8_lossy(body));
        let mut noted = self.noted();
        let fits = |own: &Waiting| {
            wildcard_matches(own.request.as_bytes(), request.as_bytes()) && body.contains(own.sends.as_str())
        };
        if let Some(index) = noted.waiting.iter().position(fits) {
            return noted.waiting.remove(index).reply;
        }
        noted.unanswered.push(if body.is_empty() { request } else { format!("{request} with the body {body:.300}") });
        Reply { status: 501, headers: Vec::new(), body: b"no reply is recorded for this request".to_vec() }
    }

    fn looked_at(&self, path: &Path) {
        self.noted().looked_at.insert(path.to_owned());
    }
}

impl Console for Recording {
    fn write(&self, channel: Channel, bytes: &[u8]) -> bool {
        self.noted().printed[channel as usize].extend(bytes);
        true
    }

    fn drops_colours(&self, _: Channel) -> bool {
        false
    }
}
