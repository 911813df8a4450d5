//! The WebAssembly engine: the sandbox, the components that it loads, and the interpreters.

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use skillcell_format::Language;
use skillcell_library::python::Recipe;
use skillcell_library::{ComponentSource, Home, Record, SharedComponent};
use skillcell_sandbox::{Compiler, Image, Program, Runtimes, Sandbox};

use crate::{Error, Result};

/// The interpreters that a program brings.
#[derive(Clone, Copy, Debug, Default)]
pub struct Interpreters {
    /// Bash. It lists every command, whichever component has it.
    pub shell: Interpreter,
    /// The commands that are not built into bash, in sets that are each compiled apart.
    pub commands: &'static [Interpreter],
    /// JavaScript and TypeScript.
    pub javascript: Interpreter,
    /// Python is too large to embed, and is built on the user's machine.
    pub python: Recipe,
}

/// An interpreter embedded in the program.
#[derive(Clone, Copy, Debug, Default)]
pub struct Interpreter {
    /// Its component.
    pub component: &'static [u8],
    /// The SHA-256 of that.
    pub digest: &'static str,
    /// The commands or modules that it has, one a line.
    pub provides: &'static str,
}

/// How far a runtime is from running a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readiness {
    /// It has to be fetched and built.
    Missing,
    /// It is compiled on first use.
    Uncompiled,
    /// It starts at once.
    Ready,
}

/// Runs components and scripts.
pub struct WasmEngine {
    /// The interpreters that it can start.
    pub interpreters: Interpreters,
    pub(crate) compiler: Compiler,
    /// How many calls it reserves room for, if it does.
    pub(crate) pooled_calls: Option<u16>,
    home: Home,
    shared: &'static [SharedComponent],
    /// The sandbox is started on first use, since most commands run nothing.
    sandbox: OnceLock<Arc<Sandbox>>,
}

impl Interpreter {
    fn image(&self) -> Image {
        Image::Embedded(self.digest, self.component)
    }
}

impl WasmEngine {
    pub(crate) fn new(
        home: &Home,
        interpreters: Interpreters,
        shared: &'static [SharedComponent],
        compiler: Compiler,
    ) -> Self {
        Self { interpreters, compiler, pooled_calls: None, home: home.clone(), shared, sandbox: OnceLock::new() }
    }

    pub(crate) fn sandbox(&self) -> Result<&Arc<Sandbox>> {
        if let Some(sandbox) = self.sandbox.get() {
            return Ok(sandbox);
        }
        // A call that was killed leaves its `$TMPDIR` behind, and a session that can be resumed its `/tmp`.
        skillcell_ambient::remove_abandoned(&self.home.scratch());
        let sandbox =
            Sandbox::new(&self.home.cache, Home::shipped_machine_code(), self.compiler.clone(), self.pooled_calls)?;
        Ok(self.sandbox.get_or_init(|| Arc::new(sandbox)))
    }

    /// How long it has spent compiling.
    pub fn compiling(&self) -> Duration {
        self.sandbox.get().map(|sandbox| sandbox.compiling()).unwrap_or_default()
    }

    /// Loads a component for `skill`. If the skill's own file has to be compiled, `read` is given its path.
    pub(crate) async fn load(
        &self,
        skill: &Record,
        source: ComponentSource<'_>,
        read: impl FnOnce(&str) -> io::Result<Vec<u8>>,
    ) -> Result<Program> {
        let (digest, file, embedded) = match source {
            ComponentSource::Own { file, digest } => (digest, file, None),
            ComponentSource::Shared(name) => {
                let missing = || format!("{} has `logic = {name:?}`, and no such component is bundled", skill.name);
                let shared = self.shared.iter().find(|it| it.name == name).ok_or_else(|| Error::Runtime(missing()))?;
                (shared.digest, name, Some(shared.component))
            }
        };
        let read = || {
            tracing::info!(name: "progress", "compiling {} for this machine, once", skill.name);
            embedded.map_or_else(|| read(file), |bytes| Ok(bytes.to_vec()))
        };
        self.sandbox()?.load(digest, read).await.map_err(|cause| Error::unusable(skill, cause))
    }

    pub(crate) fn runtimes(&self) -> Runtimes {
        let (Interpreters { shell, commands, javascript, python }, folder) =
            (self.interpreters, self.home.runtimes.clone());
        Arc::new(move |program| match Language::of_program(program) {
            Language::Shell => {
                let set = commands.iter().find(|set| set.provides.lines().any(|name| name == program));
                Ok(set.unwrap_or(&shell).image())
            }
            Language::JavaScript => Ok(javascript.image()),
            Language::Python => {
                let built = python.find(&folder).or_else(|| python.find(&Home::shipped_runtimes()?));
                let built = built.map(|(digest, path)| Image::Stored(digest, path));
                built.ok_or_else(|| "Python is not set up\n  to set it up: skillcell doctor --fix".to_owned())
            }
        })
    }

    /// The runtimes for a call. If an earlier release set Python up, this release's runtime is built when it is first needed.
    pub(crate) fn runtimes_for_call(&self) -> Runtimes {
        let (find, python) = (self.runtimes(), self.interpreters.python);
        let (folder, scratch, built) = (self.home.runtimes.clone(), self.home.scratch(), OnceLock::new());
        Arc::new(move |program| {
            find(program).or_else(|missing| {
                if !Recipe::was_ever_built(&folder) {
                    return Err(missing);
                }
                let build = || python.build(&folder, &scratch).map_err(|error| error.to_string());
                built.get_or_init(build).clone().and_then(|()| find(program))
            })
        })
    }

    /// Whether a language's runtime is there, compiled or not.
    pub fn has(&self, language: Language) -> bool {
        self.runtimes()(language.program()).is_ok()
    }

    /// How far a language's runtime is from running a script.
    pub fn readiness(&self, language: Language) -> Result<Readiness> {
        let (Ok(images), sandbox) = (self.images(language), self.sandbox()?) else { return Ok(Readiness::Missing) };
        Ok(if images.iter().all(|image| sandbox.is_warm(image)) { Readiness::Ready } else { Readiness::Uncompiled })
    }

    /// A language's interpreter, and for the shell its commands too.
    fn images(&self, language: Language) -> Result<Vec<Image>, String> {
        let commands = self.interpreters.commands.iter().filter(|_| language == Language::Shell);
        Ok(commands.map(Interpreter::image).chain([self.runtimes()(language.program())?]).collect())
    }

    /// Builds and compiles a language's runtime, as far as that has not been done. Python is fetched from
    /// the user's package index.
    pub async fn set_up(&self, language: Language) -> Result<()> {
        let readiness = self.readiness(language)?;
        if readiness == Readiness::Missing {
            self.interpreters.python.build(&self.home.runtimes, &self.home.scratch())?;
        }
        if readiness != Readiness::Ready {
            tracing::info!("compiling the {language} runtime for this machine, once; this can take a minute");
            for image in self.images(language).map_err(Error::Runtime)? {
                self.sandbox()?.warm(&image).await?;
            }
        }
        Ok(())
    }
}
