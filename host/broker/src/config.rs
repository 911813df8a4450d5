//! `config.toml`: the user's own settings. None is ever loaded from a workspace.

use std::io::ErrorKind;
use std::path::Path;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use skillcell_format::{HostPattern, NetRule, PathRule, Size, Span, text};
use skillcell_library::{Home, real};
use skillcell_policy::{Gate, GatePattern, Gates, Limits};

use crate::{Broker, Error};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    gates: GateSettings,
    pub(crate) network: NetworkSettings,
    pub(crate) limits: Limits,
    pub(crate) compiler: CompilerSettings,
    pub(crate) undo: crate::undo::Bounds,
    workspace: WorkspaceSettings,
    pub(crate) native: crate::command::NativeSettings,
    /// These are the agent's and the server's, which read them with [`Broker::settings`].
    #[serde(rename = "model")]
    _model: IgnoredAny,
    #[serde(rename = "agent")]
    _agent: IgnoredAny,
    #[serde(rename = "trace")]
    _trace: IgnoredAny,
    #[serde(rename = "serve")]
    _serve: IgnoredAny,
    #[serde(rename = "sources")]
    _sources: IgnoredAny,
    #[serde(rename = "rules")]
    _rules: IgnoredAny,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct GateSettings {
    hide: Vec<GatePattern>,
    read_only: Vec<GatePattern>,
    ask: Vec<GatePattern>,
    lift: Vec<GatePattern>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct NetworkSettings {
    allow: Option<Vec<NetRule>>,
    deny: Vec<NetRule>,
    trust_proxy: bool,
    /// Hosts to which private data may go unasked. `*` lifts that rule altogether.
    pub(crate) named_hosts: Vec<HostPattern>,
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CompilerSettings {
    pub(crate) memory: Size,
    pub(crate) timeout: Span,
}

impl Default for CompilerSettings {
    fn default() -> Self {
        Self { memory: Size::mib(4096), timeout: Span::secs(300) }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WorkspaceSettings {
    allow: Vec<PathRule>,
}

pub(crate) fn load<T: DeserializeOwned + Default>(home: &Home) -> Result<T, Error> {
    match std::fs::read(&home.config) {
        Ok(bytes) => Ok(text::parse_toml(&home.config.to_string_lossy(), &bytes)?),
        // A link that leads nowhere is a config that was meant to apply.
        Err(error) if error.kind() == ErrorKind::NotFound && !home.config.is_symlink() => Ok(T::default()),
        Err(error) => Err(skillcell_library::Error::at(&home.config)(error).into()),
    }
}

impl Broker {
    /// Reads the tables of the config that are not the broker's own.
    pub fn settings<T: DeserializeOwned + Default>(&self) -> Result<T, Error> {
        load(&self.home)
    }
}

impl Config {
    pub(crate) fn gates(&self, home: &Home) -> Gates {
        // Decisions are made on paths without links, so an absolute pattern must have none either.
        let located = |patterns: &[GatePattern]| -> Vec<GatePattern> {
            let both = |pattern: &GatePattern| {
                let pattern = pattern.clone().in_home(&home.user);
                let written = pattern.to_string();
                let resolved = written
                    .starts_with('/')
                    .then(|| real(written.as_ref()).to_string_lossy().into_owned().try_into().ok());
                resolved.flatten().into_iter().chain([pattern])
            };
            patterns.iter().flat_map(both).collect()
        };
        let GateSettings { hide, read_only, ask, lift } = &self.gates;
        let mut gates = Gates::new(&home.own_paths(), &home.config);
        for (gate, patterns) in [(Gate::Hidden, hide), (Gate::ReadOnly, read_only), (Gate::RunsLater, ask)] {
            located(patterns).into_iter().for_each(|pattern| gates.add(gate, pattern));
        }
        located(lift).into_iter().for_each(|pattern| gates.lift(pattern));
        gates.restrict_urls(self.network.allow.clone(), self.network.deny.clone());
        gates.trusts_proxy = self.network.trust_proxy;
        gates
    }

    /// Whether a folder as wide as the home folder or `/` may be a workspace.
    pub(crate) fn allows_workspace(&self, workspace: &Path, home: &Home) -> bool {
        self.workspace.allow.iter().any(|rule| real(&rule.locate(&home.user, &home.user)) == workspace)
    }
}
