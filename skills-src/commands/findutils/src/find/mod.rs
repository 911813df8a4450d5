//! `find`: walks the folders, and evaluates the expression on each file.

mod action;
mod entry;
mod execute;
mod expression;
mod format;
mod parse;
mod regex;
mod test;
mod test_syntax;

use file_status::name::{join, quote};
use file_status::{Console, Kind, cannot, root};
use program::{Arguments, Failure};

use action::Context;
use entry::Entry;
use expression::Expression;

/// Which links are taken for what they lead to.
#[derive(Clone, Copy, Default, PartialEq)]
enum Follow {
    #[default]
    Never,
    Starts,
    Always,
}

/// The options that hold for the whole search, wherever they stand in the expression.
#[derive(Default)]
struct Settings {
    follow: Follow,
    min_depth: usize,
    max_depth: Option<usize>,
    /// Whether a folder comes after what is in it.
    is_depth_first: bool,
}

pub fn run(arguments: Arguments, console: &mut Console) -> Result<(), Failure> {
    let parse::Search { starts, settings, expression, files } = parse::parse(arguments)?;
    let context = Context { console, files, is_pruned: false, has_quit: false };
    let mut walk = Walk { settings, expression, context, ancestors: Vec::new() };
    for start in &starts {
        let follows = walk.settings.follow != Follow::Never;
        match root::status_or_link(start, follows) {
            _ if walk.context.has_quit => break,
            Ok(status) => walk.visit(&Entry::new(start, start.clone(), 0, status.kind, follows)),
            Err(error) => walk.context.console.fail(Failure::at(quote(start), &error).message),
        }
    }
    walk.expression.finish(walk.context.console);
    walk.context.files.iter_mut().try_for_each(|(_, file)| Ok(std::io::Write::flush(file)?))
}

struct Walk<'a> {
    settings: Settings,
    expression: Expression,
    context: Context<'a>,
    /// The inodes of the folders being searched, if links are followed and could lead back to one.
    ancestors: Vec<u64>,
}

impl Walk<'_> {
    fn visit(&mut self, entry: &Entry) {
        let may_loop = entry.kind == Kind::Folder && self.settings.follow == Follow::Always;
        let inode = may_loop.then(|| root::inode(&entry.path, true).ok()).flatten();
        if inode.is_some_and(|inode| self.ancestors.contains(&inode)) {
            return self.context.console.fail(format_args!("File system loop detected at {}", quote(&entry.path)));
        }
        self.context.is_pruned = false;
        if !self.settings.is_depth_first {
            self.evaluate(entry);
        }
        let is_above_limit = self.settings.max_depth.is_none_or(|most| entry.depth < most);
        if entry.kind == Kind::Folder && is_above_limit && !self.context.is_pruned && !self.context.has_quit {
            self.ancestors.extend(inode);
            self.descend(entry);
            self.ancestors.pop();
        }
        if self.settings.is_depth_first && !self.context.has_quit {
            self.evaluate(entry);
        }
    }

    fn descend(&mut self, folder: &Entry) {
        let follows = self.settings.follow == Follow::Always;
        let names = self.context.console.check(root::list(&folder.path).map_err(cannot("read", &folder.path)));
        for (name, mut kind) in names.into_iter().flatten() {
            let path = join(&folder.path, &name);
            if follows && kind == Kind::Link {
                let target = root::status_or_link(&path, true).map_err(cannot("follow", &path));
                let Some(target) = self.context.console.check(target) else { continue };
                kind = target.kind;
            }
            self.visit(&Entry::new(folder.start, path, folder.depth + 1, kind, follows));
            if self.context.has_quit {
                break;
            }
        }
    }

    fn evaluate(&mut self, entry: &Entry) {
        if entry.depth >= self.settings.min_depth {
            self.expression.evaluate(entry, &mut self.context);
        }
    }
}
