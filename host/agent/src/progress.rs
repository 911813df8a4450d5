//! What the present task has done so far, its sub-agents included, as worked out from its events.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use skillcell_policy::{Effect, Redactor};

use crate::{Ending, Event, Outcome, Start, Usage};

#[derive(Default)]
pub(crate) struct Progress {
    /// What the task runs under, until it finishes.
    pub(crate) unfinished: Option<Start>,
    /// The files that it wrote, under their present names.
    pub(crate) written: BTreeSet<PathBuf>,
    /// What was there before it, and it has deleted or moved away.
    pub(crate) removed: BTreeSet<PathBuf>,
    /// The claims in its last answer that failed verification.
    pub(crate) disputed: Vec<String>,
    /// The tokens that it has used since it was last started.
    pub(crate) usage: Usage,
    /// The steps and tokens that it had used before a restart cut it off.
    pub(crate) carried: (u32, Usage),
    /// The first line of the user's words that began it.
    pub(crate) title: String,
    steps: u32,
    has_ended: bool,
    succeeded: usize,
    failed: usize,
    stopped: usize,
    external: Vec<String>,
    last_words: String,
}

impl Progress {
    pub(crate) fn apply(&mut self, agent: Option<&str>, event: &Event) {
        match event {
            Event::Start(start) if agent.is_none() => self.start(start),
            Event::User { text, .. } if agent.is_none() && (self.has_ended || self.title.is_empty()) => {
                // Words that follow an ending begin a new task, however the last one ended.
                if std::mem::take(&mut self.has_ended) {
                    self.unfinished = None;
                }
                self.title = format!("{:.200}", text.trim().lines().next().unwrap_or_default());
            }
            Event::Step { step } if agent.is_none() => self.steps = *step,
            Event::End { ending, .. } if agent.is_none() => {
                self.has_ended = true;
                self.unfinished.take_if(|_| matches!(ending, Ending::Finished { .. }));
            }
            Event::Undone { effects, is_redo: false } => {
                let paths: BTreeSet<_> = effects.iter().flat_map(Effect::paths).collect();
                [&mut self.written, &mut self.removed]
                    .into_iter()
                    .for_each(|own| own.retain(|path| !paths.contains(&**path)));
            }
            Event::Undone { effects, is_redo: true } => effects.iter().for_each(|effect| self.follow(effect)),
            Event::Verified { disputed, .. } => self.disputed.clone_from(disputed),
            Event::Compacted { usage, .. } => self.usage += *usage,
            Event::Reply(reply) => {
                self.usage += reply.usage;
                if agent.is_none() && !reply.text.trim().is_empty() {
                    self.last_words = reply.text.trim().to_owned();
                }
            }
            Event::ToolResult { outcome, effects, .. } => {
                *match outcome {
                    Outcome::Ok => &mut self.succeeded,
                    Outcome::Failed => &mut self.failed,
                    Outcome::Cancelled | Outcome::Unknown => &mut self.stopped,
                } += 1;
                effects.iter().for_each(|effect| self.follow(effect));
            }
            _ => {}
        }
    }

    fn start(&mut self, start: &Start) {
        let before = std::mem::take(self);
        self.unfinished = Some(start.clone());
        // The server records a task's words before its start, and the terminal after.
        if start.goes_on || !before.has_ended {
            self.title = before.title;
        }
        if start.goes_on {
            (self.written, self.removed, self.disputed) = (before.written, before.removed, before.disputed);
        }
        if start.goes_on && !before.has_ended {
            self.carried = (before.carried.0 + before.steps, before.carried.1);
            self.carried.1 += before.usage;
        }
    }

    fn follow(&mut self, effect: &Effect) {
        match effect {
            Effect::Write { path } => drop(self.written.insert(path.clone())),
            Effect::Delete { path } => self.removed.extend((!self.written.remove(path)).then(|| path.clone())),
            Effect::Move { from, to } => {
                let moved: Vec<_> = self.written.extract_if(.., |path| path.starts_with(from)).collect();
                self.removed.extend(moved.is_empty().then(|| from.clone()));
                let inner = moved.iter().filter_map(|path| path.strip_prefix(from).ok());
                self.written.extend(inner.map(|inner| to.iter().chain(inner).collect()).chain([to.clone()]));
            }
            _ => self.external.extend(effect.is_external().then(|| effect.to_string())),
        }
    }

    /// What is done and what is not. It is taken from the record, since the model may not be asked again.
    pub(crate) fn summary(&self, workspace: &Path, redactor: &Redactor) -> String {
        // A secret that is cut in two is no longer found.
        let brief = |text: &String| format!("{:.300}", redactor.text(text.clone()));
        let list = |items: Vec<String>| match items.len() {
            ..=10 => items.join(", "),
            count => format!("{}, and {} more", items[..10].join(", "), count - 10),
        };
        let name = |path: &PathBuf| path.strip_prefix(workspace).unwrap_or(path).display().to_string();
        let written =
            if self.written.is_empty() { "no file".to_owned() } else { list(self.written.iter().map(name).collect()) };
        let mut summary = format!("Done:\n  wrote {written}\n  calls that succeeded: {}\n", self.succeeded);
        if !self.external.is_empty() {
            writeln!(summary, "  outside the sandbox: {}", list(self.external.iter().map(brief).collect())).ok();
        }
        summary += "Not done:\n  there is no final answer, and nothing has been verified";
        let expected = self.unfinished.iter().flat_map(|start| &start.expect);
        for missing in expected.filter(|path| !self.written.contains(&workspace.join(path))) {
            write!(summary, "\n  {} is not written", missing.display()).ok();
        }
        for (count, what) in
            [(self.failed, "failed"), (self.stopped, "were stopped")].iter().filter(|(count, _)| *count > 0)
        {
            write!(summary, "\n  calls that {what}: {count}").ok();
        }
        if !self.last_words.is_empty() {
            write!(summary, "\n  the model last said: {:?}", brief(&self.last_words)).ok();
        }
        summary
    }
}
