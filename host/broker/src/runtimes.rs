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
    /// Bash and its commands.
    pub shell: Interpreter,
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

impl Broker {
    pub(crate) fn runtimes(&self) -> Runtimes {
        let (Interpreters { shell, javascript, python }, folder) = (self.interpreters, self.home.runtimes.clone());
        Arc::new(move |language| match language {
            Language::Shell => Ok(Image::Embedded(shell.digest, shell.component)),
            Language::JavaScript => Ok(Image::Embedded(javascript.digest, javascript.component)),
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
        Arc::new(move |language| {
            find(language).or_else(|missing| {
                if !Recipe::was_ever_built(&folder) {
                    return Err(missing);
                }
                let build = || python.build(&folder, &scratch, &progress).map_err(|error| error.to_string());
                built.get_or_init(build).clone().and_then(|()| find(language))
            })
        })
    }

    /// Whether a language's runtime is there, compiled or not.
    pub fn has_runtime(&self, language: Language) -> bool {
        self.runtimes()(language).is_ok()
    }

    /// How far a language's runtime is from running a script.
    pub fn readiness(&self, language: Language) -> Result<Readiness, Error> {
        Ok(match self.runtimes()(language) {
            Err(_) => Readiness::Missing,
            Ok(image) if self.sandbox()?.is_warm(&image) => Readiness::Ready,
            Ok(_) => Readiness::Uncompiled,
        })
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
            self.sandbox()?.warm(&self.runtimes(), language).await?;
        }
        Ok(())
    }
}
