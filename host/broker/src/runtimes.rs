//! The interpreters: where each is, and making it ready.

use std::sync::{Arc, OnceLock};

use skillcell_format::Language;
use skillcell_library::Home;
use skillcell_library::python::Recipe;
use skillcell_sandbox::{Image, Runtimes};

use crate::{Broker, Error};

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

/// Told of each step of long work.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);

impl Interpreter {
    fn image(&self) -> Image {
        Image::Embedded(self.digest, self.component)
    }
}

impl Broker {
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

    /// The same for a call. If an earlier release set Python up, this release's runtime is built when it is first needed.
    pub(crate) fn runtimes_for_call(&self) -> Runtimes {
        let (find, python, progress) = (self.runtimes(), self.interpreters.python, self.progress);
        let (folder, scratch, built) = (self.home.runtimes.clone(), self.scratch(), OnceLock::new());
        Arc::new(move |program| {
            find(program).or_else(|missing| {
                if !Recipe::was_ever_built(&folder) {
                    return Err(missing);
                }
                let build = || python.build(&folder, &scratch, &progress).map_err(|error| error.to_string());
                built.get_or_init(build).clone().and_then(|()| find(program))
            })
        })
    }

    /// Whether a language's runtime is there, compiled or not.
    pub fn has_runtime(&self, language: Language) -> bool {
        self.runtimes()(language.program()).is_ok()
    }

    /// How far a language's runtime is from running a script.
    pub fn readiness(&self, language: Language) -> Result<Readiness, Error> {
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
    pub async fn set_up(&self, language: Language, progress: Progress<'_>) -> Result<(), Error> {
        let readiness = self.readiness(language)?;
        if readiness == Readiness::Missing {
            self.interpreters.python.build(&self.home.runtimes, &self.scratch(), progress)?;
        }
        if readiness != Readiness::Ready {
            progress(&format!("compiling the {language} runtime for this machine, once; this can take a minute"));
            for image in self.images(language).map_err(Error::Usage)? {
                self.sandbox()?.warm(&image).await?;
            }
        }
        Ok(())
    }
}
