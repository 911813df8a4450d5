//! zip's command line, and the names that it gives to members.

use std::io;

use lexopt::prelude::*;
use program::{Arguments, Failure};

use super::BAD_ARGUMENTS;
use crate::pattern;
use crate::walk::Found;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Action {
    #[default]
    Add,
    Update,
    Freshen,
    Synchronise,
    Delete,
}

#[derive(Default)]
pub struct Options {
    pub archive: String,
    pub names: Vec<String>,
    pub action: Action,
    pub level: i64,
    pub recurses: bool,
    pub is_quiet: bool,
    pub junks_paths: bool,
    pub omits_extra_fields: bool,
    pub stores_links: bool,
    pub moves: bool,
    pub tests: bool,
    omits_folders: bool,
    excluded: Vec<String>,
    included: Vec<String>,
}

impl Options {
    pub fn parse(arguments: Arguments) -> Result<Self, Failure> {
        let (mut options, mut parser) = (Self { level: 6, ..Self::default() }, lexopt::Parser::from_args(arguments));
        let mut listed = String::new();
        // Some of zip's options have two letters, and must not be read as two options.
        let words = parser.raw_args()?.as_slice().to_vec();
        let has_pair = |word: &&str| {
            !word.starts_with("--") && word.starts_with('-') && ["DF", "TT"].iter().any(|pair| word.contains(pair))
        };
        let is_display = |word: &&str| word.len() == 3 && word.starts_with("-d") && word.ends_with(['d', 'g', 'u']);
        if let Some(word) =
            words.iter().filter_map(|word| word.to_str()).find(|word| has_pair(word) || is_display(word))
        {
            return Err(lexopt::Error::UnexpectedOption(word.to_owned()).into());
        }
        while let Some(argument) = parser.next()? {
            match argument {
                Short('r') | Long("recurse-paths") => options.recurses = true,
                Short('q') | Long("quiet") => options.is_quiet = true,
                Short('j') | Long("junk-paths") => options.junks_paths = true,
                Short('X') | Long("no-extra") => options.omits_extra_fields = true,
                Short('D') | Long("no-dir-entries") => options.omits_folders = true,
                Short('y') | Long("symlinks") => options.stores_links = true,
                Short('m') | Long("move") => options.moves = true,
                Short('T') | Long("test") => options.tests = true,
                Short('g') | Long("grow") => options.action = Action::Add,
                Short('u') | Long("update") => options.action = Action::Update,
                Short('f') | Long("freshen") => options.action = Action::Freshen,
                Short('d') | Long("delete") => options.action = Action::Delete,
                Long("filesync") => options.action = Action::Synchronise,
                Short('F') => match parser.next()? {
                    Some(Short('S')) => options.action = Action::Synchronise,
                    _ => return Err(Short('F').unexpected().into()),
                },
                Short(digit @ '0'..='9') => options.level = digit as i64 - '0' as i64,
                Short('x') | Long("exclude") => options.excluded.extend(patterns(&mut parser)?),
                Short('i') | Long("include") => options.included.extend(patterns(&mut parser)?),
                Short('@') | Long("names-stdin") => listed = io::read_to_string(io::stdin())?,
                Value(name) => options.names.push(name.string()?),
                _ => return Err(argument.unexpected().into()),
            }
        }
        if options.names.is_empty() {
            return Err(Failure::new(BAD_ARGUMENTS, "the name of an archive is needed"));
        }
        options.archive = options.names.remove(0);
        if options.archive != "-" && !options.archive.rsplit('/').next().unwrap_or_default().contains('.') {
            options.archive.push_str(".zip");
        }
        options.names.extend(listed.lines().filter(|line| !line.is_empty()).map(String::from));
        if options.names.iter().any(|name| name == "-") {
            return Err(Failure::unavailable("adding standard input"));
        } else if options.names.is_empty() && matches!(options.action, Action::Update | Action::Freshen) {
            return Err(Failure::unavailable("-u or -f without the names of files"));
        }
        Ok(options)
    }

    pub fn admits(&self, name: &str) -> bool {
        let is_in = |patterns: &[String]| patterns.iter().any(|pattern| pattern::matches(pattern, name));
        !is_in(&self.excluded) && (self.included.is_empty() || is_in(&self.included))
    }

    /// Whether this name is excluded, and so is any name that begins with it.
    pub fn excludes_all_below(&self, name: &str) -> bool {
        self.excluded.iter().any(|pattern| {
            pattern.ends_with('*') && !pattern.ends_with("\\*") && pattern::matches(pattern, relative(name))
        })
    }

    /// The name under which a file goes into the archive, if it does.
    pub fn member_name(&self, found: &Found) -> Option<String> {
        let name = relative(&found.name).trim_end_matches('/');
        if found.metadata.is_dir() {
            let is_kept = !name.is_empty() && !self.junks_paths && !self.omits_folders;
            return Some(format!("{name}/")).filter(|name| is_kept && self.admits(name));
        }
        let kept = if self.junks_paths { name.rsplit('/').next()? } else { name };
        self.admits(name).then(|| kept.to_owned())
    }
}

/// A path without its leading `/` and `./`.
pub fn relative(path: &str) -> &str {
    let path = path.trim_start_matches('/').trim_start_matches("./");
    if path == "." { "" } else { path }
}

/// Reads the words up to the next option. A word `@FILE` stands for the lines of that file.
fn patterns(parser: &mut lexopt::Parser) -> Result<Vec<String>, Failure> {
    let words = match parser.optional_value() {
        Some(attached) => vec![attached],
        None => parser.values()?.take_while(|word| word != "@").collect(),
    };
    let mut patterns = Vec::new();
    for word in words {
        let word = word.string()?;
        let lines = match word.strip_prefix('@') {
            Some(file) => std::fs::read_to_string(file).map_err(|error| Failure::at(file, &error))?,
            None => word,
        };
        patterns.extend(lines.lines().map(|line| relative(line).to_owned()));
    }
    Ok(patterns)
}
