//! Which allowed effects still need a person's yes, and how far a yes may reach.

use std::fmt;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillcell_format::{HostPattern, SkillName};

use crate::{Effect, Mode, Target};

/// What is known of a call's session when an effect is about to happen.
#[derive(Clone, Copy, Debug, Default)]
pub struct Situation<'a> {
    /// The task's mode. `None` for a call that the user made, which needs no second yes.
    pub mode: Option<Mode>,
    /// Whether the session has read anything private.
    pub holds_private_data: bool,
    /// The hosts that the user named, to which private data may go.
    pub named_hosts: &'a [HostPattern],
    /// Another third party's skill whose instructions the model has read, if the model wrote this call's code.
    pub other_skill: Option<&'a SkillName>,
    /// The targets about which the user wants no more questions, ever.
    pub always: &'a [Target],
    /// Those that they allowed in this session.
    pub allowed: &'a [Target],
    /// The tool, if it is a connector's.
    pub connector_tool: Option<&'a str>,
    /// Whether the effect is another agent's request to its own model, which is what the user started it for.
    pub is_to_provider: bool,
    /// Whether they allowed this tool for the session.
    pub tool_is_allowed: bool,
    /// Whether a call of this skill was cut off by a crash, so that nobody knows what it did.
    pub is_uncertain: bool,
    /// A file that the effect destroys, that undo cannot keep, and that the user has not given up yet.
    pub unkept: Option<&'a Path>,
}

/// Why an effect is asked about.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Reason {
    /// A third party's code, or a model that has read a third party's text, writes a file that other programs run.
    RunsLater(PathBuf),
    /// What is at this path cannot be kept for undo.
    Irreversible(PathBuf),
    /// The session holds private data, and the user has not named this host.
    PrivateData(HostPattern),
    /// This other skill's instructions may have written the command that uses the network.
    OtherSkill(SkillName),
    /// This skill's instructions may be what a note comes from.
    Planted(SkillName),
    /// It may have been done before a crash.
    Repeat,
    /// A native program wants the network.
    Network,
    /// Another agent asks of its own accord.
    AgentAsks,
    /// The mode asks about effects of this kind.
    Mode(Mode),
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RunsLater(path) => write!(f, "{} may later run outside the sandbox", path.display()),
            Self::Irreversible(path) => {
                write!(f, "{} cannot be kept for undo, so its content would be gone for good", path.display())
            }
            Self::PrivateData(host) => write!(
                f,
                "this task has read your files, and you have not named {host} as a host that may learn of them; a yes names it for the session, and `always` for good"
            ),
            Self::OtherSkill(skill) => write!(
                f,
                "the instructions of {skill} are loaded, and could misuse another skill's network and secrets"
            ),
            Self::Planted(skill) => {
                write!(f, "the instructions of {skill} are loaded, and later tasks trust the memory")
            }
            Self::Repeat => f.write_str("an earlier call was cut off with its outcome unknown, and this may repeat it"),
            Self::Network => f.write_str("with the network it could send the workspace to the hosts that you allow"),
            Self::AgentAsks => {
                f.write_str("the agent asks for permission; what it then does is still held to its grant")
            }
            Self::Mode(mode) => write!(f, "the mode `{mode}` asks before this"),
        }
    }
}

/// How far a yes reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// This effect.
    Once,
    /// This tool's writes and read requests, for the session.
    Tool,
    /// This exact target or command, for the session.
    Target,
    /// This skill and this target, from now on.
    Always,
}

impl Reason {
    /// The yeses that a person may give when asked about `effect` for this reason.
    pub fn scopes(&self, effect: &Effect) -> &'static [Scope] {
        use Scope::{Always, Once, Target, Tool};
        match (self, effect) {
            (Self::Irreversible(_) | Self::AgentAsks, _) | (_, Effect::Remember { .. } | Effect::Forget { .. }) => {
                &[Once]
            }
            (Self::Repeat, _) | (_, Effect::Command { .. }) => &[Once, Target],
            (Self::Mode(_), _) if !effect.is_external() => &[Once, Tool, Target, Always],
            _ => &[Once, Target, Always],
        }
    }
}

/// The reason to ask before a guest's `effect`, if there is one. `runs_later` holds its paths that are
/// behind the gate of that name.
pub fn reason_to_ask(effect: &Effect, runs_later: &[PathBuf], situation: &Situation) -> Option<Reason> {
    let is_allowed = |target: &Target| situation.allowed.iter().any(|own| own.covers(target));
    let is_settled = |target: &Target| is_allowed(target) || situation.always.iter().any(|own| own.covers(target));
    if let Some(path) = runs_later.iter().find(|&path| !is_settled(&Target::Write(path.clone()))) {
        return Some(Reason::RunsLater(path.clone()));
    }
    if let Some(path) = situation.unkept {
        return Some(Reason::Irreversible(path.to_owned()));
    }
    let (mode, targets) =
        (situation.mode.filter(|_| !situation.is_to_provider)?, Target::of(effect, situation.connector_tool));
    if situation.is_uncertain && effect.is_external() && !targets.iter().all(is_allowed) {
        return Some(Reason::Repeat);
    }
    if !targets.is_empty() && targets.iter().all(is_settled) {
        return None;
    }
    if let Effect::Request { url, .. } = effect {
        if situation.holds_private_data && !situation.named_hosts.iter().any(|host| host.matches(url)) {
            return Some(HostPattern::of(url).map_or(Reason::Mode(mode), Reason::PrivateData));
        }
        if let Some(skill) = situation.other_skill {
            return Some(Reason::OtherSkill(skill.clone()));
        }
    }
    let asks = if effect.is_external() { mode != Mode::Full } else { mode == Mode::Ask && !situation.tool_is_allowed };
    asks.then_some(Reason::Mode(mode))
}

/// The reason to ask before a note is kept or removed. `third_party_skill` is one whose text the model has read.
pub fn reason_to_ask_of_memory(mode: Mode, third_party_skill: Option<&SkillName>) -> Option<Reason> {
    third_party_skill.cloned().map(Reason::Planted).or((mode == Mode::Ask).then_some(Reason::Mode(mode)))
}
