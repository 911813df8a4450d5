//! The `docx` tool.

mod blocks;
mod numbering;
mod runs;
mod styles;
mod table;

use std::collections::HashMap;

use skillcell_sdk::{Result, tool};

use crate::file::{self, Written};
use crate::language::Language;
use crate::markdown::{self, Block};
use crate::package::{Builder, Links, RELATIONSHIPS};
use crate::picture::Pictures;
use numbering::Numbering;

/// The room between the margins of an A4 page, in twentieths of a point.
const TEXT_WIDTH: usize = 9026;
const PAGE: &str = r#"<w:pgSz w:w="11906" w:h="16838"/><w:pgMar w:top="1440" w:right="1440" w:bottom="1440" w:left="1440" w:header="720" w:footer="720" w:gutter="0"/>"#;
const PAGE_NUMBER: &str = r#"<w:p><w:pPr><w:pStyle w:val="Footer"/></w:pPr><w:fldSimple w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple></w:p>"#;
const SEPARATORS: &str = r#"<w:footnote w:type="separator" w:id="-1"><w:p><w:r><w:separator/></w:r></w:p></w:footnote><w:footnote w:type="continuationSeparator" w:id="0"><w:p><w:r><w:continuationSeparator/></w:r></w:p></w:footnote>"#;
/// Without the compatibility mode, Word lays the document out as Word 2007 did.
const SETTINGS: &str = r#"<w:footnotePr><w:footnote w:id="-1"/><w:footnote w:id="0"/></w:footnotePr><w:compat><w:compatSetting w:name="compatibilityMode" w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat>"#;

/// What a document gathers as its blocks are written.
#[derive(Default)]
struct Writer {
    /// Those of the part being written.
    links: Links,
    numbering: Numbering,
    pictures: Pictures,
    /// The number of each heading's bookmark, by the anchor that Markdown gives it.
    anchors: HashMap<String, usize>,
    /// The label of each footnote so far. `None` inside a footnote, where there can be no other.
    footnotes: Option<Vec<String>>,
    drawings: usize,
    warnings: Vec<String>,
}

/// Writes a Word document from Markdown: headings, lists, tables, emphasis, code, quotes, links, footnotes and
/// local images.
#[tool]
pub fn docx(
    /// The file to create or replace, ending in .docx.
    path: String,
    /// The whole document. An image is `![description](path)`: a PNG, JPEG or GIF in the workspace.
    markdown: String,
) -> Result<Written> {
    let document = markdown::parse(&markdown)?;
    if document.blocks.is_empty() {
        return Err("`markdown` has no content".into());
    }
    let mut writer = Writer { footnotes: Some(Vec::new()), ..Writer::default() };
    let body = writer.body(&document.blocks)?;
    let mut links = std::mem::take(&mut writer.links);
    let mut footnotes = SEPARATORS.to_owned();
    for (label, id) in writer.footnotes.take().unwrap_or_default().iter().zip(1..) {
        footnotes += &writer.footnote(id, document.footnotes.get(label).map_or(&[], Vec::as_slice))?;
    }

    let mut package = Builder::default();
    let mut add = |kind: &str, root: &str, content: &str, own_links: Links| {
        let name = format!("{kind}.xml");
        package.part(&format!("word/{name}"), &format!("wordprocessingml.{kind}"), &part(root, content), own_links);
        links.add(kind, &name)
    };
    add("styles", "styles", &styles::xml(Language::of(&markdown)), Links::default());
    add("numbering", "numbering", &writer.numbering.xml(), Links::default());
    add("settings", "settings", SETTINGS, Links::default());
    add("footnotes", "footnotes", &footnotes, writer.links);
    let footer = add("footer", "ftr", PAGE_NUMBER, Links::default());
    let section = format!(r#"<w:sectPr><w:footerReference w:type="default" r:id="{footer}"/>{PAGE}</w:sectPr>"#);
    let main = part("document", &format!("<w:body>{body}{section}</w:body>"));
    package.part("word/document.xml", "wordprocessingml.document.main", &main, links);
    writer.pictures.store(&mut package, "word");

    let title = match &document.blocks[0] {
        Block::Heading(_, spans) => markdown::plain(spans),
        _ => String::new(),
    };
    file::save(path, "docx", &package.finish("word/document.xml", &title)?, writer.warnings)
}

fn part(root: &str, content: &str) -> String {
    const SCHEMAS: &str = "http://schemas.openxmlformats.org";
    format!(
        r#"<w:{root} xmlns:w="{SCHEMAS}/wordprocessingml/2006/main" xmlns:r="{RELATIONSHIPS}" xmlns:wp="{SCHEMAS}/drawingml/2006/wordprocessingDrawing" xmlns:a="{SCHEMAS}/drawingml/2006/main" xmlns:pic="{SCHEMAS}/drawingml/2006/picture">{content}</w:{root}>"#
    )
}
