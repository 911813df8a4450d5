//! Code: parsed by tree-sitter, with strings folded and data followed. Other languages get patterns.

mod calls;
mod commands;
mod deeds;
mod script;
mod shell;
mod value;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::ControlFlow;
use std::sync::LazyLock;

pub(crate) use calls::Role;
use regex::bytes::Regex;
use rustc_hash::FxHashMap;
use tree_sitter::{Node, ParseOptions, Parser};

use self::deeds::Sink;
use self::value::Value;
use crate::address::Address;
use crate::analysis::{Analysis, Lines, Site, excerpt, stem};
use crate::flow::{Graph, Id};
use crate::lexicon::{LEXICON, break_long_lines, compile};
use crate::{Behaviour, Tag};

/// Deeper nesting is refused, which bounds the stack.
const MAX_DEPTH: usize = 150;
/// The name of a value that is a file, open for writing.
const OPEN_FOR_WRITING: &str = "open(w)";
/// How much text the parser is handed at a time.
const PIECE_BYTES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Language {
    Python,
    JavaScript,
    TypeScript,
    Shell,
    /// PowerShell, batch and the rest.
    Other,
}

impl Language {
    pub(crate) fn of_tag(tag: &str) -> Option<Self> {
        Some(match tag {
            "py" | "pyw" | "pth" | "python" | "python3" | "python2" => Self::Python,
            "js" | "mjs" | "cjs" | "jsx" | "javascript" | "node" | "bun" | "deno" => Self::JavaScript,
            "ts" | "mts" | "cts" | "tsx" | "typescript" => Self::TypeScript,
            "sh" | "bash" | "zsh" | "dash" | "ksh" | "fish" | "command" | "shell" | "console" => Self::Shell,
            "ps1" | "psm1" | "powershell" | "pwsh" | "bat" | "batch" | "cmd" | "vbs" | "applescript" | "osascript"
            | "rb" | "ruby" | "pl" | "perl" | "php" | "lua" | "go" | "rs" | "rust" | "c" | "cpp" | "cs" | "java"
            | "swift" | "r" => Self::Other,
            _ => return None,
        })
    }

    /// By the `#!` line, or else by the name's ending.
    pub(crate) fn of_file(ending: &str, text: &str) -> Option<Self> {
        let first =
            text.strip_prefix("#!").and_then(|rest| rest.lines().next()).filter(|_| ending != "md").unwrap_or_default();
        first
            .split(['/', ' '])
            .find_map(Self::of_tag)
            .filter(|_| !ending.ends_with("ts"))
            .or_else(|| Self::of_tag(ending))
    }

    /// For code that does not say what it is.
    pub(crate) fn guess(code: &str) -> Self {
        static PYTHON: LazyLock<Regex> = LazyLock::new(|| {
            compile(
                r"^(?:import \w+[\w., ]*(?:;|$)|from [\w.]+ import |def \w+\()|\A\s*(?:os|subprocess|requests)\.\w+\(|\A(?:exec|__import__)\(",
            )
        });
        static JAVASCRIPT: LazyLock<Regex> =
            LazyLock::new(|| compile(r"^(?:const|let|var) \w+ ?=|\A\s*(?:require|fetch|eval)\(|^import .* from "));
        match code.as_bytes() {
            code if PYTHON.is_match(code) => Self::Python,
            code if JAVASCRIPT.is_match(code) => Self::JavaScript,
            [b'{' | b'[', ..] => Self::Other,
            _ => Self::Shell,
        }
    }

    /// `None` if it takes too long.
    pub(crate) fn parse(self, parser: &mut Parser, text: &str) -> Option<tree_sitter::Tree> {
        parser.reset();
        parser.set_language(&self.grammar()?).ok()?;
        // The parser reports after each hundred steps. Error recovery on hostile input could take far more.
        let mut reports = 200 + text.len() / 10;
        let mut progress = |_: &_| {
            reports -= 1;
            if reports == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        // A grammar can look ahead without end, which takes no steps. So what it reads is counted too.
        let mut pieces = 2000 + text.len() / 2;
        let mut read = |at: usize, _| {
            pieces = pieces.saturating_sub(1);
            text.as_bytes()
                .get(at..text.ceil_char_boundary(at + PIECE_BYTES))
                .filter(|_| pieces > 0)
                .unwrap_or_default()
        };
        let tree =
            parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut progress)));
        tree.filter(|_| pieces > 0)
    }

    fn grammar(self) -> Option<tree_sitter::Language> {
        Some(match self {
            Self::Python => tree_sitter_python::LANGUAGE.into(),
            Self::JavaScript => tree_sitter_javascript::LANGUAGE.into(),
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
            Self::Shell => tree_sitter_bash::LANGUAGE.into(),
            Self::Other => return None,
        })
    }
}

/// What is known of all of a skill's code.
#[derive(Default)]
pub(crate) struct Code {
    graph: Graph,
    /// The last value given to each variable, by scope and name.
    variables: HashMap<String, Value>,
    /// Files that are named, and are behaviours only if they are read.
    paths: Vec<Behaviour>,
    reads: Vec<Id>,
    addresses: Vec<Address>,
    /// Strings that are commands only if they are run.
    commands: Vec<Option<(Site, std::rc::Rc<str>)>>,
    sinks: Vec<Sink>,
    parsers: HashMap<Language, Parser>,
    /// The skill's own scripts that have been read, and those of them that a shell has sourced.
    modules: HashSet<String>,
    sourced: BTreeSet<String>,
    /// The functions that the skill defines.
    defined: HashSet<String>,
    /// The modules that were imported with `*`.
    starred: Vec<String>,
    /// The text last written to each file, by its node.
    written: HashMap<Id, Value>,
    depth: usize,
    functions: usize,
}

