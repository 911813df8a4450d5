//! What each script needs from outside the skill: modules and programs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::bytes::Regex;
use skillcell_format::{Language, Package, text};
use tree_sitter::{Node, Parser};

use crate::analysis::{is_test, stem};
use crate::code;
use crate::lexicon::compile;

/// A larger file is a bundle, which carries its own dependencies.
const MAX_PARSED_BYTES: usize = 1 << 20;

/// The program in a call that starts one.
static STARTED: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r#"(?:\bsubprocess\.\w+|\bos\.(?:system|popen)|(?:^|[^.\w])(?:exec|spawn|execFile)(?:Sync)?)\(\s*\[?\s*f?["'`]([a-z][\w.+-]*)["'` ]"#,
    )
});
/// What WebAssembly has no means for, though the module can be imported: sockets and forks.
static USES_SYSTEM: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"\bsocket\.(?:socket|create_connection|create_server)\(|\b(?:Threading)?(?:HTTP|TCP)Server\(|\.createServer\(|\bos\.fork\(|\basyncio\.(?:start_server|open_connection)\(",
    )
});
/// How many of a loose script's own modules are read.
const MAX_FOLLOWED: usize = 200;
static RUNS_ITSELF: LazyLock<Regex> =
    LazyLock::new(|| compile(r"\A#!|__main__|require\.main|import\.meta\.main|process\.argv"));

/// One script's needs, with those of the skill's other files that it imports.
#[derive(Clone, Debug)]
pub struct Needs {
    /// Its path in the package.
    pub path: String,
    /// Its language.
    pub language: Language,
    /// False if it is only imported by others.
    pub is_entry: bool,
    /// Each module, and whether it is imported at the start and with no condition.
    pub imports: BTreeMap<String, bool>,
    /// The programs that it starts.
    pub programs: BTreeSet<String>,
    /// Whether it opens sockets or forks, which only a native interpreter can.
    pub uses_system: bool,
}

impl Needs {
    /// The needs of a script that is in no package. `read` gives the text of a file by its path from the script's folder.
    pub fn of_text(language: Language, text: &str, read: impl Fn(&str) -> Option<String>) -> Self {
        let (imports, programs) = Default::default();
        let mut needs = Self { path: String::new(), language, is_entry: true, imports, programs, uses_system: false };
        let (mut pending, mut seen) = (vec![(String::new(), text.to_owned(), true)], BTreeSet::new());
        while let Some((path, text, is_required)) = pending.pop() {
            let own = Own::read(&path, language, &text);
            let folder = &path[..path.rfind('/').map_or(0, |end| end + 1)];
            needs.programs.extend(own.programs.into_iter().filter(|name| !own.functions.contains(name)));
            needs.uses_system |= own.uses_system;
            for (name, at_start) in own.imports {
                let is_relative = name.starts_with(['.', '/']);
                let (top, files): (_, Vec<_>) = match language {
                    Language::Python => {
                        let file = name.trim_start_matches('.').replace('.', "/");
                        let places = [folder, ""]
                            .into_iter()
                            .flat_map(|it| [".py", "/__init__.py"].map(|end| format!("{it}{file}{end}")));
                        (name.split('.').next().unwrap_or_default(), places.collect())
                    }
                    _ => {
                        let endings = ["", ".js", ".ts", "/index.js"].into_iter().filter(|_| is_relative);
                        (package_name(&name), endings.map(|ending| format!("{folder}{name}{ending}")).collect())
                    }
                };
                match files.into_iter().find_map(|file| Some((read(&file)?, file))) {
                    Some((text, file)) => {
                        seen.insert(top.to_owned());
                        if seen.len() < MAX_FOLLOWED && seen.insert(file.clone()) {
                            pending.push((file, text, is_required && at_start));
                        }
                    }
                    None if is_relative => {}
                    None => *needs.imports.entry(top.to_owned()).or_default() |= is_required && at_start,
                }
            }
        }
        // `from own import name` also lists `own.name`, which is no file.
        needs.imports.retain(|name, _| language != Language::Python || !seen.contains(name));
        needs
    }
}

/// The needs of each script in a package, its tests and vendored packages aside.
pub fn needs(package: &Package) -> Vec<Needs> {
    let mut own: Vec<Own> = Vec::new();
    for (path, bytes) in
        package.files().filter(|(path, _)| !is_test(path) && !path.split('/').any(|name| name == "node_modules"))
    {
        own.extend(
            Language::of_script(path, bytes).map(|language| Own::read(path, language, &text::decode_lossy(bytes))),
        );
    }
    let mut by_name: BTreeMap<(Language, &str), Vec<usize>> = BTreeMap::new();
    for (index, script) in own.iter().enumerate() {
        // A Python package is imported by its folder's name, and a JavaScript one by its index.
        let folders = script
            .path
            .rsplit('/')
            .skip(1)
            .filter(|_| script.language == Language::Python || stem(script.path) == "index");
        by_name.entry((script.language, stem(script.path))).or_default().push(index);
        folders.for_each(|folder| {
            by_name
                .entry((script.language, folder))
                .or_default()
                .extend(matches!(stem(script.path), "__init__" | "index").then_some(index))
        });
    }
    let functions: BTreeSet<_> = own.iter().flat_map(|script| &script.functions).collect();
    let vendored: BTreeSet<_> =
        package.files().filter_map(|(path, _)| Some(package_name(path.rsplit_once("node_modules/")?.1))).collect();

    let mut imported = BTreeSet::new();
    let mut all = Vec::new();
    for (start, script) in own.iter().enumerate() {
        let mut needs = Needs {
            path: script.path.to_owned(),
            language: script.language,
            is_entry: script.runs_itself,
            imports: BTreeMap::new(),
            programs: BTreeSet::new(),
            uses_system: false,
        };
        let (mut pending, mut seen) = (vec![(start, true)], BTreeSet::new());
        while let Some((index, is_required)) = pending.pop() {
            if !seen.insert((index, is_required)) {
                continue;
            }
            needs.uses_system |= own[index].uses_system;
            needs.programs.extend(own[index].programs.iter().filter(|name| !functions.contains(name)).cloned());
            for (name, at_start) in &own[index].imports {
                let sibling = |name| by_name.get(&(script.language, name));
                let (top, names): (_, Vec<_>) = match script.language {
                    Language::Python => (
                        name.split('.').next().filter(|&top| !top.is_empty() && sibling(top).is_none()),
                        name.split('.').collect(),
                    ),
                    _ => ((!name.starts_with(['.', '/'])).then(|| package_name(name)), vec![stem(name)]),
                };
                match top {
                    Some(top) if vendored.contains(top) => {}
                    Some(top) => *needs.imports.entry(top.to_owned()).or_default() |= is_required && *at_start,
                    None => pending.extend(
                        names.into_iter().filter_map(sibling).flatten().map(|&next| (next, is_required && *at_start)),
                    ),
                }
            }
        }
        imported.extend(seen.into_iter().map(|(index, _)| index).filter(|&index| index != start));
        all.push(needs);
    }
    for (index, needs) in all.iter_mut().enumerate() {
        needs.is_entry |= !imported.contains(&index) && stem(&needs.path) != "__init__";
    }
    all
}

