//! `check`.

use serde_json::json;

use super::{bytes, check, office, samples, text};
use crate::harness::{World, zip};

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

/// A sound file of each binary format, by its extension.
fn sound_files(world: &World) -> Vec<(&'static str, Vec<u8>)> {
    office(world, "xlsx", json!({"path": "a.xlsx", "sheets": [{"rows": [["a"], [1]]}]})).ok();
    office(world, "pptx", json!({"path": "a.pptx", "slides": [{"title": "a"}]})).ok();
    vec![
        ("docx", samples::docx("<p/>")),
        ("xlsx", bytes(world, "a.xlsx")),
        ("pptx", bytes(world, "a.pptx")),
        ("pdf", samples::pdf(b"")),
        ("png", samples::png(300, 300)),
        ("jpg", samples::jpeg()),
        ("jpeg", samples::jpeg()),
        ("gif", samples::GIF.to_vec()),
        ("webp", samples::WEBP.to_vec()),
    ]
}

#[test]
fn a_binary_file_passes_whole_and_fails_cut_short_empty_or_as_text() {
    let world = World::new();
    for (extension, content) in sound_files(&world) {
        let name = format!("b.{}", extension.to_uppercase());
        let saved = |content: &[u8]| check(&world, &world.write(&name, content));
        saved(&content).ok().prints(&format!("opens as {extension}"));
        saved(&content[..content.len() * 4 / 5]).exits(1).says(&format!("does not open as {extension}"));
        saved(b"# Report\n").exits(1).says("it is plain text");
        saved(b"").exits(1).says("is empty");
    }
}

#[test]
fn a_file_of_another_format_is_named_for_what_it_is() {
    let world = World::new();
    office(&world, "xlsx", json!({"path": "a.xlsx", "sheets": [{"rows": []}]})).ok();
    for (name, content, cause) in [
        ("a.docx", bytes(&world, "a.xlsx"), "it holds a workbook, not a document"),
        ("a.pptx", zip(&[("a.txt", "a")]), "no Office document"),
        ("b.xlsx", b"\xd0\xcf\x11\xe0\0\0".to_vec(), "has a password or is in the old"),
        ("a.png", samples::jpeg(), "it is a JPEG"),
        ("a.csv", bytes(&world, "a.xlsx"), "it is a zip archive"),
        ("a.html", samples::pdf(b""), "it is a PDF"),
        ("a.pdf", b"%PDF-1.4\nA report.\n%%EOF".to_vec(), "damaged"),
    ] {
        check(&world, &world.write(name, content)).exits(1).says(cause);
    }
}

#[test]
fn damage_inside_a_sound_archive_is_found() {
    let world = World::new();
    let files = sound_files(&world);
    for (index, part) in [
        (0, "word/main.xml"),
        (1, "xl/worksheets/sheet1.xml"),
        (2, "ppt/slides/slide1.xml"),
        (2, "ppt/slideLayouts/slideLayout1.xml"),
    ] {
        let (extension, content) = &files[index];
        let saved = |content| check(&world, &world.write(&format!("b.{extension}"), content)).exits(1);
        saved(samples::altered(content, part, |_| None)).says(&format!("{part} is missing"));
        saved(samples::altered(content, part, |xml| Some(xml[..xml.len() - 20].to_owned()))).says("broken XML");
    }
    let mut flipped = samples::docx("<p/>");
    flipped[70] ^= 1;
    check(&world, &world.write("c.docx", flipped)).exits(1).says("[Content_Types].xml");
    let deep = samples::docx(&format!("{}{}", "<p>".repeat(5000), "</p>".repeat(5000)));
    check(&world, &world.write("d.docx", deep)).exits(1).says("nested more than");
}

#[test]
fn a_zip_bomb_is_refused_even_if_it_lies_about_its_size() {
    let world = World::new();
    let mut bomb = samples::docx(&" ".repeat(17 << 20));
    world.write("a.docx", &bomb);
    check(&world, "a.docx").exits(1).says("zip bomb");
    text(&world, "a.docx").exits(1).says("zip bomb");
    let entry = bomb.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    bomb[entry + 24..entry + 28].copy_from_slice(&100_u32.to_le_bytes());
    check(&world, &world.write("b.docx", bomb)).exits(1).says("larger than its declared");
}

