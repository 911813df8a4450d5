//! Runs Node and Bun scripts, on the Boa engine.
//!
//! The Rust here is the engine's set-up and a thin layer of primitives. Node's modules, its command line and its
//! event loop are the JavaScript in `js/`, which starts at `js/internal/boot.js`.

mod engine;
mod jobs;
mod modules;
mod native;
mod nested_arrows;
mod resolution;
mod source;
mod string_search;
mod zone;

wit_bindgen::generate!({ path: "../../../wit", world: "runtime" });

struct Runtime;

impl Guest for Runtime {
    fn run(invocation: Invocation) -> Result<u8, String> {
        // A script can run in a folder that it may not read.
        std::env::set_current_dir(&invocation.folder).ok();
        Ok(engine::run(&invocation))
    }
}

export!(Runtime);
