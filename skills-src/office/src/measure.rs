//! Estimates the room that text takes. The reader's fonts are unknown, so the estimates err on the wide side.

use unicode_width::UnicodeWidthChar;

use crate::language::is_unspaced;

/// The width of one line, in multiples of the font's size.
pub fn ems(text: &str) -> f64 {
    let em = |character: char| match character {
        ' ' | 'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | ';' | '\'' | '!' => 0.28,
        'f' | 'r' | 't' | '(' | ')' | '-' => 0.37,
        'm' | 'w' | 'M' | 'W' | '@' | '%' => 0.88,
        _ if character.width() == Some(2) || matches!(character, '—' | '…' | '“' | '”') => 1.0,
        _ if character.width() == Some(0) => 0.0,
        _ if character.is_uppercase() => 0.66,
        _ => 0.55,
    };
    text.chars().map(em).sum()
}

/// The pieces between which a line may break.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(|character: char| character.is_whitespace() || is_unspaced(character))
}

/// How many lines the text wraps to, at a width in ems.
pub fn lines(text: &str, width: f64) -> usize {
    let wrap = |line: &str| {
        let (mut count, mut used) = (1, 0.0);
        for word in words(line) {
            if used > 0.0 && used + ems(word.trim_end()) > width {
                (count, used) = (count + 1, 0.0);
            }
            used += ems(word);
            while used > width + ems(" ") {
                (count, used) = (count + 1, used - width.max(1.0));
            }
        }
        count
    };
    text.split('\n').map(wrap).sum()
}

/// Each column's share of a table that is `width` ems wide. Words stay whole if they can.
pub fn column_shares(rows: &[Vec<String>], width: f64) -> Vec<f64> {
    const PADDING: f64 = 1.6;
    let count = rows.iter().map(Vec::len).max().unwrap_or(0);
    let (mut least, mut most) = (vec![2.0 + PADDING; count], vec![2.0 + PADDING; count]);
    for (column, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
        let line = cell.lines().map(ems).fold(0.0, f64::max);
        // A short cell counts as one word, or Chinese would be set a character to a line.
        let word = words(cell).map(ems).fold(line.min(6.0), f64::max).min(14.0);
        least[column] = f64::max(least[column], word + PADDING);
        most[column] = f64::max(most[column], line + PADDING);
    }
    let (all_least, all_most): (f64, f64) = (least.iter().sum(), most.iter().sum());
    let stretch =
        if all_most > all_least { ((width - all_least) / (all_most - all_least)).clamp(0.0, 1.0) } else { 0.0 };
    let total = all_least + stretch * (all_most - all_least);
    least.iter().zip(most).map(|(least, most)| (least + stretch * (most - least)) / total).collect()
}
