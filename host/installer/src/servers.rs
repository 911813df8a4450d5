//! Installs an MCP server. Its code has to be fetched before it can be scanned, and run before its tools are known.

use skillcell_broker::Listing;
use skillcell_format::{ProgramName, Skill};
use skillcell_library::server::{self, ServerCode};
use skillcell_library::{Credentials, Pin, Record, SkillKind};

use crate::plan::Plan;
use crate::{Candidate, Error, Inspected, Installer, Result, Terms};

impl Installer<'_> {
    /// Nothing of the server runs before its interpreter is granted and its code has passed the scanner.
    pub(crate) async fn install_server(self, mut candidate: Candidate, terms: Terms<'_>) -> Result<(Record, bool)> {
        let SkillKind::Server(request, _) = candidate.record.kind() else {
            unreachable!("the caller has seen its kind")
        };
        let (request, name, previous) =
            (request.clone(), candidate.record.name.clone(), self.previous(&candidate.record));
        let (interpreter, (more, programs)) =
            (ProgramName::of(request.language()), terms.programs_and_variables(&candidate, previous.as_ref()));
        if !programs.contains(&interpreter) {
            return Err(Error::NeedsInterpreter(name, interpreter));
        }
        self.provision(&mut candidate, terms.pin()).await?;
        self.provision_native(&mut candidate, &programs, terms.pin())?;
        let packages = candidate.record.dependencies.of(request.language());
        let is_there = packages.installed.iter().any(|(own, _)| own == request.name().1);
        let root = self.0.catalog.library.environment_folder(packages).filter(|_| is_there);
        let root =
            root.ok_or_else(|| Error::Packages(format!("{name} was not installed: {}", packages.left_out.join("; "))))?;
        let code = ServerCode::find(&request, &root)?;
        candidate.record.server.program = code.program.clone();
        self.rescan(&mut candidate, "", Some(&code), terms.force)?;

        let listing = self.0.list_server(&candidate.record, more.variables.clone().into_iter().collect()).await?;
        let inspected = self.pin_tools(candidate, listing, Some(&code), previous, terms)?;
        let (acceptance, is_update) = (terms.accept(self, &inspected)?, inspected.difference.is_some());
        Ok((self.store(inspected.candidate, &acceptance, more)?, is_update))
    }

    /// Reads, scans and shows the tools of a draft of a remote server, and stores it with its credentials. Also returns whether
    /// that was an update.
    pub async fn install_remote_server(
        self,
        draft: &Record,
        credentials: &Credentials,
        terms: Terms<'_>,
    ) -> Result<(Record, bool)> {
        let catalog = &self.0.catalog;
        if catalog.is_reserved(&draft.name) {
            return Err(Error::Reserved(draft.name.clone()));
        }
        if catalog.library.bundled_consent(&draft.name)?.is_some() {
            return Err(Error::NamesConnector(draft.name.clone()));
        }
        catalog.library.replaced_by(draft)?;
        let (previous, listing) = (self.previous(draft), self.0.list_remote_server(draft, credentials).await?);
        let mut record = Record { server: Default::default(), ..draft.clone() };
        record.placement = previous.as_ref().map(|old| old.placement.clone()).unwrap_or_default();
        let scanned = skillcell_scanner::scan(server::package(&record, "", None)?);
        let plan = Plan::new(scanned.package(), &[], self.0.engine.interpreters, &mut record);
        let inspected = self.pin_tools(Candidate::new(scanned, record, plan), listing, None, previous, terms)?;
        let (acceptance, is_update) = (terms.accept(self, &inspected)?, inspected.difference.is_some());
        let record = Record {
            consent: draft.consent.clone(),
            ..self.store(inspected.candidate, &acceptance, Default::default())?
        };
        Ok((self.0.connectors().add(&record, credentials).map(|()| record)?, is_update))
    }

    /// Makes the listed tools the candidate's, and scans them.
    fn pin_tools(
        self,
        mut candidate: Candidate,
        Listing { instructions, mut tools }: Listing,
        code: Option<&ServerCode>,
        previous: Option<Record>,
        terms: Terms,
    ) -> Result<Inspected> {
        // A server can list other tools once it is granted something, or has been called. Those are up for acceptance too.
        if let Some(old) = previous.as_ref().filter(|old| old.dependencies == candidate.record.dependencies) {
            let is_known =
                |name: &String, among: &[_]| among.iter().any(|tool: &skillcell_format::ToolSpec| tool.name == *name);
            tools.retain(|tool| !is_known(&tool.name, &old.server.changed_tools));
            tools.extend(old.server.changed_tools.clone());
            let unlisted: Vec<_> =
                old.tools.iter().filter(|tool| code.is_some() && !is_known(&tool.name, &tools)).cloned().collect();
            tools.extend(unlisted);
        }
        tools.sort_by(|first, second| first.name.cmp(&second.name));
        candidate.record.tools = tools;
        self.rescan(&mut candidate, &instructions, code, terms.force)?;
        self.refuse_if_pinned(&candidate.record)?;
        if let Some(Pin { name, sha256, .. }) = terms.pin().filter(|pin| pin.sha256 != candidate.record.digest) {
            let found = &candidate.record.digest;
            return Err(Error::Packages(format!(
                "{name} was not installed: it has sha256 {found:.12}, and the lockfile wants {sha256:.12}"
            )));
        }
        Ok(Inspected { difference: previous.map(|old| self.difference(&old, &candidate)), candidate })
    }

    fn rescan(
        self,
        candidate: &mut Candidate,
        instructions: &str,
        code: Option<&ServerCode>,
        force: bool,
    ) -> Result<()> {
        let (record, package) = (&candidate.record, server::package(&candidate.record, instructions, code)?);
        let (description, digest) = (Skill::read(&package)?.description, package.digest());
        candidate.scanned = self.less_accepted(skillcell_scanner::scan_with_tools(package, &record.tools))?;
        let record = &mut candidate.record;
        (record.description, record.digest, record.verdict) = (description, digest, candidate.scanned.report().verdict);
        self.refuse_if_blocked(candidate, force)
    }
}
