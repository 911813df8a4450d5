//! `--review`: a model's opinion of a skill, for `scan` and for an install.

use anyhow::{Context, Result, bail};
use clap::Args;
use serde::Serialize;
use skillcell_agent::{Model, Settings, Usage};
use skillcell_broker::Broker;
use skillcell_installer::{Candidate, Installer};
use skillcell_review::{Critic, Opinion, known_objections};
use skillcell_scanner::Verdict;
use url::Url;

use crate::terminal;

#[derive(Args, Clone, Default)]
pub struct OpinionFlags {
    /// Also have a model read the skill's text; it can raise the verdict, and never lower it
    #[arg(long)]
    pub review: bool,
    /// The model for the review [default: $SKILLCELL_MODEL, or the config's]
    #[arg(long, value_name = "PROVIDER/NAME")]
    model: Option<String>,
    /// Its server, in place of the provider's own [default: $SKILLCELL_BASE_URL]
    #[arg(long, value_name = "URL")]
    base_url: Option<Url>,
    /// The variable that holds that server's key; the provider's own key goes to no other server
    #[arg(long, value_name = "VARIABLE")]
    key_env: Option<String>,
}

/// How a review went. Its findings are in the report.
#[derive(Serialize)]
pub struct Summary {
    model: String,
    parts: usize,
    cached_parts: usize,
    gated_files: usize,
    #[serde(flatten)]
    pub usage: Usage,
    /// How many objections quoted something that is not in the package.
    discarded: usize,
    pub error: Option<String>,
}

impl OpinionFlags {
    pub fn names_model(&self) -> bool {
        self.model.is_some() || self.base_url.is_some() || self.key_env.is_some()
    }

    /// The model that the flags, the variables or the config name. A bad variable is an error only here, where it is needed.
    pub fn critic(&self, broker: &Broker) -> Result<Critic> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let model = self.model.clone().or_else(|| variable("SKILLCELL_MODEL"));
        let base_url = self.base_url.clone().map(Ok).or_else(|| variable("SKILLCELL_BASE_URL").map(|url| url.parse()));
        let (base_url, settings) =
            (base_url.transpose().context("SKILLCELL_BASE_URL")?, broker.home.settings::<Settings>()?);
        let chosen = settings.model.chosen(model.as_deref(), base_url.as_ref(), self.key_env.as_deref(), None);
        let model = Model::new(&chosen, &broker.home.config)?;
        let redactor = broker.vault.redactor(settings.model.keys(model.key_env()))?;
        Ok(Critic::new(model, redactor, broker.gates.clone(), &broker.home))
    }

    /// Reviews a skill that is about to be installed, if that was asked for or is wanted when offered. Earlier reviews
    /// of the same files count in any case.
    pub async fn review(&self, broker: &Broker, candidate: &mut Candidate, may_ask: bool) -> Result<()> {
        let known = known_objections(&broker.home, candidate.package());
        Installer(broker).add_objections(candidate, known)?;
        let critic = match self.critic(broker) {
            Ok(critic) => critic,
            Err(error) if self.review || self.names_model() => return Err(error),
            // An install needs no model.
            Err(_) => return Ok(()),
        };
        let is_wanted = match critic.price(candidate.package()) {
            _ if self.review => true,
            Ok(0) => true,
            Ok(tokens) if candidate.record().verdict != Verdict::Block => offer(&critic, tokens, may_ask),
            _ => false,
        };
        if !is_wanted {
            return Ok(());
        }
        note!("Asking {} for a second opinion.", critic.name());
        let mut opinion = critic.review(candidate.package()).await;
        let discarded = Installer(broker).add_objections(candidate, std::mem::take(&mut opinion.objections))?;
        let summary = Summary::new(&critic, &opinion, discarded);
        if summary.error.is_some() && candidate.record().verdict != Verdict::Block {
            bail!("{summary}\n  {} was not installed; try again, or leave the review out", candidate.record().name);
        }
        note!("{summary}");
        Ok(())
    }
}

fn offer(critic: &Critic, tokens: u64, may_ask: bool) -> bool {
    let offer = format!("{} can read it for a second opinion, which sends it about {tokens} tokens", critic.name());
    if may_ask && terminal::can_ask() {
        return terminal::confirm(&format!("{offer}. Ask it?"));
    }
    note!("{offer}: add --review");
    false
}

impl Summary {
    pub fn new(critic: &Critic, opinion: &Opinion, discarded: usize) -> Self {
        let &Opinion { parts, cached_parts, gated_files, usage, ref failure, .. } = opinion;
        let error = failure.as_ref().map(ToString::to_string);
        Self { model: critic.name().to_owned(), parts, cached_parts, gated_files, usage, discarded, error }
    }
}

impl std::fmt::Display for Summary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { model, parts, cached_parts, gated_files, usage, discarded, error } = self;
        write!(f, "the review by {model} {}", if error.is_some() { "FAILED" } else { "is done" })?;
        write!(f, " (parts: {parts}, cached: {cached_parts}; {})", usage)?;
        if *gated_files > 0 {
            write!(f, "; gated files that were not sent: {gated_files}")?;
        }
        if *discarded > 0 {
            write!(f, "; findings discarded for quoting no line of the skill: {discarded}")?;
        }
        error.iter().try_for_each(|error| write!(f, ": {error}"))
    }
}
