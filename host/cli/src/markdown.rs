//! Shows Markdown at a terminal as it arrives, a block at a time.

use pulldown_cmark::{Alignment, Event, Options, Parser, Tag, TagEnd};
use unicode_width::UnicodeWidthStr;

use crate::terminal::escaped;

/// The codes that begin and end each style.
const BOLD: [&str; 2] = ["\x1b[1m", "\x1b[22m"];
const ITALIC: [&str; 2] = ["\x1b[3m", "\x1b[23m"];
const STRUCK: [&str; 2] = ["\x1b[9m", "\x1b[29m"];
const CODE: [&str; 2] = ["\x1b[36m", "\x1b[39m"];

/// Text that has arrived and has not been shown.
#[derive(Default)]
pub struct Blocks {
    pending: String,
    /// How much of it is whole lines that have been looked at.
    seen: usize,
    in_fence: bool,
    has_shown: bool,
}

impl Blocks {
    /// Adds a piece, and returns the blocks that it completes, ready for the terminal.
    pub fn push(&mut self, piece: &str) -> String {
        self.pending += piece;
        let mut whole = 0;
        while let Some(length) = self.pending[self.seen..].find('\n') {
            let line = self.pending[self.seen..][..length].trim();
            self.in_fence ^= line.starts_with("```") || line.starts_with("~~~");
            self.seen += length + 1;
            if line.is_empty() && !self.in_fence {
                whole = self.seen;
            }
        }
        self.seen -= whole;
        self.take(whole)
    }

    /// The rest, at the end of a reply.
    pub fn finish(&mut self) -> String {
        let rest = self.take(self.pending.len());
        *self = Self::default();
        rest
    }

    fn take(&mut self, length: usize) -> String {
        let shown = render(self.pending.drain(..length).as_str());
        if shown.is_empty() {
            return shown;
        }
        format!("{}{shown}\n", if std::mem::replace(&mut self.has_shown, true) { "\n" } else { "" })
    }
}

#[derive(Default)]
struct Renderer {
    out: String,
    /// What each line of the open quotes and list items begins with.
    margins: Vec<String>,
    /// The next number of each open list, if it is numbered.
    lists: Vec<Option<u64>>,
    /// The URLs of the open links, each with where its text begins.
    links: Vec<(String, usize)>,
    /// The rows of the open table.
    rows: Vec<Vec<Cell>>,
    alignments: Vec<Alignment>,
    /// Where the open cell begins, and the width of the text since.
    cell: (usize, usize),
    /// Whether the next block follows a list's marker on the same line.
    is_after_marker: bool,
}

struct Cell {
    styled: String,
    width: usize,
}

