//! Puts a failed call into words, for a person or a model.

use skillcell_engine::Failure;
use skillcell_format::SkillName;
use skillcell_policy::{Effect, Limit};

use crate::{Broker, CallReport, own_name};

const MAX_LISTED: usize = 5;

impl Broker {
    /// Why a call failed: first each denial, which is the likely cause, then the tool's own words.
    pub fn explain(&self, skill: &SkillName, tool: &str, report: &CallReport, failure: &Failure) -> String {
        let config = self.home.config.display();
        let mut parts: Vec<String> = report.denials.iter().map(ToString::to_string).collect();
        // The tool's words are set off, so that they cannot pass for a denial's advice.
        parts.push(format!("{skill} {tool}: {}", failure.to_string().trim_end().replace('\n', "\n  | ")));
        match failure {
            Failure::Limit(Limit::Timeout(_)) if *skill == own_name() => {
                parts.push(format!("  to allow it: raise `timeout` under [native] in {config}"))
            }
            Failure::Limit(Limit::Timeout(_)) => parts.push(format!(
                "  to allow it: call it with a longer --timeout, or raise `timeout` under [limits] in {config}"
            )),
            Failure::Limit(limit) => parts
                .extend(limit.setting().map(|key| format!("  to allow it: raise `{key}` under [limits] in {config}"))),
            _ => {}
        }
        if !report.taken_back.is_empty() {
            parts.push(format!("  its unfinished work was rolled back: {}", listed(&report.taken_back)));
            parts.extend(report.can_be_redone.then(|| format!("  to bring that back: skillcell redo {}", report.id)));
        }
        let changed: Vec<_> = report.effects.iter().filter(|effect| !effect.paths().is_empty()).cloned().collect();
        if matches!(failure, Failure::Conflict { .. }) && changed.is_empty() {
            parts.push("  none of its changes to your files remains, so it can be run again".to_owned());
        }
        if !changed.is_empty() {
            parts.push(format!("  before it failed, it began to: {}", listed(&changed)));
            let mut paths = report.effects.iter().flat_map(Effect::paths);
            let is_kept = paths.any(|path| !report.not_kept.iter().any(|lost| lost == path));
            parts.extend(is_kept.then(|| format!("  to take that back: skillcell undo {}", report.id)));
        }
        let sent =
            report.effects.iter().filter(|effect| matches!(effect, Effect::Request { .. }) && effect.is_external());
        parts.extend(sent.take(MAX_LISTED).map(|effect| format!("  it had already sent: {}", line(effect))));
        parts.join("\n")
    }
}

fn line(effect: &Effect) -> String {
    format!("{:.200}", effect.to_string().replace('\n', "\\n"))
}

fn listed(effects: &[Effect]) -> String {
    let shown = if effects.len() > MAX_LISTED + 1 { MAX_LISTED } else { effects.len() };
    let more = (effects.len() > shown).then(|| format!("and {} more", effects.len() - shown));
    effects[..shown].iter().map(line).chain(more).collect::<Vec<_>>().join("; ")
}

impl CallReport {
    /// A warning for each file that undo will not be able to restore.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.not_kept.iter().map(|path| {
            format!("warning: {:?} was too large to keep, so its change cannot be undone", path.display().to_string())
        })
    }
}
