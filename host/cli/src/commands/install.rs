//! `skillcell install`.

use anyhow::{Result, ensure};
use clap::Args;
use skillcell_broker::Broker;
use skillcell_format::SkillName;
use skillcell_installer::{Candidate, InstallOptions, Installer, Place, Rules};
use skillcell_library::{Fetched, Offer, Publisher, Source};
use skillcell_scanner::Verdict;

use super::allow::variable;
use super::consent::{self, ConsentFlags};
use super::{Allow, Failures, choose, placement};
use crate::{describe, terminal};

#[derive(Args)]
#[command(
    after_help = "--allow-read, --allow-write and --allow-net replace all that the skill asks for, and --allow-run adds to it.\n\
    Exits with 1 if the skill is blocked.\n\n\
    Examples:\n  skillcell install ./word-count\n  skillcell install anthropics/skills --skill pdf\n  \
    skillcell install 'https://example.com/skills.git#v2:skills/notes'\n  \
    skillcell install oci://registry.example.com/team/notes:1.0\n  \
    skillcell install npm:@modelcontextprotocol/server-filesystem --as fs --allow-native --allow-write . -- ."
)]
pub struct Install {
    /// A folder, a .zip, .skill or .tar.gz file, a git URL[#REF[:FOLDER]], a forge's page, owner/repo[/FOLDER][@REF|@SKILL], oci://HOST/NAME[:TAG], or an MCP server as npm:PACKAGE or pypi:PACKAGE
    source: String,
    /// Which of the source's skills (repeatable)
    #[arg(long, value_name = "NAME", conflicts_with = "all")]
    skill: Vec<SkillName>,
    /// Every skill in the source
    #[arg(long)]
    all: bool,
    /// List the source's skills, and install nothing
    #[arg(long, conflicts_with_all = ["skill", "all", "name", "project"])]
    list: bool,
    /// Install it under this name
    #[arg(long = "as", value_name = "NAME", conflicts_with = "all")]
    name: Option<SkillName>,
    /// Add it to the set of the project in this folder, and not to the global skills
    #[arg(long)]
    project: bool,
    /// A git branch, tag or commit, or a registry's tag or digest
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
    /// Look only in this folder of the source
    #[arg(long, value_name = "FOLDER")]
    path: Option<String>,
    /// The key that must have signed a skill in a registry: 'ssh-ed25519 AAAA...'
    #[arg(long, value_name = "KEY")]
    publisher: Option<Publisher>,
    #[command(flatten)]
    consent: ConsentFlags,
    #[command(flatten)]
    allow: Allow,
    /// A variable for its scripts; for a key, use `skillcell secret` (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = variable)]
    env: Vec<(String, String)>,
    /// An MCP server's own arguments
    #[arg(value_name = "ARG", last = true)]
    arguments: Vec<String>,
}

impl Install {
    pub async fn run(mut self, broker: &Broker) -> Result<u8> {
        let (fetched, named) = self.fetch()?;
        if self.list {
            choose::lines(&fetched.offers()).iter().for_each(|line| say!("{line}"));
            return Ok(0);
        }
        self.skill.extend(named);
        let chosen = choose::skills(&fetched, &self.skill, self.all)?;
        ensure!(self.name.is_none() || chosen.len() == 1, "--as names one skill, and {} were chosen", chosen.len());
        let mut typed = self.allow.permissions();
        (self.consent.programs, self.consent.variables) =
            (std::mem::take(&mut typed.run), std::mem::take(&mut self.env));
        let rules = if typed.is_empty() { Rules::Asked } else { Rules::Typed(&typed) };
        let project = self.project.then(|| placement::project(broker)).transpose()?;
        let options = InstallOptions {
            name: self.name.as_ref(),
            place: project.as_deref().map_or(Place::Everywhere, Place::Project),
            digest: None,
        };
        let prepare =
            |copies: &[Offer]| Ok(Installer(broker).prepare_as(&fetched, &Offer::only(copies)?.folder, options)?);

        let mut failures = Failures::default();
        // Without a summary, only one skill is in memory at a time.
        let mut candidates: Box<dyn Iterator<Item = Result<Candidate>>> =
            Box::new(chosen.iter().map(|copies| prepare(copies)));
        let is_summarised = chosen.len() > 1 && typed.is_empty() && !self.consent.yes && terminal::can_ask();
        if is_summarised {
            let scanned: Vec<_> = terminal::progress("scanned", chosen.len()).wrap_iter(candidates).collect();
            scanned.iter().flatten().for_each(|candidate| self.summarise(broker, &fetched, candidate));
            ensure!(terminal::confirm("\nInstall these, as with --yes?"), "nothing was installed");
            candidates = Box::new(scanned.into_iter());
        }
        for (number, candidate) in (1..).zip(candidates) {
            if chosen.len() > 1 && terminal::can_ask() {
                note!("\n[{number} of {}]", chosen.len());
            }
            let install = async {
                let candidate = candidate?;
                // The summary did not show how it differs from an installed version.
                let yes = self.consent.yes || (is_summarised && !is_changed(broker, &candidate));
                ConsentFlags { yes, ..self.consent.clone() }.install(broker, &fetched, candidate, rules).await
            };
            failures.note(install.await);
        }
        Ok(failures.code())
    }

    /// Fetches the first reading of the source that exists. Also returns the skill that this reading names.
    fn fetch(&self) -> Result<(Fetched, Option<SkillName>)> {
        let mut first_error = None;
        for (source, skill) in Source::readings(&self.source)? {
            let source = source.with(self.reference.clone(), self.path.clone())?.signed_by(self.publisher.clone())?;
            match consent::fetch(&source.with_arguments(&self.arguments)?) {
                Ok(fetched) => return Ok((fetched, skill)),
                // This reading's ref exists, so it is the one that was meant.
                Err(error) if matches!(error.downcast_ref(), Some(skillcell_library::Error::NoSkill(_))) => {
                    return Err(error);
                }
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.expect("a source has at least one reading"))
    }

    /// Shows all that the one yes covers for a skill.
    fn summarise(&self, broker: &Broker, fetched: &Fetched, candidate: &Candidate) {
        let (record, report) = (candidate.record(), candidate.report());
        consent::introduce(fetched, candidate);
        report
            .findings
            .iter()
            .filter(|finding| finding.matters())
            .for_each(|finding| note!("  {}", describe::finding(finding)));
        if record.verdict == Verdict::Block && !self.consent.force {
            return note!("  It is blocked, and will not be installed.");
        }
        describe::manifest(&record.manifest).iter().for_each(|request| note!("  It asks to {request}"));
        describe::hosts(report, &record.manifest.permissions.net)
            .iter()
            .for_each(|host| note!("  What is sent to {host}"));
        let packages: Vec<_> = record
            .python
            .requirements
            .iter()
            .map(ToString::to_string)
            .chain(record.dependencies.npm.wanted.clone())
            .collect();
        if !packages.is_empty() {
            note!(
                "  It fetches these packages, which are sandboxed but not scanned: {}",
                terminal::one_line(&packages.join(", "), usize::MAX)
            );
        }
        note!(
            "  Verdict: {}. It {}.",
            record.verdict,
            terminal::one_line(&Installer(broker).outlook(candidate).to_string(), usize::MAX)
        );
        if is_changed(broker, candidate) {
            note!("  It is installed already, so any change is asked about on its own.");
        }
    }
}

fn is_changed(broker: &Broker, candidate: &Candidate) -> bool {
    let new = candidate.record();
    broker.catalog.skill(&new.name).is_ok_and(|old| old.digest != new.digest || old.placement != new.placement)
}
