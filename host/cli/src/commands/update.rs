//! `skillcell update`.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use skillcell_broker::Broker;
use skillcell_connectors::Staleness;
use skillcell_format::{SkillName, Tree};
use skillcell_installer::{Candidate, Error, InstallOptions, Installer, Place, Rules};
use skillcell_library::{Fetched, Offer, Origin, Record, Source};
use skillcell_scanner::Verdict;

use super::consent::{self, ConsentFlags};
use super::{Failures, connector_mcp, named_or_all};
use crate::terminal::one_line;

#[derive(Args)]
#[command(
    after_help = "A rule that you withheld or revoked stays so. Exits with 1 if a new version is blocked.\n\nExample:\n  skillcell update pdf"
)]
pub struct Update {
    /// The skills to update; all of them if none is named
    skills: Vec<SkillName>,
    /// Follow this git branch, tag or commit, or this tag or digest in a registry, from now on
    #[arg(long = "ref", value_name = "REF", requires = "skills")]
    reference: Option<String>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    consent: ConsentFlags,
}

impl Update {
    pub async fn run(self, broker: &Broker) -> Result<u8> {
        let mut sources = Sources::default();
        let mut failures = Failures::default();
        for record in named_or_all(broker, &self.skills, &mut failures)? {
            failures.note(self.update(broker, &record, &mut sources).await);
        }
        Ok(failures.code())
    }

    async fn update(&self, broker: &Broker, record: &Record, sources: &mut Sources) -> Result<()> {
        if record.placement.is_pinned {
            let name = &record.name;
            ensure!(self.reference.is_none(), "{name} is pinned\n  to let it change: skillcell unpin {name}");
            if !self.dry_run {
                say!("{name} is pinned, and was left as it is");
                return Ok(());
            }
        }
        if self.dry_run && matches!(record.origin, Origin::Server { .. } | Origin::Remote { .. }) {
            say!(
                "{} is an MCP server, which must be started to be compared; `update` shows any change before it asks",
                record.name
            );
            return Ok(());
        }
        if record.is_remote_server() {
            ensure!(self.reference.is_none(), "{} is a remote server, which has no ref", record.name);
            let (credentials, _) = broker.connectors().live_credentials(record, Staleness::ByClock).await?;
            let stored = connector_mcp::store(broker, record, &credentials, &self.consent).await?;
            let is_same = (&stored.digest, &stored.tools) == (&record.digest, &record.tools);
            say!("{} {}", record.name, if is_same { "is up to date" } else { "was updated" });
            return Ok(());
        }
        let mut source =
            Source { origin: record.origin.clone(), folder: String::new() }.with(self.reference.clone(), None)?;
        // The version is let go of. A publisher's key stays pinned.
        if let Origin::Git { commit: version, .. } | Origin::Oci { digest: version, .. } = &mut source.origin {
            *version = None;
        }
        let (fetched, candidate) = sources.prepare(
            broker,
            &source.origin,
            &record.folder,
            record.published_as.as_ref(),
            InstallOptions { name: Some(&record.name), place: Place::AsBefore, digest: None },
        )?;
        if self.reference.is_none()
            && !self.consent.opinion.review
            && !self.would_fetch_more(broker, record, candidate.record())
            && candidate.record().digest == record.digest
            && candidate.record().folder == record.folder
            && broker.catalog.library.verify(record)?.is_none()
        {
            say!("{} is up to date", record.name);
            return Ok(());
        }
        if self.dry_run {
            let is_blocked = candidate.record().verdict == Verdict::Block && !self.consent.force;
            consent::preview(broker, fetched, candidate);
            ensure!(!is_blocked, Error::Blocked(record.name.clone(), Vec::new()));
            say!(
                "{} {}",
                record.name,
                if record.placement.is_pinned { "has a new version, and is pinned" } else { "would be updated" }
            );
            return Ok(());
        }
        self.consent.install(broker, fetched, candidate, Rules::Asked).await
    }

    /// Whether installing the same files again would set up more than the skill has.
    fn would_fetch_more(&self, broker: &Broker, installed: &Record, new: &Record) -> bool {
        let [sets, new_sets] =
            [installed, new].map(|skill| [&skill.dependencies.native_python, &skill.dependencies.npm]);
        let (venv, granted) = (broker.catalog.library.environment_folder(sets[0]), installed.consent.granted().run);
        let wanted = [installed.wanted_programs(), new.wanted_programs()].concat();
        installed.python.is_incomplete
            || sets.iter().zip(new_sets).any(|(set, new)| set.is_incomplete || set.wanted != new.wanted)
            || venv.is_some_and(|venv| !venv.join("bin/python").exists())
            || (self.consent.allow_native && wanted.iter().any(|program| !granted.contains(program)))
    }
}

/// The sources fetched so far, since many skills often share one.
#[derive(Default)]
pub struct Sources(HashMap<String, Fetched>);

impl Sources {
    /// The skill that `options` names, from the folder that it was in, or else from where it has moved to in its source.
    pub fn prepare(
        &mut self,
        broker: &Broker,
        origin: &Origin,
        folder: &str,
        published_as: Option<&SkillName>,
        options: InstallOptions,
    ) -> Result<(&Fetched, Candidate)> {
        let fetched = match self.0.entry(format!("{origin:?}")) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(consent::fetch(&Source { origin: origin.clone(), folder: String::new() })?)
            }
        };
        let name = published_as.or(options.name).context("a skill is found again by its name")?;
        let is_there = fetched.tree.all_skill_folders(folder).contains(folder);
        let here = is_there.then(|| fetched.offer(folder));
        let mut copies = match &here {
            // One that cannot be read gives its own error.
            Some(here) if here.name.as_ref().is_none_or(|found| found == name) => vec![here.clone()],
            _ => fetched.named(name),
        };
        copies.retain(|offer| offer.name.as_ref().is_none_or(|found| found == name));
        let is_shipped =
            |other: &String| fetched.folders.contains(other) && (!Tree::is_sample(other) || Tree::is_sample(folder));
        copies.retain(|offer| offer.folder == folder || is_shipped(&offer.folder));
        let renamed = here
            .or_else(|| (fetched.folders.len() == 1).then(|| fetched.offer(&fetched.folders[0])))
            .and_then(|it| it.name);
        match renamed.filter(|other| copies.is_empty() && other != name) {
            Some(other) => bail!("{origin} now has a skill named {other} where {name} was; install it as a new skill"),
            None => {
                ensure!(!copies.is_empty(), "{name} is no longer in the folder {folder} of {origin}, nor in any other")
            }
        }
        let found = &Offer::only(&copies)?.folder;
        if found != folder {
            note!("{name} has moved to the folder `{}` of its source", one_line(found, 200));
        }
        Ok((fetched, Installer(broker).prepare_as(fetched, found, options)?))
    }
}
