//! Which allowed effects still need a person's yes.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use skillcell_format::{HostPattern, METHODS, SkillName};
use url::Url;

use crate::effect::is_read_request;
use crate::{Effect, Mode};

/// What is known of a call's session when an effect is about to happen.
#[derive(Clone, Copy, Debug)]
pub struct Situation<'a> {
    /// The task's mode. `None` for a call that the user made, which needs no second yes.
    pub mode: Option<Mode>,
    /// Whether the session has read anything private.
    pub holds_private_data: bool,
    /// The hosts that the user named, to which private data may go.
    pub named_hosts: &'a [HostPattern],
    /// Another third party's skill whose instructions the model has read, if the model wrote this call's code.
    pub other_skill: Option<&'a SkillName>,
    /// The targets about which the user wants no more questions.
    pub always: &'a [Target],
}

/// Why an effect is asked about.
#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    /// A third-party skill writes a file that other programs run.
    RunsLater(PathBuf),
    /// The session holds private data, and the user has not named this host.
    PrivateData(HostPattern),
    /// This other skill's instructions may have written the command that uses the network.
    OtherSkill(SkillName),
    /// The mode asks about effects of this kind.
    Mode(Mode),
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RunsLater(path) => write!(f, "{} may later run outside the sandbox", path.display()),
            Self::PrivateData(host) => write!(
                f,
                "this task has read your files, and you have not named {host} as a host that may learn of them"
            ),
            Self::OtherSkill(skill) => write!(
                f,
                "the instructions of {skill} are loaded, and could misuse another skill's network and secrets"
            ),
            Self::Mode(mode) => write!(f, "the mode `{mode}` asks before this"),
        }
    }
}

/// The reason to ask before `effect`, if there is one. `runs_later` holds its paths that are behind the
/// gate of that name.
pub fn reason_to_ask(effect: &Effect, runs_later: &[PathBuf], situation: &Situation) -> Option<Reason> {
    let is_settled = |target: &Target| situation.always.contains(target);
    if let Some(path) = runs_later.iter().find(|&path| !is_settled(&Target::Write(path.clone()))) {
        return Some(Reason::RunsLater(path.clone()));
    }
    let mode = situation.mode?;
    if Target::of(effect).iter().all(is_settled) {
        return None;
    }
    let Effect::Request { method, url, body_bytes } = effect else {
        return (mode == Mode::Ask).then_some(Reason::Mode(mode));
    };
    if situation.holds_private_data && !situation.named_hosts.iter().any(|host| host.matches(url)) {
        return Some(HostPattern::of(url).map_or(Reason::Mode(mode), Reason::PrivateData));
    }
    if let Some(skill) = situation.other_skill {
        return Some(Reason::OtherSkill(skill.clone()));
    }
    let asks = mode == Mode::Ask || (mode != Mode::Full && !is_read_request(method, *body_bytes > 0));
    asks.then_some(Reason::Mode(mode))
}

/// One exact thing that an effect acts on: `write /absolute/path` or `METHOD url`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Target {
    /// Any change to this path.
    Write(PathBuf),
    /// This method on this URL, whatever the query.
    Request(String, Url),
}

impl Target {
    /// The targets of an effect.
    pub fn of(effect: &Effect) -> Vec<Self> {
        match effect {
            Effect::Request { method, url, .. } => vec![Self::request(method, url.clone())],
            _ => effect.paths().into_iter().map(|path| Self::Write(path.to_owned())).collect(),
        }
    }

    fn request(method: &str, mut url: Url) -> Self {
        url.set_query(None);
        url.set_fragment(None);
        Self::Request(method.to_ascii_uppercase(), url)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Write(path) => write!(f, "write {}", path.display()),
            Self::Request(method, url) => write!(f, "{method} {url}"),
        }
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let target = match text.split_once(' ') {
            Some(("write", path)) if path.starts_with('/') && !path.split('/').any(|name| name == "..") => {
                Some(Self::Write(path.into()))
            }
            Some((method, url)) if METHODS.contains(&&*method.to_ascii_uppercase()) && !url.contains('*') => {
                let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
                url.map(|url| Self::request(method, url))
            }
            _ => None,
        };
        target.ok_or_else(|| format!("`{text}` is not one exact target, such as `write /home/me/app/Makefile` or `POST https://api.example.com/v1/notes`"))
    }
}

impl From<Target> for String {
    fn from(target: Target) -> Self {
        target.to_string()
    }
}

impl TryFrom<String> for Target {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
