//! Numbers held as the unevaluated sum of two or three floats.

use core::ops::{Add, Div, Mul, Neg, Sub};

use num_traits::{One, Zero};

use crate::scalar::{Real, convert, epsilon, same_type, shifted};

/// Whether `Doubled<F>` has twice the digits of `F`. That needs correctly rounded operations
/// and a fused `mul_add`, which other crates' floats do not promise; they keep `low` at zero.
#[inline(always)]
pub fn has_doubled_precision<F: Real>() -> bool {
    same_type::<F, f64>()
}

/// `high + low`, where `high` is the sum rounded to `F`.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Doubled<F> {
    pub high: F,
    pub low: F,
}

impl<F: Real> Doubled<F> {
    /// The relative error of one operation.
    #[inline]
    pub fn roundoff() -> f64 {
        if has_doubled_precision::<F>() { f64::EPSILON * f64::EPSILON } else { epsilon::<F>() }
    }

    /// a + b, exactly (Knuth's two-sum).
    #[inline(always)]
    pub fn sum(a: F, b: F) -> Self {
        if !has_doubled_precision::<F>() {
            return Self::from(a + b);
        }
        let high = a + b;
        let b_taken = high - a;
        Self { high, low: (a - (high - b_taken)) + (b - b_taken) }
    }

    /// `large + small`, exactly if `small` is the smaller (Dekker's two-sum).
    #[inline(always)]
    fn ordered_sum(large: F, small: F) -> Self {
        let high = large + small;
        Self { high, low: small - (high - large) }
    }

    /// The product, with a `high` that may be an ulp or two from the rounded sum.
    #[inline(always)]
    pub fn loose_product(self, other: Self) -> Self {
        let high = self.high * other.high;
        if !has_doubled_precision::<F>() {
            return high.into();
        }
        let lost = self.high.mul_add(other.high, -high);
        Self { high, low: self.high.mul_add(other.low, self.low.mul_add(other.high, lost)) }
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        let root = self.high.sqrt();
        if !has_doubled_precision::<F>() {
            return root.into();
        }
        let step = (root.mul_add(-root, self.high) + self.low)
            / (root + root).max(F::min_positive_value());
        Self::ordered_sum(root, step)
    }

    #[inline(always)]
    pub fn recip(self) -> Self {
        Self::one() / self
    }

    /// The absolute value, roughly, for comparisons and error bounds.
    #[inline(always)]
    pub fn size(self) -> f64 {
        convert(self.high.abs())
    }

    /// `self`·2ᵏ.
    #[inline(always)]
    pub fn shifted(self, k: i32) -> Self {
        Self { high: shifted(self.high, k), low: shifted(self.low, k) }
    }
}

impl<F: Real> From<F> for Doubled<F> {
    #[inline(always)]
    fn from(high: F) -> Self {
        Self { high, low: F::zero() }
    }
}

impl<F: Real> Add for Doubled<F> {
    type Output = Self;

    /// The error is relative to the operands, which is all that a backward error analysis needs.
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let sum = Self::sum(self.high, other.high);
        if !has_doubled_precision::<F>() {
            return sum;
        }
        Self::ordered_sum(sum.high, sum.low + (self.low + other.low))
    }
}

impl<F: Real> Neg for Doubled<F> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }
}

impl<F: Real> Sub for Doubled<F> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl<F: Real> Mul for Doubled<F> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let product = self.loose_product(other);
        if has_doubled_precision::<F>() {
            Self::ordered_sum(product.high, product.low)
        } else {
            product
        }
    }
}

impl<F: Real> Div for Doubled<F> {
    type Output = Self;

    #[inline(always)]
    fn div(self, other: Self) -> Self {
        let first = Self::from(self.high / other.high);
        first + ((self - first * other).high / other.high).into()
    }
}

impl<F: Real> Zero for Doubled<F> {
    #[inline(always)]
    fn zero() -> Self {
        F::zero().into()
    }

    #[inline(always)]
    fn is_zero(&self) -> bool {
        self.high.is_zero()
    }
}

impl<F: Real> One for Doubled<F> {
    #[inline(always)]
    fn one() -> Self {
        F::one().into()
    }
}

/// A running sum in three floats, for terms that cancel to far less than ε² of themselves.
#[derive(Clone, Copy)]
pub struct Tripled<F>([F; 3]);

impl<F: Real> Tripled<F> {
    pub fn zero() -> Self {
        Self([F::zero(); 3])
    }

    #[inline(always)]
    pub fn add(&mut self, term: F) {
        let first = Doubled::sum(self.0[0], term);
        let second = Doubled::sum(self.0[1], first.low);
        self.0 = [first.high, second.high, self.0[2] + second.low];
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|term| self.add(term));
    }

    #[inline(always)]
    pub fn total(self) -> Doubled<F> {
        let leading = Doubled::sum(self.0[0], self.0[1]);
        Doubled::sum(leading.high, leading.low + self.0[2])
    }
}
