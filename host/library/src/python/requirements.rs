//! A requirement on a Python package, and the files that declare them.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use skillcell_format::text;

/// A name, with any extras, versions and markers. It cannot hold a URL, a path or an option.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Requirement {
    pub(super) name: String,
    rest: String,
}

impl TryFrom<String> for Requirement {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        static FORM: LazyLock<Regex> = LazyLock::new(|| {
            let (version, word) =
                (r"(?:[<>]=?|[=!~]=) *[0-9][0-9a-z.*+!]*", r#"(?:[a-z_]+|[<>]=?|[=!~]=|[()]|"[\w. ]*"|'[\w. ]*')"#);
            let form = format!(
                r"(?i-u)\A([a-z0-9](?:[\w.-]*[a-z0-9])?) *(\[[\w, -]*\])? *\(?((?:{version} *,? *)*)\)? *(;(?: *{word})+)?\z"
            );
            Regex::new(&form).expect("it is valid")
        });
        // pip takes anything that ends like an archive for a path.
        let is_file = |text: &str| {
            [".whl", ".zip", ".gz", ".tgz", ".tar", ".bz2", ".tbz", ".xz", ".txz", ".lz", ".tlz", ".lzma"]
                .iter()
                .any(|ending| text.to_ascii_lowercase().trim_end_matches([' ', ',']).ends_with(ending))
        };
        let parts = FORM
            .captures(written.trim())
            .filter(|parts| !is_file(&parts[1]) && !parts[3].split([',', ' ']).any(is_file))
            .ok_or_else(|| format!("`{:.80}`: only names and versions are followed", written.trim()))?;
        let part = |index| parts.get(index).map_or("", |part| part.as_str());
        Ok(Self {
            name: normalised(part(1)),
            rest: [part(2), part(3)].concat().replace(' ', "").trim_end_matches(',').to_owned() + part(4),
        })
    }
}

impl Requirement {
    /// The package's name, as an index compares it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether its marker, if it has one, holds in the sandbox.
    pub(super) fn applies(&self) -> bool {
        self.rest.split_once(';').is_none_or(|(_, marker)| super::marker::holds(marker, ""))
    }

    pub(super) fn extras(&self) -> impl Iterator<Item = &str> {
        self.rest.strip_prefix('[').and_then(|rest| rest.split(']').next()).unwrap_or_default().split(',')
    }

    /// Each of its conditions, such as `>=1.0`.
    pub(super) fn versions(&self) -> impl Iterator<Item = &str> {
        let versions = self.rest.split(';').next().and_then(|rest| rest.rsplit(']').next());
        versions.unwrap_or_default().split(',').filter(|version| !version.is_empty())
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name, self.rest)
    }
}

impl From<Requirement> for String {
    fn from(requirement: Requirement) -> Self {
        requirement.to_string()
    }
}

/// A package's name as an index compares it.
pub(super) fn normalised(name: &str) -> String {
    name.split(['-', '_', '.']).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("-").to_ascii_lowercase()
}

/// What a file declares, if it is a `requirements.txt`, a `pyproject.toml` or a script. An error is a line that is not followed.
pub(super) fn declared_in(path: &str, bytes: &[u8], is_script: bool) -> Vec<Result<Requirement, String>> {
    let declared = match path.rsplit('/').next().unwrap_or(path) {
        "requirements.txt" => Ok(listed(&text::decode_lossy(bytes))),
        "pyproject.toml" => in_toml(&text::decode_lossy(bytes), &["project", "dependencies"]),
        _ if is_script => in_toml(&inline_metadata(&text::decode_lossy(bytes)), &["dependencies"]),
        _ => Ok(Vec::new()),
    };
    declared.map_or_else(|error| vec![Err(error)], |lines| lines.into_iter().map(Requirement::try_from).collect())
}

/// The lines of a `requirements.txt`, without comments and hashes.
fn listed(text: &str) -> Vec<String> {
    let text = text.replace("\\\n", " ").replace(['\t', '\u{a0}'], " ");
    let lines = text.lines().filter_map(|line| {
        format!(" {line}").split(" #").next()?.split(" --hash").next().map(|line| line.trim().to_owned())
    });
    lines.filter(|line| !line.is_empty()).collect()
}

/// The TOML in a script's `# /// script` block.
fn inline_metadata(script: &str) -> String {
    let block = script
        .lines()
        .map(str::trim_end)
        .skip_while(|line| *line != "# /// script")
        .skip(1)
        .take_while(|line| *line != "# ///");
    block.map_while(|line| line.strip_prefix('#')).collect::<Vec<_>>().join("\n")
}

fn in_toml(text: &str, keys: &[&str]) -> Result<Vec<String>, String> {
    let root: toml::Value = toml::from_str(text)
        .map_err(|error| format!("the list of dependencies is not valid TOML: {}", error.message()))?;
    let list = keys.iter().try_fold(&root, |value, key| value.get(key)).and_then(toml::Value::as_array);
    Ok(list.into_iter().flatten().filter_map(|item| item.as_str().map(str::to_owned)).collect())
}
