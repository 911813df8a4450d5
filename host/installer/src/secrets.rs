//! Binding secrets to skills.

use skillcell_format::{Authority, SecretName, SkillName};
use skillcell_journal::AuditEvent;
use skillcell_library::{Record, SecretInfo};
use skillcell_policy::Secret;

use crate::{Error, GrantEditor, Result};

impl GrantEditor<'_> {
    /// The hosts that a secret would be bound to: those typed, or else those that the skill declares.
    pub fn secret_hosts(self, skill: &SkillName, name: &SecretName, typed: Vec<Authority>) -> Result<Vec<Authority>> {
        let declared = self.0.catalog.skill(skill)?.manifest.secrets.remove(name).unwrap_or_default().hosts;
        let refuse = |why: String| Err(Error::NoHosts(why));
        match declared.iter().find(|host| host.host.is_wildcard()) {
            _ if !typed.is_empty() => Ok(typed),
            Some(wildcard) => refuse(format!("{skill} wants to send {name} to {wildcard}")),
            None if declared.is_empty() => refuse(format!("{skill} declares no host for {name}")),
            None => Ok(declared),
        }
    }

    /// Stores a secret for one skill. No other skill gets it, whatever name it asks for.
    pub fn set_secret(
        self,
        skill: &SkillName,
        name: SecretName,
        hosts: Vec<Authority>,
        value: &Secret,
    ) -> Result<SecretInfo> {
        self.0.audit.check_writable()?;
        let info = self.0.vault.set(&self.0.catalog.skill(skill)?, name.clone(), hosts.clone(), value)?;
        self.0.audit.record(skill, AuditEvent::Secret { name, hosts })?;
        Ok(info)
    }

    /// Every skill's secrets, without their values.
    pub fn secrets(self) -> Result<Vec<SecretInfo>> {
        let (skills, _) = self.0.catalog.skills()?;
        Ok(skills.iter().map(|skill| self.0.vault.list(skill)).collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// The secrets that a skill declares, and that the user has not set.
    pub fn unset_secrets(self, skill: &Record) -> Result<Vec<SecretName>> {
        let set = self.0.vault.list(skill)?;
        Ok(skill.manifest.secrets.keys().filter(|&name| set.iter().all(|it| it.name != *name)).cloned().collect())
    }

    /// Removes a secret. The skill need not be named if only one has a secret of that name.
    pub fn remove_secret(self, skill: Option<&SkillName>, name: &SecretName) -> Result<SkillName> {
        let mut held = self.secrets()?;
        held.retain(|info| info.name == *name && skill.is_none_or(|skill| *skill == info.skill));
        let skill = match &held[..] {
            [info] => info.skill.clone(),
            [] => return Err(Error::NoSuchSecret(name.clone())),
            _ => return Err(Error::SeveralSecrets(name.clone())),
        };
        self.0.audit.check_writable()?;
        self.0.vault.remove(&self.0.catalog.skill(&skill)?, Some(name))?;
        self.0.audit.record(&skill, AuditEvent::Secret { name: name.clone(), hosts: Vec::new() })?;
        Ok(skill)
    }
}
