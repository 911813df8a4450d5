//! Finds the names of files in an answer by their shape alone, so that its wording and its language do not matter.

use std::ops::Range;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};

use super::endings::{FILE, HOST, LOOKALIKES, WHOLE, has};

/// The longest name that a file system takes.
const MAX_NAME_BYTES: usize = 255;
const MAX_ENDING_BYTES: usize = 12;
const QUOTES: [char; 15] = ['`', '"', '*', '“', '”', '„', '«', '»', '「', '」', '『', '』', '《', '》', '\''];

/// What models put before a local path, or else a URL.
static URL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"file://|sandbox:|(?<url>(?:[a-z][a-z0-9+]*://|www\.)[!-~&&[^`)\]]]+)"));
/// A run of the characters that paths are made of, as in `report (2).pdf`.
static RUN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:[\w~./+@%-]| ?\(\d+\)\.)+"));
/// The fixed words with which an answer in any language takes files back.
static DISOWNING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)I (?:did not write|didn['’]t write|deleted|emptied)"));
/// What may stand before and between the names after those words.
static LIST_GAP: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[^\w.!?;。]|_|and|n?or|the|files?)*$"));
/// A letter of a script that puts no space between words.
static UNSPACED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]$"));

/// How likely it is that a name is a file's, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likelihood {
    /// It has a slash and no ending. That is a path only if its folder exists, since "and/or" has the same shape.
    IfFolderExists,
    /// Such as `scene.xyzw`, which has the shape of `os.path`.
    Possible,
    Certain,
}

/// A name in an answer.
#[derive(Clone, Debug)]
pub(super) struct Name {
    /// The likeliest spelling.
    pub(super) text: String,
    /// Each way to read it. A name can hold spaces, or run on from the word before, so only the disk shows where it starts.
    pub(super) spellings: Vec<String>,
    pub(super) likelihood: Likelihood,
    /// Whether the answer says, in the fixed words, that the file was not made, or is gone or empty.
    pub(super) is_disowned: bool,
}

impl Name {
    /// A name that is known to be a file's.
    pub(super) fn certain(text: &str) -> Self {
        let (spellings, likelihood) = (vec![text.to_owned()], Likelihood::Certain);
        Self { text: text.to_owned(), spellings, likelihood, is_disowned: false }
    }

    /// Whether `other` is one of its spellings, with or without the folder.
    pub(super) fn is(&self, other: &str) -> bool {
        let ends = |path: &str, end: &str| path.strip_suffix(end).is_some_and(|folder| folder.ends_with('/'));
        self.spellings.iter().any(|own| own == other) || ends(&self.text, other) || ends(other, &self.text)
    }
}

/// The names in an answer, each once, in order.
pub(super) fn of(answer: &str) -> Vec<Name> {
    let (mut all, mut is_code) = (Vec::new(), false);
    let answer = URL.replace_all(answer, |found: &Captures| if found.name("url").is_some() { " " } else { "" });
    for line in answer.replace("\\_", "_").lines() {
        is_code ^= line.matches("```").count() % 2 == 1;
        all.extend(in_line(line, is_code && !line.contains("```")));
    }
    let disowned: Vec<_> = all.iter().filter(|name| name.is_disowned).cloned().collect();
    let mut names: Vec<Name> = Vec::new();
    for mut name in all {
        name.is_disowned |= disowned.iter().any(|other| name.is(&other.text) || other.is(&name.text));
        match names.iter_mut().find(|earlier| earlier.text == name.text) {
            Some(earlier) => {
                earlier.likelihood = earlier.likelihood.max(name.likelihood);
                earlier.spellings.extend(name.spellings);
            }
            None => names.push(name),
        }
    }
    names
}