#[test]
fn text_formats_pass_as_people_save_them() {
    let world = World::new();
    for (name, content, found) in [
        ("a.csv", b"\xef\xbb\xbf\"a\",b\r\n\"x\r\n\"\"y\"\"\",2\r\n".to_vec(), "2 rows, 2 columns"),
        ("a.csv", b"Title\r\ra,b\r5\" disk,2\r".to_vec(), "3 rows, 2 columns"),
        ("a.csv", utf16("\u{feff}名\t数\r\n甲\t1\r\n", u16::to_le_bytes), "2 rows, 2 columns"),
        ("a.json", b"\xef\xbb\xbf{\r\n\"a\": 1e999}\r\n".to_vec(), "2 lines"),
        ("a.json", utf16("\u{feff}[\"中\"]", u16::to_le_bytes), "1 line"),
        (
            "a.svg",
            br#"<!DOCTYPE svg [<!ENTITY n "http://www.w3.org/2000/svg">]><svg xmlns="&n;"><g/></svg>"#.to_vec(),
            "2 elements",
        ),
        (
            "a.htm",
            b"<meta charset=latin1><P title='a>b'>caf\xe9 1 < 2<br><script>if (a<b) '<!--'</SCRIPT>".to_vec(),
            "4 elements",
        ),
        ("a.svg", b"<?xml version='1.0' encoding='GBK'?><svg>\xd6\xd0</svg>".to_vec(), "1 element"),
        ("a.bin", vec![0], "1 byte; its format was not checked"),
        ("Makefile", b"a:".to_vec(), "2 bytes"),
    ] {
        check(&world, &world.write(name, content)).ok().prints(found);
    }
}

#[test]
fn text_in_an_encoding_that_it_does_not_declare_passes_once_that_is_named() {
    let world = World::new();
    for (name, content, encoding, line, found) in [
        ("a.csv", b"a;b;c\n1,5;\"x,\";caf\xe9".to_vec(), "windows-1252", "line 2", "2 rows, 3 columns"),
        ("a.csv", b"\xc3\xfb\xb3\xc6,\xca\xfd\n\x95\x5c,1\n".to_vec(), "gbk", "line 1", "2 rows, 2 columns"),
        ("a.TSV", utf16("id\tb,c\n", u16::to_be_bytes), "utf-16be", "line 1", "1 row, 2 columns"),
    ] {
        check(&world, &world.write(name, content)).exits(1).says(line).says("`encoding`");
        office(&world, "check", json!({"path": name, "encoding": encoding})).ok().prints(found);
    }
}

#[test]
fn broken_text_formats_fail_with_the_cause() {
    let world = World::new();
    for (name, content, cause) in [
        ("a.csv", "a,b\n1,\"cut\n2,3\n", "a quote in row 2 is never closed"),
        ("a.csv", "\u{feff}\r\n", "it is blank"),
        ("a.tsv", "abc\0\u{1}", "binary data"),
        ("a.json", "{\"a\": 1,\n}", "line 2"),
        ("a.json", "{} {}", "trailing characters"),
        ("a.svg", "<svg><g></svg>", "broken XML"),
        ("a.svg", "<html/>", "not <svg>"),
        ("a.html", "Just words.", "no tags"),
        ("a.html", "```html\n<p>a</p>\n```", "code fence"),
        ("a.html", "<p>a</p><a href=\"x>", "ends inside a tag"),
        ("a.html", "<script>let a", "ends inside <script>"),
        ("a.txt", "", "is empty"),
    ] {
        check(&world, &world.write(name, content)).exits(1).says(cause);
    }
    check(&world, "gone.txt").exits(1).says("gone.txt");
    check(&world, ".").exits(1).says("is a folder");
}