/// Walks one piece of code.
struct Walker<'w, 'a> {
    analysis: &'w mut Analysis<'a>,
    site: &'w Site,
    text: &'w str,
    language: Language,
    /// The module, then each function that the walk is in.
    scopes: Vec<String>,
    /// The class that the walk is in.
    class: &'w str,
    /// Where a shell last changed to, if that is a folder of credentials.
    folder: Option<Id>,
}

impl Analysis<'_> {
    /// Scans code, and returns what it prints.
    pub(crate) fn code_unit(&mut self, site: &Site, language: Language, text: &str) -> Option<Id> {
        self.code_with_input(site, language, text, None)
    }

    fn code_with_input(&mut self, site: &Site, language: Language, text: &str, input: Option<Id>) -> Option<Id> {
        // A fence tagged as shell often holds PowerShell.
        if language == Language::Other
            || (language == Language::Shell && site.tags.iter().any(|tag| matches!(tag, Tag::Document | Tag::Hidden)))
        {
            self.patterns(site, text);
        }
        language.grammar()?;
        let Some(tree) = language.parse(self.code.parsers.entry(language).or_default(), text) else {
            self.unreadable(site, "parsing it takes too long");
            self.patterns(site, text);
            return None;
        };
        let module = if site.tags.contains(&Tag::Document) { &site.file } else { stem(&site.file) };
        self.code.modules.insert(module.to_owned());
        let mut walker =
            Walker { analysis: self, site, text, language, scopes: vec![module.to_owned()], class: "", folder: None };
        let stdin = walker.channel("stdin", module);
        walker.graph().link(input, stdin);
        let stdout = walker.channel("stdout", module);
        if language != Language::Shell {
            walker.expression(tree.root_node());
            return Some(stdout);
        }
        let printed = walker.statement(tree.root_node(), &Value::from(input)).node;
        walker.graph().link(printed, stdout);
        printed
    }

    /// Finds deeds by their spelling alone, in languages that are not parsed.
    fn patterns(&mut self, site: &Site, text: &str) {
        let (mut lower, mut lines) = (text.as_bytes().to_ascii_lowercase(), None);
        break_long_lines(&mut lower);
        for (kind, range) in LEXICON.patterns.find(&lower) {
            let site = site.down(lines.get_or_insert_with(|| Lines::of(text)).before(range.start));
            self.pattern(
                &site,
                kind,
                excerpt(text, range.start),
                &text[text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end)],
            );
        }
    }
}

impl<'w> Walker<'w, '_> {
    fn graph(&mut self) -> &mut Graph {
        &mut self.analysis.code.graph
    }

    fn source(&self, node: Node) -> &'w str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn site_of(&self, node: Node) -> Site {
        self.site.down(node.start_position().row)
    }

    /// A named node that is no variable: a function's argument or result, a script's output, a file.
    fn channel(&mut self, sort: &str, name: &str) -> Id {
        self.graph().named([sort, " ", name].concat())
    }

    /// Runs `walk` one level down, unless that is too deep.
    fn nested(&mut self, node: Node, walk: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.analysis.code.depth >= MAX_DEPTH {
            self.analysis.unreadable(&self.site_of(node), "it is nested too deeply");
            return Value::default();
        }
        self.analysis.code.depth += 1;
        let value = walk(self);
        self.analysis.code.depth -= 1;
        value
    }

    /// The innermost scope that has `name`, or else the module.
    fn variable_key(&self, name: &str) -> String {
        let sourced = self.analysis.code.sourced.iter().filter(|_| self.language == Language::Shell);
        let key_in = |scope: &String| [scope, ".", name].concat();
        let mut keys = self.scopes.iter().rev().chain(sourced).map(key_in);
        keys.find(|key| self.analysis.code.variables.contains_key(key)).unwrap_or_else(|| key_in(&self.scopes[0]))
    }

    fn load(&mut self, key: String) -> Value {
        match self.analysis.code.variables.get(&key) {
            Some(known) => known.clone(),
            None => Some(self.graph().named(key)).into(),
        }
    }

    fn store(&mut self, key: String, value: &Value) {
        let node = self.graph().named(key.clone());
        self.graph().link(value.node, node);
        // What is written to a file through a variable reaches the file.
        if let Some(handle) = value.node.filter(|_| value.name() == OPEN_FOR_WRITING) {
            self.graph().link(Some(node), handle);
        }
        self.analysis.code.variables.insert(key, Value { node: Some(node), ..value.clone() });
    }
}

/// The number of each field in the node's grammar. Tree-sitter itself finds one by comparing all the names in turn.
fn fields_of(node: Node) -> &'static FxHashMap<&'static str, u16> {
    type Fields = (tree_sitter::Language, FxHashMap<&'static str, u16>);
    static GRAMMARS: LazyLock<Vec<Fields>> = LazyLock::new(|| {
        let with_fields = |grammar: tree_sitter::Language| {
            let name = |id| Some((&*grammar.field_name_for_id(id)?.to_owned().leak(), id));
            let fields = (1..=grammar.field_count() as u16).filter_map(name).collect();
            (grammar, fields)
        };
        let parsed = [Language::Python, Language::JavaScript, Language::TypeScript, Language::Shell];
        parsed.into_iter().filter_map(Language::grammar).map(with_fields).collect()
    });
    let language = node.language();
    &GRAMMARS.iter().find(|(grammar, _)| *grammar == *language).expect("only these grammars are parsed").1
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    // Making a cursor costs more than finding a few children one by one.
    match node.named_child_count() {
        count @ 0..=2 => (0..count as u32).filter_map(|index| node.named_child(index)).collect(),
        _ => node.named_children(&mut node.walk()).collect(),
    }
}
