//! `skillcell publish`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use skillcell_broker::Broker;
use skillcell_library::SigningKey;
use skillcell_library::oci::{self, Reference};

use super::pack::pack;
use crate::terminal;

#[derive(Args)]
#[command(after_help = "The registry's credentials are those that `docker login` left.\n\n\
    Example:\n  skillcell publish ./notes registry.example.com/team/notes:1.0 --key ~/.ssh/id_ed25519")]
pub struct Publish {
    /// The skill's folder, once it is built, or the archive that `pack` wrote
    source: PathBuf,
    /// Where to put it: HOST[:PORT]/NAME[:TAG]
    reference: String,
    /// An OpenSSH Ed25519 key to sign with, or the .pub file of one in ssh-agent
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
}

impl Publish {
    pub fn run(self, broker: &Broker) -> Result<u8> {
        // Parsed here, since the argument parser would quote a password in it.
        let reference: Reference = self.reference.parse()?;
        let key = SigningKey::open(&self.key, terminal::can_ask())?;
        let packed = pack(broker, &self.source)?;
        tracing::info!(name: "progress", "pushing to {reference}");
        let digest = oci::publish(&packed, &reference, &key)?;
        say!("published {} to {reference} ({digest})", packed.name);
        note!("  to install it: skillcell install {reference} --publisher '{}'", key.publisher());
        Ok(0)
    }
}
