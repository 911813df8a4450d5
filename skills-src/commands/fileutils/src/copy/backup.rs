//! Names the backup of a file that is about to be replaced.

use std::io;

use file_status::name::{last, parent};
use file_status::root;
use program::Failure;

use crate::options::invalid_value;

#[derive(Clone, Copy, PartialEq)]
pub enum Naming {
    /// The name with a suffix.
    Simple,
    /// `name.~1~`, `name.~2~` and so on.
    Numbered,
    /// Numbered if the file has a numbered backup already.
    Existing,
}

pub struct Backup {
    pub naming: Naming,
    suffix: String,
}

impl Backup {
    /// Reads the values of `--backup` and `--suffix`. The result is `None` if they turn backups off.
    pub fn parse(control: Option<String>, suffix: Option<String>) -> Result<Option<Self>, Failure> {
        let or_variable = |given: Option<String>, name| given.or(std::env::var(name).ok()).filter(|it| !it.is_empty());
        let naming = match or_variable(control, "VERSION_CONTROL").as_deref() {
            Some("none" | "off") => return Ok(None),
            Some("simple" | "never") => Naming::Simple,
            Some("numbered" | "t") => Naming::Numbered,
            Some("existing" | "nil") | None => Naming::Existing,
            Some(other) => return Err(invalid_value("--backup", other)),
        };
        let suffix = or_variable(suffix, "SIMPLE_BACKUP_SUFFIX").filter(|suffix| !suffix.contains('/'));
        Ok(Some(Self { naming, suffix: suffix.unwrap_or_else(|| "~".to_owned()) }))
    }

    pub fn name_for(&self, path: &str) -> io::Result<String> {
        let path = path.trim_end_matches('/');
        let number = |(name, _): &(String, _)| -> Option<u64> {
            name.strip_prefix(last(path))?.strip_prefix(".~")?.strip_suffix('~')?.parse().ok()
        };
        let highest = match self.naming {
            Naming::Simple => None,
            _ => root::list(parent(path).unwrap_or("."))?.iter().filter_map(number).max(),
        };
        Ok(match (self.naming, highest) {
            (Naming::Numbered, _) | (_, Some(_)) => format!("{path}.~{}~", highest.unwrap_or(0).saturating_add(1)),
            _ => format!("{path}{}", self.suffix),
        })
    }
}
