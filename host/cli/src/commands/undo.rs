//! `skillcell undo` and `skillcell redo`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use skillcell_broker::Broker;
use skillcell_journal::{Direction, KeptCall, ReplayPlan, Replayed, Selection};
use skillcell_policy::Effect;
use skillcell_session::SessionSetup;

use crate::terminal::{self, one_line};

/// How many changes of one kind are named before the rest are counted.
const MAX_NAMED: usize = 20;

#[derive(Args)]
#[command(
    after_help = "Without ID, it takes the latest session that changed files in the workspace. Requests cannot be undone.\n\
    Exits with 1 if a change stays.\n\nExamples:\n  skillcell undo\n  skillcell undo --list"
)]
pub struct Undo {
    #[command(flatten)]
    pub replay: Replay,
}

#[derive(Args)]
#[command(
    after_help = "Without ID, it takes what was last undone or rolled back in the workspace. Exits with 1 if a file was left alone.\n\n\
    Examples:\n  skillcell redo\n  skillcell redo --list"
)]
pub struct Redo {
    #[command(flatten)]
    pub replay: Replay,
}

#[derive(Args)]
pub struct Replay {
    /// A call or a session, in any workspace
    id: Option<String>,
    /// The folder that the work was done in
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    workspace: PathBuf,
    /// Restore a file even if it has changed since
    #[arg(long)]
    force: bool,
    /// Say what would be done, and change nothing
    #[arg(long, conflicts_with = "force")]
    dry_run: bool,
    /// Leave the files as they are, and delete what was kept, to free its room
    #[arg(long, conflicts_with_all = ["force", "dry_run"])]
    forget: bool,
    /// Show the workspace's kept calls, newest first, and change nothing
    #[arg(long, conflicts_with_all = ["id", "force", "dry_run", "forget"])]
    list: bool,
    /// List the calls of every workspace
    #[arg(long, requires = "list")]
    all: bool,
    /// Print the list as a JSON array
    #[arg(long, requires = "list")]
    json: bool,
}

impl Replay {
    pub fn run(self, broker: Broker, direction: Direction) -> Result<u8> {
        let workspace = self.workspace.canonicalize();
        let workspace = workspace.with_context(|| format!("{} cannot be the workspace", self.workspace.display()))?;
        if self.list {
            return self.print_list(&broker.undo.kept_calls(direction, (!self.all).then_some(&*workspace))?);
        }
        let selection = self.id.as_deref().map_or(Selection::LatestIn(&workspace), Selection::Named);
        let plan = broker.undo.plan_replay(direction, selection)?;
        if self.forget {
            broker.undo.forget_calls(&plan)?;
            plan.calls.iter().for_each(|kept| say!("forgotten: call {}", kept.call));
            return Ok(0);
        }
        let description = describe(&plan, if self.dry_run { usize::MAX } else { MAX_NAMED });
        if self.dry_run {
            description.iter().for_each(|line| say!("{line}"));
            return Ok(0);
        }
        description.iter().for_each(|line| note!("{line}"));

        let replayed = broker.undo.replay(&plan, self.force)?;
        let code = report(&replayed, direction);
        // Most undos are of a single call, which has no stored session.
        if let Some(kept) = plan.calls.first().filter(|_| broker.home.agent().exists()) {
            let record = |setup: SessionSetup| {
                setup.record_undo(&kept.session, &replayed.restored, direction == Direction::Redo)
            };
            if let Err(error) = SessionSetup::open(broker, None).and_then(record) {
                note!("warning: the session's model has not been told: {error}");
            }
        }
        Ok(code)
    }

    fn print_list(&self, calls: &[KeptCall]) -> Result<u8> {
        if self.json {
            terminal::write_json(&calls)?;
            return Ok(0);
        }
        for KeptCall { call, session, skill, workspace, effects, .. } in calls {
            let place = workspace.as_ref().filter(|_| self.all).map(|folder| folder.display().to_string());
            let place = place.map(|folder| format!(" in {}", one_line(&folder, usize::MAX))).unwrap_or_default();
            let effects: Vec<_> = effects.iter().map(ToString::to_string).collect();
            let effects = one_line(&effects.join("; "), 200);
            say!("call {call}  session {session}  {skill}{place}: {effects}");
        }
        Ok(0)
    }
}

/// Says what was done and what was not, and returns the exit code.
pub fn report(replayed: &Replayed, direction: Direction) -> u8 {
    let verb = if direction == Direction::Undo { "undone" } else { "redone" };
    replayed.restored.iter().for_each(|effect| say!("{verb}: {}", one_line(&effect.to_string(), usize::MAX)));
    for (path, why) in &replayed.refused {
        note!("left alone: {}: {}", one_line(&path.to_string_lossy(), usize::MAX), one_line(why, usize::MAX));
    }
    if replayed.is_partial {
        note!("left alone: the session's earlier changes, which were over the bounds under [undo] in the config");
    }
    (replayed.is_partial || !replayed.refused.is_empty()).into()
}

/// The lines that say what a plan will do, naming at most `most` changes.
fn describe(plan: &ReplayPlan, most: usize) -> Vec<String> {
    let effects: Vec<&Effect> = plan.calls.iter().flat_map(|kept| &kept.effects).collect();
    let verb = if plan.direction == Direction::Undo { "take back" } else { "bring back" };
    let heading = plan
        .calls
        .first()
        .filter(|_| !effects.is_empty())
        .map(|kept| format!("This will {verb}, from session {}:", kept.session));
    let named = effects.iter().take(most).map(|effect| format!("  {}", one_line(&effect.to_string(), usize::MAX)));
    heading
        .into_iter()
        .chain(named)
        .chain((effects.len() > most).then(|| format!("  and {} more", effects.len() - most)))
        .collect()
}
