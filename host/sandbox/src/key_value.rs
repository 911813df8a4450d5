//! The key-value interface: one file a key in the skill's store, named by the key in hexadecimal.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use cap_std::fs::Dir;
use skillcell_engine::{ENTRY_COST, Meter, Store, Watch};
use wasmtime::Result;

use crate::contract::skillcell::skill::key_value::{Error, Host};

pub(crate) struct KeyValue {
    pub(crate) store: Option<Arc<Store>>,
    pub(crate) watch: Arc<Watch>,
}

impl KeyValue {
    fn folder(&self) -> io::Result<Dir> {
        self.store.as_ref().ok_or_else(|| io::Error::other("there is no store during install"))?.folder("kv")
    }

    fn locate(&self, key: &str) -> Result<(Dir, String), Error> {
        // Twice this must fit in a file name.
        if !(1..=120).contains(&key.len()) {
            return Err(Error::InvalidKey);
        }
        Ok((self.folder()?, hex::encode(key)))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Other(error.to_string())
    }
}

fn if_present<T>(result: io::Result<T>) -> Result<Option<T>, Error> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => Ok(Some(result?)),
    }
}

/// A reader in another call sees the old value or the new.
fn replace(folder: &Dir, name: &str, value: &[u8]) -> io::Result<()> {
    static DRAFTS: AtomicU64 = AtomicU64::new(0);
    let draft = format!("draft-{}-{}", std::process::id(), DRAFTS.fetch_add(1, Ordering::Relaxed));
    folder.write(&draft, value).and_then(|()| folder.rename(&draft, folder, name)).inspect_err(|_| {
        folder.remove_file(&draft).ok();
    })
}

impl Host for KeyValue {
    fn get(&mut self, key: String) -> Result<Result<Option<Vec<u8>>, Error>> {
        Ok(self.locate(&key).and_then(|(folder, name)| if_present(folder.read(name))))
    }

    fn set(&mut self, key: String, value: Vec<u8>) -> Result<Result<(), Error>> {
        let (folder, name) = match self.locate(&key) {
            Ok(place) => place,
            Err(error) => return Ok(Err(error)),
        };
        let old = folder.metadata(&name).map_or(0, |metadata| metadata.len() + ENTRY_COST);
        if let Some(store) = &self.store {
            store.grow((value.len() as u64 + ENTRY_COST).saturating_sub(old))?;
        }
        self.watch.spend(Meter::Written, value.len() as u64)?;
        Ok(replace(&folder, &name, &value).map_err(Error::from))
    }

    fn delete(&mut self, key: String) -> Result<Result<(), Error>> {
        Ok(self.locate(&key).and_then(|(folder, name)| if_present(folder.remove_file(name))).map(drop))
    }

    fn keys(&mut self, prefix: String) -> Result<Result<Vec<String>, Error>> {
        let list = |entries: cap_std::fs::ReadDir| {
            let mut keys: Vec<String> = entries
                .filter_map(|entry| String::from_utf8(hex::decode(entry.ok()?.file_name().to_str()?).ok()?).ok())
                .filter(|key| key.starts_with(&prefix))
                .collect();
            keys.sort();
            keys
        };
        Ok(self.folder().and_then(|folder| folder.entries()).map(list).map_err(Error::from))
    }
}
