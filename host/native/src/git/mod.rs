//! Lets a command use git, without a way to make the user's own git run something later.
//!
//! The gates close all of `.git`. Here its data is opened again, while its settings and hooks stay closed.

mod index;
mod layout;
mod settings;
mod worktree;

pub(crate) use index::Index;
pub(crate) use layout::{HOOK_SOURCES, bare_heads, holds_orders, is_data, may_hold_orders, repositories};
pub(crate) use settings::{Git, Settings, quoted};
pub(crate) use worktree::{
    WorktreeLock, forget_vanished_worktrees, in_main_worktree, is_part_of_worktree, linked_checkouts, linked_worktrees,
};
