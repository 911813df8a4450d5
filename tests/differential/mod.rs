//! Runs the same bash in the sandbox and in the machine's own bash, GNU tools, Python and Node, and compares the two.

mod commands;
mod coverage;
mod files;
mod fixture;
mod generated;
mod lines;
mod oracle;
mod runner;
mod unknown_options;
