//! The broker's parts.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use skillcell_connectors::Connectors;
use skillcell_egress::Sender;
use skillcell_journal::{AuditLog, UndoHistory};
use skillcell_library::{Bundled, BundledConnectors, Catalog, Home, Vault};
use skillcell_policy::{Gates, Limits};
use skillcell_sandbox::Compiler;
use tokio::sync::Semaphore;

use crate::config::Config;
use crate::{Interpreters, Result, WasmEngine};

/// What the program that embeds a broker supplies.
#[derive(Debug)]
pub struct Setup {
    /// Where state is kept.
    pub home: Home,
    /// The skills that need no install.
    pub bundled: &'static [Bundled],
    /// The connectors that need no install.
    pub connectors: BundledConnectors,
    /// The interpreters.
    pub interpreters: Interpreters,
    /// A program, and its arguments, that calls [`serve_compile`](crate::serve_compile). Given
    /// [`HELPER_ARGUMENT`](crate::HELPER_ARGUMENT), the same program calls [`serve_compartment`](crate::serve_compartment).
    pub compiler: (PathBuf, Vec<OsString>),
}

/// Calls the skills' tools. Its parts each have one job, and other crates use them directly.
pub struct Broker {
    /// Where state is kept.
    pub home: Home,
    /// The skills, with what the user granted them.
    pub catalog: Catalog,
    /// The skills' secrets.
    pub vault: Vault,
    /// The record of every call and every change to a grant.
    pub audit: Arc<AuditLog>,
    /// What the recent calls' files held before.
    pub undo: UndoHistory,
    /// The engine that runs components and scripts.
    pub engine: WasmEngine,
    /// What stays closed to every call.
    pub gates: Arc<Gates>,
    /// How much a call may use, unless its skill asks for more or may start native programs.
    pub limits: Limits,
    pub(crate) config: Config,
    /// A permit for each call that may run at once.
    pub(crate) permits: Arc<Semaphore>,
    /// The connections of the calls that do not start in the sandbox.
    pub(crate) sender: Arc<Sender>,
    /// Whether native programs can be confined, and if not, why. It is found out on first use.
    pub(crate) confinement: OnceLock<Result<(), String>>,
    /// The folders from which the user lets native programs be run, besides the system's.
    pub(crate) toolchains: Vec<PathBuf>,
}

impl Broker {
    /// Reads the user's config. Nothing is compiled or run.
    pub fn open(Setup { home, bundled, connectors, interpreters, compiler }: Setup) -> Result<Self> {
        let (config, audit) = (home.settings::<Config>()?, Arc::new(AuditLog::new(&home)));
        let ((program, arguments), caps) = (compiler, &config.compiler);
        let compiler = Compiler { program, arguments, memory: caps.memory, timeout: caps.timeout };
        let limits = config.limits.over(Limits::default());
        config.agents.check(&home)?;
        Ok(Self {
            toolchains: config.native.readable.iter().map(|rule| rule.locate(&home.user, &home.user)).collect(),
            catalog: Catalog::new(&home, bundled, connectors),
            vault: Vault::new(&home),
            undo: UndoHistory::new(&home.state, config.undo, audit.clone()),
            engine: WasmEngine::new(&home, interpreters, connectors.logic, compiler),
            gates: Arc::new(config.gates(&home)),
            limits,
            permits: Arc::new(Semaphore::new(limits.calls.get().into())),
            sender: Arc::default(),
            confinement: OnceLock::new(),
            audit,
            config,
            home,
        })
    }

    /// The same broker, made ready for many calls that are all in one session.
    #[must_use]
    pub fn for_one_long_session(mut self) -> Self {
        self.engine.pooled_calls = Some(self.limits.calls.get());
        self
    }

    /// Another broker, which keeps its state in `state`. That folder must be behind this broker's gates.
    pub fn with_state(&self, state: &Path) -> Result<Self> {
        let (mut home, Catalog { bundled, connectors, .. }) = (self.home.clone(), &self.catalog);
        home.state = state.to_owned();
        let WasmEngine { interpreters, compiler, .. } = &self.engine;
        let compiler = (compiler.program.clone(), compiler.arguments.clone());
        let other =
            Self::open(Setup { home, bundled, connectors: *connectors, interpreters: *interpreters, compiler })?;
        Ok(Self { gates: self.gates.clone(), ..other })
    }

    /// From now on its calls are in the audit log and the undo history of `other`.
    pub fn record_in(&mut self, other: &Self) {
        self.undo = UndoHistory::new(&other.home.state, other.config.undo, other.audit.clone());
        self.audit = other.audit.clone();
    }

    /// The owner of the connectors' settings and tokens.
    pub fn connectors(&self) -> Connectors<'_> {
        Connectors { catalog: &self.catalog, vault: &self.vault, audit: &self.audit, gates: &self.gates }
    }
}
