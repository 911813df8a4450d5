//! The flags with which `serve` joins a hub, and the cap that its config sets for that hub.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use skillcell_broker::{Broker, SessionOptions};
use skillcell_format::PathRule;
use skillcell_policy::Mode;
use skillcell_relay::Enrolling;
use skillcell_server::api::{is_origin, is_protected};
use skillcell_team::{Cap, Enrolment, HubSettings};
use url::Url;

#[derive(Args)]
pub struct Joining {
    /// Dial this hub, through which the machine is then reached
    #[arg(long, value_name = "URL")]
    pub hub: Option<Url>,
    /// The first time, the code with which this machine enrols there
    #[arg(long, value_name = "CODE", requires = "hub")]
    code: Option<String>,
    /// What the hub lists this machine as [default: its host name]
    #[arg(long, value_name = "NAME", requires = "code")]
    name: Option<String>,
}

impl Joining {
    /// This machine's enrolment at the hub, if a hub is given. A code makes a new one.
    pub async fn enrolment(self, broker: &Broker, allows_plain_http: bool) -> Result<Option<Enrolment>> {
        let Some(hub) = self.hub else { return Ok(None) };
        check_url(&hub)?;
        ensure!(
            is_protected(&hub) || allows_plain_http,
            "{hub} is not on loopback, and all would cross the network in the clear\n  \
            use https://, or if the network is itself encrypted, add --insecure-http"
        );
        let stored = Enrolment::load(&broker.home)?.filter(|stored| stored.hub == hub);
        let Some(code) = self.code else {
            let advice = "add --code CODE; the hub's page shows one under Machines, and so does `skillcell hub enrol`";
            return stored.with_context(|| format!("this machine has not enrolled at {hub}\n  {advice}")).map(Some);
        };
        let name = self.name.unwrap_or_else(|| whoami::hostname().unwrap_or_default());
        match (Enrolment::enrol(&broker.home, &hub, &Enrolling { code, name }).await, stored) {
            (Ok(enrolment), _) => {
                tracing::info!("enrolled as the machine {}; from now on, leave out --code", enrolment.machine);
                Ok(Some(enrolment))
            }
            // A service is restarted with the command line that it was first given.
            (Err(error), Some(stored)) => {
                tracing::warn!("{error}\n  going on as the machine {}, which enrolled earlier", stored.machine);
                Ok(Some(stored))
            }
            (Err(error), None) => Err(error.into()),
        }
    }
}

/// Fails unless a URL could be a hub's.
pub fn check_url(hub: &Url) -> Result<&Url> {
    ensure!(
        is_origin(hub),
        "the hub's URL is a scheme and a host with no path, such as https://hub.example, not {hub}"
    );
    Ok(hub)
}

/// The cap that `[serve.hub]` sets. What it leaves out is as the server has it for itself.
pub fn cap(broker: &Broker, settings: &HubSettings, mode: Mode, workspaces: &[PathBuf]) -> Result<Cap> {
    let open = |folder: &PathRule| {
        let session = broker.session(&folder.locate(&broker.home.user, &broker.home.user), SessionOptions::default());
        anyhow::Ok(session.context("a folder under [serve.hub]")?.workspace().to_owned())
    };
    let named = settings.workspaces.as_ref().map(|all| all.iter().map(open).collect()).transpose()?;
    let cap = Cap {
        mode: settings.perm.unwrap_or(mode),
        workspaces: named.unwrap_or_else(|| workspaces.to_vec()),
        pool_workspaces: settings.pool_workspaces.iter().map(open).collect::<Result<_>>()?,
    };
    for folder in &cap.pool_workspaces {
        ensure!(settings.pool.is_some(), "[serve.hub] has `pool_workspaces`, but names no `pool`");
        ensure!(
            cap.holds(folder),
            "[serve.hub]: {} is in `pool_workspaces`, but in none of the workspaces",
            folder.display()
        );
    }
    Ok(cap)
}
