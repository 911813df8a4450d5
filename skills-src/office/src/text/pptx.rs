//! The text of a presentation, with its speaker notes.

use roxmltree::Node;
use skillcell_sdk::Result;

use super::{graphics, table_row};
use crate::at;
use crate::package::Package;
use crate::xml::{self, children, find, name};

/// Each slide's text, in the order in which they are shown.
pub fn slides(package: &mut Package) -> Result<Vec<String>> {
    let main = package.main.clone();
    let (mut links, source) = (package.links(&main)?, package.read(&main)?);
    let presentation = xml::parse(&source)?;
    let entries = find(presentation.root_element(), &["sldIdLst"]).into_iter().flat_map(|list| children(list, "sldId"));
    let mut slides = Vec::new();
    for (entry, number) in entries.zip(1..) {
        // It has two attributes named `id`; the relationship's has a namespace.
        let id = entry.attributes().find(|id| id.name() == "id" && id.namespace().is_some()).map(|id| id.value());
        let index = links.iter().position(|link| Some(link.id.as_str()) == id);
        let part = links.remove(index.ok_or_else(|| format!("slide {number} is missing"))?).part;
        let mut slide = format!("## Slide {number}\n{}", part_text(package, &part)?);
        slide += &graphics::read(package, &part)?;
        if let Some(notes) = package.linked(&part, "notesSlide")? {
            let notes = part_text(package, &notes)?;
            slide.extend((!notes.is_empty()).then(|| format!("Notes: {notes}")));
        }
        slides.push(slide);
    }
    Ok(slides)
}

fn part_text(package: &mut Package, part: &str) -> Result<String> {
    Ok(text(xml::parse(&package.read(part)?).map_err(at(part))?.root_element()))
}

fn text(parent: Node) -> String {
    let mut all = String::new();
    for node in parent.children() {
        match name(node) {
            "t" => all += node.text().unwrap_or_default(),
            "br" => all.push('\n'),
            "p" => {
                let level = find(node, &["pPr"]).and_then(|properties| properties.attribute("lvl")?.parse().ok());
                let line = text(node);
                if !line.trim().is_empty() {
                    all += &format!("{}{line}\n", "  ".repeat(level.unwrap_or(0).min(8)));
                }
            }
            "tr" => all += &table_row(children(node, "tc").map(text)),
            "sp" if is_page_furniture(node) => {}
            "Fallback" => {}
            _ => all += &text(node),
        }
    }
    all
}

fn is_page_furniture(shape: Node) -> bool {
    let kind = find(shape, &["nvSpPr", "nvPr", "ph"]).and_then(|placeholder| placeholder.attribute("type"));
    matches!(kind, Some("sldNum" | "dt" | "sldImg"))
}
