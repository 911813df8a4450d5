//! `cp`.

use file_status::name::{join, parent, quote};
use file_status::{Console, Kind, Status, cannot, root};
use lexopt::prelude::*;
use lexopt::{Arg, Parser};
use program::{Failure, modes};

use super::content;
use super::placement::{Placement, Source, existing, restore};
use crate::create;
use crate::options::{invalid_value, optional_value, value};

/// Which links are copied as what they lead to.
#[derive(Clone, Copy, PartialEq)]
enum Follow {
    Never,
    Operands,
    Always,
}

#[derive(Default)]
pub struct Copier {
    placement: Placement,
    follow: Option<Follow>,
    is_recursive: bool,
    is_forced: bool,
    removes_first: bool,
    /// `None` gives a new file the original's mode less the umask, and `Some(false)` the mode of any new file.
    preserves_mode: Option<bool>,
    preserves_times: bool,
    /// The inodes of the folders being read and written, through which a copy could go on without end.
    open_folders: Vec<u64>,
}

pub fn run(parser: &mut Parser, console: &mut Console) -> Result<(), Failure> {
    let mut copier = Copier::default();
    copier.placement = Placement::parse(parser, |placement, option, parser| {
        Ok(placement.take_overwrite_option(option) || copier.take_option(placement, option, parser)?)
    })?;
    for (from, mut to) in copier.placement.pairs()? {
        // `cp --force --backup FILE FILE` is the documented way to make a backup of a file.
        if let Some(backup) = copier.placement.backup.take_if(|_| copier.is_forced && from == to) {
            to = backup.name_for(&to)?;
        }
        let copied = copier.copy_operand(&from, &to, console);
        console.check(copied);
    }
    Ok(())
}

impl Copier {
    /// Copies as `cp -a` does.
    pub fn archiving() -> Self {
        Self { is_recursive: true, preserves_mode: Some(true), preserves_times: true, ..Self::default() }
    }

