//! The layouts, and where their placeholders are on a slide of 960 by 540 points.

use crate::picture::EMU_PER_POINT;

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Title,
    Content,
    Section,
    TwoContents,
}

/// In points.
#[derive(Clone, Copy)]
pub struct Area {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

pub struct Placeholder {
    pub name: &'static str,
    /// The attributes by which a slide's shape finds it.
    pub key: &'static str,
    pub area: Area,
    /// Of its text, in points.
    pub size: u32,
}

const fn placeholder(name: &'static str, key: &'static str, [x, y, width, height]: [f64; 4], size: u32) -> Placeholder {
    Placeholder { name, key, area: Area { x, y, width, height }, size }
}

pub const TITLE: Placeholder = placeholder("Title", r#"type="title""#, [54.0, 22.0, 852.0, 82.0], 32);
pub const BODY: Placeholder = placeholder("Text", r#"type="body" idx="1""#, [54.0, 120.0, 852.0, 376.0], 24);
pub const NUMBER: Placeholder =
    placeholder("Slide Number", r#"type="sldNum" idx="12""#, [826.0, 502.0, 80.0, 26.0], 12);
/// These two are on a notes page, of 540 by 720 points.
pub const THUMBNAIL: Placeholder = placeholder("Slide", r#"type="sldImg" idx="2""#, [54.0, 60.0, 432.0, 243.0], 12);
pub const NOTES: Placeholder = placeholder("Notes", r#"type="body" idx="1""#, [54.0, 324.0, 432.0, 340.0], 12);

const COVER: Placeholder = placeholder("Title", r#"type="ctrTitle""#, [90.0, 110.0, 780.0, 180.0], 44);
const SUBTITLE: Placeholder = placeholder("Subtitle", r#"type="subTitle" idx="1""#, [90.0, 318.0, 780.0, 120.0], 22);
const SECTION: Placeholder = Placeholder { key: TITLE.key, size: 38, ..COVER };
const SECTION_TEXT: Placeholder = Placeholder { key: BODY.key, ..SUBTITLE };
const CONTENT: Placeholder = Placeholder { name: "Content", key: r#"idx="1""#, ..BODY };
const LEFT: Placeholder = placeholder("Left", r#"sz="half" idx="1""#, [54.0, 120.0, 416.0, 376.0], 22);
const RIGHT: Placeholder = placeholder("Right", r#"sz="half" idx="2""#, [490.0, 120.0, 416.0, 376.0], 22);

impl Layout {
    pub const ALL: [Self; 4] = [Self::Title, Self::Content, Self::Section, Self::TwoContents];

    /// Its part's name, from the `ppt` folder.
    pub fn part(self) -> String {
        format!("slideLayouts/slideLayout{}.xml", self as usize + 1)
    }

    /// Its type in the schema, and the name that a person sees.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Title => ("title", "Title Slide"),
            Self::Content => ("obj", "Title and Content"),
            Self::Section => ("secHead", "Section Header"),
            Self::TwoContents => ("twoObj", "Two Content"),
        }
    }

    pub fn title(self) -> &'static Placeholder {
        match self {
            Self::Title => &COVER,
            Self::Section => &SECTION,
            Self::Content | Self::TwoContents => &TITLE,
        }
    }

    pub fn contents(self) -> &'static [Placeholder] {
        match self {
            Self::Title => &[SUBTITLE],
            Self::Section => &[SECTION_TEXT],
            Self::Content => &[CONTENT],
            Self::TwoContents => &[LEFT, RIGHT],
        }
    }
}

impl Placeholder {
    /// The width and height inside its margins.
    pub fn room(&self) -> (f64, f64) {
        (self.area.width - 14.4, self.area.height - 7.2)
    }
}

impl Area {
    /// The content of an `xfrm` element.
    pub fn xml(self) -> String {
        let [x, y, width, height] = [self.x, self.y, self.width, self.height].map(emu);
        format!(r#"<a:off x="{x}" y="{y}"/><a:ext cx="{width}" cy="{height}"/>"#)
    }

    /// The shape properties of a rectangle here.
    pub fn rectangle(self) -> String {
        format!(r#"<a:xfrm>{}</a:xfrm><a:prstGeom prst="rect"><a:avLst/></a:prstGeom>"#, self.xml())
    }
}

pub fn emu(points: f64) -> i64 {
    (points * EMU_PER_POINT).round() as i64
}
