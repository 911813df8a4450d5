//! The results of a workbook's formulas, and `check` on formulas that are wrong.

use std::io::{Cursor, Write};

use serde_json::{Value, json};

use super::{bytes, check, holds, office, part, text};
use crate::harness::World;

/// Writes 10, 20 and 30 in column A of a sheet, and these formulas beside the first. Returns the warnings.
fn workbook(world: &World, formulas: &[&str]) -> Value {
    let first: Vec<_> = [json!(10)].into_iter().chain(formulas.iter().map(|it| json!({"formula": it}))).collect();
    let sheets =
        json!([{"name": "Q 1", "header": false, "rows": [first, [20], [30]]}, {"name": "销售", "rows": [["n"], [7]]}]);
    office(world, "xlsx", json!({"path": "a.xlsx", "sheets": sheets})).json()["warnings"].take()
}

/// Gives the first sheet of the workbook these cells, as another program would have saved them.
fn with_cells(world: &World, cells: &str) {
    let mut old = zip::ZipArchive::new(Cursor::new(bytes(world, "a.xlsx"))).unwrap();
    let mut new = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..old.len() {
        let file = old.by_index(index).unwrap();
        if file.name_raw() != b"xl/worksheets/sheet1.xml" {
            new.raw_copy_file(file).unwrap();
        }
    }
    new.start_file("xl/worksheets/sheet1.xml", zip::write::SimpleFileOptions::default()).unwrap();
    let space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
    write!(new, r#"<worksheet xmlns="{space}"><sheetData><row r="1">{cells}</row></sheetData></worksheet>"#).unwrap();
    world.write("a.xlsx", new.finish().unwrap().into_inner());
}

#[test]
fn each_formula_is_stored_with_its_result() {
    let world = World::new();
    let cases = [
        ("SUM(A1:A3)*销售!A2", "420"),
        ("AVERAGE('Q 1'!A:A)/8", "2.5"),
        ("RANK(A2,A1:A3)", "2"),
        ("IF(B1>400,\"high\",\"low\")", "high"),
        ("XLOOKUP(30,A1:A3,A1:A3)=30", "TRUE"),
        ("ROUND(PMT(0.05/12,60,-10000),2)", "188.71"),
    ];
    assert_eq!(workbook(&world, &cases.map(|(formula, _)| formula)), json!([]));
    let read = text(&world, "a.xlsx").ok().stdout;
    let results: Vec<_> = read.split('|').filter_map(|cell| Some(cell.split_once(" {=")?.0.trim())).collect();
    assert_eq!(results, cases.map(|(_, result)| result));
    check(&world, "a.xlsx").ok().prints("6 formulas");
}

#[test]
fn no_result_is_stored_that_could_be_wrong() {
    let world = World::new();
    workbook(&world, &["TEXT(A1,\"000\")"]);
    holds(&part(&world, "a.xlsx", "xl/worksheets/sheet1.xml"), &["</f><v></v>"]);
    let warnings = workbook(&world, &["IFERROR(AGGREGATE(9,6,A1:A3),-1)"]);
    assert!(warnings[0].as_str().unwrap().contains("lacks AGGREGATE"), "{warnings}");
    holds(&part(&world, "a.xlsx", "xl/worksheets/sheet1.xml"), &["</f><v></v>"]);
    check(&world, "a.xlsx").ok().prints("not calculated since");
}

#[test]
fn a_formula_that_is_wrong_whatever_the_data_fails_the_check() {
    let world = World::new();
    for (formula, error) in
        [("SUMM(Nope!A1)", "#NAME?"), ("SUM(Nope!A1)", "#REF!"), ("B1+1", "#CIRC!"), ("total*2", "#NAME?")]
    {
        let warnings = workbook(&world, &[formula]);
        assert!(warnings[0].as_str().unwrap().contains(error), "{warnings}");
        check(&world, "a.xlsx").exits(1).says("Q 1!B1").says(error);
        for stored in ["", "<v></v>", "<v>0</v>"] {
            with_cells(&world, &format!(r#"<c r="B1"><f>{formula}</f>{stored}</c>"#));
            check(&world, "a.xlsx").exits(1).says(error);
        }
    }
    workbook(&world, &["A1/A9"]);
    check(&world, "a.xlsx").ok().prints("1 with an error");
}

#[test]
fn a_long_chain_is_calculated_and_too_much_work_is_left_with_a_warning() {
    let world = World::new();
    let write = |formula: fn(usize) -> String| {
        let rows: Vec<_> = (1..=5000).map(|row| json!([1, {"formula": formula(row)}])).collect();
        office(&world, "xlsx", json!({"path": "a.xlsx", "sheets": [{"rows": rows}]})).json()["warnings"].take()
    };
    assert_eq!(write(|row| format!("A{row}+B{}", row + 1)), json!([]));
    text(&world, "a.xlsx").ok().prints("5000 {=A1+B2}");
    assert!(write(|row| format!("COUNTIF(A:A,A{row})"))[0].as_str().unwrap().contains("read more than"));
}
