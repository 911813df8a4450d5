//! `skillcell tickets`.

use anyhow::Result;
use clap::Args;
use skillcell_broker::Broker;
use skillcell_team::{Board, Heard, Ticket};

use crate::terminal::{self, one_line};

#[derive(Args)]
#[command(after_help = "Examples:\n  skillcell tickets\n  skillcell tickets --events\n  skillcell tickets --stop 3")]
pub struct Tickets {
    /// List the events instead, with why each was admitted or ignored
    #[arg(long)]
    events: bool,
    /// How many, the newest first
    #[arg(long, value_name = "N", default_value_t = 100)]
    limit: u32,
    /// Stop this ticket for good
    #[arg(long, value_name = "ID", conflicts_with_all = ["events", "limit", "json"])]
    stop: Option<i64>,
    /// The pool's, and not this machine's own
    #[arg(long)]
    pool: bool,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

impl Tickets {
    pub fn run(self, broker: &Broker) -> Result<u8> {
        super::with_board(broker, self.pool, |board| self.run_on(board)).map(|()| 0)
    }

    fn run_on(&self, board: &Board) -> Result<()> {
        let limit = self.limit.try_into()?;
        match (self.stop, self.events, self.json) {
            (Some(id), ..) => {
                board.stop(id)?;
                say!("stopped ticket {id}");
            }
            (_, true, true) => terminal::write_json(&board.events(limit)?)?,
            (_, true, false) => board.events(limit)?.iter().for_each(show_event),
            (_, false, true) => terminal::write_json(&board.tickets(limit)?)?,
            (_, false, false) => board.tickets(limit)?.iter().for_each(show_ticket),
        }
        Ok(())
    }
}

fn show_ticket(Ticket { id, status, source, thread, title, session, rule, tokens, pull, note, machine, .. }: &Ticket) {
    say!("{id}  {status:7}  {source} {}  {}", one_line(thread, 100), one_line(title, 100));
    let rule = rule.as_ref().map(|rule| format!(", rule {}", one_line(rule, 100))).unwrap_or_default();
    let machine = machine.as_ref().map(|id| format!(", on the machine {}", one_line(id, 64))).unwrap_or_default();
    say!("   session {}{rule}, {tokens} tokens{machine}", one_line(session, 64));
    pull.iter().chain(note).for_each(|line| say!("   {}", one_line(line, 200)));
}

fn show_event(Heard { time, source, thread, sender, kind, text, admitted, why, decision, .. }: &Heard) {
    say!(
        "{time:.19}Z  {source} {}  {kind} from {}: {}",
        one_line(thread, 100),
        one_line(sender, 50),
        one_line(text, 60)
    );
    let why = one_line(why.as_deref().unwrap_or_default(), 200);
    match admitted {
        None => say!("   waits for admission"),
        Some(false) => say!("   ignored: {why}"),
        Some(true) => {
            say!("   admitted: {why}\n   {}", one_line(decision.as_deref().unwrap_or("waits for the router"), 200))
        }
    }
}
