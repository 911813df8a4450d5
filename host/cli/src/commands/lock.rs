//! `skillcell lock` and `skillcell sync`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use skillcell_broker::Broker;
use skillcell_installer::{InstallOptions, Place, Rules};
use skillcell_library::{Lockfile, Origin, Pin};

use super::consent::ConsentFlags;
use super::update::Sources;
use super::{Failures, named_or_all};

#[derive(Args)]
#[command(after_help = "It holds each skill's source, digest and grant, and no secret.\n\nExample:\n  skillcell lock")]
pub struct Lock {
    /// The file to write
    #[arg(default_value = "skillcell.lock")]
    file: PathBuf,
}

#[derive(Args)]
#[command(
    after_help = "Each skill is scanned and asked about as at install. Other installed skills stay.\n\nExample:\n  skillcell sync --yes"
)]
pub struct Sync {
    /// A file that `skillcell lock` wrote
    #[arg(default_value = "skillcell.lock")]
    file: PathBuf,
    /// Make them the set of the project that holds the file, even if they were locked as global skills
    #[arg(long)]
    project: bool,
    #[command(flatten)]
    consent: ConsentFlags,
}

impl Lock {
    pub fn run(self, broker: &Broker) -> Result<u8> {
        let mut failures = Failures::default();
        let (mut skills, folder) = (named_or_all(broker, &[], &mut failures)?, Lockfile::folder_of(&self.file));
        let old = Lockfile::read(&self.file).ok();
        let project = old.as_ref().is_some_and(|old| old.project)
            || skills.iter().any(|skill| skill.placement.projects.contains(&folder));
        skills.retain(
            |skill| if project { skill.placement.projects.contains(&folder) } else { !skill.placement.is_local },
        );
        for remote in skills.extract_if(.., |skill| skill.is_remote_server()) {
            note!(
                "{} is left out: a remote server is added on each machine, with `skillcell connector add --mcp`",
                remote.name
            );
        }
        ensure!(failures.code() == 0, "no lockfile was written, since it would be incomplete");
        skills.iter().try_for_each(|skill| broker.catalog.check_record(skill))?;
        let is_other_file = self.file.exists() && old.is_none();
        ensure!(
            !is_other_file,
            "{} is there already, and is not a lockfile that can be read; move it away first",
            self.file.display()
        );
        let locked = old.iter().flat_map(|old| &old.skills).map(|pin| &pin.name);
        let (kept, dropped): (Vec<_>, Vec<_>) =
            locked.partition(|name| skills.iter().any(|skill| skill.name == **name));
        let (file, names) =
            (self.file.display(), dropped.iter().map(|name| name.as_str()).collect::<Vec<_>>().join(", "));
        ensure!(
            !project || !kept.is_empty() || dropped.is_empty(),
            "{file} has {names}, and this project's set has none of those\n  to keep them: skillcell sync --project; to drop them: delete the file"
        );
        if !dropped.is_empty() {
            note!("warning: {file} no longer has {names}");
        }
        Lockfile::write(&self.file, &skills, project, &broker.catalog.library)?;
        say!(
            "wrote {} with {} skill{}{}",
            self.file.display(),
            skills.len(),
            if skills.len() == 1 { "" } else { "s" },
            if project { " of this project" } else { "" }
        );
        Ok(0)
    }
}

impl Sync {
    pub async fn run(self, broker: &Broker) -> Result<u8> {
        let (mut sources, mut failures) = (Sources::default(), Failures::default());
        let (lockfile, folder) = (Lockfile::read(&self.file)?, Lockfile::folder_of(&self.file));
        let place = if lockfile.project || self.project { Place::Project(&folder) } else { Place::Everywhere };
        for pin in lockfile.skills {
            failures.note(self.sync(broker, &pin, place, &mut sources).await);
        }
        Ok(failures.code())
    }

    async fn sync(&self, broker: &Broker, pin: &Pin, place: Place<'_>, sources: &mut Sources) -> Result<()> {
        let Pin { name, sha256, folder, source, granted, wheels, native_wheels, npm, .. } = pin;
        let library = &broker.catalog.library;
        if let Ok(installed) = broker.catalog.skill(name)
            && !self.consent.opinion.review
            && installed.digest == *sha256
            && match place {
                Place::Project(folder) => installed.placement.projects.contains(folder),
                _ => !installed.placement.is_local,
            }
            && installed.python.wheels == *wheels
            && library.verify(&installed)?.is_none()
            && library.pins(&installed.dependencies.npm)? == *npm
            // Packages for the machine's Python are fetched only once that is granted.
            && (library.pins(&installed.dependencies.native_python)? == *native_wheels
                || !(self.consent.allow_native || installed.dependencies.native_python.digest.is_some()))
            && (!self.consent.allow_native || granted.without(&installed.consent.granted()).run.is_empty())
        {
            say!("{name} is as locked");
            let held = installed.consent.granted();
            if installed.origin.identity() != source.identity()
                || !held.without(granted).is_empty()
                || !granted.without(&held).is_empty()
            {
                note!(
                    "warning: the files of {name} are as locked, but its source or its grant differs from the lockfile, and was kept\n  to see them: skillcell show {name}"
                );
            }
            return Ok(());
        }
        let (fetched, candidate) = sources.prepare(
            broker,
            source,
            folder,
            pin.published_as.as_ref(),
            InstallOptions { name: Some(name), digest: Some(sha256), place },
        )?;
        let found = &candidate.record().digest;
        // A server's digest is known, and checked, once its package has been fetched.
        ensure!(
            found == sha256 || matches!(source, Origin::Server { .. }),
            "{name} was not installed: {source} has sha256 {found:.12}, and the lockfile wants {sha256:.12}"
        );
        self.consent.install(broker, fetched, candidate, Rules::Locked(pin)).await?;
        if !native_wheels.is_empty() && broker.catalog.skill(name)?.dependencies.native_python.digest.is_none() {
            note!("To grant it python3 with the locked packages, and not the newest: skillcell sync --allow-native");
        }
        Ok(())
    }
}
