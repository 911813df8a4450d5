//! A skill's npm packages: which it needs, the versions that those come to, and unpacking them.
//!
//! No package manager runs, and so no package's install script does.

mod browsers;
mod registry;
mod request;
mod resolver;
mod terminal;
mod unpack;
mod wanted;

pub use browsers::BROWSERS;
pub(crate) use browsers::link_browsers;
pub use registry::Registry;
pub use request::Request;
pub use resolver::Resolver;
pub use terminal::terminal_files;
pub use unpack::install;
pub use wanted::{NATIVE_STANDARD_MODULES, Wanted};
