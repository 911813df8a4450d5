//! What the tests stand on: a private world for each, the samples, and loopback servers.

mod model;
mod packages;
mod server;
mod terminal;
mod world;

pub use model::{Model, Turn};
pub use packages::{component, repository_root, skill_md, tar_gz, zip};
pub use server::{Reply, Request, Server};
pub use world::{Run, World};
