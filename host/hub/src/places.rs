//! Counts what each caller has open, so that none can take all of an instance's connections.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

/// The number of places that each caller has taken, by the caller's id.
#[derive(Clone, Default)]
pub struct Places(Arc<Mutex<HashMap<String, usize>>>);

/// One of a caller's places, which is given back when it is dropped.
pub struct Place {
    all: Places,
    caller: String,
}

impl Places {
    /// Takes a place, unless the caller has `most` already.
    pub fn take(&self, caller: &str, most: usize) -> Option<Place> {
        let mut all = self.0.lock();
        let count = Some(all.entry(caller.to_owned()).or_default()).filter(|count| **count < most)?;
        *count += 1;
        Some(Place { all: self.clone(), caller: caller.to_owned() })
    }

    /// How many are taken in all.
    pub fn total(&self) -> usize {
        self.0.lock().values().sum()
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut all = self.all.0.lock();
        if let Some(count @ 2..) = all.remove(&self.caller) {
            all.insert(std::mem::take(&mut self.caller), count - 1);
        }
    }
}