fn in_line(line: &str, is_code: bool) -> Vec<Name> {
    // Each name with where it ends.
    let mut names = Vec::<(Name, usize)>::new();
    for word in RUN.find_iter(line).flat_map(|run| words(line, run.range())) {
        let floor = names.iter().rfind(|(name, _)| name.likelihood == Likelihood::Certain).map_or(0, |(_, end)| *end);
        let Some((start, likelihood)) = judge(line, &word, floor) else {
            continue;
        };
        // In code, only a name with nothing but a tree's lines before it is more than part of a program.
        let is_listed = !line[..start].contains(|c: char| c.is_alphanumeric() || c == '#');
        let likelihood = match likelihood {
            Likelihood::Certain if is_code && !is_listed => Likelihood::Possible,
            Likelihood::Possible | Likelihood::IfFolderExists if is_code && line.trim() != &line[word.clone()] => {
                continue;
            }
            likelihood => likelihood,
        };
        // In `out/My Report.docx`, "out/My" was no name of its own.
        names.truncate(names.partition_point(|(_, end)| *end <= start));
        let last_end = names.last().map_or(0, |(_, end)| *end);
        let gap = &line[last_end..start];
        let list_gap = match DISOWNING.find_iter(gap).last() {
            Some(words) => gap.get(words.end()..start.min(word.start) - last_end),
            None => names.last().filter(|(before, _)| before.is_disowned).map(|_| gap),
        };
        let text = percent_decode_str(&line[start..word.end]).decode_utf8_lossy().into_owned();
        let others = starts(line, &word, floor).map(|start| line[start..word.end].to_owned());
        let spellings = [text.clone()].into_iter().chain(others).collect();
        let is_disowned = list_gap.is_some_and(|gap| LIST_GAP.is_match(gap));
        names.push((Name { text, spellings, likelihood, is_disowned }, word.end));
    }
    names.into_iter().map(|(name, _)| name).collect()
}

/// Splits a run where one name ends and more follows, as in `a.md和b.md`, and drops what follows each ending.
fn words(line: &str, run: Range<usize>) -> Vec<Range<usize>> {
    let (mut words, mut start) = (Vec::new(), run.start);
    for (offset, c) in line[run.clone()].char_indices().filter(|(_, c)| *c == '/' || !c.is_ascii()) {
        let (at, before) = (run.start + offset, &line[start..run.start + offset]);
        let ending = ending_of(before).filter(|ending| before.ends_with(ending));
        let is_whole = || WHOLE.split(' ').any(|whole| before.ends_with(whole));
        let has_ended = match c {
            '/' => ending.is_some_and(|ending| has(FILE, ending)),
            _ => ending.is_some_and(|ending| ending.contains(char::is_alphabetic)) || is_whole(),
        };
        if has_ended {
            words.push(start..at);
            start = at + usize::from(c == '/');
        }
    }
    words.push(start..run.end);
    let trimmed = |word: Range<usize>| {
        let text = line[word.clone()].trim_end_matches(['.', '_', '-', '~', '/']);
        // A suffix can follow a hyphen, as in the German "a.md-Datei".
        let end = ending_of(text).filter(|ending| has(FILE, &ending.to_lowercase())).zip(text.rfind('.'));
        word.start..word.start + end.map_or(text.len(), |(ending, dot)| dot + 1 + ending.len())
    };
    words.into_iter().map(trimmed).filter(|word| !word.is_empty()).collect()
}

/// The ASCII letters and digits after the last dot of a path's last part.
fn ending_of(path: &str) -> Option<&str> {
    let (_, rest) = path.rsplit('/').next()?.rsplit_once('.')?;
    rest.split(|c: char| !c.is_ascii_alphanumeric()).next().filter(|ending| !ending.is_empty())
}

