//! Stands in for the host's key-value store.

use std::cell::RefCell;
use std::collections::BTreeMap;

pub(crate) use crate::bindings::skillcell::skill::key_value::Error;

type Pairs = BTreeMap<String, Vec<u8>>;

thread_local! {
    static PAIRS: RefCell<Pairs> = const { RefCell::new(BTreeMap::new()) };
}

fn with_key<T>(key: &str, act: impl FnOnce(&mut Pairs) -> T) -> Result<T, Error> {
    if (1..=120).contains(&key.len()) { Ok(PAIRS.with_borrow_mut(act)) } else { Err(Error::InvalidKey) }
}

pub(crate) fn get(key: &str) -> Result<Option<Vec<u8>>, Error> {
    with_key(key, |pairs| pairs.get(key).cloned())
}

pub(crate) fn set(key: &str, value: &[u8]) -> Result<(), Error> {
    with_key(key, |pairs| pairs.insert(key.to_owned(), value.to_vec())).map(drop)
}

pub(crate) fn delete(key: &str) -> Result<(), Error> {
    with_key(key, |pairs| pairs.remove(key)).map(drop)
}

pub(crate) fn keys(prefix: &str) -> Result<Vec<String>, Error> {
    Ok(PAIRS.with_borrow(|pairs| pairs.keys().filter(|key| key.starts_with(prefix)).cloned().collect()))
}
