//! Reads `config.toml`, the user's own settings. No setting is ever loaded from a workspace.

use std::collections::HashMap;
use std::io::ErrorKind;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use skillcell_format::text;

use crate::{Error, Home};

/// The tables that the config may have. The crate that enforces a table checks its keys.
#[derive(PartialEq, Eq, Hash, Deserialize)]
#[serde(field_identifier, rename_all = "lowercase")]
#[rustfmt::skip]
enum Table { Gates, Network, Limits, Compiler, Undo, Workspace, Native, Model, Agent, Agents, Trace, Search, Serve, Sources, Rules }

impl Home {
    /// Reads the tables that `T` has fields for. A table that no part of Skillcell reads is an error.
    pub fn settings<T: DeserializeOwned + Default>(&self) -> Result<T, Error> {
        let bytes = match std::fs::read(&self.config) {
            // A link that leads nowhere is a config that was meant to apply.
            Err(error) if error.kind() == ErrorKind::NotFound && !self.config.is_symlink() => return Ok(T::default()),
            bytes => bytes.map_err(Error::at(&self.config))?,
        };
        text::parse_toml::<HashMap<Table, IgnoredAny>>(&self.config.to_string_lossy(), &bytes)?;
        Ok(text::parse_toml(&self.config.to_string_lossy(), &bytes)?)
    }
}
