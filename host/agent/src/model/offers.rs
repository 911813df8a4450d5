//! The models that are within reach of someone who has not named one.

use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::server::Server;
use crate::presets::{OLLAMA, PRESETS};

const WAIT: Duration = Duration::from_secs(2);

/// A provider for which there is a key, or a model that Ollama has.
pub struct Offer {
    /// The first part of the model's name.
    pub provider: &'static str,
    /// The second part, if there is one to suggest.
    pub model: Option<String>,
    /// Its server, if that is not the provider's usual one.
    pub base_url: Option<Url>,
    /// How it was found.
    pub found: String,
}

/// Looks for each provider's key in the environment, and asks Ollama at `$OLLAMA_HOST` or its usual address.
pub async fn offers() -> Vec<Offer> {
    let keyed = PRESETS.iter().filter_map(|preset| {
        let variable = preset.key_env.filter(|variable| super::read_key(variable).is_ok())?;
        let (model, found) = (preset.suggested.map(str::to_owned), format!("{variable} is set"));
        Some(Offer { provider: preset.name, model, base_url: None, found })
    });
    keyed.chain(of_ollama().await.unwrap_or_default()).collect()
}

async fn of_ollama() -> Option<Vec<Offer>> {
    let base_url = std::env::var("OLLAMA_HOST").ok().and_then(|host| ollama_url(host.trim()));
    let server = Server::new(&OLLAMA, base_url.as_ref(), WAIT).ok()?;
    let tags: Value = server.http.get(server.url("api/tags")).timeout(WAIT).send().await.ok()?.json().await.ok()?;
    // An older server does not say what a model can do.
    let calls_tools = |model: &&Value| model["capabilities"].as_array().is_none_or(|all| all.contains(&"tools".into()));
    let offer = |model: &Value| {
        let (model, found) = (Some(model["name"].as_str()?.to_owned()), "Ollama has it".to_owned());
        Some(Offer { provider: OLLAMA.name, model, base_url: base_url.clone(), found })
    };
    Some(tags["models"].as_array()?.iter().filter(calls_tools).filter_map(offer).collect())
}

/// Ollama reads the variable as `[scheme://]host[:port]`. Its own port is meant only if there is no scheme.
fn ollama_url(host: &str) -> Option<Url> {
    if host.contains("://") {
        return host.parse().ok();
    }
    let mut url: Url = format!("http://{host}").parse().ok()?;
    url.set_port(url.port().or(Some(11434))).ok()?;
    Some(url)
}
