//! Stores each formula's result beside it, for previews and for programs that do not calculate.

use ironcalc::base::expressions::token::Error;
use ironcalc::base::types::FormulaValue;
use rust_xlsxwriter::Workbook;
use skillcell_sdk::Result;

use crate::calculation::{Calculated, calculate};
use crate::counted;

const MAX_ERRORS_SHOWN: usize = 10;

/// Returns warnings.
pub fn store(workbook: &mut Workbook) -> Result<Vec<String>> {
    let results = match calculate(&workbook.save_to_buffer()?) {
        Ok(results) => results,
        Err(cause) => return Ok(vec![format!("the formulas have no results until the file is opened, since {cause}")]),
    };
    for result in &results {
        if let Some(text) = stored(result) {
            workbook.worksheet_from_index(result.sheet)?.set_formula_result(result.row, result.column, text);
        }
    }
    let mut warnings: Vec<_> = results.iter().filter_map(Calculated::error).collect();
    if warnings.len() > MAX_ERRORS_SHOWN {
        let more = warnings.drain(MAX_ERRORS_SHOWN..).count();
        warnings.push(format!("and {} with an error", counted(more, "more formula")));
    }
    Ok(warnings)
}

/// The writer tells a result's type from its text, and stores one cell of it. A result that would suffer from either
/// is left to the program that opens the file.
fn stored(result: &Calculated) -> Option<String> {
    match &result.value {
        _ if result.spills => None,
        FormulaValue::Number(number) => Some(number.to_string()),
        FormulaValue::Boolean(value) => Some(value.to_string().to_uppercase()),
        FormulaValue::Text(text) => {
            let is_mistakable =
                text.parse::<f64>().is_ok() || text.starts_with('#') || ["TRUE", "FALSE"].contains(&&**text);
            (!is_mistakable).then(|| text.clone())
        }
        FormulaValue::Error {
            ei: error @ (Error::DIV | Error::NA | Error::NUM | Error::VALUE | Error::NAME | Error::REF),
            ..
        } => Some(error.to_string()),
        _ => None,
    }
}
