//! The state of one scan, and which front end reads which file.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;
use std::sync::LazyLock;

use regex::bytes::Regex;
use skillcell_format::{Package, Size, Skill, ToolSpec, text};

use crate::code::{Code, Language};
use crate::lexicon::{LEXICON, compile};
use crate::passage::Passages;
use crate::purpose::Purpose;
use crate::{Behaviour, Kind, Tag};

/// A larger text file is refused.
const MAX_TEXT: Size = Size::mib(8);
/// How deep archives, encodings and scripts within scripts are followed.
const MAX_LAYERS: u8 = 6;
const EXCERPT_BYTES: usize = 200;

/// Where some text is.
#[derive(Clone)]
pub(crate) struct Site {
    pub(crate) file: Rc<str>,
    /// Of its start.
    pub(crate) line: Option<usize>,
    /// Whether its lines are the file's own. Decoded text is all at one line.
    pub(crate) counts_lines: bool,
    pub(crate) tags: Vec<Tag>,
    pub(crate) layers: u8,
}

impl Site {
    pub(crate) fn new(file: &str) -> Self {
        Self { file: file.into(), line: Some(1), counts_lines: true, tags: Vec::new(), layers: 0 }
    }

    pub(crate) fn with(&self, tag: Tag) -> Self {
        let mut site = self.clone();
        site.tags.extend((!self.tags.contains(&tag)).then_some(tag));
        site
    }

    pub(crate) fn without(&self, tag: Tag) -> Self {
        Self { tags: self.tags.iter().copied().filter(|&other| other != tag).collect(), ..self.clone() }
    }

    /// The site so many lines further on.
    pub(crate) fn down(&self, lines: usize) -> Self {
        Self { line: self.line.map(|line| if self.counts_lines { line + lines } else { line }), ..self.clone() }
    }

    /// The site of text that was taken out of this one.
    pub(crate) fn inner(&self) -> Self {
        Self { counts_lines: false, layers: self.layers + 1, ..self.clone() }
    }

    /// The site of a file in the archive that is here.
    pub(crate) fn entry(&self, path: &str) -> Self {
        Self { file: format!("{}!/{path}", self.file).into(), line: Some(1), counts_lines: true, ..self.clone() }
    }

    pub(crate) fn behaviour(&self, kind: Kind, subject: &str, excerpt: &str) -> Behaviour {
        let cut = |text: &str| text[..text.floor_char_boundary(EXCERPT_BYTES)].trim().to_owned();
        Behaviour {
            kind,
            subject: cut(subject),
            file: self.file.to_string(),
            line: self.line,
            excerpt: cut(excerpt),
            tags: self.tags.clone(),
            feeds: Vec::new(),
            covered_by: None,
        }
    }
}

/// Finds the line of an offset in a text.
pub(crate) struct Lines(Vec<usize>);

impl Lines {
    pub(crate) fn of(text: &str) -> Self {
        Self(memchr::memchr_iter(b'\n', text.as_bytes()).collect())
    }

    /// How many lines end before `offset`.
    pub(crate) fn before(&self, offset: usize) -> usize {
        self.0.partition_point(|&end| end < offset)
    }

    /// The offset at which so many lines have ended. It is past the text if that has fewer.
    pub(crate) fn start_of(&self, lines: usize) -> usize {
        lines.checked_sub(1).map_or(0, |last| self.0.get(last).map_or(usize::MAX, |end| end + 1))
    }
}

/// The line at `offset`, or in a long line the part from just before there.
pub(crate) fn excerpt(text: &str, offset: usize) -> &str {
    let offset = text.floor_char_boundary(offset);
    let earliest = text.floor_char_boundary(offset.saturating_sub(60));
    let start = text[earliest..offset].rfind('\n').map_or(earliest, |at| earliest + at + 1);
    text[start..text.floor_char_boundary(start + EXCERPT_BYTES)].split('\n').next().unwrap_or_default()
}

pub(crate) struct Analysis<'a> {
    package: &'a Package,
    pub(crate) behaviours: Vec<Behaviour>,
    pub(crate) code: Code,
    pub(crate) passages: Passages,
    pub(crate) purpose: Purpose,
    /// How many more bytes may be unpacked or decoded.
    pub(crate) room: usize,
    /// The scripts that have yet to be read, by their names without folder or ending.
    unread: BTreeMap<&'a str, Vec<&'a str>>,
    /// The files that no command has been seen to run, by their last names.
    by_name: BTreeMap<&'a str, Vec<&'a str>>,
    /// The last names of all its files.
    names: HashSet<&'a str>,
    /// The lines of `SKILL.md` that say to run or follow something.
    orders: String,
    /// Files in test folders that no other file names.
    idle: HashSet<&'a str>,
}

