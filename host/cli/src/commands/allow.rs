//! The flags with which the user grants something.

use clap::Args;
use skillcell_format::{NetRule, PathRule, Permissions, ProgramName};

/// Paths and native programs that the user grants.
#[derive(Args)]
pub struct AllowLocal {
    /// A file or folder to read; a relative path is in the workspace (repeatable)
    #[arg(long, value_name = "PATH")]
    allow_read: Vec<PathRule>,
    /// A file or folder to read, change and delete (repeatable)
    #[arg(long, value_name = "PATH")]
    allow_write: Vec<PathRule>,
    /// A native program to start, confined to the rest of the grant (repeatable)
    #[arg(long, value_name = "PROGRAM")]
    allow_run: Vec<ProgramName>,
}

impl AllowLocal {
    pub fn permissions(&self) -> Permissions {
        Permissions {
            read: self.allow_read.clone(),
            write: self.allow_write.clone(),
            net: Vec::new(),
            run: self.allow_run.clone(),
        }
    }
}

/// Paths, native programs and requests that the user grants.
#[derive(Args)]
pub struct Allow {
    #[command(flatten)]
    local: AllowLocal,
    /// Requests to send: '[METHODS ]scheme://host[:port][/path]' (repeatable)
    #[arg(long, value_name = "RULE")]
    allow_net: Vec<NetRule>,
}

impl Allow {
    pub fn permissions(&self) -> Permissions {
        Permissions { net: self.allow_net.clone(), ..self.local.permissions() }
    }
}

/// Reads the value of `--env`.
pub fn variable(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("write NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}
