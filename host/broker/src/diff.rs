//! What a write or a move will do to a file's content, for the person who is asked.

use std::path::Path;
use std::time::Duration;

use sha2::{Digest, Sha256};
use similar::TextDiff;
use skillcell_format::text;
use skillcell_library::durable;
use skillcell_policy::Effect;

const MAX_COMPARED_BYTES: u64 = 8 << 20;

/// `draft` holds what a write will leave.
pub(crate) fn of(effect: &Effect, draft: Option<&Path>) -> Option<String> {
    match effect {
        Effect::Write { path } => between(path, draft?),
        Effect::Move { from, .. } if from.is_dir() => Some(contents(from)),
        Effect::Move { from, to } => between(to, from),
        _ => None,
    }
}

/// A digest of all that is concerned: the diff, the files as they are and will be, and a request's body.
pub(crate) fn fingerprint(effect: &Effect, draft: Option<&Path>, diff: Option<&str>, body: &[u8]) -> String {
    let mut digest = Sha256::new().chain_update(diff.unwrap_or_default()).chain_update(body);
    let files = effect.paths().into_iter().filter(|_| matches!(effect, Effect::Write { .. } | Effect::Move { .. }));
    for path in files.chain(draft).filter(|path| path.symlink_metadata().is_ok_and(|found| found.is_file())) {
        let length = std::fs::File::open(path).and_then(|mut file| std::io::copy(&mut file, &mut digest));
        digest.update(length.unwrap_or(u64::MAX).to_le_bytes());
    }
    hex::encode(digest.finalize())
}

/// Each file in a folder, as if it were new.
fn contents(folder: &Path) -> String {
    let (mut shown, mut ahead) = (String::new(), vec![folder.to_owned()]);
    while let Some(path) = ahead.pop() {
        if shown.len() as u64 > MAX_COMPARED_BYTES {
            return shown + "It holds more than can be shown.";
        }
        if path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            ahead.extend(durable::names(&path).unwrap_or_default().iter().rev().map(|name| path.join(name)));
        } else {
            let content = between(Path::new(""), &path).unwrap_or_default();
            shown += &format!("+++ {:?}\n{}\n", path.strip_prefix(folder).unwrap_or(&path), content.trim_end());
        }
    }
    shown
}

fn between(path: &Path, new: &Path) -> Option<String> {
    let size = |path: &Path| path.symlink_metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
    let read = |path: &Path, size: u64| {
        let bytes = (size <= MAX_COMPARED_BYTES).then(|| std::fs::read(path).ok())??;
        (!text::is_binary(&bytes)).then_some(bytes)
    };
    let (old_size, new_size) = (size(path), size(new)?);
    let contents = old_size.map_or(Some(Vec::new()), |size| read(path, size)).zip(read(new, new_size));
    Some(match (contents, old_size) {
        (Some((old, new)), _) if old != new => {
            let (old, new) = (text::decode_or_escape(&old), text::decode_or_escape(&new));
            if old == new {
                return Some("The text stays the same, and its encoding changes.".to_owned());
            }
            // Past the deadline the diff is still right, only not the shortest.
            TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&old, &new).unified_diff().to_string()
        }
        (Some(_), Some(_)) => "The content stays the same.".to_owned(),
        (Some(_), None) => "It is a new, empty file.".to_owned(),
        (None, None) => format!("It is a new file of {new_size} bytes, which has no diff."),
        (None, Some(old_size)) => {
            format!("{new_size} bytes replace {old_size}. One is binary or very long, so there is no diff.")
        }
    })
}
