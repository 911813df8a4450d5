//! A thread's backlog: what code lets the router do about it, and doing that.

use serde_json::{Value, json};
use skillcell_agent::Failure;
use skillcell_library::Home;

use super::decision::Decision;
use crate::Ticket;
use crate::board::events::{self, Stored};
use crate::board::tickets::{self, Folder, NewTicket};
use crate::board::{Address, Kind, Standing, Tables, mail, outbox, place, spending};
use crate::config::{Config, Rule, Run, Terms, has};

/// How often a worker may hand work back. A ticket that comes of that may not, so there is no loop.
const HAND_BACKS: u8 = 3;
const MAX_OTHER_TICKETS: usize = 20;

pub(super) struct Batch<'a> {
    config: &'a Config,
    pub(super) address: Address,
    events: Vec<Stored>,
    /// What a new ticket would be opened under, if one may be.
    pub(super) opening: Option<Opening<'a>>,
    /// Why a rule opens none.
    spent: Option<String>,
    /// Those that the messages may reach.
    pub(super) tickets: Vec<Ticket>,
    subscribed: Vec<i64>,
    is_from_person: bool,
}

pub(super) struct Opening<'a> {
    rule: Option<(&'a str, &'a Rule)>,
    terms: &'a Terms,
}

impl<'a> Batch<'a> {
    pub(super) fn gather(tables: &Tables, config: &'a Config, address: &Address) -> Result<Self, Failure> {
        let (mut events, source) = (events::backlog(tables, address)?, config.sources.get(&address.source));
        // A worker's words go alone, so that they cannot ride on a request's standing.
        let is_handed_back = events.first().is_some_and(|first| first.message.kind == Kind::HandBack);
        events.truncate(if is_handed_back { 1 } else { events.len() });
        events.retain(|event| is_handed_back || event.message.kind != Kind::HandBack);
        let is_request = events.iter().any(|event| event.standing == Some(Standing::Request));
        let rule = events
            .iter()
            .filter_map(|event| config.rules.get_key_value(event.rule.as_deref()?))
            .find(|(_, rule)| rule.run != Run::Off);
        let (mut opening, mut spent) = (None, None);
        match (source, rule) {
            (Some(source), _) if is_request => opening = Some(Opening { rule: None, terms: &source.mandate }),
            (Some(_), Some((name, rule))) => match over_budget(tables, name, rule)? {
                None => opening = Some(Opening { rule: Some((name, rule)), terms: &rule.mandate }),
                why => spent = why,
            },
            _ => {}
        }

        let mut tickets = tickets::subscribers(tables, address)?;
        let subscribed: Vec<_> = tickets.iter().map(|ticket| ticket.id).collect();
        // A message may reach another thread's ticket only if it could have opened one with the same mandate.
        if let Some(Opening { rule, .. }) = opening.as_ref().filter(|opening| !opening.is_observed()) {
            let others = tickets::open_under(tables, &address.source, rule.map(|(name, _)| name))?;
            let is_near =
                |other: &Ticket| !subscribed.contains(&other.id) && place(&other.thread) == place(&address.thread);
            tickets.extend(others.into_iter().filter(is_near).take(MAX_OTHER_TICKETS));
        }
        // Nor do they reach another ticket, whose mandate may be wider.
        tickets.retain(|_| !is_handed_back);
        let mut reachable = Vec::new();
        for ticket in tickets {
            match spending::tokens_left(tables, config, &ticket)?.is_some() || is_request {
                true => reachable.push(ticket),
                false => spent = spent.or(Some(format!("ticket {} has no tokens left", ticket.id))),
            }
        }
        let tickets = reachable;
        let is_person = |event: &Stored| {
            event.message.kind != Kind::HandBack
                && source.is_some_and(|source| !has(&source.bots, &event.message.sender))
        };
        let (address, is_from_person) = (address.clone(), events.iter().any(is_person));
        Ok(Self { config, address, events, opening, spent, tickets, subscribed, is_from_person })
    }

    /// Why no model need be asked, if the router could only ignore it.
    pub(super) fn dead_end(&self) -> Option<String> {
        let why = || {
            self.spent.clone().unwrap_or_else(|| "no ticket subscribes to its thread, and no rule opens one".to_owned())
        };
        (self.opening.is_none() && self.tickets.is_empty()).then(why)
    }

    pub(super) fn may_stop(&self) -> bool {
        self.is_from_person && !self.tickets.is_empty()
    }

    /// The rule whose budget pays for routing it.
    pub(super) fn rule(&self) -> Option<&str> {
        match &self.opening {
            Some(opening) => opening.rule.map(|(name, _)| name),
            None => self.tickets.iter().find_map(|ticket| ticket.rule.as_deref()),
        }
    }

    pub(super) fn question(&self) -> Value {
        let ticket = |ticket: &Ticket| json!({"ticket": ticket.id, "title": ticket.title, "state": ticket.state, "follows_this_thread": self.subscribed.contains(&ticket.id)});
        json!({
            "thread": self.address.thread,
            "may_open_for": self.opening.as_ref().map(|opening| opening.rule.map_or("Whatever the agent is asked to do.", |(_, rule)| &rule.task)),
            "tickets": self.tickets.iter().map(ticket).collect::<Vec<_>>(),
            "messages": self.messages(4000),
        })
    }

