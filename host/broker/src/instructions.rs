//! Gives a model a skill's text, and notes that the model has read it.

use std::path::Path;

use skillcell_format::{Skill, SkillName, connector, text};
use skillcell_journal::AuditEvent;
use skillcell_library::{Record, SkillKind};

use crate::outlook::listed;
use crate::{Broker, Error, Result, Session};

/// The most files that are named after a skill's instructions.
const MAX_LISTED: usize = 200;

impl Broker {
    /// A skill's instructions followed by the names of its other files, or else the text of one of those.
    pub fn read_skill(&self, session: &Session, name: &SkillName, file: Option<&str>) -> Result<String> {
        let shown = file.map(|file| format!("{:.1000}", session.state.redactor.text(file.to_owned())));
        self.audit.append(name, Some(session.id()), None, AuditEvent::Load { file: shown })?;
        session.check_mandate(name)?;
        let record = self.catalog.skill(name)?;
        session.state.history.lock().loaded.extend((!record.is_bundled()).then(|| name.clone()));
        let package = match record.kind() {
            SkillKind::Connector(definition, _) if record.is_bundled() => {
                return Ok(connector::instructions(definition));
            }
            _ => self.catalog.package(&record)?,
        };
        let mut readable = package.files().filter(|(path, bytes)| {
            !bytes.is_empty() && !text::is_binary(bytes) && !self.gates.hides(&Path::new("/skills").join(path))
        });
        if let Some(file) = file {
            let file = file.trim_start_matches(&format!("/skills/{name}/")).trim_start_matches("./");
            let missing = || Error::NotOffered(format!("{name} has no text file `{file}`"));
            return Ok(text::decode(file, readable.find(|(path, _)| *path == file).ok_or_else(missing)?.1)?);
        }
        let mut text = Skill::read(&package)?.instructions;
        if record.kind().lends_grant_to_shell() {
            text += &self.advice_on_running(&record);
        }
        let is_other = |path: &&str| !["SKILL.md", "skillcell.toml"].iter().any(|own| own.eq_ignore_ascii_case(path));
        let others: Vec<_> = readable.map(|(path, _)| path).filter(is_other).take(MAX_LISTED).collect();
        Ok(if others.is_empty() { text } else { format!("{text}\n\nIts other files:\n{}", others.join("\n")) })
    }

    /// How a model runs a skill's scripts and examples here, and what it will find missing.
    fn advice_on_running(&self, skill: &Record) -> String {
        let (name, outlook, dependencies) = (&skill.name, self.outlook(skill), &skill.dependencies);
        let sets = [&dependencies.native_python, &dependencies.npm];
        let has_packages = !skill.python.wheels.is_empty() || sets.iter().any(|set| !set.installed.is_empty());
        let mut lines = Vec::new();
        if !skill.scripts.is_empty() || has_packages || !outlook.programs.is_empty() {
            lines.push(format!(
                "Run its scripts with the `shell` tool, with `skill` set to \"{name}\". Its folder is /skills/{name}."
            ));
        }
        if has_packages {
            lines.push(
                "Run its commands and your own code the same way. Its packages are installed there already.".to_owned(),
            );
        }
        if !outlook.programs.is_empty() {
            lines.push(format!("That shell also starts these native programs: {}.", listed(&outlook.programs)));
        }
        if !outlook.missing.is_empty() {
            lines.push(format!("What is missing here: {}.", outlook.missing.join("; ")));
            lines.push(
                "Only the user can mend that, so do not try to install anything. If the job needs it, tell them the command. \
                 Otherwise use what is there: the shell's own commands, Python's and JavaScript's standard modules, and the \
                 `office` skill for Word, Excel, PowerPoint and PDF files."
                    .to_owned(),
            );
        }
        if lines.is_empty() { String::new() } else { format!("\n\n{}", lines.join("\n")) }
    }
}
