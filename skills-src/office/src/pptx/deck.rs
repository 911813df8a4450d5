//! Gathers slides and their notes into a package.

use skillcell_sdk::Result;

use super::layout::{Layout, NOTES, THUMBNAIL};
use super::master::{self, MASTER_ID, NOTES_MASTER, SLIDE_MASTER};
use super::shape::{Canvas, root};
use crate::language::Language;
use crate::markdown::Span;
use crate::package::{Builder, Links};
use crate::picture::Pictures;

/// The least id that a slide may have.
const FIRST_ID: usize = 256;

pub struct Deck {
    pub language: Language,
    pub pictures: Pictures,
    package: Builder,
    count: usize,
}

impl Deck {
    pub fn new(language: Language) -> Self {
        Self { language, pictures: Pictures::default(), package: Builder::default(), count: 0 }
    }

    pub fn add(&mut self, layout: Layout, mut canvas: Canvas, notes: Option<&str>) {
        self.count += 1;
        let number = self.count;
        if layout != Layout::Title {
            canvas.number(&number.to_string());
        }
        canvas.links.add("slideLayout", &format!("../{}", layout.part()));
        if let Some(notes) = notes.filter(|notes| !notes.trim().is_empty()) {
            let (name, mut page) = (format!("notesSlides/notesSlide{number}.xml"), Canvas::new(self.language));
            page.placeholder(&THUMBNAIL, "", "");
            let line = |line: &str| page.paragraph("", &[Span { text: line.to_owned(), ..Span::default() }], None);
            let paragraphs: String = notes.lines().map(line).collect();
            page.text(&NOTES, &paragraphs);
            page.links.add("notesMaster", &format!("../{NOTES_MASTER}"));
            page.links.add("slide", &format!("../slides/slide{number}.xml"));
            let xml = root("notes", "", &page.tree("", None));
            self.package.part(&format!("ppt/{name}"), "presentationml.notesSlide", &xml, page.links);
            canvas.links.add("notesSlide", &format!("../{name}"));
        }
        let xml = root("sld", "", &canvas.tree("", None));
        self.package.part(&format!("ppt/slides/slide{number}.xml"), "presentationml.slide", &xml, canvas.links);
    }

    pub fn finish(mut self, title: &str) -> Result<Vec<u8>> {
        master::store(&mut self.package, self.language);
        self.pictures.store(&mut self.package, "ppt");
        self.package.part(
            "ppt/presProps.xml",
            "presentationml.presProps",
            &root("presentationPr", "", ""),
            Links::default(),
        );

        let mut links = Links::default();
        let (master, notes) = (links.add("slideMaster", SLIDE_MASTER), links.add("notesMaster", NOTES_MASTER));
        let mut slides = String::new();
        for index in 0..self.count {
            let link = links.add("slide", &format!("slides/slide{}.xml", index + 1));
            slides += &format!(r#"<p:sldId id="{}" r:id="{link}"/>"#, FIRST_ID + index);
        }
        links.add("theme", "theme/theme1.xml");
        links.add("presProps", "presProps.xml");
        let content = format!(
            r#"<p:sldMasterIdLst><p:sldMasterId id="{MASTER_ID}" r:id="{master}"/></p:sldMasterIdLst>
<p:notesMasterIdLst><p:notesMasterId r:id="{notes}"/></p:notesMasterIdLst><p:sldIdLst>{slides}</p:sldIdLst>
<p:sldSz cx="12192000" cy="6858000"/><p:notesSz cx="6858000" cy="9144000"/><p:defaultTextStyle>{}</p:defaultTextStyle>"#,
            master::plain_text()
        );
        let main = "ppt/presentation.xml";
        self.package.part(main, "presentationml.presentation.main", &root("presentation", "", &content), links);
        self.package.finish(main, title)
    }
}
