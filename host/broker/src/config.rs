//! The tables of `config.toml` that the broker enforces.

use std::path::Path;

use serde::Deserialize;
use skillcell_format::{HostPattern, NetRule, PathRule, Size, Span};
use skillcell_library::{Home, real};
use skillcell_policy::{CommandRule, Gate, GatePattern, Gates, LimitSettings};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Config {
    gates: GateSettings,
    pub(crate) network: NetworkSettings,
    pub(crate) limits: LimitSettings,
    pub(crate) compiler: CompilerSettings,
    pub(crate) undo: skillcell_journal::UndoBounds,
    workspace: WorkspaceSettings,
    pub(crate) native: NativeSettings,
    pub(crate) agents: crate::agents::AgentSettings,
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

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct NativeSettings {
    pub(crate) allowed_commands: Vec<CommandRule>,
    pub(crate) readable: Vec<PathRule>,
    pub(crate) pass_env: Vec<String>,
    pub(crate) timeout: Span,
}

impl Default for NativeSettings {
    fn default() -> Self {
        Self { allowed_commands: Vec::new(), readable: Vec::new(), pass_env: Vec::new(), timeout: Span::secs(600) }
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
