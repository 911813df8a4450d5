//! What is known of each agent: its programs, its provider, and the settings that it needs in a compartment.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value};
use skillcell_format::{NetRule, SecretName, SkillName, text};
use skillcell_library::Home;
use skillcell_policy::{Binding, Secret};
use url::Url;

use crate::{Broker, Error, Result};

const SHIPPED: &str = include_str!("profiles.toml");

/// `[agents]` in the config.
#[derive(Debug, Default, Deserialize)]
pub(crate) struct AgentSettings(BTreeMap<SkillName, Map<String, Value>>);

/// How one agent is started.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    /// The name of its own program, by which `wrap` knows it.
    pub program: String,
    /// What comes before the arguments that the user gives that program.
    pub arguments: Vec<String>,
    /// The command line with which it speaks the Agent Client Protocol.
    pub acp: Vec<String>,
    /// The command that installs the program of `acp`.
    pub(crate) install: Option<String>,
    providers: Vec<Provider>,
    /// Its variables.
    pub(crate) environment: BTreeMap<String, String>,
    /// The files that its home starts with, by their paths there.
    pub(crate) files: BTreeMap<PathBuf, String>,
}

/// A server that runs an agent's model.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Provider {
    url: Url,
    /// The variable with which the user names another server in its place.
    url_env: Option<String>,
    /// The variables that may hold its key.
    #[serde(default)]
    key_env: Vec<SecretName>,
}

/// The providers that an agent uses, given the user's variables.
#[derive(Default)]
pub(crate) struct Providers {
    pub(crate) rules: Vec<NetRule>,
    pub(crate) keys: Vec<Binding>,
    /// The variables that name other servers.
    pub(crate) environment: Vec<(String, String)>,
    pub(crate) first_url: String,
}

impl AgentSettings {
    /// Fails if the config has a profile that cannot be used.
    pub(crate) fn check(&self, home: &Home) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { self.profiles(home).map(drop) }
    }

    fn profiles(&self, home: &Home) -> Result<BTreeMap<SkillName, Profile>> {
        let mut tables: BTreeMap<SkillName, Map<String, Value>> =
            text::parse_toml("profiles.toml", SHIPPED.as_bytes())?;
        for (name, own) in self.0.clone() {
            let table = tables.entry(name).or_default();
            for (key, value) in own {
                match (table.get_mut(&key), value) {
                    (Some(Value::Object(shipped)), Value::Object(more)) => shipped.extend(more),
                    (_, value) => drop(table.insert(key, value)),
                }
            }
        }
        let read = |(name, table): (SkillName, Map<_, _>)| {
            let wrong = |cause: String| {
                skillcell_format::Error::file(home.config.to_string_lossy(), format!("[agents.{name}]: {cause}"))
            };
            let profile: Profile = serde_json::from_value(table.into()).map_err(|error| wrong(error.to_string()))?;
            match profile.files.keys().find(|path| !path.components().all(|part| matches!(part, Component::Normal(_))))
            {
                Some(path) => Err(wrong(format!("{} is not a path in the agent's home", path.display())).into()),
                None => Ok((name, profile)),
            }
        };
        tables.into_iter().map(read).collect()
    }
}

impl Broker {
    /// Each agent's profile, by its name.
    pub fn agent_profiles(&self) -> Result<BTreeMap<SkillName, Profile>> {
        self.config.agents.profiles(&self.home)
    }

    /// The name and the profile of the agent that has this name, or whose program has, and that can be driven as a session.
    pub fn agent_profile(&self, name: &SkillName) -> Result<(SkillName, Profile)> {
        let mut profiles = self.agent_profiles()?;
        profiles.retain(|_, profile| !profile.acp.is_empty());
        let names = crate::outlook::listed(profiles.keys());
        let by_program = || profiles.iter().find(|(_, profile)| profile.program == name.as_str());
        let found =
            profiles.get_key_value(name).or_else(by_program).map(|(name, profile)| (name.clone(), profile.clone()));
        found.ok_or_else(|| {
            Error::NotOffered(format!(
                "there is no agent `{name}`; there are {names}\n  to add one: give it `acp` under [agents.{name}] in {}",
                self.home.config.display()
            ))
        })
    }
}

impl Profile {
    /// Whether the program at `path` is this agent's own.
    pub fn is_of(&self, path: &Path) -> bool {
        path.file_name().is_some_and(|name| *name == *self.program)
    }

    /// The providers whose keys are set, or else the first, at which the agent may have signed in by itself.
    pub(crate) fn providers(&self) -> Result<Providers> {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
        let has_key = |provider: &&Provider| provider.key_env.iter().any(|name| variable(name.as_str()).is_some());
        let used: Vec<_> = self.providers.iter().filter(has_key).collect();
        let mut own = Providers::default();
        for provider in if used.is_empty() { self.providers.iter().take(1).collect() } else { used } {
            let given = provider.url_env.as_ref().and_then(|name| Some((name.clone(), variable(name)?)));
            let parse = |(name, url): &(String, String)| {
                let url = Url::parse(url.trim()).ok().filter(|url| url.has_host() && url.password().is_none());
                url.ok_or_else(|| Error::Arguments(format!("{name} must be a URL with no password in it")))
            };
            let url = given.as_ref().map_or_else(|| Ok(provider.url.clone()), parse)?;
            let host =
                format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
            for (name, key) in provider.key_env.iter().filter_map(|name| Some((name, variable(name.as_str())?))) {
                let value =
                    Secret::new(&key).map_err(|cause| Error::Arguments(format!("{name} cannot be a key: {cause}")))?;
                own.keys.push(Binding { name: name.clone(), value, hosts: vec![host.parse()?], url_parts: Vec::new() });
            }
            if own.rules.is_empty() {
                own.first_url = url.as_str().trim_end_matches('/').to_owned();
            }
            own.rules.push(url.origin().ascii_serialization().parse()?);
            own.environment.extend(given);
        }
        Ok(own)
    }

    /// The keys that the user's variables hold for it.
    pub fn keys(&self) -> Vec<(SecretName, Secret)> {
        self.providers().into_iter().flat_map(|own| own.keys).map(|key| (key.name, key.value)).collect()
    }

    /// The URL of its provider.
    pub fn provider_url(&self) -> String {
        self.providers().map(|own| own.first_url).unwrap_or_default()
    }
}
