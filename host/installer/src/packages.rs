//! Changes the packages of a skill that is installed.

use skillcell_format::{Language, ProgramName, SkillName};
use skillcell_journal::AuditEvent;
use skillcell_library::dependencies::PackageRequest;
use skillcell_library::{Record, SkillKind};

use crate::plan::Plan;
use crate::{Candidate, Error, Installer, Result};

impl Installer<'_> {
    /// Adds packages that the user names. If one cannot be had, nothing changes.
    pub async fn add_packages(self, name: &SkillName, requests: &[PackageRequest]) -> Result<Record> {
        let mut added = self.0.catalog.skill(name)?.consent.packages;
        added.retain(|own| requests.iter().all(|request| request.name() != own.name()));
        self.provision_again(name, &[&added, requests].concat(), requests).await
    }

    /// Removes packages that the user has added.
    pub async fn remove_packages(self, name: &SkillName, requests: &[PackageRequest]) -> Result<Record> {
        let mut added = self.0.catalog.skill(name)?.consent.packages;
        if let Some(other) = requests.iter().find(|request| added.iter().all(|own| own.name() != request.name())) {
            return Err(Error::Packages(format!(
                "{other} was not added to {name}\n  to see its packages: skillcell show {name}"
            )));
        }
        added.retain(|own| requests.iter().all(|request| request.name() != own.name()));
        self.provision_again(name, &added, &[]).await
    }

    /// Fetches a skill's packages for the machine's Python, if the user has granted that only after the install.
    pub async fn complete(self, skill: Record) -> Result<Record> {
        let set = &skill.dependencies.native_python;
        if set.wanted.is_empty()
            || set.digest.is_some()
            || !skill.consent.granted().run.contains(&ProgramName::of(Language::Python))
        {
            return Ok(skill);
        }
        self.provision_again(&skill.name, &skill.consent.packages, &[]).await
    }

    /// `added` become the user's packages, and each of `required` must be among what is then set up.
    async fn provision_again(
        self,
        name: &SkillName,
        added: &[PackageRequest],
        required: &[PackageRequest],
    ) -> Result<Record> {
        let (library, (installed, _lease)) = (&self.0.catalog.library, self.0.catalog.verified_skill(name)?);
        if installed.is_bundled() {
            return Err(Error::Packages(format!(
                "{name} is part of Skillcell, and has no packages; add them to a skill of your own"
            )));
        }
        if matches!(installed.kind(), SkillKind::Server(..) | SkillKind::RemoteServer(_)) {
            return Err(Error::Packages(format!(
                "{name} is an MCP server, and has only the packages that it depends on"
            )));
        }
        let (mut record, package) = (Record::clone(&installed), library.package(&installed)?);
        let mut plan = Plan::new(&package, added, self.0.engine.interpreters, &mut record);
        plan.npm.preferred.extend(library.pins(&installed.dependencies.npm)?);
        let scanned = self.less_accepted(skillcell_scanner::scan_with_tools(package, &record.tools))?;
        let granted = record.consent.granted();
        let mut candidate = Candidate::new(scanned, record, plan);
        self.provision(&mut candidate, None).await?;
        self.provision_native(&mut candidate, &granted.run, None)?;
        check_nothing_is_lost(&installed, &candidate.record)?;
        check_has(&candidate.record, required)?;

        let Candidate { scanned, record, python, .. } = &candidate;
        self.0.audit.check_writable()?;
        let record = library.install(scanned, python.as_ref(), record.clone(), |record, previous| {
            record.consent = skillcell_library::Consent { packages: added.to_vec(), ..previous.consent.clone() };
            // The files are the same, and a model's objections to them are not in this scan.
            record.verdict = record.verdict.max(previous.verdict);
        })?;
        let (source, digest, verdict, forced) =
            (record.origin.to_string(), record.digest.clone(), record.verdict, record.is_forced());
        let event = AuditEvent::Install {
            source,
            digest,
            verdict,
            forced,
            accepted: Vec::new(),
            granted: record.consent.granted(),
        };
        Ok(self.0.audit.record(name, event).map(|()| record)?)
    }
}

/// A registry that cannot be reached, or that turns the user away, must not cost a skill the packages that it has.
pub(crate) fn check_nothing_is_lost(old: &Record, new: &Record) -> Result<()> {
    let lost = [Language::Python, Language::JavaScript].into_iter().find_map(|language| {
        let (old, new) = (old.dependencies.of(language), new.dependencies.of(language));
        // A package that is no longer wanted is no loss, and has no entry among those left out.
        let is_loss = |why: &&String| old.installed.iter().any(|(name, _)| new.is_incomplete || why.starts_with(name));
        new.left_out.iter().rfind(is_loss).filter(|_| new.installed.is_empty())
    });
    let lost_in_sandbox = !old.python.wheels.is_empty() && new.python.wheels.is_empty() && new.python.is_incomplete;
    lost.or(new.python.left_out.last().filter(|_| lost_in_sandbox)).map_or(Ok(()), |why| {
        Err(Error::Packages(format!("{} was not changed, since it would lose its packages: {why}", new.name)))
    })
}

/// Fails unless each of the `required` packages was set up, or only waits for a grant.
fn check_has(new: &Record, required: &[PackageRequest]) -> Result<()> {
    let (python, npm) = (&new.dependencies.native_python, &new.dependencies.npm);
    let mut causes = python
        .left_out
        .iter()
        .chain(&npm.left_out)
        .chain(new.python.left_out.iter().filter(|_| python.digest.is_none()));
    let is_fatal = |why: &&String| {
        let is_about = |request: &PackageRequest| {
            why.strip_prefix(request.name().1)
                .is_some_and(|rest| rest.starts_with([':', '@', '=', '<', '>', '[', '~', '!']))
        };
        let waits_for_grant = why.contains(": it needs ");
        (why.starts_with("all packages") && !required.is_empty()) || (required.iter().any(is_about) && !waits_for_grant)
    };
    causes
        .find(is_fatal)
        .map_or(Ok(()), |why| Err(Error::Packages(format!("the packages of {} were not changed: {why}", new.name))))
}
