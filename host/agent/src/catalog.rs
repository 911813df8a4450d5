//! The skills and tools that a model is told of, within a budget however many are installed.

use serde_json::json;
use skillcell_policy::ToolSpec;

use crate::relevance::ranked;
use crate::{SkillSummary, Tool};

const SKILL_BYTES: usize = 12_000;
const TOOL_BYTES: usize = 40_000;
/// OpenAI takes 128, and the loop has a few of its own.
const MAX_TOOLS: usize = 110;
/// The Agent Skills format's own limit, which real skills exceed.
const MAX_DESCRIPTION_CHARS: usize = 1024;

/// A line for every skill if those fit, or else for those nearest to `task`.
pub(crate) fn skill_lines(skills: &[SkillSummary], task: &str) -> Vec<String> {
    let size = |lines: &[String]| lines.iter().map(|line| line.len() + 1).sum::<usize>();
    for most in [MAX_DESCRIPTION_CHARS, 200] {
        let all: Vec<_> = skills.iter().map(|skill| line(skill, most)).collect();
        if size(&all) <= SKILL_BYTES {
            return all;
        }
    }
    let mut room = SKILL_BYTES;
    let fits = |line: &String| room.checked_sub(line.len() + 1).map(|left| room = left).is_some();
    search(skills, task).into_iter().map(|skill| line(skill, 300)).take_while(fits).collect()
}

pub(crate) fn search<'a>(skills: &'a [SkillSummary], query: &str) -> Vec<&'a SkillSummary> {
    ranked(query, skills, |skill| format!("{} {:.MAX_DESCRIPTION_CHARS$}", skill.name, skill.description))
}

/// As JSON, a description cannot pass for another entry or for the text around it.
pub(crate) fn line(skill: &SkillSummary, most: usize) -> String {
    json!({"name": skill.name, "description": format!("{:.most$}", skill.description)}).to_string()
}

/// Skillcell's own tools, and as many others as fit: first those of the skills that were loaded last.
pub(crate) fn tools(all: &[Tool], loaded: &[String]) -> Vec<ToolSpec> {
    let rank = |tool: &Tool| {
        tool.skill.as_ref().map(|skill| loaded.iter().rev().position(|name| name == skill).unwrap_or(usize::MAX))
    };
    let size = |tool: &Tool| tool.spec.description.len() + tool.spec.input_schema.to_string().len();
    let mut offered: Vec<_> = all.iter().collect();
    if offered.len() > MAX_TOOLS || all.iter().map(size).sum::<usize>() > TOOL_BYTES {
        offered.retain(|tool| rank(tool) != Some(usize::MAX));
        offered.sort_by_key(|tool| rank(tool));
        let mut room = 2 * TOOL_BYTES;
        offered.retain(|tool| room.checked_sub(size(tool)).map(|left| room = left).is_some());
        offered.truncate(MAX_TOOLS);
        // To load a skill again must not change what is sent.
        offered.sort_by_key(|tool| &tool.spec.name);
    }
    offered.into_iter().map(|tool| tool.spec.clone()).collect()
}
