//! Catches the slips that make a formula unreadable, and formulas that reach out of the workbook.

use rust_xlsxwriter::Formula;

const MAX_CHARACTERS: usize = 8192;

/// These act when the file is opened, where no grant holds.
const OUTWARD: [&str; 12] = [
    "CALL",
    "DDE",
    "IMAGE",
    "IMPORTDATA",
    "IMPORTFEED",
    "IMPORTHTML",
    "IMPORTRANGE",
    "IMPORTXML",
    "REGISTER",
    "REGISTER.ID",
    "RTD",
    "WEBSERVICE",
];

pub fn checked(text: &str) -> Result<Formula, String> {
    let text = text.trim().trim_start_matches('=');
    if text.is_empty() || text.chars().count() > MAX_CHARACTERS {
        return Err(format!("a formula has 1 to {MAX_CHARACTERS} characters"));
    }
    match fault(text) {
        Some(fault) => Err(format!("the formula `{text}` {fault}")),
        None => Ok(Formula::new(text)),
    }
}

fn fault(text: &str) -> Option<String> {
    let (mut quote, mut open, mut word) = (None, Vec::new(), String::new());
    for character in text.chars() {
        if let Some(mark) = quote {
            quote = quote.filter(|_| character != mark);
            continue;
        }
        match character {
            '"' | '\'' => quote = Some(character),
            '(' => {
                let name =
                    word.trim_end().rsplit(char::is_whitespace).next().unwrap_or("").trim_start_matches("_XLFN.");
                if OUTWARD.contains(&name) {
                    return Some(format!("uses {name}, which reaches outside the workbook"));
                }
                open.push(')');
            }
            '{' => open.push('}'),
            ')' | '}' if open.pop() != Some(character) => return Some(format!("has an unmatched `{character}`")),
            '|' => return Some("has a `|`, which calls another program".to_owned()),
            ';' if open.last() != Some(&'}') => return Some("has a `;`; part arguments with commas".to_owned()),
            '（' | '）' | '，' | '：' | '“' | '”' => {
                return Some(format!("has `{character}`; use ASCII punctuation"));
            }
            _ => {}
        }
        if character.is_alphanumeric() || character.is_whitespace() || matches!(character, '.' | '_') {
            word.extend(character.to_uppercase());
        } else {
            word.clear();
        }
    }
    quote.or(open.pop()).map(|missing| format!("lacks a closing `{missing}`"))
}
