//! The commands, one a module. Each returns its exit code.

mod audit;
mod call;
mod grant;
mod install;
mod list;
mod run;
mod scan;
mod show;

use anyhow::Result;
use clap::{Args, Subcommand};
use skillcell_format::{NetRule, PathRule, Permissions, SkillName};

use crate::{block_on, open_broker};

/// The hidden command with which the program starts itself to compile a component.
pub const COMPILE: &str = "compile-component";

#[derive(Subcommand)]
pub enum Command {
    /// Report what skills do, without running them
    Scan(scan::Scan),
    /// Scan a skill, show what it asks for, and store it
    Install(install::Install),
    /// List the installed skills
    List(list::List),
    /// Show a skill's source, tools and grant
    Show(show::Show),
    /// Remove a skill, with its grant and its store
    #[command(after_help = "Example:\n  skillcell remove word-count")]
    Remove {
        /// The skill's name
        skill: SkillName,
    },
    /// Let a skill do more
    #[command(after_help = "Example:\n  skillcell grant weather --allow-net 'GET https://api.weather.example/*'")]
    Grant(grant::Rules),
    /// Take rules away from a skill
    Revoke(grant::Revoke),
    /// Call one tool in the sandbox
    Call(call::Call),
    /// Give a task to a model, with the installed skills as its tools
    Run(run::Run),
    /// Show the audit log, and check its chain
    Audit(audit::Audit),
    #[command(name = COMPILE, hide = true)]
    Compile,
}

impl Command {
    pub fn run(self) -> Result<u8> {
        match self {
            Self::Scan(command) => command.run(),
            Self::Install(command) => block_on(command.run(&open_broker()?)),
            Self::List(command) => command.run(&open_broker()?),
            Self::Show(command) => command.run(&open_broker()?),
            Self::Remove { skill } => {
                open_broker()?.remove(&skill)?;
                say!("removed {skill}");
                Ok(0)
            }
            Self::Grant(command) => command.grant(&open_broker()?),
            Self::Revoke(command) => command.run(&open_broker()?),
            Self::Call(command) => block_on(command.run(&open_broker()?)),
            Self::Run(command) => block_on(command.run(&open_broker()?)),
            Self::Audit(command) => command.run(&open_broker()?),
            Self::Compile => Ok(skillcell_broker::serve_compile().map_or_else(
                |error| {
                    note!("{error}");
                    1
                },
                |()| 0,
            )),
        }
    }
}

/// Paths that the user grants.
#[derive(Args)]
pub struct AllowPaths {
    /// A file or folder to read; a relative path is in the workspace (repeatable)
    #[arg(long, value_name = "PATH")]
    allow_read: Vec<PathRule>,
    /// A file or folder to read, change and delete (repeatable)
    #[arg(long, value_name = "PATH")]
    allow_write: Vec<PathRule>,
}

impl AllowPaths {
    fn permissions(&self) -> Permissions {
        Permissions { read: self.allow_read.clone(), write: self.allow_write.clone(), net: Vec::new() }
    }
}

/// Paths and requests that the user grants.
#[derive(Args)]
pub struct Allow {
    #[command(flatten)]
    paths: AllowPaths,
    /// Requests to send: '[METHODS ]scheme://host[:port][/path]' (repeatable)
    #[arg(long, value_name = "RULE")]
    allow_net: Vec<NetRule>,
}

impl Allow {
    fn permissions(&self) -> Permissions {
        Permissions { net: self.allow_net.clone(), ..self.paths.permissions() }
    }
}
