//! Where a model's server is, which format it speaks, and the provider library's client for it.

use std::time::Duration;

use rig_core::DynModel;
use rig_core::operation::Completion;
use rig_core::providers::anthropic::wire::{AnthropicConfig, ToolInputStreaming};
use rig_core::providers::gemini::GeminiConfig;
use rig_core::providers::ollama::OllamaConfig;
use rig_core::providers::openai::wire::OpenAIConfig;
use url::Url;

use super::root_cause;
use super::transport::Transport;
use crate::presets::{COMPATIBLE, Format, Preset};

/// A server that runs models.
pub(super) struct Server {
    /// What a route is added to. It ends with a slash.
    pub(super) base: Url,
    pub(super) format: Format,
    /// Whether all that is known of it is that it speaks Chat Completions.
    pub(super) is_of_unknown_make: bool,
    pub(super) key: Option<String>,
    pub(super) http: reqwest::Client,
    /// The URL from which the same server and format follow again.
    pub(super) shown: String,
}

impl Server {
    /// The provider's own server, or the one that the user has `given`. It has no key yet.
    pub(super) fn new(preset: &Preset, given: Option<&Url>, stall: Duration) -> Result<Self, String> {
        let usual = Url::parse(preset.base_url).map_err(|error| error.to_string())?;
        let mut base = given.unwrap_or(&usual).clone();
        if !base.username().is_empty() || base.password().is_some() {
            return Err("the base URL holds a user name or password; put the key in a variable".to_owned());
        }
        if !matches!(base.scheme(), "http" | "https") {
            return Err(format!("the base URL `{base}` must start with http:// or https://"));
        }
        let (path, is_own) = (base.path().trim_end_matches('/'), base.origin() == usual.origin());
        let names_responses = preset.format == Format::Responses && path.ends_with("/responses");
        let is_of_unknown_make = preset.format == Format::Responses && !is_own && !names_responses;
        let format = if is_of_unknown_make { Format::Chat(&COMPATIBLE) } else { preset.format };
        // People paste it with and without the final slash, the version and the route.
        let routes = ["/chat/completions", "/responses", "/messages", "/api/chat"];
        let path = routes.iter().fold(path, |path, route| path.trim_end_matches(route));
        let path = match format {
            Format::Ollama => format!("{}/", path.trim_end_matches("/v1").trim_end_matches("/api")),
            Format::Anthropic => format!("{}/v1/", path.trim_end_matches("/v1")),
            Format::Gemini => format!("{}/v1beta/", path.trim_end_matches("/v1beta").trim_end_matches("/v1")),
            _ => format!("{path}/"),
        };
        let mut shown = base.clone();
        shown.set_path(&format!("{path}{}", if names_responses { "responses" } else { "" }));
        base.set_path(&path);
        Ok(Self { http: http_client(&base, stall)?, base, format, is_of_unknown_make, key: None, shown: shown.into() })
    }

    /// The URL of a route. A query such as `api-version` goes with each.
    pub(super) fn url(&self, route: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{route}", self.base.path()));
        url
    }

    pub(super) fn client(&self, model: &str) -> DynModel<Completion> {
        let (key, base) =
            (self.key.as_deref().unwrap_or("none"), self.base[..url::Position::AfterPath].trim_end_matches('/'));
        let http = Transport {
            http: self.http.clone().into(),
            query: self.base.query().map(str::to_owned),
            gemini_key: key.parse().ok().filter(|_| self.format == Format::Gemini),
            is_chat: matches!(self.format, Format::Chat(_)),
        };
        match self.format {
            Format::Responses => OpenAIConfig::new(key).with_base_url(base).connect(http).responses(model).erase(),
            Format::Chat(dialect) => {
                let mut config = OpenAIConfig::with_key(dialect, key).with_base_url(base);
                // Some dialects have the version in their route, and ours is in the base URL.
                config.dialect.quirks.completion_path = "/chat/completions";
                config.connect(http).chat(model).erase()
            }
            Format::Anthropic => {
                let mut client = AnthropicConfig::new(key).with_base_url(base).connect(http).completion(model);
                // A call is of no use before it is whole, and gateways refuse the field that asks for its pieces.
                client.wire.tool_input_streaming = ToolInputStreaming::Off;
                client.erase()
            }
            Format::Gemini => {
                let config = GeminiConfig::new("none").with_base_url(base.trim_end_matches("/v1beta"));
                config.connect(http).completion(model).erase()
            }
            Format::Ollama => {
                let config = OllamaConfig::new().with_base_url(base).with_api_key(self.key.as_deref().unwrap_or(""));
                config.connect(http).native_completion(model).erase()
            }
        }
    }
}

/// A client for one server. It follows no redirect, since its headers hold a key.
pub(crate) fn http_client(server: &Url, stall: Duration) -> Result<reqwest::Client, String> {
    let mut client = reqwest::Client::builder().connect_timeout(Duration::from_secs(30)).read_timeout(stall);
    if matches!(server.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
        client = client.no_proxy();
    }
    client.redirect(reqwest::redirect::Policy::none()).build().map_err(|error| root_cause(&error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn openai_itself_is_asked_through_responses_and_another_server_only_if_its_url_says_so() {
        let server = |url: Option<&str>| {
            let url = url.map(|url| url.parse().unwrap());
            Server::new(Preset::of("openai/m").unwrap(), url.as_ref(), Duration::from_secs(1)).unwrap()
        };
        for (url, format) in [
            (None, Format::Responses),
            (Some("https://api.openai.com/v1/chat/completions"), Format::Responses),
            (Some("https://llm.example/v1/responses/?api-version=1"), Format::Responses),
            (Some("https://llm.example/v1"), Format::Chat(&COMPATIBLE)),
        ] {
            let first = server(url);
            let resumed = server(Some(&first.shown));
            assert_eq!((first.format, resumed.format, first.base.path()), (format, format, "/v1/"), "{url:?}");
        }
    }
}
