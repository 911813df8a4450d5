//! `text` keeps each figure of a table in its column.

use super::{samples, text};
use crate::harness::{World, zip};

const ROWS: [[&str; 4]; 6] = [
    ["Item", "Q1", "Q2", "Q3"],
    ["Oak desks", "1200", "", "75"],
    ["", "30", "41000", "5"],
    ["Lamps", "7", "88", ""],
    ["Chairs", "", "", "960"],
    ["", "", "14", ""],
];

/// How a producer sets a table.
#[derive(Clone, Copy, Debug, Default)]
struct Style {
    has_grid: bool,
    figures_to_the_right: bool,
    by_column: bool,
    sideways: bool,
}

fn shown(x: f64, y: f64, text: &str) -> String {
    format!("BT /Latin 10 Tf {x} {y} Td ({text}) Tj ET\n")
}

/// Columns are 90 points wide from x = 50, and rows 18 high from y = 700 down.
fn drawn(rows: &[[&str; 4]], style: Style) -> String {
    let mut cells: Vec<_> = (0..rows.len()).flat_map(|row| (0..4).map(move |column| (row, column))).collect();
    cells.sort_by_key(|&(_, column)| if style.by_column { column } else { 0 });
    let mut instructions = String::from(if style.sideways { "0 1 -1 0 800 0 cm\n" } else { "" });
    for (row, column) in cells {
        let (cell, x, y) = (rows[row][column], 50.0 + 90.0 * column as f64, 700.0 - 18.0 * row as f64);
        let is_to_the_right = style.figures_to_the_right && cell.parse::<u32>().is_ok();
        instructions += &shown(x + if is_to_the_right { 87.0 - 5.56 * cell.len() as f64 } else { 3.0 }, y + 5.0, cell);
        if style.has_grid {
            instructions += &format!("{x} {y} 90 18 re S\n");
        }
    }
    instructions
}

fn written(rows: &[[&str; 4]]) -> String {
    rows.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect()
}

fn read(world: &World, instructions: &str) -> String {
    text(world, &world.write("a.pdf", samples::pdf(instructions.as_bytes()))).ok().stdout
}

#[test]
fn a_pdf_table_keeps_its_empty_cells_however_it_is_set() {
    let world = World::new();
    let rows = [&ROWS[..], &ROWS[1..]].concat();
    for bits in 0..16 {
        let [has_grid, figures_to_the_right, by_column, sideways] = [1, 2, 4, 8].map(|bit| bits & bit != 0);
        let style = Style { has_grid, figures_to_the_right, by_column, sideways };
        assert_eq!(read(&world, &drawn(&rows, style)), format!("## Page 1\n{}", written(&rows)), "{style:?}");
    }
}

#[test]
fn a_pdf_cell_that_wraps_stays_one_cell() {
    let world = World::new();
    for has_grid in [false, true] {
        let last = [(53.0, 597.0, "Shelves of"), (53.0, 586.0, "pine"), (233.0, 597.0, "3")];
        let mut instructions = drawn(&ROWS, Style { has_grid, ..Style::default() });
        instructions.extend(last.map(|(x, y, words)| shown(x, y, words)));
        instructions.extend([50, 140, 230, 320].iter().filter(|_| has_grid).map(|x| format!("{x} 580 90 30 re S\n")));
        assert!(read(&world, &instructions).ends_with("|  |  | 14 |  |\n| Shelves of<br>pine |  | 3 |  |\n"));
    }
}

#[test]
fn a_heading_in_the_middle_of_a_wide_first_column_is_no_column_of_its_own() {
    let rows = [["Item", "Q1", "Q2", "Q3"], ["Oak", "1", "", "3"], ["Elm", "", "5", "6"]];
    let instructions = drawn(&rows, Style::default()).replace("53 705 Td", "85 705 Td");
    assert_eq!(read(&World::new(), &instructions), format!("## Page 1\n{}", written(&rows)));
}

/// Years as headings and labels of digits, so that each character is 5.56 points wide.
const YEARS: [[&str; 4]; 4] =
    [["2021", "2022", "2023", "2024"], ["7", "10", "", "300"], ["815", "", "2500", "35"], ["64", "120", "22", ""]];

/// Each cell's instructions, in wide and uneven columns. An alignment is the share of the free space on the left.
fn aligned(rows: &[[&str; 4]], headings: f64, cells: [f64; 4], pitch: f64) -> Vec<String> {
    let (edges, mut all) = ([40.0, 190.0, 300.0, 440.0, 560.0], Vec::new());
    for (number, row) in rows.iter().enumerate() {
        for (column, text) in row.iter().enumerate() {
            let free = edges[column + 1] - edges[column] - 6.0 - 5.56 * text.len() as f64;
            let x = edges[column] + 3.0 + free * if number == 0 { headings } else { cells[column] };
            all.push(shown(x, 780.0 - pitch * number as f64, text));
        }
    }
    all
}

