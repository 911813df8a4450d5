//! Finds the packages that the install lines in a text name.

use std::sync::LazyLock;

use regex::Regex;

use crate::mentions::compile;
use crate::{InstallLine, Registry};

/// How much of a line is read before or after an installer's name. One line can hold any number of those.
pub(crate) const MOST_LINE_BYTES: usize = 1000;

static INSTALLS: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?-u:\b)(?:pip3?|pipx|uv|npm|pnpm|yarn|bun) (?:(?:pip|tool|global|-g) )?(?:install|i|add) (?:\\\n|[^\n`;&|#()])*",
    )
});
/// The packages that `uv run` and `uvx` are told to bring.
static BROUGHT: LazyLock<Regex> = LazyLock::new(|| compile(r#"--with[ =]["']?([A-Za-z][A-Za-z0-9_.,=<>\[\]-]*)"#));
/// What stands for a package in an example.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?i-u)\A(?:@?(?:my|your|some|example|the|scope)[-_/]|(?:packages?|pkg|name|library|foo|bar|pip|uv|npm)(?:[-_]?name|[0-9]*)(?:[@=<>]|\z))",
    )
});

/// A package that an install line names.
pub(crate) struct Installed {
    registry: Registry,
    package: String,
    /// Whether it is for the whole machine.
    pub is_global: bool,
    /// False in a comment or a message, where the words that follow a package are only prose.
    pub is_command: bool,
    /// Whether nothing stands before the installer on its line.
    pub starts_line: bool,
}

impl Installed {
    pub fn into_package(self) -> (Registry, String) {
        (self.registry, self.package)
    }
}

pub(crate) fn installed_in(text: &str) -> impl Iterator<Item = Installed> {
    let line_before = |at: usize| {
        let before = &text[text.ceil_char_boundary(at.saturating_sub(MOST_LINE_BYTES))..at];
        before.rsplit('\n').next().unwrap_or_default().trim()
    };
    let installed = INSTALLS.find_iter(text).flat_map(move |found| {
        let is_redirection = |word: &str| word.trim_start_matches(['1', '2']).starts_with('>');
        let words =
            found.as_str().split_whitespace().filter(|word| *word != "\\").take_while(|word| !is_redirection(word));
        let words: Vec<_> = words
            .map(|word| word.trim_end_matches([',', '.']).trim_end_matches("\\n\"").trim_matches(['"', '\'']))
            .collect();
        let before = line_before(found.start());
        let (is_command, starts_line) = (leads_to_command(before), before.is_empty() || before.ends_with(" -m"));
        InstallLine::parse(&words).into_iter().flat_map(move |InstallLine { registry, is_global, packages, .. }| {
            let installed = move |package: &str| Installed {
                registry,
                package: package.to_owned(),
                is_global,
                is_command,
                starts_line,
            };
            packages.into_iter().map(installed)
        })
    });
    let brought =
        text.contains("uv").then(|| BROUGHT.captures_iter(text)).into_iter().flatten().filter_map(|found| found.get(1));
    let brought = brought.flat_map(|names| names.as_str().split(',')).map(|package| Installed {
        registry: Registry::Pypi,
        package: package.to_owned(),
        is_global: true,
        is_command: true,
        starts_line: false,
    });
    installed.chain(brought).filter(|Installed { package, .. }| {
        package.starts_with(|c: char| c.is_ascii_alphabetic() || c == '@') && !PLACEHOLDER.is_match(package)
    })
}

/// Whether a command's name comes next, after this start of a line.
fn leads_to_command(before: &str) -> bool {
    let is_quoted = ['"', '\''].into_iter().any(|quote| before.matches(quote).count() % 2 == 1);
    let is_lead = |word: &str| {
        matches!(word, "$" | "!" | "%" | "-m" | "do" | "else" | "sudo" | "then")
            || word.contains(['=', '/'])
            || word.starts_with("python")
    };
    let words = before.rsplit([';', '&', '|']).next().unwrap_or_default();
    !is_quoted && !before.contains('#') && !before.starts_with("//") && words.split_whitespace().all(is_lead)
}
