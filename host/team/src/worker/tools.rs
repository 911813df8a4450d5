//! What a worker is told of its place, and the two tools with which it speaks.

use std::sync::Arc;

use serde_json::json;
use skillcell_agent::{Call, Failure, Returned};
use skillcell_format::ToolSpec;
use skillcell_policy::Redactor;
use skillcell_session::TicketTools;

use crate::board::{Kind, Message, SCHEDULE, Standing, Tables, TicketChange, events, tickets};
use crate::{Board, Ticket};

pub(super) const REPORT: &str = skillcell_agent::REPORT_TOOL;
const HAND_BACK: &str = "hand_back";

/// `report` and `hand_back`. Each changes the board when it is called.
pub(super) struct WorkerTools {
    pub(super) board: Board,
    pub(super) ticket: Ticket,
    pub(super) redactor: Arc<Redactor>,
}

impl TicketTools for WorkerTools {
    fn specs(&self) -> Vec<ToolSpec> {
        let report = "Has this posted in the thread when you end: a result worth reading, or a decision that you need. A later report replaces it.";
        let hand_back = "Gives work that is outside this ticket back to the router, which may open another.";
        let schema = json!({"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]});
        let spec = |(name, description, _)| ToolSpec::new(name, description, schema.clone());
        let all = [
            (REPORT, report, self.ticket.source != SCHEDULE),
            (HAND_BACK, hand_back, self.ticket.work.hand_backs_left > 0),
        ];
        all.into_iter().filter(|(.., is_offered)| *is_offered).map(spec).collect()
    }

    fn call(&self, Call { id, name, arguments, .. }: &Call) -> Option<Returned> {
        self.specs().iter().find(|spec| spec.name == *name)?;
        let Some(text) = arguments["text"].as_str().map(|text| self.redactor.text(text.to_owned())) else {
            return Some(Err("wrong arguments: `text` must be a string").into());
        };
        let is_done = self.board.patiently(|tables| match name.as_str() {
            REPORT => TicketChange::Report((!text.trim().is_empty()).then_some(&text)).apply(tables, self.ticket.id),
            _ => hand_back(tables, &self.ticket, id, text.clone()),
        });
        let words = |is_done| if is_done { "Noted." } else { "Nothing was done: this ticket can hand back no more." };
        Some(is_done.map(|is_done| words(is_done).to_owned()).into())
    }

    fn report(&self) -> Option<String> {
        self.board.patiently(|tables| tickets::get(tables, self.ticket.id)).ok()?.work.report
    }
}

/// The work gets the standing that the ticket itself came from, so it can lead to no wider a mandate.
fn hand_back(tables: &Tables, ticket: &Ticket, call: &str, text: String) -> Result<bool, Failure> {
    if tickets::get(tables, ticket.id)?.work.hand_backs_left == 0 {
        return Ok(false);
    }
    // The key holds the call's name, so a call that is made again after a restart adds nothing.
    let (key, thread) = (format!("{} {call}", ticket.session), ticket.thread.clone());
    let message = Message { key, thread, sender: ticket.name(), kind: Kind::HandBack, text, ..Message::default() };
    let standing = if ticket.rule.is_some() { Standing::Rule } else { Standing::Request };
    let Some(id) = events::add(tables, &ticket.source, &message)? else { return Ok(true) };
    events::admit(tables, id, standing, ticket.rule.as_deref(), "a worker handed it back")?;
    TicketChange::HandBack.apply(tables, ticket.id)
}

/// The text that follows a worker's first message. Nothing is enforced here: the mandate does that.
pub(super) fn briefing(ticket: &Ticket) -> String {
    let git = "The workspace is a checkout of the default branch, also if you are asked on a pull request. When you end, your changes are committed, pushed and opened as a pull request for you. ";
    match ticket.source.as_str() {
        SCHEDULE => "\n\nThis task runs on a schedule, and nobody is watching.".to_owned(),
        _ if ticket.mandate.agent.is_some() => format!(
            "\n\nYou work unattended, as {}. {}Whoever asked you directly gets your final answer.",
            ticket.name(),
            if ticket.branch.is_some() { git } else { "" }
        ),
        _ => format!(
            "\n\nYou work unattended, as {}. {}Whoever asked you directly gets your final answer. Otherwise nothing is posted unless you \
            call `{REPORT}`: do not report progress, or that you found nothing.",
            ticket.name(),
            if ticket.branch.is_some() { git } else { "" }
        ),
    }
}
