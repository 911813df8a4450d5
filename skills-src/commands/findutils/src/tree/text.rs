//! Draws the tree as text.

use file_status::mode::letters;
use file_status::time::{self, Timestamp};
use file_status::{Kind, OWNER, Status, cannot};
use program::{Failure, modes};

use super::options::{Options, Order};
use super::{Node, Totals};

/// What stands before a node, before the last node of a folder, and under a node that is not the last.
const UNICODE_LINES: [&str; 3] = ["├── ", "└── ", "│\u{a0}\u{a0} "];
const ASCII_LINES: [&str; 3] = ["|-- ", "`-- ", "|   "];

pub(super) fn render(options: &Options, roots: &[Node], totals: &Totals) -> Result<String, Failure> {
    let mut output = String::new();
    roots.iter().try_for_each(|root| draw(options, root, "", &mut output))?;
    if options.hides_report {
        return Ok(output);
    }
    output.push('\n');
    if options.sums_sizes {
        output += &format!(
            "{}{} used in ",
            size(options, totals.size),
            if options.size_base.is_some() { "" } else { " bytes" }
        );
    }
    output += &format!("{} {}", totals.folders, if totals.folders == 1 { "directory" } else { "directories" });
    if !options.lists_only_folders {
        output += &format!(", {} {}", totals.files, if totals.files == 1 { "file" } else { "files" });
    }
    Ok(output + "\n")
}

fn draw(options: &Options, node: &Node, indent: &str, output: &mut String) -> Result<(), Failure> {
    let details = details(options, node)?;
    if !details.is_empty() {
        *output += &format!("[{}]  ", details.join(" "));
    }
    *output += &spell(options, node.label(options));
    output.extend(node.target.iter().map(|target| format!(" -> {}", spell(options, target))));
    if options.shows_marks && node.leads_to_folder {
        *output += if options.lists_only_folders { "" } else { "/" };
    } else if options.shows_marks && modes::get(&node.path).is_ok_and(|mode| mode & 0o111 != 0) {
        output.push('*');
    }
    output.extend(node.note.iter().map(|note| format!("  [{note}]")));
    output.push('\n');
    let [middle, last, bar] = if options.is_ascii { ASCII_LINES } else { UNICODE_LINES };
    for (place, child) in node.children.iter().enumerate() {
        let (branch, under) = if place + 1 == node.children.len() { (last, "    ") } else { (middle, bar) };
        if !options.is_flat {
            output.extend([indent, branch]);
        }
        draw(options, child, &[indent, under].concat(), output)?;
    }
    Ok(())
}

fn details(options: &Options, node: &Node) -> Result<Vec<String>, Failure> {
    let mut details = Vec::new();
    let is_missing = node.kind == Kind::Folder && node.note.is_some() && node.status.is_none();
    if options.shows_mode && !is_missing {
        details.push(letters(node.kind, node.kind.mode_at(&node.path).map_err(cannot("access", &node.path))?));
    }
    details
        .extend([options.shows_user, options.shows_group].iter().filter(|shows| **shows).map(|_| format!("{OWNER:8}")));
    details.extend(node.status.filter(|_| options.shows_size).map(|status| size(options, status.size).split_off(1)));
    if let Some(time) = node.status.filter(|_| options.shows_time).map(|status| time_of(options, status)) {
        let usual = if time::is_recent(time, Timestamp::now()) { "%b %e %H:%M" } else { "%b %e  %Y" };
        details.push(time::format(time, options.time_format.as_deref().unwrap_or(usual)));
    }
    Ok(details)
}

pub fn time_of(options: &Options, status: Status) -> Timestamp {
    if options.order == Order::Changed { status.changed } else { status.modified }
}

/// A size in a field of fixed width, after a space.
fn size(options: &Options, bytes: u64) -> String {
    let Some(base) = options.size_base else { return format!(" {bytes:11}") };
    let Some(power @ 1..) = bytes.checked_ilog(base) else { return format!(" {bytes:4}") };
    let letter = char::from(if base == 1000 { b"kMGTPE" } else { b"KMGTPE" }[power as usize - 1]);
    let scaled = (bytes / base.pow(power - 1)) as f32 / base as f32;
    if scaled >= 10.0 { format!(" {scaled:3.0}{letter}") } else { format!(" {scaled:3.1}{letter}") }
}

fn spell(options: &Options, name: &str) -> String {
    let quote = if options.has_quotes { "\"" } else { "" };
    let mut spelled = String::from(quote);
    for letter in name.chars() {
        match letter {
            _ if options.is_literal || !letter.is_control() => spelled.push(letter),
            _ if options.hides_controls => spelled.push('?'),
            _ => spelled += &format!("\\{:03o}", u32::from(letter)),
        }
    }
    spelled + quote
}
