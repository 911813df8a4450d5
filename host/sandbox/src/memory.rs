//! Holds all of a guest's memories and tables, together, to its memory limit.

use std::sync::Arc;

use skillcell_policy::Limit;
use wasmtime::{ResourceLimiter, Result};

use crate::watch::Watch;

pub(crate) struct Memory {
    watch: Arc<Watch>,
    used: u64,
}

impl Memory {
    pub(crate) fn new(watch: Arc<Watch>) -> Self {
        Self { watch, used: 0 }
    }

    fn grow(&mut self, current: usize, desired: usize, maximum: Option<usize>, unit: usize) -> Result<bool> {
        if maximum.is_some_and(|maximum| desired > maximum) {
            return Ok(false);
        }
        let limit = self.watch.grant.limits().memory;
        self.used = self.used.saturating_add(desired.saturating_sub(current).saturating_mul(unit) as u64);
        if self.used > limit.0 {
            return Err(self.watch.stop(Limit::Memory(limit)).into());
        }
        Ok(true)
    }
}

impl ResourceLimiter for Memory {
    fn memory_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> Result<bool> {
        self.grow(current, desired, maximum, 1)
    }

    fn table_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> Result<bool> {
        self.grow(current, desired, maximum, size_of::<usize>())
    }

    fn instances(&self) -> usize {
        256
    }

    fn tables(&self) -> usize {
        64
    }

    /// Each reserves gigabytes of address space, however small it is.
    fn memories(&self) -> usize {
        16
    }
}
