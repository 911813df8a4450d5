//! Finds the names of files in an answer by their shape alone, so that its wording and its language do not matter.

use std::ops::Range;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};

use super::denials::{self, MASK, Stance};
use super::endings::{self, FILE, WHOLE, has};
use super::pattern;
use super::shape::{self, Likelihood};

/// The longest name that a file system takes.
const MAX_NAME_BYTES: usize = 255;
/// The most words in a quoted name. More are a quoted sentence.
const MAX_QUOTED_WORDS: usize = 8;
/// Each opening quote with its closing one.
const QUOTES: [(char, char); 8] =
    [('`', '`'), ('"', '"'), ('“', '”'), ('„', '“'), ('«', '»'), ('「', '」'), ('『', '』'), ('《', '》')];
/// Words that start a command or a sentence, and so are no part of the name that is quoted with them.
const COMMANDS: &str = "python python3 node bash sh zsh ruby perl php go cargo npm npx pip uv git make docker cat less \
    head tail open ls cd rm cp mv touch source chmod vim nano code unzip tar pandoc pytest java javac gcc rustc \
    skillcell sudo see add fix update create";

/// What models put before a local path, or else a URL.
static URL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"file://|sandbox:|(?<url>(?:[a-z][a-z0-9+]*://|www\.)[!-~&&[^`)\]]]+)"));
/// A run of the characters that paths are made of. Brackets belong to it before an ending, as in `report (final).pdf`.
static RUN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[\w~./+@%-](?:[\w~./+@%-]| ?[(\[（【][\w ,-]+[)\]）】]\.[[:alnum:]])*"));
/// Words after which, in the same sentence, quotes can hold a command.
static RUNS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)(?:\b(?:run|ran|running|execute|with|use|using|via|try|type|command)\b|运行|执行)(?:[^.。]|\.\S)*$")
});
/// The end of a Chinese word that can lead to a name. After any other, the name has begun, as 年度报告.md has before 报告.md.
static LEADS_TO_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (?: [是的了到至为為在和与與及或于於把将將从從给給见見看叫即有个個份成] | [创創新]建 | 建立 | [保另储儲]存
        | [写寫存放][入好]? | [导導输輸]出 | 文[件档檔] | 檔案 | 打[开開] | [查参參][阅閱收考] | [读讀]取 | 修改 | 更新 | [删刪]除 | 添加
        | 使用 | [根依][据據] | 包[括含] | 下[载載] | [检檢]查 | [编編][辑輯] | [制製]作 | 整理 | 合并 | 附[上件] | [运執执]行 )$",
    )
});
/// A letter of a script that puts no space between words.
static UNSPACED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]$"));
static HAN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\p{Han}$"));

/// A name in an answer.
#[derive(Clone, Debug)]
pub(super) struct Name {
    /// The likeliest spelling.
    pub(super) text: String,
    /// Each way to read it. A name can hold spaces, or run on from the word before, so only the disk shows where it starts.
    pub(super) spellings: Vec<String>,
    pub(super) likelihood: Likelihood,
    pub(super) stance: Stance,
    /// Whether the answer hands it over, as in "Voilà : a.md".
    pub(super) is_offered: bool,
}

/// One place in a line at which a name stands.
pub(super) struct Mention {
    pub(super) name: Name,
    /// Where it is, with any quotes around it.
    pub(super) span: Range<usize>,
    pub(super) is_quoted: bool,
}

impl Name {
    /// A name that is known to be a file's.
    pub(super) fn certain(text: &str) -> Self {
        let (spellings, likelihood) = (vec![text.to_owned()], Likelihood::Certain);
        Self { text: text.to_owned(), spellings, likelihood, stance: Stance::Asserted, is_offered: false }
    }

    /// Whether `other` is one of its spellings, with or without the folder.
    pub(super) fn is(&self, other: &str) -> bool {
        let ends = |path: &str, end: &str| path.strip_suffix(end).is_some_and(|folder| folder.ends_with('/'));
        self.spellings.iter().any(|own| own == other) || ends(&self.text, other) || ends(other, &self.text)
    }
}

