//! `skillcell audit`.

use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::Result;
use clap::Args;
use clap::builder::PossibleValuesParser;
use skillcell_broker::Broker;
use skillcell_format::{SkillName, Span};
use skillcell_journal::{AuditEntry, AuditEvent};

use crate::terminal::{self, one_line};

#[derive(Args)]
#[command(after_help = "Exits with 1 if the chain is broken.\n\nExample:\n  skillcell audit --event denial --since 1d")]
pub struct Audit {
    /// Only this skill's entries
    #[arg(long, value_name = "NAME")]
    skill: Option<SkillName>,
    /// Only this session's entries
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this call's entries
    #[arg(long, value_name = "ID")]
    call: Option<String>,
    /// Only entries of this kind (repeatable)
    #[arg(long, value_name = "KIND", value_parser = PossibleValuesParser::new(AuditEvent::NAMES))]
    event: Vec<String>,
    /// Only entries this recent, such as 2h
    #[arg(long, value_name = "TIME")]
    since: Option<Span>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

impl Audit {
    pub fn run(self, broker: &Broker) -> Result<u8> {
        let earliest = self.since.map_or(UNIX_EPOCH, |span| SystemTime::now() - span.0);
        let mut for_json = Vec::new();
        let chain = broker.audit.read(|entry| {
            if self.wants(&entry) && entry.is_since(earliest) {
                if self.json { for_json.push(entry) } else { print(&entry) }
            }
        })?;
        if self.json {
            terminal::write_json(&for_json)?;
        }
        let path = broker.audit.path().display();
        chain
            .torn_lines
            .iter()
            .for_each(|line| note!("warning: {path}:{line}: this line was cut short, as by a crash or a full disk"));
        match chain.broken_at {
            Some(line) => {
                note!("error: {path}:{line}: the chain is broken: this line was changed, or one before it was removed")
            }
            None if chain.entries == 0 => note!("The log is empty."),
            None => note!("The chain of {} entries is intact. Its last hash is {}.", chain.entries, chain.head),
        }
        Ok(chain.broken_at.is_some().into())
    }

    fn wants(&self, entry: &AuditEntry) -> bool {
        self.skill.as_ref().is_none_or(|skill| skill.as_str() == entry.skill)
            && (self.session.is_none() || self.session == entry.session)
            && (self.call.is_none() || self.call == entry.call)
            && (self.event.is_empty() || self.event.iter().any(|name| name == entry.event.name()))
    }
}

fn print(entry: &AuditEntry) {
    let id = entry.call.as_deref().or(entry.session.as_deref()).unwrap_or("-");
    say!("{} {id:12} {:7} {} {}", entry.time, entry.event.name(), entry.skill, one_line(&entry.event.to_string(), 300));
}
