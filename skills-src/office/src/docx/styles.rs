//! The document's look. Word knows its built-in styles by name, in every language.

use crate::language::Language;

const MONOSPACE: &str = r#"<w:rFonts w:ascii="Consolas" w:hAnsi="Consolas" w:cs="Consolas"/>"#;
const SHADE: &str = r#"<w:shd w:val="clear" w:color="auto" w:fill="F2F4F7"/>"#;
const LIST_SPACING: &str = r#"<w:spacing w:after="80"/>"#;
/// In half points.
const HEADING_SIZES: [u32; 6] = [40, 30, 26, 23, 22, 22];

pub fn xml(Language { tag, font }: Language) -> String {
    let mut xml = format!(
        r#"<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Calibri" w:hAnsi="Calibri" w:eastAsia="{font}" w:cs="Calibri"/>{}<w:lang w:val="en-US" w:eastAsia="{tag}"/></w:rPr></w:rPrDefault><w:pPrDefault/></w:docDefaults>
<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/><w:pPr><w:widowControl/><w:spacing w:after="140" w:line="269" w:lineRule="auto"/></w:pPr></w:style>"#,
        size(22)
    );
    for (points, level) in HEADING_SIZES.into_iter().zip(0..) {
        let before = if level < 2 { 320 } else { 220 };
        xml += &paragraph(
            &format!("heading {}", level + 1),
            &format!(
                r#"<w:keepNext/><w:keepLines/><w:spacing w:before="{before}" w:after="100"/><w:outlineLvl w:val="{level}"/>"#
            ),
            &format!(r#"<w:b/><w:bCs/><w:color w:val="1F3A5F"/>{}"#, size(points)),
        );
    }
    let grey = r#"<w:color w:val="555F6B"/>"#;
    let single =
        |around: u32| format!(r#"<w:spacing w:before="{around}" w:after="{around}" w:line="240" w:lineRule="auto"/>"#);
    let frame = borders(&["top", "left", "bottom", "right"], 4, 4, "F2F4F7");
    for (name, own, text) in [
        ("Body Text", "", ""),
        ("List Bullet", LIST_SPACING, ""),
        ("List Number", LIST_SPACING, ""),
        ("List Continue", LIST_SPACING, ""),
        ("Quote", &format!("<w:pBdr>{}</w:pBdr>", borders(&["left"], 18, 10, "B8C4D3")), grey),
        (
            "Code",
            &format!("<w:pBdr>{frame}</w:pBdr>{SHADE}{}", single(180)),
            &format!("{MONOSPACE}<w:noProof/>{}", size(19)),
        ),
        ("Figure", &format!(r#"{}<w:jc w:val="center"/>"#, single(140)), ""),
        ("Rule", &format!("<w:pBdr>{}</w:pBdr>", borders(&["bottom"], 6, 1, "B8C4D3")), &size(8)),
        ("Table Text", &single(50), &size(20)),
        ("Table Heading", &format!("<w:keepNext/>{}", single(50)), &format!("<w:b/><w:bCs/>{}", size(20))),
        ("Table End", r#"<w:spacing w:after="0" w:line="180" w:lineRule="exact"/>"#, ""),
        ("footnote text", &single(20), &size(18)),
        ("footer", r#"<w:jc w:val="center"/>"#, &format!("{grey}{}", size(18))),
    ] {
        xml += &paragraph(name, own, text);
    }
    for (name, text) in [
        ("Hyperlink", r#"<w:color w:val="1D5FB0"/><w:u w:val="single"/>"#),
        ("Inline Code", &format!("{MONOSPACE}<w:noProof/>{}{SHADE}", size(20))),
        ("footnote reference", r#"<w:vertAlign w:val="superscript"/>"#),
    ] {
        xml += &style("character", name, &format!("<w:rPr>{text}</w:rPr>"));
    }
    let lines = borders(&["top", "left", "bottom", "right", "insideH", "insideV"], 4, 0, "B8C4D3");
    xml + &style(
        "table",
        "Table",
        &format!(
            r#"<w:tblPr><w:tblBorders>{lines}</w:tblBorders><w:tblCellMar><w:left w:w="110" w:type="dxa"/><w:right w:w="110" w:type="dxa"/></w:tblCellMar></w:tblPr><w:tblStylePr w:type="firstRow"><w:tcPr><w:shd w:val="clear" w:color="auto" w:fill="DFE7F1"/></w:tcPr></w:tblStylePr>"#
        ),
    )
}

/// Its id is its name in camel case.
fn style(kind: &str, name: &str, content: &str) -> String {
    let id: String = name.split(' ').map(|word| word[..1].to_uppercase() + &word[1..]).collect();
    format!(r#"<w:style w:type="{kind}" w:styleId="{id}"><w:name w:val="{name}"/>{content}</w:style>"#)
}

fn paragraph(name: &str, own: &str, text: &str) -> String {
    let next = if name.starts_with("heading") { r#"<w:next w:val="BodyText"/>"# } else { "" };
    style(
        "paragraph",
        name,
        &format!(r#"<w:basedOn w:val="Normal"/>{next}<w:qFormat/><w:pPr>{own}</w:pPr><w:rPr>{text}</w:rPr>"#),
    )
}

fn size(half_points: u32) -> String {
    format!(r#"<w:sz w:val="{half_points}"/><w:szCs w:val="{half_points}"/>"#)
}

fn borders(sides: &[&str], eighths: u32, gap: u32, colour: &str) -> String {
    let side = |side| format!(r#"<w:{side} w:val="single" w:sz="{eighths}" w:space="{gap}" w:color="{colour}"/>"#);
    sides.iter().map(side).collect()
}
