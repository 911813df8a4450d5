//! An install, in the order that its types enforce: scan a copy, inspect it, accept it, provision it, store it.

use std::path::Path;

use skillcell_broker::{Broker, Outlook};
use skillcell_format::connector::Definition;
use skillcell_format::tree::{CopyOptions, Taken};
use skillcell_format::{MANIFEST_FILE, Skill, SkillName, sha256};
use skillcell_journal::AuditEvent;
use skillcell_library::{Accepted, Consent, Fetched, Packed, Pin, Placement, Record, SkillKind};
use skillcell_policy::Gates;
use skillcell_scanner::{Finding, Objection, Scanned, Verdict};
use tracing::instrument;

use crate::consent::{Acceptance, carry_over, withdraw_suspects};
use crate::packages::check_nothing_is_lost;
use crate::plan::Plan;
use crate::{Candidate, Difference, Error, Inspected, InstallOptions, Installer, Result, Terms};

impl Installer<'_> {
    /// Copies the skill in one of a source's folders, and scans the copy.
    pub fn prepare(self, fetched: &Fetched, folder: &str) -> Result<Candidate> {
        self.prepare_as(fetched, folder, InstallOptions::default())
    }

    /// The same, for a skill that is wanted under another name, in a project, or as a lockfile has it.
    #[instrument(name = "scan", skip(self, fetched, options))]
    pub fn prepare_as(self, fetched: &Fetched, folder: &str, options: InstallOptions) -> Result<Candidate> {
        // A lockfile can pin the skill's folder alone, with nothing from around it.
        let alone =
            options.digest.and_then(|digest| fetched.tree.package(folder).ok().filter(|it| it.digest() == digest));
        let Taken { package, notes } = match alone {
            Some(package) => Taken { package, notes: Vec::new() },
            None => self.take(fetched, folder)?,
        };
        let mut skill = Skill::read(&package).map_err(|error| error.within(folder))?;
        let other_name = options.name.filter(|&name| *name != skill.name);
        let published_as = other_name.map(|name| std::mem::replace(&mut skill.name, name.clone()));
        if self.0.catalog.is_reserved(&skill.name) {
            return Err(Error::Reserved(skill.name));
        }
        if self.0.catalog.library.bundled_consent(&skill.name)?.is_some() {
            return Err(Error::NamesConnector(skill.name));
        }
        let component_digest = skill.tool_file().and_then(|path| package.file(path)).map(sha256);
        let scanned = self.less_accepted(skillcell_scanner::scan(package))?;
        let declares_permissions = skill.manifest.is_some();
        let mut record = Record {
            name: skill.name,
            published_as,
            description: skill.description,
            is_user_only: false,
            placement: Placement::default(),
            origin: fetched.origin.clone(),
            folder: folder.to_owned(),
            digest: scanned.package().digest(),
            verdict: scanned.report().verdict,
            manifest: skill.manifest.unwrap_or_else(|| scanned.report().proposal.clone()),
            component_digest,
            tools: Vec::new(),
            connector: skill.connector.map(Definition::without_examples),
            scripts: Vec::new(),
            python: Default::default(),
            dependencies: Default::default(),
            server: Default::default(),
            consent: Consent::default(),
        };
        let previous = self.previous(&record);
        record.placement = options.place.of(&record, previous.as_ref())?;
        let added = previous.map(|previous| previous.consent.packages).unwrap_or_default();
        let plan = Plan::new(scanned.package(), &added, self.0.engine.interpreters, &mut record);
        Ok(Candidate { declares_permissions, notes, ..Candidate::new(scanned, record, plan) })
    }

    /// A skill's files, as they would be installed.
    pub fn take(self, fetched: &Fetched, folder: &str) -> Result<Taken> {
        Ok(fetched
            .tree
            .take(folder, &CopyOptions { is_gated: &|path| self.0.gates.hides(path), leaves_environments: true })?)
    }

    /// Whether a candidate will work, if all that it asks for is accepted.
    pub fn outlook(self, Candidate { record, .. }: &Candidate) -> Outlook {
        self.0.outlook_with(record, &record.wanted_programs())
    }

    /// How a candidate differs from the installed version. Nothing is fetched or run, so its tools are not compared.
    pub fn preview(self, mut candidate: Candidate) -> Inspected {
        let previous = self.previous(&candidate.record);
        candidate.record.tools = previous.iter().flat_map(|old| old.tools.clone()).collect();
        Inspected { difference: previous.map(|old| self.difference(&old, &candidate)), candidate }
    }

    pub(crate) fn difference(self, old: &Record, Candidate { record, scanned, .. }: &Candidate) -> Difference {
        let files =
            self.0.catalog.library.package(old).ok().map(|files| skillcell_scanner::scan_with_tools(files, &old.tools));
        Difference::between(old, files, record, scanned, &self.0.limits)
    }

    /// Adds what a model holds against a candidate. Returns how many of its quotations are not in the package.
    pub fn add_objections(self, candidate: &mut Candidate, objections: Vec<Objection>) -> Result<usize> {
        let (unfounded, accepted) = (candidate.scanned.add_objections(objections), Accepted::in_home(&self.0.home)?);
        candidate.scanned.accept(|id| accepted.has(id));
        let report = candidate.scanned.report();
        candidate.record.verdict = report.verdict;
        if !candidate.declares_permissions {
            candidate.record.manifest.permissions.net.retain(|rule| !report.suspects(rule.host()));
        }
        Ok(unfounded)
    }

    /// The installed version that `record` would replace. Nothing in a record that was edited counts.
    pub(crate) fn previous(self, record: &Record) -> Option<Record> {
        let library = &self.0.catalog.library;
        library.replaced_by(record).ok()?.filter(|previous| library.is_sealed(&previous.name))
    }

    /// Inspects a candidate, gets the user's yes if it needs one, and stores it. Also returns whether that was an update.
    #[instrument(name = "install", skip_all, fields(skill = %candidate.record.name))]
    pub async fn install(self, mut candidate: Candidate, terms: Terms<'_>) -> Result<(Record, bool)> {
        if let SkillKind::Server(..) = candidate.record.kind() {
            return Box::pin(self.install_server(candidate, terms)).await;
        }
        self.refuse_if_pinned(&candidate.record)?;
        if let Some(Pin { added_packages, .. }) = terms.pin() {
            candidate.plan = Plan::new(
                candidate.scanned.package(),
                added_packages,
                self.0.engine.interpreters,
                &mut candidate.record,
            );
        }
        // Functions can be read only with their runtime and their packages, so those come first.
        if let SkillKind::Functions(_) = candidate.record.kind() {
            self.refuse_if_blocked(&candidate, terms.force)?;
            terms.accept_downloads(self, &candidate)?;
        }
        let inspected = self.inspect(candidate, terms.force, terms.pin()).await?;
        let acceptance = terms.accept(self, &inspected)?;
        let Inspected { mut candidate, difference } = inspected;
        // Only the packages themselves tell whether they need a native interpreter.
        self.provision(&mut candidate, terms.pin()).await?;
        let previous = self.previous(&candidate.record);
        let unpinned = previous.as_ref().filter(|_| terms.pin().is_none());
        unpinned.map_or(Ok(()), |old| check_nothing_is_lost(old, &candidate.record))?;
        let (more, programs) = terms.programs_and_variables(&candidate, previous.as_ref());
        self.provision_native(&mut candidate, &programs, terms.pin())?;
        unpinned.map_or(Ok(()), |old| check_nothing_is_lost(old, &candidate.record))?;
        Ok((self.store(candidate, &acceptance, more)?, difference.is_some()))
    }

    pub(crate) fn refuse_if_pinned(self, record: &Record) -> Result<()> {
        match self.previous(record).is_some_and(|old| old.placement.is_pinned && old.digest != record.digest) {
            true => Err(Error::Pinned(record.name.clone())),
            false => Ok(()),
        }
    }

    /// Refuses a blocked skill unless `force`. Then reads its tools with nothing granted, and scans those too.
    pub(crate) async fn inspect(self, mut candidate: Candidate, force: bool, pin: Option<&Pin>) -> Result<Inspected> {
        self.refuse_if_blocked(&candidate, force)?;
        if let SkillKind::Functions(_) = candidate.record.kind() {
            self.provision(&mut candidate, pin).await?;
            // The import that then fails would not say why.
            candidate.record.python.left_out.iter().for_each(|why| tracing::info!("left out: {why:.400}"));
        }
        let (library, record) = (&self.0.catalog.library, &candidate.record);
        // Nothing in a record that was edited counts as accepted.
        let previous = library.replaced_by(record)?.filter(|previous| library.is_sealed(&previous.name));
        if let Some(tools) = self.0.list_tools(record, candidate.scanned.package(), candidate.python.as_ref()).await? {
            if let Some(name) = record.manifest.tools.keys().find(|&name| tools.iter().all(|tool| tool.name != *name)) {
                let exporter = record.manifest.functions.as_deref().unwrap_or("the component");
                let cause = format!("[tools.{name}] names a tool that {exporter} does not have");
                return Err(skillcell_format::Error::file(MANIFEST_FILE, cause).into());
            }
            candidate.scanned = self.less_accepted(candidate.scanned.with_tools(&tools))?;
            (candidate.record.verdict, candidate.record.tools) = (candidate.scanned.report().verdict, tools);
            self.refuse_if_blocked(&candidate, force)?;
        }
        let difference = previous.map(|old| self.difference(&old, &candidate));
        Ok(Inspected { candidate, difference })
    }

    pub(crate) fn less_accepted(self, mut scanned: Scanned) -> Result<Scanned> {
        let accepted = Accepted::in_home(&self.0.home)?;
        scanned.accept(|id| accepted.has(id));
        Ok(scanned)
    }

    pub(crate) fn refuse_if_blocked(self, Candidate { record, scanned, .. }: &Candidate, force: bool) -> Result<()> {
        if record.verdict != Verdict::Block || force {
            return Ok(());
        }
        let (source, rules) = (record.origin.to_string(), rules_of(scanned, Finding::matters));
        self.0.audit.record(&record.name, AuditEvent::Blocked { source, digest: record.digest.clone(), rules })?;
        Err(Error::Blocked(record.name.clone(), scanned.report().findings.clone()))
    }

    /// `more` holds the native programs and the variables that the user gave it.
    pub(crate) fn store(self, candidate: Candidate, acceptance: &Acceptance, more: Consent) -> Result<Record> {
        let Candidate { scanned, mut record, python, environments: _leases, .. } = candidate;
        let consent = acceptance.consent(&self.0.home, &record.manifest.permissions, scanned.report())?;
        let (approved, added) = (consent.approved.with(&more.approved), consent.added.with(&more.added));
        record.consent =
            Consent { approved, added, variables: more.variables, packages: record.consent.packages, ..consent };
        self.0.audit.check_writable()?;
        let record = self.0.catalog.library.install(&scanned, python.as_ref(), record, |record, previous| {
            if !matches!(acceptance, Acceptance::Typed(_)) {
                carry_over(record, previous);
            }
            if matches!(acceptance, Acceptance::Unseen(_)) {
                withdraw_suspects(&mut record.consent, scanned.report());
            }
        })?;
        let event = AuditEvent::Install {
            source: record.origin.to_string(),
            digest: record.digest.clone(),
            verdict: record.verdict,
            forced: record.is_forced(),
            accepted: rules_of(&scanned, |finding| finding.accepted),
            granted: record.consent.granted(),
        };
        Ok(self.0.audit.record(&record.name, event).map(|()| record)?)
    }

    /// Removes a skill, with its grant, its secrets and its store.
    pub fn remove(self, name: &SkillName) -> Result<()> {
        let Broker { catalog, audit, vault, .. } = self.0;
        if catalog.bundled(name).is_some() {
            return Err(Error::Bundled(name.clone()));
        }
        audit.check_writable()?;
        let record = catalog.skill(name).ok();
        record.iter().try_for_each(|record| vault.remove(record, None).map(drop))?;
        record
            .filter(Record::is_bundled)
            .map_or_else(|| catalog.library.remove(name), |added| catalog.library.remove_bundled(&added))?;
        Ok(audit.record(name, AuditEvent::Remove)?)
    }

    /// Packs the skill in a folder or an archive, less what the gates hide.
    pub fn pack(self, source: &Path) -> Result<Packed> {
        // Lifting a gate lets the user's own skills read a file. It is no consent to publish it.
        let defaults = Gates::new(&[], &self.0.home.config);
        Ok(Packed::new(source, |path| self.0.gates.hides(path) || defaults.hides(path))?)
    }
}

fn rules_of(scanned: &Scanned, is_wanted: fn(&Finding) -> bool) -> Vec<String> {
    let findings = scanned.report().findings.iter().filter(|finding| is_wanted(finding));
    findings.map(|finding| finding.rule.to_owned()).collect()
}
