//! The shortest edit between two sequences, by the linear-space method of Myers, "An O(ND) Difference Algorithm and
//! Its Variations". A point (x, y) has used x old items and y new ones, and lies on the diagonal x - y.

/// After this many edits from each end, a search settles for a split that may not be the best.
const MOST_EDITS: usize = 4096;

/// Says for each item of each sequence whether it is outside their longest common subsequence.
pub fn changed(old: &[usize], new: &[usize], is_minimal: bool) -> [Vec<bool>; 2] {
    let mut changed = [vec![false; old.len()], vec![false; new.len()]];
    let mut frontiers = [false, true].map(|is_backward| Frontier { is_backward, ..Frontier::default() });
    let mut pending = vec![(0..old.len(), 0..new.len())];
    while let Some((mut xs, mut ys)) = pending.pop() {
        while !xs.is_empty() && !ys.is_empty() && old[xs.start] == new[ys.start] {
            (xs.start, ys.start) = (xs.start + 1, ys.start + 1);
        }
        while !xs.is_empty() && !ys.is_empty() && old[xs.end - 1] == new[ys.end - 1] {
            (xs.end, ys.end) = (xs.end - 1, ys.end - 1);
        }
        if xs.is_empty() || ys.is_empty() {
            changed[0][xs].fill(true);
            changed[1][ys].fill(true);
        } else {
            let (x, y) = split(&old[xs.clone()], &new[ys.clone()], &mut frontiers, is_minimal);
            let (x, y) = (xs.start + x as usize, ys.start + y as usize);
            pending.extend([(xs.start..x, ys.start..y), (x..xs.end, y..ys.end)]);
        }
    }
    changed
}

/// Searches from both corners in turn, and returns the point where the searches meet.
fn split(old: &[usize], new: &[usize], frontiers: &mut [Frontier; 2], is_minimal: bool) -> (isize, isize) {
    let [forward, backward] = frontiers;
    let (width, height) = (old.len() as isize, new.len() as isize);
    forward.restart(0, 0);
    backward.restart(width - height, width);
    for _ in 0..if is_minimal { usize::MAX } else { MOST_EDITS } {
        if let Some(point) = forward.advance(old, new, backward).or_else(|| backward.advance(old, new, forward)) {
            return point;
        }
    }
    let is_inside = |&(x, y): &(isize, isize)| (0..=width).contains(&x) && (0..=height).contains(&y);
    let ahead = forward.points().filter(is_inside).map(|(x, y)| (x + y, (x, y)));
    let behind = backward.points().filter(is_inside).map(|(x, y)| (width + height - x - y, (x, y)));
    ahead.chain(behind).max().map_or((width, 0), |(_, point)| point)
}

/// The furthest points that a search has reached with a given number of edits.
#[derive(Default)]
struct Frontier {
    is_backward: bool,
    lowest_diagonal: isize,
    /// The x of the point on every second diagonal, from the lowest up.
    reach: Vec<isize>,
    earlier_reach: Vec<isize>,
}

impl Frontier {
    fn restart(&mut self, diagonal: isize, x: isize) {
        self.lowest_diagonal = diagonal;
        self.reach.clear();
        self.reach.push(x);
    }

    fn points(&self) -> impl Iterator<Item = (isize, isize)> {
        self.reach.iter().zip((self.lowest_diagonal..).step_by(2)).map(|(&x, diagonal)| (x, x - diagonal))
    }

    /// Spends one more edit. Returns a point that has reached the opposite frontier: that on the highest diagonal.
    fn advance(&mut self, old: &[usize], new: &[usize], opposite: &Self) -> Option<(isize, isize)> {
        std::mem::swap(&mut self.reach, &mut self.earlier_reach);
        self.reach.clear();
        let (earlier, earlier_lowest) = (&self.earlier_reach, self.lowest_diagonal);
        let earlier_highest = earlier_lowest + 2 * (earlier.len() as isize - 1);
        let lowest = earlier_lowest + if earlier_lowest > -(new.len() as isize) { -1 } else { 1 };
        let highest = earlier_highest + if earlier_highest < old.len() as isize { 1 } else { -1 };
        let is_equal = |x: isize, y: isize| old.get(x as usize).is_some_and(|item| Some(item) == new.get(y as usize));
        let mut meeting = None;
        for diagonal in (lowest..highest + 1).step_by(2) {
            let [below, above] = [-1, 1].map(|step| on_diagonal(earlier, earlier_lowest, diagonal + step));
            let facing = on_diagonal(&opposite.reach, opposite.lowest_diagonal, diagonal);
            let mut x;
            if self.is_backward {
                x = below.unwrap_or(isize::MAX).min(above.map_or(isize::MAX, |x| x - 1));
                while is_equal(x - 1, x - diagonal - 1) {
                    x -= 1;
                }
            } else {
                x = below.map_or(-1, |x| x + 1).max(above.unwrap_or(-1));
                while is_equal(x, x - diagonal) {
                    x += 1;
                }
            }
            if facing.is_some_and(|facing| if self.is_backward { x <= facing } else { x >= facing }) {
                meeting = Some((x, x - diagonal));
            }
            self.reach.push(x);
        }
        self.lowest_diagonal = lowest;
        meeting
    }
}

fn on_diagonal(reach: &[isize], lowest: isize, diagonal: isize) -> Option<isize> {
    let distance = diagonal - lowest;
    if distance & 1 == 0 { reach.get((distance >> 1) as usize).copied() } else { None }
}
