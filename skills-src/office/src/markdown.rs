//! Parses Markdown into blocks of styled spans.

use std::collections::HashMap;
use std::iter::Peekable;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use pulldown_cmark::{Alignment, Event, Options, Parser, Tag, TagEnd};
use skillcell_sdk::Result;

use crate::language::{is_east_asian, is_unspaced};

const MAX_DEPTH: usize = 40;

/// A noncharacter, which the parser takes for a letter. It is removed after parsing.
const FILLER: char = '\u{fffe}';

pub enum Block {
    Paragraph(Vec<Span>),
    Heading(usize, Vec<Span>),
    Code(String),
    Quote(Vec<Block>),
    /// Its first number, if it is numbered, and its items.
    List(Option<u64>, Vec<Vec<Block>>),
    /// The first row is the header.
    Table(Vec<Alignment>, Vec<Vec<Vec<Span>>>),
    Rule,
}

#[derive(Clone, Default)]
pub struct Span {
    /// For an image, its description. For a footnote, its label.
    pub text: String,
    pub is_bold: bool,
    pub is_italic: bool,
    pub is_struck: bool,
    pub is_code: bool,
    pub is_footnote: bool,
    pub link: Option<String>,
    pub image: Option<String>,
}

pub struct Document {
    pub blocks: Vec<Block>,
    /// By label, in lower case.
    pub footnotes: HashMap<String, Vec<Block>>,
}

pub fn parse(markdown: &str) -> Result<Document> {
    let source = free_emphasis(markdown.trim_start_matches('\u{feff}'));
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS | Options::ENABLE_FOOTNOTES;
    let mut reader = Reader { events: Parser::new_ext(&source, options).peekable(), footnotes: HashMap::new() };
    Ok(Document { blocks: reader.blocks(0)?, footnotes: reader.footnotes })
}

/// Emphasis, code and links alone: a line that starts with `#` or `1.` keeps it.
pub fn inline(text: &str) -> Vec<Span> {
    let lines: Vec<_> = text.trim().lines().map(|line| format!("{FILLER} {}", line.trim())).collect();
    let source = free_emphasis(&lines.join("  \n"));
    let mut events = Parser::new_ext(&source, Options::ENABLE_STRIKETHROUGH).peekable();
    events.next();
    let events = events.map(|event| match event {
        Event::Text(text) => Event::Text(text.replace(&format!("{FILLER} "), "").into()),
        other => other,
    });
    spans(&mut events.peekable())
}

pub fn plain(spans: &[Span]) -> String {
    spans.iter().filter(|span| !span.is_footnote).map(|span| span.text.as_str()).collect()
}

/// A link as a URI, if it is to the web or to mail. Other schemes open files and start programs.
pub fn web_address(link: &str) -> Option<String> {
    const UNSAFE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'\\').add(b'{').add(b'}');
    let scheme = link.split_once(':')?.0.to_lowercase();
    matches!(scheme.as_str(), "http" | "https" | "mailto").then(|| utf8_percent_encode(link, UNSAFE).to_string())
}

/// CommonMark sees no emphasis in `**注意：**正文`, for want of a space. A letter beside the stars mends that.
fn free_emphasis(source: &str) -> String {
    let is_mark = |c: char| !c.is_alphanumeric() && !c.is_whitespace() && c != '\\';
    let (mut freed, mut rest) = (String::with_capacity(source.len()), source);
    while let Some(start) = rest.find('*') {
        let tail = rest[start..].trim_start_matches('*');
        let before = rest[..start].chars().next_back().unwrap_or(' ');
        let after = tail.chars().next().unwrap_or(' ');
        freed += &rest[..start];
        freed.extend(
            (is_mark(before) && after.is_alphanumeric() && [before, after].into_iter().any(is_east_asian))
                .then_some(FILLER),
        );
        freed += &rest[start..rest.len() - tail.len()];
        freed.extend(
            (is_mark(after) && before.is_alphanumeric() && [before, after].into_iter().any(is_east_asian))
                .then_some(FILLER),
        );
        rest = tail;
    }
    freed + rest
}

fn unfilled(text: &str) -> String {
    text.replace(FILLER, "")
}

struct Reader<'a> {
    events: Peekable<Parser<'a>>,
    footnotes: HashMap<String, Vec<Block>>,
}