/// `a` of `a/b` and of `node:a`, and `@a/b` of `@a/b/c`.
fn package_name(specifier: &str) -> &str {
    // These built-in modules keep their prefix, since without it they name packages.
    let specifier = specifier.strip_prefix("node:").filter(|it| !matches!(*it, "sea" | "sqlite")).unwrap_or(specifier);
    specifier
        .match_indices('/')
        .nth(usize::from(specifier.starts_with('@')))
        .map_or(specifier, |(end, _)| &specifier[..end])
}

/// The programs that Python or JavaScript starts by name. Those of a shell script are found by parsing it.
pub(crate) fn started_in(language: Language, text: &str) -> BTreeSet<String> {
    let calls = (language != Language::Shell).then(|| STARTED.captures_iter(text.as_bytes()));
    calls.into_iter().flatten().map(|found| String::from_utf8_lossy(&found[1]).into_owned()).collect()
}

/// What one file says itself.
struct Own<'a> {
    path: &'a str,
    language: Language,
    runs_itself: bool,
    uses_system: bool,
    imports: Vec<(String, bool)>,
    programs: Vec<String>,
    functions: Vec<String>,
}

impl<'a> Own<'a> {
    fn read(path: &'a str, language: Language, text: &str) -> Self {
        let mut own = Self {
            path,
            language,
            runs_itself: RUNS_ITSELF.is_match(text.as_bytes()),
            uses_system: language != Language::Shell && USES_SYSTEM.is_match(text.as_bytes()),
            imports: Vec::new(),
            programs: Vec::from_iter(started_in(language, text)),
            functions: Vec::new(),
        };
        let grammar = match language {
            Language::Python => code::Language::Python,
            Language::Shell => code::Language::Shell,
            Language::JavaScript if path.ends_with("ts") => code::Language::TypeScript,
            Language::JavaScript => code::Language::JavaScript,
        };
        let Some(tree) = (text.len() <= MAX_PARSED_BYTES).then(|| grammar.parse(&mut Parser::new(), text)).flatten()
        else {
            return own;
        };
        let mut pending = vec![(tree.root_node(), true)];
        while let Some((node, at_start)) = pending.pop() {
            own.note(node, text, at_start);
            let is_conditional = matches!(node.kind(), "block" | "statement_block" | "arrow_function" | "lambda");
            pending.extend(node.named_children(&mut node.walk()).map(|child| (child, at_start && !is_conditional)));
        }
        own
    }

    fn note(&mut self, node: Node, text: &str, at_start: bool) {
        let source = |node: Node| text.get(node.byte_range()).unwrap_or_default().trim_matches(['"', '\'']).to_owned();
        let field = |name| node.child_by_field_name(name).map(source);
        let names = || {
            node.children_by_field_name("name", &mut node.walk())
                .map(|name| source(name.child_by_field_name("name").unwrap_or(name)))
                .collect::<Vec<_>>()
        };
        let modules = match (self.language, node.kind()) {
            (Language::Python, "import_statement") => names(),
            (Language::Python, "import_from_statement") => names()
                .iter()
                .map(|name| format!("{}.{name}", field("module_name").unwrap_or_default()))
                .chain(field("module_name"))
                .collect(),
            (Language::JavaScript, "import_statement" | "export_statement")
                if node.child(1).is_none_or(|word| word.kind() != "type") =>
            {
                Vec::from_iter(field("source"))
            }
            (Language::JavaScript, "call_expression")
                if node.child(0).is_some_and(|callee| {
                    callee.byte_range().len() < 8 && matches!(&*source(callee), "require" | "import")
                }) =>
            {
                let first = node.child_by_field_name("arguments").and_then(|arguments| arguments.named_child(0));
                Vec::from_iter(first.filter(|first| first.kind() == "string").map(source))
            }
            (Language::Shell, "function_definition") => return self.functions.extend(field("name")),
            (Language::Shell, "command_name") if node.named_child(0).is_some_and(|name| name.kind() == "word") => {
                return self.programs.extend(
                    Some(source(node))
                        .filter(|name| name.starts_with(|c: char| c.is_ascii_lowercase()) && !name.contains('/')),
                );
            }
            _ => return,
        };
        self.imports.extend(modules.into_iter().map(|module| (module, at_start)));
    }
}
