//! Decides where a new link may lead. The user's own tools follow links, and must not be led to a file that the skill
//! could not have reached.

use std::path::{Component, Path, PathBuf};

use skillcell_engine::{NODE_MODULES, VENV};
use skillcell_policy::{Gate, Grant};

use crate::git::Files;
use crate::programs::SYSTEM_FOLDERS;

/// The kernel follows no more links than this in one path.
const MOST_LINKS: usize = 40;

/// `after` are the files as they would be after all of the changes, so that two new links cannot do what one may not.
pub(super) fn is_harmless(grant: &Grant, after: &dyn Files, path: &Path, target: &Path) -> bool {
    // After a name, `..` leads to wherever that name is linked.
    let mut rest = target.components().skip_while(|part| matches!(part, Component::ParentDir | Component::CurDir));
    if rest.any(|part| part == Component::ParentDir) || grant.gates().leads_to_closed(path) {
        return false;
    }
    let is_allowed = |place: PathBuf| {
        let is_program = SYSTEM_FOLDERS.iter().chain(&[VENV, NODE_MODULES]).any(|folder| place.starts_with(folder));
        (is_program || grant.readable().iter().any(|root| place.starts_with(root)))
            && grant.gates().on(&place).is_none_or(|(gate, _)| gate < Gate::ReadOnly)
            && !grant.gates().leads_to_closed(&place)
    };
    let written = path.parent().unwrap_or(path).join(target);
    follow(&written, &|_| None, &mut 0).is_some_and(is_allowed)
        && follow(&written, &|place| after.find(place)?.read_link().ok(), &mut 0).is_some_and(is_allowed)
}

/// The place that an absolute path names. `target_of` reads a link, and `followed` counts the links so far.
fn follow(path: &Path, target_of: &dyn Fn(&Path) -> Option<PathBuf>, followed: &mut usize) -> Option<PathBuf> {
    let mut place = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            _ = place.pop()
        } else {
            place.push(part)
        }
        if let Some(target) = target_of(&place) {
            *followed = Some(*followed + 1).filter(|count| *count <= MOST_LINKS)?;
            place = follow(&place.parent()?.join(target), target_of, followed)?;
        }
    }
    Some(place)
}
