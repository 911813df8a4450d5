//! The user's secrets. Values go to the system's keychain, or, where there is none, to a private file.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use skillcell_format::{Authority, SecretName, SkillName};
use skillcell_policy::{Binding, Secret, Secrets};

use crate::{Error, Home, Record, durable};

const SERVICE: &str = "skillcell";

/// The user's secrets.
#[derive(Clone, Debug)]
pub struct Vault {
    root: PathBuf,
}

/// All that may be shown of a secret.
#[derive(Clone, Debug, Serialize)]
pub struct SecretInfo {
    /// Its variable.
    pub name: SecretName,
    /// Whose it is.
    pub skill: SkillName,
    /// Where it may go.
    pub hosts: Vec<Authority>,
    /// `keychain` or `file`.
    pub store: &'static str,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    secrets: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    name: SecretName,
    hosts: Vec<Authority>,
    value: Value,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Value {
    /// The account under which the keychain has it.
    Keychain(String),
    File(String),
}

impl Vault {
    /// The vault in `home`.
    pub fn new(home: &Home) -> Self {
        Self { root: home.state.clone() }
    }

    /// Binds a secret to a skill and to hosts, in place of any of that name.
    pub fn set(
        &self,
        skill: &Record,
        name: SecretName,
        hosts: Vec<Authority>,
        secret: &Secret,
    ) -> Result<SecretInfo, Error> {
        // A new account each time, so that a failure further on leaves the old value whole.
        let account = format!("{}/{name}/{:016x}", skill.name, rand::random::<u64>());
        let value = if has_keychain()? {
            keychain(&account, |entry| entry.set_password(secret.expose()))?;
            Value::Keychain(account)
        } else {
            Value::File(secret.expose().to_owned())
        };
        let entry = Entry { name: name.clone(), hosts, value };
        let info = entry.info(skill);
        self.replace(skill, Some(&name), Some(entry))?;
        Ok(info)
    }

    /// Removes one of a skill's secrets, or with `None` all of them. Returns how many there were.
    pub fn remove(&self, skill: &Record, name: Option<&SecretName>) -> Result<usize, Error> {
        self.replace(skill, name, None)
    }

    /// A skill's secrets, without their values.
    pub fn list(&self, skill: &Record) -> Result<Vec<SecretInfo>, Error> {
        Ok(self.read(skill)?.secrets.iter().map(|entry| entry.info(skill)).collect())
    }

    /// A skill's secrets, for a call.
    pub fn secrets(&self, skill: &Record) -> Result<Secrets, Error> {
        let bind = |Entry { name, hosts, value }| {
            let value = match value {
                Value::Keychain(account) => keychain(&account, keyring::Entry::get_password)?,
                Value::File(value) => value,
            };
            let value = Secret::new(&value)
                .map_err(|cause| Error::Stored { path: self.path(skill), cause: format!("{name}: {cause}") })?;
            let url_parts =
                skill.manifest.secrets.get(&name).map(|request| request.url_parts.clone()).unwrap_or_default();
            Ok(Binding { name, value, hosts, url_parts })
        };
        Ok(Secrets::new(self.read(skill)?.secrets.into_iter().map(bind).collect::<Result<_, Error>>()?))
    }

    fn replace(&self, skill: &Record, name: Option<&SecretName>, new: Option<Entry>) -> Result<usize, Error> {
        let _lock = durable::lock(&self.root.join("secrets.lock"))?;
        let mut stored = self.read(skill)?;
        let old: Vec<_> = stored.secrets.extract_if(.., |entry| name.is_none_or(|name| entry.name == *name)).collect();
        stored.secrets.extend(new);
        if stored.secrets.is_empty() {
            durable::remove(&self.path(skill))
        } else {
            durable::write_json(&self.path(skill), &stored)
        }?;
        for entry in &old {
            if let Value::Keychain(account) = &entry.value {
                // Nothing refers to it now, so a keychain that is away must not undo the removal.
                keychain(account, keyring::Entry::delete_credential).ok();
            }
        }
        Ok(old.len())
    }

    fn read(&self, skill: &Record) -> Result<Stored, Error> {
        Ok(durable::read_json(&self.path(skill))?.unwrap_or_default())
    }

    fn path(&self, skill: &Record) -> PathBuf {
        self.root.join("secrets").join(format!("{}.json", skill.owner()))
    }
}

impl Entry {
    fn info(&self, skill: &Record) -> SecretInfo {
        let store = if matches!(self.value, Value::File(_)) { "file" } else { "keychain" };
        SecretInfo { name: self.name.clone(), skill: skill.name.clone(), hosts: self.hosts.clone(), store }
    }
}

fn has_keychain() -> Result<bool, Error> {
    match std::env::var("SKILLCELL_SECRET_STORE").as_deref() {
        Ok("file") => Ok(false),
        Ok("keychain") => Ok(true),
        Ok("") | Err(_) => Ok(keyring::Entry::store_status().is_ok()),
        Ok(other) => {
            Err(Error::Keychain(format!("SKILLCELL_SECRET_STORE is `{other}`, and must be `keychain` or `file`")))
        }
    }
}

fn keychain<T>(account: &str, act: impl FnOnce(&keyring::Entry) -> keyring::Result<T>) -> Result<T, Error> {
    keyring::Entry::new(SERVICE, account)
        .and_then(|entry| act(&entry))
        .map_err(|error| Error::Keychain(format!("{account}: {error}")))
}
