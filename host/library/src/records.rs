//! Reads skills' records. Each is read from the disk every time, and parsed only when its bytes have changed.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::{Error, Record, Versioned, durable};

/// So that listing a large library does not keep it all in memory.
const MAX_KEPT: usize = 32;

#[derive(Clone, Debug, Default)]
pub(crate) struct Records(Arc<Mutex<HashMap<OsString, Arc<Parsed>>>>);

#[derive(Debug)]
pub(crate) struct Parsed {
    bytes: Vec<u8>,
    pub(crate) record: Arc<Record>,
    pub(crate) is_sealed: bool,
}

impl Records {
    pub(crate) fn read(&self, path: &Path) -> Result<Option<Arc<Parsed>>, Error> {
        let Some(bytes) = durable::read(path)? else {
            return Ok(None);
        };
        let mut kept = self.0.lock();
        if let Some(same) = kept.get(path.as_os_str()).filter(|parsed| parsed.bytes == bytes) {
            return Ok(Some(same.clone()));
        }
        let parsed = Arc::new(Parsed {
            record: Arc::new(durable::parse_json(path, &bytes, Record::FORMAT)?),
            is_sealed: durable::is_sealed(&bytes),
            bytes,
        });
        if kept.len() == MAX_KEPT {
            kept.clear();
        }
        kept.insert(path.into(), parsed.clone());
        Ok(Some(parsed))
    }
}
