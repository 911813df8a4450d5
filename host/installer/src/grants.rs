//! The user's changes to what a skill may do.

use skillcell_format::{HostPattern, NetRule, SkillName};
use skillcell_journal::AuditEvent;
use skillcell_library::{Consent, GrantChange, Record};

use crate::{Error, GrantEditor, Result};

impl GrantEditor<'_> {
    /// Adds rules that the user typed.
    pub fn grant(self, name: &SkillName, change: GrantChange) -> Result<Record> {
        let change = GrantChange { permissions: self.0.home.without_links(&change.permissions, None)?, ..change };
        self.change_consent(name, AuditEvent::Grant(change.clone()), |consent| {
            consent.add(&change.permissions);
            consent.always.retain(|target| !change.always.contains(target));
            consent.always.extend(change.always);
            consent.variables.extend(change.variables);
            Ok(())
        })
    }

    /// Takes rules away, or with `None` all of them. A rule that the skill does not hold is an error,
    /// since the user would think that it could no longer do something that it can.
    pub fn revoke(self, name: &SkillName, change: Option<GrantChange>) -> Result<Record> {
        let change = match change {
            Some(change) => change,
            None => {
                let consent = self.0.catalog.skill(name)?.consent;
                GrantChange { permissions: consent.granted(), always: consent.always, variables: consent.variables }
            }
        };
        let resolved = self.0.home.without_links(&change.permissions, None)?;
        self.change_consent(name, AuditEvent::Revoke(change.clone()), |consent| {
            let granted = consent.granted();
            let is_held = change.permissions.without(&granted).is_empty() || resolved.without(&granted).is_empty();
            let is_held = is_held && change.variables.keys().all(|name| consent.variables.remove(name).is_some());
            if !is_held || change.always.iter().any(|target| !consent.always.contains(target)) {
                return Err(Error::NoSuchRule(name.clone()));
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
        self,
        name: &SkillName,
        event: AuditEvent,
        change: impl FnOnce(&mut Consent) -> Result<()>,
    ) -> Result<Record> {
        let mut record = self.0.catalog.skill(name)?;
        self.0.audit.check_writable()?;
        record.consent = self.0.catalog.library.change_consent(&record, change)?;
        self.0.audit.record(name, event)?;
        Ok(record)
    }
}
