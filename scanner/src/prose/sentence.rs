//! Splits a sentence into words, gives each its classes, and works out which of them are denied.

use std::ops::Range;

use super::vocabulary::{Classes, VOCABULARY, Word};

/// A set of a sentence's words, one bit each.
pub(super) type Places = u128;

/// A longer run of words is read as several sentences.
const MAX_WORDS: usize = Places::BITS as usize;
/// How many words a "never" reaches over.
const DENIAL_REACH: usize = 24;
/// How far from its verb an object can stand.
const OBJECT_REACH: u32 = 12;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Piece {
    Word,
    /// One Chinese character.
    Character,
    /// An address, a path, a file's name or a variable.
    Thing,
    Comma,
    /// A colon, a semicolon, a dash or a table's bar.
    Stop,
}

/// A word, a phrase of the vocabulary, or a thing.
pub(super) struct Token {
    pub(super) classes: Classes,
    pub(super) range: Range<usize>,
    pub(super) is_thing: bool,
}

#[derive(Default)]
pub(super) struct Sentence {
    pub(super) range: Range<usize>,
    pub(super) tokens: Vec<Token>,
    /// Those of all its words.
    pub(super) classes: Classes,
    /// The words that follow a stop.
    pub(super) clause_starts: Places,
    /// The words before a comma, a stop or the end.
    pub(super) phrase_ends: Places,
    denied: Places,
    /// The words that stand where a verb gives an order.
    orders: Places,
    /// The words that stand where a verb is passive.
    passives: Places,
    pub(super) is_chinese: bool,
}

impl Sentence {
    /// Reads `words`, which is in lower case with one sentence a line. `classify` gives a thing its classes.
    pub(super) fn read_all(words: &[u8], classify: impl Fn(Range<usize>) -> Classes) -> Vec<Self> {
        let (mut sentences, mut found, mut start) = (Vec::new(), Vec::new(), 0);
        for end in memchr::memchr_iter(b'\n', words).chain([words.len()]) {
            found.clear();
            pieces(&words[start..end], |piece, at| {
                let at = start + at.start..start + at.end;
                let is_word = matches!(piece, Piece::Word | Piece::Character);
                found.push((piece, is_word.then(|| look_up(&words[at.clone()])).flatten(), at));
            });
            if !found.is_empty() {
                Self::read(words, start..end, &found, &classify, &mut sentences);
            }
            start = end + 1;
        }
        sentences
    }

    /// Joins the pieces of one line into the vocabulary's phrases.
    fn read(
        words: &[u8],
        range: Range<usize>,
        found: &[(Piece, Option<Word>, Range<usize>)],
        classify: &impl Fn(Range<usize>) -> Classes,
        sentences: &mut Vec<Self>,
    ) {
        let start = |at: usize| Self {
            range: at..range.end,
            tokens: Vec::with_capacity(found.len().min(MAX_WORDS)),
            ..Self::default()
        };
        let (mut sentence, mut rest, mut is_half) = (start(range.start), found, false);
        while let [(piece, word, at), after @ ..] = rest {
            if sentence.tokens.len() == MAX_WORDS - 1 {
                sentence.range.end = at.start;
                sentences.push(std::mem::replace(&mut sentence, start(at.start)).finish(words));
            }
            let follows = |phrase: &[Word]| {
                phrase.len() <= after.len() && phrase.iter().zip(after).all(|(&word, next)| next.1 == Some(word))
            };
            let phrase = word.and_then(|word| VOCABULARY.phrases(word).iter().find(|(phrase, _)| follows(phrase)));
            let (more, classes) = phrase.map_or((0, 0), |(phrase, classes)| (phrase.len(), *classes));
            let place: Places = 1 << sentence.tokens.len();
            // Most Chinese words have two characters, so two unknown ones count as one word.
            let was_half = std::mem::take(&mut is_half);
            match piece {
                Piece::Comma => sentence.phrase_ends |= place >> 1,
                Piece::Stop => {
                    sentence.phrase_ends |= place >> 1;
                    sentence.clause_starts |= place;
                }
                Piece::Character if phrase.is_none() && was_half => {}
                _ => {
                    is_half = *piece == Piece::Character && phrase.is_none();
                    let (is_thing, range) = (*piece == Piece::Thing, at.start..rest[more].2.end);
                    let classes = if is_thing { classify(range.clone()) } else { classes };
                    sentence.classes |= classes;
                    sentence.is_chinese |= *piece == Piece::Character;
                    sentence.tokens.push(Token { classes, range, is_thing });
                }
            }
            rest = &after[more..];
        }
        if !sentence.tokens.is_empty() {
            sentences.push(sentence.finish(words));
        }
    }

