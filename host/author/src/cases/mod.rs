//! A skill's test cases: read from `tests/*.toml`, run in the sandbox, and judged by what the host saw.

mod file;
mod judge;
mod recording;
mod run;
mod usage;

pub use file::{Case, CaseFile, read};
pub use run::{Report, Runner};
