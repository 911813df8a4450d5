//! The hidden command with which `make dist` builds machine code for Skillcell's own components.

use std::path::Path;

use anyhow::Result;
use skillcell_broker::precompile;

use crate::{BUNDLED, CONNECTORS, INTERPRETERS};

/// `folder` is the archive's folder of runtimes, which already has Python's.
pub fn run(folder: &Path, target: &str) -> Result<u8> {
    let (_, python) =
        INTERPRETERS.python.find(folder).ok_or_else(|| anyhow::anyhow!("{} has no Python", folder.display()))?;
    let python = std::fs::read(python)?;
    let interpreters = [&INTERPRETERS.shell, &INTERPRETERS.javascript].into_iter().chain(INTERPRETERS.commands);
    let skills =
        BUNDLED.iter().map(|skill| skill.component).chain(CONNECTORS.logic.iter().map(|logic| logic.component));
    for component in interpreters.map(|it| it.component).chain(skills).chain([&python[..]]).filter(|it| !it.is_empty())
    {
        precompile(component, target, folder)?;
    }
    Ok(0)
}
