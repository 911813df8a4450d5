//! `skillcell pack`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use skillcell_broker::Broker;
use skillcell_installer::Installer;
use skillcell_library::{Packed, durable, real};

use crate::terminal::one_line;

#[derive(Args)]
#[command(
    after_help = "The same files give the same bytes. Build output and gated files, such as .env, are left out.\n\n\
    Example:\n  skillcell pack ./notes"
)]
pub struct Pack {
    /// The skill's folder, once it is built
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// The file to write [default: FOLDER/target/NAME.tar.gz]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Pack {
    pub fn run(self, broker: &Broker) -> Result<u8> {
        ensure!(!self.folder.is_file(), "{} is a file; name a skill's folder", self.folder.display());
        let packed = pack(broker, &self.folder)?;
        let target = self.folder.join("target");
        let output = self.output.unwrap_or_else(|| target.join(format!("{}.tar.gz", packed.name)));
        let is_in = |folder: &Path| real(&Path::new(".").join(&output)).starts_with(real(folder));
        ensure!(
            !is_in(&self.folder) || is_in(&target),
            "{} is inside the skill, so the next pack would hold it; write it elsewhere, or under {}",
            output.display(),
            target.display()
        );
        ensure!(
            !output.exists() || packed.is_version_at(&output),
            "{} is there already, and is not a pack of {}; move it away first",
            output.display(),
            packed.name
        );
        if let Some(folder) = output.parent() {
            fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        }
        durable::replace(&output, &packed.archive)?;
        say!("wrote {} with {} files ({})", output.display(), packed.files, packed.digest());
        Ok(0)
    }
}

/// Packs a skill, and says what it left out.
pub(super) fn pack(broker: &Broker, source: &Path) -> Result<Packed> {
    let packed = Installer(broker).pack(source)?;
    for (path, reason) in &packed.left_out {
        note!("left out {} ({reason})", one_line(path, usize::MAX));
    }
    Ok(packed)
}