fn render(source: &str) -> String {
    let mut renderer = Renderer::default();
    let parser = Parser::new_ext(source, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
    // A link that one of these defines may have been shown already, without its URL.
    let mut definitions: Vec<_> = parser.reference_definitions().iter().map(|(_, it)| it.span.clone()).collect();
    definitions.sort_by_key(|span| span.start);
    for event in parser {
        match event {
            Event::Start(tag) => renderer.open(tag),
            Event::End(tag) => renderer.close(tag),
            Event::Code(code) => renderer.style(CODE[0]).text(&code).style(CODE[1]),
            Event::SoftBreak | Event::HardBreak => renderer.text("\n"),
            Event::Rule => renderer.block().text(&"─".repeat(40)),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => renderer.text(&text),
            _ => &mut renderer,
        };
    }
    for span in definitions {
        renderer.block().text(&source[span]);
    }
    renderer.out.trim_end().to_owned()
}

impl Renderer {
    /// The parser turns an entity such as `&#27;` into its character, so text is escaped only after it.
    fn text(&mut self, text: &str) -> &mut Self {
        let text = escaped(text);
        self.cell.1 += text.width();
        self.out += &text.replace('\n', &format!("\n{}", self.margins.concat()));
        self.is_after_marker = false;
        self
    }

    fn style(&mut self, code: &str) -> &mut Self {
        if std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()) {
            self.out += code;
        }
        self
    }

    fn block(&mut self) -> &mut Self {
        if self.is_after_marker || self.out.is_empty() { self } else { self.text("\n") }
    }

    /// Begins a block whose first line starts with `marker`, and whose others start with `margin`.
    fn indent(&mut self, marker: &str, margin: String) -> &mut Self {
        self.block().text(marker);
        self.margins.push(margin);
        self.is_after_marker = true;
        self
    }

    fn open(&mut self, tag: Tag) -> &mut Self {
        match tag {
            Tag::Paragraph | Tag::HtmlBlock => return self.block(),
            Tag::Heading { .. } => return self.block().style(BOLD[0]),
            Tag::BlockQuote(_) => return self.indent("│ ", "│ ".to_owned()),
            Tag::CodeBlock(_) => return self.indent("  ", "  ".to_owned()).style(CODE[0]),
            Tag::Item => {
                let number = self.lists.last_mut().and_then(|next| next.replace((*next)? + 1));
                let marker = number.map_or_else(|| "• ".to_owned(), |number| format!("{number}. "));
                return self.indent(&marker, " ".repeat(marker.width()));
            }
            Tag::Emphasis => return self.style(ITALIC[0]),
            Tag::Strong => return self.style(BOLD[0]),
            Tag::Strikethrough => return self.style(STRUCK[0]),
            Tag::List(first) => self.lists.push(first),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push((dest_url.into_string(), self.out.len()))
            }
            Tag::Table(alignments) => self.alignments = alignments,
            Tag::TableHead | Tag::TableRow => self.rows.push(Vec::new()),
            Tag::TableCell => self.cell = (self.out.len(), 0),
            _ => {}
        }
        self
    }

    fn close(&mut self, tag: TagEnd) -> &mut Self {
        match tag {
            TagEnd::Heading(_) | TagEnd::Strong => return self.style(BOLD[1]),
            TagEnd::Emphasis => return self.style(ITALIC[1]),
            TagEnd::Strikethrough => return self.style(STRUCK[1]),
            TagEnd::CodeBlock => {
                self.margins.pop();
                self.out.truncate(self.out.trim_end().len());
                return self.style(CODE[1]);
            }
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.margins.pop();
                self.is_after_marker = false;
            }
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::Link | TagEnd::Image => {
                if let Some((url, _)) = self.links.pop().filter(|(url, start)| self.out[*start..] != **url) {
                    self.text(&format!(" ({url})"));
                }
            }
            TagEnd::TableCell => {
                let cell = Cell { styled: self.out.split_off(self.cell.0), width: self.cell.1 };
                self.rows.last_mut().into_iter().zip([cell]).for_each(|(row, cell)| row.push(cell));
            }
            TagEnd::Table => self.table(),
            _ => {}
        }
        self
    }

    fn table(&mut self) {
        let (rows, alignments) = (std::mem::take(&mut self.rows), std::mem::take(&mut self.alignments));
        let widest = |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.width)).max().unwrap_or(0);
        let widths: Vec<_> = (0..alignments.len()).map(widest).collect();
        for (row, number) in rows.iter().zip(0..) {
            let padded =
                row.iter().zip(&widths).zip(&alignments).map(|((Cell { styled, width }, widest), alignment)| {
                    let room = " ".repeat(widest - width);
                    if *alignment == Alignment::Right { room + styled } else { format!("{styled}{room}") }
                });
            self.block().out += padded.collect::<Vec<_>>().join("  ").trim_end();
            if number == 0 {
                self.text(&format!(
                    "\n{}",
                    widths.iter().map(|&width| "─".repeat(width)).collect::<Vec<_>>().join("  ")
                ));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(source: &str) -> String {
        let mut blocks = Blocks::default();
        let all = source.chars().map(|c| blocks.push(&c.to_string())).collect::<String>() + &blocks.finish();
        [BOLD, ITALIC, STRUCK, CODE].concat().iter().fold(all, |all, code| all.replace(code, ""))
    }

    #[test]
    fn blocks_are_laid_out_however_the_text_is_cut_into_pieces() {
        let source = "# Sales\n\n1. **up** *.txt and 2 * 3\n   - [site](https://a.example)\n2. `x`\n\n```\na\n\n# b\n```\n\n| 名 | n |\n|-|-:|\n| abc | 10 |";
        let laid_out = "Sales\n\n1. up *.txt and 2 * 3\n   • site (https://a.example)\n2. x\n\n  a\n  \n  # b\n\n名    n\n───  ──\nabc  10\n";
        assert_eq!(shown(source), laid_out);
        assert_eq!(shown("See [1].\n\n[1]: https://a.example"), "See [1].\n\n[1]: https://a.example\n");
    }

    #[test]
    fn no_control_character_comes_through_even_as_an_entity() {
        assert!(!shown("a\x1b[2J &#27;[2J [x](&#27;c) `\x07`").contains(['\x1b', '\x07']));
    }
}
