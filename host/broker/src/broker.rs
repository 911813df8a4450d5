//! The broker's parts, and loading a skill's component.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use skillcell_format::SkillName;
use skillcell_library::{Home, Library, Record, Vault};
use skillcell_native::Confinement;
use skillcell_policy::{Gates, Limits};
use skillcell_sandbox::{Compiler, Program, Sandbox};
use tokio::sync::Semaphore;

use crate::audit::Audit;
use crate::config::Config;
use crate::connectors::logic_of;
use crate::undo::History;
use crate::{Bundled, BundledConnectors, Error, Interpreters, Logic, Session};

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
    /// A program, and its arguments, that calls [`serve_compile`](crate::serve_compile).
    pub compiler: (PathBuf, Vec<OsString>),
}

/// Installs skills and calls their tools.
pub struct Broker {
    pub(crate) home: Home,
    pub(crate) config: Config,
    pub(crate) gates: Arc<Gates>,
    pub(crate) library: Library,
    pub(crate) vault: Vault,
    pub(crate) history: History,
    /// A permit for each call that may run at once.
    pub(crate) turns: Arc<Semaphore>,
    pub(crate) audit: Arc<Audit>,
    pub(crate) bundled: &'static [Bundled],
    pub(crate) connectors: BundledConnectors,
    pub(crate) interpreters: Interpreters,
    /// Tried on first use.
    pub(crate) confinement: OnceLock<Confinement>,
    compiler: Compiler,
    is_pooled: bool,
    pub(crate) progress: fn(&str),
    /// The records that are worked out from what is embedded, without the user's part.
    pub(crate) templates: Mutex<HashMap<SkillName, Record>>,
    /// Started on first use, since most commands run nothing.
    sandbox: OnceLock<Arc<Sandbox>>,
}

impl Broker {
    /// Reads the user's config. Nothing is compiled or run.
    pub fn open(
        Setup { home, bundled, connectors, interpreters, compiler: (program, arguments) }: Setup,
    ) -> Result<Self, Error> {
        let config: Config = crate::config::load(&home)?;
        Ok(Self {
            gates: Arc::new(config.gates(&home)),
            library: Library::new(&home),
            vault: Vault::new(&home),
            history: History::new(&home.state, config.undo),
            turns: Arc::new(Semaphore::new(config.limits.calls.get().into())),
            audit: Arc::new(Audit::new(&home)),
            compiler: Compiler { program, arguments, memory: config.compiler.memory, timeout: config.compiler.timeout },
            is_pooled: false,
            progress: |_| {},
            templates: Mutex::default(),
            sandbox: OnceLock::new(),
            confinement: OnceLock::new(),
            bundled,
            connectors,
            interpreters,
            config,
            home,
        })
    }

    /// The same broker, made ready for many calls that are all in one session.
    #[must_use]
    pub fn for_one_long_session(self) -> Self {
        Self { is_pooled: true, ..self }
    }

    /// The same broker, which tells `progress` when a call has to wait for a compiler.
    #[must_use]
    pub fn telling(self, progress: fn(&str)) -> Self {
        Self { progress, ..self }
    }

    /// Another broker, which keeps its state in `state`. That must be behind this one's gates.
    pub(crate) fn with_state(&self, state: &Path) -> Result<Self, Error> {
        let mut home = self.home.clone();
        home.state = state.to_owned();
        let compiler = (self.compiler.program.clone(), self.compiler.arguments.clone());
        let other = Self::open(Setup {
            home,
            bundled: self.bundled,
            connectors: self.connectors,
            interpreters: self.interpreters,
            compiler,
        })?;
        Ok(Self { gates: self.gates.clone(), ..other })
    }

    /// Where state is kept.
    pub fn home(&self) -> &Home {
        &self.home
    }

    /// The audit log.
    pub fn audit(&self) -> &Audit {
        &self.audit
    }

    /// How long a session has waited for a person, or for something to be compiled.
    pub fn waited(&self, session: &Session) -> std::time::Duration {
        session.state.waiting.elapsed() + self.sandbox.get().map(|sandbox| sandbox.compiling()).unwrap_or_default()
    }

    pub(crate) fn bundled(&self, name: &SkillName) -> Option<&Bundled> {
        self.bundled.iter().find(|bundled| bundled.name == name.as_str())
    }

    /// Where each call's `$TMPDIR` is made.
    pub(crate) fn scratch(&self) -> PathBuf {
        self.home.cache.join("tmp")
    }

    /// Removes what calls that were killed left there.
    fn sweep_scratch(&self) {
        const DAY: std::time::Duration = std::time::Duration::from_secs(24 * 3600);
        for entry in std::fs::read_dir(self.scratch()).into_iter().flatten().flatten() {
            if entry
                .metadata()
                .and_then(|found| found.modified())
                .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > DAY))
            {
                std::fs::remove_dir_all(entry.path()).ok();
            }
        }
    }

    pub(crate) fn limits(&self, skill: &Record) -> Result<Limits, Error> {
        self.config.limits.for_package(&skill.manifest.limits).map_err(|cause| {
            Error::Usage(format!(
                "{} cannot run: {cause}\n  to allow it: raise that under [limits] in {}",
                skill.name,
                self.home.config.display()
            ))
        })
    }

    /// Loads a skill's component. `read` is given its path in the package, and only if it must be compiled.
    pub(crate) async fn load(
        &self,
        skill: &Record,
        read: impl FnOnce(&str) -> std::io::Result<Vec<u8>>,
    ) -> Result<Program, Error> {
        if let Some(name) = logic_of(skill) {
            return self.load_logic(skill, name).await;
        }
        let file = skill.manifest.component.as_deref().unwrap_or_default();
        let digest = skill.component_digest.as_deref().unwrap_or_default();
        self.load_component(skill, digest, || read(file)).await
    }

    /// Loads a bundled component that is no skill's own.
    pub(crate) async fn load_logic(&self, skill: &Record, name: &str) -> Result<Program, Error> {
        let Logic { component, digest, .. } =
            self.connectors.logic.iter().find(|logic| logic.name == name).ok_or_else(|| {
                Error::Usage(format!("{} has `logic = {name:?}`, and no such component is bundled", skill.name))
            })?;
        self.load_component(skill, digest, || Ok(component.to_vec())).await
    }

    async fn load_component(
        &self,
        skill: &Record,
        digest: &str,
        read: impl FnOnce() -> std::io::Result<Vec<u8>>,
    ) -> Result<Program, Error> {
        let read = || {
            (self.progress)(&format!("compiling {} for this machine, once", skill.name));
            read()
        };
        self.sandbox()?.load(digest, read).await.map_err(|cause| unusable(skill, &cause))
    }

    pub(crate) fn sandbox(&self) -> Result<&Arc<Sandbox>, Error> {
        if let Some(sandbox) = self.sandbox.get() {
            return Ok(sandbox);
        }
        self.sweep_scratch();
        let sandbox = Sandbox::new(
            &self.home.cache,
            self.compiler.clone(),
            self.is_pooled.then_some(self.config.limits.calls.get()),
        )?;
        Ok(self.sandbox.get_or_init(|| Arc::new(sandbox)))
    }
}

pub(crate) fn unusable(skill: &Record, cause: &dyn std::fmt::Display) -> Error {
    Error::Component {
        skill: skill.name.clone(),
        file: skill.manifest.tool_file().unwrap_or_default().to_owned(),
        cause: cause.to_string(),
    }
}
