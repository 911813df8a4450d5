//! The options of `tree`.

use lexopt::prelude::*;
use program::{Arguments, Failure};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Order {
    None,
    #[default]
    Name,
    Version,
    Size,
    Modified,
    Changed,
}

#[derive(Default)]
pub struct Options {
    pub paths: Vec<String>,
    pub lists_hidden: bool,
    pub lists_only_folders: bool,
    pub max_depth: Option<usize>,
    /// A folder with more entries than this is not opened.
    pub max_entries: Option<usize>,
    pub included: Vec<String>,
    pub excluded: Vec<String>,
    pub ignores_case: bool,
    pub prunes: bool,
    pub order: Order,
    pub is_reversed: bool,
    /// Whether folders come before files or after them, if they are kept apart.
    pub folders_come_first: Option<bool>,
    pub shows_paths: bool,
    pub shows_mode: bool,
    pub shows_user: bool,
    pub shows_group: bool,
    pub shows_size: bool,
    pub shows_time: bool,
    pub shows_marks: bool,
    pub sums_sizes: bool,
    /// The base of the units in which sizes are shown, if not in bytes.
    pub size_base: Option<u64>,
    pub time_format: Option<String>,
    pub has_quotes: bool,
    pub is_literal: bool,
    pub hides_controls: bool,
    pub is_flat: bool,
    pub is_ascii: bool,
    pub is_json: bool,
    pub hides_report: bool,
    pub output: Option<String>,
}

impl Options {
    pub fn parse(arguments: Arguments) -> Result<Self, Failure> {
        let mut it = Self { is_ascii: !posix_regex::is_utf8_locale(), ..Self::default() };
        let mut parser = lexopt::Parser::from_args(arguments);
        // An option's value is always the next word, so that `-Ld 2` is two options.
        let mut pending = Vec::new();
        loop {
            if let Some(mut words) = parser.try_raw_args() {
                for letter in pending.drain(..) {
                    let missing = || Failure::new(1, format_args!("missing argument to -{letter}"));
                    it.take_value(letter, words.next().ok_or_else(missing)?.string()?)?;
                }
            }
            let Some(argument) = parser.next()? else { break };
            match argument {
                Short(letter @ ('L' | 'P' | 'I' | 'o')) => pending.push(letter),
                Short('a') => it.lists_hidden = true,
                Short('d') => it.lists_only_folders = true,
                Long("filelimit") => it.max_entries = Some(parser.value()?.parse()?).filter(|&most| most != 0),
                Long("ignore-case") => it.ignores_case = true,
                Long("prune") => it.prunes = true,
                Short('U') => it.order = Order::None,
                Short('v') => it.order = Order::Version,
                Short('t') => it.order = Order::Modified,
                Short('c') => it.order = Order::Changed,
                Long("sort") => {
                    it.order = match parser.value()?.string()?.as_str() {
                        "name" => Order::Name,
                        "version" => Order::Version,
                        "size" => Order::Size,
                        "mtime" => Order::Modified,
                        "ctime" => Order::Changed,
                        other => return Err(Failure::new(1, format_args!("the sort type '{other}' is not valid"))),
                    }
                }
                Short('r') => it.is_reversed = true,
                Long("dirsfirst") => it.folders_come_first = Some(true),
                Long("filesfirst") => it.folders_come_first = Some(false),
                Short('f') => it.shows_paths = true,
                Short('p') => it.shows_mode = true,
                Short('u') => it.shows_user = true,
                Short('g') => it.shows_group = true,
                Short('s') => it.shows_size = true,
                Short('h') => (it.shows_size, it.size_base) = (true, it.size_base.or(Some(1024))),
                Long("si") => (it.shows_size, it.size_base) = (true, Some(1000)),
                Long("du") => (it.shows_size, it.sums_sizes) = (true, true),
                Short('D') => it.shows_time = true,
                Long("timefmt") => (it.shows_time, it.time_format) = (true, Some(parser.value()?.string()?)),
                Short('F') => it.shows_marks = true,
                Short('Q') => it.has_quotes = true,
                Short('N') => it.is_literal = true,
                Short('q') => it.hides_controls = true,
                Short('i') => it.is_flat = true,
                Short('J') => it.is_json = true,
                Long("noreport") => it.hides_report = true,
                Long("charset") => {
                    it.is_ascii = match parser.value()?.string()?.to_lowercase().as_str() {
                        "utf-8" | "utf8" => false,
                        "ascii" | "us-ascii" | "unicode" => true,
                        other => return Err(Failure::unavailable(format_args!("the character set '{other}'"))),
                    }
                }
                // There are no colours to turn off.
                Short('n') => {}
                Value(path) => it.paths.push(path.string()?),
                _ => return Err(argument.unexpected().into()),
            }
        }
        if it.is_json && (it.shows_mode || it.shows_user || it.shows_group || it.shows_time || it.size_base.is_some()) {
            return Err(Failure::unavailable("-J with -D, -g, -h, -p or -u"));
        }
        if it.paths.is_empty() {
            it.paths.push(".".to_owned());
        }
        Ok(it)
    }

    fn take_value(&mut self, letter: char, value: String) -> Result<(), Failure> {
        match letter {
            'L' => {
                let level = value.parse().ok().filter(|&level| level > 0);
                self.max_depth = Some(level.ok_or_else(|| Failure::new(1, "Invalid level, must be greater than 0."))?);
            }
            'P' => self.included.extend(value.split('|').map(str::to_owned)),
            'I' => self.excluded.extend(value.split('|').map(str::to_owned)),
            _ => self.output = Some(value),
        }
        Ok(())
    }
}
