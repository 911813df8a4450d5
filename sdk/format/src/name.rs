//! Names of skills, secrets and programs, in forms that are safe as file names and in commands.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Language, serde_as_text};

/// Lower-case letters and digits of any script, joined by single hyphens; at most 64 characters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SkillName(String);

impl SkillName {
    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for SkillName {
    type Err = Error;

    /// Normalises any spelling: `PDF Tools` and `pdf_tools` are both `pdf-tools`.
    fn from_str(written: &str) -> Result<Self, Error> {
        let lower = written.to_lowercase();
        let words: Vec<_> = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let mut name: String = words.join("-").chars().take(64).collect();
        // 64 four-byte letters would not fit in a file name.
        name.truncate(name.floor_char_boundary(200));
        match name.trim_end_matches('-') {
            "" => Err(Error::value(written, "a skill name: it needs a letter or a digit")),
            name => Ok(Self(name.to_owned())),
        }
    }
}

impl fmt::Display for SkillName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

serde_as_text!(SkillName);

/// The environment variable in which a skill finds a secret's placeholder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SecretName(String);

impl SecretName {
    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for SecretName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let is_variable = name.len() <= 128
            && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_variable {
            return Err(Error::value(name, "a secret name: use letters, digits and `_`, as in EXAMPLE_TOKEN"));
        }
        if matches!(name, "HOME" | "TMPDIR" | "PWD" | "PATH") {
            return Err(Error::value(name, "free for a secret: the sandbox reserves that variable"));
        }
        Ok(Self(name.to_owned()))
    }
}

impl fmt::Display for SecretName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

serde_as_text!(SecretName);

/// A native program, by the name under which it is found on the `PATH`. Every Python is `python3`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProgramName(String);

impl ProgramName {
    /// The native interpreter of a language.
    pub fn of(language: Language) -> Self {
        Self(language.program().to_owned())
    }

    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for ProgramName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let is_plain = name.len() <= 128
            && name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "._+-".contains(c));
        match name {
            _ if !is_plain => Err(Error::value(name, "one program's name, such as git, with no folder or argument")),
            _ if Language::of_program(name) == Language::Python => Ok(Self::of(Language::Python)),
            "nodejs" => Ok(Self::of(Language::JavaScript)),
            _ => Ok(Self(name.to_owned())),
        }
    }
}

impl fmt::Display for ProgramName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

serde_as_text!(ProgramName);
