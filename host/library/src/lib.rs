//! The installed skills: where they come from, their files, and what the user granted them.

pub mod durable;
mod error;
mod git;
mod home;
mod library;
mod record;
mod source;

pub use error::Error;
pub use home::{Home, real};
pub use library::Library;
pub use record::{Consent, Record};
pub use source::{Fetched, Origin, Source};