impl Reader<'_> {
    /// Reads through the end of the enclosing block.
    fn blocks(&mut self, depth: usize) -> Result<Vec<Block>> {
        if depth > MAX_DEPTH {
            return Err(format!("lists and quotes are nested more than {MAX_DEPTH} deep").into());
        }
        let mut blocks = Vec::new();
        loop {
            // The items of a tight list have no paragraph around their text.
            let loose = spans(&mut self.events);
            if !loose.is_empty() {
                blocks.push(Block::Paragraph(loose));
            }
            blocks.push(match self.events.next() {
                None | Some(Event::End(_)) => return Ok(blocks),
                Some(Event::Start(Tag::Heading { level, .. })) => Block::Heading(level as usize, self.content()),
                Some(Event::Start(Tag::CodeBlock(_))) => Block::Code(plain(&self.content())),
                Some(Event::Start(Tag::BlockQuote(_))) => Block::Quote(self.blocks(depth + 1)?),
                Some(Event::Start(Tag::List(first))) => {
                    let mut items = Vec::new();
                    while self.enters() {
                        items.push(self.blocks(depth + 1)?);
                    }
                    Block::List(first, items)
                }
                Some(Event::Start(Tag::Table(alignments))) => {
                    let mut rows = Vec::new();
                    while self.enters() {
                        rows.push(std::iter::from_fn(|| self.enters().then(|| self.content())).collect());
                    }
                    Block::Table(alignments, rows)
                }
                Some(Event::Start(Tag::FootnoteDefinition(label))) => {
                    let note = self.blocks(depth + 1)?;
                    self.footnotes.entry(label.to_lowercase()).or_insert(note);
                    continue;
                }
                Some(Event::Start(Tag::HtmlBlock)) => match plain(&self.content()).trim() {
                    html if html.is_empty() || is_comment(html) => continue,
                    html => Block::Paragraph(vec![Span { text: html.to_owned(), ..Span::default() }]),
                },
                Some(Event::Rule) => Block::Rule,
                Some(_) => Block::Paragraph(self.content()),
            });
        }
    }

    /// Whether another item, row or cell starts, or else their parent ends.
    fn enters(&mut self) -> bool {
        matches!(self.events.next(), Some(Event::Start(_)))
    }

    fn content(&mut self) -> Vec<Span> {
        let content = spans(&mut self.events);
        self.events.next();
        content
    }
}

fn is_comment(html: &str) -> bool {
    html.starts_with("<!--") && html.find("-->") == Some(html.len() - 3)
}

/// Reads up to the next start or end of a block.
fn spans<'a>(events: &mut Peekable<impl Iterator<Item = Event<'a>>>) -> Vec<Span> {
    let (mut spans, mut style, mut outer) = (Vec::<Span>::new(), Span::default(), Vec::new());
    let is_inline =
        |end| matches!(end, TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link | TagEnd::Image);
    while let Some(event) = events.next_if(|event| match event {
        Event::Start(tag) => is_inline(tag.to_end()),
        Event::End(end) => is_inline(*end),
        other => *other != Event::Rule,
    }) {
        let with = |text: &str| Span { text: unfilled(text), ..style.clone() };
        let span = match event {
            Event::Start(tag) => {
                outer.push(style.clone());
                match tag {
                    Tag::Emphasis => style.is_italic = true,
                    Tag::Strong => style.is_bold = true,
                    Tag::Link { link_type: pulldown_cmark::LinkType::Email, dest_url, .. } => {
                        style.link = Some(format!("mailto:{dest_url}"));
                    }
                    Tag::Link { dest_url, .. } => style.link = Some(unfilled(&dest_url)),
                    Tag::Image { dest_url, .. } if style.image.is_none() => {
                        style.image = Some(unfilled(&dest_url));
                        spans.push(style.clone());
                    }
                    Tag::Strikethrough => style.is_struck = true,
                    _ => {}
                }
                continue;
            }
            Event::End(_) => {
                style = outer.pop().unwrap_or_default();
                continue;
            }
            Event::InlineHtml(html) if is_comment(&html) => continue,
            Event::InlineHtml(html) if matches!(&*html.to_lowercase(), "<br>" | "<br/>" | "<br />") => with("\n"),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => with(&text),
            Event::Code(text) => Span { is_code: true, ..with(&text) },
            Event::FootnoteReference(label) => Span { is_footnote: true, ..with(&label.to_lowercase()) },
            Event::TaskListMarker(is_done) => with(if is_done { "☒ " } else { "☐ " }),
            Event::HardBreak => with("\n"),
            Event::SoftBreak if spans.last().is_some_and(|last| last.text.ends_with(is_unspaced)) => continue,
            _ => with(" "),
        };
        match spans.last_mut() {
            Some(image) if span.image.is_some() => image.text += &span.text,
            _ if span.text.is_empty() => {}
            _ => spans.push(span),
        }
    }
    spans
}
