//! What a skill's instructions tell an agent to install, import and run.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use regex::{Match, Regex};
use skillcell_format::{Language, Package, text};

use crate::analysis::is_test;
use crate::installed::{Installed, MOST_LINE_BYTES, installed_in};
use crate::needs::started_in;
use crate::{InstallLine, Needs, PROGRAMS, Registry};

pub(crate) fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// A program whose line may only bring a package.
static INSTALLER: LazyLock<Regex> =
    LazyLock::new(|| compile(r"(?-u)\b(?:python[0-9.]*|pip[3x]?|uv|p?npm|npx|yarn|bun)\b"));
/// Code that leaves a file behind.
static WRITES: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r#"(?-u)\.(?:save\w*|to_(?:csv|excel|json|parquet|html)|write_?\w*|export\w*|screenshot|build)\(|open\([!-(*-~ ]*["'][wa]b?["']| (?:-o|--out\w*(?:-\w+)?|--convert-to|>>?)[ =]"?[\w$]|\b(?:mkdir|touch|cp|mv) |\bgit (?:add|commit|checkout|switch|worktree|merge|rebase|stash|clone|init|pull|fetch|branch|tag)\b|\b(?:p?npm|yarn) (?:install|add|create|init|run build)\b"#,
    )
});
/// A description that promises files.
static PRODUCES: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?i-u)\b(?:creat|generat|edit|modif|convert|build|export|produc|writ|sav|render|mak|plot|draw)\w*\b[ -\-/-~]{0,80}\b(?:files?|documents?|reports?|images?|charts?|plots?|figures?|diagrams?|slides?|presentations?|spreadsheets?|workbooks?|videos?|gifs?|pdfs?|pngs?|csvs?|html|artifacts?|projects?|servers?)\b",
    )
});

/// What `SKILL.md` asks for, with the documents beside it that it names.
#[derive(Debug, Default)]
pub struct Mentions {
    /// The packages on install lines, as they are written, in the order of the text.
    pub packages: Vec<(Registry, String)>,
    /// The packages on the install lines of any file. Such a line can tell which package an import means.
    pub named_anywhere: BTreeSet<(Registry, String)>,
    /// The modules that its code blocks import.
    pub imports: BTreeSet<(Language, String)>,
    /// The commands that its code blocks start, and the well-known programs that its text names as code.
    pub commands: BTreeSet<String>,
    /// Whether following it leaves files behind.
    pub produces_files: bool,
    /// Whether it names a `requirements.txt`.
    pub names_requirements: bool,
    /// Whether the skill has a `package.json` at its top, which a bare `npm install` is then about.
    has_manifest: bool,
    /// Whether only what a proposal of permissions needs is read. That leaves out `named_anywhere` and most `imports`.
    is_brief: bool,
}

impl Mentions {
    /// Reads a package's instructions.
    pub fn of(package: &Package) -> Self {
        Self::read(package, false)
    }

    /// Reads as much as a scan needs, which spares parsing most code blocks a second time.
    pub(crate) fn for_proposal(package: &Package) -> Self {
        Self::read(package, true)
    }

    fn read(package: &Package, is_brief: bool) -> Self {
        let mut own = Self { is_brief, ..Self::default() };
        let instructions = package.files().find(|(path, _)| path.eq_ignore_ascii_case("SKILL.md"));
        let instructions = instructions.map(|(_, bytes)| text::decode_lossy(bytes)).unwrap_or_default();
        let lower = instructions.to_lowercase();
        own.produces_files = PRODUCES.is_match(lower.split("\n---").next().unwrap_or_default());
        (own.names_requirements, own.has_manifest) =
            (lower.contains("requirements.txt"), package.file("package.json").is_some());
        own.read_document(&instructions);
        for (path, bytes) in package.files().filter(|(path, _)| !is_test(path) && !path.contains("node_modules/")) {
            let (name, is_script) = (path.to_lowercase(), Language::of_script(path, bytes).is_some());
            if !is_script && !name.ends_with(".md") {
                continue;
            }
            let content = text::decode_lossy(bytes);
            if !is_script && !name.contains('/') && !matches!(&*name, "skill.md" | "readme.md") && lower.contains(&name)
            {
                own.read_document(&content);
            }
            if !is_brief {
                own.named_anywhere.extend(installed_in(&content).map(Installed::into_package));
            }
            // A script that installs a tool for the whole machine then counts on that tool.
            if Language::of_script(path, bytes) == Some(Language::Shell) {
                let tools = installed_in(&content).filter(|it| it.is_command && it.is_global);
                own.packages.extend(tools.filter(|it| it.starts_line).map(Installed::into_package));
            }
        }
        own
    }

