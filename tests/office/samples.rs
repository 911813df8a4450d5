//! Small files of each format, built byte by byte so that they owe nothing to the skill's own writers.

use std::io::{Cursor, Read, Write};

use flate2::write::ZlibEncoder;
use flate2::{Compression, Crc};

use crate::harness::zip;

pub fn deflated(content: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

/// Black, in shades of grey.
pub fn png(width: u32, height: u32) -> Vec<u8> {
    let header = [&width.to_be_bytes()[..], &height.to_be_bytes(), &[8, 0, 0, 0, 0]].concat();
    let pixels = deflated(&vec![0; ((width + 1) * height) as usize]);
    let mut file = b"\x89PNG\r\n\x1a\n".to_vec();
    for (kind, data) in [(b"IHDR", header), (b"IDAT", pixels), (b"IEND", Vec::new())] {
        let (chunk, mut crc) = ([&kind[..], &data].concat(), Crc::new());
        crc.update(&chunk);
        file.extend([&(data.len() as u32).to_be_bytes()[..], &chunk, &crc.sum().to_be_bytes()].concat());
    }
    file
}

/// Grey, 512 by 512. Each table has one code, so each block of 64 pixels is two zero bits.
pub fn jpeg() -> Vec<u8> {
    let segment = |marker: u8, data: &[u8]| [&[0xff, marker, 0, data.len() as u8 + 2], data].concat();
    let table = |class: u8| segment(0xc4, &[&[class, 1][..], &[0; 16]].concat());
    [
        vec![0xff, 0xd8],
        segment(0xdb, &[&[0][..], &[1; 64]].concat()),
        segment(0xc0, &[8, 2, 0, 2, 0, 1, 1, 0x11, 0]),
        table(0x00),
        table(0x10),
        segment(0xda, &[1, 1, 0, 0, 63, 0]),
        vec![0; 1024],
        vec![0xff, 0xd9],
    ]
    .concat()
}

/// One pixel each.
pub const GIF: &[u8] = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02\x44\x01\0;";
pub const WEBP: &[u8] = b"RIFF\x14\0\0\0WEBPVP8L\x08\0\0\0\x2f\0\0\0\0\x88\x88\x08";

/// One page. `/Latin` is Helvetica; `/Mapped` maps the codes 1 and 2 to 中文; `/Gbk` takes GBK; `/Opaque` has no
/// map. The form `/Form` draws a word, and `/Loop` draws itself.
pub fn pdf(instructions: &[u8]) -> Vec<u8> {
    annotated_pdf(instructions, "")
}

/// The same page with these dictionaries as its annotations.
pub fn annotated_pdf(instructions: &[u8], annotations: &str) -> Vec<u8> {
    page_with(instructions, annotations, "")
}

/// The same page with these elements as its structure tree.
pub fn tagged_pdf(instructions: &[u8], elements: &str) -> Vec<u8> {
    page_with(instructions, "", &format!("/StructTreeRoot << /K << /S /Document /Pg 3 0 R /K [{elements}] >> >>"))
}

fn page_with(instructions: &[u8], annotations: &str, catalog_keys: &str) -> Vec<u8> {
    let stream = |keys: &str, content: &[u8]| {
        let packed = deflated(content);
        let head = format!("<< {keys} /Filter /FlateDecode /Length {} >>\nstream\n", packed.len());
        [head.as_bytes(), &packed, b"\nendstream"].concat()
    };
    let composite = |keys: &str| {
        format!("<< /Type /Font /Subtype /Type0 {keys} /DescendantFonts [<< /Subtype /CIDFontType2 /DW 1000 >>] >>")
    };
    let page = format!(
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R /Annots [{annotations}] /Resources << \
         /XObject << /Form 6 0 R /Loop 7 0 R >> /Font << /Mapped {} /Gbk {} /Opaque {} \
         /Latin << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >> >> >> >>",
        composite("/Encoding /Identity-H /ToUnicode 5 0 R"),
        composite("/Encoding /GBK-EUC-H"),
        composite("/Encoding /Identity-H"),
    );
    let map = "/CIDInit /ProcSet findresource begin\n12 dict begin\nbegincmap\n/CMapName /Two def\n/CMapType 2 def\n\
        1 begincodespacerange\n<0000> <FFFF>\nendcodespacerange\n2 beginbfchar\n<0001> <4E2D>\n<0002> <6587>\n\
        endbfchar\nendcmap\nCMapName currentdict /CMap defineresource pop\nend\nend\n";
    let objects = [
        format!("<< /Type /Catalog /Pages 2 0 R {catalog_keys} >>").into_bytes(),
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>".to_vec(),
        page.into_bytes(),
        stream("", instructions),
        stream("", map.as_bytes()),
        stream("/Subtype /Form", b"BT /Latin 10 Tf 50 50 Td (stamped) Tj ET"),
        stream("/Subtype /Form", b"/Loop Do"),
    ];
    let (mut file, mut table) = (b"%PDF-1.4\n".to_vec(), "xref\n0 8\n0000000000 65535 f \n".to_owned());
    for (object, id) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", file.len());
        file.extend([format!("{id} 0 obj\n").as_bytes(), object, b"\nendobj\n"].concat());
    }
    let end = format!("{table}trailer\n<< /Size 8 /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n", file.len());
    [file, end.into_bytes()].concat()
}

/// The least that is a Word document, with its main part under an unusual name.
pub fn docx(body: &str) -> Vec<u8> {
    const SCHEMAS: &str = "http://schemas.openxmlformats.org";
    let types = format!(
        r#"<Types xmlns="{SCHEMAS}/package/2006/content-types"><Override PartName="/word/main.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>"#
    );
    let links = format!(
        r#"<Relationships xmlns="{SCHEMAS}/package/2006/relationships"><Relationship Id="a" Type="{SCHEMAS}/officeDocument/2006/relationships/officeDocument" Target="/word/main.xml"/></Relationships>"#
    );
    let main =
        format!("\u{feff}<document xmlns=\"{SCHEMAS}/wordprocessingml/2006/main\"><body>{body}</body></document>");
    zip(&[("[Content_Types].xml", &types), ("_rels/.rels", &links), ("word/main.xml", &main)])
}

/// The archive with one part changed, or left out if `change` gives nothing.
pub fn altered(archive: &[u8], part: &str, change: impl Fn(String) -> Option<String>) -> Vec<u8> {
    let mut old = zip::ZipArchive::new(Cursor::new(archive)).unwrap();
    let mut new = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let (changed, mut content) = (old.index_for_name(part).unwrap(), String::new());
    old.by_index(changed).unwrap().read_to_string(&mut content).unwrap();
    for index in (0..old.len()).filter(|&index| index != changed) {
        new.raw_copy_file(old.by_index(index).unwrap()).unwrap();
    }
    if let Some(content) = change(content) {
        new.start_file(part, zip::write::SimpleFileOptions::default()).unwrap();
        new.write_all(content.as_bytes()).unwrap();
    }
    new.finish().unwrap().into_inner()
}
