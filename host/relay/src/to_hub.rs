//! What a machine asks of its hub: to keep its sessions' events, and to coordinate its pool.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A machine's question.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToHub {
    /// Makes this link the one over which people reach the machine. The reply is [`Attached`].
    Attach {
        /// The machine's version of Skillcell.
        version: String,
        /// Whether the machine's config names a pool. If not, the machine leaves any that it was in.
        has_pool: bool,
    },
    /// Says how many approvals wait on the machine.
    Waiting(u32),
    /// Finds or makes the hub's copy of a session, and makes this machine its writer. The reply is [`Opened`].
    Open {
        /// The session's name.
        session: String,
        /// For a pool's session, the fencing token of its ticket's lease.
        lease: Option<i64>,
    },
    /// Adds events to a copy. The reply is false if the copy is gone, has another writer or has another length.
    Append(Append),
    /// Reads the next events of a copy that this machine has opened. The reply is a list of lines of JSON.
    Read {
        /// As [`Opened`] gave it.
        key: i64,
        /// The number of the last event that the machine has.
        after: u64,
    },
    /// Deletes the copies of these sessions of the machine's own.
    Forget(Vec<String>),
    /// Joins the pool with this id, or else the owner's pool of this name. The reply is a [`Membership`].
    Join(String),
    /// Takes the first of these leases that is free. The reply is a [`Taken`], or null.
    Take {
        /// The pool's id.
        pool: String,
        /// The leases, the most wanted first.
        wanted: Vec<Wanted>,
    },
    /// Extends the lease with this fencing token. The reply is false if the lease has been taken since.
    Renew(i64),
    /// Reads what has changed on a pool's board. The reply is [`Changes`].
    Changes {
        /// The pool's id.
        pool: String,
        /// The version that the machine has.
        after: i64,
    },
    /// Changes a pool's board. The reply is [`Committed`].
    Commit(Commit),
}

/// What the hub has of a machine that has just connected.
#[derive(Debug, Serialize, Deserialize)]
pub struct Attached {
    /// The hub wants no session that was last active before this time, in RFC 3339.
    pub since: String,
    /// The copies of the machine's own sessions.
    pub sessions: Vec<KeptSession>,
}

/// How far the hub's copy of a session goes.
#[derive(Debug, Serialize, Deserialize)]
pub struct KeptSession {
    /// The session's name.
    pub id: String,
    /// The number of its last event.
    pub events: u64,
    /// Its state, as it is listed.
    pub state: String,
}

/// The hub's copy of a session.
#[derive(Debug, Serialize, Deserialize)]
pub struct Opened {
    /// The number by which the copy is written and read.
    pub key: i64,
    /// The number of its last event.
    pub events: u64,
    /// The SHA-256 of that event's line, by which a machine sees whether its own log is the same one.
    pub last: Option<String>,
}

/// The next events of a session.
#[derive(Debug, Serialize, Deserialize)]
pub struct Append {
    /// As [`Opened`] gave it.
    pub key: i64,
    /// The number of the event that they follow.
    pub after: u64,
    /// One line of JSON for each event.
    pub entries: Vec<String>,
    /// The session as it is listed.
    pub info: Value,
}

/// A machine's place in a pool.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Membership {
    /// The pool's id.
    pub pool: String,
    /// How long a lease lasts if it is not renewed.
    pub lease_millis: u64,
    /// How long the hub keeps what people and agents said.
    pub keep_millis: u64,
}

/// A lease that a machine would take.
#[derive(Debug, Serialize, Deserialize)]
pub struct Wanted {
    /// What it is on, such as `ticket 7`.
    pub name: String,
    /// Whether it is wanted even if another machine held it last.
    pub may_take_over: bool,
}

/// A lease that a machine has taken.
#[derive(Debug, Serialize, Deserialize)]
pub struct Taken {
    /// What it is on.
    pub name: String,
    /// Its fencing token, which is higher than any before.
    pub token: i64,
}

/// A row of one of a board's tables.
#[derive(Debug, Serialize, Deserialize)]
pub struct BoardRow {
    /// The table's name.
    pub table: String,
    /// The row's number in it.
    pub id: i64,
    /// The row's values as a JSON array, unless it has been deleted.
    pub content: Option<String>,
}

/// Rows that have changed.
#[derive(Debug, Serialize, Deserialize)]
pub struct Changes {
    /// Each row as it is now.
    pub rows: Vec<BoardRow>,
    /// The version to ask from next.
    pub version: i64,
    /// Whether more rows follow. The board is only whole with all of them.
    pub has_more: bool,
}

/// A change to a board, which is made whole or not at all.
#[derive(Debug, Serialize, Deserialize)]
pub struct Commit {
    /// The pool's id.
    pub pool: String,
    /// The version that the change was worked out on.
    pub base: i64,
    /// The fencing token of the lease that the change needs, if it needs one.
    pub lease: Option<i64>,
    /// The rows as they will be.
    pub rows: Vec<BoardRow>,
}

/// What came of a [`Commit`].
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Committed {
    /// It was made.
    Done,
    /// The board has changed since, so it must be worked out again.
    Stale,
    /// Its lease has been taken by another worker.
    Fenced,
}
