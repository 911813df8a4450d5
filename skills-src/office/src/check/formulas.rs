//! Checks that a workbook has no formula that is wrong whatever the data are.

use calamine::{CellErrorType, DataRef};
use rust_xlsxwriter::utility::row_col_to_cell;
use skillcell_sdk::Result;

use crate::calculation::{Calculated, calculate};
use crate::counted;
use crate::text::xlsx::{Entry, walk};

const MAX_SHOWN: usize = 5;

/// Says in a few words what it found, if the workbook has formulas.
pub fn check(content: &[u8]) -> Result<Option<String>> {
    let (mut sheet, mut count, mut errors, mut broken) = (String::new(), 0, 0, Vec::new());
    // A library that does not calculate stores nothing, or 0, as each result.
    let (mut lacks_result, mut are_all_zero) = (false, true);
    walk(content, &mut |entry| {
        match entry {
            Entry::Sheet(name) => sheet = name.to_owned(),
            Entry::Cell(cell) => {
                let Some(formula) = cell.formula else { return true };
                count += 1;
                errors += usize::from(matches!(cell.value, DataRef::Error(_)));
                are_all_zero &= matches!(cell.value, DataRef::Float(0.0) | DataRef::Int(0));
                match cell.value {
                    DataRef::Empty => lacks_result = true,
                    DataRef::String(text) => lacks_result |= text.is_empty(),
                    DataRef::Error(error @ (CellErrorType::Name | CellErrorType::Ref)) => {
                        let name = row_col_to_cell(cell.pos.0, cell.pos.1 as u16);
                        broken.push(format!("{sheet}!{name} (={formula:.200}) gives {error}"));
                    }
                    _ => {}
                }
            }
        }
        true
    })?;
    if count == 0 {
        return Ok(None);
    }
    let formulas = counted(count, "formula");
    if broken.is_empty() && (lacks_result || are_all_zero) {
        let results = match calculate(content) {
            Ok(results) => results,
            Err(cause) => return Ok(Some(format!("{formulas}, not calculated since {cause}"))),
        };
        errors = results.iter().filter_map(Calculated::error).count();
        broken = results.iter().filter(|result| result.is_broken()).filter_map(Calculated::error).collect();
    }
    match (broken.len(), errors) {
        (0, 0) => Ok(Some(formulas)),
        (0, _) => Ok(Some(format!("{formulas}, {errors} with an error such as #N/A or #DIV/0! as the result"))),
        (all, _) => {
            broken.truncate(MAX_SHOWN);
            Err(format!("it has {}: {}", counted(all, "broken formula"), broken.join("; ")).into())
        }
    }
}
