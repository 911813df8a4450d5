//! `skillcell link` and `skillcell unlink`.

use std::path::Path;

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use skillcell_broker::Broker;
use skillcell_clients::{Client, Links};
use skillcell_format::SkillName;
use skillcell_installer::{Installer, Rules};
use skillcell_library::Source;

use super::Failures;
use super::consent::{self, ConsentFlags};
use crate::terminal::{self, one_line};

#[derive(Args)]
#[command(
    after_help = "It shows what it will change, and `skillcell unlink` takes all of that back.\n\nExample:\n  skillcell link claude-code"
)]
pub struct Link {
    /// The agent that you use
    #[arg(value_parser = client())]
    client: Client,
    /// Accept the changes that are shown
    #[arg(long, short)]
    yes: bool,
    /// Also install the skills that the client has now, and move their folders aside
    #[arg(long)]
    take_over: bool,
    /// Also install the client's MCP servers, which then run confined on this machine's own Node or Python
    #[arg(long)]
    import_servers: bool,
}

#[derive(Args)]
#[command(after_help = "The installed skills stay.\n\nExample:\n  skillcell unlink claude-code")]
pub struct Unlink {
    /// The agent; every linked one if none is named
    #[arg(value_parser = client())]
    client: Option<Client>,
    /// Taken so that it can be typed as for `link`; nothing is asked
    #[arg(long = "yes", short = 'y')]
    _yes: bool,
}

pub fn client() -> impl TypedValueParser<Value = Client> {
    let value = |(name, client)| match client {
        Client::ClaudeCode => PossibleValue::new(name).alias("claude"),
        Client::Vscode => PossibleValue::new(name).alias("vs-code"),
        _ => PossibleValue::new(name),
    };
    let values = Client::ALL.map(value);
    PossibleValuesParser::new(values.clone()).try_map(move |typed| {
        values
            .iter()
            .position(|value| value.matches(&typed, false))
            .map(|at| Client::ALL[at].1)
            .ok_or("there is no such client")
    })
}

fn open(broker: &Broker) -> Result<Links<'_>> {
    Ok(Links::open(&broker.home, &broker.catalog)?)
}

/// Brings the linked clients' stubs in line with the installed skills. The skills have changed already, so this only warns.
pub fn refresh_stubs(broker: &Broker, installed: Option<&SkillName>) {
    match Links::exist(&broker.home).then(|| Result::<_>::Ok(open(broker)?.refresh()?)) {
        Some(Ok(taken)) => taken
            .iter()
            .filter(|place| installed.is_some_and(|name| place.ends_with(name.as_str())))
            .for_each(|place| warn_of(place)),
        Some(Err(error)) => note!("warning: the linked clients' stubs were not brought up to date: {error:#}"),
        None => {}
    }
}

fn warn_of(place: &Path) {
    note!(
        "warning: {} is not Skillcell's, so it was left as it is, and a client that reads that folder loads it outside the sandbox",
        shown(place)
    );
}

fn shown(path: &Path) -> String {
    one_line(&path.to_string_lossy(), usize::MAX)
}

impl Link {
    pub async fn run(self, broker: &Broker) -> Result<u8> {
        let (client, name, program) = (self.client, self.client.name(), std::env::current_exe()?);
        note!("{}", open(broker)?.plan(client, &program)?.join("\n"));
        if !client.can_close_folders() {
            note!("Skillcell cannot keep {name}'s own tools from reading {}.", broker.home.state.display());
        }
        ensure!(
            self.yes || terminal::can_ask(),
            "{name} was not linked, since there is no terminal to ask at\n  to accept what is shown: add --yes"
        );
        ensure!(self.yes || terminal::confirm(&format!("Link {name}?")), "{name} was not linked");
        open(broker)?.link(client, &program)?;

        let (native, mut failures) = (open(broker)?.native_skills(client), Failures::default());
        if !native.is_empty() {
            note!("{name} loads these skills by itself, outside the sandbox:");
            native.iter().for_each(|place| note!("  {}", shown(place)));
            if self.take_over
                || (!self.yes && terminal::confirm("Install them in Skillcell, and move their folders aside?"))
            {
                for place in native {
                    failures.note(self.take(broker, &place).await);
                }
            } else {
                note!(
                    "  to install them in Skillcell, and move their folders aside: skillcell link {name} --take-over"
                );
            }
        }
        let consent = ConsentFlags { yes: self.yes, ..ConsentFlags::default() };
        super::import::offer(broker, client, self.import_servers, &consent, &mut failures).await?;
        open(broker)?.refresh()?.iter().for_each(|place| warn_of(place));
        say!("linked {name}; restart it to see the skills");
        Ok(failures.code())
    }

    /// The folder moves first, since the install puts a stub in its place.
    async fn take(&self, broker: &Broker, place: &Path) -> Result<()> {
        let source = Source::parse(&place.to_string_lossy())?;
        open(broker)?.set_aside(place)?;
        let install = async {
            let fetched = consent::fetch(&source)?;
            let candidate = Installer(broker).prepare(&fetched, "")?;
            if broker.catalog.skill(&candidate.record().name).is_ok_and(|it| it.digest == candidate.record().digest) {
                return Ok(());
            }
            ConsentFlags { yes: self.yes, ..ConsentFlags::default() }
                .install(broker, &fetched, candidate, Rules::Asked)
                .await
        };
        let installed = install.await;
        if installed.is_err() {
            open(broker)?.give_back(place)?;
        }
        installed
    }
}

impl Unlink {
    pub fn run(self, broker: &Broker) -> Result<u8> {
        let (mut links, mut failures) = (open(broker)?, Failures::default());
        let clients: Vec<_> =
            links.clients().into_iter().filter(|&client| self.client.is_none_or(|it| it == client)).collect();
        if clients.is_empty() {
            say!(
                "{}",
                self.client
                    .map_or("no client is linked".to_owned(), |client| format!("{} is not linked", client.name()))
            );
        }
        for client in clients {
            failures.note(links.unlink(client).map(|()| say!("unlinked {}", client.name())).map_err(Into::into));
        }
        Ok(failures.code())
    }
}
