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
