//! Which native commands run without a question.

use serde::Deserialize;

use crate::{Mode, Reason};

/// An entry of `allowed_commands`: the arguments of a command, of which the last may be `*` for any more.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Written")]
pub struct CommandRule {
    arguments: Vec<String>,
    takes_more: bool,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a command such as \"git status\", or a list of its arguments")]
enum Written {
    Line(String),
    Arguments(Vec<String>),
}

impl TryFrom<Written> for CommandRule {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        let mut arguments: Vec<String> = match written {
            Written::Line(line) if line.contains(['"', '\'', '\\']) => {
                return Err("quotes mean nothing here; give such a command as a list of its arguments");
            }
            Written::Line(line) => line.split_whitespace().map(str::to_owned).collect(),
            Written::Arguments(arguments) => arguments,
        };
        let takes_more = arguments.pop_if(|last| last == "*").is_some();
        match &arguments[..] {
            [] => Err("a command needs its program"),
            all if all.iter().any(|argument| argument.contains('*')) => {
                Err("`*` can only be the last argument, where it stands for any more")
            }
            _ => Ok(Self { arguments, takes_more }),
        }
    }
}

impl CommandRule {
    /// Whether it covers this command. Arguments match whole or not at all.
    pub fn allows(&self, argv: &[String]) -> bool {
        argv.starts_with(&self.arguments) && (self.takes_more || argv.len() == self.arguments.len())
    }
}

/// What is known when a model wants a native command.
#[derive(Clone, Copy, Debug)]
pub struct CommandSituation<'a> {
    /// The task's mode, which is not `plan`.
    pub mode: Mode,
    /// The user's `allowed_commands`.
    pub listed: &'a [CommandRule],
    /// Whether they allowed this very command for the session.
    pub is_allowed: bool,
    /// Whether an earlier command was cut off by a crash.
    pub is_uncertain: bool,
}

impl CommandSituation<'_> {
    /// The reason to ask before this command, if there is one.
    pub fn reason_to_ask(&self, argv: &[String], network: bool) -> Option<Reason> {
        match self {
            Self { is_allowed: true, .. } => None,
            Self { is_uncertain: true, .. } => Some(Reason::Repeat),
            _ if network => Some(Reason::Network),
            _ if self.mode == Mode::Full || self.listed.iter().any(|rule| rule.allows(argv)) => None,
            _ => Some(Reason::Mode(self.mode)),
        }
    }
}
