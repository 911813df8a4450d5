//! The names of the loop's own tools.

/// The tool that gives a model a skill's instructions.
pub const LOAD_SKILL: &str = "load_skill";
pub(crate) const SEARCH_SKILLS: &str = "search_skills";
pub(crate) const READ_OUTPUT: &str = "read_output";
pub(crate) const WAIT: &str = "wait";
pub(crate) const CANCEL: &str = "cancel";
/// The tool that starts a sub-agent.
pub const DELEGATE: &str = "delegate";
pub(crate) const REMEMBER: &str = "remember";
pub(crate) const RECALL: &str = "recall";
pub(crate) const FORGET: &str = "forget";

/// The tools that touch nothing that another call does.
pub(crate) const TOUCH_NOTHING: [&str; 5] = [LOAD_SKILL, SEARCH_SKILLS, READ_OUTPUT, WAIT, CANCEL];
