//! Shows an install to the user at the terminal. `install`, `update` and `sync` all end here.

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use indicatif::ProgressBar;
use skillcell_broker::{Broker, Outlook, Prospect};
use skillcell_format::{Permissions, ProgramName};
use skillcell_installer::{Candidate, Difference, Error, Inspected, Installer, NativeRequest, Presenter, Rules, Terms};
use skillcell_library::{Fetched, Origin, Record, Source};
use skillcell_scanner::{Finding, Verdict};

use super::second_opinion::OpinionFlags;
use crate::describe::{self, section};
use crate::terminal::{self, one_line};

const MAX_DIFF_LINES: usize = 400;

#[derive(Args, Clone, Default)]
pub struct ConsentFlags {
    /// Accept warnings, runtimes, packages and the permissions shown, but no native program, wildcard host, host in a finding or path outside the workspace
    #[arg(long, short)]
    pub yes: bool,
    /// Accept the native programs and the native packages that are shown; they stay confined to the skill's grant
    #[arg(long)]
    pub allow_native: bool,
    /// Install in spite of a block; this is recorded
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub opinion: OpinionFlags,
    /// The native programs that the user typed.
    #[arg(skip)]
    pub programs: Vec<ProgramName>,
    /// The variables that the user typed.
    #[arg(skip)]
    pub variables: Vec<(String, String)>,
}

pub fn fetch(source: &Source) -> Result<Fetched> {
    if let Origin::Path { path } = &source.origin
        && let Some(path) = skillcell_clients::taken_over_copy(path)
    {
        let fetched = Source { origin: Origin::Path { path }, ..source.clone() }.fetch()?;
        return Ok(Fetched { origin: source.origin.clone(), ..fetched });
    }
    if !matches!(source.origin, Origin::Git { .. } | Origin::Oci { .. }) {
        return Ok(source.fetch()?);
    }
    note!("fetching {}", source.origin);
    let spinner = ProgressBar::new_spinner();
    spinner.enable_steady_tick(Duration::from_millis(100));
    Ok(source.fetch()?)
}

/// Says which skill this is, and how its files differ from its folder's.
pub fn introduce(fetched: &Fetched, candidate: &Candidate) {
    let record = candidate.record();
    if let Origin::Server { package, .. } = &record.origin {
        return note!(
            "\n{}: the MCP server in {package}. It is scanned, and then started with nothing granted to read its tools.",
            record.name
        );
    }
    note!("\n{}: {}", record.name, one_line(&record.description, 200));
    if let Origin::Oci { publisher: Some(publisher), .. } = &record.origin {
        note!("Signed by {}; an update must be too.", publisher.fingerprint());
    }
    for submodule in fetched.submodules.iter().filter(|path| std::path::Path::new(path).starts_with(&record.folder)) {
        note!("  The submodule {} is left out.", one_line(submodule, 200));
    }
    describe::notes(candidate.notes()).for_each(|line| note!("  {line}"));
    let parts: Vec<_> = fetched.tree.untaken_parts(&record.folder).into_iter().collect();
    if !parts.is_empty() {
        note!("  These parts of its plugin are not taken: {}.", parts.join(", "));
    }
}

/// Shows all that an install would, and changes nothing.
pub fn preview(broker: &Broker, fetched: &Fetched, candidate: Candidate) {
    introduce(fetched, &candidate);
    Terminal { most_diff_lines: usize::MAX }.show(&Installer(broker).preview(candidate), Rules::Asked);
}

impl ConsentFlags {
    pub fn terms<'a>(&'a self, rules: Rules<'a>) -> Terms<'a> {
        let &Self { yes, force, allow_native, ref programs, ref variables, .. } = self;
        Terms {
            rules,
            yes,
            force,
            allow_native,
            programs,
            variables,
            presenter: &Terminal { most_diff_lines: MAX_DIFF_LINES },
        }
    }

