//! `skillcell schedule`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgGroup, Args, Subcommand};
use skillcell_agent::Settings;
use skillcell_broker::{Broker, SessionOptions};
use skillcell_format::{NetRule, SkillName};
use skillcell_policy::{Mandate, Mode};
use skillcell_team::{Board, NewSchedule, ServeSettings, When};

use crate::terminal::{self, one_line};

#[derive(Subcommand)]
pub enum Schedule {
    /// Have `serve` run a task at set times, or once
    Add(Add),
    /// List the schedules, with when each runs next
    #[command(after_help = "Example:\n  skillcell schedule list --json")]
    List {
        /// Print a JSON array
        #[arg(long)]
        json: bool,
        /// The pool's, and not this machine's own
        #[arg(long)]
        pool: bool,
    },
    /// Remove a schedule
    #[command(after_help = "Example:\n  skillcell schedule remove 2")]
    Remove {
        /// As `schedule list` shows it
        id: i64,
        /// The pool's, and not this machine's own
        #[arg(long)]
        pool: bool,
    },
}

#[derive(Args)]
#[command(group = ArgGroup::new("when").required(true))]
#[command(after_help = "Examples:\n  skillcell schedule add --cron '0 9 * * MON-FRI' 'Summarise my mail'\n  \
    skillcell schedule add --at '2030-01-31 17:00' --tz UTC 'Tidy up'")]
pub struct Add {
    /// What to do, in your own words
    task: String,
    /// Minute, hour, day, month and weekday
    #[arg(long, value_name = "EXPR", group = "when")]
    cron: Option<String>,
    /// A date and a time, to run once
    #[arg(long, value_name = "TIME", group = "when")]
    at: Option<String>,
    /// The time zone, such as Europe/Berlin [default: this machine's]
    #[arg(long, value_name = "ZONE")]
    tz: Option<String>,
    /// The one folder that it works in
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    workspace: PathBuf,
    /// How much is done without asking: plan, ask, auto (the default) or full
    #[arg(long, value_name = "MODE")]
    perm: Option<Mode>,
    /// A skill or a connector that it may use (repeatable) [default: all]
    #[arg(long, value_name = "NAME")]
    skill: Vec<SkillName>,
    /// Requests that it may send, besides its connectors' (repeatable)
    #[arg(long, value_name = "RULE")]
    allow_net: Vec<NetRule>,
    /// Let it start its skills' native programs, and `host_command` without the network
    #[arg(long)]
    allow_commands: bool,
    /// Another agent that does the work, confined, in place of the model
    #[arg(long, value_name = "NAME", conflicts_with = "skill")]
    agent: Option<SkillName>,
    /// Have one machine of the pool run it, which must have the same folder
    #[arg(long, conflicts_with_all = ["allow_net", "allow_commands", "agent"])]
    pool: bool,
}

impl Schedule {
    pub fn run(self, broker: &Broker) -> Result<u8> {
        let (Self::Add(Add { pool, .. }) | Self::List { pool, .. } | Self::Remove { pool, .. }) = self;
        super::with_board(broker, pool, |board| self.run_on(broker, board)).map(|()| 0)
    }

    fn run_on(self, broker: &Broker, board: &Board) -> Result<()> {
        match self {
            Self::Add(add) => add.run(broker, board)?,
            Self::List { json: true, .. } => terminal::write_json(&board.schedules()?)?,
            Self::List { json: false, .. } => {
                for one in board.schedules()? {
                    let (cron, next) = (one.cron.as_deref().unwrap_or("once"), one.next.as_deref().unwrap_or("never"));
                    say!("{}  {cron}  {}  next {next}  {}", one.id, one.zone, one_line(&one.task, 60));
                }
            }
            Self::Remove { id, .. } => {
                board.remove_schedule(id)?;
                say!("removed schedule {id}");
            }
        }
        Ok(())
    }
}

impl Add {
    fn run(self, broker: &Broker, board: &Board) -> Result<()> {
        self.skill.iter().try_for_each(|name| broker.catalog.skill(name).map(drop))?;
        let agent = self.agent.as_ref().map(|name| broker.agent_profile(name)).transpose()?.map(|(name, _)| name);
        let cap = if self.pool { ServeSettings::load(broker)?.hub.perm } else { None };
        let mandate = Mandate {
            mode: self.perm.unwrap_or(broker.home.settings::<Settings>()?.agent.perm.min(cap.unwrap_or(Mode::Full))),
            skills: Some(self.skill).filter(|skills| !skills.is_empty()),
            hosts: self.allow_net,
            commands: self.allow_commands,
            agent,
        };
        let new = NewSchedule {
            when: self.cron.map_or_else(|| When::At(self.at.unwrap_or_default()), When::Cron),
            zone: self.tz,
            task: self.task,
            workspace: broker.session(&self.workspace, SessionOptions::default())?.workspace().to_owned(),
            mandate,
        };
        let added = board.add_schedule(new, std::time::SystemTime::now().try_into()?)?;
        say!("added schedule {}, which runs next at {}", added.id, added.next.unwrap_or_default());
        if self.pool {
            note!(
                "It runs on a machine whose [serve.hub] has that folder in `pool_workspaces`, and allows `{}`.",
                added.mandate.mode
            );
        } else if broker.home.own_server().is_none() {
            note!("It runs only while `skillcell serve` does.");
        }
        Ok(())
    }
}
