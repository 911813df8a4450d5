//! The options of `ls`.

use std::env;

use file_status::Pattern;
use file_status::time::FULL_ISO;
use lexopt::prelude::*;
use program::Failure;

use crate::options::{invalid_value, optional_value, text, value};
use crate::size::Unit;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Layout {
    #[default]
    Lines,
    Long,
    ColumnsDown,
    ColumnsAcross,
    Commas,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    None,
    Name,
    Extension,
    Size,
    Time,
    Version,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Clock {
    #[default]
    Modified,
    Accessed,
    Changed,
}

/// Which of the names that start with a dot are listed.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Dotted {
    #[default]
    None,
    AlmostAll,
    All,
}

/// Which files get a mark after their name. Each choice includes those before it.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Marks {
    #[default]
    None,
    Folders,
    Kinds,
    Executables,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Quoting {
    #[default]
    Literal,
    Escape,
    C,
    Shell,
}

#[derive(Default)]
pub struct Options {
    pub paths: Vec<String>,
    pub layout: Layout,
    pub order: Option<Order>,
    pub is_reversed: bool,
    pub puts_folders_first: bool,
    pub clock: Clock,
    pub dotted: Dotted,
    pub marks: Marks,
    pub quoting: Quoting,
    pub hides_controls: bool,
    pub lists_folders_as_files: bool,
    pub is_recursive: bool,
    pub follows_operands: bool,
    pub follows_all: bool,
    pub shows_inode: bool,
    pub shows_allocated: bool,
    pub hides_user: bool,
    pub hides_group: bool,
    pub has_numeric_owner: bool,
    pub ends_with_nul: bool,
    pub unit: Option<Unit>,
    pub ignored: Vec<Pattern>,
    /// Patterns that `-a` and `-A` override.
    pub hidden: Vec<Pattern>,
    pub width: usize,
    pub tab_size: usize,
    /// The formats of an old time and of a recent one.
    pub time_formats: [String; 2],
}

impl Options {
    pub fn parse(parser: &mut lexopt::Parser) -> Result<Self, Failure> {
        let width = env::var("COLUMNS").ok().and_then(|width| width.parse().ok()).unwrap_or(80);
        let mut it = Self { width, tab_size: 8, unit: Unit::from_environment("LS_BLOCK_SIZE"), ..Self::default() };
        let mut time_style = env::var("TIME_STYLE").unwrap_or_else(|_| "locale".to_owned());
        let pattern = |text: String| Pattern::new(text, false).skipping_hidden();
        while let Some(argument) = parser.next()? {
            match argument {
                Short('a') | Long("all") => it.dotted = Dotted::All,
                Short('A') | Long("almost-all") => it.dotted = Dotted::AlmostAll,
                Short('B') | Long("ignore-backups") => it.ignored.push(Pattern::new("*~", false)),
                Short('I') | Long("ignore") => it.ignored.push(pattern(value(parser)?)),
                Long("hide") => it.hidden.push(pattern(value(parser)?)),
                Short('d') | Long("directory") => it.lists_folders_as_files = true,
                Short('R') | Long("recursive") => it.is_recursive = true,
                Short('H') | Long("dereference-command-line") => it.follows_operands = true,
                Short('L') | Long("dereference") => (it.follows_operands, it.follows_all) = (true, true),

                Short('1') if it.layout == Layout::Long => {}
                Short('1') => it.layout = Layout::Lines,
                Short('l') => it.layout = Layout::Long,
                Short('C') => it.layout = Layout::ColumnsDown,
                Short('x') => it.layout = Layout::ColumnsAcross,
                Short('m') => it.layout = Layout::Commas,
                Long("format") => it.layout = choose("--format", &value(parser)?, LAYOUTS)?,
                Long("zero") => it.ends_with_nul = true,
                Short('w') | Long("width") => it.width = parser.value()?.parse()?,
                Short('T') | Long("tabsize") => it.tab_size = parser.value()?.parse()?,

                Short('g') => (it.layout, it.hides_user) = (Layout::Long, true),
                Short('o') => (it.layout, it.hides_group) = (Layout::Long, true),
                Short('n') | Long("numeric-uid-gid") => (it.layout, it.has_numeric_owner) = (Layout::Long, true),
                Short('G') | Long("no-group") => it.hides_group = true,
                Short('i') | Long("inode") => it.shows_inode = true,
                Short('s') | Long("size") => it.shows_allocated = true,
                Short('h') | Long("human-readable") => it.unit = Some(Unit::Human(1024)),
                Long("si") => it.unit = Some(Unit::Human(1000)),
                Long("block-size") => it.unit = Some(Unit::parse(&value(parser)?)?),
                // It names the default unit, and the other options override it.
                Short('k') | Long("kibibytes") => {}
                Long("full-time") => (it.layout, time_style) = (Layout::Long, "full-iso".to_owned()),
                Long("time-style") => time_style = value(parser)?,
                Short('c') => it.clock = Clock::Changed,
                Short('u') => it.clock = Clock::Accessed,
                Long("time") => it.clock = choose("--time", &value(parser)?, CLOCKS)?,

                Short('f') => {
                    (it.dotted, it.order, it.shows_allocated) = (Dotted::All, Some(Order::None), false);
                    it.layout = if it.layout == Layout::Long { Layout::Lines } else { it.layout };
                }
                Short('U') => it.order = Some(Order::None),
                Short('S') => it.order = Some(Order::Size),
                Short('t') => it.order = Some(Order::Time),
                Short('v') => it.order = Some(Order::Version),
                Short('X') => it.order = Some(Order::Extension),
                Long("sort") => it.order = Some(choose("--sort", &value(parser)?, ORDERS)?),
                Short('r') | Long("reverse") => it.is_reversed = true,
                Long("group-directories-first") => it.puts_folders_first = true,

                Short('p') => it.marks = Marks::Folders,
                Long("file-type") => it.marks = Marks::Kinds,
                Short('F') => it.marks = Marks::Executables,
                Long("classify") => {
                    it.marks = if is_always(parser, "--classify")? { Marks::Executables } else { it.marks }
                }
                Long("indicator-style") => it.marks = choose("--indicator-style", &value(parser)?, MARKS)?,
                Short('N') | Long("literal") => it.quoting = Quoting::Literal,
                Short('b') | Long("escape") => it.quoting = Quoting::Escape,
                Short('Q') | Long("quote-name") => it.quoting = Quoting::C,
                Long("quoting-style") => it.quoting = choose("--quoting-style", &value(parser)?, QUOTINGS)?,
                Short('q') | Long("hide-control-chars") => it.hides_controls = true,
                Long("show-control-chars") => it.hides_controls = false,
                Long("color") => {
                    if is_always(parser, "--color")? && has_colours() {
                        return Err(Failure::unavailable("--color=always"));
                    }
                }
                Value(path) => it.paths.push(text(path)?),
                _ => return Err(argument.unexpected().into()),
            }
        }
        if it.layout == Layout::Long {
            it.time_formats = time_formats(&time_style)?.map(str::to_owned);
        } else if it.clock != Clock::Modified {
            it.order.get_or_insert(Order::Time);
        }
        Ok(it)
    }
}