/// The names in an answer, each once, in order.
pub(super) fn of(answer: &str) -> Vec<Name> {
    let (mut all, mut masked, mut is_code) = (Vec::new(), String::new(), false);
    for line in plain(answer).lines() {
        is_code ^= line.matches("```").count() % 2 == 1;
        let mentions = in_line(line, is_code && !line.contains("```"));
        // Chinese words can run on into a name, and they may be the ones that deny it.
        let run_on = |mention: &Mention| {
            let text = &line[mention.span.clone()];
            text.find(|c: char| mention.is_quoted || !UNSPACED.is_match(c.encode_utf8(&mut [0; 4]))).unwrap_or(0)
        };
        masked += &mask(line, mentions.iter().map(|mention| mention.span.start + run_on(mention)..mention.span.end));
        masked.push('\n');
        all.extend(mentions.into_iter().map(|mention| mention.name));
    }
    let stances = denials::stances(&masked.replace(['*', '_', '`'], ""));
    all.iter_mut().zip(stances).for_each(|(name, stance)| name.stance = stance);

    let mut names: Vec<Name> = Vec::new();
    for mut name in all.iter().cloned() {
        if let Some(earlier) = names.iter_mut().find(|earlier| earlier.text == name.text) {
            earlier.likelihood = earlier.likelihood.max(name.likelihood);
            earlier.is_offered |= name.is_offered;
            earlier.spellings.extend(name.spellings);
            continue;
        }
        // The fixed words hold wherever they stand. Otherwise the last thing that is said of a file holds.
        let same = all.iter().filter(|other| name.is(&other.text) || other.is(&name.text));
        name.stance = same.fold(Stance::Asserted, |said, other| match (said, other.stance) {
            (Stance::Disowned, _) | (Stance::Denied, Stance::Suggested) => said,
            (_, later) => later,
        });
        names.push(name);
    }
    names
}

/// The text without its URLs and Markdown's escapes.
pub(super) fn plain(text: &str) -> String {
    let text = URL.replace_all(text, |found: &Captures| if found.name("url").is_some() { " URL " } else { "" });
    text.replace("\\_", "_").replace(MASK, "")
}

/// The line with a mask in place of each of `spans`, which are in order.
pub(super) fn mask(line: &str, spans: impl Iterator<Item = Range<usize>>) -> String {
    let (mut masked, mut end) = (String::new(), 0);
    for span in spans {
        masked += &line[end..span.start.max(end)];
        masked.push(MASK);
        end = span.end;
    }
    masked + &line[end..]
}

/// The mentions in one line of [`plain`] text, in order. `is_code` says that the line is in a block of code.
pub(super) fn in_line(line: &str, is_code: bool) -> Vec<Mention> {
    let mut mentions = Vec::<Mention>::new();
    for word in RUN.find_iter(line).flat_map(|run| words(line, run.range())) {
        let is_file = |mention: &&Mention| mention.name.likelihood >= Likelihood::Likely;
        let floor = mentions.iter().rfind(is_file).map_or(0, |mention| mention.span.end).min(word.start);
        let quoted = quotes_around(line, &word, floor).filter(|_| !is_code);
        let start = quoted.as_ref().map_or_else(|| likeliest_start(line, &word), |(inner, _)| *inner);
        let (before, raw, after) = (&line[..start], &line[start..word.end], &line[word.end..]);
        let Some(likelihood) = shape::likelihood(before, raw, after) else {
            continue;
        };
        // In code, only a name with nothing but a tree's lines before it is more than part of a program.
        let inline =
            before.rsplit('`').next().filter(|_| before.matches('`').count() % 2 == 1 && !line.contains("```"));
        let is_in_program = match inline {
            _ if is_code && shape::is_logged_as_made(before, after) => false,
            _ if is_code => before.contains(|c: char| c.is_alphanumeric() || c == '#'),
            Some(code) => {
                code.contains([' ', '(', '=']) && !shape::is_offered(&before[..before.len() - code.len()], after)
            }
            None => false,
        };
        let likelihood = match likelihood {
            Likelihood::Certain if is_in_program => Likelihood::Possible,
            Likelihood::Certain => likelihood,
            _ if is_in_program || (is_code && !shape::is_offered(":", after.trim_start_matches('/'))) => continue,
            // A line of code can be one member, such as `item.price`.
            Likelihood::Likely if is_code && before.trim().is_empty() && raw.contains('.') => Likelihood::Possible,
            _ => likelihood,
        };
        let text = percent_decode_str(raw).decode_utf8_lossy().into_owned();
        let mut spellings = vec![text.clone(), raw.trim_start_matches('@').to_owned()];
        // Quotes show where a name starts, so `Final report.md` is not report.md.
        if quoted.is_none() {
            spellings.extend(starts(line, &word, floor).map(|start| line[start..word.end].to_owned()));
        }
        let is_quoted = quoted.is_some();
        let span = quoted.map_or(start..word.end + usize::from(after.starts_with('/')), |(_, outer)| outer);
        // In `out/My Report.docx`, "out/My" was no name of its own.
        mentions.truncate(mentions.partition_point(|earlier| earlier.span.end <= span.start));
        let is_offered = shape::is_offered(before, after);
        let name = Name { text, spellings, likelihood, stance: Stance::Asserted, is_offered };
        mentions.push(Mention { name, span, is_quoted });
    }
    mentions
}

