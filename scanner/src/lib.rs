//! Reports what an agent skill does, without running any of it.
//!
//! Each file yields [`Behaviour`]s. Rules combine them into [`Finding`]s, and the worst finding is the
//! [`Verdict`].

mod component;
mod proposal;
mod report;
mod rules;
mod text;

pub use report::{Behaviour, Finding, Kind, Report, Verdict};
use skillcell_format::Package;

/// A package together with its report. Only [`scan`] makes one, so nothing unscanned can be stored.
#[derive(Debug)]
pub struct Scanned {
    package: Package,
    report: Report,
}

impl Scanned {
    /// The files that were scanned.
    pub fn package(&self) -> &Package {
        &self.package
    }

    /// What was found in them.
    pub fn report(&self) -> &Report {
        &self.report
    }
}

/// Scans every file of a package.
pub fn scan(package: Package) -> Scanned {
    let mut behaviours = Vec::new();
    for (path, bytes) in package.files() {
        if bytes.starts_with(b"\0asm") {
            behaviours.extend(component::behaviours(path, bytes));
        } else if !skillcell_format::text::is_binary(bytes) {
            behaviours.extend(text::behaviours(path, &skillcell_format::text::decode_lossy(bytes)));
        }
    }
    let findings = rules::apply(&behaviours);
    let verdict = findings.iter().map(|finding| finding.verdict).max().unwrap_or(Verdict::Ok);
    let proposal = proposal::propose(&package, &behaviours);
    Scanned { package, report: Report { verdict, findings, behaviours, proposal } }
}
