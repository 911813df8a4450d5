//! The route that parses Markdown for the page, which has no parser and may turn no string into markup.

use axum::Json;
use pulldown_cmark::{Alignment, Event, Options, Parser, Tag, TagEnd};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Texts {
    texts: Vec<String>,
}

/// One step through a text. The steps are a flat list, so that no depth of nesting can exhaust a stack.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum MarkdownStep {
    /// An element begins.
    Open {
        /// The name of the HTML element, `link` or `image`.
        element: &'static str,
        /// A link's or an image's URL, a list's first number, or a cell's alignment.
        #[serde(skip_serializing_if = "Option::is_none")]
        detail: Option<String>,
    },
    /// The innermost element ends.
    Close,
    /// Text. HTML in the source is text too.
    Text { text: String },
}

pub(super) async fn parse(Json(Texts { texts }): Json<Texts>) -> Json<Vec<Vec<MarkdownStep>>> {
    Json(texts.iter().map(|text| steps(text)).collect())
}

fn steps(source: &str) -> Vec<MarkdownStep> {
    let open = |element| MarkdownStep::Open { element, detail: None };
    let text = |text: &str| MarkdownStep::Text { text: text.to_owned() };
    let (mut steps, mut table) = (Vec::new(), TablePlace::default());
    for event in Parser::new_ext(source, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
        match event {
            Event::Start(tag) => steps.push(opening(tag, &mut table)),
            Event::End(tag) => {
                table.is_head &= tag != TagEnd::TableHead;
                steps.push(MarkdownStep::Close);
            }
            Event::Code(code) => steps.extend([open("code"), text(&code), MarkdownStep::Close]),
            Event::Rule => steps.extend([open("hr"), MarkdownStep::Close]),
            Event::SoftBreak | Event::HardBreak => steps.push(text("\n")),
            Event::Text(words) | Event::Html(words) | Event::InlineHtml(words) => steps.push(text(&words)),
            _ => {}
        }
    }
    steps
}

#[derive(Default)]
struct TablePlace {
    alignments: Vec<Alignment>,
    column: usize,
    is_head: bool,
}

fn opening(tag: Tag, table: &mut TablePlace) -> MarkdownStep {
    let (element, detail) = match tag {
        // The page's own headings are the first two levels.
        Tag::Heading { level, .. } => (["h3", "h4"].get(level as usize - 1).copied().unwrap_or("h5"), None),
        Tag::BlockQuote(_) => ("blockquote", None),
        Tag::CodeBlock(_) => ("pre", None),
        Tag::List(first) => (if first.is_some() { "ol" } else { "ul" }, first.map(|first| first.to_string())),
        Tag::Item => ("li", None),
        Tag::Table(alignments) => {
            *table = TablePlace { alignments, column: 0, is_head: true };
            ("table", None)
        }
        Tag::TableHead | Tag::TableRow => {
            table.column = 0;
            ("tr", None)
        }
        Tag::TableCell => {
            let is_right = table.alignments.get(table.column) == Some(&Alignment::Right);
            table.column += 1;
            (if table.is_head { "th" } else { "td" }, is_right.then(|| "right".to_owned()))
        }
        Tag::Emphasis => ("em", None),
        Tag::Strong => ("strong", None),
        Tag::Strikethrough => ("del", None),
        Tag::Link { dest_url, .. } => ("link", Some(dest_url.into_string())),
        Tag::Image { dest_url, .. } => ("image", Some(dest_url.into_string())),
        _ => ("p", None),
    };
    MarkdownStep::Open { element, detail }
}
