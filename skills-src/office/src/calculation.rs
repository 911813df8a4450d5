//! Calculates a workbook's formulas.

use ironcalc::base::Model;
use ironcalc::base::expressions::lexer::util::get_tokens;
use ironcalc::base::expressions::token::{Error, TokenType};
use ironcalc::base::types::{Cell, FormulaValue};
use rust_xlsxwriter::utility::row_col_to_cell;
use skillcell_sdk::Result;

use crate::text::xlsx::{Entry, walk};

/// Beyond either limit, a calculation would take a large part of the call's time.
const MAX_CELLS: u64 = 500_000;
const MAX_CELLS_READ: u64 = 20_000_000;

/// Excel's functions that the calculator lacks. It takes any other unknown name for a mistake.
const NOT_CALCULATED: [&str; 26] = [
    "AGGREGATE",
    "BAHTTEXT",
    "CUBEKPIMEMBER",
    "CUBEMEMBER",
    "CUBEMEMBERPROPERTY",
    "CUBERANKEDMEMBER",
    "CUBESET",
    "CUBESETCOUNT",
    "CUBEVALUE",
    "DATESTRING",
    "DBCS",
    "DETECTLANGUAGE",
    "EUROCONVERT",
    "FIELDVALUE",
    "FILTERXML",
    "GETPIVOTDATA",
    "GROUPBY",
    "IMAGE",
    "JIS",
    "NUMBERSTRING",
    "PHONETIC",
    "PIVOTBY",
    "RTD",
    "STOCKHISTORY",
    "TRANSLATE",
    "WEBSERVICE",
];

/// One formula and what it comes to.
pub struct Calculated {
    /// Counted from 0, like `row` and `column`.
    pub sheet: usize,
    pub row: u32,
    pub column: u16,
    /// The sheet's name, the cell's name and the formula.
    pub place: String,
    pub value: FormulaValue,
    /// Whether the result fills more cells than this one.
    pub spills: bool,
}

impl Calculated {
    /// The error that the formula gives, in words.
    pub fn error(&self) -> Option<String> {
        let FormulaValue::Error { ei: error, .. } = &self.value else { return None };
        let cause = match error {
            Error::NAME => ", since a function or a name is unknown",
            Error::REF => ", since a sheet or a cell that it refers to is not there",
            Error::CIRC => ", since it depends on itself",
            Error::ERROR => ", since it cannot be read",
            _ => "",
        };
        Some(format!("{} gives {error}{cause}", self.place))
    }

    /// Whether the formula is wrong whatever the data are. A division by zero or a failed look-up may be meant.
    pub fn is_broken(&self) -> bool {
        matches!(self.value, FormulaValue::Error { ei: Error::NAME | Error::REF | Error::CIRC | Error::ERROR, .. })
    }
}

/// Each formula's result, or why the workbook cannot be calculated here.
pub fn calculate(content: &[u8]) -> Result<Vec<Calculated>> {
    if !has_formulas_within_reach(content)? {
        return Ok(Vec::new());
    }
    let workbook = ironcalc::import::load_from_xlsx_bytes(content, "workbook", "en", "UTC")?;
    let mut model = Model::from_workbook(workbook, "en")?;
    model.evaluate();
    let mut results = Vec::new();
    for cell in model.get_all_cells() {
        let sheet = model.workbook.worksheet(cell.index)?;
        let (value, spills) = match sheet.cell(cell.row, cell.column).as_deref() {
            Some(Cell::CellFormula { v, .. }) => (v.clone(), false),
            Some(Cell::ArrayFormula { v, r: size, .. }) => (v.clone(), *size != (1, 1)),
            _ => continue,
        };
        let (row, column) = (u32::try_from(cell.row - 1)?, u16::try_from(cell.column - 1)?);
        let mut place = format!("{}!{}", sheet.name, row_col_to_cell(row, column));
        if let FormulaValue::Error { ei: error, .. } = &value {
            let formula = model.get_cell_formula(cell.index, cell.row, cell.column)?.unwrap_or_default();
            place += &format!(" ({formula:.200})");
            if *error == Error::NIMPL {
                return Err(format!("{place} is beyond this calculator").into());
            }
        }
        results.push(Calculated { sheet: cell.index as usize, row, column, place, value, spills });
    }
    Ok(results)
}

/// Fails for formulas that the calculator would get wrong, or would take too long over.
fn has_formulas_within_reach(content: &[u8]) -> Result<bool> {
    let (mut cells, mut rows, mut formulas) = (0, 0, Vec::new());
    walk(content, &mut |entry| {
        if let Entry::Cell(cell) = entry {
            (cells, rows) = (cells + 1, rows.max(u64::from(cell.pos.0) + 1));
            formulas.extend(cell.formula);
        }
        true
    })?;
    if cells > MAX_CELLS && !formulas.is_empty() {
        return Err(format!("the workbook has more than {MAX_CELLS} cells").into());
    }
    let mut cells_read = 0;
    for formula in &formulas {
        let mut tokens = get_tokens(formula).into_iter().map(|marked| marked.token).peekable();
        while let Some(token) = tokens.next() {
            match token {
                TokenType::Range { left, right, .. } => {
                    let height = u64::from(left.row.abs_diff(right.row) + 1).min(rows);
                    cells_read += height * u64::from(left.column.abs_diff(right.column) + 1);
                }
                TokenType::Ident(name) if tokens.peek() == Some(&TokenType::LeftParenthesis) => {
                    let name = name.to_uppercase().replace("_XLFN.", "");
                    // The prefixes are those of an add-in's functions.
                    let is_foreign = name.starts_with("_XLL.") || name.starts_with("_XLUDF.") || name.starts_with("__");
                    if is_foreign || NOT_CALCULATED.contains(&&*name) {
                        return Err(format!("this calculator lacks {name}").into());
                    }
                }
                _ => {}
            }
        }
        if cells_read > MAX_CELLS_READ {
            return Err(format!("the formulas read more than {MAX_CELLS_READ} cells in all").into());
        }
    }
    Ok(!formulas.is_empty())
}
