//! `skillcell new`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use skillcell_author::Template;
use skillcell_broker::Broker;
use skillcell_format::{SkillName, strict};
use skillcell_policy::shell_word;

#[derive(Args)]
#[command(after_help = "Example:\n  skillcell new word-count --lang python")]
pub struct New {
    /// The folder to make; its last part is the skill's name
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// What it is written in
    #[arg(long, value_parser = Template::NAMES)]
    lang: String,
}

impl New {
    pub fn run(self, broker: &Broker) -> Result<u8> {
        let real = self.folder.canonicalize().unwrap_or_else(|_| self.folder.clone());
        let written = real.file_name().unwrap_or_default().to_string_lossy();
        let name: SkillName = written.parse()?;
        if let Some(problem) = strict::name_problem(&written) {
            bail!("`{written}` cannot be a skill's name, since {problem}; `{name}` would do");
        }
        ensure!(
            !broker.catalog.is_reserved(&name),
            "the name `{name}` is reserved for a part of Skillcell; choose another"
        );
        Template::named(&self.lang).context("there is no such template")?.write(&name, &self.folder)?;
        let folder = self.folder.to_string_lossy();
        say!("made {folder}");
        note!("  next: cd {} && skillcell build && skillcell test", shell_word(&folder));
        Ok(0)
    }
}
