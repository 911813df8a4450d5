//! `skillcell verify`.

use anyhow::Result;
use clap::Args;
use skillcell_broker::Broker;
use skillcell_format::SkillName;

use super::{Failures, named_or_all};

#[derive(Args)]
#[command(after_help = "Exits with 1 if anything was tampered with.\n\nExample:\n  skillcell verify")]
pub struct Verify {
    /// The skills to check; all of them, and the audit log, if none is named
    skills: Vec<SkillName>,
}

impl Verify {
    pub fn run(self, broker: &Broker) -> Result<u8> {
        let (mut unreadable, mut is_tampered) = (Failures::default(), false);
        for skill in named_or_all(broker, &self.skills, &mut unreadable)? {
            match if skill.is_bundled() { None } else { broker.catalog.library.verify(&skill)? } {
                None => say!("ok       {}", skill.name),
                Some(problem) => {
                    is_tampered = true;
                    say!("tampered {0}: {problem}\n  to restore it: skillcell update {0}", skill.name);
                }
            }
        }
        if self.skills.is_empty() {
            let broken_at = broker.audit.read(drop)?.broken_at;
            is_tampered |= broken_at.is_some();
            match broken_at {
                None => say!("ok       the audit log"),
                Some(line) => say!("tampered the audit log: its chain breaks at line {line}"),
            }
        }
        Ok((is_tampered || unreadable.code() != 0).into())
    }
}
