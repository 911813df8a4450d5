//! The languages whose scripts run in the sandbox.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A language that has a runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    /// CPython.
    Python,
    /// JavaScript and TypeScript.
    JavaScript,
    /// Bash, with the everyday commands.
    Shell,
}

impl Language {
    /// Every language.
    pub const ALL: [Self; 3] = [Self::Python, Self::JavaScript, Self::Shell];

    /// The runtime that a program of this name or path goes to. The shell has all that are no interpreter.
    pub fn of_program(program: &str) -> Self {
        match program.rsplit('/').next().unwrap_or(program) {
            name if name
                .strip_prefix("python")
                .is_some_and(|version| version.chars().all(|c| c.is_ascii_digit() || c == '.')) =>
            {
                Self::Python
            }
            "node" | "nodejs" | "bun" | "tsx" | "ts-node" => Self::JavaScript,
            _ => Self::Shell,
        }
    }

    /// A script's language, by the ending of its name, or else by its `#!` line.
    pub fn of_script(path: &str, content: &[u8]) -> Option<Self> {
        let by_first_line = || {
            let start = crate::text::decode_lossy(&content[..content.len().min(200)]).into_owned();
            start.strip_prefix("#!")?.lines().next()?.split(['/', ' ']).find_map(|word| match Self::of_program(word) {
                Self::Shell if word == "uv" => Some(Self::Python),
                Self::Shell => matches!(word, "sh" | "bash" | "dash" | "zsh").then_some(Self::Shell),
                language => Some(language),
            })
        };
        match &*path.rsplit_once('.').map_or("", |(_, ending)| ending).to_ascii_lowercase() {
            "py" => Some(Self::Python),
            "js" | "mjs" | "cjs" | "ts" | "mts" | "cts" => (!path.ends_with(".d.ts")).then_some(Self::JavaScript),
            "sh" | "bash" => Some(Self::Shell),
            _ => by_first_line(),
        }
    }

    /// The program that runs its scripts.
    pub fn program(self) -> &'static str {
        match self {
            Self::Python => "python3",
            Self::JavaScript => "node",
            Self::Shell => "bash",
        }
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}"))
    }
}
