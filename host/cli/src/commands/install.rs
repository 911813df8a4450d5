//! `skillcell install`.

use anyhow::{Result, bail};
use clap::Args;
use skillcell_broker::{Acceptance, Broker, Candidate, Inspected};
use skillcell_format::{Skill, SkillName};
use skillcell_library::{Fetched, Origin, Record, Source};
use skillcell_scanner::Verdict;

use super::Allow;
use crate::describe::{self, section};
use crate::terminal::{self, one_line};

#[derive(Args)]
#[command(
    after_help = "Any --allow flag replaces all that the skill asks for. Exits with 1 if the skill is blocked.\n\n\
    Examples:\n  skillcell install ./word-count\n  skillcell install anthropics/skills --skill pdf\n  \
    skillcell install 'https://example.com/skills.git#v2:skills/notes'"
)]
pub struct Install {
    /// A folder, a .zip, .skill or .tar.gz file, a git URL[#REF[:FOLDER]], or owner/repo[/FOLDER][@REF]
    source: String,
    /// Which of the source's skills (repeatable)
    #[arg(long, value_name = "NAME", conflicts_with = "all")]
    skill: Vec<SkillName>,
    /// Every skill in the source
    #[arg(long)]
    all: bool,
    /// A git branch, tag or commit
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
    /// Look only in this folder of the source
    #[arg(long, value_name = "FOLDER")]
    path: Option<String>,
    /// Accept warnings and the permissions shown, but no wildcard host or path outside the workspace
    #[arg(long, short)]
    yes: bool,
    /// Install in spite of a block; this is recorded
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    allow: Allow,
}

/// A skill in a source, by the name that it would be installed under.
struct Offer<'a> {
    folder: &'a str,
    name: Option<SkillName>,
    description: String,
}

impl Install {
    pub async fn run(self, broker: &Broker) -> Result<u8> {
        let source = Source::parse(&self.source)?.with(self.reference.clone(), self.path.clone())?;
        if matches!(source.origin, Origin::Git { .. }) {
            note!("fetching {}", source.origin);
        }
        let fetched = source.fetch()?;
        let mut codes = Vec::new();
        let mut installed: Vec<(SkillName, &str, String)> = Vec::new();
        for folder in self.choose(&fetched)? {
            let install = async {
                let candidate = broker.prepare(&fetched, folder)?;
                let Record { name, digest, .. } = candidate.record().clone();
                match installed.iter().find(|(other, ..)| *other == name) {
                    Some((.., other)) if *other == digest => return Ok(()),
                    Some((_, other, _)) => {
                        bail!("{folder} and {other} are both named {name}, and only the second was installed")
                    }
                    None => self.install(broker, &fetched, candidate).await?,
                }
                installed.push((name, folder, digest));
                Ok(())
            };
            codes.extend(install.await.err().as_ref().map(crate::report));
        }
        Ok(codes.into_iter().min().unwrap_or(0))
    }