    /// Whether the instructions have the agent run more than the everyday commands.
    pub(crate) fn run_code(&self) -> bool {
        !self.packages.is_empty()
            || self.imports.iter().any(|(language, _)| *language == Language::Python)
            || self.commands.iter().any(|name| PROGRAMS.is_known(name))
    }

    fn read_document(&mut self, text: &str) {
        let mut block: Option<(String, String)> = None;
        for event in Parser::new(text) {
            match (event, &mut block) {
                (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(tag))), _) => {
                    block = Some((tag.to_lowercase(), String::new()))
                }
                (Event::Text(code), Some((_, all))) => all.push_str(&code),
                (Event::End(TagEnd::CodeBlock), _) => {
                    block.take().into_iter().for_each(|(tag, code)| self.read_block(&tag, &code))
                }
                (Event::Code(code), _) => {
                    self.note_packages(&code);
                    // One word alone may be anything, such as `make` or `convert`, unless it is no English word.
                    let (first, has_arguments) =
                        code.split_once(' ').map_or((&*code, false), |(first, _)| (first, true));
                    let is_word = [
                        "convert", "dot", "go", "identify", "make", "node", "cargo", "java", "ruby", "perl", "php",
                        "yarn", "npm", "pnpm",
                    ]
                    .contains(&first);
                    let is_known = PROGRAMS.is_known(first) && (has_arguments || !is_word);
                    self.note_commands(&code, is_known.then(|| first.to_owned()));
                }
                _ => {}
            }
        }
    }

    fn read_block(&mut self, tag: &str, code: &str) {
        let language = match tag.split([' ', ',', '{']).next().unwrap_or_default() {
            "python" | "py" | "python3" => Language::Python,
            "javascript" | "js" | "mjs" | "typescript" | "ts" => Language::JavaScript,
            "bash" | "sh" | "shell" | "zsh" | "console" | "" => Language::Shell,
            _ => return,
        };
        self.note_packages(code);
        self.produces_files |= WRITES.is_match(code);
        if self.is_brief && !self.must_parse(language, code) {
            return self.note_commands(code, started_in(language, code));
        }
        let needs = Needs::of_text(language, &code.replace("\n$ ", "\n"), |_| None);
        self.imports.extend(needs.imports.into_keys().map(|module| (language, module)));
        self.note_commands(code, needs.programs);
    }

    /// Whether parsing a block could change a proposal, which asks if Python imports anything, and which of the
    /// well-known programs are started.
    fn must_parse(&self, language: Language, code: &str) -> bool {
        match language {
            Language::Python => code.contains("import") && self.imports.iter().all(|(own, _)| *own != language),
            Language::JavaScript => false,
            Language::Shell => code
                .split(|c: char| !c.is_ascii_alphanumeric() && !"_.+-".contains(c))
                .any(|word| PROGRAMS.is_known(word) && !self.commands.contains(word)),
        }
    }

    /// `npm install -g docx` asks for the package, and not for npm.
    fn note_commands(&mut self, code: &str, commands: impl IntoIterator<Item = String>) {
        let is_use = |found: &Match| {
            let line = &code[found.start()..code.floor_char_boundary(found.start() + MOST_LINE_BYTES)];
            let words: Vec<_> = line.lines().next().unwrap_or_default().split_whitespace().collect();
            // The sandbox's own npx starts its own JavaScript.
            let program = words.iter().skip(1).find(|word| !word.starts_with('-')).filter(|_| found.as_str() == "npx");
            program.is_none_or(|program| Language::of_program(program) != Language::JavaScript)
                && InstallLine::parse(&words)
                    .is_none_or(|it| !it.is_global && it.packages.is_empty() && !self.has_manifest)
        };
        let used: LazyCell<BTreeSet<_>, _> =
            LazyCell::new(|| INSTALLER.find_iter(code).filter(is_use).map(|found| found.as_str()).collect());
        let is_installer = |name: &str| INSTALLER.find(name).is_some_and(|found| found.len() == name.len());
        let commands: Vec<_> =
            commands.into_iter().filter(|name| !is_installer(name) || used.contains(&**name)).collect();
        self.commands.extend(commands);
    }

    fn note_packages(&mut self, code: &str) {
        self.packages.extend(installed_in(code).filter(|it| it.is_command).map(Installed::into_package));
    }
}
