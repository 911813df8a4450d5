//! `[serve]` in `config.toml`.

use std::num::NonZeroU16;

use serde::Deserialize;
use skillcell_broker::Broker;
use skillcell_format::{PathRule, Span};
use skillcell_policy::Mode;
use url::Url;

use crate::Result;

/// `[serve]`.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServeSettings {
    /// The server's names behind a proxy or a tunnel.
    pub urls: Vec<Url>,
    /// How long an approval waits before it counts as a no.
    pub approval_timeout: Span,
    /// The most tasks that run or wait for an approval at once.
    pub max_tasks: NonZeroU16,
    /// The most tickets that are worked on at once. One that waits for an approval does not count.
    pub workers: NonZeroU16,
    /// Is sent a JSON object when an approval waits or a task ends.
    pub webhook: Option<Url>,
    /// A topic that is told the same.
    pub ntfy: Option<Url>,
    /// The variable that holds that topic's token.
    pub ntfy_token_env: Option<String>,
    /// The terminal on the page.
    pub terminal: TerminalSettings,
    /// What may be done through a hub.
    pub hub: HubSettings,
}

/// `[serve.hub]` in the config.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HubSettings {
    /// The widest mode that anyone may use through the hub. The server's default mode if there is none.
    pub perm: Option<Mode>,
    /// The folders whose sessions the hub may see and start. The server's workspaces if there are none.
    pub workspaces: Option<Vec<PathRule>>,
    /// Whether the owner may open a terminal through the hub.
    pub terminal: bool,
    /// The name of the owner's pool that this machine joins, or the id of another person's.
    pub pool: Option<String>,
    /// The folders, among the workspaces, in which the pool's schedules may run. Any member of the pool can add one.
    pub pool_workspaces: Vec<PathRule>,
}

/// `[serve.terminal]` in the config.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TerminalSettings {
    /// Whether a paired device may open a terminal.
    pub enabled: bool,
    /// A terminal is closed once nothing has been typed or printed in it for this long.
    pub idle_timeout: Span,
    /// The most terminals that are open at once.
    pub max_open: NonZeroU16,
}

impl Default for TerminalSettings {
    fn default() -> Self {
        Self { enabled: false, idle_timeout: Span::secs(1800), max_open: const { NonZeroU16::new(4).unwrap() } }
    }
}

impl Default for ServeSettings {
    fn default() -> Self {
        Self {
            urls: Vec::new(),
            approval_timeout: Span::secs(24 * 3600),
            max_tasks: const { NonZeroU16::new(100).unwrap() },
            workers: const { NonZeroU16::new(4).unwrap() },
            webhook: None,
            ntfy: None,
            ntfy_token_env: None,
            terminal: TerminalSettings::default(),
            hub: HubSettings::default(),
        }
    }
}

impl ServeSettings {
    /// As the user's config has them.
    pub fn load(broker: &Broker) -> Result<Self> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Config {
            serve: ServeSettings,
        }
        Ok(broker.home.settings::<Config>()?.serve)
    }
}
