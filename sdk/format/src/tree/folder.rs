//! Lists a folder without following its links.

use std::fs;
use std::path::Path;

use super::{MAX_DEPTH, Node, Tree, is_litter};
use crate::Error;

pub(super) fn list(root: &Path, skip: &mut dyn FnMut(&str) -> bool) -> Result<Tree, Error> {
    let mut tree = Tree::new(root.file_name().unwrap_or_default().to_string_lossy());
    list_into(&mut tree, root, "", skip)?;
    Ok(tree)
}

fn list_into(tree: &mut Tree, folder: &Path, prefix: &str, skip: &mut dyn FnMut(&str) -> bool) -> Result<(), Error> {
    let fail = |error: std::io::Error| Error::file(folder.display(), error);
    for entry in fs::read_dir(folder).map_err(fail)? {
        let entry = entry.map_err(fail)?;
        let name = entry.file_name();
        let name = name.to_string_lossy();
        if is_litter(&name) {
            continue;
        }
        let path = format!("{prefix}{name}");
        if skip(&path) {
            continue;
        }
        let kind = entry.file_type().map_err(fail)?;
        let node = if kind.is_symlink() {
            Node::Link(fs::read_link(entry.path()).map_err(fail)?.to_string_lossy().into_owned())
        } else if kind.is_file() {
            Node::OnDisk(entry.path())
        } else if !kind.is_dir() {
            Node::Refused("a pipe, socket or device cannot be part of a package".to_owned())
        } else if path.split('/').count() > 2 * MAX_DEPTH {
            Node::Refused(format!("nested more than {MAX_DEPTH} deep"))
        } else {
            list_into(tree, &entry.path(), &format!("{path}/"), skip)?;
            continue;
        };
        tree.insert(&path, node)?;
    }
    Ok(())
}