    pub async fn install(
        &self,
        broker: &Broker,
        fetched: &Fetched,
        mut candidate: Candidate,
        rules: Rules<'_>,
    ) -> Result<()> {
        let is_stub = candidate.package().file("SKILL.md").is_some_and(skillcell_clients::is_stub);
        ensure!(
            !is_stub,
            "{} in {} is only a stub that `skillcell link` wrote",
            candidate.record().name,
            fetched.origin
        );
        introduce(fetched, &candidate);
        self.opinion.review(broker, &mut candidate, !self.yes).await?;
        let (name, digest) = (candidate.record().name.clone(), candidate.record().digest.clone());
        let (terms, before) = (self.terms(rules), broker.catalog.skill(&name).ok());
        let (record, is_update) = Installer(broker).install(candidate, terms).await.inspect_err(|error| {
            if let Error::Blocked(_, findings) = error {
                show_verdict(Verdict::Block, findings);
                if broker.catalog.skill(&name).is_ok_and(|installed| installed.digest == digest) {
                    note!("These very files are installed already. To remove them: skillcell remove {name}");
                }
            }
        })?;
        describe::scripts(broker, &record).iter().for_each(|part| note!("{part}"));
        if record.connector.is_some() && record.consent.connection.is_none() {
            note!("It has no tools until it is set up: skillcell connector add {}", record.name);
        }
        let wanted = if let Rules::Locked(pin) = rules { &pin.granted } else { &record.manifest.permissions };
        let granted = record.consent.granted();
        // What may be written may be read.
        let withheld = wanted.without(&Permissions { read: [&granted.read[..], &granted.write].concat(), ..granted });
        let withheld = Permissions { run: Vec::new(), ..withheld };
        if !withheld.is_empty() {
            note!("{}", section("Not granted:", &describe::permissions(&withheld), ""));
            note!(
                "  to allow more: skillcell grant {} --allow-read PATH, --allow-write PATH or --allow-net RULE",
                record.name
            );
        }
        let outlook = broker.outlook(&record);
        if outlook.prospect != Prospect::Works || !outlook.programs.is_empty() {
            note!("As installed, it {}.", one_line(&outlook.to_string(), usize::MAX));
        }
        super::link::refresh_stubs(broker, Some(&record.name));
        let forced = if record.is_forced() { ", forced past a block" } else { "" };
        // What is new in a server is known only once it has been fetched and started.
        let is_same = |old: Record| {
            (&old.digest, &old.tools, &old.origin, &old.consent, &old.dependencies)
                == (&record.digest, &record.tools, &record.origin, &record.consent, &record.dependencies)
        };
        if matches!(record.origin, Origin::Server { .. }) && before.is_some_and(is_same) {
            say!("{name} is up to date");
            return Ok(());
        }
        let verb = if is_update { "updated" } else { "installed" };
        say!("{verb} {} (sha256 {:.12}){forced}", record.name, record.digest);
        Ok(())
    }
}

struct Terminal {
    most_diff_lines: usize,
}

impl Presenter for Terminal {
    fn show(&self, inspected: &Inspected, rules: Rules) {
        let candidate = inspected.candidate();
        show_verdict(candidate.record().verdict, &candidate.report().findings);
        inspected.difference().map_or_else(
            || show_request(candidate),
            |it| show_difference(candidate.record(), it, self.most_diff_lines),
        );
        let hosts = describe::hosts(candidate.report(), &inspected.undecided().net);
        if !hosts.is_empty() {
            note!("{}", section("What each host is sent, as far as its files show:", &hosts, ""));
        }
        let (heading, rules) = match rules {
            Rules::Asked => return,
            Rules::Typed(typed) => ("Your --allow flags replace its permissions with:", typed),
            Rules::Locked(pin) => ("The lockfile would let it:", &pin.granted),
        };
        note!("{}", section(heading, &describe::permissions(rules), "do nothing outside its sandbox"));
    }

    fn show_downloads(&self, needs_python: bool, python: &[String], npm: &[String]) {
        if needs_python {
            note!(
                "Python will be set up, once: pip fetches componentize-py, pinned by hash, which builds the runtime."
            );
        }
        for (fetcher, packages) in [("pip will fetch these", python), ("Skillcell will fetch these npm", npm)] {
            if !packages.is_empty() {
                let packages = one_line(&packages.join(", "), usize::MAX);
                note!("{fetcher} packages, which are sandboxed but not scanned: {packages}");
            }
        }
    }

