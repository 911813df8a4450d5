//! The skills on offer, bundled and installed, and their text.

use std::collections::hash_map::Entry;
use std::path::Path;

use skillcell_format::{Skill, SkillName, connector, sha256, text};
use skillcell_library::{Library, PackageLease, Record};

use crate::audit::Event;
use crate::connectors::{not_set_up, with_enabled_tools};
use crate::{Broker, Error, Session, shell};

/// The name under which models and MCP clients see a tool: `<skill>__<tool>`, or just `shell`.
///
/// Providers accept at most 64 ASCII characters, and some no digit first. A name that does not fit is
/// shortened, and holds a hash that keeps it unique.
pub fn qualified_name(skill: &SkillName, tool: &str) -> String {
    let name = if skill.as_str() == shell::NAME { skill.to_string() } else { format!("{skill}__{tool}") };
    let name = if name.starts_with(|c: char| c.is_ascii_digit()) { format!("_{name}") } else { name };
    if name.is_ascii() && name.len() <= 64 {
        return name;
    }
    let stem: String = skill.as_str().chars().filter(char::is_ascii).take(20).collect();
    format!("{}_{:.8}__{tool:.33}", stem.trim_matches(|c: char| !c.is_ascii_alphabetic()), sha256(name.as_bytes()))
}

impl Broker {
    /// The skill of this name.
    pub fn skill(&self, name: &SkillName) -> Result<Record, Error> {
        self.find(name, Library::get)
    }

    /// The same for a call, which fails if its record has been edited.
    pub(crate) fn sound_skill(&self, name: &SkillName) -> Result<Record, Error> {
        self.find(name, Library::get_sealed)
    }

    /// The same, with a lease that keeps its files while the call runs.
    pub(crate) fn leased_skill(&self, name: &SkillName) -> Result<(Record, PackageLease), Error> {
        let mut skill = self.sound_skill(name)?;
        loop {
            if let Some(lease) = self.library.lease(&skill)? {
                return Ok((skill, lease));
            }
            // Either an update has just replaced the record, or the files are missing.
            let earlier = std::mem::replace(&mut skill, self.sound_skill(name)?);
            if skill == earlier {
                return Err(skillcell_library::Error::Tampered(name.clone()).into());
            }
        }
    }

    fn find(
        &self,
        name: &SkillName,
        get: fn(&Library, &SkillName) -> Result<Option<Record>, skillcell_library::Error>,
    ) -> Result<Record, Error> {
        if let Some(bundled) = self.bundled(name) {
            let record = self.template(name, || Ok(bundled.record()?))?;
            return Ok(Record { consent: self.library.bundled_consent(name)?.unwrap_or(record.consent), ..record });
        }
        let found = match get(&self.library, name)? {
            Some(installed) => Some(installed),
            None => self.added_connector(name)?,
        };
        found.map(with_enabled_tools).ok_or_else(|| match self.connectors.has(name) {
            true => not_set_up(name),
            false => skillcell_library::Error::NotInstalled(name.clone()).into(),
        })
    }

    /// What `make` gives for something embedded, which is parsed only once.
    pub(crate) fn template(
        &self,
        name: &SkillName,
        make: impl FnOnce() -> Result<Record, Error>,
    ) -> Result<Record, Error> {
        Ok(match crate::lock(&self.templates).entry(name.clone()) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => place.insert(make()?).clone(),
        })
    }

    /// Every skill, the bundled ones first, and an error for each that cannot be read.
    pub fn skills(&self) -> Result<(Vec<Record>, Vec<Error>), Error> {
        let bundled = self.bundled.iter().map(|bundled| bundled.name.parse()).collect::<Result<Vec<SkillName>, _>>()?;
        let (mut skills, mut errors) = (Vec::new(), Vec::new());
        let connectors = self.library.bundled_names()?.into_iter().filter(|name| self.bundled(name).is_none());
        for name in bundled.into_iter().chain(connectors).chain(self.library.names()?) {
            match self.skill(&name) {
                Ok(skill) => skills.push(skill),
                Err(error) => errors.push(error),
            }
        }
        Ok((skills, errors))
    }

    /// Differs once [`Broker::skills`] may, and is cheap to ask for.
    pub fn revision(&self) -> impl PartialEq + Send + Sync + use<> {
        self.library.revision()
    }

    /// Fails if a skill's record, which holds its grant, has been edited.
    pub fn check_record(&self, skill: &Record) -> Result<(), Error> {
        let is_sound = skill.is_bundled() || self.library.is_sealed(&skill.name);
        Ok(is_sound.then_some(()).ok_or_else(|| skillcell_library::Error::Tampered(skill.name.clone()))?)
    }

    /// What is wrong with an installed skill's stored files or its record, if anything.
    pub fn verify(&self, skill: &Record) -> Result<Option<String>, Error> {
        Ok(self.library.verify(skill)?)
    }

    /// A skill's instructions followed by the names of its other files, or else the text of one of those.
    pub fn read_skill(&self, session: &Session, name: &SkillName, file: Option<&str>) -> Result<String, Error> {
        const MAX_LISTED: usize = 200;

        self.audit.append(
            name,
            Some(session.id()),
            None,
            Event::Load { file: file.map(|file| format!("{:.1000}", session.state.redactor.text(file.to_owned()))) },
        )?;
        session.check_mandate(name)?;
        let record = self.skill(name)?;
        crate::lock(&session.state.history).loaded.extend((!record.is_bundled()).then(|| name.clone()));
        let package = match (self.bundled(name), &record.connector) {
            (Some(bundled), _) => bundled.package()?,
            (None, Some(definition)) if record.is_bundled() => return Ok(connector::instructions(definition)),
            (None, _) => self.library.package(&record)?,
        };
        let readable = |(path, bytes): &(&str, &[u8])| {
            !bytes.is_empty() && !text::is_binary(bytes) && !self.gates.hides(&Path::new("/skills").join(path))
        };
        let text = match file.map(|file| file.trim_start_matches(&format!("/skills/{name}/")).trim_start_matches("./"))
        {
            Some(file) => match package.files().filter(readable).find(|(path, _)| *path == file) {
                Some((_, bytes)) => text::decode(file, bytes)?,
                None => return Err(Error::Usage(format!("{name} has no text file `{file}`"))),
            },
            None => {
                let is_own =
                    |path: &&str| ["SKILL.md", "skillcell.toml"].iter().any(|own| own.eq_ignore_ascii_case(path));
                let others: Vec<_> = package
                    .files()
                    .filter(readable)
                    .map(|(path, _)| path)
                    .filter(|path| !is_own(path))
                    .take(MAX_LISTED)
                    .collect();
                let instructions = Skill::read(&package)?.instructions;
                let instructions = match record.scripts.is_empty() || record.component_digest.is_some() {
                    true => instructions,
                    false => format!(
                        "{instructions}\n\nRun its scripts with the `shell` tool, with `skill` set to \"{name}\". Its folder is /skills/{name}."
                    ),
                };
                if others.is_empty() {
                    instructions
                } else {
                    format!("{instructions}\n\nIts other files:\n{}", others.join("\n"))
                }
            }
        };
        Ok(text)
    }
}
