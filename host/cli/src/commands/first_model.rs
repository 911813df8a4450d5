//! The first run: offers the models that are within reach, and saves the choice.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Result, bail};
use skillcell_agent::{Offer, Settings, offers};
use skillcell_library::{Home, durable};
use toml_edit::{DocumentMut, table, value};

use super::model_flags::ModelFlags;
use crate::terminal::{self, one_line};

/// Fills in `flags` with the user's choice, unless a model or a server is named already, or there is nobody to ask.
pub async fn choose(home: &Home, flags: &mut ModelFlags) -> Result<()> {
    let config = home.settings::<Settings>()?.model;
    let is_named = [&flags.model, &flags.key_env, &config.name, &config.key_env].iter().any(|given| given.is_some());
    if is_named || flags.base_url.is_some() || config.base_url.is_some() || !terminal::can_ask() {
        return Ok(());
    }
    let offers = offers().await;
    if offers.is_empty() {
        return Ok(());
    }
    note!("No model is set. These are within reach:");
    for (Offer { provider, model, found, .. }, number) in offers.iter().zip(1..) {
        let name = format!("{provider}/{}", one_line(model.as_deref().unwrap_or("…"), 80));
        note!("  {number}. {name:40} {found}");
    }
    let typed = terminal::ask_and_wait("Type a number, or another model as PROVIDER/NAME: ").await;
    let numbered = typed.parse::<usize>().ok().and_then(|number| offers.get(number.checked_sub(1)?));
    let name = match numbered {
        Some(Offer { provider, model: Some(model), .. }) => format!("{provider}/{model}"),
        Some(Offer { provider, .. }) => {
            format!("{provider}/{}", terminal::ask_and_wait(&format!("Which model of {provider}? ")).await)
        }
        None => typed,
    };
    let is_its = |offer: &&Offer| {
        name.split_once('/').is_some_and(|(provider, own)| provider == offer.provider && !own.is_empty())
    };
    let Some(offer) = offers.iter().find(is_its) else {
        bail!("no model was chosen, since `{name}` is not of one of those providers");
    };
    (flags.model, flags.base_url) = (Some(name), offer.base_url.clone());
    match save(&home.config, flags) {
        Ok(()) => note!("That is saved under [model] in {}.", home.config.display()),
        Err(error) => note!("warning: the choice cannot be saved in {}: {error:#}", home.config.display()),
    }
    Ok(())
}

/// The rest of the file stays as it is, and so does a link to it.
fn save(config: &Path, flags: &ModelFlags) -> Result<()> {
    let (path, text) = match std::fs::read_to_string(config) {
        Err(error) if error.kind() == ErrorKind::NotFound => (config.to_owned(), String::new()),
        text => (config.canonicalize()?, text?),
    };
    let mut document: DocumentMut = text.parse()?;
    let model = document.entry("model").or_insert(table());
    for (key, given) in
        [("name", flags.model.as_deref()), ("base_url", flags.base_url.as_ref().map(|url| url.as_str()))]
    {
        given.into_iter().for_each(|given| model[key] = value(given));
    }
    Ok(durable::replace(&path, document.to_string().as_bytes())?)
}
