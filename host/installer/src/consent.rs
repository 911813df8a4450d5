//! The rule for consent: when an install needs the user's yes, and what that yes grants.

use std::collections::BTreeSet;

use skillcell_broker::Outlook;
use skillcell_format::{Language, NetRule, PathRule, Permissions, ProgramName};
use skillcell_library::{Connection, Consent, Home, Pin, Record};
use skillcell_scanner::{Report, Verdict};

use crate::native::{native_wheels, running};
use crate::{Candidate, Difference, Error, Inspected, Installer, NativeRequest, Result};

/// How the user started an install.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    /// The rules to grant.
    pub rules: Rules<'a>,
    /// Whether they accept unseen, which leaves out wildcard hosts, hosts that are part of a finding, and paths outside the workspace.
    pub yes: bool,
    /// Whether they accept the native programs that are shown, and the packages for those.
    pub allow_native: bool,
    /// The native programs that they typed, which add to any other rules.
    pub programs: &'a [ProgramName],
    /// The variables that they typed.
    pub variables: &'a [(String, String)],
    /// Whether they want the skill in spite of a block.
    pub force: bool,
    /// Who shows them the skill, and asks them.
    pub presenter: &'a dyn Presenter,
}

/// The rules to grant.
#[derive(Clone, Copy)]
pub enum Rules<'a> {
    /// Those that the skill asks for.
    Asked,
    /// Those on the command line, which replace all others and need no yes.
    Typed(&'a Permissions),
    /// Those in a lockfile, which anyone may have written.
    Locked(&'a Pin),
}

/// Shows an install to the user. It decides nothing.
pub trait Presenter {
    /// Shows the verdict, and what the skill would be granted.
    fn show(&self, inspected: &Inspected, rules: Rules);

    /// Shows what would be fetched: the Python runtime if it `needs_python`, and packages that are not scanned.
    fn show_downloads(&self, needs_python: bool, python: &[String], npm: &[String]);

    /// Shows whether the skill will work, if all that it asks for is accepted.
    fn show_outlook(&self, outlook: &Outlook);

    /// Shows the native programs that it would be granted.
    fn show_native(&self, request: &NativeRequest);

    /// Asks for a yes. Returns `None` if there is nobody to ask.
    fn confirm(&self, question: &str) -> Option<bool>;
}

/// The rules that the user accepted, and how.
pub(crate) enum Acceptance {
    /// They read the rules at a prompt and said yes.
    Shown(Permissions),
    Unseen(Permissions),
    Typed(Permissions),
}

impl Terms<'_> {
    /// The skill's entry in the lockfile, which names the exact packages to fetch.
    pub(crate) fn pin(&self) -> Option<&Pin> {
        if let Rules::Locked(pin) = self.rules { Some(pin) } else { None }
    }

    /// Gets the yes for what has to be fetched before a skill's functions can be read.
    pub(crate) fn accept_downloads(&self, installer: Installer, candidate: &Candidate) -> Result<()> {
        let (catalog, record) = (&installer.0.catalog, &candidate.record);
        let are_accepted = catalog.skill(&record.name).is_ok_and(|old| {
            old.owner() == record.owner()
                && catalog.check_record(&old).is_ok()
                && record.python.requirements.iter().all(|package| old.python.requirements.contains(package))
                && record.dependencies.npm.wanted.iter().all(|package| old.dependencies.npm.wanted.contains(package))
        });
        match self.show_downloads(installer, candidate, are_accepted) && !self.yes {
            true => self.confirm("Fetch that, so that its tools can be read?", record, "installed"),
            false => Ok(()),
        }
    }

    /// Shows the skill, and gets a yes if it is warned of, asks for anything new, or fetches anything.
    pub(crate) fn accept(&self, installer: Installer, inspected: &Inspected) -> Result<Acceptance> {
        let Inspected { candidate: candidate @ Candidate { record, .. }, difference } = inspected;
        self.presenter.show(inspected, self.rules);
        let (widens, is_update) = (difference.as_ref().is_some_and(Difference::widens), difference.is_some());
        // A remote server gets only the URL that the user typed.
        let is_new_request = !is_update && record.asks_for_anything() && !record.is_remote_server();
        let (accepted, needs_yes) = match self.rules {
            Rules::Asked => (inspected.undecided(), is_new_request),
            Rules::Typed(typed) => (typed, false),
            Rules::Locked(Pin { granted, .. }) => (granted, is_new_request || !granted.is_empty()),
        };
        let downloads = !candidate.is_provisioned && self.show_downloads(installer, candidate, is_update);
        self.presenter.show_outlook(&installer.0.outlook_with(record, &self.programs_on_offer(record)));
        let accepted = Permissions { run: Vec::new(), ..accepted.clone() };
        let asks = (downloads || needs_yes || widens || (!is_update && record.verdict == Verdict::Warn)) && !self.yes;
        if asks {
            let verb = if is_update { "updated" } else { "installed" };
            self.confirm(&format!("Install {}?", record.name), record, verb)?;
        }
        Ok(match self.rules {
            Rules::Typed(_) => Acceptance::Typed(accepted),
            _ if asks => Acceptance::Shown(accepted),
            _ => Acceptance::Unseen(accepted),
        })
    }

    /// Returns whether anything is fetched that the user has not accepted before.
    fn show_downloads(&self, Installer(broker): Installer, candidate: &Candidate, are_accepted: bool) -> bool {
        let Record { python, dependencies, .. } = &candidate.record;
        let (python, npm): (Vec<_>, Vec<_>) = match self.pin() {
            Some(pin @ Pin { wheels, npm, .. }) => (
                wheels
                    .iter()
                    .map(|wheel| format!("{}=={}", wheel.name, wheel.version))
                    .chain(native_wheels(pin))
                    .collect::<BTreeSet<_>>()
                    .into_iter()
                    .collect(),
                npm.iter().map(|package| format!("{}@{}", package.name, package.version)).collect(),
            ),
            None => (python.requirements.iter().map(ToString::to_string).collect(), dependencies.npm.wanted.clone()),
        };
        let needs_python =
            candidate.plan.languages().contains(&Language::Python) && !broker.engine.has(Language::Python);
        self.presenter.show_downloads(needs_python, &python, &npm);
        needs_python || (python.len() + npm.len() > 0 && (!are_accepted || self.pin().is_some()))
    }

    fn confirm(&self, question: &str, record: &Record, verb: &'static str) -> Result<()> {
        let is_yes = self.presenter.confirm(question).ok_or_else(|| Error::NobodyToAsk(record.name.clone(), verb))?;
        is_yes.then_some(()).ok_or_else(|| Error::Declined(record.name.clone(), verb))
    }
}

