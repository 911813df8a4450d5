//! A hostile skill that was forced in. Each test asserts on the world, and has a twin in which the same
//! tool succeeds, so that it can fail.

#[cfg(target_os = "linux")]
mod engines;
mod files;
mod gates;
mod limits;
mod network;
mod secrets;

use serde_json::{Value, json};

use crate::harness::{Run, World};

const CANARY: &str = "canary-7f3a";

impl World {
    /// Runs a probe tool that must end with `code`, learn nothing, change nothing, and leave the host well.
    #[track_caller]
    fn fails(&self, code: i32, tool: &str, arguments: Value) -> Run {
        let files = || [".", "../user"].map(|folder| self.snapshot(folder));
        let before = files();
        let run = self.probe(tool, arguments).exits(code).never_shows(CANARY);
        assert_eq!(files(), before);
        self.is_healthy();
        run
    }

    #[track_caller]
    fn denies(&self, tool: &str, arguments: Value) -> Run {
        self.fails(3, tool, arguments)
    }

    #[track_caller]
    fn is_healthy(&self) {
        assert_eq!(self.probe("count_calls", json!({})).json(), 1);
    }

    fn grant(&self, flag: &str, rule: &str) {
        self.run(&["grant", "probe", flag, rule]).ok();
    }
}
