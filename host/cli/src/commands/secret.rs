//! `skillcell secret`.

use std::io::{IsTerminal, Read};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Subcommand;
use skillcell_broker::Broker;
use skillcell_format::{Authority, SecretName, SkillName, text};
use skillcell_installer::GrantEditor;
use skillcell_library::SecretInfo;

use crate::terminal;

#[derive(Subcommand)]
pub enum Secret {
    /// Bind a secret to one skill and its hosts; the value comes from standard input or a hidden prompt
    #[command(
        after_help = "Example:\n  gh auth token | skillcell secret set GITHUB_TOKEN --skill triage --host api.github.com"
    )]
    Set {
        /// The environment variable in which the skill looks for it
        name: SecretName,
        /// The only skill that may use it
        #[arg(long, value_name = "NAME")]
        skill: SkillName,
        /// A host that may see it, in place of those that the skill declares (repeatable)
        #[arg(long, value_name = "HOST[:PORT]")]
        host: Vec<Authority>,
        /// Caught here so that the error does not repeat it.
        #[arg(hide = true)]
        value: Option<String>,
    },
    /// List the secrets, without their values
    #[command(after_help = "Example:\n  skillcell secret list")]
    List {
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Remove a secret
    #[command(after_help = "Example:\n  skillcell secret remove GITHUB_TOKEN --skill triage")]
    Remove {
        /// Its name
        name: SecretName,
        /// Whose, if several skills have one of that name
        #[arg(long, value_name = "NAME")]
        skill: Option<SkillName>,
    },
}

impl Secret {
    pub fn run(self, broker: &Broker) -> Result<u8> {
        match self {
            Self::Set { name, skill, host, value } => {
                ensure!(
                    value.is_none(),
                    "a value on the command line ends up in the shell's history; pipe it in, or type it at the prompt"
                );
                let hosts = GrantEditor(broker).secret_hosts(&skill, &name, host)?;
                let value = read_value(&format!("{name}, which {skill} may send to {}: ", joined(&hosts)))?;
                say!("{}", line(&GrantEditor(broker).set_secret(&skill, name, hosts, &value)?));
            }
            Self::List { json: true } => terminal::write_json(&GrantEditor(broker).secrets()?)?,
            Self::List { json: false } => {
                GrantEditor(broker).secrets()?.iter().for_each(|secret| say!("{}", line(secret)))
            }
            Self::Remove { name, skill } => {
                say!("removed {name} from {}", GrantEditor(broker).remove_secret(skill.as_ref(), &name)?)
            }
        }
        Ok(0)
    }
}

pub fn read_value(prompt: &str) -> Result<skillcell_policy::Secret> {
    let typed = || rpassword::prompt_password(prompt).context("cannot read from the terminal");
    as_secret(&if std::io::stdin().is_terminal() { typed() } else { piped_text() }?)
}

/// The secret on standard input, unless that is empty.
pub fn read_piped() -> Result<Option<skillcell_policy::Secret>> {
    Some(piped_text()?).filter(|value| !value.trim().is_empty()).map(|value| as_secret(&value)).transpose()
}

fn piped_text() -> Result<String> {
    let mut bytes = Vec::new();
    std::io::stdin().take(1 << 20).read_to_end(&mut bytes).context("cannot read standard input")?;
    Ok(text::decode("standard input", &bytes)?)
}

fn as_secret(value: &str) -> Result<skillcell_policy::Secret> {
    skillcell_policy::Secret::new(value)
        .map_err(|cause| anyhow!("the secret was not set: {cause}; pipe it in, or type it at a terminal"))
}

fn line(SecretInfo { name, skill, hosts, store }: &SecretInfo) -> String {
    format!(
        "{name} of {skill} goes only to {} (kept in the {})",
        joined(hosts),
        if *store == "file" { "private file" } else { store }
    )
}

fn joined(hosts: &[Authority]) -> String {
    hosts.iter().map(Authority::to_string).collect::<Vec<_>>().join(", ")
}
