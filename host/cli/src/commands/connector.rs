//! `skillcell connector`.

use anyhow::{Context, Result, bail};
use clap::Subcommand;
use serde_json::{Value, json};
use skillcell_broker::{Broker, Content, SessionOptions};
use skillcell_connectors::Staleness;
use skillcell_format::SkillName;
use skillcell_library::{Credentials, Record};
use skillcell_policy::Risk;

use super::connector_add::Add;
use crate::on_interrupt;
use crate::terminal::{self, one_line};

#[derive(Subcommand)]
pub enum Connector {
    /// List the connectors, set up or not
    #[command(after_help = "Example:\n  skillcell connector list --json")]
    List {
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Set a connector up, or change how it is; the token comes from standard input or a hidden prompt
    Add(Box<Add>),
    /// Check that a connector reaches its service, and that its token works
    #[command(after_help = "Example:\n  skillcell connector test github")]
    Test {
        /// Its name
        name: SkillName,
    },
    /// Forget a connector's token and settings
    #[command(after_help = "Example:\n  skillcell connector remove github")]
    Remove {
        /// Its name
        name: SkillName,
    },
}

impl Connector {
    pub async fn run(self, broker: &Broker) -> Result<u8> {
        match self {
            Self::List { json } => list(broker, json),
            Self::Add(add) => add.run(broker).await,
            Self::Test { name } => {
                let skill = broker.catalog.skill(&name)?;
                skill.connector.as_ref().with_context(|| format!("{name} is not a connector"))?;
                if skill.is_remote_server() {
                    let (credentials, _) = broker.connectors().live_credentials(&skill, Staleness::ByClock).await?;
                    let listed = broker
                        .list_remote_server(&skill, &credentials)
                        .await
                        .inspect_err(|error| note!("error: {error}"));
                    return Ok(listed
                        .inspect(|listing| say!("{name} works: it lists {} tools", listing.tools.len()))
                        .map_or(1, |_| 0));
                }
                Ok(check(broker, &skill, None).await?.map_or(1, |answer| {
                    say!("{name} works: {answer}");
                    0
                }))
            }
            Self::Remove { name } => {
                broker.connectors().remove(&name)?;
                say!("removed {name}; its token is forgotten here, and only the service can revoke it");
                Ok(0)
            }
        }
    }
}

/// The start of what the connector's check returned. If it failed, that has been shown.
pub async fn check(broker: &Broker, skill: &Record, credentials: Option<&Credentials>) -> Result<Option<String>> {
    // It reads no file, so it should not matter where the user stands.
    let workspace = tempfile::tempdir().context("cannot make a temporary folder")?;
    let session = broker.session(workspace.path(), SessionOptions::default())?;
    let report = broker.check_connector(&session, skill, credentials, on_interrupt()?.cancelled()).await?;
    match report.result.as_deref() {
        Ok([Content::Json(text) | Content::Text(text), ..]) => Ok(Some(one_line(text, 200))),
        Ok(_) => bail!("{} returned nothing", skill.name),
        Err(failure) => {
            let tool = skill.connector.as_ref().map_or("", |definition| &definition.check);
            note!("error: {}", broker.explain(&skill.name, tool, &report, failure));
            Ok(None)
        }
    }
}

fn list(broker: &Broker, json: bool) -> Result<u8> {
    let (connectors, unreadable) = broker.catalog.connectors()?;
    if json {
        terminal::write_json(&connectors.iter().filter_map(|skill| summary(broker, skill)).collect::<Vec<_>>())?;
    } else {
        let width = connectors.iter().map(|skill| skill.name.as_str().chars().count()).max().unwrap_or(0);
        for skill in &connectors {
            let connection = skill.consent.connection.as_ref();
            let state = connection.map_or("not set up", |own| if own.read_only { "read-only" } else { "set up" });
            say!("{:width$}  {state:10}  {}", skill.name, one_line(&skill.description, 80));
        }
    }
    unreadable.iter().for_each(|error| note!("error: {error}"));
    Ok(if unreadable.is_empty() { 0 } else { 2 })
}

fn summary(broker: &Broker, skill: &Record) -> Option<Value> {
    let (definition, connection) = (skill.connector.as_ref()?, skill.consent.connection.as_ref());
    let tools = definition.tools.iter().filter(|(_, tool)| !tool.internal).map(|(name, tool)| {
        let enabled = skill.tools.iter().any(|tool| tool.name == *name);
        let writes = match enabled {
            true => broker.risk(skill, name) > Risk::Egress,
            false => !definition.routes(name, &definition.base_url).iter().all(|route| route.is_read()),
        };
        json!({"name": name, "description": tool.description, "request": tool.request, "writes": writes, "enabled": enabled})
    });
    let remote = skill.tools.iter().filter(|_| skill.is_remote_server()).map(|tool| {
        json!({"name": tool.name, "description": tool.description, "request": "tools/call", "writes": true, "enabled": true})
    });
    Some(json!({
        "name": skill.name,
        "title": definition.title,
        "description": skill.description,
        "bundled": skill.is_bundled(),
        "configured": connection.is_some(),
        "read_only": connection.is_some_and(|own| own.read_only),
        "base_url": connection.map(|own| &own.base_url).or((!definition.needs_url).then_some(&definition.base_url)),
        "tools": tools.chain(remote).collect::<Vec<_>>(),
    }))
}