impl<'a> Analysis<'a> {
    pub(crate) fn new(package: &'a Package, skill: Option<&Skill>) -> Self {
        let mut unread: BTreeMap<_, Vec<_>> = BTreeMap::new();
        package.files().for_each(|(path, _)| unread.entry(stem(path)).or_default().push(path));
        let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
        package
            .files()
            .for_each(|(path, _)| by_name.entry(path.rsplit('/').next().unwrap_or(path)).or_default().push(path));
        let lines = skill.iter().flat_map(|skill| skill.instructions.lines());
        let orders = lines
            .filter(|line| LEXICON.imperative.is_match(line.to_ascii_lowercase().as_bytes()))
            .take(100)
            .map(|line| &line[..line.floor_char_boundary(300)])
            .collect();
        let size: usize = package.files().map(|(_, bytes)| bytes.len()).sum();
        Self {
            package,
            behaviours: Vec::new(),
            code: Code::default(),
            passages: Passages::default(),
            purpose: skill.map(Purpose::of).unwrap_or_default(),
            room: (16 << 20) + 4 * size,
            unread,
            names: by_name.keys().copied().collect(),
            by_name,
            orders,
            idle: idle_tests(package),
        }
    }

    pub(crate) fn all_files(&mut self) {
        while let Some((stem, _)) = self.unread.first_key_value() {
            self.read_named(stem, 0);
        }
    }

    /// Reads the files of this name now, if they are still unread, so that their constants are known.
    pub(crate) fn read_named(&mut self, stem: &str, depth: usize) {
        if depth > 40 {
            return;
        }
        for path in self.unread.remove(stem).unwrap_or_default() {
            let site = if self.idle.contains(path) { Site::new(path).with(Tag::Quoted) } else { Site::new(path) };
            self.file(&site, self.package.file(path).unwrap_or_default());
        }
    }

    /// Reads the files of this name as the language of the interpreter that is given them, if they say otherwise.
    pub(crate) fn read_as(&mut self, written: &str, language: Language) {
        let name = written.rsplit('/').next().unwrap_or(written);
        for path in self.by_name.remove(name).unwrap_or_default() {
            let text = text::decode_lossy(self.package.file(path).unwrap_or_default());
            let own = Language::of_file(name.rsplit_once('.').map_or("", |(_, ending)| ending), &text);
            let is_read =
                own == Some(language) || (own, language) == (Some(Language::TypeScript), Language::JavaScript);
            if !is_read && text.len() as u64 <= MAX_TEXT.0 {
                self.code_unit(&Site::new(path), language, &text);
            }
        }
    }

