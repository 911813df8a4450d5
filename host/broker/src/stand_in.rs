//! What takes the place of the network and of the user's secrets while an author tries a skill out.

use std::path::Path;

use skillcell_ambient::new_id;
use skillcell_egress::Reply;
use skillcell_library::Record;
use skillcell_policy::{Binding, Effect, Secret, Secrets};

/// Stands in for the network in a rehearsal, and is told what is read.
pub trait StandIn: Send + Sync {
    /// The reply to a request that the grant allows.
    fn reply(&self, request: &Effect, body: &[u8]) -> Reply;

    /// A file of the workspace was looked at, or a folder listed.
    fn looked_at(&self, path: &Path);
}

/// A guest sees only placeholders, so the values need be nothing real.
pub(crate) fn made_up_secrets(skill: &Record) -> Secrets {
    let bindings = skill.manifest.secrets.iter().filter_map(|(name, request)| {
        let (hosts, url_parts) = (request.hosts.clone(), request.url_parts.clone());
        Some(Binding { name: name.clone(), value: Secret::new(&new_id()).ok()?, hosts, url_parts })
    });
    Secrets::new(bindings.collect())
}
