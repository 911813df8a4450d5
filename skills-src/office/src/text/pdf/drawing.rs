//! What is on a page: pieces of text, and the straight lines that may be a table's rules.

/// In points, as the page has them.
pub type Point = (f64, f64);

/// A filled shape that is no thicker than this is a line.
const THICKEST_RULE: f64 = 3.0;

/// A word, a part of one, or a run of spaces.
pub struct Piece {
    pub text: String,
    pub start: Point,
    pub end: Point,
    /// A unit vector along the baseline.
    pub direction: Point,
    /// The font's size on the page.
    pub em: f64,
    /// The number of the text object that draws it. Most producers start a new one for each cell.
    pub object: usize,
    /// The number of its cell in the document's structure, if it is tagged as part of a table.
    pub cell: Option<usize>,
}

#[derive(Default)]
pub struct Drawing {
    /// In the order in which they are drawn.
    pub pieces: Vec<Piece>,
    pub strokes: Vec<(Point, Point)>,
    /// The corners of each part of the path that is being built. `None` stands for a curve.
    path: Vec<Vec<Option<Point>>>,
}

impl Drawing {
    /// Follows an operator that builds or paints a path. `place` puts a point on the page.
    pub fn trace(&mut self, operator: &str, [a, b, c, d, e, f]: [f64; 6], place: impl Fn(f64, f64) -> Point) {
        let mut extend = |corners: &[Option<Point>]| self.path.last_mut().map_or((), |part| part.extend(corners));
        match operator {
            "l" => extend(&[Some(place(a, b))]),
            "c" => extend(&[None, Some(place(e, f))]),
            "v" | "y" => extend(&[None, Some(place(c, d))]),
            "m" => self.path.push(vec![Some(place(a, b))]),
            "re" => {
                let corners = [(a, b), (a + c, b), (a + c, b + d), (a, b + d), (a, b)];
                self.path.push(corners.iter().map(|&(x, y)| Some(place(x, y))).collect());
            }
            "h" => self.close(),
            "S" | "B" | "B*" => self.stroke(),
            "s" | "b" | "b*" => {
                self.close();
                self.stroke();
            }
            "f" | "F" | "f*" => self.fill(),
            "n" => self.path.clear(),
            _ => {}
        }
    }

    fn close(&mut self) {
        if let Some(part) = self.path.last_mut() {
            part.push(part[0]);
        }
    }

    fn stroke(&mut self) {
        for part in self.path.drain(..) {
            self.strokes.extend(part.windows(2).filter_map(|ends| ends[0].zip(ends[1])));
        }
    }

    fn fill(&mut self) {
        for part in self.path.drain(..) {
            let extent = |along: fn(&Point) -> f64| {
                let all = part.iter().flatten().map(along);
                all.fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), at| (least.min(at), most.max(at)))
            };
            let ((left, right), (bottom, top)) = (extent(|point| point.0), extent(|point| point.1));
            let (x, y) = (left.midpoint(right), bottom.midpoint(top));
            match (right - left <= THICKEST_RULE, top - bottom <= THICKEST_RULE) {
                (true, false) => self.strokes.push(((x, bottom), (x, top))),
                (false, true) => self.strokes.push(((left, y), (right, y))),
                _ => {}
            }
        }
    }
}
