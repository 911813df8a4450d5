//! Picks the lines that count as changed before any search. That speeds the search up, and it keeps a blank line or
//! a lone brace from splitting a rewritten passage in two. The thresholds are those of GNU diff.

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// The other file has no such line.
    Unmatched,
    /// The other file has so many such lines that a match would mean little.
    Frequent,
    Kept,
}

/// Takes the classes of one file's lines and of the other's. Says for each line of the first whether it is changed.
pub fn find(own: &[usize], other: &[usize]) -> Vec<bool> {
    let mut counts = vec![0; own.iter().chain(other).max().map_or(0, |last| last + 1)];
    other.iter().for_each(|&class| counts[class] += 1);
    let many = 5 * rough_square_root(own.len() / 64);
    let kind = |&class: &usize| match counts[class] {
        0 => Kind::Unmatched,
        count if count > many => Kind::Frequent,
        _ => Kind::Kept,
    };
    let mut kinds: Vec<_> = own.iter().map(kind).collect();
    kinds.split_mut(|&kind| kind == Kind::Kept).for_each(keep_frequent_lines);
    kinds.iter().map(|&kind| kind != Kind::Kept).collect()
}

/// The greatest power of two whose square is at most the number, and at least 1.
fn rough_square_root(number: usize) -> usize {
    1 << (number.max(1).ilog2() / 2)
}

/// A frequent line counts as changed only if it is one of a few, deep within a passage of unmatched lines.
fn keep_frequent_lines(stretch: &mut [Kind]) {
    let is_frequent = |kind: &&mut Kind| **kind == Kind::Frequent;
    let leading = stretch.iter_mut().take_while(is_frequent).map(|kind| *kind = Kind::Kept).count();
    let trailing = stretch.iter_mut().rev().take_while(is_frequent).map(|kind| *kind = Kind::Kept).count();
    let length = stretch.len() - leading - trailing;
    let passage = &mut stretch[leading..][..length];
    let has_many = passage.iter_mut().filter(is_frequent).count() * 4 > length;
    for run in passage.chunk_by_mut(|one, other| one == other) {
        if run[0] == Kind::Frequent && (has_many || run.len() > rough_square_root(length / 4)) {
            run.fill(Kind::Kept);
        }
    }
    keep_near_edge(passage.iter_mut());
    keep_near_edge(passage.iter_mut().rev());
}

/// The edge of a passage ends with three unmatched lines in a row, or with the first one that is eight lines in.
fn keep_near_edge<'a>(kinds: impl Iterator<Item = &'a mut Kind>) {
    let mut in_a_row = 0;
    for (depth, kind) in kinds.enumerate() {
        if *kind != Kind::Unmatched {
            (*kind, in_a_row) = (Kind::Kept, 0);
        } else if in_a_row == 2 || depth >= 8 {
            break;
        } else {
            in_a_row += 1;
        }
    }
}
