//! Finds the members that `-FS` must keep, because their files may exist although they cannot be read.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::options::{Options, relative};
use crate::walk::Walk;

/// Whether the command line covers a file for this member that cannot be read, or whose presence cannot be known.
pub fn is_unseen(options: &Options, walk: &Walk, member: &str) -> bool {
    options.admits(member) && sources(options, walk, Path::new(member)).iter().any(|path| is_denied(path))
}

/// The paths from which the command line would make this member.
fn sources(options: &Options, walk: &Walk, member: &Path) -> Vec<PathBuf> {
    let names = options.names.iter();
    if options.junks_paths {
        let folders = walk.found.iter().filter(|found| options.recurses && found.metadata.is_dir());
        let named = names.map(PathBuf::from).filter(|path| path.ends_with(member));
        return named.chain(folders.map(|folder| folder.path.join(member))).collect();
    }
    let source = |name: &String| match member.strip_prefix(relative(name)).ok()? {
        rest if rest == "" => Some(name.into()),
        rest => options.recurses.then(|| Path::new(name).join(rest)),
    };
    names.filter_map(source).collect()
}

fn is_denied(path: &Path) -> bool {
    // To a reader, the host says that a hidden path is missing, but it denies a change openly. Renaming a path to
    // itself changes nothing.
    let tried = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => fs::rename(path, path),
        opened => opened.map(drop),
    };
    tried.is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
}
