//! Binding secrets to skills.

use std::sync::{Arc, Mutex};

use skillcell_format::{Authority, SecretName, SkillName};
use skillcell_library::{SecretInfo, Vault};
use skillcell_policy::{Binding, Redactor, Secret};

use crate::audit::Event;
use crate::{Broker, Error, lock};

impl Broker {
    /// The hosts that a secret would be bound to: those typed, or else those that the skill declares.
    pub fn secret_hosts(
        &self,
        skill: &SkillName,
        name: &SecretName,
        typed: Vec<Authority>,
    ) -> Result<Vec<Authority>, Error> {
        let declared = self.skill(skill)?.manifest.secrets.remove(name).unwrap_or_default().hosts;
        let refuse = |why: String| Err(Error::Usage(format!("{why}; name each host that may see it with --host")));
        match declared.iter().find(|host| host.host.is_wildcard()) {
            _ if !typed.is_empty() => Ok(typed),
            Some(wildcard) => refuse(format!("{skill} wants to send {name} to {wildcard}")),
            None if declared.is_empty() => refuse(format!("{skill} declares no host for {name}")),
            None => Ok(declared),
        }
    }

    /// Stores a secret for one skill. No other skill gets it, whatever name it asks for.
    pub fn set_secret(
        &self,
        skill: &SkillName,
        name: SecretName,
        hosts: Vec<Authority>,
        value: &Secret,
    ) -> Result<SecretInfo, Error> {
        self.audit.check_writable()?;
        let info = self.vault.set(&self.skill(skill)?, name.clone(), hosts.clone(), value)?;
        self.audit.append(skill, None, None, Event::Secret { name, hosts })?;
        Ok(info)
    }

    /// Every skill's secrets, without their values.
    pub fn secrets(&self) -> Result<Vec<SecretInfo>, Error> {
        let lists = self.skills()?.0.iter().map(|skill| self.vault.list(skill)).collect::<Result<Vec<_>, _>>()?;
        Ok(lists.concat())
    }

    /// Takes every skill's secrets out of text, those that are stored later included, and these others too. One that
    /// cannot be read cannot be used either, and is left out.
    pub fn redactor(&self, others: Vec<(SecretName, Secret)>) -> Result<Arc<Redactor>, Error> {
        let build = move |vault: &Vault| {
            let unbound = |(name, value)| Binding { name, value, hosts: Vec::new(), url_parts: Vec::new() };
            let bindings: Vec<_> = vault.readable()?.into_iter().chain(others.clone()).map(unbound).collect();
            Ok::<_, Error>(Arc::new(Redactor::with_pieces(&bindings)))
        };
        let vault = self.vault.clone();
        let known = Mutex::new((vault.revision()?, build(&vault)?));
        Ok(Arc::new(Redactor::live(move || {
            let mut known = lock(&known);
            // If the vault cannot be listed, the secrets that were last read still hold.
            if let Some(revision) = vault.revision().ok().filter(|revision| *revision != known.0)
                && let Ok(redactor) = build(&vault)
            {
                *known = (revision, redactor);
            }
            known.1.clone()
        })))
    }

    /// Removes a secret. The skill need not be named if only one has a secret of that name.
    pub fn remove_secret(&self, skill: Option<&SkillName>, name: &SecretName) -> Result<SkillName, Error> {
        let held = self
            .secrets()?
            .into_iter()
            .filter(|info| info.name == *name && skill.is_none_or(|skill| *skill == info.skill));
        let skill = match <[_; 1]>::try_from(held.collect::<Vec<_>>()) {
            Ok([info]) => info.skill,
            Err(none) if none.is_empty() => {
                return Err(Error::Usage(format!(
                    "there is no such secret {name}; `skillcell secret list` shows them"
                )));
            }
            Err(_) => {
                return Err(Error::Usage(format!("several skills have a secret {name}; choose one with --skill")));
            }
        };
        self.audit.check_writable()?;
        self.vault.remove(&self.skill(&skill)?, Some(name))?;
        self.audit.append(&skill, None, None, Event::Secret { name: name.clone(), hosts: Vec::new() })?;
        Ok(skill)
    }
}
