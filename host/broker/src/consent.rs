//! The user's changes to what a skill may do.

use std::path::Path;

use serde::{Deserialize, Serialize};
use skillcell_format::{HostPattern, NetRule, PathRule, Permissions, SkillName};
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
        let change = Change { permissions: self.without_links(&change.permissions, None)?, ..change };
        self.change_consent(name, Event::Grant(change.clone()), |consent| {
            consent.add(&change.permissions);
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
        let resolved = self.without_links(&change.permissions, None)?;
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
            let names = |rules: &[NetRule], host: &HostPattern| rules.iter().any(|rule| rule.host() == host);
            let kept = consent
                .named_hosts
                .iter()
                .filter(|host| !remaining.is_empty() && (!names(&revoked.net, host) || names(&remaining, host)));
            consent.named_hosts = kept.cloned().collect();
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

    /// Resolves the links in the paths outside the workspace that the user typed, since decisions are made
    /// on resolved paths. No other rule gets this: a package or a repository could plant the link.
    pub(crate) fn without_links(&self, typed: &Permissions, workspace: Option<&Path>) -> Result<Permissions, Error> {
        // A rule that starts with `..` has a place only once there is a workspace. The rest are stored resolved.
        let resolve = |rule: &PathRule| match rule.is_in_workspace()
            || (workspace.is_none() && rule.to_string().starts_with(".."))
        {
            true => Ok(rule.clone()),
            false => real(&rule.locate(workspace.unwrap_or(Path::new("/")), &self.home.user)).to_string_lossy().parse(),
        };
        let resolve_all = |rules: &[PathRule]| rules.iter().map(resolve).collect::<Result<Vec<_>, _>>();
        Ok(Permissions { read: resolve_all(&typed.read)?, write: resolve_all(&typed.write)?, net: typed.net.clone() })
    }
}