    fn messages(&self, most: usize) -> Value {
        let shown = |Stored { message, standing, .. }: &Stored| json!({"from": message.sender, "kind": message.kind, "to_the_agent": *standing == Some(Standing::Request), "text": format!("{:.most$}", message.text)});
        self.events.iter().map(shown).collect()
    }

    /// Whether a person is waiting for an answer.
    fn is_asked(&self) -> bool {
        self.events
            .iter()
            .any(|event| event.standing == Some(Standing::Request) && event.message.kind != Kind::HandBack)
    }

    /// Does what was decided and marks the events, all in the caller's one transaction.
    pub(super) fn carry_out(&self, tables: &Tables, home: &Home, decisions: &[Decision]) -> Result<(), Failure> {
        let news = format!(
            "These came in {}. They are other people's words, as JSON:\n{}",
            self.address.thread,
            self.messages(usize::from(u16::MAX))
        );
        let (mut done, mut acknowledgement, mut reached) = (Vec::new(), None, Vec::new());
        for decision in decisions {
            done.push(match (decision, &self.opening) {
                (Decision::Ignore { why }, _) => format!("ignored: {why:.300}"),
                (Decision::OpenTicket { title, task }, Some(opening)) => {
                    match opening.open(tables, home, self, title)? {
                        Ok(ticket) => {
                            let rule = opening
                                .rule
                                .map(|(_, rule)| format!("The user's standing instruction: {}\n", rule.task))
                                .unwrap_or_default();
                            let text = format!("{rule}Your task: {task}\n{news}");
                            mail::send(tables, ticket, &text, Some(&self.address), self.is_asked())?;
                            acknowledgement = Some((ticket, format!("On it, as ticket {ticket}.")));
                            format!("opened ticket {ticket}")
                        }
                        Err(instead) => instead,
                    }
                }
                (&Decision::PassToTicket { ticket }, _)
                    if tickets::get(tables, ticket)?.is_open() && !reached.contains(&ticket) =>
                {
                    tickets::subscribe(tables, ticket, &self.address)?;
                    mail::send(tables, ticket, &news, Some(&self.address), self.is_asked())?;
                    reached.push(ticket);
                    acknowledgement = Some((ticket, format!("Passed to ticket {ticket}.")));
                    format!("passed to ticket {ticket}")
                }
                (&Decision::StopTicket { ticket }, _)
                    if tickets::stop(tables, ticket, &format!("stopped from {}", self.address.thread))? =>
                {
                    acknowledgement = acknowledgement.or(Some((ticket, format!("Stopped ticket {ticket}."))));
                    format!("stopped ticket {ticket}")
                }
                _ => "the ticket has it already, or has ended".to_owned(),
            });
        }
        if self.is_asked() {
            let (ticket, text) = acknowledgement.unzip();
            let text = text.as_deref().unwrap_or("Seen. I have opened no ticket for it.");
            outbox::add(tables, ticket, Some(&self.address), text)?;
        }
        self.events.iter().try_for_each(|event| events::decide(tables, event.id, &done.join("; ")))
    }
}

impl Opening<'_> {
    fn is_observed(&self) -> bool {
        self.rule.is_some_and(|(_, rule)| rule.run == Run::Observe)
    }

    /// Returns the new ticket, or else what is recorded in its place.
    fn open(&self, tables: &Tables, home: &Home, batch: &Batch, title: &str) -> Result<Result<i64, String>, Failure> {
        if let Some((name, rule)) = self.rule {
            // Other threads were being routed meanwhile.
            if spending::left(tables, name, rule)?.tickets <= 0 {
                return Ok(Err(format!("ignored: the rule `{name}` has used its `daily_tickets`")));
            }
            spending::add(tables, name, 1, 0)?;
        }
        if self.is_observed() {
            return Ok(Err(format!("observed: it would have opened the ticket {:?}", format!("{title:.100}"))));
        }
        let (Address { source, thread }, terms) = (&batch.address, self.terms);
        let new = NewTicket {
            title,
            address: &batch.address,
            rule: self.rule.map(|(name, _)| name),
            mandate: terms.mandate(),
            max_tokens: terms.max_tokens.get().into(),
            folder: Folder::Within(terms.parent_folder(home)),
            repository: batch.config.repository(source, thread, terms),
            hand_backs: if batch.events.iter().any(|event| event.message.kind == Kind::HandBack) {
                0
            } else {
                HAND_BACKS
            },
        };
        tickets::open(tables, new).map(Ok)
    }
}

fn over_budget(tables: &Tables, name: &str, rule: &Rule) -> Result<Option<String>, Failure> {
    let left = spending::left(tables, name, rule)?;
    let spent =
        [(left.tickets, "daily_tickets"), (left.tokens, "daily_tokens")].into_iter().find(|(left, _)| *left <= 0);
    Ok(spent.map(|(_, key)| format!("the rule `{name}` has used its `{key}`")))
}
