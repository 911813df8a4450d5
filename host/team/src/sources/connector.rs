//! A source's calls of its connector. They run in the sandbox and are audited, like a model's.

use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::Value;
use skillcell_broker::{Broker, CallRequest, Content, Failure, Fence, Session, SessionOptions};
use skillcell_connectors::Staleness;
use skillcell_format::SkillName;
use skillcell_format::connector::{CURSOR, LIMITED_FOR, Paging, Place};
use skillcell_library::Connection;
use skillcell_policy::{Limit, Secret};
use tokio::sync::OnceCell;

use crate::config::SourceSettings;
use crate::{Error, Result};

/// The most items that are read of one list. A list that is longer fails, and is not cut in silence.
const MAX_ITEMS: usize = 20_000;
/// A wrong header must not silence a source for good. GitHub's limits are by the hour.
const MAX_PAUSE_SECONDS: i64 = 3600;
const PAGE_ITEMS: usize = 200;
/// The size of a page once a list has turned out to be too large. Every forge allows pages of this size.
const SMALL_PAGE_ITEMS: usize = 10;

/// A list, less what was too large to read.
#[derive(Default)]
pub(super) struct Readable {
    pub(super) items: Vec<Value>,
    /// Says what is missing, if anything is.
    pub(super) gap: Option<Error>,
}

pub(super) struct Connector {
    broker: Arc<Broker>,
    name: SkillName,
    session: Session,
    account: OnceCell<Value>,
    /// When the service's rate limit ends, with the error that reported it. Nothing is sent until then.
    limited: Mutex<Option<(Timestamp, String)>>,
}

impl Connector {
    pub(super) fn open(broker: &Arc<Broker>, settings: &SourceSettings, fence: Option<Arc<dyn Fence>>) -> Result<Self> {
        let kind = settings.kind.name();
        let name =
            settings.connector.clone().map_or_else(|| kind.parse(), Ok).map_err(skillcell_broker::Error::from)?;
        // A connector is granted no file, so any folder will do.
        let session =
            broker.session(&broker.home.state.join("team"), SessionOptions { fence, ..SessionOptions::default() })?;
        let own = Self { broker: broker.clone(), name, session, account: OnceCell::new(), limited: Mutex::default() };
        match broker.catalog.skill(&own.name)?.is_bundled() && own.connection()?.service.as_str() == kind {
            true => Ok(own),
            false => Err(Error::Config(format!("{} is not the bundled connector {kind}", own.name))),
        }
    }

    pub(super) fn connection(&self) -> Result<Connection> {
        let connection = self.broker.catalog.skill(&self.name)?.consent.connection;
        connection.ok_or_else(|| Error::Config(format!("{} is not a connector", self.name)))
    }

    pub(super) async fn token(&self) -> Result<Option<Secret>> {
        let skill = self.broker.catalog.skill(&self.name)?;
        let live = self.broker.connectors().live_credentials(&skill, Staleness::ByClock).await;
        Ok(live.map_err(skillcell_broker::Error::from)?.0.token)
    }

    /// Whose token it has.
    pub(super) async fn account(&self) -> Result<&Value> {
        self.account.get_or_try_init(|| self.call("whoami", serde_json::json!({}))).await
    }

    pub(super) async fn call(&self, tool: &str, arguments: Value) -> Result<Value> {
        if let Some((_, error)) = self.limited.lock().as_ref().filter(|(end, _)| *end > Timestamp::now()) {
            return Err(Error::Outside(error.clone()));
        }
        let request = CallRequest::new(self.name.clone(), tool, arguments);
        let report = self.broker.call(&self.session, &request, std::future::pending()).await?;
        match report.result.as_deref() {
            Ok([Content::Json(json)]) => serde_json::from_str(json).map_err(|error| Error::Outside(error.to_string())),
            Ok(_) => Ok(Value::Null),
            Err(Failure::Limit(limit @ (Limit::Memory(_) | Limit::Output(_) | Limit::Received(_)))) => {
                Err(Error::TooLarge(limit.to_string()))
            }
            Err(failure) => {
                let error = self.broker.explain(&self.name, tool, &report, failure);
                if let Some(end) = end_of_limit(failure) {
                    *self.limited.lock() = Some((end, error.clone()));
                }
                Err(Error::Outside(error))
            }
        }
    }

    /// All of a list's items.
    pub(super) async fn list(&self, tool: &str, mut arguments: Value) -> Result<Vec<Value>> {
        if self.paging(tool)?.is_some() {
            arguments["limit"] = PAGE_ITEMS.into();
        }
        let mut items = Vec::new();
        for _ in 0..MAX_ITEMS / PAGE_ITEMS {
            let mut page = self.call(tool, arguments.clone()).await?;
            items.append(page["items"].as_array_mut().unwrap_or(&mut Vec::new()));
            if page["more"] != true {
                return Ok(items);
            }
            arguments["cursor"] = page["cursor"].take();
        }
        Err(Error::Outside(format!("{} {tool} has more than {} items", self.name, items.len())))
    }

    /// The same for a list with numbered pages, less any item that is too large to read. Anyone can post such a one,
    /// and it must not hide the rest.
    pub(super) async fn list_readable(&self, tool: &str, arguments: Value) -> Result<Readable> {
        let gap = |what: &str, limit: &str| {
            let (name, config) = (&self.name, self.broker.home.config.display());
            Some(Error::TooLarge(format!("{what} of {name} {tool} was skipped: {limit}; see [limits] in {config}")))
        };
        let paging = match (self.list(tool, arguments.clone()).await, self.paging(tool)?) {
            (Err(Error::TooLarge(_)), Some(paging)) => paging,
            (Err(Error::TooLarge(limit)), None) => {
                return Ok(Readable { items: Vec::new(), gap: gap("a list", &limit) });
            }
            (whole, _) => return whole.map(|items| Readable { items, gap: None }),
        };
        // The items before `single_until` are on a small page that is still too large, and are read one by one.
        let (mut found, mut read, mut single_until) = (Readable::default(), 0, 0);
        while read < MAX_ITEMS {
            let (mut arguments, size) = (arguments.clone(), if read < single_until { 1 } else { SMALL_PAGE_ITEMS });
            let place = Place::of_page(&paging, size as u64, (read / size) as u64);
            (arguments["limit"], arguments[CURSOR]) = (size.into(), place.to_string().into());
            match self.call(tool, arguments).await {
                Err(Error::TooLarge(_)) if size > 1 => {
                    single_until = read + size;
                    continue;
                }
                Err(Error::TooLarge(limit)) => found.gap = gap("an item", &limit),
                Err(error) => return Err(error),
                Ok(mut page) => {
                    found.items.append(page["items"].as_array_mut().unwrap_or(&mut Vec::new()));
                    if page["more"] != true {
                        return Ok(found);
                    }
                }
            }
            read += size;
        }
        Err(Error::Outside(format!("{} {tool} has more than {MAX_ITEMS} items", self.name)))
    }

    fn paging(&self, tool: &str) -> Result<Option<Paging>> {
        Ok(self.broker.catalog.skill(&self.name)?.connector.and_then(|it| it.tools.get(tool)?.paging.clone()))
    }
}

fn end_of_limit(failure: &Failure) -> Option<Timestamp> {
    let Failure::Failed(words) = failure else { return None };
    let seconds: i64 = words.strip_prefix(LIMITED_FOR)?.split(' ').next()?.parse().ok()?;
    Timestamp::from_second(Timestamp::now().as_second() + seconds.min(MAX_PAUSE_SECONDS)).ok()
}
