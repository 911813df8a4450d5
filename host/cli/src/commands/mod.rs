//! The commands, one a module. Each returns its exit code.

mod allow;
mod audit;
mod batch;
mod build;
mod call;
mod chat;
mod choose;
mod completions;
mod connector;
mod connector_add;
mod connector_mcp;
mod consent;
mod doctor;
mod dropped;
mod exec;
mod first_model;
mod grant;
mod hub;
mod import;
mod install;
mod joining;
mod link;
mod lint;
mod list;
mod listening;
mod lock;
mod mcp;
mod memory;
mod model_flags;
mod new;
mod pack;
mod package;
mod pair;
mod placement;
mod precompile;
mod publish;
mod run;
mod scan;
mod schedule;
mod score;
mod search;
mod second_opinion;
mod secret;
mod serve;
mod sessions;
mod show;
mod terminal_session;
mod test;
mod tickets;
mod trace;
mod trial;
mod undo;
mod update;
mod verify;
mod wrap;

use anyhow::{Context, Result};
use clap::Subcommand;
use skillcell_agent::Store;
use skillcell_broker::Broker;
use skillcell_journal::Direction;
use skillcell_team::Board;

use self::allow::{Allow, AllowLocal};
use self::batch::{Failures, named_or_all};
use crate::{block_on, block_on_all_cores, logging, open_broker};

/// The hidden command with which the program starts itself to compile a component.
pub const COMPILE: &str = "compile-component";

#[derive(Subcommand)]
pub enum Command {
    /// Report what skills do, without running them
    Scan(scan::Scan),
    /// Scan a skill, show what it asks for, and store it
    #[command(visible_alias = "add")]
    Install(install::Install),
    /// Find skills in the repositories that the config lists
    Search(search::Search),
    /// List the installed skills
    List(list::List),
    /// Show a skill's source, tools and grant
    Show(show::Show),
    /// Remove skills, with their grants, their secrets and their stores
    Remove(placement::Remove),
    /// Hold skills at their versions, so that `update` leaves them alone
    #[command(after_help = "Example:\n  skillcell pin pdf")]
    Pin(placement::Pinning),
    /// Let pinned skills be updated again
    #[command(after_help = "Example:\n  skillcell unpin pdf")]
    Unpin(placement::Pinning),
    /// Let a skill do more
    #[command(after_help = "Example:\n  skillcell grant weather --allow-net 'GET https://api.weather.example/*'")]
    Grant(grant::Grant),
    /// Take rules away from a skill
    Revoke(grant::Revoke),
    /// Add a Python or npm package to an installed skill, or remove one
    #[command(subcommand, after_help = "Example:\n  skillcell package add pdf pypi:scipy")]
    Package(package::Package),
    /// Set, list and remove the secrets that skills use without seeing
    #[command(subcommand, after_help = "Example:\n  gh auth token | skillcell secret set GITHUB_TOKEN --skill triage")]
    Secret(secret::Secret),
    /// Connect mail, calendars, trackers and other services
    #[command(subcommand, after_help = "Example:\n  gh auth token | skillcell connector add github")]
    Connector(connector::Connector),
    /// Fetch newer versions, show what changed, and ask if they do more
    Update(update::Update),
    /// Write a lockfile of the installed skills
    Lock(lock::Lock),
    /// Install exactly the skills in a lockfile
    Sync(lock::Sync),
    /// Write a skill as an archive, the same bytes each time
    Pack(pack::Pack),
    /// Sign a skill and push it to an OCI registry
    Publish(publish::Publish),
    /// Check that installed skills and the audit log are as they were written
    Verify(verify::Verify),
    /// Call one tool in the sandbox
    Call(call::Call),
    /// Run one of a skill's scripts in the sandbox
    Exec(exec::Exec),
    /// Give a task to a model, with the installed skills as its tools
    Run(run::Run),
    /// Work with a model, task after task, in one session
    Chat(chat::Chat),
    /// Run another agent, or any command, confined to the workspace
    Wrap(wrap::Wrap),
    /// Serve the installed skills to another agent, over MCP
    Mcp(mcp::Mcp),
    /// Make the installed skills appear in the agent that you use, and run in the sandbox
    Link(link::Link),
    /// Take back all that `link` changed
    Unlink(link::Unlink),
    /// Show the whole of a question that an MCP client has cut short
    #[command(after_help = "Example:\n  skillcell question qA1b2C3")]
    Question {
        /// The id in the question's third line
        id: String,
    },
    /// Keep sessions running, to be watched, steered and approved from a phone
    Serve(serve::Serve),
    /// Relay between people and the machines that serve, on PostgreSQL
    Hub(hub::Hub),
    /// Show a code with which a phone or a browser gets access to the server
    Pair(pair::Pair),
    /// List and revoke the paired devices
    Devices(pair::Devices),
    /// Add, list and remove the tasks that the server runs at set times
    #[command(subcommand, after_help = "Example:\n  skillcell schedule add --cron '0 9 * * *' 'Summarise my mail'")]
    Schedule(schedule::Schedule),
    /// List the work that the server took on, and the events behind it
    Tickets(tickets::Tickets),
    /// List the stored sessions
    Sessions(sessions::Sessions),
    /// Show a session's steps and calls, with their time and tokens
    Trace(trace::Trace),
    /// Show and change what the agent remembers
    Memory(memory::Memory),
    /// Take back what a call or a session did to files
    Undo(undo::Undo),
    /// Bring back changes to files that were undone or rolled back
    Redo(undo::Redo),
    /// Show the audit log, and check its chain
    Audit(audit::Audit),
    /// Start a skill from a template
    New(new::New),
    /// Compile a skill's component, if it has one, and show its tools
    Build(build::Build),
    /// Run a skill's cases in the sandbox
    Test(test::Test),
    /// Check a skill against the Agent Skills rules and the scanner
    Lint(lint::Lint),
    /// Say what is missing, and set up the runtimes
    Doctor(doctor::Doctor),
    /// Print a script with which a shell completes commands and flags
    Completions(completions::Completions),
    #[command(hide = true)]
    WriteManual { folder: std::path::PathBuf },
    #[command(hide = true)]
    Precompile { folder: std::path::PathBuf, target: String },
    #[command(name = COMPILE, hide = true)]
    Compile,
    #[command(name = skillcell_library::oci::REGISTRY_COMMAND, hide = true)]
    Registry,
}

