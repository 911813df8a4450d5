//! `skillcell.toml`: what a skill asks for. An unknown key is an error, since it would not be enforced.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Authority, NetRule, PathRule, ProgramName, SecretName, Size, Span};

/// The contents of `skillcell.toml`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Manifest {
    /// The file in the package that exports tools.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub component: Option<String>,
    /// Or else the Python or JavaScript file whose functions are the tools.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub functions: Option<String>,
    /// The definition that makes the skill a connector.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connector: Option<String>,
    /// What the skill as a whole asks for.
    pub permissions: Permissions,
    /// The secrets that it asks the user to bind.
    pub secrets: BTreeMap<SecretName, SecretRequest>,
    /// Tools that need less than the whole skill.
    pub tools: BTreeMap<String, ToolPermissions>,
    /// Limits other than the defaults.
    pub limits: LimitRequest,
}

impl Manifest {
    /// The file that has the skill's tools, of either kind.
    pub fn tool_file(&self) -> Option<&str> {
        self.component.as_deref().or(self.functions.as_deref())
    }
}

/// Files, requests and native programs. Leave to write a path includes leave to read it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Permissions {
    /// Paths to read.
    pub read: Vec<PathRule>,
    /// Paths to create, change and delete.
    pub write: Vec<PathRule>,
    /// Requests to send.
    pub net: Vec<NetRule>,
    /// Native programs to start.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub run: Vec<ProgramName>,
}

impl Permissions {
    /// Whether it holds no rule.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Each rule after its kind, as in `write reports`.
    pub fn rules(&self) -> impl Iterator<Item = String> {
        let Self { read, write, net, run } = self;
        let read = read.iter().map(|rule| format!("read {rule}"));
        let write = write.iter().map(|rule| format!("write {rule}"));
        let net = net.iter().map(|rule| format!("net {rule}"));
        read.chain(write).chain(net).chain(run.iter().map(|name| format!("run {name}")))
    }

    /// These rules, then those of `other` that are new.
    #[must_use]
    pub fn with(&self, other: &Self) -> Self {
        fn join<T: Clone + PartialEq>(first: &[T], second: &[T]) -> Vec<T> {
            let mut all = first.to_vec();
            for rule in second {
                if !all.contains(rule) {
                    all.push(rule.clone());
                }
            }
            all
        }
        Self {
            read: join(&self.read, &other.read),
            write: join(&self.write, &other.write),
            net: join(&self.net, &other.net),
            run: join(&self.run, &other.run),
        }
    }

    /// Those of these rules that `other` spells the same way.
    #[must_use]
    pub fn shared_with(&self, other: &Self) -> Self {
        self.without(&self.without(other))
    }

    /// These rules, less those that `other` spells the same way.
    #[must_use]
    pub fn without(&self, other: &Self) -> Self {
        fn drop<T: Clone + PartialEq>(rules: &[T], unwanted: &[T]) -> Vec<T> {
            rules.iter().filter(|rule| !unwanted.contains(rule)).cloned().collect()
        }
        Self {
            read: drop(&self.read, &other.read),
            write: drop(&self.write, &other.write),
            net: drop(&self.net, &other.net),
            run: drop(&self.run, &other.run),
        }
    }
}

/// How one tool narrows its skill's permissions. A list that is left out narrows nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ToolPermissions {
    /// The only paths that the tool reads, besides those in `write`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read: Option<Vec<PathRule>>,
    /// The only paths that the tool writes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub write: Option<Vec<PathRule>>,
    /// The only requests that the tool sends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub net: Option<Vec<NetRule>>,
    /// The only native programs that the tool starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<Vec<ProgramName>>,
}

/// A secret that a skill asks for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SecretRequest {
    /// The hosts that the value is meant for.
    pub hosts: Vec<Authority>,
    /// Where the service wants it, if not in a header.
    #[serde(default, rename = "in", skip_serializing_if = "Vec::is_empty")]
    pub url_parts: Vec<UrlPart>,
}

/// A part of a URL that can carry a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum UrlPart {
    /// Before the `?`.
    Path,
    /// After the `?`.
    Query,
}

impl std::fmt::Display for UrlPart {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Self::Path { "path" } else { "query" })
    }
}

/// The limits that a package may set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LimitRequest {
    /// Guest memory for one call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<Size>,
    /// Wall time for one call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Span>,
}
