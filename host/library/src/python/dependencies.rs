//! Follows packages' dependencies. Left to itself, pip would follow a URL in a wheel's metadata, and build
//! what it finds there natively. So it is always told `--no-deps`, and is handed each dependency once that is parsed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use skillcell_format::{Package, text};

use super::requirements::{Known, normalised};
use super::wheels::{DOWNLOAD, FOLDER, Named, open};
use super::{Pip, Requirement};
use crate::{Error, durable};

/// Each round goes a level deeper.
const MAX_ROUNDS: usize = 16;
const MAX_FOLLOWED: usize = 1000;

/// Downloads requirements and all that they depend on. Returns the dependencies that were not followed, and why.
pub(super) fn download(
    pip: Pip,
    requirements: &[&Requirement],
    known: &Known,
    empty: &Path,
) -> Result<BTreeSet<String>, Error> {
    let (folder, arguments) = (empty.join(FOLDER), DOWNLOAD.split_whitespace().collect::<Vec<_>>());
    let mut wanted: BTreeSet<_> = requirements.iter().copied().cloned().collect();
    let mut declared = BTreeMap::new();
    for _ in 0..MAX_ROUNDS {
        // A new bound may rule out a version that was fetched before.
        durable::remove(&folder)?;
        pip.run(empty, &arguments, &wanted.iter().map(|requirement| format!("{requirement}\n")).collect::<String>())?;
        let (before, mut refused) = (wanted.len(), BTreeSet::new());
        for file in durable::names(&folder)? {
            let name = Named::of(&file).name;
            let extras: BTreeSet<_> =
                wanted.iter().filter(|wanted| wanted.name == name).flat_map(Requirement::extras).collect();
            let lines = declared
                .entry(file)
                .or_insert_with_key(|file| open(&folder, file, known).map(|(_, files)| of(&files)).unwrap_or_default());
            for line in lines.iter().filter_map(|line| with_extras(line, &extras)) {
                match Requirement::try_from(line) {
                    Ok(dependency) => wanted.insert(dependency),
                    Err(why) => refused.insert(format!("for {name}, {why}")),
                };
            }
        }
        if wanted.len() == before {
            return Ok(refused);
        } else if wanted.len() > MAX_FOLLOWED {
            break;
        }
    }
    Err(Error::Python("it has too many dependencies".to_owned()))
}

/// A wheel's dependencies, as it writes them.
pub(super) fn of(wheel: &Package) -> Vec<String> {
    let metadata = wheel
        .files()
        .find(|(path, _)| {
            path.split_once('/').is_some_and(|(top, name)| top.ends_with(".dist-info") && name == "METADATA")
        })
        .map(|(_, bytes)| text::decode_lossy(bytes))
        .unwrap_or_default();
    let headers = metadata.lines().take_while(|line| !line.is_empty());
    headers.filter_map(|line| line.strip_prefix("Requires-Dist:")).map(str::to_owned).collect()
}

/// The line with its conditions on extras settled, or nothing if it is only for extras that nobody wants.
fn with_extras(line: &str, extras: &BTreeSet<String>) -> Option<String> {
    static CONDITION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"\bextra *== *["']([^"']*)["']"#).expect("it is valid"));
    let is_wanted = |condition: &Captures| extras.contains(&normalised(&condition[1]));
    if CONDITION.is_match(line) && !CONDITION.captures_iter(line).any(|condition| is_wanted(&condition)) {
        return None;
    }
    // Markers have no words for true and false.
    let settled =
        |condition: &Captures| if is_wanted(condition) { "python_version >= '3'" } else { "python_version < '3'" };
    Some(CONDITION.replace_all(line, settled).into_owned())
}
