//! Fits a table into a placeholder. One that is too long continues on further slides, under the same header.

use skillcell_sdk::Result;
use skillcell_sdk::serde_json::Value;

use super::layout::{Area, Placeholder, emu};
use super::shape::{Canvas, fill, line_height};
use crate::markdown::{Span, inline, plain};
use crate::measure::{column_shares, ems, lines};

const SIZES: [u32; 4] = [18, 16, 14, 12];
/// The size for a table that takes several slides anyway.
const CONTINUED: u32 = 14;
/// In points.
const MIN_COLUMN_WIDTH: f64 = 40.0;

#[derive(Clone)]
struct Row {
    cells: Vec<Vec<Span>>,
    height: f64,
}

#[derive(Clone)]
pub struct Page {
    rows: Vec<Row>,
    /// Each one's width, and whether it holds numbers.
    columns: Vec<(f64, bool)>,
    size: u32,
}

pub fn pages(table: &[Vec<Value>], place: &Placeholder) -> Result<Vec<Page>> {
    let (width, room) = (place.room().0, place.area.height);
    let (count, most) = (table.iter().map(Vec::len).max().unwrap_or(0), (width / MIN_COLUMN_WIDTH) as usize);
    if !(1..=most).contains(&count) {
        return Err(format!("its table has {count} columns, and 1 to {most} fit").into());
    }
    let cell = |value: Option<&Value>| match value {
        None | Some(Value::Null) => Ok(Vec::new()),
        Some(Value::String(text)) => Ok(inline(text)),
        Some(Value::Array(_) | Value::Object(_)) => Err("a cell of its table is not a string or a number"),
        Some(other) => Ok(inline(&other.to_string())),
    };
    let row = |row: &Vec<Value>| (0..count).map(|column| cell(row.get(column))).collect();
    let cells: Vec<Vec<_>> = table.iter().map(row).collect::<Result<_, _>>()?;
    if let Some(page) = SIZES.iter().map(|&size| Page::new(&cells, size, width)).find(|page| page.height() <= room) {
        return Ok(vec![page]);
    }

    let mut whole = Page::new(&cells, CONTINUED, width);
    let rows = whole.rows.split_off(1);
    let (total, room) = (rows.iter().map(|row| row.height).sum::<f64>(), room - whole.height());
    if rows.is_empty() || rows.iter().any(|row| row.height > room) {
        return Err("a row of its table is too tall for a slide; shorten its text".into());
    }
    let target = total / (total / (room * 0.92)).ceil();
    let (mut pages, mut page, mut used) = (Vec::new(), whole.clone(), 0.0);
    for row in rows {
        if used + row.height > room || used >= target {
            pages.push(std::mem::replace(&mut page, whole.clone()));
            used = 0.0;
        }
        used += row.height;
        page.rows.push(row);
    }
    pages.push(page);
    Ok(pages)
}

impl Page {
    fn new(cells: &[Vec<Vec<Span>>], size: u32, width: f64) -> Self {
        let em = f64::from(size);
        let texts: Vec<Vec<_>> = cells.iter().map(|row| row.iter().map(|cell| plain(cell)).collect()).collect();
        let is_numeric = |column: usize| texts.len() > 1 && texts[1..].iter().all(|row| is_number(&row[column]));
        // Across a whole slide, the eye would lose its row between a few short cells.
        let widest = |column: usize| texts.iter().map(|row| ems(&row[column]) + 2.0).fold(0.0, f64::max);
        let width = width.min(3.0 * em * (0..texts[0].len()).map(widest).sum::<f64>());
        let shares = column_shares(&texts, width / em).into_iter().enumerate();
        let columns: Vec<_> = shares.map(|(column, share)| (share * width, is_numeric(column))).collect();
        let row = |(cells, texts): (&Vec<Vec<Span>>, &Vec<String>)| {
            let heights = texts
                .iter()
                .zip(&columns)
                .map(|(text, (width, _))| lines(text, (width - 14.4) / em) as f64 * line_height(text));
            Row { cells: cells.clone(), height: heights.fold(1.45, f64::max) * em + 9.0 }
        };
        Self { rows: cells.iter().zip(&texts).map(row).collect(), columns, size }
    }

    fn height(&self) -> f64 {
        self.rows.iter().map(|row| row.height).sum()
    }

    pub fn draw(&self, canvas: &mut Canvas, place: &Placeholder) {
        let grid: String =
            self.columns.iter().map(|(width, _)| format!(r#"<a:gridCol w="{}"/>"#, emu(*width))).collect();
        let borders =
            ["L", "R", "T", "B"].map(|side| format!(r#"<a:ln{side} w="0"><a:noFill/></a:ln{side}>"#)).concat();
        let mut rows = String::new();
        for (index, row) in self.rows.iter().enumerate() {
            rows += &format!(r#"<a:tr h="{}">"#, emu(row.height));
            let shade = fill(if index == 0 { "tx2" } else { ["bg2", "bg1"][index % 2] });
            for (spans, (_, is_numeric)) in row.cells.iter().zip(&self.columns) {
                let spans: Vec<_> =
                    spans.iter().map(|span| Span { is_bold: span.is_bold || index == 0, ..span.clone() }).collect();
                let alignment = if *is_numeric { r#"<a:pPr algn="r"/>"# } else { "" };
                let text = canvas.coloured(alignment, &spans, Some(self.size), (index == 0).then_some("bg1"));
                rows += &format!(
                    r#"<a:tc><a:txBody><a:bodyPr/><a:lstStyle/>{text}</a:txBody><a:tcPr anchor="ctr">{borders}{shade}</a:tcPr></a:tc>"#
                );
            }
            rows += "</a:tr>";
        }
        let width = self.columns.iter().map(|(width, _)| width).sum();
        let area = Area { x: place.area.x + 7.2, width, height: self.height(), ..place.area }.xml();
        let (names, key) = (canvas.identify("Table"), place.key);
        canvas.shapes += &format!(
            r#"<p:graphicFrame><p:nvGraphicFramePr><p:cNvPr {names}/><p:cNvGraphicFramePr><a:graphicFrameLocks noGrp="1"/></p:cNvGraphicFramePr><p:nvPr><p:ph {key}/></p:nvPr></p:nvGraphicFramePr><p:xfrm>{area}</p:xfrm>
<a:graphic><a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/table"><a:tbl><a:tblPr firstRow="1" bandRow="1"/><a:tblGrid>{grid}</a:tblGrid>{rows}</a:tbl></a:graphicData></a:graphic></p:graphicFrame>"#
        );
    }
}

/// Digits, with signs and at most a short unit.
fn is_number(text: &str) -> bool {
    let letters = text.chars().filter(|c| c.is_alphabetic()).count();
    letters == 0
        || (letters <= 2
            && text.find(|c: char| c.is_ascii_digit()).is_some_and(|at| Some(at) < text.find(char::is_alphabetic)))
}
