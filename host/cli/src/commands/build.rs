//! `skillcell build`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use skillcell_author::{Crate, Error};
use skillcell_broker::Broker;
use skillcell_installer::Rehearsal;

use crate::describe;
use crate::terminal::one_line;

#[derive(Args)]
#[command(
    after_help = "For a skill in Rust this runs cargo, outside the sandbox, so build only code that you trust.\n\
    Exits with 1 if the code does not compile.\n\nExample:\n  skillcell build word-count"
)]
pub struct Build {
    /// The skill's folder
    #[arg(default_value = ".")]
    folder: PathBuf,
}

impl Build {
    pub async fn run(self, broker: &Broker) -> Result<u8> {
        match Crate::in_folder(&self.folder)?.map(|found| found.build()).transpose() {
            Err(error @ Error::NotBuilt) => {
                note!("error: {error}");
                return Ok(1);
            }
            built => built?,
        };
        let inspected = Rehearsal::beside(broker)?.inspect(&self.folder).await?;
        let skill = inspected.candidate().record();
        say!("built {}", skill.name);
        for tool in &skill.tools {
            let arguments = tool.input_schema["properties"].as_object().into_iter().flatten();
            let names: Vec<_> = arguments.map(|(name, _)| name.as_str()).collect();
            say!("  {}", one_line(&format!("{}({}): {}", tool.name, names.join(", "), tool.description), 200));
        }
        if skill.tools.is_empty() {
            describe::scripts(broker, skill).iter().for_each(|part| say!("{part}"));
        }
        Ok(0)
    }
}
