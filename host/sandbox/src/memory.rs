//! Holds all of a call's memories and tables, in all of its instances together, to its memory limit.

use std::sync::Arc;

use skillcell_engine::{Meter, Watch};
use skillcell_policy::Limit;
use wasmtime::{ResourceLimiter, Result};

/// The most of each in one store.
pub(crate) const INSTANCES: u32 = 256;
pub(crate) const TABLES: u32 = 64;
/// Each reserves gigabytes of address space, however small it is.
pub(crate) const MEMORIES: u32 = 16;
/// The most in one table.
pub(crate) const TABLE_ELEMENTS: usize = 10_000_000;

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
        self.take(desired.saturating_sub(current).saturating_mul(unit))?;
        Ok(true)
    }

    /// Counts `bytes` more, until this is dropped.
    pub(crate) fn take(&mut self, bytes: usize) -> Result<(), Limit> {
        self.watch.spend(Meter::Memory, bytes as u64).map(|()| self.used += bytes as u64)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.watch.refund(Meter::Memory, self.used);
    }
}

impl ResourceLimiter for Memory {
    fn memory_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> Result<bool> {
        self.grow(current, desired, maximum, 1)
    }

    fn table_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> Result<bool> {
        Ok(desired <= TABLE_ELEMENTS && self.grow(current, desired, maximum, size_of::<usize>())?)
    }

    fn instances(&self) -> usize {
        INSTANCES as usize
    }

    fn tables(&self) -> usize {
        TABLES as usize
    }

    fn memories(&self) -> usize {
        MEMORIES as usize
    }
}
