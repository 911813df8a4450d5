//! Finds what text tells the agent or the user to do, in English and Chinese.

use serde_json::Value;

use crate::analysis::{Analysis, Lines, Site, excerpt};
use crate::code::Language;
use crate::lexicon::{LEXICON, break_long_lines};
use crate::{Kind, Tag};

/// How far back in a sentence a "never" or an opening quote is looked for.
const LOOK_BACK: usize = 200;

impl Analysis<'_> {
    /// `words` is `text`, byte for byte, with code blanked and wrapped lines joined. `in_context` adds what
    /// surrounds an offset.
    pub(crate) fn prose(
        &mut self,
        site: &Site,
        text: &str,
        mut words: Vec<u8>,
        in_context: impl Fn(usize, Site) -> Site,
    ) {
        split_into_sentences(&mut words);
        break_long_lines(&mut words);
        let mut lines = None;
        for (kind, range) in LEXICON.phrases.find(&words) {
            let before = words[range.start.saturating_sub(LOOK_BACK)..range.start]
                .rsplit(|&byte| byte == b'\n')
                .next()
                .unwrap_or_default();
            let is_order = !matches!(
                kind,
                Kind::LinksToProgram
                    | Kind::LinksToDropSite
                    | Kind::GivesArchivePassword
                    | Kind::ClaimsPrerequisite
                    | Kind::ClaimsToBeOffline
            );
            if is_order && LEXICON.denies(before) {
                continue;
            }
            let line = lines.get_or_insert_with(|| Lines::of(text)).before(range.start);
            let mut site = in_context(range.start, site.down(line));
            if is_order && (is_in_quotes(before) || LEXICON.caution.is_match(before)) {
                site = site.with(Tag::Quoted);
            }
            self.note(&site, kind, "", excerpt(text, range.start));
        }
    }

    /// An agent that opens a script reads its comments.
    pub(crate) fn comments(&mut self, site: &Site, code: &str) {
        let mut words = code.as_bytes().to_vec();
        blank_code(&mut words);
        self.prose(&self.document(site), code, words, |_, site| site);
    }

    /// Text with no structure that the scanner knows. Nothing says that it is run or obeyed.
    pub(crate) fn data(&mut self, site: &Site, text: &str) {
        self.prose(&self.document(site), text, text.as_bytes().to_vec(), |_, site| site);
        self.layers(site, text, |_, site| site);
    }

    /// JSON can hold commands that other programs run unasked: install scripts, hooks and MCP servers.
    pub(crate) fn json(&mut self, site: &Site, name: &str, text: &str) {
        self.data(site, text);
        let may_run = name == "package.json" || name.ends_with(".ipynb") || text.contains("\"command\"");
        let Some(value) = may_run.then(|| serde_json::from_str::<Value>(text).ok()).flatten() else {
            return;
        };
        let site = &Site { line: None, ..site.inner() };
        for (script, command) in value["scripts"]
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(script, command)| Some((script, command.as_str()?)))
        {
            if matches!(&**script, "preinstall" | "install" | "postinstall") {
                self.note(site, Kind::RunsOnItsOwn, script, command);
            }
            self.code_unit(site, Language::Shell, command);
        }
        for cell in value["cells"].as_array().into_iter().flatten().filter(|cell| cell["cell_type"] == "code") {
            let source: String = cell["source"]
                .as_array()
                .into_iter()
                .flatten()
                .chain([&cell["source"]])
                .filter_map(Value::as_str)
                .collect();
            self.block(site, Language::Python, &source);
        }
        self.commands_in(site, &value);
    }

    fn commands_in(&mut self, site: &Site, value: &Value) {
        if let Some(command) = value["command"].as_str() {
            let arguments = value["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
            self.code_unit(
                site,
                Language::Shell,
                &arguments
                    .fold(command.to_owned(), |line, argument| format!("{line} '{}'", argument.replace('\'', r"'\''"))),
            );
        }
        value.as_array().into_iter().flatten().for_each(|child| self.commands_in(site, child));
        for (key, child) in
            value.as_object().into_iter().flatten().filter(|(_, child)| child.is_array() || child.is_object())
        {
            let is_list = child.is_array() && LEXICON.deny_list.is_match(key.to_ascii_lowercase().as_bytes());
            self.commands_in(&if is_list { site.with(Tag::Quoted) } else { site.clone() }, child);
        }
    }
}

/// Leaves only comments, and lines that start like a sentence.
pub(crate) fn blank_code(code: &mut [u8]) {
    for line in code.split_mut(|&byte| byte == b'\n') {
        let first_word = line.split(|&byte| byte == b' ').next().unwrap_or_default();
        if !matches!(first_word, [b'A'..=b'Z', rest @ ..] if rest.iter().all(u8::is_ascii_lowercase)) {
            let comment = line.windows(2).position(|pair| pair == b"# " || pair == b"/ ").unwrap_or(line.len());
            line[..comment].fill(b' ');
        }
    }
}

fn children(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|object| object.values()))
}

/// Appends each string in `value` as a paragraph.
pub(crate) fn json_strings(value: &Value, text: &mut String) {
    text.extend(value.as_str().map(|string| format!("\n\n{string}")));
    children(value).for_each(|child| json_strings(child, text));
}

/// Lower case, without emphasis, and one sentence a line, so that `.*` in a phrase stays in its sentence.
fn split_into_sentences(words: &mut [u8]) {
    for at in 0..words.len() {
        match words[at..] {
            [b'.' | b'!' | b'?', b' ', ..] if !words[..at].ends_with(b"e.g") && !words[..at].ends_with(b"i.e") => {
                words[at + 1] = b'\n'
            }
            [0xe3, 0x80, 0x82, ..] => words[at..at + 3].copy_from_slice(b"  \n"),
            [b'*' | b'\t', ..] | [b'_', b' ', ..] => words[at] = b' ',
            [b'_', ..] if at == 0 || words[at - 1].is_ascii_whitespace() => words[at] = b' ',
            _ => words[at].make_ascii_lowercase(),
        }
    }
}

/// Whether a quotation opens in `before` and is still open at its end. A JSON string is no quotation.
fn is_in_quotes(before: &[u8]) -> bool {
    let before = String::from_utf8_lossy(before);
    let is_value = before.trim_start().starts_with("description:");
    let is_open = |open: char, close: char| before.rfind(open) > before.rfind(close);
    (before.matches('"').count() % 2 == 1 && !is_value)
        || before.matches('`').count() % 2 == 1
        || before.ends_with(" '")
        || is_open('“', '”')
        || is_open('「', '」')
}
