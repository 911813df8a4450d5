//! The notations for permission bits: `644`, `u+x,go=r` and `-rw-r--r--`.

use program::Failure;

use crate::Kind;

const ALL: u32 = 0o7777;
const SET_IDS: u32 = 0o6000;

/// A mode as `chmod` takes it, which may depend on the mode that a file has.
pub struct ModeChange(Vec<Step>);

struct Step {
    /// The bits of the users named, or `None` if none were and the umask decides.
    users: Option<u32>,
    operator: u8,
    bits: Bits,
}

enum Bits {
    Octal {
        bits: u32,
        clears_set_ids: bool,
    },
    /// `executes_if_any` is `X`, which applies to folders and to files that somebody may execute.
    Letters {
        bits: u32,
        executes_if_any: bool,
    },
    /// The bits that one class of users has, which lie this far to the left.
    CopyOf(u32),
}

impl ModeChange {
    pub fn parse(text: &str) -> Result<Self, Failure> {
        let steps = match octal(text) {
            Some(bits) => {
                let bits = Bits::Octal { bits, clears_set_ids: text.len() > 4 };
                Some(vec![Step { users: Some(ALL), operator: b'=', bits }])
            }
            None => text.split(',').try_fold(Vec::new(), parse_clause),
        };
        steps.map(Self).ok_or_else(|| Failure::new(1, format_args!("invalid mode: '{text}'")))
    }

    pub fn apply(&self, mode: u32, is_folder: bool, umask: u32) -> u32 {
        self.0.iter().fold(mode & ALL, |mode, step| {
            let bits = match step.bits {
                Bits::Letters { bits, executes_if_any: true } if is_folder || mode & 0o111 != 0 => bits | 0o111,
                Bits::Letters { bits, .. } | Bits::Octal { bits, .. } => bits,
                Bits::CopyOf(shift) => (mode >> shift & 7) * 0o111,
            } & step.users.unwrap_or(!umask);
            let keeps_set_ids = is_folder && !matches!(step.bits, Bits::Octal { clears_set_ids: true, .. });
            match step.operator {
                b'+' => mode | bits,
                b'-' => mode & !bits,
                _ => mode & (!step.users.unwrap_or(ALL) | if keeps_set_ids { SET_IDS } else { 0 }) | bits,
            }
        })
    }
}

fn octal(text: &str) -> Option<u32> {
    u32::from_str_radix(text, 8).ok().filter(|&bits| bits <= ALL && !text.starts_with('+'))
}

/// Adds the steps of a clause such as `ug+r-w`.
fn parse_clause(mut steps: Vec<Step>, clause: &str) -> Option<Vec<Step>> {
    const OPERATORS: [char; 3] = ['+', '-', '='];
    let (names, actions) = clause.split_at(clause.find(OPERATORS)?);
    let users = bits_of(names, &[('u', 0o4700), ('g', 0o2070), ('o', 0o1007), ('a', ALL)])?;
    let users = (users != 0).then_some(users);
    for (operator, letters) in actions.matches(OPERATORS).zip(actions.split(OPERATORS).skip(1)) {
        let (users, bits) = match (letters, octal(letters)) {
            (_, Some(bits)) if users.is_none() => (Some(ALL), Bits::Octal { bits, clears_set_ids: true }),
            ("u", _) => (users, Bits::CopyOf(6)),
            ("g", _) => (users, Bits::CopyOf(3)),
            ("o", _) => (users, Bits::CopyOf(0)),
            _ => {
                let meanings = [('r', 0o444), ('w', 0o222), ('x', 0o111), ('X', 0), ('s', SET_IDS), ('t', 0o1000)];
                (users, Bits::Letters { bits: bits_of(letters, &meanings)?, executes_if_any: letters.contains('X') })
            }
        };
        steps.push(Step { users, operator: operator.as_bytes()[0], bits });
    }
    Some(steps)
}

fn bits_of(letters: &str, meanings: &[(char, u32)]) -> Option<u32> {
    letters.chars().try_fold(0, |bits, letter| Some(bits | meanings.iter().find(|(known, _)| *known == letter)?.1))
}

/// A kind and a mode as `ls -l` shows them.
pub fn letters(kind: Kind, mode: u32) -> String {
    let mut text = String::from(kind.letter());
    for (shift, special, mark) in [(6, 0o4000, 's'), (3, 0o2000, 's'), (0, 0o1000, 't')] {
        let has = |bit: u32| mode >> shift & bit != 0;
        text.push(if has(4) { 'r' } else { '-' });
        text.push(if has(2) { 'w' } else { '-' });
        text.push(match (mode & special != 0, has(1)) {
            (true, true) => mark,
            (true, false) => mark.to_ascii_uppercase(),
            (false, true) => 'x',
            (false, false) => '-',
        });
    }
    text
}
