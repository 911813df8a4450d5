//! Lists a folder, leaving out what the guest may not see.

use std::collections::BTreeSet;
use std::path::Path;

use cap_fs_ext::DirExt;
use skillcell_policy::Sight;
use wasmtime_wasi::p2::FsResult;
use wasmtime_wasi::p2::bindings::filesystem::types::{DescriptorType, DirectoryEntry, ErrorCode};

use super::handle::Slot;
use super::metadata::kind;
use super::resolve::{Found, Intent};
use super::{Files, Zone};

/// Entries are read as they are asked for, so a huge folder takes no memory.
pub(super) struct Listing {
    pub(super) entries: Box<dyn Iterator<Item = FsResult<DirectoryEntry>> + Send>,
    _slot: Slot,
}

impl Files {
    pub(super) fn list(&self, path: &Path) -> FsResult<Listing> {
        let place = self.resolve(path, ".", true, Intent::Read)?;
        let slot = Slot::take(&self.watch)?;
        let (grant, hook) = (self.watch.grant.clone(), self.watch.hook.clone());
        let mounts: BTreeSet<String> = self
            .mounts
            .iter()
            .filter_map(|(mount, _)| Some(mount.strip_prefix(&place.path).ok()?.iter().next()?.to_str()?.to_owned()))
            .collect();
        match (&place.found, place.zone) {
            (Found::Entry(_), Zone::Host) => {
                self.watch.hook.reading_private_data();
                self.watch.hook.looked_at(&place.path);
            }
            // The listing is not the whole truth, and the caller should know why.
            (Found::Passage, _) if place.folder().is_ok() => {
                grant.check_read(&place.path).unwrap_or_else(|denial| self.watch.hook.denied(denial))
            }
            _ => {}
        }

        let entries = place.folder().ok().map(|folder| folder.open_dir_nofollow(".")?.entries()).transpose()?;
        let mounted =
            mounts.clone().into_iter().map(|name| Ok(DirectoryEntry { type_: DescriptorType::Directory, name }));
        let staged = self.stage.lock().names_in(&place.path);
        let drafts = staged.clone().into_iter().filter(|(_, is_there)| *is_there);
        let drafts = drafts.map(|(name, _)| Ok(DirectoryEntry { type_: DescriptorType::RegularFile, name }));
        // Asking every gate about every entry would be most of the work of walking a tree.
        let gate_index = (place.zone.sight(&grant, &place.path) == Sight::Full).then(|| self.gate_index().clone());
        let visible = entries.into_iter().flatten().filter_map(move |entry| {
            let (name, file_type) = match entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?))) {
                Ok(entry) => entry,
                Err(error) => return Some(Err(ErrorCode::from(error).into())),
            };
            let is_plain = gate_index.as_ref().is_some_and(|gate_index| !gate_index.catches(Path::new(&name)));
            let is_visible = is_plain
                || match place.zone.sight(&grant, &place.path.join(&name)) {
                    Sight::Full => true,
                    Sight::Passage => file_type.is_dir(),
                    Sight::None => false,
                };
            let name = match is_visible.then_some(name)?.into_string() {
                Ok(name) => Some(name).filter(|name| !mounts.contains(name) && !staged.contains_key(name))?,
                Err(name) => {
                    let attempt = format!("list {}", place.path.join(name).display());
                    hook.denied(grant.deny(
                        attempt,
                        "the sandbox cannot spell a name that is not UTF-8; rename the file",
                        None,
                    ));
                    return None;
                }
            };
            Some(Ok(DirectoryEntry { type_: kind(file_type), name }))
        });
        Ok(Listing { entries: Box::new(mounted.chain(drafts).chain(visible)), _slot: slot })
    }
}