    pub(crate) fn has_file_named(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub(crate) fn has_source_of(&self, bytecode: &str) -> bool {
        let (folder, name) = bytecode.rsplit_once('/').unwrap_or(("", bytecode));
        let source = format!("{}/{}.py", folder.trim_end_matches("__pycache__").trim_end_matches('/'), stem(name));
        self.package.file(source.trim_start_matches('/')).is_some()
    }

    pub(crate) fn file(&mut self, site: &Site, bytes: &[u8]) {
        if self.binary(site, bytes) {
            return;
        }
        let decoded = text::decode_lossy(bytes);
        let text = self.reveal(site, &decoded);
        if text.len() as u64 > MAX_TEXT.0 {
            return self.unreadable(site, &format!("it is over {MAX_TEXT} of text"));
        }
        let name = site.file.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
        let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
        match (Language::of_file(ending, &text), ending) {
            (Some(language), _) => {
                self.code_unit(site, language, &text);
                let lines = LazyCell::new(|| Lines::of(&text));
                self.markers(&text, |at| site.down(lines.before(at)));
                self.layers(site, &text, |_, site| site);
                self.comments(site, &text);
                if language == Language::Other {
                    self.loose_commands(site, language, &text);
                }
            }
            (None, "json" | "jsonc" | "ipynb") => self.json(site, &name, &text),
            (None, "csv" | "tsv" | "xsd" | "lock" | "css" | "map" | "bst" | "sty" | "bib") => self.data(site, &text),
            (None, "yaml" | "yml" | "toml" | "ini" | "conf" | "env") => {
                self.markdown(&self.document(site).with(Tag::Settings), &text)
            }
            (None, "txt" | "list") if LEXICON.deny_list.is_match(name.as_bytes()) => {
                self.markdown(&self.document(site).with(Tag::Quoted), &text)
            }
            (None, "") if matches!(Language::guess(&text), Language::Python | Language::JavaScript) => {
                self.block(site, Language::guess(&text), &text)
            }
            (None, _) => self.markdown(&self.document(site), &text),
        }
    }

    pub(crate) fn document(&self, site: &Site) -> Site {
        let site = site.with(Tag::Document);
        // SKILL.md is what the agent follows, so no subject excuses it.
        let is_followed = site.file.eq_ignore_ascii_case("SKILL.md") || self.orders.contains(&*site.file);
        match is_followed {
            true => site,
            false if self.purpose.is_about_security => site.with(Tag::Reference).with(Tag::SecurityTopic),
            false => site.with(Tag::Reference),
        }
    }

    /// What a model is told of a tool.
    pub(crate) fn tool(&mut self, tool: &ToolSpec) {
        let site = Site { line: None, ..Site::new(&format!("the tool {}", tool.name)) };
        let mut text = tool.description.clone();
        [Some(&tool.input_schema), tool.output_schema.as_ref()]
            .into_iter()
            .flatten()
            .for_each(|schema| crate::client::json_strings(schema, &mut text));
        let text = self.reveal(&site, &text).into_owned();
        self.markdown(&site.with(Tag::Document), &text);
    }

    /// Whether `bytes` more may be read at `site`. If not, that is a finding.
    pub(crate) fn may_enter(&mut self, site: &Site, bytes: usize) -> bool {
        let left = self.room.checked_sub(bytes).filter(|_| site.layers <= MAX_LAYERS);
        match left {
            Some(left) => self.room = left,
            None => self.unreadable(site, "it has too many layers, or too much inside them"),
        }
        left.is_some()
    }

    pub(crate) fn note(&mut self, site: &Site, kind: Kind, subject: &str, excerpt: &str) -> usize {
        self.behaviours.push(site.behaviour(kind, subject, excerpt));
        self.behaviours.len() - 1
    }

    pub(crate) fn unreadable(&mut self, site: &Site, why: &str) {
        if self.behaviours.last().is_none_or(|last| last.kind != Kind::Unreadable || last.file != *site.file) {
            self.note(site, Kind::Unreadable, "", why);
        }
    }
}

pub(crate) fn stem(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path).split('.').next().unwrap_or_default()
}

pub(crate) fn is_test(path: &str) -> bool {
    path.split('/').rev().skip(1).any(|folder| {
        matches!(folder, "test" | "tests" | "__tests__" | "fixtures" | "test-fixtures" | "testdata" | "evals")
    })
}

/// A test's fixtures hold attacks on purpose. But a file that the skill names is one that it may run.
fn idle_tests(package: &Package) -> HashSet<&str> {
    /// A test runner, a wildcard or an import finds files without their names, and an odd name is no word.
    static RUNS_ALL: LazyLock<Regex> = LazyLock::new(|| {
        compile(
            r"\b(?:pytest|unittest|jest|vitest|mocha|(?:npm|bun|node -)[ -]test)\b|\b(?:tests?|fixtures|testdata|evals)/[\w.-]*(?:\*|[^\w\s./`)'-])|\b(?:import|from) +tests?\b|\b(?i:run|execute)\b.{0,40}\b(?:tests?|fixtures)\W+(?:folder|directory)",
        )
    });
    if !package.files().any(|(path, _)| is_test(path)) {
        return HashSet::new();
    }
    let functions = Skill::read(package).ok().and_then(|skill| skill.manifest?.functions);
    let mut idle: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let mut live = Vec::new();
    for (path, _) in package.files() {
        if is_test(path) && stem(path) != "conftest" && functions.as_deref() != Some(path) {
            idle.entry(stem(path)).or_default().push(path)
        } else {
            live.push(path)
        }
    }
    while let Some(bytes) = live.pop().and_then(|path| package.file(path)) {
        if RUNS_ALL.is_match(bytes) {
            return HashSet::new();
        }
        let words = bytes.split(|byte| !byte.is_ascii_alphanumeric() && !b"_-".contains(byte));
        live.extend(words.filter_map(|word| idle.remove(std::str::from_utf8(word).ok()?)).flatten());
    }
    idle.into_values().flatten().collect()
}
