//! Values that last between calls, private to the skill. A key has 1 to 120 bytes.
//!
//! ```
//! use skillcell_sdk::kv;
//!
//! let visits: u32 = kv::get("visits")?.unwrap_or(0);
//! kv::set("visits", &(visits + 1))?;
//! assert_eq!(kv::get("visits")?, Some(1));
//! assert_eq!(kv::keys("v")?, ["visits"]);
//!
//! kv::delete("visits")?;
//! assert_eq!(kv::get_bytes("visits")?, None);
//! assert!(kv::set("", &0).is_err());
//! # Ok::<(), skillcell_sdk::Error>(())
//! ```

use serde::Serialize;
use serde::de::DeserializeOwned;

#[cfg(target_arch = "wasm32")]
use crate::bindings::skillcell::skill::key_value as host;
#[cfg(not(target_arch = "wasm32"))]
use crate::testing::store as host;
use crate::{Error, Result};

/// The value of `key`, read as JSON.
pub fn get<T: DeserializeOwned>(key: &str) -> Result<Option<T>> {
    Ok(get_bytes(key)?.map(|bytes| serde_json::from_slice(&bytes)).transpose()?)
}

/// Stores `value` as JSON.
pub fn set<T: Serialize + ?Sized>(key: &str, value: &T) -> Result<()> {
    set_bytes(key, &serde_json::to_vec(value)?)
}

/// The value of `key`, as it was stored.
pub fn get_bytes(key: &str) -> Result<Option<Vec<u8>>> {
    host::get(key).map_err(explain)
}

/// Stores `value` as it is.
pub fn set_bytes(key: &str, value: &[u8]) -> Result<()> {
    host::set(key, value).map_err(explain)
}

/// Removes `key`, if it is there.
pub fn delete(key: &str) -> Result<()> {
    host::delete(key).map_err(explain)
}

/// The keys that start with `prefix`, sorted.
pub fn keys(prefix: &str) -> Result<Vec<String>> {
    host::keys(prefix).map_err(explain)
}

fn explain(error: host::Error) -> Error {
    match error {
        host::Error::InvalidKey => "a key must have 1 to 120 bytes".into(),
        host::Error::Other(cause) => cause.into(),
    }
}
