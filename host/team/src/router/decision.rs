//! The router's tools, and reading its calls of them.

use serde::Deserialize;
use serde_json::{Value, json};
use skillcell_agent::Call;
use skillcell_format::ToolSpec;

use super::batch::Batch;

pub(super) const HISTORY: &str = "read_history";

/// No decision has a word on the mandate.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Decision {
    Ignore {
        #[serde(default)]
        why: String,
    },
    OpenTicket {
        title: String,
        task: String,
    },
    PassToTicket {
        ticket: i64,
    },
    StopTicket {
        ticket: i64,
    },
}

/// The tools that make sense for this batch.
pub(super) fn specs(batch: &Batch) -> Vec<ToolSpec> {
    let text = |description: &str| json!({"type": "string", "description": description});
    let ticket = || json!({"ticket": {"type": "integer", "description": "One of `tickets`."}});
    let all = [
        (true, "ignore", "Does nothing, and says nothing.", json!({"why": text("In a few words, for the record.")})),
        (
            batch.opening.is_some(),
            "open_ticket",
            "Starts a worker on new work. It gets the new messages and your `task`, and nothing of the history.",
            json!({"title": text("One line, fit for a pull request."), "task": text("What to do, with what it needs from the history.")}),
        ),
        (
            !batch.tickets.is_empty(),
            "pass_to_ticket",
            "Gives the messages to a ticket's worker, who keeps its context.",
            ticket(),
        ),
        (batch.may_stop(), "stop_ticket", "Ends a ticket whose work is no longer wanted.", ticket()),
        (true, HISTORY, "Returns the thread's earlier messages.", json!({})),
    ];
    let spec = |(_, name, description, properties): (bool, &str, &str, Value)| {
        let required = properties.as_object().map(|all| all.keys().collect::<Vec<_>>());
        ToolSpec::new(name, description, json!({"type": "object", "required": required, "properties": properties}))
    };
    all.into_iter().filter(|(is_offered, ..)| *is_offered).map(spec).collect()
}

/// The decisions in a reply, or what is wrong with them.
pub(super) fn read(calls: &[Call], batch: &Batch) -> Result<Vec<Decision>, String> {
    let offered = specs(batch);
    let one = |Call { name, arguments, .. }: &Call| {
        offered.iter().find(|spec| spec.name == *name).ok_or(format!("there is no tool `{name:.100}`"))?;
        match Decision::deserialize(json!({name: arguments})).map_err(|error| format!("wrong arguments: {error}"))? {
            Decision::PassToTicket { ticket } | Decision::StopTicket { ticket }
                if batch.tickets.iter().all(|own| own.id != ticket) =>
            {
                Err(format!("ticket {ticket} is not among `tickets`"))
            }
            Decision::OpenTicket { title, .. } if title.trim().is_empty() => Err("the title is empty".to_owned()),
            decision => Ok(decision),
        }
    };
    let decisions = calls.iter().map(one).collect::<Result<Vec<_>, _>>()?;
    match decisions.iter().filter(|decision| matches!(decision, Decision::OpenTicket { .. })).count() {
        _ if decisions.is_empty() => Err("a decision is a call of one of the tools".to_owned()),
        2.. => Err("a batch opens one ticket at most".to_owned()),
        _ => Ok(decisions),
    }
}
