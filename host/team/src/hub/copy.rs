//! Keeps the hub's copy of a session up with its log.

use serde_json::json;
use skillcell_agent::Store;
use skillcell_format::sha256;
use skillcell_relay::{Append, Opened, ToHub, Uplink};
use tokio::task::block_in_place;

use crate::{Error, Result};

const PAGE_BYTES: usize = 256 << 10;
/// A hub must not be able to fill this machine's memory.
const MAX_DOWNLOAD_BYTES: usize = 256 << 20;

/// The hub's copy of one session, of which this machine is the writer.
pub struct SessionCopy {
    uplink: Uplink,
    store: Store,
    session: String,
    /// The fencing token, if the session is a pool's.
    lease: Option<i64>,
    kept: Opened,
    /// The session's state as the hub was last told it.
    state: &'static str,
}

impl SessionCopy {
    /// Opens the copy of a session of this machine's own. A copy that is of another log is replaced.
    pub async fn of_own(uplink: &Uplink, store: &Store, session: &str) -> Result<Self> {
        let copy = Self::open(uplink, store, session, None).await?;
        if copy.is_of_local_log()? {
            return Ok(copy);
        }
        uplink.ask::<()>(&ToHub::Forget(vec![session.to_owned()])).await?;
        Self::open(uplink, store, session, None).await
    }

    pub(crate) async fn open(uplink: &Uplink, store: &Store, session: &str, lease: Option<i64>) -> Result<Self> {
        let kept = uplink.ask(&ToHub::Open { session: session.to_owned(), lease }).await?;
        Ok(Self { uplink: uplink.clone(), store: store.clone(), session: session.to_owned(), lease, kept, state: "" })
    }

    /// Whether the copy, as it was opened, is the start of this machine's log. After a power cut it may not be.
    pub(crate) fn is_of_local_log(&self) -> Result<bool> {
        let Some(before) = self.kept.events.checked_sub(1) else { return Ok(true) };
        let local = self.store.page(&self.session, before, 1)?.pop();
        Ok(local.map(|(_, entry)| sha256(entry.as_bytes())) == self.kept.last)
    }

    /// Sends the events that the hub lacks, and the session's state.
    pub async fn flush(&mut self) -> Result<()> {
        if !self.send_all().await? {
            // A reply was lost, or the copy has been deleted.
            *self = Self::open(&self.uplink, &self.store, &self.session, self.lease).await?;
            if !self.is_of_local_log()? || !self.send_all().await? {
                return Err(Error::Conflict(format!("the hub has other events for the session {}", self.session)));
            }
        }
        Ok(())
    }

    /// Returns false if the hub's copy is not as this machine thought.
    async fn send_all(&mut self) -> Result<bool> {
        let Some(info) = block_in_place(|| self.store.find_session(&self.session))? else { return Ok(true) };
        while self.kept.events < info.events || self.state != info.state {
            let (key, after) = (self.kept.key, self.kept.events);
            let page = block_in_place(|| self.store.page(&self.session, after, PAGE_BYTES))?;
            let (last, entries) = (after + page.len() as u64, page.into_iter().map(|(_, entry)| entry).collect());
            if last == after && after < info.events {
                // The session has just been removed.
                break;
            }
            if !self.uplink.ask(&ToHub::Append(Append { key, after, entries, info: json!(info) })).await? {
                return Ok(false);
            }
            (self.kept.events, self.state) = (last, info.state);
        }
        Ok(true)
    }

    /// All of the copy's events, each as one line of JSON.
    pub(crate) async fn download(&self) -> Result<Vec<String>> {
        let (mut entries, mut bytes) = (Vec::new(), 0);
        while (entries.len() as u64) < self.kept.events {
            let page: Vec<String> =
                self.uplink.ask(&ToHub::Read { key: self.kept.key, after: entries.len() as u64 }).await?;
            bytes += page.iter().map(|entry| entry.len() + size_of::<String>()).sum::<usize>();
            if page.is_empty() || bytes > MAX_DOWNLOAD_BYTES {
                return Err(Error::Outside(
                    "the hub's copy of the session is cut short, or is over 256 MiB".to_owned(),
                ));
            }
            entries.extend(page);
        }
        Ok(entries)
    }
}
