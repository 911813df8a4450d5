//! Lists the files that ripgrep searches. The `ignore` crate's own walker is not used, because it looks for rules in
//! every folder up to the root, and each look outside the workspace would print a denial.

use std::ffi::OsString;
use std::fs::{self, FileType};
use std::io;
use std::path::{Component, Path, PathBuf};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::overrides::{Override, OverrideBuilder};
use ignore::types::{Types, TypesBuilder};
use program::{Failure, reason};

use crate::{input, trouble};

/// The files of rules that a folder may have, the strongest first. The last two are Git's.
const RULE_FILES: [&str; 4] = [".rgignore", ".ignore", ".gitignore", ".git/info/exclude"];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Order {
    #[default]
    Path,
    Modified,
}

/// The options that choose files.
#[derive(Default)]
pub struct Selection {
    /// Each glob, with whether it ignores case.
    pub globs: Vec<(String, bool)>,
    pub globs_ignore_case: bool,
    /// Each file type, with whether it is wanted.
    pub types: Vec<(String, bool)>,
    pub type_definitions: Vec<String>,
    pub rule_files: Vec<PathBuf>,
    pub includes_hidden: bool,
    pub skips_git_rules: bool,
    pub skips_dot_rules: bool,
    pub skips_parent_rules: bool,
    pub needs_no_repository: bool,
    pub follows_links: bool,
    pub most_depth: Option<usize>,
    pub most_bytes: Option<u64>,
    pub order: Order,
    pub is_reversed: bool,
}

impl Selection {
    pub fn types(&self) -> Result<Types, ignore::Error> {
        let mut builder = TypesBuilder::new();
        builder.add_defaults();
        self.type_definitions.iter().try_for_each(|definition| builder.add_def(definition))?;
        for (name, is_wanted) in &self.types {
            if *is_wanted {
                builder.select(name)
            } else {
                builder.negate(name)
            };
        }
        builder.build()
    }

    fn overrides(&self, folder: &Path) -> Result<Override, ignore::Error> {
        let mut builder = OverrideBuilder::new(folder);
        for (glob, ignores_case) in &self.globs {
            builder.case_insensitive(*ignores_case || self.globs_ignore_case)?.add(glob)?;
        }
        builder.build()
    }
}

/// The rules of one folder, in the order of `RULE_FILES`.
struct FolderRules {
    rules: [Option<Gitignore>; 4],
    is_repository: bool,
}

pub struct Walk<'a> {
    selection: &'a Selection,
    working_folder: PathBuf,
    overrides: Override,
    types: Types,
    given_rules: Gitignore,
    /// The rules of the folder being listed and of those above it, the outermost first.
    folders: Vec<FolderRules>,
    pub files: Vec<PathBuf>,
    pub errors: Vec<String>,
}

impl<'a> Walk<'a> {
    pub fn new(selection: &'a Selection) -> Result<Self, Failure> {
        let working_folder = std::env::current_dir()?;
        let mut given_rules = GitignoreBuilder::new(&working_folder);
        if let Some(error) = selection.rule_files.iter().find_map(|path| given_rules.add(path)) {
            return Err(trouble(error));
        }
        Ok(Self {
            selection,
            overrides: selection.overrides(&working_folder).map_err(trouble)?,
            types: selection.types().map_err(trouble)?,
            given_rules: given_rules.build().map_err(trouble)?,
            working_folder,
            folders: Vec::new(),
            files: Vec::new(),
            errors: Vec::new(),
        })
    }

    /// Adds the files below a folder. The empty path is the working folder.
    pub fn add_folder(&mut self, folder: &Path) {
        let mut absolute = PathBuf::new();
        for part in self.working_folder.join(folder).components() {
            if part == Component::ParentDir { _ = absolute.pop() } else { absolute.push(part) }
        }
        // The host starts every instance in the workspace.
        let workspace = wasip2::cli::environment::initial_cwd().unwrap_or_default();
        let is_readable = |above: &&Path| above.starts_with(&workspace) || above.starts_with(&self.working_folder);
        let parents = absolute.ancestors().skip(1).take_while(is_readable);
        let parents = parents.filter(|_| !self.selection.skips_parent_rules);
        self.folders = parents.map(|above| self.rules(above, &list(above).unwrap_or_default())).collect();
        self.folders.reverse();
        self.enter(folder, &absolute, 1);
    }

