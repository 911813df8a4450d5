//! The user's secrets. Values go to the system's keychain, or, where there is none, to a private file.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use skillcell_format::{Authority, SecretName, SkillName, UrlPart};
use skillcell_policy::{Binding, Redactor, Secret, Secrets};

use crate::{Error, Home, Record, StoredFormat, Versioned, durable};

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
    secrets: Vec<StoredSecret>,
}

impl Versioned for Stored {
    const FORMAT: StoredFormat = StoredFormat { migrations: &[] };
}

#[derive(Serialize, Deserialize)]
struct StoredSecret {
    name: SecretName,
    hosts: Vec<Authority>,
    value: Value,
    /// In seconds since 1970.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    expires: Option<u64>,
}

/// What lets a connector in.
#[derive(Clone, Debug, Default)]
pub struct Credentials {
    /// What goes with each request.
    pub token: Option<Secret>,
    /// When that stops working, in seconds since 1970.
    pub expires: Option<u64>,
    /// What gets a new one: a refresh token, or an app's secret. Only the host sends it.
    pub renewal: Option<Secret>,
    /// The OAuth client's own.
    pub client_secret: Option<Secret>,
}

impl Credentials {
    fn names() -> [SecretName; 3] {
        ["TOKEN", "RENEWAL", "CLIENT_SECRET"].map(|name| name.parse().unwrap_or_else(|_| unreachable!("it is a name")))
    }

    /// The name of the secret that holds the token.
    pub fn token_name() -> SecretName {
        let [name, ..] = Self::names();
        name
    }