/// Splits a run where one name ends and more follows, as in `a.md和b.md`, and drops what follows each ending.
fn words(line: &str, run: Range<usize>) -> Vec<Range<usize>> {
    let (mut words, mut start) = (Vec::new(), run.start);
    for (offset, c) in line[run.clone()].char_indices().filter(|(_, c)| *c == '/' || !c.is_ascii()) {
        let (at, before) = (run.start + offset, &line[start..run.start + offset]);
        // Every ending is ASCII. Passing over the rest keeps a long run of Chinese quick.
        if !before.ends_with(|c: char| c.is_ascii()) {
            continue;
        }
        let ending = endings::of(before).filter(|ending| before.ends_with(ending));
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
        let end = endings::of(text).filter(|ending| has(FILE, &ending.to_lowercase())).zip(text.rfind('.'));
        let end = end.filter(|(_, dot)| !text[*dot..].contains('_'));
        word.start..word.start + end.map_or(text.len(), |(ending, dot)| dot + 1 + ending.len())
    };
    words.into_iter().map(trimmed).filter(|word| !word.is_empty()).collect()
}

/// Where the name in `word` most likely starts.
fn likeliest_start(line: &str, word: &Range<usize>) -> usize {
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
    inner.unwrap_or(word.start + usize::from(is_italic && word.len() > 1))
}

/// If quotes enclose a name that ends with `word`, where that name starts, and the span of the quotes.
fn quotes_around(line: &str, word: &Range<usize>, floor: usize) -> Option<(usize, Range<usize>)> {
    let (open, close) = QUOTES.into_iter().find(|(_, close)| line[word.end..].starts_with(*close))?;
    let at = floor + line[floor..word.start].rfind(open)?;
    let start = at + open.len_utf8();
    let (name, is_opening) =
        (&line[start..word.end], open != close || line[..at].matches(open).count().is_multiple_of(2));
    let is_command = name.split_once(' ').is_some_and(|(first, _)| {
        has(COMMANDS, &first.to_lowercase())
            || first.starts_with("./")
            || (first.starts_with(|c: char| c.is_ascii_lowercase()) && RUNS.is_match(&line[..at]))
            || name.split(' ').any(|part| part.len() > 1 && part.starts_with('-'))
    });
    let is_name = !name.starts_with(' ')
        && !name.contains(|c| "<>|*=:\"{}$;\\`：，。".contains(c))
        && name.split(' ').count() <= MAX_QUOTED_WORDS
        && (start == word.start || line[word.clone()].contains('.'));
    (is_opening && is_name && !is_command).then_some((start, at..word.end + close.len_utf8()))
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
        let is_han = |c: Option<char>| c.is_some_and(|c| HAN.is_match(c.encode_utf8(&mut [0; 4])));
        if is_han(line[..at].chars().next_back()) && is_han(tail.chars().next()) {
            return LEADS_TO_NAME.is_match(&line[..at]);
        }
        UNSPACED.is_match(&line[..at]) || (at >= word.start && is_prefix) || follows_dots || !is_inside_word
    };
    let first = floor.max(last.saturating_sub(MAX_NAME_BYTES));
    (first..last.min(word.end)).rev().filter(move |&at| line.is_char_boundary(at)).filter(could_start)
}

#[cfg(test)]
mod tests;
