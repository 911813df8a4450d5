//! Turns two surveys of the workspace into effects.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use skillcell_policy::Effect;

use crate::survey::{Kind, Survey, TreeEntry};

/// Waits until a write would get a later time than any in the survey, since file times move in steps.
pub(crate) fn let_the_clock_pass(survey: &Survey) {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let waits = survey.0.iter().filter_map(|entry| {
        let (seconds, nanoseconds) = entry.stamp.changed;
        let changed = Duration::new(seconds.try_into().ok()?, nanoseconds.try_into().ok()?);
        // The kernel's tick is 10 ms at most. Of the file systems with no fractions, FAT has the longest step.
        let step = Duration::from_millis(if nanoseconds == 0 { 2020 } else { 20 });
        step.checked_sub(now.checked_sub(changed)?)
    });
    thread::sleep(waits.max().unwrap_or_default());
}

/// Deletes come first, each before that of its folder; then each new folder before what is in it.
pub(crate) fn between(before: &Survey, after: &Survey) -> Vec<Effect> {
    let (old, new) = (by_path(before), by_path(after));
    let is_folder = |entry: &TreeEntry| entry.kind == Kind::Folder;
    let is_out_of_sight = |entry: &TreeEntry, survey: &HashMap<&OsStr, &TreeEntry>| {
        entry.path.ancestors().find_map(|path| survey.get(path.as_os_str())).is_some_and(|found| found.is_unlisted)
    };
    let mut gone: Vec<_> = (before.0.iter())
        .filter(|was| match new.get(was.path.as_os_str()) {
            Some(is) => is_folder(is) != is_folder(was),
            None => !is_out_of_sight(was, &new),
        })
        .collect();
    let mut made: Vec<_> = (after.0.iter())
        .filter(|is| match old.get(is.path.as_os_str()) {
            Some(was) => is.kind != was.kind || (!is_folder(is) && is.stamp != was.stamp),
            None => !is_out_of_sight(is, &old),
        })
        .collect();
    gone.sort_unstable_by(|a, b| b.path.as_os_str().cmp(a.path.as_os_str()));
    made.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    let deletes = gone.into_iter().map(|entry| Effect::Delete { path: entry.path.clone() });
    let writes = made.into_iter().map(|entry| match entry.kind {
        Kind::Folder => Effect::CreateFolder { path: entry.path.clone() },
        _ => Effect::Write { path: entry.path.clone() },
    });
    deletes.chain(writes).collect()
}

fn by_path(survey: &Survey) -> HashMap<&OsStr, &TreeEntry> {
    survey.0.iter().map(|entry| (entry.path.as_os_str(), entry)).collect()
}
