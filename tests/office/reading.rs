//! `text`, on files that the skill did not write.

use serde_json::json;

use super::{bytes, office, samples, text};
use crate::harness::World;

#[test]
fn pdf_lines_and_spaces_follow_the_glyphs_and_not_the_fonts() {
    let world = World::new();
    world.write(
        "a.PDF",
        samples::pdf(
            b"BT /Mapped 10 Tf 50 700 Td <00010002> Tj ET BT /Latin 10 Tf 70 700 Td [(ker) 30 (ned) -300 (caf\xe9)] TJ \
              0 -12 Td /Gbk 10 Tf <C4E3BAC3> Tj 12 TL /Latin 10 Tf /Span << /ActualText (real) >> BDC (x) ' EMC ET /Form Do",
        ),
    );
    text(&world, "a.PDF").ok().prints("## Page 1\n中文kerned café\n你好\nreal\nstamped\n");
}

#[test]
fn a_pdf_line_is_read_from_the_left_in_whatever_order_it_was_drawn() {
    let world = World::new();
    let drawn = b"BT /Latin 10 Tf 70 700 Td (after) Tj /Latin 4 Tf 21 4 Td (2) Tj ET BT /Mapped 10 Tf 50 700 Td <00010002> Tj ET";
    world.write("a.pdf", samples::pdf(drawn));
    text(&world, "a.pdf").ok().prints("\n中文after2\n");
}

#[test]
fn a_pdf_whose_text_cannot_be_had_says_so() {
    let world = World::new();
    let read = |instructions: &[u8]| {
        world.write("a.pdf", samples::pdf(instructions));
        text(&world, "a.pdf")
    };
    read(b"0 0 9 9 re f").ok().prints("no text");
    read(b"BT /Opaque 10 Tf <00410042> Tj ET").ok().prints("\u{fffd}\u{fffd}\n").prints("does not say which character");
    read(b"/Loop Do").exits(1).says("page 1: its forms draw one another");
}

#[test]
fn a_filled_pdf_form_does_not_read_as_an_empty_one() {
    let world = World::new();
    let annotations = "<< /Subtype /Widget /T (total) /V (1200) >> << /Subtype /Widget /T (unused) >> \
        << /Subtype /Widget /T (paid) /Parent << /T (invoice) /V /Yes >> >> << /Subtype /Text /Contents (Check it.) >>";
    world.write("a.pdf", samples::annotated_pdf(b"BT /Latin 10 Tf 50 700 Td (Total:) Tj ET", annotations));
    text(&world, "a.pdf").ok().prints("Total:\n[field total]: 1200\n[field invoice.paid]: Yes\n[note]: Check it.\n");
}

#[test]
fn tracked_changes_and_text_boxes_are_read_once_as_they_are_shown() {
    let world = World::new();
    let body = "<p><r><t>pay </t></r><del><r><delText>10</delText></r></del><ins><r><t>20</t></r></ins></p><p><AlternateContent>\
        <Choice><txbxContent><p><r><t>boxed</t></r></p></txbxContent></Choice><Fallback><p><r><t>boxed</t></r></p></Fallback>\
        </AlternateContent></p>";
    world.write("a.docx", samples::docx(body));
    assert_eq!(text(&world, "a.docx").ok().stdout.split_whitespace().collect::<Vec<_>>(), ["pay", "20", "boxed"]);
}

#[test]
fn a_cell_in_the_far_corner_of_a_sheet_is_read() {
    let world = World::new();
    office(&world, "xlsx", json!({"path": "a.xlsx", "sheets": [{"rows": [[1], [2]]}]})).ok();
    let moved = |xml: String| Some(xml.replace(r#"<row r="2""#, r#"<row r="1048576""#).replace("A2", "XFD1048576"));
    world.write("a.xlsx", samples::altered(&bytes(&world, "a.xlsx"), "xl/worksheets/sheet1.xml", moved));
    text(&world, "a.xlsx").ok().prints("1 | 1 |\n1048576 |  |").prints("|  | 2 |");
}

#[test]
fn long_text_says_where_to_read_on() {
    let world = World::new();
    world.write("a.docx", samples::docx("<p><r><t>一二三四五</t></r></p>"));
    let read = |offset| office(&world, "text", json!({"path": "a.docx", "offset": offset, "max_chars": 3}));
    read(0).ok().prints("一二三\n[cut here; read on with offset 3]");
    read(3).ok().prints("四五").never_shows("offset");
    read(9).exits(1).says("only 6 characters");
    text(&world, "a.txt").exits(1).says("is not a .docx");
}