#[test]
fn pdf_cells_are_under_their_headings_however_the_two_are_aligned() {
    let world = World::new();
    for empty_column in [None, Some(1), Some(2), Some(3)] {
        let mut rows = YEARS;
        empty_column.into_iter().for_each(|column| rows[1..].iter_mut().for_each(|row| row[column] = ""));
        for headings in [0.0, 0.5, 1.0] {
            for cells in [[0.0; 4], [0.0, 1.0, 1.0, 1.0], [0.0, 0.5, 0.5, 0.5], [0.0, 1.0, 0.0, 1.0]] {
                let text = read(&world, &aligned(&rows, headings, cells, 18.0).concat());
                assert_eq!(text, format!("## Page 1\n{}", written(&rows)), "{headings} over {cells:?}");
            }
        }
    }
}

#[test]
fn pdf_rows_that_are_far_apart_or_have_one_figure_keep_their_empty_cells() {
    let (world, sparse) = (World::new(), [YEARS[0], ["", "5", "", ""], ["", "", "", "70"], ["1", "", "", ""]]);
    for (rows, pitch) in [(YEARS, 50.0), (YEARS, 150.0), (sparse, 16.0), (sparse, 60.0)] {
        let text = read(&world, &aligned(&rows, 0.0, [0.0; 4], pitch).concat());
        assert_eq!(text, format!("## Page 1\n{}", written(&rows)), "{pitch}");
    }
}

#[test]
fn a_footer_is_no_row_of_the_table_above_it() {
    let footer = shown(43.0, 640.0, "Yearly report") + &shown(443.0, 640.0, "page two");
    let text = read(&World::new(), &(aligned(&YEARS, 0.0, [0.0; 4], 18.0).concat() + &footer));
    assert_eq!(text, format!("## Page 1\n{}\nYearly report page two\n", written(&YEARS)));
}

/// The figures are between two headings, and at no edge that those would give.
const IN_DOUBT: [(f64, f64, &str); 7] = [
    (50.0, 700.0, "Item"),
    (200.0, 700.0, "Debit"),
    (400.0, 700.0, "Credit"),
    (50.0, 684.0, "Rent"),
    (320.0, 684.0, "500"),
    (50.0, 668.0, "Food"),
    (320.0, 668.0, "200"),
];

#[test]
fn a_pdf_table_whose_columns_are_in_doubt_says_so_and_keeps_its_positions() {
    let text = read(&World::new(), &IN_DOUBT.map(|(x, y, words)| shown(x, y, words)).concat());
    let place = |word: &str| text.lines().find_map(|line| line.find(word));
    assert!(text.contains("[uncertain table") && !text.contains('|'), "{text}");
    assert_eq!(["Debit", "500", "200", "Credit"].map(place), [30, 54, 54, 70].map(Some), "{text}");
}

#[test]
fn a_pdfs_tags_settle_the_columns_that_its_positions_leave_in_doubt() {
    let marked = |(id, &(x, y, words)): (usize, _)| format!("/P << /MCID {id} >> BDC {} EMC\n", shown(x, y, words));
    let (world, instructions) = (World::new(), IN_DOUBT.iter().enumerate().map(marked).collect::<String>());
    for (heading, row) in [("debit", "| Rent | 500 |  |"), ("credit", "| Rent |  | 500 |")] {
        // A producer tags its empty cells too, or leaves them out and names each cell's heading.
        let counted = |id: usize| match heading {
            "debit" => format!("<< /S /TD /K {id} >> << /S /TD >>"),
            _ => format!("<< /S /TD >> << /S /TD /K {id} >>"),
        };
        let named = |id: usize| format!("<< /S /TD /A [<< /O /Table /Headers [({heading})] >>] /K {id} >>");
        for [first, second] in [[4, 6].map(counted), [4, 6].map(named)] {
            let table = format!(
                "<< /S /Table /K [<< /S /TR /K [<< /S /TH /K 0 >> << /S /TH /ID (debit) /K 1 >> \
                 << /S /TH /ID (credit) /K 2 >>] >> << /S /TR /K [<< /S /TD /K 3 >> {first}] >> \
                 << /S /TR /K [<< /S /TD /K 5 >> {second}] >>] >>"
            );
            world.write("a.pdf", samples::tagged_pdf(instructions.as_bytes(), &table));
            text(&world, "a.pdf").ok().prints(&format!("| Item | Debit | Credit |\n{row}\n"));
        }
    }
}

