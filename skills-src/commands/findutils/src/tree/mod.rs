//! `tree`: reads the folders into nodes.

mod json;
mod options;
mod text;

use std::cmp::Ordering;
use std::ffi::{CString, c_char, c_int};

use file_status::name::join;
use file_status::{Console, Kind, Pattern, Status, cannot, root};
use program::{Arguments, Failure};

use options::{Options, Order};

/// The exit code when a folder cannot be opened.
const UNREADABLE: u8 = 2;

struct Node {
    name: String,
    path: String,
    kind: Kind,
    /// Whether it is a folder, or a link to one.
    leads_to_folder: bool,
    target: Option<String>,
    /// `None` if the options do not need it. With `--du`, a folder's size includes what is listed in it.
    status: Option<Status>,
    children: Vec<Node>,
    /// Why it was not opened.
    note: Option<String>,
}

/// What the last line reports.
#[derive(Default)]
struct Totals {
    folders: usize,
    files: usize,
    size: u64,
}

pub fn run(arguments: Arguments, console: &mut Console) -> Result<(), Failure> {
    let options = Options::parse(arguments)?;
    let compile =
        |patterns: &[String]| patterns.iter().map(|it| Pattern::new(it.as_str(), options.ignores_case)).collect();
    let reader =
        Reader { options: &options, included: compile(&options.included), excluded: compile(&options.excluded) };
    let (mut roots, mut totals) = (Vec::new(), Totals::default());
    for path in &options.paths {
        let status = root::status(path, true).ok();
        let kind = status.map_or(Kind::Folder, |status| status.kind);
        let name = if options.shows_paths && path != "/" { path.trim_end_matches('/') } else { path };
        let mut root = Node { status, ..Node::new(name.to_owned(), name.to_owned(), kind) };
        reader.open(&mut root, 1, console);
        totals.folders += usize::from(!root.children.is_empty());
        totals.files += usize::from(kind != Kind::Folder);
        totals.size += root.size();
        totals.count(&root.children);
        roots.push(root);
    }
    let output = if options.is_json {
        json::render(&options, &roots, &totals)
    } else {
        text::render(&options, &roots, &totals)?
    };
    match &options.output {
        Some(path) => std::fs::write(path, output).map_err(cannot("write", path))?,
        None => console.write(output),
    }
    Ok(())
}

impl Node {
    fn new(name: String, path: String, kind: Kind) -> Self {
        let leads_to_folder = kind == Kind::Folder || (kind == Kind::Link && root::is_folder(&path));
        let target = (kind == Kind::Link).then(|| root::read_link(&path).ok()).flatten();
        Self { name, path, kind, leads_to_folder, target, status: None, children: Vec::new(), note: None }
    }

    fn size(&self) -> u64 {
        self.status.map_or(0, |status| status.size)
    }

    fn label(&self, options: &Options) -> &str {
        if options.shows_paths { &self.path } else { &self.name }
    }
}

impl Totals {
    fn count(&mut self, nodes: &[Node]) {
        for node in nodes {
            *if node.leads_to_folder { &mut self.folders } else { &mut self.files } += 1;
            self.count(&node.children);
        }
    }
}

struct Reader<'a> {
    options: &'a Options,
    included: Vec<Pattern>,
    excluded: Vec<Pattern>,
}

impl Reader<'_> {
    /// Fills in a folder's children, which are at `depth`.
    fn open(&self, folder: &mut Node, depth: usize, console: &mut Console) {
        let options = self.options;
        let Ok(entries) = root::list(&folder.path) else {
            folder.note = Some("error opening dir".to_owned());
            // An operand that is a file is only listed.
            console.code = if folder.kind == Kind::Folder { UNREADABLE } else { console.code };
            return;
        };
        let visible = entries.into_iter().filter(|(name, _)| options.lists_hidden || !name.starts_with('.'));
        let mut nodes: Vec<_> =
            visible.map(|(name, kind)| Node::new(name.clone(), join(&folder.path, &name), kind)).collect();
        nodes.retain(|node| {
            let is_included = self.included.is_empty() || matches(&self.included, node);
            let is_wanted =
                node.kind == Kind::Folder || (is_included && (node.leads_to_folder || !options.lists_only_folders));
            is_wanted && !matches(&self.excluded, node)
        });
        if options.max_entries.is_some_and(|most| nodes.len() > most) {
            folder.note = Some(format!("{} entries exceeds filelimit, not opening dir", nodes.len()));
            return;
        }
        let is_sorted_by_status = matches!(options.order, Order::Size | Order::Modified | Order::Changed);
        for node in &mut nodes {
            if options.shows_size || options.shows_time || is_sorted_by_status {
                node.status = console.check(root::status(&node.path, false).map_err(cannot("access", &node.path)));
            }
            if node.kind == Kind::Folder && options.max_depth.is_none_or(|most| depth < most) {
                self.open(node, depth + 1, console);
            }
        }
        if options.prunes && !options.lists_only_folders {
            nodes.retain(|node| !node.leads_to_folder || !node.children.is_empty());
        }
        if options.order != Order::None {
            nodes.sort_by(|first, second| compare(options, first, second));
        }
        if let Some(status) = folder.status.as_mut().filter(|_| options.sums_sizes) {
            status.size += nodes.iter().map(Node::size).sum::<u64>();
        }
        folder.children = nodes;
    }
}

/// A pattern that ends in a slash matches only folders.
fn matches(patterns: &[Pattern], node: &Node) -> bool {
    let as_folder = node.leads_to_folder.then(|| format!("{}/", node.name));
    patterns.iter().any(|pattern| pattern.matches(&node.name) || as_folder.iter().any(|name| pattern.matches(name)))
}

fn compare(options: &Options, first: &Node, second: &Node) -> Ordering {
    let by_key = match options.order {
        Order::None | Order::Name => Ordering::Equal,
        Order::Version => compare_versions(&first.name, &second.name),
        Order::Size => second.size().cmp(&first.size()),
        Order::Modified | Order::Changed => {
            let second_of = |node: &Node| node.status.map(|status| text::time_of(options, status).as_second());
            second_of(first).cmp(&second_of(second))
        }
    };
    let ordering = by_key.then_with(|| first.name.cmp(&second.name));
    let comes_last = |node: &Node| options.folders_come_first.map(|are_first| are_first != node.leads_to_folder);
    comes_last(first).cmp(&comes_last(second)).then(if options.is_reversed { ordering.reverse() } else { ordering })
}

fn compare_versions(first: &str, second: &str) -> Ordering {
    unsafe extern "C" {
        fn strverscmp(first: *const c_char, second: *const c_char) -> c_int;
    }
    let [first, second] = [first, second].map(|name| CString::new(name).unwrap_or_default());
    // SAFETY: both names end in NUL and outlive the call.
    unsafe { strverscmp(first.as_ptr(), second.as_ptr()) }.cmp(&0)
}
