//! `skillcell grant` and `skillcell revoke`.

use anyhow::{Result, bail};
use clap::Args;
use skillcell_broker::Broker;
use skillcell_format::{PathRule, SkillName};
use skillcell_installer::{GrantEditor, Installer};
use skillcell_library::GrantChange;
use skillcell_policy::Target;

use super::allow::variable;
use super::{Allow, show};
use crate::terminal::one_line;

#[derive(Args)]
struct Rules {
    /// The skill's name
    skill: SkillName,
    #[command(flatten)]
    allow: Allow,
    /// One exact target that is not asked about: 'write /absolute/path' or 'METHOD url' (repeatable)
    #[arg(long, value_name = "RULE")]
    always: Vec<Target>,
}

#[derive(Args)]
pub struct Grant {
    #[command(flatten)]
    rules: Rules,
    /// A variable for its scripts; for a key, use `skillcell secret` (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = variable)]
    env: Vec<(String, String)>,
}

#[derive(Args)]
#[command(after_help = "Spell a rule as `skillcell show` does.\n\nExample:\n  skillcell revoke notes --allow-write .")]
pub struct Revoke {
    #[command(flatten)]
    rules: Rules,
    /// A saved variable (repeatable)
    #[arg(long, value_name = "NAME")]
    env: Vec<String>,
    /// Every rule and variable
    #[arg(long, conflicts_with_all = ["allow_read", "allow_write", "allow_run", "allow_net", "always", "env"])]
    all: bool,
}

impl Grant {
    pub async fn run(self, broker: &Broker) -> Result<u8> {
        let skill = GrantEditor(broker).grant(&self.rules.skill, self.rules.change(self.env, "")?)?;
        say!("{}", show::grant(&skill));
        if !self.rules.allow.permissions().run.is_empty() {
            note!(
                "It {}.",
                one_line(&broker.outlook(&Installer(broker).complete(skill).await?).to_string(), usize::MAX)
            );
        }
        Ok(0)
    }
}

impl Rules {
    fn change(&self, variables: Vec<(String, String)>, other_flags: &str) -> Result<GrantChange> {
        let (permissions, variables) = (self.allow.permissions(), variables.into_iter().collect());
        let change = GrantChange { permissions, always: self.always.clone(), variables };
        if change == GrantChange::default() {
            bail!(
                "name a rule with {other_flags}--allow-read, --allow-write, --allow-net, --allow-run, --always or --env"
            );
        }
        Ok(change)
    }
}

impl Revoke {
    pub fn run(self, broker: &Broker) -> Result<u8> {
        let variables = self.env.into_iter().map(|name| (name, String::new())).collect();
        let change = if self.all { None } else { Some(self.rules.change(variables, "--all, ")?) };
        let skill = GrantEditor(broker).revoke(&self.rules.skill, change)?;
        say!("{}", show::grant(&skill));
        let (revoked, left) = (self.rules.allow.permissions(), skill.consent.granted());
        let place = |rule: &PathRule| rule.locate("/workspace".as_ref(), &broker.home.user);
        for (verb, revoked, left) in [
            ("read", &revoked.read, [&left.read[..], &left.write].concat()),
            ("change", &revoked.write, left.write.clone()),
        ] {
            for rule in revoked {
                if let Some(wider) = left.iter().find(|wider| place(rule).starts_with(place(wider))) {
                    note!("warning: {} can still {verb} `{rule}`, through its other rule for `{wider}`", skill.name);
                }
            }
        }
        Ok(0)
    }
}
