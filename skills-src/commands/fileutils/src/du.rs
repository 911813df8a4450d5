//! `du`. uutils' crate needs threads.

use std::collections::HashSet;
use std::io::Read;

use file_status::name::join;
use file_status::time::{self, Timestamp};
use file_status::{Console, Kind, Pattern, Status, cannot, root};
use lexopt::prelude::*;
use program::Failure;
use uucore::parser::parse_size::parse_size_u64;

use crate::options::{invalid_value, text, value};
use crate::size::Unit;

#[derive(Clone, Copy, Default, PartialEq)]
enum Measure {
    #[default]
    Allocated,
    Apparent,
    Inodes,
}

#[derive(Default)]
struct Options {
    measure: Measure,
    unit: Option<Unit>,
    lists_files: bool,
    is_summary: bool,
    shows_total: bool,
    shows_time: bool,
    leaves_out_subfolders: bool,
    follows_operands: bool,
    follows_all: bool,
    counts_each_link: bool,
    ends_with_nul: bool,
    max_depth: Option<usize>,
    /// The least size that is shown, or, if it is negative, the greatest.
    threshold: i128,
    excluded: Vec<Pattern>,
    paths: Vec<String>,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    amount: u64,
    latest: Timestamp,
}

impl Usage {
    fn add(&mut self, other: Self) {
        *self = Self { amount: self.amount + other.amount, latest: self.latest.max(other.latest) };
    }
}

pub fn run(parser: &mut lexopt::Parser, console: &mut Console) -> Result<(), Failure> {
    let options = Options::parse(parser)?;
    let (mut total, mut counted) = (Usage::default(), HashSet::new());
    for path in &options.paths {
        total.add(options.visit(path, 0, &mut counted, console)?.map(|(usage, _)| usage).unwrap_or_default());
    }
    if options.shows_total {
        options.show(total, "total", console);
    }
    Ok(())
}

impl Options {
    fn parse(parser: &mut lexopt::Parser) -> Result<Self, Failure> {
        let mut options = Self { unit: Unit::from_environment("DU_BLOCK_SIZE"), ..Self::default() };
        let mut has_list = false;
        while let Some(argument) = parser.next()? {
            match argument {
                Short('0') | Long("null") => options.ends_with_nul = true,
                Short('a') | Long("all") => options.lists_files = true,
                Short('c') | Long("total") => options.shows_total = true,
                Short('s') | Long("summarize") => options.is_summary = true,
                Short('S') | Long("separate-dirs") => options.leaves_out_subfolders = true,
                Short('l') | Long("count-links") => options.counts_each_link = true,
                Long("time") => options.shows_time = true,
                Long("apparent-size") => options.measure = Measure::Apparent,
                Long("inodes") => options.measure = Measure::Inodes,
                Short('b') | Long("bytes") => (options.measure, options.unit) = (Measure::Apparent, Some(Unit::BYTES)),
                Short('B') | Long("block-size") => options.unit = Some(Unit::parse(&value(parser)?)?),
                Short('h') | Long("human-readable") => options.unit = Some(Unit::Human(1024)),
                Long("si") => options.unit = Some(Unit::Human(1000)),
                Short('k') => options.unit = Some(Unit::KIBIBYTES),
                Short('m') => options.unit = Some(Unit::Blocks(1 << 20, String::new())),
                Short('D' | 'H') | Long("dereference-args") => options.follow(true, false),
                Short('L') | Long("dereference") => options.follow(true, true),
                Short('P') | Long("no-dereference") => options.follow(false, false),
                Short('d') | Long("max-depth") => options.max_depth = Some(parser.value()?.parse()?),
                Short('t') | Long("threshold") => {
                    let given = value(parser)?;
                    let (sign, size) = given.strip_prefix('-').map_or((1, given.as_str()), |size| (-1, size));
                    let size = parse_size_u64(size).map_err(|_| invalid_value("--threshold", &given))?;
                    options.threshold = sign * i128::from(size);
                }
                Long("exclude") => options.excluded.push(Pattern::new(parser.value()?.into_encoded_bytes(), false)),
                Short('X') | Long("exclude-from") => {
                    options.excluded.extend(read(&value(parser)?)?.lines().map(|line| Pattern::new(line, false)))
                }
                Long("files0-from") => {
                    options.paths.extend(read(&value(parser)?)?.split_terminator('\0').map(str::to_owned));
                    has_list = true;
                }
                Value(path) => options.paths.push(text(path)?),
                _ => return Err(argument.unexpected().into()),
            }
        }
        if options.is_summary && (options.lists_files || *options.max_depth.get_or_insert(0) != 0) {
            return Err(Failure::new(1, "summarizing conflicts with --all and --max-depth"));
        }
        if options.paths.is_empty() && !has_list {
            options.paths.push(".".to_owned());
        }
        Ok(options)
    }

