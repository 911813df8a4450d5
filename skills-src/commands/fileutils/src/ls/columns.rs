//! Lays several names out on each line.

use unicode_width::UnicodeWidthStr;

const GAP: usize = 2;
/// A name of one character, and the gap after it.
const MIN_COLUMN_WIDTH: usize = 1 + GAP;

/// Fills lines with cells that are parted by `separator` and a space. A `width` of 0 is no limit.
pub fn flow(cells: &[String], separator: char, width: usize) -> Vec<String> {
    let (mut lines, mut used) = (Vec::<String>::new(), 0);
    for cell in cells {
        lines.last_mut().into_iter().for_each(|line| line.push(separator));
        used += cell.width() + GAP;
        match lines.last_mut().filter(|_| width == 0 || used < width) {
            Some(line) => line.extend([" ", cell]),
            None => {
                lines.push(cell.clone());
                used = cell.width();
            }
        }
    }
    lines
}

/// Arranges cells in as many columns as fit.
pub fn grid(cells: &[String], runs_down: bool, width: usize, tab_size: usize) -> Vec<String> {
    let lengths: Vec<_> = cells.iter().map(|cell| cell.width()).collect();
    let place = |index: usize, count: usize| {
        let rows = cells.len().div_ceil(count);
        if runs_down { (index % rows, index / rows) } else { (index / count, index % count) }
    };
    let widths_for = |count: usize| {
        let mut widths = vec![MIN_COLUMN_WIDTH; count];
        for (index, length) in lengths.iter().enumerate() {
            let (_, column) = place(index, count);
            widths[column] = widths[column].max(length + if column + 1 == count { 0 } else { GAP });
        }
        widths
    };
    let most = cells.len().min(width.div_ceil(MIN_COLUMN_WIDTH));
    let fits = |widths: &Vec<usize>| widths.iter().sum::<usize>() < width;
    let widths = (2..=most).rev().map(widths_for).find(fits).unwrap_or_else(|| vec![0]);

    // Each line comes with the position that it has reached.
    let mut lines = vec![(String::new(), 0); cells.len().div_ceil(widths.len())];
    for (index, cell) in cells.iter().enumerate() {
        let (row, column) = place(index, widths.len());
        let ((line, position), start) = (&mut lines[row], widths[..column].iter().sum::<usize>());
        while *position < start {
            let is_tab = tab_size != 0 && start / tab_size > (*position + 1) / tab_size;
            line.push(if is_tab { '\t' } else { ' ' });
            *position += if is_tab { tab_size - *position % tab_size } else { 1 };
        }
        line.push_str(cell);
        *position += lengths[index];
    }
    lines.into_iter().map(|(line, _)| line).collect()
}