    fn take_option(&mut self, placement: &mut Placement, option: &Arg, parser: &mut Parser) -> Result<bool, Failure> {
        match option {
            Short('a') | Long("archive") => {
                (self.is_recursive, self.follow) = (true, Some(Follow::Never));
                self.preserve("all", true)?;
            }
            Short('r' | 'R') | Long("recursive") => self.is_recursive = true,
            Short('f') | Long("force") => self.is_forced = true,
            Long("remove-destination") => self.removes_first = true,
            Long("parents") => placement.keeps_parents = true,
            Short('d' | 'P') | Long("no-dereference") => self.follow = Some(Follow::Never),
            Short('H') => self.follow = Some(Follow::Operands),
            Short('L') | Long("dereference") => self.follow = Some(Follow::Always),
            Short('p') => self.preserve("all", true)?,
            Long("preserve") => self.preserve(optional_value(parser)?.as_deref().unwrap_or("all"), true)?,
            Long("no-preserve") => self.preserve(&value(parser)?, false)?,
            // These two values allow a plain copy.
            Long(name @ ("reflink" | "sparse")) => match optional_value(parser)?.as_deref().unwrap_or("always") {
                "auto" | "never" => {}
                other => return Err(invalid_value(&format!("--{name}"), other)),
            },
            Short('l' | 's') | Long("link" | "symbolic-link") => return Err(Failure::unavailable("making a link")),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn preserve(&mut self, attributes: &str, is_preserved: bool) -> Result<(), Failure> {
        for attribute in attributes.split(',') {
            match attribute {
                "all" => (self.preserves_mode, self.preserves_times) = (Some(is_preserved), is_preserved),
                "mode" => self.preserves_mode = Some(is_preserved),
                "timestamps" => self.preserves_times = is_preserved,
                // As for any user but root, a copy belongs to whoever makes it.
                "ownership" => {}
                "links" | "xattr" | "context" if !is_preserved => {}
                other => return Err(invalid_value("--preserve", other)),
            }
        }
        Ok(())
    }

    fn copy_operand(&mut self, from: &str, to: &str, console: &mut Console) -> Result<(), Failure> {
        let mut parents = Vec::new();
        if self.placement.keeps_parents {
            root::status(from, false).map_err(cannot("stat", from))?;
            let pairs = std::iter::successors(Some((from, to)), |&(from, to)| parent(from).zip(parent(to)));
            parents = pairs.skip(1).filter(|(from, _)| *from != "/").collect();
        }
        let mut made = Vec::new();
        for &(path, to) in parents.iter().rev() {
            let source = Source { path, status: root::status(path, true).map_err(cannot("stat", path))? };
            let is_new = existing(to, true)?.is_none();
            if is_new {
                self.make_folder(source, to)?;
            }
            if is_new && self.placement.is_verbose {
                writeln!(console, "{path} -> {to}");
            }
            made.push((source, to, is_new));
        }
        self.copy(from, to, console)?;
        made.into_iter().try_for_each(|(source, to, is_new)| self.finish_folder(source, to, is_new))
    }

    /// Copies one file or folder. A failure within a folder is reported to the console, and the rest is still copied.
    pub fn copy(&mut self, from: &str, to: &str, console: &mut Console) -> Result<(), Failure> {
        let is_operand = self.open_folders.is_empty();
        let follow = self.follow.unwrap_or(if self.is_recursive { Follow::Never } else { Follow::Always });
        let follows = follow == Follow::Always || (follow == Follow::Operands && is_operand);
        let source = Source { path: from, status: root::status(from, follows).map_err(cannot("stat", from))? };
        let is_folder = source.status.kind == Kind::Folder;
        if is_folder && !self.is_recursive {
            return Err(Failure::new(1, format_args!("-r not specified; omitting directory {}", quote(from))));
        }
        let writes_through_link = !is_folder && !self.removes_first && self.placement.backup.is_none();
        let present = existing(to, writes_through_link)?;
        if let Some(present) = present
            && !self.placement.may_replace(source, (to, present), false, console)?
        {
            return Ok(());
        }
        if is_folder {
            return self.copy_folder(source, to, present.is_none(), console);
        }
        if writes_through_link && present.is_some_and(|present| present.kind == Kind::Link) {
            return Err(Failure::new(1, format_args!("not writing through dangling symlink {}", quote(to))));
        }
        self.copy_file(source, to, present, console)?;
        if is_operand && present.is_none_or(|present| present.kind != Kind::Device) {
            self.placement.written.insert(to.to_owned());
        }
        Ok(())
    }

    fn copy_file(
        &self,
        source: Source,
        to: &str,
        present: Option<Status>,
        console: &mut Console,
    ) -> Result<(), Failure> {
        let (input, mode) = (content::open(source)?, self.mode_of_copy(source)?);
        let backup = if present.is_some() { self.placement.back_up(to, source.path)? } else { None };
        let mut is_new = present.is_none() || backup.is_some();
        if !is_new && self.removes_first {
            self.remove(to, console)?;
            is_new = true;
        }
        self.placement.announce("", (source.path, to), backup.as_deref(), console);
        console.flush();
        let mut output = content::create(to, is_new.then_some(mode));
        if output.is_err() && !is_new && self.is_forced {
            self.remove(to, console)?;
            (output, is_new) = (content::create(to, Some(mode)), true);
        }
        let output = output.inspect_err(|_| restore(backup.as_deref(), to, console))?;
        if !is_new && present.is_some_and(|present| present.kind == Kind::Device) {
            return content::transfer(input, output, to);
        }
        // The mode is set first, so that private content is never in a file that others may read.
        let set = if !is_new && self.preserves_mode == Some(true) { content::ensure_mode(to, mode) } else { Ok(()) };
        content::transfer(input, output, to)?;
        if self.preserves_times {
            content::copy_times(source.status, to)?;
        }
        set
    }

    fn remove(&self, path: &str, console: &mut Console) -> Result<(), Failure> {
        root::remove_file(path).map_err(cannot("remove", path))?;
        if self.placement.is_verbose {
            writeln!(console, "removed {}", quote(path));
        }
        Ok(())
    }

    fn copy_folder(&mut self, source: Source, to: &str, is_new: bool, console: &mut Console) -> Result<(), Failure> {
        let from = source.path;
        let inode = root::inode(from, true)?;
        if self.open_folders.contains(&inode) {
            return Err(Failure::new(1, format_args!("cannot copy a directory, {}, into itself", quote(from))));
        }
        if is_new {
            self.make_folder(source, to)?;
            self.placement.announce("", (from, to), None, console);
        }
        let entries = root::list(from).map_err(cannot("read directory", from))?;
        let depth = self.open_folders.len();
        self.open_folders.extend([inode, root::inode(to, true)?]);
        for (name, _) in entries {
            let copied = self.copy(&join(from, &name), &join(to, &name), console);
            console.check(copied);
        }
        self.open_folders.truncate(depth);
        self.finish_folder(source, to, is_new)
    }

    /// The owner must be able to fill the folder, whatever its mode will be.
    fn make_folder(&self, source: Source, to: &str) -> Result<(), Failure> {
        create::folder(to, self.mode_of_copy(source)? | 0o700).map_err(cannot("create directory", to))
    }

    fn finish_folder(&self, source: Source, to: &str, is_new: bool) -> Result<(), Failure> {
        if self.preserves_times {
            content::copy_times(source.status, to)?;
        }
        let mode = self.mode_of_copy(source)?;
        let is_pending = if is_new { mode & 0o700 != 0o700 } else { self.preserves_mode == Some(true) };
        if is_pending { content::ensure_mode(to, mode) } else { Ok(()) }
    }

    fn mode_of_copy(&self, source: Source) -> Result<u32, Failure> {
        Ok(match self.preserves_mode {
            Some(true) => content::mode_of(source)?,
            Some(false) if source.status.kind == Kind::Folder => 0o777 & !modes::umask(),
            Some(false) => 0o666 & !modes::umask(),
            None => content::mode_of(source)? & 0o777 & !modes::umask(),
        })
    }
}
