//! The installed skills: where they come from, their files, and what the user granted them.

mod accepted;
pub mod durable;
mod error;
mod git;
mod home;
mod ignored;
mod library;
mod lockfile;
pub mod oci;
mod packed;
pub mod python;
mod record;
mod records;
mod scripts;
mod signature;
mod source;
mod stored_format;
mod vault;
mod verify;

pub use accepted::Accepted;
pub use error::Error;
pub use home::{Home, real};
pub use library::{Library, PackageLease};
pub use lockfile::{Lockfile, Pin};
pub use packed::Packed;
pub use record::{Connection, Consent, Record};
pub use scripts::{Provided, ScriptStatus, statuses};
pub use signature::{Publisher, SigningKey};
pub use source::{Fetched, Origin, Source};
pub use stored_format::{Migration, StoredFormat, Versioned};
pub use vault::{Credentials, SecretInfo, Vault};
