//! The text of the charts and SmartArt that a document or a slide shows. Each is in a part of its own.

use std::collections::BTreeMap;

use roxmltree::Node;
use skillcell_sdk::Result;

use super::table_row;
use crate::at;
use crate::package::Package;
use crate::xml::{self, children, find, name};

/// Those that `part` refers to.
pub fn read(package: &mut Package, part: &str) -> Result<String> {
    let mut text = String::new();
    for link in package.links(part)? {
        let read = match link.kind.as_str() {
            "chart" => chart,
            "diagramData" => diagram,
            _ => continue,
        };
        if package.has(&link.part) {
            text += &read(xml::parse(&package.read(&link.part)?).map_err(at(&link.part))?.root_element());
        }
    }
    Ok(text)
}

fn diagram(root: Node) -> String {
    let paragraphs = root.descendants().filter(|node| name(*node) == "p").map(|node| joined(node, "t"));
    format!("[diagram]: {}\n", paragraphs.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("; "))
}

/// Its title, and a row for each series below one for their categories.
fn chart(root: Node) -> String {
    let title = find(root, &["chart", "title"]).map(|title| joined(title, "t") + &joined(title, "v"));
    let (mut text, mut heading) = (format!("[chart]: {}\n", title.unwrap_or_default()), String::new());
    for series in root.descendants().filter(|node| name(*node) == "ser") {
        let points = |kinds: [&'static str; 2]| {
            kinds.iter().find_map(|kind| children(series, kind).next()).map(points).unwrap_or_default()
        };
        let (categories, values) = (points(["cat", "xVal"]), points(["val", "yVal"]));
        // A point that has no value is left out of the file, so each goes by its index.
        let indices: std::collections::BTreeSet<_> = categories.keys().chain(values.keys()).collect();
        let row = |label: String, points: &BTreeMap<u32, String>| {
            let cells = indices.iter().map(|index| points.get(index).cloned().unwrap_or_default());
            table_row([label].into_iter().chain(cells))
        };
        let own_heading = row(String::new(), &categories);
        if own_heading != heading && !categories.is_empty() {
            text += &own_heading;
            heading = own_heading;
        }
        text += &row(find(series, &["tx"]).map(|label| joined(label, "v")).unwrap_or_default(), &values);
    }
    text
}

/// Of categories in several levels, the innermost, which comes first.
fn points(list: Node) -> BTreeMap<u32, String> {
    let first = list.descendants().find(|node| name(*node) == "pt").and_then(|point| point.parent());
    let all = first.into_iter().flat_map(|level| children(level, "pt"));
    all.filter_map(|point| Some((point.attribute("idx")?.parse().ok()?, joined(point, "v")))).collect()
}

/// The text of all the elements of one name below a node.
fn joined(node: Node, element: &str) -> String {
    node.descendants().filter(|node| name(*node) == element).filter_map(|node| node.text()).collect()
}
