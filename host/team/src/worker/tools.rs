//! What a worker is told of its place, and the two tools with which it speaks.

use serde_json::json;
use skillcell_format::ToolSpec;

use crate::board::SCHEDULE;
use crate::{BrokerToolbox, Ticket};

pub(super) const REPORT: &str = skillcell_agent::REPORT_TOOL;
pub(super) const HAND_BACK: &str = "hand_back";

pub(super) fn for_ticket(toolbox: BrokerToolbox, ticket: &Ticket) -> BrokerToolbox {
    let report = "Has this posted in the thread when you end: a result worth reading, or a decision that you need. A later report replaces it.";
    let hand_back = "Gives work that is outside this ticket back to the router, which may open another.";
    let spec = |(name, description, _): (&str, &str, bool)| ToolSpec {
        name: name.to_owned(),
        description: description.to_owned(),
        input_schema: json!({"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}),
        output_schema: None,
    };
    let all = [(REPORT, report, ticket.source != SCHEDULE), (HAND_BACK, hand_back, ticket.work.hand_backs_left > 0)];
    toolbox.noting(all.into_iter().filter(|(.., is_offered)| *is_offered).map(spec).collect())
}

/// Follows its first message. Nothing is enforced here: the mandate does that.
pub(super) fn briefing(ticket: &Ticket) -> String {
    let git = "The workspace is a checkout of the default branch, also if you are asked on a pull request. When you end, your changes are committed, pushed and opened as a pull request for you. ";
    match ticket.source.as_str() {
        SCHEDULE => "\n\nThis task runs on a schedule, and nobody is watching.".to_owned(),
        _ => format!(
            "\n\nYou work unattended, as {}. {}Whoever asked you directly gets your final answer. Otherwise nothing is posted unless you \
            call `{REPORT}`: do not report progress, or that you found nothing.",
            ticket.name(),
            if ticket.branch.is_some() { git } else { "" }
        ),
    }
}
