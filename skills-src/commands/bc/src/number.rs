//! Decimal numbers of any length. Every operation truncates, to the scale that POSIX gives its result.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::{Add, Neg, Sub};

use num_bigint::{BigInt, Sign};

/// The number `digits / 10^scale`.
#[derive(Clone, Default)]
pub struct Number {
    pub digits: BigInt,
    pub scale: u32,
}

pub fn power_of_ten(exponent: u32) -> BigInt {
    10u64.checked_pow(exponent).map_or_else(|| BigInt::from(10).pow(exponent), BigInt::from)
}

impl Number {
    pub fn new(digits: impl Into<BigInt>, scale: u32) -> Self {
        Self { digits: digits.into(), scale }
    }

    pub fn integer(value: impl Into<BigInt>) -> Self {
        Self::new(value, 0)
    }

    pub fn is_zero(&self) -> bool {
        self.digits.sign() == Sign::NoSign
    }

    pub fn is_negative(&self) -> bool {
        self.digits.sign() == Sign::Minus
    }

    pub fn abs(&self) -> Self {
        Self::new(self.digits.magnitude().clone(), self.scale)
    }

    /// The integer part, or the nearest `i64` to it.
    pub fn to_i64(&self) -> i64 {
        i64::try_from(&*self.digits_at(0)).unwrap_or(if self.is_negative() { i64::MIN } else { i64::MAX })
    }

    /// What `length` returns: the significant digits, and all of those after the point.
    pub fn length(&self) -> u32 {
        self.scale.max(self.digits.magnitude().to_string().len() as u32)
    }

    pub fn digits_at(&self, scale: u32) -> Cow<'_, BigInt> {
        match scale.cmp(&self.scale) {
            Ordering::Equal => Cow::Borrowed(&self.digits),
            Ordering::Greater => Cow::Owned(&self.digits * power_of_ten(scale - self.scale)),
            Ordering::Less => Cow::Owned(&self.digits / power_of_ten(self.scale - scale)),
        }
    }

    pub fn with_scale(self, scale: u32) -> Self {
        if scale == self.scale { self } else { Self::new(self.digits_at(scale).into_owned(), scale) }
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        let scale = self.scale.max(other.scale);
        self.digits_at(scale).cmp(&other.digits_at(scale))
    }

    pub fn times(&self, other: &Self, scale: u32) -> Self {
        let exact = self.scale + other.scale;
        Self::new(&self.digits * &other.digits, exact).with_scale(exact.min(scale.max(self.scale).max(other.scale)))
    }

    /// The divisor must not be zero.
    pub fn over(&self, divisor: &Self, scale: u32) -> Self {
        Self::new(&*self.digits_at(scale + divisor.scale) / &divisor.digits, scale)
    }

    /// The divisor must not be zero.
    pub fn remainder(&self, divisor: &Self, scale: u32) -> Self {
        self - &self.over(divisor, scale).times(divisor, scale + divisor.scale)
    }

    /// Zero must not be raised to a negative power. Returns `None` if the exact result has too many decimals to count.
    pub fn power(&self, exponent: i64, scale: u32) -> Option<Self> {
        let count = u32::try_from(exponent.unsigned_abs()).ok()?;
        let exact_scale = self.scale.checked_mul(count).filter(|&it| i32::try_from(it).is_ok())?;
        let exact = Self::new(self.digits.pow(count), exact_scale);
        let kept = exact_scale.min(scale.max(self.scale));
        Some(if exponent < 0 { Self::integer(1).over(&exact, scale) } else { exact.with_scale(kept) })
    }

    /// The number must not be negative.
    pub fn square_root(&self, scale: u32) -> Self {
        let scale = if self.is_zero() || self.compare(&Self::integer(1)).is_eq() { 0 } else { scale.max(self.scale) };
        Self::new(self.digits_at(2 * scale).sqrt(), scale)
    }
}

impl Add for &Number {
    type Output = Number;

    fn add(self, other: Self) -> Number {
        let scale = self.scale.max(other.scale);
        Number::new(&*self.digits_at(scale) + &*other.digits_at(scale), scale)
    }
}

impl Sub for &Number {
    type Output = Number;

    fn sub(self, other: Self) -> Number {
        let scale = self.scale.max(other.scale);
        Number::new(&*self.digits_at(scale) - &*other.digits_at(scale), scale)
    }
}

impl Neg for Number {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(-self.digits, self.scale)
    }
}