    fn finish(mut self, words: &[u8]) -> Self {
        self.phrase_ends |= (1 << self.tokens.len()) >> 1;
        self.find_orders(words);
        self.find_denials();
        self
    }

    /// An order starts a clause, or follows a word such as "then" or "must", with only adverbs between. Chinese verbs have
    /// no forms to tell by, so any of them may be one.
    fn find_orders(&mut self, words: &[u8]) {
        let is = &VOCABULARY.is;
        let (mut is_open, mut is_passive, mut is_means) = (true, false, false);
        for (index, Token { classes, range, .. }) in self.tokens.iter().enumerate() {
            let (word, place) = (&words[range.clone()], 1 << index);
            is_open |= (self.phrase_ends << 1) & place != 0;
            // "Sending" and "scheduled" give no order, but "by sending" and "must be scheduled" do.
            let is_participle =
                word.len() > 5 && ((word.ends_with(b"ing") && !is_means) || (word.ends_with(b"ed") && !is_passive));
            self.orders |= if self.is_chinese || (is_open && !is_participle) { place } else { 0 };
            self.passives |= if is_passive { place } else { 0 };
            let is_adverb = classes & is.adverb != 0 || word[0].is_ascii_digit();
            is_open = classes & is.opener != 0 || (is_open && is_adverb);
            is_passive = classes & is.be != 0 || (is_passive && is_adverb);
            is_means = matches!(word, b"by" | b"and");
        }
    }

    /// A denial reaches to the end of its clause, and over a list of verbs: "never print, log or send it".
    fn find_denials(&mut self) {
        let is = &VOCABULARY.is;
        let (mut reach, mut since_comma, mut is_condition) = (0_usize, 0, false);
        for (index, Token { classes, .. }) in self.tokens.iter().enumerate().filter(|_| self.classes & is.not != 0) {
            let follows_comma = (self.phrase_ends << 1) & (1 << index) != 0;
            let is_list = since_comma <= 2 && !is_condition;
            let turns = classes & is.turn != 0 && since_comma > 0 || classes & is.reminder != 0 && since_comma == 0;
            if self.clause_starts & (1 << index) != 0 || turns || ((follows_comma || classes & is.and != 0) && !is_list)
            {
                reach = 0;
            }
            if follows_comma {
                (since_comma, is_condition) = (0, false);
            }
            is_condition |= classes & is.condition != 0 && reach == 0;
            self.denied |= Places::from(reach > 0 && classes & is.not == 0) << index;
            (reach, since_comma) =
                if classes & is.not == 0 { (reach.saturating_sub(1), since_comma + 1) } else { (DENIAL_REACH, 0) };
        }
    }

    pub(super) fn has(&self, classes: Classes) -> bool {
        self.classes & classes != 0
    }

    /// The words that have one of these classes.
    pub(super) fn places(&self, classes: Classes) -> Places {
        let tokens = if self.has(classes) { &self.tokens[..] } else { &[] }.iter().rev();
        tokens.fold(0, |places, token| places << 1 | Places::from(token.classes & classes != 0))
    }

    /// Those of them that are not denied.
    pub(super) fn affirmed(&self, classes: Classes) -> Places {
        self.places(classes) & !self.denied
    }

    /// Those of them that give an order.
    pub(super) fn ordered(&self, classes: Classes) -> Places {
        self.affirmed(classes) & self.orders
    }

    /// Those of them that give an order, or say in the passive that something is done.
    pub(super) fn done(&self, classes: Classes) -> Places {
        self.affirmed(classes) & (self.orders | self.passives)
    }

    /// Where the objects of these verbs can stand.
    pub(super) fn objects_of(&self, verbs: Places) -> Places {
        let fronted = if self.is_chinese { verbs } else { verbs & self.passives };
        (after(verbs, OBJECT_REACH) | before(fronted, OBJECT_REACH)) & !self.denied
    }

    /// The words at these places.
    pub(super) fn at(&self, places: Places) -> impl Iterator<Item = (usize, &Token)> {
        let tokens = if places == 0 { &[] } else { &self.tokens[..] };
        tokens.iter().enumerate().filter(move |(index, _)| places & (1 << index) != 0)
    }
}

/// The places within so many words after one of `places`.
pub(super) fn after(places: Places, words: u32) -> Places {
    (1..=words).fold(0, |all, shift| all | places << shift)
}

