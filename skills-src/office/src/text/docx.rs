//! The text of a Word document, with tracked changes taken as accepted.

use std::collections::HashMap;

use roxmltree::Node;
use skillcell_sdk::Result;

use super::numbering::Numbering;
use super::{graphics, table_row};
use crate::at;
use crate::package::Package;
use crate::xml::{self, attribute, children, find, name};

#[derive(Default)]
struct Reader {
    /// The level of each heading style, by its id.
    headings: HashMap<String, usize>,
    /// The list and level of each style that has them.
    lists: HashMap<String, (String, usize)>,
    numbering: Numbering,
}

pub fn read(package: &mut Package) -> Result<String> {
    let (main, mut reader) = (package.main.clone(), Reader::default());
    let links = package.links(&main)?;
    let mut each = |part: &str, visit: &mut dyn FnMut(Node)| -> Result<()> {
        visit(xml::parse(&package.read(part)?).map_err(at(part))?.root_element());
        Ok(())
    };
    for link in &links {
        match link.kind.as_str() {
            "styles" => each(&link.part, &mut |root| reader.learn_styles(root))?,
            "numbering" => each(&link.part, &mut |root| reader.numbering = Numbering::new(root))?,
            _ => {}
        }
    }
    let mut body = None;
    each(&main, &mut |root| body = find(root, &["body"]).map(|body| reader.text(body)))?;
    let mut text = body.ok_or("its document has no body")?;

    let mut asides = Vec::new();
    for link in &links {
        let kind = link.kind.as_str();
        let mut add = |label: &str, node: Node| {
            let content = reader.text(node);
            let aside = format!("[{label}]: {}\n", content.trim());
            // A lone number in a footer is that of some page.
            let is_bare = content.trim().chars().all(|c| c.is_ascii_digit() && label == kind);
            if !is_bare && !asides.contains(&aside) {
                asides.push(aside);
            }
        };
        match kind {
            "header" | "footer" => each(&link.part, &mut |root| add(kind, root))?,
            "footnotes" | "endnotes" | "comments" => each(&link.part, &mut |root| {
                root.children().filter(Node::is_element).for_each(|note| add(&label(name(note), note), note));
            })?,
            _ => {}
        }
    }
    asides.extend(Some(graphics::read(package, &main)?).filter(|graphics| !graphics.is_empty()));
    if !asides.is_empty() {
        text += &format!("\n{}", asides.concat());
    }
    Ok(text)
}

/// Such as `footnote 2`.
fn label(kind: &str, node: Node) -> String {
    format!("{kind} {}", attribute(node, "id").unwrap_or_default())
}

pub fn value<'a>(node: Node<'a, '_>, path: &[&'static str]) -> Option<&'a str> {
    attribute(find(node, path)?, "val")
}

/// A count of a table's columns, or zero if it is not given.
fn columns(node: Node, path: &[&'static str]) -> usize {
    const MAX_COLUMNS: usize = 256;
    value(node, path).and_then(|count| count.parse().ok()).unwrap_or(0).min(MAX_COLUMNS)
}

fn list_of(node: Node) -> Option<(String, usize)> {
    let level = value(node, &["pPr", "numPr", "ilvl"]).and_then(|level| level.parse().ok());
    Some((value(node, &["pPr", "numPr", "numId"])?.to_owned(), level.unwrap_or(0).min(8)))
}

impl Reader {
    fn learn_styles(&mut self, root: Node) {
        for style in children(root, "style") {
            let id = attribute(style, "styleId").unwrap_or_default();
            // Ids differ between languages; names do not.
            let name = value(style, &["name"]).unwrap_or_default().to_lowercase();
            let level =
                if name == "title" { Some(1) } else { name.strip_prefix("heading ").and_then(|n| n.parse().ok()) };
            self.headings.extend(level.map(|level: usize| (id.to_owned(), level.min(9))));
            self.lists.extend(list_of(style).map(|list| (id.to_owned(), list)));
        }
    }

    fn text(&mut self, parent: Node) -> String {
        let mut text = String::new();
        for node in parent.children() {
            match name(node) {
                "t" => text += node.text().unwrap_or_default(),
                "tab" => text.push('\t'),
                "br" | "cr" => text.push('\n'),
                "noBreakHyphen" => text.push('-'),
                "p" => text += &self.paragraph(node),
                "tr" if find(node, &["trPr", "del"]).is_some() => {}
                "tr" => {
                    let mut cells = vec![String::new(); columns(node, &["trPr", "gridBefore"])];
                    self.add_cells(node, &mut cells);
                    cells.resize(cells.len() + columns(node, &["trPr", "gridAfter"]), String::new());
                    text += &table_row(cells.into_iter());
                }
                "tbl" | "txbxContent" => text += &format!("\n{}\n", self.text(node)),
                kind @ ("footnoteReference" | "endnoteReference" | "commentReference") => {
                    text += &format!("[{}]", label(kind.trim_end_matches("Reference"), node));
                }
                "docPr" => text.extend(node.attribute("descr").map(|description| format!("[image: {description}]"))),
                // A fallback repeats the choice before it.
                "pPr" | "rPr" | "del" | "moveFrom" | "Fallback" | "rt" => {}
                _ => text += &self.text(node),
            }
        }
        text
    }

    /// A merged cell is followed by an empty one for each further column that it covers.
    fn add_cells(&mut self, parent: Node, cells: &mut Vec<String>) {
        for node in parent.children() {
            match name(node) {
                "tc" if find(node, &["tcPr", "cellDel"]).is_some() => cells.push(String::new()),
                "tc" => {
                    cells.push(self.text(node));
                    cells.resize(cells.len() + columns(node, &["tcPr", "gridSpan"]).saturating_sub(1), String::new());
                }
                "sdt" | "sdtContent" | "customXml" => self.add_cells(node, cells),
                _ => {}
            }
        }
    }

    fn paragraph(&mut self, node: Node) -> String {
        let style = value(node, &["pPr", "pStyle"]).unwrap_or_default();
        let list = list_of(node).or_else(|| self.lists.get(style).cloned());
        let marker = list.and_then(|(id, level)| self.numbering.next(&id, level)).unwrap_or_default();
        match (self.text(node), self.headings.get(style)) {
            (text, _) if text.trim().is_empty() => String::new(),
            (text, Some(&level)) => format!("{} {}{text}\n", "#".repeat(level), marker.trim_start()),
            (text, None) => format!("{marker}{text}\n"),
        }
    }
}
