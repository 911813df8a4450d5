//! Runs real programs through the crate, and checks the world afterwards. These need a working bubblewrap.
#![cfg(target_os = "linux")]

mod effects;
mod environment;
mod files;
mod git;
mod lifetime;
mod network;
mod runs_later;
mod set_aside;
mod starting;
mod world;
