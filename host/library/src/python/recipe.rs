//! Builds the Python runtime: a snapshot of CPython, made by componentize-py, with our glue in it.

use std::fs;
use std::path::{Path, PathBuf};

use skillcell_format::sha256;

use super::Pip;
use crate::{Error, durable};

const COMPONENTIZE: &str =
    "import sys; sys.path.insert(0, 'tool'); import componentize_py; sys.exit(componentize_py.script())";

/// The sources of the Python runtime.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recipe {
    /// Each path and its text. `requirements.txt` pins the tool and the time zone database by hash.
    pub files: &'static [(&'static str, &'static str)],
    /// The SHA-256 of those that go into the runtime.
    pub digest: &'static str,
}

impl Recipe {
    /// One file's text.
    pub fn file(&self, path: &str) -> &'static str {
        self.files.iter().find(|(own, _)| *own == path).map_or("", |(_, text)| text)
    }

    /// The SHA-256 and the path of the component, if it has been built in `runtimes`.
    pub fn find(&self, runtimes: &Path) -> Option<(String, PathBuf)> {
        let component = self.component(runtimes);
        let digest = fs::read_to_string(component.with_extension("sha256")).ok()?;
        component.is_file().then_some((digest, component))
    }

    /// Whether any release has built its component in `runtimes`, and so whether the user has agreed to that.
    pub fn was_ever_built(runtimes: &Path) -> bool {
        let names = durable::names(runtimes).unwrap_or_default();
        names.iter().any(|name| name.starts_with("python-") && name.ends_with(".sha256"))
    }

    /// Fetches the tool and builds the component, unless another process has done so meanwhile.
    pub fn build(&self, runtimes: &Path, scratch: &Path) -> Result<(), Error> {
        [runtimes, scratch].into_iter().try_for_each(durable::create_private_folder)?;
        let _lock = durable::lock(&runtimes.join("lock"))?;
        if self.find(runtimes).is_some() {
            return Ok(());
        }
        let work = tempfile::TempDir::with_prefix_in("python-", scratch).map_err(Error::at(scratch))?;
        let (work, fail) = (work.path(), |error| Error::Python(format!("Python could not be set up: {error}")));
        let pip = Pip::find(work).map_err(fail)?;
        tracing::info!("setting up Python, once: fetching componentize-py, which holds CPython, and tzdata");
        pip.run(
            work,
            &["install", "--require-hashes", "--no-deps", "--no-user", "--target", "tool"],
            self.file("requirements.txt"),
        )
        .map_err(fail)?;

        tracing::info!("setting up Python: making its snapshot");
        for (path, text) in self.files {
            let path = work.join(path);
            durable::create_private_folder(path.parent().unwrap_or(work))?;
            fs::write(&path, text).map_err(Error::at(&path))?;
        }
        let tool = ["-c", COMPONENTIZE, "-d", "wit", "-w", "python", "componentize"];
        // The time zone database was installed beside the tool.
        pip.python(work, &[&tool[..], &["-p", "src", "-p", "tool", "app", "-o", "python.wasm"]].concat())
            .map_err(fail)?;
        let built = fs::read(work.join("python.wasm")).map_err(Error::at(work))?;
        // The digest comes last, since it says that the component is whole.
        durable::replace(&self.component(runtimes), &built)?;
        durable::replace(&self.component(runtimes).with_extension("sha256"), sha256(&built).as_bytes())
    }

    fn component(&self, runtimes: &Path) -> PathBuf {
        runtimes.join(format!("python-{:.16}.wasm", self.digest))
    }
}
