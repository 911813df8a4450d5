//! Finds where the words of a command line are, so that one can be replaced and the rest left as written.
//! The shell's syntax tree has no positions for words.

use std::ops::Range;

/// The words of each simple command, those inside `$(...)` too, without redirections and here-documents.
pub fn commands(text: &str) -> Vec<Vec<Range<usize>>> {
    let mut scanner = Scanner { text: text.as_bytes(), at: 0, commands: Vec::new(), delimiters: Vec::new(), depth: 0 };
    while scanner.at < text.len() {
        scanner.list();
    }
    scanner.commands
}

/// Puts each new text in place of its range.
pub fn replace(line: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let (mut result, mut done) = (String::new(), 0);
    for (range, word) in edits {
        if range.start >= done {
            result.push_str(&line[done..range.start]);
            result.push_str(&word);
            done = range.end;
        }
    }
    result + &line[done..]
}

/// Deeper nesting is passed over, to spare the stack.
const MAX_DEPTH: usize = 64;

struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
    commands: Vec<Vec<Range<usize>>>,
    /// The ends of the here-documents that start after this line.
    delimiters: Vec<Vec<u8>>,
    depth: usize,
}

impl Scanner<'_> {
    fn rest(&self) -> &[u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    fn skip_while(&mut self, keep: impl Fn(u8) -> bool) {
        self.at += self.rest().iter().take_while(|byte| keep(**byte)).count();
    }

    /// Reads up to and including an unmatched `)`.
    fn list(&mut self) {
        if self.depth == MAX_DEPTH {
            return;
        }
        self.depth += 1;
        let mut words = Vec::new();
        loop {
            match *self.rest() {
                [] => break,
                [b')', ..] => {
                    self.at += 1;
                    break;
                }
                [b' ' | b'\t', ..] => self.at += 1,
                [b'\\', b'\n', ..] => self.at += 2,
                [b'#', ..] => self.skip_while(|byte| byte != b'\n'),
                [b'<' | b'>', b'(', ..] => self.at += 1,
                [b'<' | b'>', ..] | [b'&' | b'0'..=b'9', b'>', ..] => self.redirection(),
                [b'(', ..] => {
                    let (is_array, known) = (self.text[..self.at].ends_with(b"="), self.commands.len());
                    self.at += 1;
                    self.list();
                    if is_array {
                        self.commands.truncate(known);
                    }
                }
                [separator @ (b'\n' | b';' | b'&' | b'|'), ..] => {
                    self.at += 1;
                    self.commands.push(std::mem::take(&mut words));
                    if separator == b'\n' {
                        self.here_documents();
                    }
                }
                _ => words.push(self.word()),
            }
        }
        self.commands.push(words);
        self.depth -= 1;
    }

    fn redirection(&mut self) {
        let is_here_document = self.rest().starts_with(b"<<") && !self.rest().starts_with(b"<<<");
        self.at += 1;
        self.skip_while(|byte| b"<>&|-".contains(&byte));
        self.skip_while(|byte| byte == b' ');
        let target = self.word();
        if is_here_document {
            self.delimiters.push(self.text[target].iter().copied().filter(|byte| !b"'\"\\".contains(byte)).collect());
        }
    }

    fn here_documents(&mut self) {
        for delimiter in std::mem::take(&mut self.delimiters) {
            let mut length = 0;
            for line in self.rest().split_inclusive(|byte| *byte == b'\n') {
                length += line.len();
                if line.trim_ascii() == delimiter {
                    break;
                }
            }
            self.at += length;
        }
    }

    fn word(&mut self) -> Range<usize> {
        let (start, mut is_quoted) = (self.at.min(self.text.len()), false);
        while let Some(&byte) = self.rest().first() {
            if !is_quoted && b" \t\n;&|()<>".contains(&byte) {
                break;
            }
            self.at += 1;
            match (byte, self.rest().first()) {
                (b'\\', _) => self.at += 1,
                (b'"', _) => is_quoted = !is_quoted,
                (b'\'', _) if !is_quoted => {
                    self.skip_while(|byte| byte != b'\'');
                    self.at += 1;
                }
                (b'$', Some(b'(')) => {
                    self.at += 1;
                    self.list();
                }
                (b'$', Some(b'{')) => self.skip_while(|byte| byte != b'}'),
                _ => {}
            }
        }
        start..self.at.min(self.text.len())
    }
}
