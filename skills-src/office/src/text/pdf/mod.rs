//! The text of a PDF, page by page.
//!
//! lopdf's own extraction ends a line at each text object, and so at each change of font. Here lines and spaces
//! follow from where the glyphs are.

mod drawing;
mod fields;
mod font;
mod lines;
mod page;
mod standard;
mod structure;
mod tables;

use std::collections::HashMap;

use skillcell_sdk::Result;

use crate::{at, pdf};

pub fn read(content: &[u8], enough: usize) -> Result<String> {
    let document = pdf::open(content)?;
    let structure = structure::Structure::read(&document);
    let (mut text, mut fonts, mut layout) = (String::new(), HashMap::new(), tables::Layout::new(&structure));
    for (id, number) in document.page_iter().zip(1..) {
        let drawing = page::read(&document, id, &structure, &mut fonts).map_err(at(&format!("page {number}")))?;
        let page = layout.text(&drawing);
        let note = match page.trim() {
            "" => "[no text: the page is blank, or a scan]",
            page if page.contains(char::REPLACEMENT_CHARACTER) => {
                "\n[\u{fffd} is a glyph whose font does not say which character it is]"
            }
            _ => "",
        };
        text += &format!("{}## Page {number}\n{}{note}\n", if number > 1 { "\n" } else { "" }, page.trim());
        text += &fields::read(&document, id);
        if text.len() >= enough {
            break;
        }
    }
    Ok(text)
}
