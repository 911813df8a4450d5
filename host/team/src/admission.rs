//! Decides in code, before any model, whether an event may lead to anything.

use skillcell_agent::{Failure, StoreError};

use crate::board::events::{self, Stored};
use crate::board::{Board, Kind, Standing, Tables, outbox, tickets};
use crate::config::{Config, Rule, Run, has};

/// Gives each new event, of one source or else of all, its standing and the reason for that.
pub(crate) fn admit_new(board: &Board, config: &Config, source: Option<&str>) -> Result<(), StoreError> {
    if board.with(|tables| events::new(tables, source))?.is_empty() {
        return Ok(());
    }
    board.durably(|tables| events::new(tables, source)?.iter().try_for_each(|event| admit(tables, config, event)))
}

fn admit(tables: &Tables, config: &Config, Stored { id, address, message, .. }: &Stored) -> Result<(), Failure> {
    let stand = |standing, rule: Option<&str>, why: &str| events::admit(tables, *id, standing, rule, why);
    let ignore = |why: &str| stand(Standing::Ignored, None, why);
    let Some(source) = config.sources.get(&address.source) else {
        return ignore("its source is no longer in the config");
    };
    let (is_bot, sender) = (has(&source.bots, &message.sender), &message.sender);
    // A worker can post under that account, and must not be able to give orders.
    if message.is_own {
        return ignore("it comes from the agent's own account");
    }
    if !is_bot && !has(&source.senders, sender) {
        return ignore(&format!("{sender:.100} is not a listed sender"));
    }
    if message.addresses_agent && !is_bot {
        return stand(Standing::Request, None, "a listed sender addressed the agent");
    }
    if let Some(ticket) = tickets::subscribers(tables, address)?.first() {
        return stand(Standing::FollowUp, None, &format!("ticket {} subscribes to its thread", ticket.id));
    }
    if matches!(message.kind, Kind::Comment | Kind::Review) && outbox::is_pull_request_in_doubt(tables)? {
        // It may be about that very pull request, so it waits.
        return Ok(());
    }
    let matches = |rule: &Rule| {
        rule.source == address.source
            && rule.on.contains(&message.kind)
            && (rule.labels.is_empty() || message.labels.iter().any(|label| has(&rule.labels, label)))
    };
    let matching = config.rules.iter().filter(|(_, rule)| matches(rule)).min_by_key(|(_, rule)| rule.run == Run::Off);
    match matching {
        Some((name, rule)) if rule.run != Run::Off => {
            stand(Standing::Rule, Some(name), &format!("the rule `{name}` matches it"))
        }
        _ if !events::backlog(tables, address)?.is_empty() => {
            stand(Standing::FollowUp, None, "its thread waits for the router")
        }
        Some((name, _)) => ignore(&format!("the rule `{name}` is off")),
        None if is_bot => ignore("it comes from a bot, and no rule matches it"),
        None => ignore("it does not address the agent, and no rule matches it"),
    }
}