const LAYOUTS: &[(&str, Layout)] = &[
    ("long verbose", Layout::Long),
    ("single-column", Layout::Lines),
    ("vertical", Layout::ColumnsDown),
    ("across horizontal", Layout::ColumnsAcross),
    ("commas", Layout::Commas),
];
const CLOCKS: &[(&str, Clock)] = &[("atime access use", Clock::Accessed), ("ctime status", Clock::Changed)];
const ORDERS: &[(&str, Order)] = &[
    ("none", Order::None),
    ("size", Order::Size),
    ("time", Order::Time),
    ("version", Order::Version),
    ("extension", Order::Extension),
];
const MARKS: &[(&str, Marks)] =
    &[("none", Marks::None), ("slash", Marks::Folders), ("file-type", Marks::Kinds), ("classify", Marks::Executables)];
const QUOTINGS: &[(&str, Quoting)] = &[
    ("literal", Quoting::Literal),
    ("escape", Quoting::Escape),
    ("c", Quoting::C),
    ("shell-escape-always", Quoting::Shell),
];

/// Finds a value among choices, each of which has one or more names.
fn choose<T: Copy>(option: &str, value: &str, choices: &[(&str, T)]) -> Result<T, Failure> {
    let chosen = choices.iter().find(|(names, _)| names.split(' ').any(|name| name == value));
    chosen.map(|&(_, choice)| choice).ok_or_else(|| invalid_value(option, value))
}

/// Reads `always`, `never` or `auto`, which means never because a script's output is no terminal.
fn is_always(parser: &mut lexopt::Parser, option: &str) -> Result<bool, Failure> {
    let choices = [("always yes force", true), ("never no none auto tty if-tty", false)];
    optional_value(parser)?.map_or(Ok(true), |when| choose(option, &when, &choices))
}

/// GNU's `ls` prints no colours, even if told to, unless a variable says that they can be shown.
fn has_colours() -> bool {
    ["LS_COLORS", "COLORTERM", "TERM"].iter().any(|name| env::var(name).is_ok_and(|it| !it.is_empty() && it != "dumb"))
}

fn time_formats(style: &str) -> Result<[&str; 2], Failure> {
    Ok(match (style.strip_prefix("posix-").unwrap_or(style), style.strip_prefix('+')) {
        (_, Some(formats)) => formats.split_once('\n').unwrap_or((formats, formats)).into(),
        ("full-iso", _) => [FULL_ISO; 2],
        ("long-iso", _) => ["%Y-%m-%d %H:%M"; 2],
        ("iso", _) => ["%Y-%m-%d ", "%m-%d %H:%M"],
        ("locale", _) => ["%b %e  %Y", "%b %e %H:%M"],
        _ => return Err(invalid_value("--time-style", style)),
    })
}
