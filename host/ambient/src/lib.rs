//! What the host does to the system by its own authority: it runs git, locks files and replaces them.
//!
//! No grant bounds anything here, so the caller must have decided beforehand that it is allowed.

mod credentials;
pub mod git;
mod letter_case;
pub mod lock;
mod memory;
mod remove;
mod replace;

pub use letter_case::{differ_only_in_case, fold_case, ignores_case};
pub use memory::{cap_memory, forbid_core_file, lower_limit};
pub use remove::{ScratchFolder, remove_abandoned, remove_tree};
pub use replace::{Replacement, USERS_UMASK, inherit, is_rewritten_in_place};

pub use credentials::{letters_of_code, new_code, new_token};

/// A short random name, such as for a call or a session.
pub fn new_id() -> String {
    hex::encode(rand::random::<[u8; 6]>())
}
