//! The most that anyone may do through the hub. It comes from this machine's config alone.

use std::path::{Path, PathBuf};

use skillcell_policy::Mode;

use crate::{Error, Result};

/// The cap on all that comes through the hub: people's requests, and a pool's tickets and schedules.
#[derive(Clone, Debug)]
pub struct Cap {
    /// The widest mode.
    pub mode: Mode,
    /// The folders in which sessions may be seen and started. Each is absolute, with no links.
    pub workspaces: Vec<PathBuf>,
    /// Those folders within them in which the pool's schedules may run.
    pub pool_workspaces: Vec<PathBuf>,
}

impl Cap {
    /// Whether a folder, which is absolute and has no links, is one of the workspaces or is below one.
    pub fn holds(&self, folder: &Path) -> bool {
        self.workspaces.iter().any(|own| folder.starts_with(own))
    }

    /// Fails if `mode` is wider than the cap.
    pub fn check(&self, mode: Mode) -> Result<()> {
        (mode <= self.mode).then_some(()).ok_or_else(|| {
            Error::OverCap(format!(
                "that needs the mode `{mode}`, and this machine allows at most `{}` through the hub; \
                `perm` under [serve.hub] in its config sets that",
                self.mode
            ))
        })
    }
}
