//! Writes a table, with a header row that repeats on each page.

use pulldown_cmark::Alignment;
use skillcell_sdk::Result;

use super::Writer;
use super::blocks::{Place, paragraph};
use crate::markdown::{Span, plain};
use crate::measure::column_shares;

/// Word's own limit.
const MAX_COLUMNS: usize = 63;
/// The size of a table's text, in twentieths of a point.
const EM: f64 = 200.0;

impl Writer {
    pub fn table(&mut self, alignments: &[Alignment], rows: &[Vec<Vec<Span>>], place: Place) -> Result<String> {
        if alignments.len() > MAX_COLUMNS {
            return Err(format!("a table has {} columns, and Word allows {MAX_COLUMNS}", alignments.len()).into());
        }
        let texts: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(|cell| plain(cell)).collect()).collect();
        let (width, indent) = (place.width(), place.indent);
        let shares = column_shares(&texts, width as f64 / EM);
        let widths: Vec<_> = shares.iter().map(|share| (share * width as f64) as usize).collect();
        let grid: String = widths.iter().map(|width| format!(r#"<w:gridCol w:w="{width}"/>"#)).collect();
        let mut xml = format!(
            r#"<w:tbl><w:tblPr><w:tblStyle w:val="Table"/><w:tblW w:w="{width}" w:type="dxa"/><w:tblInd w:w="{indent}" w:type="dxa"/><w:tblLayout w:type="fixed"/><w:tblLook w:val="0620"/></w:tblPr><w:tblGrid>{grid}</w:tblGrid>"#
        );
        for (index, row) in rows.iter().enumerate() {
            let (properties, style) =
                if index == 0 { ("<w:trPr><w:tblHeader/></w:trPr>", "TableHeading") } else { ("", "TableText") };
            xml += &format!("<w:tr>{properties}");
            for ((cell, alignment), &width) in row.iter().zip(alignments).zip(&widths) {
                let alignment = match alignment {
                    Alignment::Center => r#"<w:jc w:val="center"/>"#,
                    Alignment::Right => r#"<w:jc w:val="right"/>"#,
                    Alignment::Left | Alignment::None => "",
                };
                let content = paragraph(style, alignment, &self.runs(cell, width * 9 / 10)?);
                xml += &format!(
                    r#"<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/><w:vAlign w:val="center"/></w:tcPr>{content}</w:tc>"#
                );
            }
            xml += "</w:tr>";
        }
        // A table has no space of its own after it, and would merge with another that follows.
        Ok(xml + "</w:tbl>" + &paragraph("TableEnd", "", ""))
    }
}
