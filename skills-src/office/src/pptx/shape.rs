//! Draws shapes on one slide, layout, master or notes page.

use super::layout::{Area, NUMBER, Placeholder};
use crate::language::{Language, is_east_asian};
use crate::markdown::{Span, web_address};
use crate::package::{Links, RELATIONSHIPS};
use crate::picture::Picture;
use crate::xml::escape;

pub const DRAWING: &str = "http://schemas.openxmlformats.org/drawingml/2006/main";

pub struct Canvas {
    pub links: Links,
    pub shapes: String,
    language: Language,
    last_id: usize,
}

/// In multiples of the font's size. East Asian fonts are taller.
pub fn line_height(text: &str) -> f64 {
    if text.contains(is_east_asian) { 1.45 } else { 1.22 }
}

/// `colour` is one of the theme's.
pub fn fill(colour: &str) -> String {
    format!(r#"<a:solidFill><a:schemeClr val="{colour}"/></a:solidFill>"#)
}

pub fn root(name: &str, attributes: &str, content: &str) -> String {
    format!(
        r#"<p:{name} xmlns:a="{DRAWING}" xmlns:r="{RELATIONSHIPS}" xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main" {attributes}>{content}</p:{name}>"#
    )
}

impl Canvas {
    pub fn new(language: Language) -> Self {
        Self { links: Links::default(), shapes: String::new(), language, last_id: 1 }
    }

    /// The attributes that identify a new shape.
    pub fn identify(&mut self, name: &str) -> String {
        self.last_id += 1;
        format!(r#"id="{0}" name="{name} {0}""#, self.last_id)
    }

    /// Text that takes its place and look from the layout.
    pub fn text(&mut self, place: &Placeholder, paragraphs: &str) {
        self.placeholder(place, "", &format!("<p:txBody><a:bodyPr/><a:lstStyle/>{paragraphs}</p:txBody>"));
    }

    pub fn placeholder(&mut self, place: &Placeholder, properties: &str, body: &str) {
        let (names, key) = (self.identify(place.name), place.key);
        self.shapes += &format!(
            r#"<p:sp><p:nvSpPr><p:cNvPr {names}/><p:cNvSpPr><a:spLocks noGrp="1"/></p:cNvSpPr><p:nvPr><p:ph {key}/></p:nvPr></p:nvSpPr><p:spPr>{properties}</p:spPr>{body}</p:sp>"#
        );
    }

    pub fn number(&mut self, shown: &str) {
        self.text(&NUMBER, &number_field(shown));
    }

    pub fn bar(&mut self, area: Area, colour: &str) {
        let (names, look) = (self.identify("Bar"), area.rectangle() + &fill(colour));
        self.shapes += &format!(
            r#"<p:sp><p:nvSpPr><p:cNvPr {names}/><p:cNvSpPr/><p:nvPr userDrawn="1"/></p:nvSpPr><p:spPr>{look}<a:ln><a:noFill/></a:ln></p:spPr></p:sp>"#
        );
    }

    /// At the top centre of the placeholder, in its own proportions.
    pub fn picture(&mut self, place: &Placeholder, picture: &Picture, description: &str) {
        let Area { x, y, width: room_x, height: room_y } = place.area;
        let (width, height) = picture.within(room_x, room_y, 2.0);
        let area = Area { x: x + (room_x - width) / 2.0, y, width, height }.rectangle();
        let (names, description, key) = (self.identify("Picture"), escape(description), place.key);
        let link = self.links.add("image", &format!("../{}", picture.target));
        self.shapes += &format!(
            r#"<p:pic><p:nvPicPr><p:cNvPr {names} descr="{description}"/><p:cNvPicPr><a:picLocks noGrp="1" noChangeAspect="1"/></p:cNvPicPr><p:nvPr><p:ph {key}/></p:nvPr></p:nvPicPr><p:blipFill><a:blip r:embed="{link}"/><a:stretch><a:fillRect/></a:stretch></p:blipFill><p:spPr>{area}</p:spPr></p:pic>"#
        );
    }

    /// `size` is in points; without one, the text has the layout's.
    pub fn paragraph(&mut self, properties: &str, spans: &[Span], size: Option<u32>) -> String {
        self.coloured(properties, spans, size, None)
    }

    pub fn coloured(&mut self, properties: &str, spans: &[Span], size: Option<u32>, colour: Option<&str>) -> String {
        let colour = colour.map(fill).unwrap_or_default();
        let size = size.map_or(String::new(), |size| format!(r#" sz="{size}00""#));
        let mut xml = format!("<a:p>{properties}");
        for span in spans {
            if span.text == "\n" {
                xml += &format!("<a:br><a:rPr{size}/></a:br>");
                continue;
            }
            let tag = if span.text.contains(is_east_asian) { self.language.tag } else { "en-US" };
            let flags = [
                (span.is_bold, r#" b="1""#),
                (span.is_italic, r#" i="1""#),
                (span.is_struck, r#" strike="sngStrike""#),
            ];
            let flags: String = flags.iter().filter(|(is_set, _)| *is_set).map(|(_, xml)| *xml).collect();
            let font = if span.is_code { r#"<a:latin typeface="Consolas"/>"# } else { "" };
            let link = span.link.as_deref().and_then(web_address).map_or(String::new(), |address| {
                format!(r#"<a:hlinkClick r:id="{}"/>"#, self.links.add("hyperlink", &address))
            });
            let text = escape(&span.text);
            xml += &format!(
                r#"<a:r><a:rPr lang="{tag}"{size}{flags}>{colour}{font}{link}</a:rPr><a:t>{text}</a:t></a:r>"#
            );
        }
        xml + &format!("<a:endParaRPr{size}/></a:p>")
    }

    /// The element that holds all of the shapes.
    pub fn tree(&self, name: &str, background: Option<&str>) -> String {
        let background = background
            .map_or(String::new(), |colour| format!("<p:bg><p:bgPr>{}<a:effectLst/></p:bgPr></p:bg>", fill(colour)));
        format!(
            r#"<p:cSld name="{name}">{background}<p:spTree><p:nvGrpSpPr><p:cNvPr id="1" name=""/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr><p:grpSpPr/>{}</p:spTree></p:cSld>"#,
            self.shapes
        )
    }
}

pub fn number_field(shown: &str) -> String {
    format!(
        r#"<a:p><a:fld id="{{7B1E4C52-3A90-4D6F-8C27-5E0F9A41D3B8}}" type="slidenum"><a:rPr lang="en-US"/><a:t>{shown}</a:t></a:fld></a:p>"#
    )
}
