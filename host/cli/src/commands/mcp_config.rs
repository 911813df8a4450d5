//! The settings with which each MCP client finds `skillcell mcp`.

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use serde_json::{Map, Value, json};

use crate::terminal;

pub const TOKEN_VARIABLE: &str = "SKILLCELL_MCP_TOKEN";
/// A client may start the server without the user's environment.
const PASSED_ON: [&str; 3] = ["SKILLCELL_HOME", "SKILLCELL_CACHE", "SKILLCELL_RUNTIMES"];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Client {
    #[value(alias = "claude")]
    ClaudeCode,
    Codex,
    Cursor,
    #[value(alias = "vs-code")]
    Vscode,
}

/// How a client gets to the server.
pub enum Reach {
    Command(PathBuf, Vec<String>),
    Url(String),
}

impl Client {
    pub fn print(self, reach: &Reach) -> Result<()> {
        let (file, table) = match self {
            Self::ClaudeCode => (".mcp.json", "mcpServers"),
            Self::Codex => ("~/.codex/config.toml", "mcp_servers"),
            Self::Cursor => (".cursor/mcp.json", "mcpServers"),
            Self::Vscode => (".vscode/mcp.json", "servers"),
        };
        let settings = json!({table: {"skillcell": self.server(reach)?}});
        match self {
            Self::Codex => terminal::write(&toml::to_string(&settings)?),
            _ => terminal::write_json_text(&serde_json::to_string_pretty(&settings)?),
        }
        note!("add that to {file}");
        if matches!(reach, Reach::Url(_)) {
            note!("the client needs the server's token in ${TOKEN_VARIABLE}");
        }
        Ok(())
    }

    fn server(self, reach: &Reach) -> Result<Value> {
        let (kind, mut server) = match reach {
            Reach::Command(program, arguments) => {
                let mut environment = Map::new();
                for (name, path) in PASSED_ON
                    .iter()
                    .filter_map(|name| Some((name, std::env::var_os(name).filter(|path| !path.is_empty())?)))
                {
                    environment.insert(name.to_string(), serde_json::to_value(std::path::absolute(path)?)?);
                }
                ("stdio", json!({"command": serde_json::to_value(program)?, "args": arguments, "env": environment}))
            }
            Reach::Url(url) if self == Self::Codex => {
                ("http", json!({"url": url, "bearer_token_env_var": TOKEN_VARIABLE}))
            }
            Reach::Url(url) => {
                let from = if self == Self::ClaudeCode { "" } else { "env:" };
                (
                    "http",
                    json!({"url": url, "headers": {"Authorization": format!("Bearer ${{{from}{TOKEN_VARIABLE}}}")}}),
                )
            }
        };
        if matches!(self, Self::ClaudeCode | Self::Vscode) {
            server["type"] = kind.into();
        }
        Ok(server)
    }
}
