//! Notices a write that puts a placeholder where the secret was. A model is shown only placeholders, so one that
//! writes back what it read would otherwise destroy the value.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::Arc;

use memchr::memmem;

use crate::Redactor;

const PREFIX: &[u8] = b"skillcell-";
const SUFFIX: &[u8] = b"-placeholder";
/// More than the bytes of any placeholder.
const OVERLAP: usize = 256;

/// Whether `content` has any secret's placeholder.
pub fn has_placeholder(content: impl Read) -> io::Result<bool> {
    Ok(!count(content, &Arc::default())?.is_empty())
}

/// The name of a secret that the new content has less often than the old, and whose placeholder it has more often.
/// `old` and `new` open the contents.
pub fn displaced_secret<Old: Read, New: Read>(
    redactor: &Arc<Redactor>,
    old: impl Fn() -> io::Result<Old>,
    new: impl Fn() -> io::Result<New>,
) -> io::Result<Option<String>> {
    let as_it_is = Arc::default();
    let written = count(new()?, &as_it_is)?;
    let earlier = count(old()?, &as_it_is)?;
    // Once content is redacted, it has one more placeholder for each value.
    let (redacted_old, redacted_new) = (count(old()?, redactor)?, count(new()?, redactor)?);
    let is_displaced = |name: &&String| {
        let of = |counts: &BTreeMap<String, usize>| counts.get(*name).copied().unwrap_or(0);
        of(&written) > of(&earlier) && of(&redacted_new) + of(&earlier) < of(&redacted_old) + of(&written)
    };
    Ok(written.keys().find(is_displaced).cloned())
}

/// How often each secret's placeholder occurs in `content` after `redactor` has passed over it.
fn count(mut content: impl Read, redactor: &Arc<Redactor>) -> io::Result<BTreeMap<String, usize>> {
    let (mut counts, mut text, mut redacting) = (BTreeMap::new(), Vec::<u8>::new(), redactor.stream());
    let mut scan = |more: Vec<u8>| {
        text.extend(more);
        let mut done = text.len().saturating_sub(OVERLAP);
        for start in memmem::find_iter(&text, PREFIX).map(|at| at + PREFIX.len()) {
            let name = text[start..].iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_');
            let name: String = name.take(OVERLAP / 2).map(|&byte| char::from(byte)).collect();
            if text[start + name.len()..].starts_with(SUFFIX) {
                done = done.max(start + name.len());
                *counts.entry(name).or_default() += 1;
            }
        }
        text.drain(..done);
    };
    loop {
        let mut chunk = Vec::new();
        if content.by_ref().take(1 << 20).read_to_end(&mut chunk)? == 0 {
            break;
        }
        // Without its zero bytes, a token in UTF-16 reads like one in ASCII.
        if memchr::memchr(0, &chunk).is_some() {
            chunk.retain(|&byte| byte != 0);
        }
        scan(redacting.push(&chunk));
    }
    scan(redacting.finish());
    Ok(counts)
}
