//! MCP servers, other agents and the page's terminal, each in a compartment. `make confined` checks real ones.

mod driving;
mod remote_servers;
mod servers;
mod terminals;
mod wrapped_git;
mod wrapping;

const CANARY: &str = "canary-confined";
