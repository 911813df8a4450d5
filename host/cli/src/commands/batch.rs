//! For the commands that work on many skills, and go on when one fails.

use anyhow::Result;
use skillcell_broker::Broker;
use skillcell_format::SkillName;
use skillcell_library::Record;

/// Shows each error as it comes, and returns the exit code for them all: a block outranks the rest.
#[derive(Default)]
pub struct Failures(Vec<u8>);

impl Failures {
    pub fn note(&mut self, result: Result<()>) {
        self.0.extend(result.err().as_ref().map(crate::report));
    }

    pub fn code(&self) -> u8 {
        self.0.iter().copied().min().unwrap_or(0)
    }
}

/// The skills of these names, or else all that are not bundled.
pub fn named_or_all(broker: &Broker, names: &[SkillName], failures: &mut Failures) -> Result<Vec<Record>> {
    if !names.is_empty() {
        return Ok(names.iter().map(|name| broker.catalog.skill(name)).collect::<Result<_, _>>()?);
    }
    let (skills, unreadable) = broker.catalog.skills()?;
    unreadable.into_iter().for_each(|error| failures.note(Err(error.into())));
    Ok(skills.into_iter().filter(|skill| !skill.is_bundled()).collect())
}
