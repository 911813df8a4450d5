//! Writes a table whose columns are uncertain as the page has it, with spaces in place of cells' edges.

use unicode_width::UnicodeWidthStr;

use super::{Table, quantile, rows};

const NOTE: &str = "[uncertain table: the page does not show which heading each cell is under, so the text keeps its \
    position]\n";
/// In ems: the width of the page that one character stands for.
const CHARACTER: f64 = 0.5;
/// In characters. A table that would be wider is scaled down.
const WIDEST: f64 = 200.0;

pub fn write(table: &Table) -> String {
    let phrases = table.iter().flatten().flatten().copied();
    let left = phrases.clone().map(|phrase| phrase.left).fold(f64::INFINITY, f64::min);
    let width = phrases.clone().map(|phrase| phrase.right - left).fold(0.0, f64::max);
    let step = (CHARACTER * quantile(phrases.clone().map(|phrase| phrase.em), 0.5)).max(width / WIDEST);
    let mut text = NOTE.to_owned();
    for line in rows::lines(phrases) {
        let mut used = 0;
        for phrase in line {
            let (start, words) = (((phrase.left - left) / step).round() as usize, phrase.text.trim());
            let gap = start.saturating_sub(used).max(usize::from(used > 0));
            text += &(" ".repeat(gap) + words);
            used += gap + words.width();
        }
        text.push('\n');
    }
    text
}
