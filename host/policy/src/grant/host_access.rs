//! What a grant says about native commands and about the agent's memory.

use super::Grant;
use crate::{Denial, Effect, Mandate, Mode};

/// Something that the host does itself for one of Skillcell's own tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostAccess {
    /// It starts native programs.
    Commands,
    /// It runs another agent, or a command that the user typed, for as long as that lasts. In the mode `plan` that only reads.
    Agent,
    /// It keeps and removes the notes that later tasks read.
    Memory,
}

impl Grant {
    /// Whether any mandate leaves the call its access to the host. None allows memory, since other tasks trust it.
    pub fn is_mandated(&self) -> bool {
        self.mandated_commands.is_none_or(|commands| {
            commands && matches!(self.host_access, Some(HostAccess::Commands | HostAccess::Agent))
        })
    }

    pub(super) fn has_access(&self, access: HostAccess) -> bool {
        self.host_access == Some(access)
            && (self.mode != Mode::Plan || access == HostAccess::Agent)
            && self.is_mandated()
    }

    /// Whether the call may start whichever program it finds.
    pub(super) fn runs_anything(&self) -> bool {
        self.has_access(HostAccess::Commands) || self.has_access(HostAccess::Agent)
    }

    /// Checks a native command, or a change to the memory. No mandate gives a command the network.
    pub fn check_host_effect(&self, effect: &Effect) -> Result<(), Denial> {
        let is_allowed = match effect {
            Effect::Command { network: true, .. } if self.mandated_commands.is_some() => false,
            Effect::Command { .. } => self.runs_anything(),
            Effect::Step { .. } => self.has_access(HostAccess::Agent),
            Effect::Remember { .. } | Effect::Forget { .. } => self.has_access(HostAccess::Memory),
            _ => false,
        };
        match self.mandated_commands {
            _ if is_allowed => Ok(()),
            _ if self.mode == Mode::Plan && self.host_access != Some(HostAccess::Agent) => {
                Err(self.deny_by_mode(&effect.to_string()))
            }
            Some(_) => Err(self.deny(effect, Mandate::RULE, None)),
            None => Err(self.deny(effect, "granted: nothing of this kind", None)),
        }
    }
}