    /// The folders of the skills to install.
    fn choose<'a>(&self, fetched: &'a Fetched) -> Result<Vec<&'a str>> {
        if self.all || (self.skill.is_empty() && fetched.folders.len() == 1) {
            return Ok(fetched.folders.iter().map(String::as_str).collect());
        }
        let offers: Vec<_> = fetched.folders.iter().map(|folder| Offer::read(fetched, folder)).collect();
        let menu = || offers.iter().map(Offer::line).collect::<Vec<_>>().join("\n");
        let mut wanted = self.skill.clone();
        if wanted.is_empty() {
            note!("{} has {} skills:\n{}", fetched.origin, offers.len(), menu());
            if !terminal::can_ask() {
                bail!("choose with --skill NAME, or --all");
            }
            match terminal::ask("Which? Names separated by spaces, or `all`: ").as_str() {
                "" => bail!("nothing was chosen"),
                "all" => return Ok(offers.iter().map(|offer| offer.folder).collect()),
                names => {
                    wanted = names
                        .split([' ', ','])
                        .filter(|name| !name.is_empty())
                        .map(str::parse)
                        .collect::<Result<_, _>>()?
                }
            }
        }
        let find = |name: &SkillName| {
            let mut matches: Vec<_> = offers.iter().filter(|offer| offer.name.as_ref() == Some(name)).collect();
            if matches.is_empty() {
                matches.extend(offers.iter().filter(|offer| {
                    offer.folder.rsplit('/').next().and_then(|last| last.parse().ok()).as_ref() == Some(name)
                }));
            }
            let digest = |offer: &Offer| fetched.tree.package(offer.folder).ok().map(|package| package.digest());
            match matches[..] {
                [] => bail!("there is no skill named {name} in {}; it has:\n{}", fetched.origin, menu()),
                // Repositories keep a copy of a skill for each agent.
                [first, ref others @ ..] if others.iter().all(|other| digest(other) == digest(first)) => {
                    Ok(first.folder)
                }
                _ => bail!(
                    "several skills are named {name}; choose one with --path: {}",
                    matches.iter().map(|offer| offer.folder).collect::<Vec<_>>().join(", ")
                ),
            }
        };
        wanted.iter().map(find).collect()
    }

    async fn install(&self, broker: &Broker, fetched: &Fetched, candidate: Candidate) -> Result<()> {
        let record = candidate.record();
        note!("\n{}: {}\nVerdict: {}", record.name, one_line(&record.description, 200), record.verdict);
        candidate.report().findings.iter().for_each(|finding| note!("  {}", describe::finding(finding)));
        for submodule in fetched.submodules.iter().filter(|path| std::path::Path::new(path).starts_with(&record.folder))
        {
            note!("  The submodule {submodule} is left out.");
        }

        let inspected = broker.inspect(candidate, self.force).await?;
        let acceptance = self.accept(&inspected)?;
        let record = broker.install(inspected, &acceptance)?;
        let withheld = record.manifest.permissions.without(&record.consent.granted());
        if !withheld.is_empty() {
            note!("{}", section("Not granted:", &describe::permissions(&withheld), ""));
            note!(
                "  to allow more: skillcell grant {} --allow-read PATH, --allow-write PATH or --allow-net RULE",
                record.name
            );
        }
        say!(
            "installed {} (sha256 {:.12}){}",
            record.name,
            record.digest,
            if record.is_forced() { ", forced past a block" } else { "" }
        );
        Ok(())
    }

    fn accept(&self, inspected: &Inspected) -> Result<Acceptance> {
        let (candidate, typed) = (inspected.candidate(), self.allow.permissions());
        let record = candidate.record();
        if !record.tools.is_empty() {
            note!("Tools: {}", record.tools.iter().map(|tool| tool.name.as_str()).collect::<Vec<_>>().join(", "));
        }
        let asked = describe::manifest(&record.manifest);
        let heading = if candidate.declares_permissions() {
            "It asks to:"
        } else {
            "It declares no permissions. From its files, it needs to:"
        };
        note!("{}", section(heading, &asked, "do nothing outside its sandbox"));
        if !typed.is_empty() {
            note!("{}", section("Your --allow flags replace that with:", &describe::permissions(&typed), ""));
        }
        if let Some(previous) = inspected.previous() {
            note!("It replaces the installed version (sha256 {:.12}).", previous.digest);
        }

        let needs_yes = record.verdict == Verdict::Warn || (typed.is_empty() && !asked.is_empty());
        let asks = needs_yes && !self.yes;
        if asks && !terminal::can_ask() {
            bail!(
                "{} was not installed, since there is no terminal to ask at\n  to accept what is shown: add --yes",
                record.name
            );
        }
        if asks && !matches!(terminal::ask(&format!("Install {}? [y/N] ", record.name)).as_str(), "y" | "yes") {
            bail!("{} was not installed", record.name);
        }
        Ok(match (typed.is_empty(), asks) {
            (false, _) => Acceptance::Replaced(typed),
            (true, true) => Acceptance::Shown,
            (true, false) => Acceptance::Unseen,
        })
    }
}

impl<'a> Offer<'a> {
    fn read(fetched: &Fetched, folder: &'a str) -> Self {
        match fetched.tree.package(folder).and_then(|package| Skill::read(&package)) {
            Ok(skill) => Self { folder, name: Some(skill.name), description: skill.description },
            Err(error) => Self { folder, name: None, description: format!("cannot be read: {error}") },
        }
    }

    fn line(&self) -> String {
        format!(
            "  {:28} {}",
            self.name.as_ref().map_or(self.folder, SkillName::as_str),
            one_line(&self.description, 70)
        )
    }
}
