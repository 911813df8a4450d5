//! `skillcell grant` and `skillcell revoke`.

use anyhow::{Result, bail};
use clap::Args;
use skillcell_broker::Broker;
use skillcell_format::{PathRule, SkillName};
use skillcell_installer::GrantEditor;
use skillcell_library::GrantChange;
use skillcell_policy::Target;

use super::{Allow, show};

#[derive(Args)]
pub struct Rules {
    /// The skill's name
    skill: SkillName,
    #[command(flatten)]
    allow: Allow,
    /// One exact target that is not asked about: 'write /absolute/path' or 'METHOD url' (repeatable)
    #[arg(long, value_name = "RULE")]
    always: Vec<Target>,
}

#[derive(Args)]
#[command(after_help = "Spell a rule as `skillcell show` does.\n\nExample:\n  skillcell revoke notes --allow-write .")]
pub struct Revoke {
    #[command(flatten)]
    rules: Rules,
    /// Every rule
    #[arg(long, conflicts_with_all = ["allow_read", "allow_write", "allow_net", "always"])]
    all: bool,
}

impl Rules {
    pub fn grant(self, broker: &Broker) -> Result<u8> {
        say!("{}", show::grant(&GrantEditor(broker).grant(&self.skill, self.change("")?)?));
        Ok(0)
    }

    fn change(&self, other_flags: &str) -> Result<GrantChange> {
        let change = GrantChange { permissions: self.allow.permissions(), always: self.always.clone() };
        if change == GrantChange::default() {
            bail!("name a rule with {other_flags}--allow-read, --allow-write, --allow-net or --always");
        }
        Ok(change)
    }
}

impl Revoke {
    pub fn run(self, broker: &Broker) -> Result<u8> {
        let change = if self.all { None } else { Some(self.rules.change("--all, ")?) };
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
