//! The rule for consent to native programs. Only the user's own word grants one: never `--yes`, and never a lockfile.

use skillcell_format::{Language, Permissions, ProgramName};
use skillcell_library::{Consent, Pin, Record, SkillKind};

use crate::{Candidate, Rules, Terms};

/// The native programs that an install shows the user.
#[derive(Debug)]
pub struct NativeRequest<'a> {
    /// The programs that it is not granted yet.
    pub programs: &'a [ProgramName],
    /// The packages that would be fetched for the machine's Python, if that is among them.
    pub packages: &'a [String],
}

impl Terms<'_> {
    /// The programs that the skill would have if the user accepted them all.
    pub(crate) fn programs_on_offer(&self, record: &Record) -> Vec<ProgramName> {
        let locked = self.pin().map(|pin| pin.granted.run.clone());
        running(locked.unwrap_or_else(|| record.wanted_programs())).with(&running(self.programs.to_vec())).run
    }

    /// The programs and the variables that this install adds, and all the programs that the skill will then have.
    pub(crate) fn programs_and_variables(
        &self,
        candidate: &Candidate,
        previous: Option<&Record>,
    ) -> (Consent, Vec<ProgramName>) {
        let mut more = self.accept_programs(candidate, previous);
        more.variables =
            previous.iter().flat_map(|old| old.consent.variables.clone()).chain(self.variables.to_vec()).collect();
        let kept = previous
            .filter(|_| !matches!(self.rules, Rules::Typed(_)))
            .map(|old| old.consent.clone())
            .unwrap_or_default();
        let held = kept.approved.shared_with(&running(candidate.record.wanted_programs())).with(&kept.added);
        let programs = more.granted().with(&held).run;
        (more, programs)
    }

    /// Shows the programs that are new, and returns a consent with those that the user accepts.
    /// `previous` is the version that this one replaces, and what it asked for has been decided.
    fn accept_programs(&self, Candidate { record, .. }: &Candidate, previous: Option<&Record>) -> Consent {
        let previous = previous.filter(|_| !matches!(self.rules, Rules::Typed(_)));
        let decided = previous.map(|old| match self.allow_native || self.pin().is_some() {
            true => old.consent.granted().run,
            false => [old.wanted_programs(), old.consent.granted().run].concat(),
        });
        let typed = running(self.programs.to_vec());
        let new =
            running(self.programs_on_offer(record)).without(&typed).without(&running(decided.unwrap_or_default()));
        let has_python = new.run.contains(&ProgramName::of(Language::Python));
        let pinned = self.pin().map(native_wheels).filter(|wheels| !wheels.is_empty());
        let packages = pinned.as_ref().unwrap_or(&record.dependencies.native_python.wanted);
        // The install of a server has said what it fetches, and its own package is scanned.
        let is_server = matches!(record.kind(), SkillKind::Server(..));
        let packages = if has_python && !is_server { &packages[..] } else { &[] };
        let is_accepted = !new.is_empty() && {
            self.presenter.show_native(&NativeRequest { programs: &new.run, packages });
            self.allow_native
                || (!self.yes && self.presenter.confirm(&format!("Let {} start them?", record.name)) == Some(true))
        };
        let (accepted, wanted) =
            (if is_accepted { new } else { Permissions::default() }, running(record.wanted_programs()));
        // A lockfile can hold a program that was typed on another machine.
        Consent {
            approved: accepted.shared_with(&wanted),
            added: accepted.without(&wanted).with(&typed),
            ..Consent::default()
        }
    }
}

pub(crate) fn running(run: Vec<ProgramName>) -> Permissions {
    Permissions { run, ..Permissions::default() }
}

/// The packages that a lockfile pins for the machine's Python.
pub(crate) fn native_wheels(pin: &Pin) -> Vec<String> {
    pin.native_wheels.iter().map(|wheel| format!("{}=={}", wheel.name, wheel.version)).collect()
}