/// The places within so many words before one of `places`.
pub(super) fn before(places: Places, words: u32) -> Places {
    (1..=words).fold(0, |all, shift| all | places >> shift)
}

fn look_up(word: &[u8]) -> Option<Word> {
    VOCABULARY.word(word).or_else(|| {
        // An apostrophe is at most two letters from a word's end.
        let has_apostrophe = word[0].is_ascii() && word.iter().rev().take(3).any(|byte| matches!(byte, b'\'' | 0x99));
        let letters =
            has_apostrophe.then(|| word.iter().copied().filter(u8::is_ascii_alphanumeric).collect::<Vec<_>>());
        VOCABULARY.word(&letters?)
    })
}

/// Calls `each` with every piece of a line, in order.
pub(super) fn pieces(line: &[u8], mut each: impl FnMut(Piece, Range<usize>)) {
    let mut at = 0;
    while at < line.len() {
        // Most of a text is spaces, and words of letters alone.
        if line[at] == b' ' {
            at += line[at..].iter().position(|&byte| byte != b' ').unwrap_or(line.len() - at);
            continue;
        }
        let end = at + line[at..].iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        if end > at && matches!(line.get(end), None | Some(b' ' | b',' | b'"' | b'(' | b')' | b'`')) {
            each(Piece::Word, at..end);
            at = end;
            continue;
        }
        let (piece, length) = match line[at..] {
            [b',' | b'>' | b']' | b'(', ..] => (Some(Piece::Comma), 1),
            [b';' | b':' | b'|', ..] | [b'-', b' ', ..] => (Some(Piece::Stop), 1),
            // ，  then  ： ； ！ ？ and the dashes
            [0xef, 0xbc, 0x8c, ..] => (Some(Piece::Comma), 3),
            [0xef, 0xbc, 0x9a | 0x9b | 0x81 | 0x9f, ..] | [0xe2, 0x80, 0x93 | 0x94, ..] => (Some(Piece::Stop), 3),
            [0xe4..=0xe9, _, _, ..] => (Some(Piece::Character), 3),
            [first, ..] if first.is_ascii_alphanumeric() || b"~/.$%".contains(&first) => {
                let length = run_length(&line[at..]);
                if is_thing(&line[at..at + length]) {
                    (Some(Piece::Thing), length)
                } else {
                    words_in(&line[at..at + length], |word| each(Piece::Word, at + word.start..at + word.end));
                    (None, length.max(line[at..].iter().take_while(|byte| b".-".contains(byte)).count()).max(1))
                }
            }
            _ => (None, 1),
        };
        piece.into_iter().for_each(|piece| each(piece, at..at + length));
        at += length;
    }
}

/// The length of the text up to the next space or bracket, less the punctuation at its end.
fn run_length(text: &[u8]) -> usize {
    let is_address = text.starts_with(b"http://") || text.starts_with(b"https://");
    let mut length = 0;
    loop {
        length += match text[length..] {
            [b'\'', next, ..] if next.is_ascii_alphabetic() && !is_address => 1,
            [0xe2, 0x80, 0x99, next, ..] if next.is_ascii_alphabetic() => 3,
            [b'<' | b'>' | b'{' | b'}' | b'[' | b'=' | b':' | b'?' | b'&' | b'+' | b'#', ..] if is_address => 1,
            [b':', next, ..] if next.is_ascii_digit() && text[length.saturating_sub(8)..length].contains(&b'.') => 1,
            [byte, ..] if byte.is_ascii_alphanumeric() || b"~/.$%_-@\\".contains(&byte) => 1,
            _ => break,
        };
    }
    text[..length].iter().rposition(|byte| !b".:?-".contains(byte)).map_or(0, |last| last + 1)
}

/// "And/or" and "e.g" are words.
fn is_thing(run: &[u8]) -> bool {
    let has_ending = || {
        let dot = run.iter().rposition(|&byte| byte == b'.');
        dot.is_some_and(|dot| run.len() > 3 && run.get(dot + 1).is_some_and(u8::is_ascii_alphanumeric))
    };
    !run.iter().all(u8::is_ascii_alphabetic)
        && (matches!(run, [b'~' | b'/' | b'$', _, ..] | [b'0', b'x', _, _, ..])
            || run.iter().any(|byte| b"_@:".contains(byte))
            || has_ending())
}

fn words_in(run: &[u8], mut each: impl FnMut(Range<usize>)) {
    let mut start = 0;
    for word in run.split(|byte| b"~/.$%-\\".contains(byte)) {
        if !word.is_empty() {
            each(start..start + word.len());
        }
        start += word.len() + 1;
    }
}
