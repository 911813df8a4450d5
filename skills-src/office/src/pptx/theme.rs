//! The colours and fonts that all else refers to, so that another theme restyles the whole presentation.

use super::shape::{DRAWING, fill};
use crate::language::Language;

const COLOURS: [(&str, &str); 12] = [
    ("dk1", "1E252E"),
    ("lt1", "FFFFFF"),
    ("dk2", "1F3A5F"),
    ("lt2", "EAF0F7"),
    ("accent1", "2F86C9"),
    ("accent2", "E0892B"),
    ("accent3", "3D9A6E"),
    ("accent4", "C4504B"),
    ("accent5", "7B64B0"),
    ("accent6", "6B7785"),
    ("hlink", "1D5FB0"),
    ("folHlink", "7B64B0"),
];

pub fn xml(language: Language) -> String {
    let colours = COLOURS.map(|(name, rgb)| format!(r#"<a:{name}><a:srgbClr val="{rgb}"/></a:{name}>"#)).concat();
    let fonts = format!(r#"<a:latin typeface="Calibri"/><a:ea typeface="{}"/><a:cs typeface=""/>"#, language.font);
    // The schema wants three of each.
    let fills = fill("phClr").repeat(3);
    let lines = format!(r#"<a:ln w="12700">{}</a:ln>"#, fill("phClr")).repeat(3);
    let effects = "<a:effectStyle><a:effectLst/></a:effectStyle>".repeat(3);
    format!(
        r#"<a:theme xmlns:a="{DRAWING}" name="Plain"><a:themeElements><a:clrScheme name="Plain">{colours}</a:clrScheme>
<a:fontScheme name="Plain"><a:majorFont>{fonts}</a:majorFont><a:minorFont>{fonts}</a:minorFont></a:fontScheme>
<a:fmtScheme name="Plain"><a:fillStyleLst>{fills}</a:fillStyleLst><a:lnStyleLst>{lines}</a:lnStyleLst>
<a:effectStyleLst>{effects}</a:effectStyleLst><a:bgFillStyleLst>{fills}</a:bgFillStyleLst></a:fmtScheme>
</a:themeElements></a:theme>"#
    )
}
