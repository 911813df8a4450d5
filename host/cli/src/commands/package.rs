//! `skillcell package`.

use anyhow::Result;
use clap::{Args, Subcommand};
use skillcell_broker::Broker;
use skillcell_format::SkillName;
use skillcell_installer::Installer;
use skillcell_library::dependencies::PackageRequest;

use crate::describe;
use crate::terminal::one_line;

#[derive(Subcommand)]
pub enum Package {
    /// Fetch packages for a skill's scripts; they are sandboxed but not scanned
    #[command(after_help = "Example:\n  skillcell package add pdf pypi:scipy 'npm:pdf-lib@^1.17'")]
    Add(Packages),
    /// Remove packages that you added
    #[command(after_help = "Example:\n  skillcell package remove pdf pypi:scipy")]
    Remove(Packages),
}

#[derive(Args)]
pub struct Packages {
    /// The skill's name
    skill: SkillName,
    /// pypi:REQUIREMENT or npm:NAME[@RANGE]
    #[arg(required = true, value_name = "PACKAGE")]
    packages: Vec<PackageRequest>,
}

impl Package {
    pub async fn run(self, broker: &Broker) -> Result<u8> {
        let skill = match self {
            Self::Add(Packages { skill, packages }) => Installer(broker).add_packages(&skill, &packages).await?,
            Self::Remove(Packages { skill, packages }) => Installer(broker).remove_packages(&skill, &packages).await?,
        };
        describe::scripts(broker, &skill).iter().for_each(|part| note!("{part}"));
        say!("{} {}", skill.name, one_line(&broker.outlook(&skill).to_string(), usize::MAX));
        Ok(0)
    }
}
