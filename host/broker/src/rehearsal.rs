//! Trying a skill out for its author: the real install and the real calls, with state that is thrown away and
//! requests that go nowhere.

use std::path::Path;
use std::sync::Arc;

use skillcell_format::{PathRule, Permissions};
use skillcell_library::{Origin, Record, Source, durable};
use skillcell_policy::{Binding, Effect, Secret, Secrets};
use skillcell_sandbox::Reply;
use tempfile::TempDir;

use crate::{Acceptance, Broker, Error, Inspected, Progress, Session, SessionOptions, new_id};

/// Stands in for the network in a rehearsal, and is told what is read.
pub trait StandIn: Send + Sync {
    /// The reply to a request that the grant allows.
    fn reply(&self, request: &Effect, body: &[u8]) -> Reply;

    /// A file of the workspace was looked at, or a folder listed.
    fn looked_at(&self, path: &Path);
}

/// A broker whose skills, stores and audit log last as long as it does.
pub struct Rehearsal {
    broker: Broker,
    _state: TempDir,
}

impl Rehearsal {
    /// One with the config, the gates, the runtimes and the compiled code of `real`.
    pub fn beside(real: &Broker) -> Result<Self, Error> {
        let scratch = real.scratch();
        durable::create_private_folder(&scratch)?;
        let state = TempDir::with_prefix_in("rehearsal-", &scratch).map_err(skillcell_library::Error::at(&scratch))?;
        Ok(Self { broker: real.with_state(state.path())?, _state: state })
    }

    /// Makes the calls.
    pub fn broker(&self) -> &Broker {
        &self.broker
    }

    /// Scans the skill in `folder` and reads its tools, even if it is blocked.
    pub async fn inspect(&self, folder: &Path, progress: Progress<'_>) -> Result<Inspected, Error> {
        let path = folder.canonicalize().map_err(skillcell_library::Error::at(folder))?;
        let fetched = Source { origin: Origin::Path { path }, folder: String::new() }.fetch()?;
        let mut candidate = self.broker.prepare(&fetched, "")?;
        self.broker.provision_functions(&mut candidate, true, None, progress).await?;
        self.broker.inspect(candidate, true).await
    }

    /// Grants all that it asks for, except the paths outside the workspace: those would be the user's real files.
    pub async fn install(&self, mut inspected: Inspected, progress: Progress<'_>) -> Result<Record, Error> {
        let inside = |rules: &[PathRule]| rules.iter().filter(|rule| rule.is_in_workspace()).cloned().collect();
        let asked = inspected.undecided();
        let granted = Permissions { read: inside(&asked.read), write: inside(&asked.write), net: asked.net.clone() };
        self.broker.provision(&mut inspected, None, progress).await?;
        self.broker.install(inspected, &Acceptance::Shown(granted))
    }

    /// A session in which every request goes to `stand_in`, and every secret that a skill declares is set.
    pub fn session(&self, workspace: &Path, stand_in: Arc<dyn StandIn>) -> Result<Session, Error> {
        let session = self.broker.session(workspace, SessionOptions::default())?;
        session.state.stand_in.get_or_init(|| stand_in);
        Ok(session)
    }

    /// Forgets what a skill kept from earlier calls.
    pub fn empty_store(&self, skill: &Record) -> Result<(), Error> {
        Ok(durable::remove(&self.broker.library.store_folder(skill))?)
    }
}

/// A guest sees only placeholders, so the values need be nothing real.
pub(crate) fn made_up_secrets(skill: &Record) -> Secrets {
    let bindings = skill.manifest.secrets.iter().filter_map(|(name, request)| {
        let (hosts, url_parts) = (request.hosts.clone(), request.url_parts.clone());
        Some(Binding { name: name.clone(), value: Secret::new(&new_id()).ok()?, hosts, url_parts })
    });
    Secrets::new(bindings.collect())
}