impl Command {
    pub fn run(self) -> Result<u8> {
        logging::start(matches!(
            &self,
            Self::Serve(serve::Serve { log_json: true, .. }) | Self::Hub(hub::Hub { log_json: true, .. })
        ))?;
        match self {
            Self::Scan(command) => command.run(),
            Self::Install(command) => block_on(command.run(&open_broker()?)),
            Self::List(command) => command.run(&open_broker()?),
            Self::Show(command) => command.run(&open_broker()?),
            Self::Search(command) => command.run(&open_broker()?),
            Self::Remove(command) => command.run(&open_broker()?),
            Self::Pin(command) => command.run(&open_broker()?, true),
            Self::Unpin(command) => command.run(&open_broker()?, false),
            Self::Link(command) => block_on(command.run(&open_broker()?)),
            Self::Unlink(command) => command.run(&open_broker()?),
            Self::Question { id } => {
                let question = skillcell_server::mcp::open_question(&open_broker()?.home, &id);
                say!("{}", question.with_context(|| format!("no question with the id {id} waits for an answer"))?);
                Ok(0)
            }
            Self::Grant(command) => block_on(command.run(&open_broker()?)),
            Self::Package(command) => block_on(command.run(&open_broker()?)),
            Self::Revoke(command) => command.run(&open_broker()?),
            Self::Secret(command) => command.run(&open_broker()?),
            Self::Connector(command) => block_on(command.run(&open_broker()?)),
            Self::Update(command) => block_on(command.run(&open_broker()?)),
            Self::Lock(command) => command.run(&open_broker()?),
            Self::Sync(command) => block_on(command.run(&open_broker()?)),
            Self::Pack(command) => command.run(&open_broker()?),
            Self::Publish(command) => command.run(&open_broker()?),
            Self::Registry => {
                Ok(skillcell_library::oci::serve_registry().inspect_err(|cause| note!("{cause}")).map_or(1, |()| 0))
            }
            Self::Verify(command) => command.run(&open_broker()?),
            Self::Undo(command) => command.replay.run(open_broker()?, Direction::Undo),
            Self::Redo(command) => command.replay.run(open_broker()?, Direction::Redo),
            Self::Call(command) => block_on(command.run(lasting_broker()?)),
            Self::Exec(command) => block_on(command.run(lasting_broker()?)),
            Self::Run(command) => block_on_all_cores(command.run(open_broker()?)),
            Self::Chat(command) => block_on_all_cores(command.run(open_broker()?)),
            Self::Wrap(command) => block_on_all_cores(command.run(open_broker()?)),
            Self::Mcp(command) => block_on_all_cores(command.run(open_broker()?)),
            Self::Serve(command) => block_on_all_cores(command.run(open_broker()?)),
            Self::Hub(command) => block_on_all_cores(command.run()),
            Self::Pair(command) => command.run(&open_broker()?),
            Self::Devices(command) => command.run(&open_broker()?),
            Self::Schedule(command) => command.run(&open_broker()?),
            Self::Tickets(command) => command.run(&open_broker()?),
            Self::Sessions(command) => command.run(&open_broker()?),
            Self::Trace(command) => command.run(&open_broker()?),
            Self::Memory(command) => command.run(&open_broker()?),
            Self::Audit(command) => command.run(&open_broker()?),
            Self::New(command) => command.run(&open_broker()?),
            Self::Build(command) => block_on(command.run(&open_broker()?)),
            Self::Test(command) => block_on(command.run(&open_broker()?)),
            Self::Lint(command) => block_on(command.run(&open_broker()?)),
            Self::Doctor(command) => block_on(command.run(&open_broker()?)),
            Self::Completions(command) => Ok(command.run()),
            Self::WriteManual { folder } => completions::write_manual(&folder),
            Self::Precompile { folder, target } => precompile::run(&folder, &target),
            Self::Compile => {
                Ok(skillcell_broker::serve_compile().inspect_err(|error| note!("{error}")).map_or(1, |()| 0))
            }
        }
    }
}

/// Does some work on this machine's own board, or on its pool's.
fn with_board(broker: &Broker, is_pooled: bool, work: impl FnOnce(&Board) -> Result<()>) -> Result<()> {
    match is_pooled {
        true => block_on_all_cores(async { work(&Board::of_pool(broker).await?) }),
        false => work(&Board::open(&broker.home.state)?),
    }
}

fn open_store(broker: &Broker) -> Result<Store> {
    Ok(Store::open(&broker.home.agent())?)
}

/// One that is left to the end of the process: freeing a runtime's tables takes a millisecond.
fn lasting_broker() -> Result<&'static Broker> {
    Ok(Box::leak(Box::new(open_broker()?)))
}