    fn follow(&mut self, operands: bool, all: bool) {
        (self.follows_operands, self.follows_all) = (operands, all);
    }

    /// Shows the usage of `path` and of what is in it, and returns it unless it is left out or was counted before.
    fn visit(
        &self,
        path: &str,
        depth: usize,
        counted: &mut HashSet<u64>,
        console: &mut Console,
    ) -> Result<Option<(Usage, Kind)>, Failure> {
        let tails = || std::iter::once(path).chain(path.match_indices('/').map(|(place, _)| &path[place + 1..]));
        if self.excluded.iter().any(|pattern| tails().any(|tail| pattern.matches(tail))) {
            return Ok(None);
        }
        let follows = self.follows_all || (self.follows_operands && depth == 0);
        let Some(status) = console.check(root::status(path, follows).map_err(cannot("access", path))) else {
            return Ok(None);
        };
        let may_recur = self.follows_all || self.paths.len() > 1 || (status.kind != Kind::Folder && status.links > 1);
        if may_recur && !self.counts_each_link && !counted.insert(root::inode(path, follows)?) {
            return Ok(None);
        }
        let mut own = Usage { amount: self.amount(&status), latest: status.modified };
        let mut below = Usage::default();
        if status.kind == Kind::Folder {
            let entries = console.check(root::list(path).map_err(cannot("read directory", path)));
            for (name, _) in entries.into_iter().flatten() {
                match self.visit(&join(path, &name), depth + 1, counted, console)? {
                    Some((usage, Kind::Folder)) if self.leaves_out_subfolders => below.add(usage),
                    Some((usage, _)) => own.add(usage),
                    None => {}
                }
            }
        }
        let is_listed = depth == 0 || self.lists_files || status.kind == Kind::Folder;
        let amount = i128::from(own.amount);
        let is_in_range = if self.threshold < 0 { amount <= -self.threshold } else { amount >= self.threshold };
        if is_listed && is_in_range && self.max_depth.is_none_or(|most| depth <= most) {
            self.show(own, path, console);
        }
        own.add(below);
        Ok(Some((own, status.kind)))
    }

    fn amount(&self, status: &Status) -> u64 {
        match self.measure {
            Measure::Allocated => status.allocated(),
            Measure::Apparent => status.size,
            Measure::Inodes => 1,
        }
    }

    fn show(&self, usage: Usage, name: &str, console: &mut Console) {
        let amount = match (&self.unit, self.measure) {
            (Some(Unit::Blocks(..)) | None, Measure::Inodes) => usage.amount.to_string(),
            (Some(unit), _) => unit.show(usage.amount),
            (None, _) => Unit::KIBIBYTES.show(usage.amount),
        };
        let time = if self.shows_time { time::format(usage.latest, "%Y-%m-%d %H:%M\t") } else { String::new() };
        write!(console, "{amount}\t{time}{name}{}", if self.ends_with_nul { '\0' } else { '\n' });
    }
}

fn read(path: &str) -> Result<String, Failure> {
    let mut content = String::new();
    match path {
        "-" => std::io::stdin().read_to_string(&mut content).map(|_| content),
        _ => std::fs::read_to_string(path),
    }
    .map_err(cannot("read", path))
}
