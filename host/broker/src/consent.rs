//! The user's changes to what a skill may do.

use std::path::Path;

use serde::{Deserialize, Serialize};
use skillcell_format::{PathRule, Permissions, SkillName};
use skillcell_library::{Consent, Record, real};
use skillcell_policy::Target;

use crate::audit::Event;
use crate::{Broker, Error};

/// Rules to grant or revoke.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// Paths and requests.
    pub permissions: Permissions,
    /// Targets that are no longer asked about.
    pub always: Vec<Target>,
}

impl Broker {
    /// Adds rules that the user typed.
    pub fn grant(&self, name: &SkillName, change: Change) -> Result<Record, Error> {
        let change = Change { permissions: self.without_links(&change.permissions)?, ..change };
        self.change_consent(name, Event::Grant(change.clone()), |consent| {
            consent.added = consent.added.with(&change.permissions);
            consent.always.retain(|target| !change.always.contains(target));
            consent.always.extend(change.always);
            Ok(())
        })
    }

    /// Takes rules away, or with `None` all of them. A rule that the skill does not hold is an error,
    /// since the user would think that it could no longer do something that it can.
    pub fn revoke(&self, name: &SkillName, change: Option<Change>) -> Result<Record, Error> {
        let change = match change {
            Some(change) => change,
            None => {
                let consent = self.skill(name)?.consent;
                Change { permissions: consent.granted(), always: consent.always }
            }
        };
        let resolved = self.without_links(&change.permissions)?;
        self.change_consent(name, Event::Revoke(change.clone()), |consent| {
            let granted = consent.granted();
            let is_held = change.permissions.without(&granted).is_empty() || resolved.without(&granted).is_empty();
            if !is_held || change.always.iter().any(|target| !consent.always.contains(target)) {
                return Err(Error::Usage(format!(
                    "{name} holds no such rule, so nothing was revoked\n  to see its rules: skillcell show {name}"
                )));
            }
            let revoked = change.permissions.with(&resolved);
            (consent.approved, consent.added) = (consent.approved.without(&revoked), consent.added.without(&revoked));
            consent.always.retain(|target| !change.always.contains(target));
            let remaining = consent.granted().net;
            consent
                .named_hosts
                .retain(|host| !remaining.is_empty() && revoked.net.iter().all(|rule| rule.host() != host));
            Ok(())
        })
    }

    fn change_consent(
        &self,
        name: &SkillName,
        event: Event,
        change: impl FnOnce(&mut Consent) -> Result<(), Error>,
    ) -> Result<Record, Error> {
        let mut record = self.skill(name)?;
        self.audit.check_writable()?;
        record.consent = self.library.change_consent(&record, change)?;
        self.audit.append(name, None, None, event)?;
        Ok(record)
    }

    /// Resolves the links in the absolute paths that the user typed, since decisions are made on resolved
    /// paths. A package's own rules never get this: it could plant the link.
    pub(crate) fn without_links(&self, typed: &Permissions) -> Result<Permissions, Error> {
        let resolve = |rule: &PathRule| match rule.to_string().starts_with(['/', '~']) && !rule.is_in_workspace() {
            true => real(&rule.locate(Path::new("/"), &self.home.user)).to_string_lossy().parse(),
            false => Ok(rule.clone()),
        };
        let resolve_all = |rules: &[PathRule]| rules.iter().map(resolve).collect::<Result<Vec<_>, _>>();
        Ok(Permissions { read: resolve_all(&typed.read)?, write: resolve_all(&typed.write)?, net: typed.net.clone() })
    }
}
