//! `ls`: chooses the files to list, and their order.

mod columns;
mod options;
mod rows;

use std::cmp::Ordering;

use file_status::name::join;
use file_status::time::Timestamp;
use file_status::{Console, Kind, Status, cannot, root};
use program::Failure;
use uucore::version_cmp::version_cmp;

use options::{Clock, Dotted, Layout, Marks, Options, Order};

/// The exit code when an operand cannot be listed.
const SERIOUS_TROUBLE: u8 = 2;

struct ListedFile {
    name: String,
    path: String,
    kind: Kind,
    /// `None` if neither the order nor the layout needs it.
    status: Option<Status>,
}

pub fn run(parser: &mut lexopt::Parser, console: &mut Console) -> Result<(), Failure> {
    let mut options = Options::parse(parser)?;
    if options.paths.is_empty() {
        options.paths.push(".".to_owned());
    }
    let operands = options.paths.iter().filter_map(|path| console.check(options.operand(path)));
    let mut operands: Vec<_> = operands.collect();
    if console.code != 0 {
        console.code = SERIOUS_TROUBLE;
    }
    options.sort(&mut operands);
    let is_opened = |file: &ListedFile| file.kind == Kind::Folder && !options.lists_folders_as_files;
    let (folders, files): (Vec<_>, Vec<_>) = operands.into_iter().partition(is_opened);
    rows::print(&options, &files, &folders, console)?;
    let mut lister = Lister { options: &options, console, is_first: files.is_empty(), ancestors: Vec::new() };
    folders.iter().try_for_each(|folder| lister.list(&folder.path))
}

struct Lister<'a> {
    options: &'a Options,
    console: &'a mut Console,
    is_first: bool,
    /// The inodes of the folders being listed, to which a link could lead back.
    ancestors: Vec<u64>,
}

impl Lister<'_> {
    fn list(&mut self, path: &str) -> Result<(), Failure> {
        let options = self.options;
        let Some(mut entries) = self.console.check(root::list(path).map_err(cannot("open directory", path))) else {
            return Ok(());
        };
        let inode = (options.follows_all && options.is_recursive).then(|| root::inode(path, true)).transpose()?;
        if inode.is_some_and(|inode| self.ancestors.contains(&inode)) {
            self.console.warn(format_args!("{path}: not listing already-listed directory"));
            self.console.code = SERIOUS_TROUBLE;
            return Ok(());
        }
        if options.is_recursive || options.paths.len() > 1 {
            let gap = if std::mem::take(&mut self.is_first) { "" } else { "\n" };
            writeln!(self.console, "{gap}{}:", rows::spell(options, path));
        }
        entries.splice(..0, [".", ".."].map(|name| (name.to_owned(), Kind::Folder)));
        let entries = entries.into_iter().filter(|(name, _)| options.lists(name));
        let mut files: Vec<_> =
            entries.filter_map(|(name, kind)| options.entry(path, name, kind, self.console)).collect();
        options.sort(&mut files);
        if options.layout == Layout::Long || options.shows_allocated {
            let total = files.iter().filter_map(|file| file.status).map(|status| status.allocated()).sum();
            write!(self.console, "total {}{}", rows::allocated(options, total), rows::line_end(options));
        }
        rows::print(options, &files, &[], self.console)?;
        if options.is_recursive {
            self.ancestors.extend(inode);
            let mut folders =
                files.iter().filter(|file| file.kind == Kind::Folder && file.name != "." && file.name != "..");
            folders.try_for_each(|folder| self.list(&folder.path))?;
            self.ancestors.pop();
        }
        Ok(())
    }
}

impl Options {
    fn operand(&self, path: &str) -> Result<ListedFile, Failure> {
        let mut status = root::status(path, self.follows_operands).map_err(cannot("access", path))?;
        let shows_links =
            self.lists_folders_as_files || self.layout == Layout::Long || self.marks == Marks::Executables;
        if status.kind == Kind::Link && !shows_links {
            status = root::status(path, true).ok().filter(|target| target.kind == Kind::Folder).unwrap_or(status);
        }
        Ok(ListedFile { name: path.to_owned(), path: path.to_owned(), kind: status.kind, status: Some(status) })
    }

    fn entry(&self, folder: &str, name: String, kind: Kind, console: &mut Console) -> Option<ListedFile> {
        let path = join(folder, &name);
        let needs_status = self.layout == Layout::Long
            || self.shows_allocated
            || matches!(self.order, Some(Order::Size | Order::Time))
            || (self.follows_all && kind == Kind::Link && (self.is_recursive || self.marks != Marks::None));
        let status = match needs_status.then(|| root::status(&path, self.follows_all)).transpose() {
            Ok(status) => status,
            Err(error) => {
                console.fail(cannot("access", &path)(error).message);
                // A link that leads nowhere is still listed, as itself.
                Some(root::status(&path, false).ok()?)
            }
        };
        Some(ListedFile { name, path, kind: status.map_or(kind, |status| status.kind), status })
    }

    fn lists(&self, name: &str) -> bool {
        let is_hidden = match self.dotted {
            Dotted::None => name.starts_with('.') || self.hidden.iter().any(|pattern| pattern.matches(name)),
            Dotted::AlmostAll => name == "." || name == "..",
            Dotted::All => false,
        };
        !is_hidden && !self.ignored.iter().any(|pattern| pattern.matches(name))
    }

    fn time_of(&self, status: Status) -> Timestamp {
        match self.clock {
            Clock::Modified => status.modified,
            Clock::Accessed => status.accessed,
            Clock::Changed => status.changed,
        }
    }

    fn sort(&self, files: &mut [ListedFile]) {
        let order = self.order.unwrap_or(Order::Name);
        if order == Order::None {
            return;
        }
        let size = |file: &ListedFile| file.status.map(|status| status.size);
        let time = |file: &ListedFile| file.status.map(|status| self.time_of(status));
        files.sort_by(|first, second| {
            let by_key = match order {
                Order::None | Order::Name => Ordering::Equal,
                Order::Extension => extension(&first.name).cmp(extension(&second.name)),
                Order::Size => size(second).cmp(&size(first)),
                Order::Time => time(second).cmp(&time(first)),
                Order::Version => version_cmp(first.name.as_bytes(), second.name.as_bytes()),
            };
            by_key.then_with(|| first.name.cmp(&second.name))
        });
        if self.is_reversed {
            files.reverse();
        }
        if self.puts_folders_first {
            let leads_to_folder = |file: &ListedFile| file.kind == Kind::Link && root::is_folder(&file.path);
            files.sort_by_cached_key(|file| file.kind != Kind::Folder && !leads_to_folder(file));
        }
    }
}

fn extension(name: &str) -> &str {
    name.rfind('.').map_or("", |dot| &name[dot..])
}
