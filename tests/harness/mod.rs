//! What the tests stand on: a private world for each, the samples, and loopback servers.

mod client;
mod gitea;
mod latch;
mod mcp;
mod model;
mod npm;
mod packages;
mod pdf;
mod postgres;
mod registry;
mod served;
mod server;
mod stories;
mod terminal;
mod tls_front;
mod wire;
mod wiretap;
mod world;

pub use client::{Client, Response};
pub use gitea::Gitea;
pub use latch::Latch;
pub use mcp::Mcp;
pub use model::{Model, messages};
pub use npm::Npm;
pub use packages::{component, repository_root, skill_md, tar_gz, zip};
pub use pdf::coloured_pdf;
pub use postgres::{Postgres, lasting_port};
pub use registry::{Key, Registry};
pub use served::Served;
pub use server::{Reply, Request, Server};
pub use stories::{STORIES_OUT, play, play_at};
pub use terminal::Terminal;
pub use tls_front::TlsFront;
pub use wire::{Turn, USAGE, Wire};
pub use wiretap::wiretap;
pub use world::{Run, World, is_sleeping};
