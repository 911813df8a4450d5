//! Reads the tools of an MCP server that is not installed yet.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use skillcell_engine::{Call, Content, Failure, Finished, SessionTemp, Watch};
use skillcell_format::Span;
use skillcell_library::{Credentials, Record, SkillKind};
use skillcell_mcp_client::{Listing, Remote};
use skillcell_policy::{Limits, Secrets};
use skillcell_sandbox::checked_specs;
use url::Url;

use super::local::{LocalServer, Log};
use super::remote::connect;
use crate::attempt::Attempt;
use crate::runner::{Cancelled, Runner};
use crate::ungranted::ungranted;
use crate::{Broker, CallRequest, Error, Result, SessionOptions};

/// How long a server has to start and to list its tools.
const PATIENCE: Span = Span::secs(60);

impl Broker {
    /// Starts a local server with nothing granted, and reads its tools. The folders that its arguments name look empty, since
    /// servers refuse to start without them.
    pub async fn list_server(&self, skill: &Record, variables: Vec<(String, String)>) -> Result<Listing> {
        if let Some(cause) = self.unconfined() {
            return Err(Error::Unconfined(cause.to_owned()));
        }
        let limits = Limits { timeout: PATIENCE, ..self.limits_of(skill, true)? };
        let mut call = Call { variables, ..ungranted(self, skill, limits, None) };
        call.folders.venv = self.catalog.library.environment_folder(&skill.dependencies.native_python);
        call.folders.scratch = Some(self.home.scratch());
        call.folders.session_temp =
            Some(Arc::new(SessionTemp::new(&self.home.scratch(), &skillcell_ambient::new_id(), false)));
        let (watch, log) = (Arc::new(Watch::new(call, &self.sender)), Log::default());
        let arguments = if let SkillKind::Server(_, arguments) = skill.kind() { arguments } else { &[] };
        let named = arguments.iter().map(|word| Path::new(word.rsplit('=').next().unwrap_or(word)));
        let folders = [Path::new(".")].into_iter().chain(named).filter_map(|path| path.canonicalize().ok());
        let folders: Vec<PathBuf> = folders.filter(|path| path.is_dir()).collect();
        let listed = tokio::select! {
            listed = async { LocalServer::start(self, skill, &watch, Some(folders), &log).await?.list(&log).await } => listed,
            failure = watch.stopped() => Err(failure),
        };
        let printed: String = log.text().lines().map(|line| format!("\n  | {line}")).collect();
        checked(skill, listed.map_err(|failure| format!("{failure}{printed}")))
    }

    /// Reads the tools of a draft of a remote server, under that draft's grant.
    pub async fn list_remote_server(&self, draft: &Record, credentials: &Credentials) -> Result<Listing> {
        let SkillKind::RemoteServer(url) = draft.kind() else {
            return Err(Error::NotOffered(format!("{} is no remote server", draft.name)));
        };
        // It is granted no file, so it should not matter where the user stands.
        let workspace = self.home.scratch_folder("remote-")?;
        let session = self.session(workspace.path(), SessionOptions::default())?;
        let request = CallRequest::new(draft.name.clone(), "tools/list", serde_json::json!({}));
        let (mut attempt, lister) =
            (Attempt::begin(self, &session, &request)?, Lister { url, listing: Default::default() });
        attempt.secrets = Secrets::new(credentials.bindings(&draft.token_hosts()?, &[]));
        let ran = attempt.run(&Arc::new(draft.clone()), &lister, &mut std::future::pending()).await;
        let report = attempt.conclude(ran)?;
        let words =
            |failure| report.denials.iter().map(|denial| format!("{denial}\n")).chain([format!("{failure}")]).collect();
        checked(draft, report.result.as_ref().map(|_| lister.listing.into_inner()).map_err(words))
    }
}

fn checked(skill: &Record, listed: Result<Listing, String>) -> Result<Listing> {
    let check = |listing: Listing| match checked_specs(listing.tools)? {
        tools if tools.is_empty() => {
            Err("it has none, and Skillcell takes no prompts or resources from a server".to_owned())
        }
        tools => Ok(Listing { tools, ..listing }),
    };
    listed.and_then(check).map_err(|cause| Error::Unlisted(skill.name.clone(), cause))
}

struct Lister<'a> {
    url: &'a Url,
    listing: parking_lot::Mutex<Listing>,
}

#[async_trait]
impl Runner for Lister<'_> {
    async fn run(&self, broker: &Broker, _: &Record, call: Call, _: Cancelled<'_>) -> Result<Finished> {
        let (watch, way) = (Arc::new(Watch::new(call, &broker.sender)), Remote::new(self.url.clone()));
        way.set_call(Some(watch.clone()));
        let listed: Result<_, Failure> = tokio::select! {
            listed = async { connect(&way, &watch).await?.list().await } => listed,
            failure = watch.stopped() => Err(failure),
        };
        way.set_call(None);
        let result = listed.map(|listing| *self.listing.lock() = listing).map(|()| Vec::<Content>::new());
        Ok(Finished { result, logs: String::new() })
    }
}
