//! The flags that choose a model.

use clap::Args;
use url::Url;

#[derive(Args, Clone, Default)]
pub struct ModelFlags {
    /// The model, such as anthropic/NAME, openai/NAME, gemini/NAME or ollama/NAME
    #[arg(long, value_name = "PROVIDER/NAME", env = "SKILLCELL_MODEL")]
    pub model: Option<String>,
    /// Its server, in place of the provider's own
    #[arg(long, value_name = "URL", env = "SKILLCELL_BASE_URL")]
    pub base_url: Option<Url>,
    /// The variable that holds that server's key; the provider's own key goes to no other server
    #[arg(long, value_name = "VARIABLE")]
    pub key_env: Option<String>,
}

impl ModelFlags {
    /// Fails if any was typed, since another agent chooses its own model. Those in the environment are for other sessions.
    pub fn check_unused_by(&self, agent: &str) -> anyhow::Result<()> {
        let variable = |name| std::env::var(name).ok();
        let base_url = variable("SKILLCELL_BASE_URL").and_then(|url| url.parse().ok());
        anyhow::ensure!(
            self.model == variable("SKILLCELL_MODEL") && self.base_url == base_url && self.key_env.is_none(),
            "{agent} has its own model, server and key, so it takes no --model, --base-url or --key-env"
        );
        Ok(())
    }
}
