//! The `xlsx` tool.

mod cell;
mod formula;
mod results;
mod sheet;

use rust_xlsxwriter::Workbook;
use sheet::Sheet;
use skillcell_sdk::{Result, tool};

use crate::at;
use crate::file::{self, Written};

/// Writes an Excel workbook from rows of cells. A string is always text; only `{"formula": ...}` is a formula.
#[tool]
pub fn xlsx(
    /// The file to create or replace, ending in .xlsx.
    path: String,
    /// At least one.
    sheets: Vec<Sheet>,
) -> Result<Written> {
    if sheets.is_empty() {
        return Err("`sheets` is empty; a workbook needs at least one".into());
    }
    let (mut workbook, mut warnings) = (Workbook::new(), Vec::new());
    for (sheet, number) in sheets.iter().zip(1..) {
        let place = format!("sheet {number}");
        warnings.extend(sheet.write(workbook.add_worksheet()).map_err(at(&place))?.into_iter().map(at(&place)));
    }
    warnings.extend(results::store(&mut workbook)?);
    file::save(path, "xlsx", &workbook.save_to_buffer()?, warnings)
}
