//! Defines bullets and list numbers.

/// As many as Word has.
pub const LEVELS: usize = 9;
/// For each level, in twentieths of a point.
pub const INDENT: usize = 420;

const BULLETS: usize = 1;

/// The first number and the level of each numbered list. Each has a definition of its own, so that it counts anew.
#[derive(Default)]
pub struct Numbering(Vec<(u64, usize)>);

impl Numbering {
    /// Returns the id for a new list's paragraphs.
    pub fn start(&mut self, first: Option<u64>, level: usize) -> usize {
        let Some(first) = first else {
            return BULLETS;
        };
        self.0.push((first, level));
        BULLETS + self.0.len()
    }

    pub fn xml(&self) -> String {
        let mut xml = definition(0, "bullet", |level| ["•", "–"][level % 2].to_owned());
        xml += &definition(1, "decimal", |level| format!("%{}.", level + 1));
        xml += &format!(r#"<w:num w:numId="{BULLETS}"><w:abstractNumId w:val="0"/></w:num>"#);
        for ((first, level), id) in self.0.iter().zip(BULLETS + 1..) {
            xml += &format!(
                r#"<w:num w:numId="{id}"><w:abstractNumId w:val="1"/><w:lvlOverride w:ilvl="{level}"><w:startOverride w:val="{first}"/></w:lvlOverride></w:num>"#
            );
        }
        xml
    }
}

fn definition(id: usize, format: &str, label: fn(usize) -> String) -> String {
    let level = |level| {
        let (label, left) = (label(level), (level + 1) * INDENT);
        format!(
            r#"<w:lvl w:ilvl="{level}"><w:start w:val="1"/><w:numFmt w:val="{format}"/><w:lvlText w:val="{label}"/><w:lvlJc w:val="left"/><w:pPr><w:ind w:left="{left}" w:hanging="{INDENT}"/></w:pPr></w:lvl>"#
        )
    };
    let levels: String = (0..LEVELS).map(level).collect();
    format!(r#"<w:abstractNum w:abstractNumId="{id}"><w:multiLevelType w:val="multilevel"/>{levels}</w:abstractNum>"#)
}