    fn rules(&self, folder: &Path, entries: &[(OsString, FileType)]) -> FolderRules {
        let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        let rules = RULE_FILES.map(|file| {
            let is_skipped =
                if file.starts_with(".git") { self.selection.skips_git_rules } else { self.selection.skips_dot_rules };
            (!is_skipped && has(file.split('/').next()?)).then(|| Gitignore::new(folder.join(file)).0)
        });
        FolderRules { rules, is_repository: has(".git") }
    }

    fn enter(&mut self, folder: &Path, absolute: &Path, depth: usize) {
        if self.selection.most_depth.is_some_and(|most| depth > most) {
            return;
        }
        let mut entries = match list(if folder == "" { Path::new(".") } else { folder }) {
            Ok(entries) => entries,
            Err(error) => return self.errors.push(format!("{}: {}", folder.display(), reason(&error))),
        };
        entries.sort_by(|(one, _), (other, _)| one.cmp(other));
        self.folders.push(self.rules(absolute, &entries));
        for (name, kind) in entries {
            let path = folder.join(&name);
            if let Err(error) = self.visit(&path, &absolute.join(name), kind, depth) {
                self.errors.push(format!("{}: {}", path.display(), reason(&error)));
            }
        }
        self.folders.pop();
    }

    fn visit(&mut self, path: &Path, absolute: &Path, kind: FileType, depth: usize) -> io::Result<()> {
        let is_followed = kind.is_symlink() && self.selection.follows_links;
        let kind = if is_followed { fs::metadata(path)?.file_type() } else { kind };
        if !self.is_wanted(path, absolute, kind.is_dir()) {
            return Ok(());
        } else if kind.is_dir() && is_followed && input::is_loop(path, depth) {
            return Err(io::Error::other("File system loop found"));
        } else if kind.is_dir() {
            self.enter(path, absolute, depth + 1);
        } else if kind.is_file() {
            match self.selection.most_bytes {
                Some(most) if fs::metadata(path)?.len() > most => {}
                _ => self.files.push(path.to_owned()),
            }
        }
        Ok(())
    }

    /// A glob outranks the rules, which outrank the file types. Any of them can ask for a hidden file.
    fn is_wanted(&self, path: &Path, absolute: &Path, is_folder: bool) -> bool {
        let by_glob = self.overrides.matched(path, is_folder);
        if !by_glob.is_none() {
            return by_glob.is_whitelist();
        }
        let (by_rule, by_type) = (self.by_rule(absolute, is_folder), self.types.matched(path, is_folder));
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let is_asked_for = by_rule.is_whitelist() || by_type.is_whitelist();
        !by_rule.is_ignore() && !by_type.is_ignore() && (!is_hidden || self.selection.includes_hidden || is_asked_for)
    }

    /// Git's rules count only inside a repository, and only from its top down.
    fn by_rule(&self, absolute: &Path, is_folder: bool) -> Match<()> {
        let top = self.folders.iter().rposition(|folder| folder.is_repository);
        let git_start = if self.selection.needs_no_repository { 0 } else { top.unwrap_or(self.folders.len()) };
        let rules = RULE_FILES.iter().enumerate().flat_map(|(index, file)| {
            let folders = &self.folders[if file.starts_with(".git") { git_start } else { 0 }..];
            folders.iter().rev().filter_map(move |folder| folder.rules[index].as_ref())
        });
        let mut verdicts = rules.chain([&self.given_rules]).map(|rules| rules.matched(absolute, is_folder).map(drop));
        verdicts.find(|verdict| !verdict.is_none()).unwrap_or(Match::None)
    }
}

fn list(folder: &Path) -> io::Result<Vec<(OsString, FileType)>> {
    fs::read_dir(folder)?.map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?)))).collect()
}
