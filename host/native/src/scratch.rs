//! The folder that lasts for one command: its `HOME`, its `TMPDIR`, and files that stand in for hidden ones.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("skillcell-command-").permissions(Permissions::from_mode(0o700));
        let scratch = Self(builder.tempdir_in(std::env::temp_dir().canonicalize()?)?);
        fs::create_dir(scratch.home())?;
        fs::create_dir(scratch.temporary())?;
        Ok(scratch)
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn home(&self) -> PathBuf {
        self.root().join("home")
    }

    pub fn temporary(&self) -> PathBuf {
        self.root().join("tmp")
    }

    /// A new file beside the two folders, where a confined command does not see it.
    pub fn file(&self) -> io::Result<(fs::File, PathBuf)> {
        Ok(tempfile::NamedTempFile::new_in(self.root())?.keep()?)
    }

    /// Links to the readable folders of the user's home, since a toolchain is looked for at `~/.rustup` or the like.
    pub fn link_into_home(&self, user_home: &Path, readable: &[PathBuf]) -> io::Result<()> {
        let mut names: Vec<_> = readable.iter().filter_map(|folder| folder.strip_prefix(user_home).ok()).collect();
        names.retain(|name| name.file_name().is_some() && name.iter().all(|part| part != ".."));
        // Nothing may be made through a link, or it would land in the real home.
        names.sort();
        names.dedup_by(|inner, outer| inner.starts_with(outer));
        for name in names {
            let link = self.home().join(name);
            if let (Ok(target), Some(parent), false) =
                (user_home.join(name).canonicalize(), link.parent(), link.exists())
            {
                fs::create_dir_all(parent)?;
                symlink(target, link)?;
            }
        }
        Ok(())
    }
}
