//! `skillcell doctor`.

use anyhow::Result;
use clap::Args;
use skillcell_broker::{Broker, Prospect, Readiness};
use skillcell_format::Language;
use skillcell_installer::GrantEditor;
use skillcell_library::python::Pip;
use skillcell_library::{Home, durable};

use crate::terminal::one_line;

#[derive(Args)]
#[command(
    after_help = "Exits with 1 if an installed skill needs something that is missing.\n\nExample:\n  skillcell doctor --fix"
)]
pub struct Doctor {
    /// Set up Python, which fetches componentize-py with pip, and compile every runtime
    #[arg(long)]
    fix: bool,
}

impl Doctor {
    pub async fn run(self, broker: &Broker) -> Result<u8> {
        let (skills, unreadable) = broker.catalog.skills()?;
        let mut is_wanting = !unreadable.is_empty();
        unreadable.iter().for_each(|error| say!("broken   {error}"));
        let state = &broker.home.state;
        match durable::probe(state) {
            Ok(()) => say!("ok       state is in {}", state.display()),
            Err(error) => {
                is_wanting = true;
                say!("broken   nothing can be stored in {error}");
            }
        }
        for language in Language::ALL {
            if self.fix
                && let Err(error) = broker.engine.set_up(language).await
            {
                is_wanting = true;
                note!("error: {error}");
            }
            match broker.engine.readiness(language)? {
                Readiness::Ready => say!("ok       {language} is ready"),
                Readiness::Uncompiled => say!("ok       {language} will be compiled on first use"),
                Readiness::Missing => {
                    is_wanting |=
                        skills.iter().flat_map(|skill| &skill.scripts).any(|script| script.language == language);
                    say!("missing  {language} is not set up: skillcell doctor --fix");
                }
            }
        }
        if let Some(folder) =
            Home::shipped_runtimes().filter(|it| it.is_dir() && Home::shipped_machine_code().is_none())
        {
            say!("note     the machine code in {} is not used, since others may write there", folder.display());
            say!(
                "         to use it: give that folder and the two above it to the program's owner, and `chmod go-w` them"
            );
        }
        match Pip::find(&broker.home.cache) {
            Ok(pip) => say!("ok       Python packages are fetched with {}", pip.program()),
            Err(error) => say!("missing  to set up Python or fetch its packages: {error}"),
        }
        match std::process::Command::new("git").arg("--version").output() {
            Ok(_) => say!("ok       git is there"),
            Err(_) => say!("missing  git, to install from a repository"),
        }
        match broker.unconfined() {
            None => say!("ok       native programs can be confined"),
            Some(cause) => {
                is_wanting |= skills.iter().any(|skill| !skill.consent.granted().run.is_empty());
                say!("missing  no native program runs, since none can be confined: {cause}");
            }
        }
        for skill in &skills {
            let (name, outlook, dependencies) = (&skill.name, broker.outlook(skill), &skill.dependencies);
            if (skill.python.is_incomplete && dependencies.native_python.digest.is_none())
                || dependencies.native_python.is_incomplete
            {
                is_wanting = true;
                say!("missing  some of {name}'s Python packages: skillcell update {name}");
            } else if dependencies.npm.is_incomplete {
                is_wanting = true;
                say!("missing  some of {name}'s npm packages: skillcell update {name}");
            } else if outlook.prospect != Prospect::Works {
                say!("note     {name} {}", one_line(&outlook.to_string(), usize::MAX));
            }
            for secret in GrantEditor(broker).unset_secrets(skill)? {
                say!("note     {name} has no {secret}: skillcell secret set {secret} --skill {name}");
            }
        }
        Ok(is_wanting.into())
    }
}
