//! Writes the tree as JSON, with the line breaks that `tree -J` has.

use file_status::Kind;

use super::options::Options;
use super::{Node, Totals};

pub(super) fn render(options: &Options, roots: &[Node], totals: &Totals) -> String {
    let (end, top) = (line_start(options, 0), line_start(options, 1));
    let mut output = format!("[{}{end}", objects(options, roots, 1));
    if !options.hides_report {
        let size = if options.sums_sizes { format!(",\"size\":{}", totals.size) } else { String::new() };
        let files = if options.lists_only_folders { String::new() } else { format!(",\"files\":{}", totals.files) };
        output += &format!(",{top}{{\"type\":\"report\"{size},\"directories\":{}{files}}}", totals.folders);
    }
    output + &end + "]\n"
}

fn line_start(options: &Options, depth: usize) -> String {
    if options.is_flat { String::new() } else { format!("\n{}", "  ".repeat(depth)) }
}

fn objects(options: &Options, nodes: &[Node], depth: usize) -> String {
    let start = line_start(options, depth);
    let object = |node: &Node| {
        let kind = match node.kind {
            Kind::Folder => "directory",
            Kind::File => "file",
            Kind::Link => "link",
            Kind::Device => "char",
            Kind::Special => "unknown",
        };
        let mut object = format!("{start}{{\"type\":\"{kind}\",\"name\":{}", string(node.label(options)));
        object.extend(node.target.iter().map(|target| format!(",\"target\":{}", string(target))));
        object.extend(options.shows_size.then(|| format!(",\"size\":{}", node.size())));
        object.extend(node.note.iter().map(|note| format!(",\"contents\":[{{\"error\": {}}}]", string(note))));
        if !node.children.is_empty() {
            object += &format!(",\"contents\":[{}{start}]", objects(options, &node.children, depth + 1));
        }
        object + "}"
    };
    nodes.iter().map(object).collect::<Vec<_>>().join(",")
}

fn string(text: &str) -> String {
    let escaped = text.chars().map(|letter| match letter {
        '"' | '\\' => format!("\\{letter}"),
        ..' ' => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
