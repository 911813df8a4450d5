//! Counts a Word document's list numbers, which it does not store as text.

use std::collections::HashMap;

use roxmltree::Node;

use super::docx::value;
use crate::xml::{attribute, children};

#[derive(Clone, Default)]
struct Level {
    format: String,
    /// Such as `%1.%2`.
    pattern: String,
    start: u32,
}

struct List {
    definition: String,
    /// Where each level starts anew, until that has happened.
    restarts: [Option<u32>; 9],
}

/// Lists that share a definition share its counts.
#[derive(Default)]
pub struct Numbering {
    definitions: HashMap<String, ([Level; 9], [Option<u32>; 9])>,
    lists: HashMap<String, List>,
}

impl Numbering {
    pub fn new(root: Node) -> Self {
        let (mut numbering, id) = (Self::default(), |node, name| attribute(node, name).unwrap_or_default().to_owned());
        let at_level = |node, name, level: usize| {
            children(node, name).find(|child| attribute(*child, "ilvl").and_then(|n| n.parse().ok()) == Some(level))
        };
        for node in children(root, "abstractNum") {
            let levels = std::array::from_fn(|level| {
                let text =
                    |name| at_level(node, "lvl", level).and_then(|node| value(node, &[name])).unwrap_or_default();
                let pattern = text("lvlText").chars().take(64).collect();
                Level { format: text("numFmt").to_owned(), pattern, start: text("start").parse().unwrap_or(0) }
            });
            numbering.definitions.insert(id(node, "abstractNumId"), (levels, [None; 9]));
        }
        for node in children(root, "num") {
            let restarts = std::array::from_fn(|level| {
                value(at_level(node, "lvlOverride", level)?, &["startOverride"])?.parse().ok()
            });
            let definition = value(node, &["abstractNumId"]).unwrap_or_default().to_owned();
            numbering.lists.insert(id(node, "numId"), List { definition, restarts });
        }
        numbering
    }

    /// The indented marker of a list's next paragraph.
    pub fn next(&mut self, list: &str, level: usize) -> Option<String> {
        let list = self.lists.get_mut(list)?;
        let (levels, counts) = self.definitions.get_mut(&list.definition)?;
        let following = counts[level].map_or(levels[level].start, |count| count.saturating_add(1));
        counts[level] = Some(list.restarts[level].take().unwrap_or(following));
        counts[level + 1..].fill(None);
        let mut marker = if levels[level].format == "bullet" { "-" } else { &levels[level].pattern }.to_owned();
        for (index, Level { format, start, .. }) in levels.iter().enumerate() {
            marker = marker.replace(&format!("%{}", index + 1), &numeral(counts[index].unwrap_or(*start), format));
        }
        (!marker.is_empty()).then(|| format!("{}{marker} ", "  ".repeat(level)))
    }
}

/// In digits, if the format or the range is not one of these.
fn numeral(number: u32, format: &str) -> String {
    const ROMAN: [&str; 10] = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"];
    const HAN: [&str; 10] = ["", "一", "二", "三", "四", "五", "六", "七", "八", "九"];
    let (tens, units) = (number as usize / 10, number as usize % 10);
    match (format, number) {
        ("none", _) => String::new(),
        ("upperLetter", _) => numeral(number, "lowerLetter").to_uppercase(),
        ("upperRoman", _) => numeral(number, "lowerRoman").to_uppercase(),
        ("lowerLetter", 1..=26) => char::from(b'a' + number as u8 - 1).to_string(),
        ("lowerRoman", 1..40) => "x".repeat(tens) + ROMAN[units],
        (_, 1..100) if format.contains("eseCounting") => {
            [if tens > 1 { HAN[tens] } else { "" }, if tens > 0 { "十" } else { "" }, HAN[units]].concat()
        }
        _ => number.to_string(),
    }
}
