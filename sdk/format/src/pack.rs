//! Writes a package as an archive that depends on nothing but its files' paths and contents.

use std::io;

use flate2::{Compression, GzBuilder};
use tar::{Builder, EntryType, Header};

use crate::{Package, SkillName};

/// The gzip header's value for an unknown operating system.
const ANY_SYSTEM: u8 = 255;

impl Package {
    /// A gzipped tar archive with the files in the folder `name`, in path order, with no time or owner.
    pub fn archive(&self, name: &SkillName) -> io::Result<Vec<u8>> {
        let gzip = GzBuilder::new().mtime(0).operating_system(ANY_SYSTEM).write(Vec::new(), Compression::new(6));
        let mut archive = Builder::new(gzip);
        for (path, bytes) in self.files() {
            let mut header = Header::new_gnu();
            header.set_entry_type(EntryType::Regular);
            header.set_size(bytes.len() as u64);
            // From the content, since the mode on disk follows the umask. Other clients run scripts directly.
            header.set_mode(if bytes.starts_with(b"#!") { 0o755 } else { 0o644 });
            header.set_uid(0);
            header.set_gid(0);
            header.set_mtime(0);
            archive.append_data(&mut header, format!("{name}/{path}"), bytes)?;
        }
        archive.into_inner()?.finish()
    }
}
