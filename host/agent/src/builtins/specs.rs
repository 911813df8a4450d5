//! The loop's own tools, as a model is told of them.

use serde_json::{Value, json};
use skillcell_policy::ToolSpec;

use crate::tool_names::{CANCEL, DELEGATE, FORGET, LOAD_SKILL, READ_OUTPUT, RECALL, REMEMBER, SEARCH_SKILLS, WAIT};

pub(crate) fn specs(has_skills: bool, has_memory: bool, is_sub_agent: bool) -> Vec<ToolSpec> {
    let text = |description: &str| json!({"type": "string", "description": description});
    let call = || text("The call's id, such as c3.");
    let all = [
        (
            LOAD_SKILL,
            "Returns a skill's instructions, or one of the files that they refer to.",
            json!({"name": text("The skill's name."), "file": text("A path within the skill. Leave it out for the instructions.")}),
            &["name"][..],
        ),
        (SEARCH_SKILLS, "Finds installed skills.", json!({"query": text("Words for what you need.")}), &["query"]),
        (
            READ_OUTPUT,
            "Returns more of a result that was cut.",
            json!({"id": call(), "offset": {"type": "integer", "description": "The byte to start at."}}),
            &["id", "offset"],
        ),
        (WAIT, "Waits for a call in the background, and returns its result.", json!({"id": call()}), &["id"]),
        (CANCEL, "Stops a call in the background.", json!({"id": call()}), &["id"]),
        (
            DELEGATE,
            "Gives a large, separate part of the task to a sub-agent, and returns its answer. It sees nothing of this conversation.",
            json!({
                "task": text("All that it needs to know."),
                "mode": {
                    "type": "string",
                    "enum": ["plan", "ask", "auto", "full"],
                    "description": "Never wider than your own, which is the default. Several in `plan`, which only reads, work at once.",
                },
            }),
            &["task"],
        ),
        (
            REMEMBER,
            "Keeps a short note for later tasks, such as a preference that the user stated.",
            json!({
                "text": text("The note."),
                "scope": {"type": "string", "enum": ["workspace", "user"], "description": "`user` for all workspaces."},
            }),
            &["text"],
        ),
        (
            RECALL,
            "Returns the notes from earlier tasks.",
            json!({"query": text("Words to look for. Leave it out for the newest.")}),
            &[],
        ),
        (
            FORGET,
            "Removes a note.",
            json!({"id": {"type": "integer", "description": "As `recall` gives it."}}),
            &["id"],
        ),
    ];
    let is_offered = |name: &str| match name {
        LOAD_SKILL | SEARCH_SKILLS => has_skills,
        DELEGATE => !is_sub_agent,
        REMEMBER | RECALL | FORGET => has_memory,
        _ => true,
    };
    let spec = |(name, description, properties, required): (&str, &str, Value, &[&str])| {
        ToolSpec::new(name, description, json!({"type": "object", "properties": properties, "required": required}))
    };
    all.into_iter().filter(|(name, ..)| is_offered(name)).map(spec).collect()
}
