//! `[sources]` and `[rules]` in `config.toml`: who is listened to, and what may be done unasked.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;

use serde::Deserialize;
use skillcell_broker::Broker;
use skillcell_format::{NetRule, PathRule, SkillName, Span};
use skillcell_library::Home;
use skillcell_policy::{Mandate, Mode};

use crate::board::{Kind, Repository, SCHEDULE, place};
use crate::{Cap, Error, Result};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Config {
    pub(crate) sources: BTreeMap<String, SourceSettings>,
    pub(crate) rules: BTreeMap<String, Rule>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SourceSettings {
    pub(crate) kind: SourceKind,
    /// If it was added under another name than its kind's.
    pub(crate) connector: Option<SkillName>,
    /// Repositories, channels or chats.
    #[serde(default)]
    pub(crate) watch: Vec<String>,
    #[serde(default)]
    pub(crate) senders: Vec<String>,
    /// Listed too, but they can make no request.
    #[serde(default)]
    pub(crate) bots: Vec<String>,
    pub(crate) poll: Option<Span>,
    /// The variable that holds its webhook's secret.
    pub(crate) secret_env: Option<String>,
    /// For its explicit requests.
    #[serde(default)]
    pub(crate) mandate: Terms,
    /// Whether its events and tickets are the pool's, and not this machine's own.
    #[serde(default)]
    pub(crate) pooled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum SourceKind {
    Gitea,
    Github,
    Slack,
    Feishu,
    Webhook,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rule {
    pub(crate) source: String,
    pub(crate) on: Vec<Kind>,
    /// If there are any, an issue must have one of them.
    #[serde(default)]
    pub(crate) labels: Vec<String>,
    /// What the user wants done, in their words.
    pub(crate) task: String,
    #[serde(default)]
    pub(crate) run: Run,
    #[serde(default = "daily_tickets")]
    pub(crate) daily_tickets: u32,
    #[serde(default = "daily_tokens")]
    pub(crate) daily_tokens: u32,
    #[serde(default)]
    pub(crate) mandate: Terms,
}

fn daily_tickets() -> u32 {
    10
}

fn daily_tokens() -> u32 {
    5_000_000
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Run {
    Off,
    #[default]
    Observe,
    Auto,
}

/// A mandate as the user writes it, with its folder and its budget.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Terms {
    mode: Mode,
    skills: Vec<SkillName>,
    hosts: Vec<NetRule>,
    commands: bool,
    pub(crate) agent: Option<SkillName>,
    pub(crate) max_tokens: NonZeroU32,
    /// In which each ticket gets a folder of its own.
    pub(crate) folder: Option<PathRule>,
    /// For a source that is no forge, one that a forge watches.
    repository: Option<String>,
}

impl Default for Terms {
    fn default() -> Self {
        Self {
            mode: Mode::Auto,
            skills: ["files", "office", "shell"].iter().filter_map(|name| name.parse().ok()).collect(),
            hosts: Vec::new(),
            commands: false,
            agent: None,
            max_tokens: const { NonZeroU32::new(2_000_000).unwrap() },
            folder: None,
            repository: None,
        }
    }
}

impl SourceSettings {
    /// Whether a thread is in one of its repositories, channels or chats. A plain webhook has none, and no way to post.
    pub(crate) fn watches(&self, thread: &str) -> bool {
        self.kind == SourceKind::Webhook || place(thread).is_some_and(|place| has(&self.watch, place))
    }
}

impl Terms {
    /// The folder in which each ticket gets one of its own.
    pub(crate) fn parent_folder(&self, home: &Home) -> PathBuf {
        self.folder.as_ref().map_or_else(|| home.user.join("skillcell-tickets"), |it| it.locate(&home.user, &home.user))
    }

    pub(crate) fn mandate(&self) -> Mandate {
        Mandate {
            mode: self.mode,
            skills: Some(self.skills.clone()),
            hosts: self.hosts.clone(),
            commands: self.commands,
            agent: self.agent.clone(),
        }
    }
}

impl SourceKind {
    pub(crate) fn is_forge(self) -> bool {
        matches!(self, Self::Gitea | Self::Github)
    }

    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// Logins and repositories are the same in any letter case.
pub(crate) fn has(names: &[String], name: &str) -> bool {
    names.iter().any(|own| own.trim_start_matches('@').eq_ignore_ascii_case(name))
}

impl Config {
    pub(crate) fn load(broker: &Broker) -> Result<Self> {
        Self::checked(broker.home.settings()?, broker, None)
    }

    /// Only the pooled sources and their rules. The hub can open a ticket under any of them, so the cap holds for each.
    pub(crate) fn load_pooled(broker: &Broker, cap: &Cap) -> Result<Self> {
        let mut config = Self::load(broker)?;
        config.sources.retain(|_, source| source.pooled);
        config.rules.retain(|_, rule| config.sources.contains_key(&rule.source));
        Self::checked(config, broker, Some(cap))
    }

    fn checked(config: Self, broker: &Broker, cap: Option<&Cap>) -> Result<Self> {
        let within_cap =
            |terms: &Terms| cap.map_or(Ok(()), |cap| cap.check(terms.mode).map_err(|error| error.to_string()));
        let fail = |table: &str, name: &str, cause| {
            Error::Config(format!("{}: [{table}.{name}]: {cause}", broker.home.config.display()))
        };
        for (name, source) in &config.sources {
            config
                .check_source(broker, name, source)
                .and(within_cap(&source.mandate))
                .map_err(|cause| fail("sources", name, cause))?;
        }
        for (name, rule) in &config.rules {
            config
                .check_rule(broker, rule)
                .and(within_cap(&rule.mandate))
                .map_err(|cause| fail("rules", name, cause))?;
        }
        Ok(config)
    }

    /// The repository that a ticket from this thread works on, if any.
    pub(crate) fn repository(&self, source: &str, thread: &str, terms: &Terms) -> Option<Repository> {
        if self.sources.get(source)?.kind.is_forge() {
            return Some(Repository { source: source.to_owned(), name: thread.split(['#', '@']).next()?.to_owned() });
        }
        let name = terms.repository.as_ref()?;
        let (source, _) = self.sources.iter().find(|(_, own)| own.kind.is_forge() && has(&own.watch, name))?;
        Some(Repository { source: source.clone(), name: name.to_lowercase() })
    }

    fn check_source(&self, broker: &Broker, name: &str, source: &SourceSettings) -> Result<(), String> {
        let is_word =
            |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        let is_repository =
            |place: &String| place.split_once('/').is_some_and(|(owner, name)| is_word(owner) && is_word(name));
        Err(match source.kind {
            _ if !is_word(name) || name == SCHEDULE => "its name is of letters, digits and `-`, and is not `schedule`",
            _ if source.senders.is_empty() && source.bots.is_empty() => {
                "it lists no `senders` and no `bots`, so it would ignore everything"
            }
            SourceKind::Webhook if source.secret_env.is_none() => "a webhook needs `secret_env`",
            SourceKind::Webhook if source.connector.is_some() || source.poll.is_some() || !source.watch.is_empty() => {
                "a webhook has no `connector`, `poll` or `watch`"
            }
            SourceKind::Slack | SourceKind::Feishu if source.secret_env.is_some() => {
                "it is polled, and has no `secret_env`"
            }
            kind if kind != SourceKind::Webhook && source.watch.is_empty() => {
                "`watch` names no repository, channel or chat"
            }
            kind if kind.is_forge() && !source.watch.iter().all(is_repository) => {
                "`watch` takes repositories, as OWNER/NAME"
            }
            SourceKind::Slack | SourceKind::Feishu if !source.watch.iter().all(|place| is_word(place)) => {
                "`watch` takes IDs, not names"
            }
            _ => return self.check_terms(broker, name, &source.mandate),
        }
        .to_owned())
    }

    fn check_rule(&self, broker: &Broker, rule: &Rule) -> Result<(), String> {
        let source = self.sources.get(&rule.source).ok_or_else(|| format!("there is no source `{}`", rule.source))?;
        let (kinds, words): (&[_], _) = match source.kind.is_forge() {
            true => {
                (&[Kind::Issue, Kind::Comment, Kind::Review, Kind::Check], "`issue`, `comment`, `review` or `check`")
            }
            false => (&[Kind::Message], "`message`"),
        };
        match rule {
            _ if rule.on.is_empty() || !rule.on.iter().all(|kind| kinds.contains(kind)) => {
                Err(format!("for that source, `on` takes {words}"))
            }
            _ if !rule.labels.is_empty() && rule.on != [Kind::Issue] => {
                Err("`labels` go with `on = [\"issue\"]`".to_owned())
            }
            _ if rule.task.trim().is_empty() => Err("its `task` is empty".to_owned()),
            _ => self.check_terms(broker, &rule.source, &rule.mandate),
        }
    }

    fn check_terms(&self, broker: &Broker, source: &str, terms: &Terms) -> Result<(), String> {
        terms.skills.iter().try_for_each(|name| broker.catalog.skill(name).map(drop).map_err(|it| it.to_string()))?;
        if let Some(named) = &terms.agent {
            let (name, _) = broker.agent_profile(named).map_err(|error| error.to_string())?;
            if name != *named {
                return Err(format!("write `agent = \"{name}\"`"));
            }
        }
        match &terms.repository {
            Some(_) if self.sources[source].kind.is_forge() => {
                Err("a forge's ticket works on its event's own `repository`".to_owned())
            }
            Some(name) if self.repository(source, "", terms).is_none() => {
                let kind = if self.sources[source].pooled { "pooled GitHub" } else { "GitHub" };
                Err(format!("no {kind} or Gitea source watches {name}"))
            }
            _ => Ok(()),
        }
    }
}
