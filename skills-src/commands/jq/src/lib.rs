//! `jq`, and `yq` as the same language over YAML.
//!
//! jaq lexes, compiles and runs a filter. The values, the grammar and the builtins are ours, because jaq's own differ
//! from jq's without a word: in how numbers print, how operators bind, and what an assignment creates.

mod arithmetic;
mod builtins;
mod command;
mod compile;
mod grammar;
mod indexing;
mod inputs;
mod json;
mod lowering;
mod options;
mod paths;
mod print;
mod value;
mod yaml;

program::commands!(command::run);
