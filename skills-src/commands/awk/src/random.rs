//! `rand` and `srand`. The generator is that of the GNU C library's `random`, so a seed gives mawk's numbers.

const LONG_LAG: usize = 31;
const SHORT_LAG: usize = 3;

/// An additive generator: each number is the sum of two earlier ones.
pub struct Random {
    pub seed: f64,
    history: [u32; LONG_LAG],
    oldest: usize,
}

impl Random {
    pub fn new(seed: f64) -> Self {
        let mut term = Some(i64::from(seed as i32)).filter(|&term| term != 0).unwrap_or(1);
        let history = std::array::from_fn(|_| {
            let current = term as u32;
            term = (term * 16_807).rem_euclid(i32::MAX.into());
            current
        });
        let mut random = Self { seed, history, oldest: SHORT_LAG };
        for _ in 0..10 * LONG_LAG {
            random.fraction();
        }
        random
    }

    pub fn fraction(&mut self) -> f64 {
        let sum = self.history[self.oldest].wrapping_add(self.history[(self.oldest + LONG_LAG - SHORT_LAG) % LONG_LAG]);
        self.history[self.oldest] = sum;
        self.oldest = (self.oldest + 1) % LONG_LAG;
        f64::from(sum >> 1) / f64::from(i32::MAX) % 1.0
    }
}