    /// Each of them, and only the token with hosts to go to.
    pub fn bindings(&self, hosts: &[Authority], url_parts: &[UrlPart]) -> Vec<Binding> {
        let values = [(&self.token, hosts), (&self.renewal, &[]), (&self.client_secret, &[])];
        let bind = |(name, (value, hosts)): (SecretName, (&Option<Secret>, &[Authority]))| {
            Some(Binding { name, value: value.clone()?, hosts: hosts.to_vec(), url_parts: url_parts.to_vec() })
        };
        Self::names().into_iter().zip(values).filter_map(bind).collect()
    }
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
        let entry = StoredSecret::store(skill, name.clone(), hosts, secret)?;
        let info = entry.info(skill);
        self.replace(skill, Some(&name), vec![entry])?;
        Ok(info)
    }

    /// Replaces all of a connector's secrets in one step.
    pub fn set_credentials(&self, skill: &Record, hosts: &[Authority], credentials: &Credentials) -> Result<(), Error> {
        let store = |Binding { name, value, hosts, .. }| {
            let expires = credentials.expires.filter(|_| name == Credentials::token_name());
            Ok(StoredSecret { expires, ..StoredSecret::store(skill, name, hosts, &value)? })
        };
        let entries = credentials.bindings(hosts, &[]).into_iter().map(store).collect::<Result<_, Error>>()?;
        self.replace(skill, None, entries).map(drop)
    }

    /// A connector's secrets, and the hosts to which its token was bound.
    pub fn credentials(&self, skill: &Record) -> Result<(Credentials, Vec<Authority>), Error> {
        let path = self.path(skill);
        let stored = Stored::read(&path)?;
        let [token, renewal, client_secret] =
            Credentials::names().map(|name| stored.secrets.iter().find(|entry| entry.name == name));
        let value = |entry: Option<&StoredSecret>| entry.map(|entry| entry.secret(&path)).transpose();
        let credentials = Credentials {
            token: value(token)?,
            expires: token.and_then(|entry| entry.expires),
            renewal: value(renewal)?,
            client_secret: value(client_secret)?,
        };
        Ok((credentials, token.map(|entry| entry.hosts.clone()).unwrap_or_default()))
    }

    /// Waits until no other process is renewing this connector's token, since a refresh token may work only once.
    pub async fn lock_renewal(&self, skill: &Record) -> Result<File, Error> {
        let path = self.path(skill).with_extension("lock");
        let file = File::create(&path).map_err(Error::at(&path))?;
        skillcell_ambient::lock::when_free(file).await.map_err(Error::at(&path))
    }

    /// Removes one of a skill's secrets, or with `None` all of them. Returns how many there were.
    pub fn remove(&self, skill: &Record, name: Option<&SecretName>) -> Result<usize, Error> {
        self.replace(skill, name, Vec::new())
    }

    /// A skill's secrets, without their values.
    pub fn list(&self, skill: &Record) -> Result<Vec<SecretInfo>, Error> {
        Ok(Stored::read(&self.path(skill))?.secrets.iter().map(|entry| entry.info(skill)).collect())
    }

    /// A skill's secrets, for a call.
    pub fn secrets(&self, skill: &Record) -> Result<Secrets, Error> {
        let path = self.path(skill);
        let bind = |entry: StoredSecret| {
            let url_parts = skill.manifest.secrets.get(&entry.name).map(|request| request.url_parts.clone());
            let value = entry.secret(&path)?;
            Ok(Binding { name: entry.name, value, hosts: entry.hosts, url_parts: url_parts.unwrap_or_default() })
        };
        Ok(Secrets::new(Stored::read(&path)?.secrets.into_iter().map(bind).collect::<Result<_, Error>>()?))
    }

    /// Takes every skill's secrets out of text, those that are stored later included, and these others too. One that
    /// cannot be read cannot be used either, and is left out.
    pub fn redactor(&self, others: Vec<(SecretName, Secret)>) -> Result<Arc<Redactor>, Error> {
        let build = move |vault: &Vault| {
            let unbound = |(name, value)| Binding { name, value, hosts: Vec::new(), url_parts: Vec::new() };
            let bindings: Vec<_> = vault.readable()?.into_iter().chain(others.clone()).map(unbound).collect();
            Ok::<_, Error>(Arc::new(Redactor::with_pieces(&bindings)))
        };
        let vault = self.clone();
        let known = Mutex::new((vault.revision()?, build(&vault)?));
        Ok(Arc::new(Redactor::live(move || {
            let mut known = known.lock();
            // If the vault cannot be listed, the secrets that were last read still hold.
            if let Some(revision) = vault.revision().ok().filter(|revision| *revision != known.0)
                && let Ok(redactor) = build(&vault)
            {
                *known = (revision, redactor);
            }
            known.1.clone()
        })))
    }

    /// Every skill's secrets, less those that cannot be read.
    fn readable(&self) -> Result<Vec<(SecretName, Secret)>, Error> {
        let (folder, mut found) = (self.folder(), Vec::new());
        for file in durable::names(&folder)?.iter().filter(|file| file.ends_with(".json")) {
            let path = folder.join(file);
            let stored = Stored::read(&path).unwrap_or_default();
            found.extend(
                stored.secrets.iter().filter_map(|entry| Some((entry.name.clone(), entry.secret(&path).ok()?))),
            );
        }
        Ok(found)
    }

    /// Differs once any secret has been set, replaced or removed. Asking for it does not touch the keychain.
    fn revision(&self) -> Result<Vec<u8>, Error> {
        // By content, since two changes can fall within one tick of the file system's clock.
        let folder = self.folder();
        let files = durable::names(&folder)?.into_iter().filter(|file| file.ends_with(".json"));
        Ok(files.filter_map(|file| std::fs::read(folder.join(file)).ok()).collect::<Vec<_>>().concat())
    }

    fn replace(&self, skill: &Record, name: Option<&SecretName>, new: Vec<StoredSecret>) -> Result<usize, Error> {
        let _lock = durable::lock(&self.root.join("secrets.lock"))?;
        let mut stored = Stored::read(&self.path(skill))?;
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

    fn folder(&self) -> PathBuf {
        self.root.join("secrets")
    }

    fn path(&self, skill: &Record) -> PathBuf {
        self.folder().join(format!("{}.json", skill.owner()))
    }
}

impl Stored {
    fn read(path: &Path) -> Result<Self, Error> {
        Ok(durable::read_json(path)?.unwrap_or_default())
    }
}

impl StoredSecret {
    fn store(skill: &Record, name: SecretName, hosts: Vec<Authority>, secret: &Secret) -> Result<Self, Error> {
        // A new account each time, so that a failure further on leaves the old value whole.
        let account = format!("{}/{name}/{:016x}", skill.name, rand::random::<u64>());
        let value = if has_keychain()? {
            keychain(&account, |entry| entry.set_password(secret.expose()))?;
            Value::Keychain(account)
        } else {
            Value::File(secret.expose().to_owned())
        };
        Ok(Self { name, hosts, value, expires: None })
    }

    /// `path` is the file that it is from.
    fn secret(&self, path: &Path) -> Result<Secret, Error> {
        let value = match &self.value {
            Value::Keychain(account) => &keychain(account, keyring::Entry::get_password)?,
            Value::File(value) => value,
        };
        Secret::new(value)
            .map_err(|cause| Error::Stored { path: path.into(), cause: format!("{}: {cause}", self.name) })
    }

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
