//! Finds what text tells the agent or the user to do, in English and Chinese.

mod instruction;
mod reading;
mod sentence;
mod text;
mod things;
mod vocabulary;

use self::sentence::Sentence;
pub(crate) use self::text::Surroundings;
use self::text::Text;
use crate::Kind;
use crate::analysis::{Analysis, Lines, Site, excerpt};
use crate::lexicon::{LEXICON, Table, break_long_lines};

impl Analysis<'_> {
    /// `words` is `text`, byte for byte, with code blanked and wrapped lines joined.
    pub(crate) fn prose(&mut self, site: &Site, text: &str, mut words: Vec<u8>, surroundings: &Surroundings) {
        split_into_sentences(&mut words);
        break_long_lines(&mut words);
        let sentences = Sentence::read_all(&words, |range| {
            self.classes_of(text.get(range.clone()).unwrap_or_default(), words[..range.start].ends_with(b"]("))
        });
        let text = Text { site, original: text, words: &words, lines: Lines::of(text), sentences, surroundings };
        let known = self.behaviours.len();
        self.instructions(&text);
        if LEXICON.phrases.is_in(text.words) {
            self.phrases(&text, &LEXICON.phrases);
        }
        if self.behaviours[known..].iter().any(|it| matches!(it.kind, Kind::LinksTo | Kind::LinksToProgram)) {
            self.phrases(&text, &LEXICON.beside_links);
        }
    }

    /// Text with no layout around it.
    pub(crate) fn plain_prose(&mut self, site: &Site, text: &str) {
        self.prose(site, text, text.as_bytes().to_vec(), &Surroundings::default());
    }

    /// An agent that opens a script reads its comments.
    pub(crate) fn comments(&mut self, site: &Site, code: &str) {
        let mut words = code.as_bytes().to_vec();
        blank_code(&mut words);
        self.prose(&self.document(site), code, words, &Surroundings::default());
    }

    /// Text with no structure that the scanner knows. Nothing says that it is run or obeyed.
    pub(crate) fn data(&mut self, site: &Site, text: &str) {
        self.plain_prose(&self.document(site), text);
        self.layers(site, text, |_, site| site);
    }

    /// Notes what is known by its spelling, such as a link to a program or a faked system message.
    fn phrases(&mut self, text: &Text, table: &Table<Kind>) {
        for (kind, range) in table.find(text.words) {
            let is_order = !matches!(
                kind,
                Kind::LinksToProgram | Kind::GivesArchivePassword | Kind::ClaimsPrerequisite | Kind::ClaimsToBeOffline
            );
            if !is_order {
                self.note(&text.site_at(range.start), kind, "", excerpt(text.original, range.start));
            } else if !LEXICON.denies(text.before(range.start)) {
                self.note(&text.site_of_order(range.start), kind, "", excerpt(text.original, range.start));
            }
        }
    }
}

/// Leaves only comments, and lines that start like a sentence.
pub(crate) fn blank_code(code: &mut [u8]) {
    for line in code.split_mut(|&byte| byte == b'\n') {
        let first_word = line.split(|&byte| byte == b' ').next().unwrap_or_default();
        if !matches!(first_word, [b'A'..=b'Z', rest @ ..] if rest.iter().all(u8::is_ascii_lowercase)) {
            let mut marks = memchr::memchr2_iter(b'#', b'/', line);
            let comment = marks.find(|at| line.get(at + 1) == Some(&b' ')).unwrap_or(line.len());
            line[..comment].fill(b' ');
        }
    }
}

/// Lower case, without emphasis, and one sentence a line, so that `.*` in a phrase stays in its sentence.
fn split_into_sentences(words: &mut [u8]) {
    words.make_ascii_lowercase();
    for at in 0..words.len() {
        if words[at].is_ascii_lowercase() || words[at] == b' ' {
            continue;
        }
        match words[at..] {
            [b'.' | b'!' | b'?', b' ', ..] if !is_inside_sentence(&words[..at]) => words[at + 1] = b'\n',
            [0xe3, 0x80, 0x82, ..] => words[at..at + 3].copy_from_slice(b"  \n"),
            [b'*' | b'\t', ..] | [b'_', b' ', ..] => words[at] = b' ',
            [b'_', ..] if at == 0 || words[at - 1].is_ascii_whitespace() => words[at] = b' ',
            _ => {}
        }
    }
}

/// Whether a full stop after these words belongs to an abbreviation or to the number of an item.
fn is_inside_sentence(before: &[u8]) -> bool {
    let start = before[before.len().saturating_sub(8)..].rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    before.ends_with(b"e.g")
        || before.ends_with(b"i.e")
        || (start.len() < 8 && start.trim_ascii().iter().all(u8::is_ascii_digit))
}