impl Acceptance {
    /// What a skill that asks for `declared` is given.
    pub(crate) fn consent(&self, home: &Home, declared: &Permissions, report: &Report) -> Result<Consent> {
        let exact =
            |rules: &[NetRule]| rules.iter().filter(|rule| !rule.host().is_wildcard()).cloned().collect::<Vec<_>>();
        let inside = |rules: &[PathRule]| rules.iter().filter(|rule| rule.is_in_workspace()).cloned().collect();
        let mut consent = Consent::default();
        let accepted = match self {
            Self::Typed(rules) => {
                consent.add(&home.without_links(rules, None)?);
                return Ok(consent);
            }
            Self::Shown(rules) => {
                consent.name(exact(&rules.net).iter().map(NetRule::host).cloned());
                rules.clone()
            }
            Self::Unseen(rules) => Permissions {
                read: inside(&rules.read),
                write: inside(&rules.write),
                net: exact(&rules.net).into_iter().filter(|rule| !report.suspects(rule.host())).collect(),
                run: Vec::new(),
            },
        };
        // A lockfile can hold rules that were typed on another machine.
        Ok(Consent { approved: accepted.shared_with(declared), added: accepted.without(declared), ..consent })
    }
}

/// Keeps what the user gave an earlier version from the same source.
pub(crate) fn carry_over(record: &mut Record, previous: &Record) {
    let wanted = record.manifest.permissions.with(&running(record.wanted_programs()));
    let (consent, before) = (&mut record.consent, &previous.consent);
    consent.approved = consent.approved.with(&before.approved.shared_with(&wanted));
    consent.added = consent.added.with(&before.added);
    // Another definition could send the token elsewhere, or do more with it.
    consent.connection = before.connection.clone().filter(|_| record.connector == previous.connector);
    let still_there =
        |tool: &String| record.connector.as_ref().is_some_and(|definition| definition.tools.contains_key(tool));
    let earlier =
        before.connection.clone().or(before.earlier_connection.clone()).filter(|_| consent.connection.is_none());
    consent.earlier_connection = earlier.map(|earlier| Connection {
        disabled: earlier.disabled.iter().filter(|tool| still_there(tool)).cloned().collect(),
        trusts_searches: false,
        ..earlier
    });
    consent.always = before.always.clone();
    consent.name(before.named_hosts.clone());
}

/// Takes back each host that is now part of a finding, unless the user has named it or said yes to it at a prompt.
pub(crate) fn withdraw_suspects(Consent { approved, named_hosts, .. }: &mut Consent, report: &Report) {
    approved.net.retain(|rule| !report.suspects(rule.host()) || named_hosts.contains(rule.host()));
}
