//! Writes blocks as paragraphs with named styles.

use std::slice;

use skillcell_sdk::Result;

use super::numbering::{INDENT, LEVELS};
use super::{TEXT_WIDTH, Writer, runs};
use crate::markdown::{Block, Span, plain};

/// What surrounds a block.
#[derive(Clone, Copy)]
pub struct Place {
    /// That of a plain paragraph here.
    style: &'static str,
    /// How many lists it is in.
    level: usize,
    /// In twentieths of a point.
    pub indent: usize,
}

impl Place {
    const BODY: Self = Self { style: "BodyText", level: 0, indent: 0 };

    pub fn width(self) -> usize {
        TEXT_WIDTH - self.indent
    }

    fn inside(self, style: &'static str) -> Self {
        Self { style, indent: (self.indent + INDENT).min(LEVELS * INDENT), ..self }
    }

    fn indentation(self) -> String {
        if self.indent == 0 { String::new() } else { format!(r#"<w:ind w:left="{}"/>"#, self.indent) }
    }
}

pub fn paragraph(style: &str, properties: &str, runs: &str) -> String {
    format!(r#"<w:p><w:pPr><w:pStyle w:val="{style}"/>{properties}</w:pPr>{runs}</w:p>"#)
}

impl Writer {
    pub fn body(&mut self, blocks: &[Block]) -> Result<String> {
        // A link may point at a later heading.
        for (index, block) in blocks.iter().enumerate() {
            if let Block::Heading(_, spans) = block {
                self.anchors.entry(anchor(&plain(spans))).or_insert(index);
            }
        }
        let mut xml = String::new();
        for (index, block) in blocks.iter().enumerate() {
            xml += &match block {
                Block::Heading(level, spans) => {
                    let runs = self.runs(spans, TEXT_WIDTH)?;
                    let marked = format!(
                        r#"<w:bookmarkStart w:id="{index}" w:name="_Heading{index}"/>{runs}<w:bookmarkEnd w:id="{index}"/>"#
                    );
                    paragraph(&format!("Heading{level}"), "", &marked)
                }
                _ => self.blocks(slice::from_ref(block), Place::BODY)?,
            };
        }
        Ok(xml)
    }

    pub fn footnote(&mut self, id: usize, blocks: &[Block]) -> Result<String> {
        const MARK: &str = r#"<w:r><w:rPr><w:rStyle w:val="FootnoteReference"/></w:rPr><w:footnoteRef/></w:r><w:r><w:t xml:space="preserve"> </w:t></w:r>"#;
        let (place, (first, rest)) = (Place { style: "FootnoteText", ..Place::BODY }, opening(blocks));
        let first = paragraph(place.style, "", &format!("{MARK}{}", self.runs(first, TEXT_WIDTH)?));
        Ok(format!(r#"<w:footnote w:id="{id}">{first}{}</w:footnote>"#, self.blocks(rest, place)?))
    }

    fn blocks(&mut self, blocks: &[Block], place: Place) -> Result<String> {
        let (mut xml, indentation) = (String::new(), place.indentation());
        for block in blocks {
            xml += &match block {
                Block::Paragraph(spans) => {
                    let style =
                        if matches!(&spans[..], [Span { image: Some(_), .. }]) { "Figure" } else { place.style };
                    paragraph(style, &indentation, &self.runs(spans, place.width())?)
                }
                Block::Heading(level, spans) => {
                    paragraph(&format!("Heading{level}"), &indentation, &self.runs(spans, place.width())?)
                }
                Block::Code(code) => paragraph("Code", &indentation, &runs::run("", code.trim_end_matches('\n'))),
                Block::Quote(blocks) => self.blocks(blocks, place.inside("Quote"))?,
                Block::List(first, items) => self.list(*first, items, place)?,
                Block::Table(alignments, rows) => self.table(alignments, rows, place)?,
                Block::Rule => paragraph("Rule", &indentation, ""),
            };
        }
        Ok(xml)
    }

    fn list(&mut self, first: Option<u64>, items: &[Vec<Block>], place: Place) -> Result<String> {
        let level = place.level.min(LEVELS - 1);
        let id = self.numbering.start(first, level);
        let inside = Place { level: level + 1, ..place.inside("ListContinue") };
        let number = format!(r#"<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{id}"/></w:numPr>"#);
        let indentation = match inside.indent {
            usual if usual == inside.level * INDENT => String::new(),
            left => format!(r#"<w:ind w:left="{left}" w:hanging="{INDENT}"/>"#),
        };
        let style = if first.is_some() { "ListNumber" } else { "ListBullet" };
        let mut xml = String::new();
        for (index, (first, rest)) in items.iter().map(|item| opening(item)).enumerate() {
            // Items stand close together, so the list ends with the space of a paragraph.
            let is_end = level == 0 && index + 1 == items.len() && rest.is_empty();
            let spacing = if is_end { r#"<w:spacing w:after="160"/>"# } else { "" };
            xml += &paragraph(style, &format!("{number}{spacing}{indentation}"), &self.runs(first, inside.width())?);
            xml += &self.blocks(rest, inside)?;
        }
        Ok(xml)
    }
}

/// The text that stands beside a bullet or a number, and the blocks after it.
fn opening(blocks: &[Block]) -> (&[Span], &[Block]) {
    match blocks {
        [Block::Paragraph(spans), rest @ ..] => (spans, rest),
        _ => (&[], blocks),
    }
}

/// What follows `#` in a link to this heading.
fn anchor(heading: &str) -> String {
    let words = heading.trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|&c| c.is_alphanumeric() || c == '-' || c == '_').collect()
}
