//! What a skill's scripts need before they can run: their runtimes, Python packages and bytecode.

use std::collections::BTreeSet;

use skillcell_broker::Interpreters;
use skillcell_format::{Language, Tree};
use skillcell_library::python::{Fetched, Wheel};
use skillcell_library::{Provided, ScriptStatus, durable, statuses};
use skillcell_scanner::Needs;

use crate::{Candidate, Installer, Result};

impl Installer<'_> {
    /// Sets up what an accepted skill's scripts need. With `pins`, exactly those packages are fetched, or it fails.
    /// Otherwise a step that fails is noted in the record, since the skill's instructions work without it.
    pub(crate) async fn provision(self, candidate: &mut Candidate, pins: Option<&[Wheel]>) -> Result<()> {
        if std::mem::replace(&mut candidate.is_provisioned, true) {
            return Ok(());
        }
        let languages: BTreeSet<_> = candidate.needs.iter().map(|script| script.language).collect();
        for language in languages {
            self.0.engine.set_up(language).await.unwrap_or_else(|error| tracing::warn!("{error}"));
            if language != Language::Python {
                continue;
            }
            match self.provide_python(candidate, pins).await {
                Err(error) if pins.is_none_or(<[_]>::is_empty) => {
                    let python = &mut candidate.record.python;
                    python.left_out.push(format!("all packages: {error}"));
                    python.is_incomplete = true;
                }
                provided => provided?,
            }
        }
        Ok(())
    }

    /// What each script lacks, given these Python modules besides the standard ones.
    pub(crate) fn script_statuses(self, needs: &[Needs], modules: &BTreeSet<String>) -> Vec<ScriptStatus> {
        let Interpreters { python, javascript, shell, .. } = self.0.engine.interpreters;
        let python = python.file("provides.txt").lines().chain(modules.iter().map(String::as_str)).collect();
        let [javascript, shell] = [javascript, shell].map(|interpreter| interpreter.provides.lines().collect());
        statuses(needs, &Provided { python, javascript, shell })
    }

    async fn provide_python(self, candidate: &mut Candidate, pins: Option<&[Wheel]>) -> Result<()> {
        let (work, recipe) = (self.0.home.scratch_folder("python-")?, &self.0.engine.interpreters.python);
        let [empty, python] = ["pip", "python"].map(|name| work.path().join(name));
        let (packages, requirements) = (python.join("site-packages"), &candidate.record.python.requirements);
        [&empty, &packages].into_iter().try_for_each(|folder| durable::create_private_folder(folder))?;

        if pins.map_or(requirements.len(), <[_]>::len) > 0 {
            tracing::info!("fetching its Python packages");
        }
        let fetched = match pins {
            Some(pins @ [_, ..]) => Fetched::pinned(pins, recipe, &empty, &packages)?,
            None if !requirements.is_empty() => Fetched::resolve(requirements, recipe, &empty, &packages)?,
            _ => Fetched::default(),
        };
        // Without bytecode it only starts more slowly.
        if self.0.engine.has(Language::Python)
            && let Err(error) =
                self.0.compile_bytecode(&candidate.record, candidate.scanned.package(), work.path()).await
        {
            tracing::warn!("its Python could not be compiled ahead: {error}");
        }
        candidate.python = Some(Tree::open(&python)?.package("")?).filter(|files| files.files().next().is_some());
        let record = &mut candidate.record;
        record.scripts = self.script_statuses(&candidate.needs, &fetched.modules);
        record.python.left_out.extend(fetched.left_out);
        (record.python.wheels, record.python.is_incomplete) = (fetched.wheels, fetched.is_incomplete);
        Ok(())
    }
}
