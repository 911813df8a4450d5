//! Offers to install the MCP servers that a linked client runs by itself.

use anyhow::{Result, bail};
use skillcell_broker::Broker;
use skillcell_clients::{Client, ListedServer, ServerPlace};
use skillcell_format::SkillName;
use skillcell_installer::{InstallOptions, Installer, Place, Rules};
use skillcell_library::Source;

use super::Failures;
use super::connector_mcp::{RemoteServer, SignIn};
use super::consent::{self, ConsentFlags};
use crate::terminal::{self, one_line};

/// What a server finds in a secret's variable until the user has set that secret. Many do not start without the variable.
const UNSET: &str = "unset";

/// Lists the client's servers, and installs them if `is_wanted` or the user says so. The client's settings are left as they are.
pub async fn offer(
    broker: &Broker,
    client: Client,
    is_wanted: bool,
    consent: &ConsentFlags,
    failures: &mut Failures,
) -> Result<()> {
    let (mut servers, client) = (client.servers(&broker.home.user)?, client.name());
    if servers.is_empty() {
        return Ok(());
    }
    note!("{client} runs these MCP servers by itself, outside the sandbox:");
    for ListedServer { name, place, .. } in &servers {
        let what = match place {
            ServerPlace::Package(package, _) => package.clone(),
            // A URL's path or query can hold a key.
            ServerPlace::Url(url) => url.splitn(4, '/').take(3).collect::<Vec<_>>().join("/"),
            ServerPlace::WithSecret => {
                "its command or its URL seems to hold a secret, so it is not imported".to_owned()
            }
            ServerPlace::Other(program) => {
                format!("`{program}`, which names no package of npm or PyPI, and cannot be imported")
            }
        };
        note!("  {}", one_line(&format!("{name}: {what}"), 300));
    }
    let is_installed = |server: &ListedServer| name_of(server).is_ok_and(|name| broker.catalog.skill(&name).is_ok());
    servers.retain(|server| {
        matches!(server.place, ServerPlace::Package(..) | ServerPlace::Url(_)) && !is_installed(server)
    });
    if servers.is_empty() {
        return Ok(());
    }
    let question = "Install them in Skillcell, to run confined on this machine's own Node or Python?";
    if !is_wanted && (consent.yes || !terminal::confirm(question)) {
        note!("  to install them in Skillcell: skillcell link {client} --import-servers");
        return Ok(());
    }
    for server in servers {
        let imported = import(broker, &server, consent).await;
        if imported.is_ok() {
            note!(
                "  Then take `{}` out of the settings of {client}, which still runs it unconfined.",
                one_line(&server.name, 100)
            );
        }
        failures.note(imported);
    }
    Ok(())
}

fn name_of(server: &ListedServer) -> Result<SkillName> {
    let lower = server.name.to_lowercase();
    Ok(lower
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-")
        .parse()?)
}

async fn import(broker: &Broker, server: &ListedServer, consent: &ConsentFlags) -> Result<()> {
    let name = name_of(server)?;
    let (package, arguments) = match &server.place {
        ServerPlace::Package(package, arguments) => (package, arguments),
        ServerPlace::Url(url) => {
            let url = url.parse()?;
            if broker.connectors().challenge_of(&url).await?.is_some() {
                bail!(
                    "{name} wants a token\n  to add it: skillcell connector add --mcp URL --as {name}, with the token piped in or --oauth"
                );
            }
            return RemoteServer { url, name: Some(name), allow_net: Vec::new(), sign_in: SignIn::None }
                .add(broker, consent)
                .await;
        }
        ServerPlace::Other(_) | ServerPlace::WithSecret => bail!("{name} cannot be imported"),
    };
    let fetched = consent::fetch(&Source::parse(package)?.with_arguments(arguments)?)?;
    let options = InstallOptions { name: Some(&name), place: Place::Everywhere, digest: None };
    let candidate = Installer(broker).prepare_as(&fetched, "", options)?;
    let unset = server.secrets.iter().map(|name| (name.clone(), UNSET.to_owned()));
    let consent = ConsentFlags {
        allow_native: true,
        variables: server.variables.iter().cloned().chain(unset).collect(),
        ..consent.clone()
    };
    consent.install(broker, &fetched, candidate, Rules::Asked).await?;
    note!(
        "  It has no files and no hosts yet: skillcell grant {name} --allow-read PATH, --allow-write PATH or --allow-net RULE"
    );
    for secret in &server.secrets {
        note!("  Its secret was not copied: skillcell secret set {} --skill {name} --host HOST", one_line(secret, 100));
    }
    Ok(())
}
