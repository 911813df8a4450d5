//! Finds out whether a file system takes `Notes` and `NOTES` for one name, as those of macOS and Windows do.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

/// The same text for the spellings that such a file system may take for one name. Some keep `ß` and `ss` apart, so only
/// the disk can show that two names with the same text are one.
pub fn fold_case(name: &OsStr) -> String {
    let name = name.to_string_lossy();
    name.nfd().flat_map(char::to_lowercase).flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

/// Whether the two have the same letters, each as its plain capital or small letter. On macOS, a letter with its accent
/// also equals the letter followed by the accent.
pub fn differ_only_in_case(first: &OsStr, second: &OsStr) -> bool {
    let cases = |name: &OsStr| {
        let name = name.to_string_lossy();
        let name: String = if cfg!(target_vendor = "apple") { name.nfd().collect() } else { name.into() };
        (name.chars().flat_map(char::to_lowercase).collect::<String>(), name.to_uppercase())
    };
    cases(first) == cases(second)
}

/// Whether the names in `folder` ignore their letter case. Nothing is written: the first name that has a letter is
/// looked up in the other case. If the folder has no such name, the folders above it on the same device are tried.
pub fn ignores_case(folder: &Path) -> bool {
    let device = |path: &Path| path.metadata().ok().map(|found| found.dev());
    let mut existing = folder.ancestors().skip_while(|path| !path.is_dir()).peekable();
    let own_device = existing.peek().and_then(|path| device(path));
    existing.take_while(|path| device(path) == own_device).find_map(try_a_name).unwrap_or(false)
}

/// `None` if the folder has no name that can show it.
fn try_a_name(folder: &Path) -> Option<bool> {
    let names = || fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let swap = |byte: &u8| if byte.is_ascii_alphabetic() { byte ^ 0x20 } else { *byte };
    names().find_map(|name| {
        let swapped = OsString::from_vec(name.as_bytes().iter().map(swap).collect());
        match swapped != name && folder.join(&swapped).symlink_metadata().is_ok() {
            // A folder that tells the two spellings apart may have both.
            true => Some(names().all(|other| other != swapped)),
            // A name that has just been removed shows nothing.
            false => (swapped != name && folder.join(name).symlink_metadata().is_ok()).then_some(false),
        }
    })
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    #[test]
    fn case_and_the_form_of_an_accent_fold_away_but_the_accent_does_not() {
        let fold = |name: &str| super::fold_case(name.as_ref());
        assert_eq!(fold("CAFÉ ΟΔΟΣ.txt"), fold("cafe\u{301} οδος.TXT"));
        assert_eq!(fold("STRAẞE"), fold("straße"));
        assert_ne!(fold("café"), fold("cafe"));
    }

    #[test]
    fn names_that_some_disk_keeps_apart_differ_in_more_than_case() {
        let is_same = |first: &str, second: &str| super::differ_only_in_case(first.as_ref(), second.as_ref());
        assert!(is_same("Été.TXT", "éTÉ.txt"));
        assert!(!is_same("sık", "sik") && !is_same("maße", "masse") && !is_same("\u{212a}", "k"));
    }

    #[test]
    fn folder_with_a_name_in_both_cases_does_not_ignore_case() {
        let scratch = crate::ScratchFolder::new(&std::env::temp_dir(), "skillcell-case-").unwrap();
        ["a", "A"].iter().for_each(|name| std::fs::write(scratch.path().join(name), "").unwrap());
        assert!(!super::ignores_case(scratch.path()));
    }
}