    fn show_outlook(&self, outlook: &Outlook) {
        note!("It {}.", one_line(&outlook.to_string(), usize::MAX));
    }

    fn show_native(&self, NativeRequest { programs, packages }: &NativeRequest) {
        let programs: Vec<_> = programs.iter().map(ProgramName::as_str).collect();
        note!("It needs these native programs, which would be confined to its grant: {}", programs.join(", "));
        if !packages.is_empty() {
            let packages = one_line(&packages.join(", "), usize::MAX);
            note!("  uv would fetch these packages for python3, which are confined but not scanned: {packages}");
        }
    }

    fn confirm(&self, question: &str) -> Option<bool> {
        terminal::can_ask().then(|| terminal::confirm(question))
    }
}

pub fn show_verdict(verdict: Verdict, findings: &[Finding]) {
    note!("Verdict: {verdict}");
    findings
        .iter()
        .filter(|finding| finding.verdict != Verdict::Ok)
        .for_each(|finding| note!("  {}", describe::finding(finding)));
}

fn show_request(candidate: &Candidate) {
    let record = candidate.record();
    if !record.tools.is_empty() {
        note!("Tools: {}", record.tools.iter().map(|tool| tool.name.as_str()).collect::<Vec<_>>().join(", "));
    }
    match &record.origin {
        Origin::Remote { url } => {
            return note!("Each call sends its arguments to {url}, and counts as a change there.");
        }
        Origin::Server { .. } => return note!("It gets only the files, hosts and programs that you grant it."),
        _ => {}
    }
    let mut asked = describe::manifest(&record.manifest);
    asked.extend(record.connector.as_ref().map(|definition| {
        format!("connect to {}, once you run `skillcell connector add {}`", definition.base_url, record.name)
    }));
    match (candidate.declares_permissions(), asked.is_empty()) {
        (true, _) => note!("{}", section("It asks to:", &asked, "do nothing outside its sandbox")),
        (false, true) => note!("It declares no permissions, and its files show no need for any."),
        (false, false) => note!("{}", section("It declares no permissions. From its files, it needs to:", &asked, "")),
    }
}

fn show_difference(record: &Record, difference: &Difference, most_diff_lines: usize) {
    let Difference { files, instructions, behaviours, descriptions, permissions, new_rules, earlier_tools } =
        difference;
    note!("It replaces the installed version.");
    for (heading, changes) in
        [("Files:", files), ("Behaviours:", behaviours), ("Descriptions:", descriptions), ("Permissions:", permissions)]
    {
        note!("{}", section(heading, &describe::changes(changes), "no change"));
    }
    // The bar keeps the skill's words from passing for ours.
    let quoted = |(path, diff): (&String, &String)| {
        [format!("The text of {path}:")]
            .into_iter()
            .chain(diff.lines().map(|line| format!("  | {line}")))
            .collect::<Vec<_>>()
    };
    let lines: Vec<_> = instructions.iter().flat_map(quoted).collect();
    lines.iter().take(most_diff_lines).for_each(|line| note!("{line}"));
    if lines.len() > most_diff_lines {
        note!(
            "The diff has {} more lines; to see them: skillcell update {} --dry-run",
            lines.len() - most_diff_lines,
            record.name
        );
    }
    let is_reworded = |name: &String| descriptions.added.contains(name) || descriptions.changed.contains(name);
    for tool in record.tools.iter().filter(|tool| is_reworded(&tool.name)) {
        if let Some(earlier) = earlier_tools.iter().find(|earlier| earlier.name == tool.name) {
            note!("The tool {} said: {}", tool.name, one_line(&earlier.description, usize::MAX));
            note!("  with the arguments {}", earlier.input_schema["properties"]);
        }
        note!("The tool {} now says: {}", tool.name, one_line(&tool.description, usize::MAX));
        note!("  with the arguments {}", tool.input_schema["properties"]);
    }
    if is_reworded(&Difference::OWN_DESCRIPTION.to_owned()) {
        note!("The skill now says: {}", record.description);
    }
    if !new_rules.is_empty() {
        note!("{}", section("It now also asks to:", &describe::permissions(new_rules), ""));
    }
}
