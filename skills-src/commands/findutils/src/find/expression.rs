//! Tests and actions, joined by operators.

use file_status::Console;
use file_status::name::quote;
use program::reason;

use super::action::{Action, Context};
use super::entry::Entry;
use super::test::Test;

pub enum Expression {
    Test(Test),
    Action(Action),
    Not(Box<Expression>),
    And(Vec<Expression>),
    Or(Vec<Expression>),
    /// All are evaluated, and the last gives the value.
    List(Vec<Expression>),
}

impl Expression {
    /// A test or an action that fails is reported, and is false.
    pub fn evaluate(&mut self, entry: &Entry, context: &mut Context) -> bool {
        let value = match self {
            _ if context.has_quit => Ok(false),
            Self::Test(test) => test.holds(entry),
            Self::Action(action) => action.perform(entry, context),
            Self::Not(inner) => Ok(!inner.evaluate(entry, context)),
            Self::And(parts) => Ok(parts.iter_mut().all(|part| part.evaluate(entry, context))),
            Self::Or(parts) => Ok(parts.iter_mut().any(|part| part.evaluate(entry, context))),
            Self::List(parts) => Ok(parts.iter_mut().fold(true, |_, part| part.evaluate(entry, context))),
        };
        value.unwrap_or_else(|error| {
            context.console.fail(format_args!("{}: {}", quote(&entry.path), reason(&error)));
            false
        })
    }

    /// Runs the commands that are still gathering files.
    pub fn finish(&mut self, console: &mut Console) {
        match self {
            Self::Action(Action::Execute(command)) => command.run_batch(console),
            Self::Test(_) | Self::Action(_) => {}
            Self::Not(inner) => inner.finish(console),
            Self::And(parts) | Self::Or(parts) | Self::List(parts) => {
                parts.iter_mut().for_each(|part| part.finish(console))
            }
        }
    }
}
