//! Room for instances that is reserved once, for a process that makes many calls.
//!
//! Each call still gets a fresh instance: wasmtime resets a memory, a table and a stack before it is used again.

use wasmtime::{Enabled, PoolingAllocationConfig};

use crate::jobs::MAX_RUNNING;
use crate::memory::{INSTANCES, MEMORIES, TABLE_ELEMENTS, TABLES};

/// How much of a slot is reset by copying, which is cheaper than faulting it in again.
const KEPT_BYTES: usize = 2 << 20;
const KEPT_STACK_BYTES: usize = 32 << 10;
/// The most tables that one of our own interpreters or sets of commands has.
const TABLES_OF_A_RUNTIME: u32 = 4;

/// Enough for so many calls that each take all that they may, so that none can use up another's room.
pub(crate) fn for_calls(calls: u32) -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(calls * MAX_RUNNING).total_stacks(calls * MAX_RUNNING);
    pool.total_core_instances(calls * INSTANCES * MEMORIES)
        .total_memories(calls * MEMORIES.max(MAX_RUNNING))
        .total_tables(calls * TABLES.max(MAX_RUNNING * TABLES_OF_A_RUNTIME));
    pool.max_memories_per_module(MEMORIES).max_tables_per_module(TABLES).table_elements(TABLE_ELEMENTS);
    pool.max_component_instance_size(64 << 20).max_core_instance_size(64 << 20);
    pool.linear_memory_keep_resident(KEPT_BYTES).table_keep_resident(64 << 10).pagemap_scan(Enabled::Auto);
    pool.async_stack_keep_resident(KEPT_STACK_BYTES).max_unused_warm_slots(2);
    pool
}
