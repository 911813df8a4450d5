//! The slide master, its layouts and the notes master. Slides inherit their places and looks from these.

use super::bullets::{INDENT, LEVELS, size_at, space_before};
use super::layout::{Area, BODY, Layout, NOTES, NUMBER, Placeholder, THUMBNAIL, TITLE, emu};
use super::shape::{Canvas, fill, number_field, root};
use super::theme;
use crate::language::Language;
use crate::package::{Builder, Links};

pub const SLIDE_MASTER: &str = "slideMasters/slideMaster1.xml";
pub const NOTES_MASTER: &str = "notesMasters/notesMaster1.xml";
/// The least id that a master may have. Its layouts take those that follow.
pub const MASTER_ID: u32 = 1 << 31;

const COLOURS: &str = r#"<p:clrMap bg1="lt1" tx1="dk1" bg2="lt2" tx2="dk2" accent1="accent1" accent2="accent2" accent3="accent3" accent4="accent4" accent5="accent5" accent6="accent6" hlink="hlink" folHlink="folHlink"/>"#;
const UNDER_TITLE: Area = Area { x: 61.2, y: 106.0, width: 64.0, height: 3.0 };
const UNDER_COVER: Area = Area { x: 97.2, y: 302.0, width: 96.0, height: 4.0 };

pub fn store(package: &mut Builder, language: Language) {
    let mut canvas = Canvas::new(language);
    let mut layouts = String::new();
    for (layout, id) in Layout::ALL.into_iter().zip(MASTER_ID + 1..) {
        let links = Links::to("slideMaster", &format!("../{SLIDE_MASTER}"));
        package.part(
            &format!("ppt/{}", layout.part()),
            "presentationml.slideLayout",
            &layout_xml(layout, language),
            links,
        );
        let link = canvas.links.add("slideLayout", &format!("../{}", layout.part()));
        layouts += &format!(r#"<p:sldLayoutId id="{id}" r:id="{link}"/>"#);
    }
    canvas.bar(UNDER_TITLE, "accent1");
    define(&mut canvas, &TITLE, "b", "", &prompt(&TITLE));
    define(&mut canvas, &BODY, "t", "", &prompt(&BODY));
    let number = format!(r#"<a:lvl1pPr algn="r">{}</a:lvl1pPr>"#, font(NUMBER.size, "tx2", "mn"));
    define(&mut canvas, &NUMBER, "ctr", &number, &number_field("‹#›"));
    let styles = format!(
        r#"<p:txStyles><p:titleStyle>{}</p:titleStyle><p:bodyStyle>{}</p:bodyStyle><p:otherStyle>{}</p:otherStyle></p:txStyles>"#,
        unbulleted(TITLE.size, "tx2", "mj"),
        levels(BODY.size),
        plain_text()
    );
    let content =
        format!("{}{COLOURS}<p:sldLayoutIdLst>{layouts}</p:sldLayoutIdLst>{styles}", canvas.tree("", Some("bg1")));
    canvas.links.add("theme", "../theme/theme1.xml");
    package.part(
        &format!("ppt/{SLIDE_MASTER}"),
        "presentationml.slideMaster",
        &root("sldMaster", "", &content),
        canvas.links,
    );

    let mut canvas = Canvas::new(language);
    canvas.placeholder(&THUMBNAIL, &THUMBNAIL.area.rectangle(), "");
    define(&mut canvas, &NOTES, "t", "", &prompt(&NOTES));
    let style = unbulleted(NOTES.size, "tx1", "mn");
    let content = format!("{}{COLOURS}<p:notesStyle>{style}</p:notesStyle>", canvas.tree("", Some("bg1")));
    let links = Links::to("theme", "../theme/theme2.xml");
    package.part(
        &format!("ppt/{NOTES_MASTER}"),
        "presentationml.notesMaster",
        &root("notesMaster", "", &content),
        links,
    );

    // Each master has a theme of its own.
    for name in ["ppt/theme/theme1.xml", "ppt/theme/theme2.xml"] {
        package.part(name, "theme", &theme::xml(language), Links::default());
    }
}

/// The style of text outside placeholders, and in tables.
pub fn plain_text() -> String {
    unbulleted(18, "tx1", "mn")
}

fn layout_xml(layout: Layout, language: Language) -> String {
    let (mut canvas, title) = (Canvas::new(language), layout.title());
    let (background, colours) = match layout {
        Layout::Title => (Some("tx2"), Some(("bg1", "bg2"))),
        Layout::Section => (Some("bg2"), Some(("tx2", "tx1"))),
        Layout::Content | Layout::TwoContents => (None, None),
    };
    let style = colours.map_or(String::new(), |(colour, _)| unbulleted(title.size, colour, "mj"));
    define(&mut canvas, title, "b", &style, &prompt(title));
    for place in layout.contents() {
        let style = colours.map_or_else(|| levels(place.size), |(_, colour)| unbulleted(place.size, colour, "mn"));
        define(&mut canvas, place, "t", &style, &prompt(place));
    }
    if background.is_some() {
        canvas.bar(UNDER_COVER, "accent1");
    }
    if layout != Layout::Title {
        canvas.number("‹#›");
    }
    let (kind, name) = layout.names();
    let attributes = format!(r#"showMasterSp="{}" type="{kind}" preserve="1""#, u8::from(background.is_none()));
    root("sldLayout", &attributes, &canvas.tree(name, background))
}

fn define(canvas: &mut Canvas, place: &Placeholder, anchor: &str, style: &str, paragraph: &str) {
    let body = format!(
        r#"<p:txBody><a:bodyPr anchor="{anchor}"><a:normAutofit/></a:bodyPr><a:lstStyle>{style}</a:lstStyle>{paragraph}</p:txBody>"#
    );
    canvas.placeholder(place, &place.area.rectangle(), &body);
}

fn prompt(place: &Placeholder) -> String {
    format!(r#"<a:p><a:r><a:rPr lang="en-US"/><a:t>{}</a:t></a:r></a:p>"#, place.name)
}

fn unbulleted(size: u32, colour: &str, family: &str) -> String {
    format!(
        r#"<a:lvl1pPr marL="0" indent="0" algn="l"><a:spcBef><a:spcPts val="0"/></a:spcBef><a:buNone/>{}</a:lvl1pPr>"#,
        font(size, colour, family)
    )
}

fn levels(size: u32) -> String {
    let level = |level: u32| {
        let (number, left, hanging) = (level + 1, emu(INDENT * f64::from(level + 1)), emu(-INDENT));
        let (before, bullet) = (space_before(level), ["•", "–"][level as usize % 2]);
        format!(
            r#"<a:lvl{number}pPr marL="{left}" indent="{hanging}" algn="l"><a:spcBef><a:spcPts val="{before}00"/></a:spcBef><a:buClr><a:schemeClr val="accent1"/></a:buClr><a:buFont typeface="Arial"/><a:buChar char="{bullet}"/>{}</a:lvl{number}pPr>"#,
            font(size_at(level, size), "tx1", "mn")
        )
    };
    (0..LEVELS).map(level).collect()
}

/// `family` is the theme's `mj`, for titles, or `mn`.
fn font(size: u32, colour: &str, family: &str) -> String {
    format!(
        r#"<a:defRPr sz="{size}00" b="{}">{}<a:latin typeface="+{family}-lt"/><a:ea typeface="+{family}-ea"/><a:cs typeface="+{family}-cs"/></a:defRPr>"#,
        u8::from(family == "mj"),
        fill(colour)
    )
}
