//! The options of `set` and `shopt`.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Options {
    pub allexport: bool,
    pub braceexpand: bool,
    pub errexit: bool,
    pub errtrace: bool,
    pub functrace: bool,
    pub hashall: bool,
    pub noclobber: bool,
    pub noexec: bool,
    pub noglob: bool,
    pub nounset: bool,
    pub physical: bool,
    pub pipefail: bool,
    pub xtrace: bool,
    pub dotglob: bool,
    pub expand_aliases: bool,
    pub extglob: bool,
    pub failglob: bool,
    pub globstar: bool,
    pub inherit_errexit: bool,
    pub lastpipe: bool,
    pub nocaseglob: bool,
    pub nocasematch: bool,
    pub nullglob: bool,
    pub patsub_replacement: bool,
    pub xpg_echo: bool,
    /// Whether the script is the argument of `bash -c`.
    pub is_command_line: bool,
}

/// An option's name, its letter if it has one, and its place. One without a place is always off.
type Entry = (&'static str, Option<char>, Option<fn(&mut Options) -> &mut bool>);

macro_rules! entry {
    ($name:ident) => {
        (stringify!($name), None, Some(|options| &mut options.$name))
    };
    ($name:ident, $letter:literal) => {
        (stringify!($name), Some($letter), Some(|options| &mut options.$name))
    };
}

/// In the order of `$-`.
pub const SET_OPTIONS: &[Entry] = &[
    entry!(allexport, 'a'),
    entry!(errexit, 'e'),
    entry!(noglob, 'f'),
    entry!(hashall, 'h'),
    entry!(noexec, 'n'),
    entry!(nounset, 'u'),
    entry!(xtrace, 'x'),
    entry!(braceexpand, 'B'),
    entry!(noclobber, 'C'),
    entry!(errtrace, 'E'),
    entry!(physical, 'P'),
    entry!(functrace, 'T'),
    entry!(pipefail),
    ("histexpand", Some('H'), None),
    ("history", None, None),
    ("keyword", Some('k'), None),
    ("monitor", Some('m'), None),
    ("notify", Some('b'), None),
    ("onecmd", Some('t'), None),
    ("posix", None, None),
    ("privileged", Some('p'), None),
    ("verbose", Some('v'), None),
];

pub const SHOPT_OPTIONS: &[Entry] = &[
    entry!(dotglob),
    entry!(expand_aliases),
    entry!(extglob),
    entry!(failglob),
    entry!(globstar),
    entry!(inherit_errexit),
    entry!(lastpipe),
    entry!(nocaseglob),
    entry!(nocasematch),
    entry!(nullglob),
    entry!(patsub_replacement),
    entry!(xpg_echo),
];

impl Options {
    pub fn initial() -> Self {
        Self { braceexpand: true, hashall: true, patsub_replacement: true, ..Self::default() }
    }

    pub fn get(mut self, table: &[Entry], name: &[u8]) -> Option<bool> {
        let (.., place) = table.iter().find(|entry| entry.0.as_bytes() == name)?;
        Some(place.is_some_and(|place| *place(&mut self)))
    }

    /// Returns whether the option can be so.
    pub fn set(&mut self, table: &[Entry], name: &[u8], is_on: bool) -> bool {
        match table.iter().find(|entry| entry.0.as_bytes() == name) {
            Some((.., Some(place))) => *place(self) = is_on,
            found => return found.is_some() && !is_on,
        }
        true
    }

    /// Takes back the options of `set`, and keeps those of `shopt`.
    pub fn restore(&mut self, mut saved: Self) {
        SET_OPTIONS.iter().filter_map(|entry| entry.2).for_each(|place| *place(self) = *place(&mut saved));
    }

    /// `$-`
    pub fn letters(self) -> String {
        let set = SET_OPTIONS.iter().filter(|entry| self.get(SET_OPTIONS, entry.0.as_bytes()) == Some(true));
        set.filter_map(|entry| entry.1).chain(self.is_command_line.then_some('c')).collect()
    }
}
