//! Lays out one sheet: its header, column widths and printing.

use rust_xlsxwriter::utility::row_col_to_cell;
use rust_xlsxwriter::{Format, FormatAlign, FormatBorder, Worksheet};
use schemars::JsonSchema;
use serde::Deserialize;
use skillcell_sdk::Result;

use super::cell::{Cell, Content};
use super::formula;
use crate::{at, measure};

/// In characters. Text that is wider wraps.
const MAX_WIDTH: f64 = 60.0;
const MIN_WIDTH: f64 = 9.0;
/// What a page in portrait holds, in characters.
const PORTRAIT_WIDTH: f64 = 90.0;
const MAX_COLUMNS: usize = 16_384;
/// In points. The most is Excel's own limit.
const LINE_HEIGHT: f64 = 16.0;
const MAX_HEIGHT: f64 = 409.0;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sheet {
    /// At most 31 characters, and none of `[]:*?/\`.
    name: Option<String>,
    /// From row 1 down; each is its cells, from column A.
    rows: Vec<Vec<Cell>>,
    /// Whether row 1 is a header. The default is true.
    header: Option<bool>,
    /// Settings for column A, column B and so on.
    #[serde(default)]
    columns: Vec<Column>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Column {
    /// An Excel number format, such as `#,##0.00`, `0.0%` or `yyyy-mm-dd`.
    format: Option<String>,
    /// In characters. By default it fits the content.
    width: Option<u8>,
}

impl Sheet {
    /// Returns warnings.
    pub fn write(&self, sheet: &mut Worksheet) -> Result<Vec<String>> {
        if let Some(name) = &self.name {
            sheet.set_name(name)?;
        }
        // With the usual 0 for a formula that has no stored result, LibreOffice shows that and does not calculate.
        sheet.set_formula_result_default("");
        let count = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        if count > MAX_COLUMNS {
            return Err(format!("a row has {count} cells, and Excel allows {MAX_COLUMNS}").into());
        }
        let has_header = self.header.unwrap_or(true) && count > 0;
        let (mut widths, mut warnings) = (Vec::new(), Vec::new());
        for column in 0..count {
            widths.push(self.write_column(sheet, column, has_header, &mut warnings)?);
        }
        // LibreOffice does not grow a row for wrapped text when it opens the file.
        for (cells, row) in self.rows.iter().zip(0..) {
            let count = cells.iter().zip(&widths).map(|(cell, &width)| lines(cell, width)).max().unwrap_or(1);
            sheet.set_row_height(row, (count as f64 * LINE_HEIGHT + 4.0).min(MAX_HEIGHT))?;
        }
        let total: f64 = widths.iter().sum();
        if has_header {
            sheet.set_freeze_panes(1, 0)?.set_repeat_rows(0, 0)?;
        }
        if total > PORTRAIT_WIDTH {
            sheet.set_landscape();
        }
        if total < 2.5 * PORTRAIT_WIDTH {
            sheet.set_print_fit_to_pages(1, 0);
        }
        Ok(warnings)
    }

    /// Returns its width.
    fn write_column(
        &self,
        sheet: &mut Worksheet,
        index: usize,
        has_header: bool,
        warnings: &mut Vec<String>,
    ) -> Result<f64> {
        let (settings, column) = (self.columns.get(index), index as u16);
        let column_format = settings.and_then(|settings| settings.format.as_deref());
        let cells = || self.rows.iter().zip(0_u32..).filter_map(|(cells, row)| Some((cells.get(index)?, row)));
        let is_header = |row: u32| has_header && row == 0;
        let number_format = |row: u32| column_format.filter(|_| !is_header(row));

        let fitted = cells().map(|(cell, row)| cell.width(number_format(row)) + 3.0).fold(MIN_WIDTH, f64::max);
        let width = settings.and_then(|settings| settings.width).map_or(fitted.min(MAX_WIDTH).ceil(), f64::from);
        sheet.set_column_width(column, width)?;

        let texts = cells().skip(1).filter(|(cell, _)| matches!(cell.content, Content::Text(_))).count();
        let numbers = cells().skip(1).filter(|(cell, _)| cell.content.is_numeric()).count();
        let mut has_warned = false;
        for (cell, row) in cells() {
            // A header, and a formula with its unknown result, line up with most of their column.
            let follows_column = is_header(row) || matches!(cell.content, Content::Formula(_));
            let is_right = if follows_column { numbers > texts } else { cell.content.is_numeric() };
            let mut format = look(is_header(row), is_right);
            if lines(cell, width) > 1 {
                format = format.set_text_wrap();
            }
            if matches!(&cell.content, Content::Text(text) if text.len() > 1 && text.starts_with('='))
                && !std::mem::replace(&mut has_warned, true)
            {
                let name = row_col_to_cell(row, column);
                warnings.push(format!(r#"{name} starts with = and is text; a formula is {{"formula": ...}}"#));
            }
            write_cell(sheet, (row, column), cell, format, number_format(row))
                .map_err(|error| at(&format!("cell {}", row_col_to_cell(row, column)))(error))?;
        }
        Ok(width)
    }
}

/// The indent keeps a number apart from the text in the next column.
fn look(is_header: bool, is_right: bool) -> Format {
    let side = if is_right { FormatAlign::Right } else { FormatAlign::Left };
    let format = Format::new().set_align(FormatAlign::VerticalCenter).set_align(side).set_indent(1);
    if is_header {
        format.set_bold().set_font_color(0xFFFFFF).set_background_color(0x1F3A5F)
    } else {
        format.set_border_bottom(FormatBorder::Thin).set_border_bottom_color(0xD5DCE5)
    }
}

/// How many lines a cell takes in a column of this many characters.
fn lines(cell: &Cell, width: f64) -> usize {
    match &cell.content {
        Content::Text(text) if text.contains('\n') || cell.width(None) + 3.0 > width => {
            measure::lines(text, ((width - 3.0) * 0.47).max(1.0))
        }
        _ => 1,
    }
}

fn write_cell(
    sheet: &mut Worksheet,
    (row, column): (u32, u16),
    cell: &Cell,
    mut format: Format,
    column_format: Option<&str>,
) -> Result<()> {
    if let Some(number_format) = cell.number_format(column_format) {
        format = format.set_num_format(number_format);
    }
    if cell.is_bold {
        format = format.set_bold();
    }
    match &cell.content {
        Content::Empty => sheet.write_blank(row, column, &format),
        // The prefix keeps it text even after someone edits the cell.
        Content::Text(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => {
            sheet.write_string_with_format(row, column, text, &format.set_quote_prefix())
        }
        Content::Text(text) => sheet.write_string_with_format(row, column, text, &format),
        Content::Number(number) | Content::Date(number) => {
            sheet.write_number_with_format(row, column, *number, &format)
        }
        Content::Boolean(value) => sheet.write_boolean_with_format(row, column, *value, &format),
        Content::Formula(text) => sheet.write_formula_with_format(row, column, formula::checked(text)?, &format),
    }?;
    Ok(())
}
