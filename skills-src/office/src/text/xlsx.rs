//! The cells of a workbook, read as a stream: a cell in a far corner costs no more than any other.

use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, Xlsx, XlsxCellFormula};
use skillcell_sdk::Result;

use super::table_row;
use crate::at;

pub enum Entry<'a> {
    Sheet(&'a str),
    Cell(XlsxCellFormula<'a>),
}

/// Visits each sheet and then its cells, for as long as `visit` returns true.
pub fn walk(content: &[u8], visit: &mut dyn FnMut(Entry) -> bool) -> Result<()> {
    let mut workbook = Xlsx::new(Cursor::new(content))?;
    let sheets = workbook.sheets_metadata().to_vec();
    if sheets.is_empty() {
        return Err("it has no sheets".into());
    }
    for sheet in sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet) {
        let place = format!("sheet {}", sheet.name);
        let mut cells = workbook.worksheet_cells_reader(&sheet.name).map_err(at(&place))?;
        visit(Entry::Sheet(&sheet.name));
        while let Some(cell) = cells.next_cell_with_formula().map_err(at(&place))? {
            if !visit(Entry::Cell(cell)) {
                return Ok(());
            }
        }
    }
    Ok(())
}

/// Each row is led by its number, and starts at column A.
pub fn read(content: &[u8], enough: usize) -> Result<String> {
    const MAX_COLUMNS: u32 = 16_384;
    let (mut text, mut number, mut cells) = (String::new(), 0, Vec::new());
    let end_row = |text: &mut String, number: u32, cells: &mut Vec<String>| {
        if !cells.is_empty() {
            *text += &format!("{} {}", u64::from(number) + 1, table_row(cells.drain(..)));
        }
    };
    walk(content, &mut |entry| {
        match entry {
            Entry::Sheet(name) => {
                end_row(&mut text, number, &mut cells);
                text += &format!("{}## Sheet: {name}\n", if text.is_empty() { "" } else { "\n" });
            }
            Entry::Cell(XlsxCellFormula { pos: (row, column), value, formula }) => {
                if row != number {
                    end_row(&mut text, std::mem::replace(&mut number, row), &mut cells);
                }
                let shown = match (shown(&value), formula) {
                    (value, Some(formula)) => format!("{value} {{={formula}}}"),
                    (value, None) => value,
                };
                if !shown.is_empty() {
                    cells.resize(cells.len().max(column.min(MAX_COLUMNS) as usize), String::new());
                    cells.push(shown);
                }
            }
        }
        text.len() < enough
    })?;
    end_row(&mut text, number, &mut cells);
    Ok(text)
}

fn shown(value: &DataRef) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        // Excel shows 15 digits, which hides the noise of binary fractions.
        DataRef::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        DataRef::Bool(value) => value.to_string().to_uppercase(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::Error(error) => error.to_string(),
        DataRef::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let seconds = (time.as_f64().abs() * 86_400.0).round() as u64;
            let sign = if time.as_f64() < 0.0 { "-" } else { "" };
            format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
        DataRef::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
    }
}
