//! Writes what `ls` says about each file.

use file_status::mode::letters;
use file_status::name::{escape, quote};
use file_status::time::{self, Timestamp};
use file_status::{Console, Kind, OWNER, OWNER_ID, root};
use program::Failure;

use super::options::{Layout, Marks, Options, Quoting};
use super::{ListedFile, columns};
use crate::size::Unit;

/// Prints `files`. The folders among the operands are listed later, but count for the widths of the fields.
pub fn print(
    options: &Options,
    files: &[ListedFile],
    folders: &[ListedFile],
    console: &mut Console,
) -> Result<(), Failure> {
    if files.is_empty() {
        return Ok(());
    }
    let rows = files.iter().chain(folders).map(|file| aligned_fields(options, file));
    let rows = rows.collect::<Result<Vec<_>, _>>()?;
    let widest = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    let widths: Vec<_> =
        (0..rows[0].len()).map(|it| if options.layout == Layout::Commas { 0 } else { widest(it) }).collect();
    let now = Timestamp::now();
    let cells = files.iter().zip(&rows).map(|(file, row)| {
        let mut cell: String = row.iter().zip(&widths).map(|(field, &width)| format!("{field:>width$} ")).collect();
        if let Some(status) = file.status.filter(|_| options.layout == Layout::Long) {
            let time = options.time_of(status);
            cell += &time::format(time, &options.time_formats[usize::from(time::is_recent(time, now))]);
            cell.push(' ');
        }
        Ok(cell + &marked_name(options, file)?)
    });
    let cells = cells.collect::<Result<Vec<_>, Failure>>()?;
    let lines = match options.layout {
        Layout::Lines | Layout::Long => cells,
        Layout::Commas => columns::flow(&cells, ',', options.width),
        _ if options.width == 0 => columns::flow(&cells, ' ', 0),
        layout => columns::grid(&cells, layout == Layout::ColumnsDown, options.width, options.tab_size),
    };
    lines.iter().for_each(|line| write!(console, "{line}{}", line_end(options)));
    Ok(())
}

pub fn line_end(options: &Options) -> char {
    if options.ends_with_nul { '\0' } else { '\n' }
}

pub fn allocated(options: &Options, bytes: u64) -> String {
    options.unit.as_ref().unwrap_or(&Unit::KIBIBYTES).show(bytes)
}

/// The fields before the time, each of which is as wide as the widest of its column.
fn aligned_fields(options: &Options, file: &ListedFile) -> Result<Vec<String>, Failure> {
    let (mut fields, at_file) = (Vec::new(), |error| Failure::at(&file.path, &error));
    if options.shows_inode {
        fields.push(root::inode(&file.path, file.kind != Kind::Link).map_err(at_file)?.to_string());
    }
    fields.extend(file.status.filter(|_| options.shows_allocated).map(|status| allocated(options, status.allocated())));
    if let Some(status) = file.status.filter(|_| options.layout == Layout::Long) {
        fields.extend([letters(file.kind, file.kind.mode_at(&file.path).map_err(at_file)?), status.links.to_string()]);
        let owner = if options.has_numeric_owner { OWNER_ID.to_string() } else { OWNER.to_owned() };
        fields.extend([options.hides_user, options.hides_group].iter().filter(|hides| !**hides).map(|_| owner.clone()));
        fields.push(options.unit.as_ref().unwrap_or(&Unit::BYTES).show(status.size));
    }
    Ok(fields)
}

fn marked_name(options: &Options, file: &ListedFile) -> Result<String, Failure> {
    let name = spell(options, &file.name);
    if file.kind != Kind::Link || options.layout != Layout::Long {
        return Ok(name + mark(options, &file.path, file.kind));
    }
    let target = root::read_link(&file.path).map_err(|error| Failure::at(&file.path, &error))?;
    let status = (options.marks >= Marks::Kinds).then(|| root::status(&file.path, true).ok()).flatten();
    let mark = status.map_or("", |status| mark(options, &file.path, status.kind));
    Ok(format!("{name} -> {}{mark}", spell(options, &target)))
}

fn mark(options: &Options, path: &str, kind: Kind) -> &'static str {
    match kind {
        Kind::Folder if options.marks >= Marks::Folders => "/",
        Kind::Link if options.marks >= Marks::Kinds => "@",
        Kind::File if options.marks == Marks::Executables && kind.mode_at(path).is_ok_and(|it| it & 0o111 != 0) => "*",
        _ => "",
    }
}

/// A name in the chosen style of quoting.
pub fn spell(options: &Options, name: &str) -> String {
    match options.quoting {
        Quoting::Literal if options.hides_controls => name.replace(char::is_control, "?"),
        Quoting::Literal => name.to_owned(),
        Quoting::Escape => escape(name, " "),
        Quoting::C => format!("\"{}\"", escape(name, "\"")),
        Quoting::Shell => quote(name),
    }
}
