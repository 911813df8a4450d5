//! What each rule has spent in the last 24 hours.

use std::num::NonZeroU64;

use rusqlite::params;
use skillcell_agent::Failure;

use super::tables::{Tables, now};
use crate::Ticket;
use crate::config::{Config, Rule};

const DAY_MILLIS: i64 = 24 * 3600 * 1000;

/// What a rule's daily budget still has.
pub(crate) struct Left {
    pub(crate) tickets: i64,
    pub(crate) tokens: i64,
}

pub(crate) fn add(tables: &Tables, rule: &str, tickets: u8, tokens: u64) -> Result<(), Failure> {
    tables.run("DELETE FROM spending WHERE rule = ? AND time < ?", params![rule, now() - DAY_MILLIS])?;
    tables.run("INSERT INTO spending VALUES (?, ?, ?, ?)", params![rule, now(), tickets, i64::try_from(tokens)?])
}

pub(crate) fn left(tables: &Tables, name: &str, rule: &Rule) -> Result<Left, Failure> {
    let query =
        "SELECT ? - ifnull(sum(tickets), 0), ? - ifnull(sum(tokens), 0) FROM spending WHERE rule = ? AND time >= ?";
    let values = params![rule.daily_tickets, rule.daily_tokens, name, now() - DAY_MILLIS];
    tables.row(query, values).map(|(tickets, tokens)| Left { tickets, tokens })
}

/// What a ticket's own budget and its rule's still allow, unless that is nothing.
pub(crate) fn tokens_left(tables: &Tables, config: &Config, ticket: &Ticket) -> Result<Option<NonZeroU64>, Failure> {
    let rule = ticket.rule.as_ref().and_then(|name| config.rules.get_key_value(name));
    let daily = rule.map(|(name, rule)| left(tables, name, rule)).transpose()?;
    let tokens = (ticket.max_tokens - ticket.tokens).min(daily.map_or(i64::MAX, |left| left.tokens));
    Ok(u64::try_from(tokens).ok().and_then(NonZeroU64::new))
}