#[test]
fn a_pdf_table_that_is_set_with_spaces_keeps_its_empty_cells() {
    // A space is half as wide as a digit.
    let line = |(number, row): (usize, &[&str; 4])| {
        let figures: String = row[1..].iter().map(|cell| " ".repeat(2 * (8 - cell.len())) + cell).collect();
        let y = 700.0 - 12.0 * number as f64;
        shown(50.0, y, row[0]) + &shown(120.0, y, &figures)
    };
    let instructions: String = ROWS.iter().enumerate().map(line).collect();
    assert_eq!(read(&World::new(), &instructions), format!("## Page 1\n{}", written(&ROWS)));
}

#[test]
fn prose_lists_and_columns_of_prose_are_no_tables() {
    let (mut instructions, mut expected) = (String::from("40 300 520 440 re S 300 300 m 300 740 l S\n"), String::new());
    for (x, side) in [(50.0, "left"), (310.0, "right")] {
        for line in 0..14 {
            let (y, words) = (700.0 - 12.0 * f64::from(line), format!("Line {line} of the {side} column goes on"));
            let marker = if line > 10 { format!("{line}. ") } else { String::new() };
            instructions += &(shown(x, y, marker.trim()) + &shown(x + 7.0 * marker.len() as f64, y, &words));
            expected += &format!("{marker}{words}\n");
        }
    }
    assert_eq!(read(&World::new(), &instructions), format!("## Page 1\n{expected}"));
}

#[test]
fn a_pdf_table_goes_on_below_a_subheading_with_the_same_columns() {
    let later = [["Rugs", "", "", "12"], ["Mats", "", "", "7"]];
    let (world, short) = (World::new(), "These two were not sold until the third quarter of the year");
    // The longer one reaches over every column, and so parts the table in two.
    for subheading in [short.to_owned(), format!("{short}, when the new shop opened")] {
        let above = drawn(&ROWS, Style::default()) + &shown(53.0, 590.0, &subheading);
        let text = read(&world, &(above + "1 0 0 1 0 -140 cm\n" + &drawn(&later, Style::default())));
        let is_whole = text.contains(&written(&ROWS)) && text.contains(&subheading);
        assert!(is_whole && text.ends_with(&written(&later)), "{text}");
    }
}

#[test]
fn a_docx_row_keeps_its_columns_around_merged_and_missing_cells() {
    let world = World::new();
    let cell = |properties: &str, text: &str| format!("<tc><tcPr>{properties}</tcPr><p><r><t>{text}</t></r></p></tc>");
    let rows = [
        cell("<gridSpan val='2'/>", "Total") + &cell("", "9"),
        format!("<trPr><gridBefore val='1'/><gridAfter val='1'/></trPr>{}", cell("", "8")),
        format!("<trPr><del/></trPr>{}", cell("", "struck")),
        cell("<vMerge/>", "") + &format!("<sdt><sdtContent>{}{}</sdtContent></sdt>", cell("", ""), cell("", "7")),
    ];
    world.write("a.docx", samples::docx(&format!("<tbl><tr>{}</tr></tbl>", rows.join("</tr><tr>"))));
    text(&world, "a.docx").ok().prints("| Total |  | 9 |\n|  | 8 |  |\n|  |  | 7 |\n");
}

#[test]
fn a_slides_table_chart_and_diagram_are_read_with_their_gaps() {
    let links = |all: &[(&str, &str)]| {
        let link = |(kind, part): &(&str, &str)| format!("<Relationship Id='{kind}' Type='x/{kind}' Target='{part}'/>");
        format!("<Relationships>{}</Relationships>", all.iter().map(link).collect::<String>())
    };
    let slide = "<sld><tr><tc gridSpan='2'><p><t>Sum</t></p></tc><tc hMerge='1'/><tc><p><t>9</t></p></tc></tr></sld>";
    let chart = "<chartSpace><chart><title><t>Sales</t></title><ser><tx><v>Oak</v></tx><cat><pt idx='0'><v>Q1</v></pt>\
        <pt idx='1'><v>Q2</v></pt></cat><val><pt idx='1'><v>5</v></pt></val></ser></chart></chartSpace>";
    let world = World::new();
    let deck = zip(&[
        ("_rels/.rels", &links(&[("officeDocument", "deck.xml")])),
        ("deck.xml", "<presentation xmlns:r='r'><sldIdLst><sldId r:id='slide'/></sldIdLst></presentation>"),
        ("_rels/deck.xml.rels", &links(&[("slide", "slide.xml")])),
        ("slide.xml", slide),
        ("_rels/slide.xml.rels", &links(&[("chart", "chart.xml"), ("diagramData", "data.xml")])),
        ("chart.xml", chart),
        ("data.xml", "<dataModel><t><p><t>Plan</t></p></t><t><p><t>Build</t></p></t></dataModel>"),
    ]);
    text(&world, &world.write("a.pptx", deck))
        .ok()
        .prints("| Sum |  | 9 |\n[chart]: Sales\n|  | Q1 | Q2 |\n| Oak |  | 5 |\n[diagram]: Plan; Build\n");
}
