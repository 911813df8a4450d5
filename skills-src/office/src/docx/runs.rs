//! Writes spans as runs: text, links, footnote marks and images.

use percent_encoding::percent_decode_str;
use skillcell_sdk::Result;

use super::Writer;
use crate::language::is_east_asian;
use crate::markdown::{Span, web_address};
use crate::picture::EMU_PER_POINT;
use crate::xml::escape;

/// In points; it leaves room on the page for a heading.
const MAX_IMAGE_HEIGHT: f64 = 600.0;

pub fn run(properties: &str, text: &str) -> String {
    const OPEN: &str = r#"<w:t xml:space="preserve">"#;
    let text =
        escape(text).replace('\n', &format!("</w:t><w:br/>{OPEN}")).replace('\t', &format!("</w:t><w:tab/>{OPEN}"));
    format!("<w:r><w:rPr>{properties}</w:rPr>{OPEN}{text}</w:t></w:r>")
}

impl Writer {
    /// `width` is the room for an image, in twentieths of a point.
    pub fn runs(&mut self, spans: &[Span], width: usize) -> Result<String> {
        let mut xml = String::new();
        for group in spans.chunk_by(|a, b| a.link == b.link) {
            let target = group[0].link.as_deref().and_then(|link| self.target(link));
            let mut runs = String::new();
            for span in group {
                runs += &match &span.image {
                    Some(source) => self.image(source, span, width)?,
                    None if span.is_footnote => self.footnote_mark(&span.text),
                    None => text(span, target.is_some()),
                };
            }
            xml += &match target {
                Some(target) => format!("<w:hyperlink {target}>{runs}</w:hyperlink>"),
                None => runs,
            };
        }
        Ok(xml)
    }

    /// The attribute that says where a link leads.
    fn target(&mut self, link: &str) -> Option<String> {
        if let Some(address) = web_address(link) {
            return Some(format!(r#"r:id="{}""#, self.links.add("hyperlink", &address)));
        }
        let anchor = link.strip_prefix('#').map(|name| percent_decode_str(name).decode_utf8_lossy().to_lowercase());
        let heading = anchor.and_then(|anchor| self.anchors.get(&anchor));
        if heading.is_none() {
            self.warnings.push(format!("the link to {link} is plain text: it is not to the web, mail or a heading"));
        }
        heading.map(|index| format!(r#"w:anchor="_Heading{index}""#))
    }

    fn footnote_mark(&mut self, label: &str) -> String {
        let Some(footnotes) = &mut self.footnotes else {
            return run("", &format!("[^{label}]"));
        };
        footnotes.push(label.to_owned());
        let id = footnotes.len();
        format!(r#"<w:r><w:rPr><w:rStyle w:val="FootnoteReference"/></w:rPr><w:footnoteReference w:id="{id}"/></w:r>"#)
    }

    fn image(&mut self, source: &str, span: &Span, width: usize) -> Result<String> {
        if web_address(source).is_some() {
            self.warnings.push(format!("the image {source} is a link: only local images are embedded"));
            let text = if span.text.is_empty() { source } else { &span.text }.to_owned();
            // Links do not nest.
            let link = span.link.is_none().then(|| source.to_owned());
            return self.runs(&[Span { text, link, ..Span::default() }], width);
        }
        if source.starts_with("data:") {
            return Err("an image is a `data:` URL; save it as a file and give its path".into());
        }
        let picture = self.pictures.add(&percent_decode_str(source).decode_utf8_lossy())?;
        let (width, height) = picture.within(width as f64 / 20.0, MAX_IMAGE_HEIGHT, 1.0);
        let size = format!(r#"cx="{:.0}" cy="{:.0}""#, width * EMU_PER_POINT, height * EMU_PER_POINT);
        self.drawings += 1;
        let names = format!(r#"id="{0}" name="Picture {0}" descr="{1}""#, self.drawings, escape(&span.text));
        let link = self.links.add("image", &picture.target);
        Ok(format!(
            r#"<w:r><w:drawing><wp:inline distT="0" distB="0" distL="0" distR="0"><wp:extent {size}/><wp:docPr {names}/>
<a:graphic><a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/picture"><pic:pic>
<pic:nvPicPr><pic:cNvPr {names}/><pic:cNvPicPr/></pic:nvPicPr>
<pic:blipFill><a:blip r:embed="{link}"/><a:stretch><a:fillRect/></a:stretch></pic:blipFill>
<pic:spPr><a:xfrm><a:off x="0" y="0"/><a:ext {size}/></a:xfrm><a:prstGeom prst="rect"><a:avLst/></a:prstGeom></pic:spPr>
</pic:pic></a:graphicData></a:graphic></wp:inline></w:drawing></w:r>"#
        ))
    }
}

fn text(span: &Span, is_link: bool) -> String {
    // In the schema's order. The hint gives quotes and dashes, which both scripts use, the East Asian font.
    let properties = [
        (is_link, r#"<w:rStyle w:val="Hyperlink"/>"#),
        (span.is_code && !is_link, r#"<w:rStyle w:val="InlineCode"/>"#),
        (!span.is_code && span.text.contains(is_east_asian), r#"<w:rFonts w:hint="eastAsia"/>"#),
        (span.is_bold, "<w:b/><w:bCs/>"),
        (span.is_italic, "<w:i/><w:iCs/>"),
        (span.is_struck, "<w:strike/>"),
    ];
    run(&properties.iter().filter(|(is_set, _)| *is_set).map(|(_, xml)| *xml).collect::<String>(), &span.text)
}