/// Where the name in `word` most likely starts, and how likely it is to be a file's. It does not start before `floor`.
fn judge(line: &str, word: &Range<usize>, floor: usize) -> Option<(usize, Likelihood)> {
    let is_ascii_name = |&start: &usize| {
        let name = &line[start..word.end];
        name.trim_start_matches(['.', '~']).starts_with('/')
            || name.starts_with(|c: char| c.is_ascii_alphabetic())
            || has(WHOLE, name)
    };
    let follows_words = |&start: &usize| {
        let head = &line[word.start..start];
        // The last is the mark that ends many an emoji.
        UNSPACED.is_match(head) || head.ends_with(['-', '.', '\u{fe0f}'])
    };
    let inner = starts(line, word, word.start).filter(is_ascii_name).filter(follows_words).last();
    let is_italic = line[word.clone()].starts_with('_') && line[word.end..].starts_with('_');
    let start = inner.unwrap_or(word.start + usize::from(is_italic && word.len() > 1));
    let (before, text, after) = (&line[..start], &line[start..word.end], &line[word.end..]);

    let (folder, file) = text.rsplit_once('/').unwrap_or(("", text));
    let top = text.split('/').next().filter(|top| !top.starts_with('.')).and_then(ending_of);
    let is_call = ["()", "(\"", "('"].iter().any(|call| after.starts_with(call));
    let is_host = top.is_some_and(|top| has(HOST, &top.to_lowercase()) || (top == "org" && !folder.is_empty()));
    let is_linked = before.ends_with("](") && after.starts_with(')');
    let ending = ending_of(text).unwrap_or_default();
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    let is_abbreviation = stem.split('.').all(|part| part.chars().count() == 1) && after.starts_with('.');
    let is_known = has(FILE, &ending.to_lowercase());
    let likelihood = match () {
        () if is_call => return None,
        () if has(WHOLE, stem) && folder.is_empty() => Likelihood::Certain,
        () if is_host => return None,
        () if is_linked || has(WHOLE, file) => Likelihood::Certain,
        () if has(LOOKALIKES, &text.to_lowercase()) => {
            (!text.starts_with(char::is_uppercase) && ending == "js").then_some(Likelihood::Possible)?
        }
        // "a .docx file", "*.tar.gz".
        () if is_known && (stem.is_empty() || stem.strip_prefix('.').is_some_and(|inner| has(FILE, inner))) => {
            return None;
        }
        // The German "d.h." has the shape of a header's name.
        () if is_known && ending.len() == 1 && is_abbreviation => Likelihood::Possible,
        () if is_known => Likelihood::Certain,
        () if text.starts_with("./") || (stem.starts_with('.') && could_be_an_ending(ending)) => Likelihood::Possible,
        () if !could_be_an_ending(ending) || is_abbreviation || text.contains('@') || has(HOST, ending) => {
            (text.contains('/') && file.contains(char::is_alphabetic)).then_some(Likelihood::IfFolderExists)?
        }
        () if !folder.is_empty() && !text.starts_with('/') && top.is_none() => Likelihood::Certain,
        () => Likelihood::Possible,
    };
    Some((quoted_start(line, start..word.end, floor).unwrap_or(start), likelihood))
}

/// A version's digit, one letter, or a word that starts the next sentence is no file's ending.
fn could_be_an_ending(ending: &str) -> bool {
    (2..=MAX_ENDING_BYTES).contains(&ending.len())
        && ending.starts_with(|c: char| c.is_ascii_lowercase())
        && !ending.contains(char::is_uppercase)
}

/// Where a name with spaces starts, if quotes enclose it and it does not begin like a command line.
fn quoted_start(line: &str, name: Range<usize>, floor: usize) -> Option<usize> {
    let (at, quote) = line[floor..name.start].char_indices().rfind(|(_, c)| QUOTES.contains(c))?;
    let start = floor + at + quote.len_utf8();
    let first_word = line[start..name.end].split(' ').next()?;
    let is_command = first_word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
    let is_name = line[start..name.start].chars().all(|c| c.is_alphanumeric() || " /_-.&,()".contains(c));
    (line[name.end..].starts_with(QUOTES) && "`\"“„«「『《".contains(quote) && is_name && !is_command).then_some(start)
}

/// Each place from `floor` on at which the name that ends with `word` could start, the last first.
fn starts(line: &str, word: &Range<usize>, floor: usize) -> impl Iterator<Item = usize> {
    let last =
        line[word.clone()].find('/').or(line[word.clone()].rfind('.')).map_or(word.end, |at| word.start + at + 1);
    let could_start = move |&at: &usize| {
        let (head, tail) = (&line[word.start.min(at)..at], &line[at..]);
        let is_prefix = !head.contains(|c: char| c.is_ascii_alphanumeric() || c == '.')
            && (tail.starts_with(|c: char| c.is_ascii_alphabetic()) || head.chars().all(|c| "_-@".contains(c)));
        let is_inside_word = line[..at].ends_with(|c: char| c.is_alphanumeric() || "./_-".contains(c));
        let follows_dots =
            head.ends_with("...") || head.strip_suffix('.').is_some_and(|item| item.parse::<u8>().is_ok());
        UNSPACED.is_match(&line[..at]) || (at >= word.start && is_prefix) || follows_dots || !is_inside_word
    };
    let first = floor.max(word.start.saturating_sub(MAX_NAME_BYTES));
    (first..last.min(word.end)).rev().filter(move |&at| line.is_char_boundary(at)).filter(could_start)
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).unwrap_or_else(|error| unreachable!("{error}"))
}

#[cfg(test)]
mod tests;
