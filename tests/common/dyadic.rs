//! Exact arithmetic on the numbers that floats stand for.

use std::iter::Sum;
use std::ops::{Add, Mul, Neg, Sub};

use num_bigint::BigInt;
use num_complex::{Complex, ComplexFloat};
use num_traits::{Float, Signed, ToPrimitive, Zero};

/// (re + i·im)·2^exp. Factors of two live in `exp`, so extreme units cost no digits.
#[derive(Clone, Debug, Default)]
pub struct Dyadic {
    re: BigInt,
    im: BigInt,
    exp: i64,
}

impl Dyadic {
    fn new(re: BigInt, im: BigInt, exp: i64) -> Self {
        let twos = [&re, &im].into_iter().filter_map(BigInt::trailing_zeros);
        twos.min().map_or_else(Self::default, |twos| Self {
            re: re >> twos,
            im: im >> twos,
            exp: exp + twos as i64,
        })
    }

    pub fn of<T: ComplexFloat>(z: T) -> Self {
        let decode = |part: T::Real| {
            assert!(Float::is_finite(part), "only finite numbers are exact");
            let (mantissa, exp, sign) = part.integer_decode();
            (BigInt::from(mantissa as i64 * sign as i64), exp as i64)
        };
        let ((re, re_exp), (im, im_exp)) = (decode(z.re()), decode(z.im()));
        Self::new(re, BigInt::ZERO, re_exp) + Self::new(BigInt::ZERO, im, im_exp)
    }

    pub fn one() -> Self {
        Self::of(1.0)
    }

    pub fn is_zero(&self) -> bool {
        self.re.is_zero() && self.im.is_zero()
    }

    /// Whether the real part is below zero.
    pub fn is_negative(&self) -> bool {
        self.re.is_negative()
    }

    pub fn conj(&self) -> Self {
        Self { re: self.re.clone(), im: -&self.im, exp: self.exp }
    }

    /// The quotient by a real number that is known to divide this one.
    pub fn div_exact(&self, by: &Self) -> Self {
        Self::new(&self.re / &by.re, &self.im / &by.re, self.exp - by.exp)
    }

    /// The quotient by a real number, rounded.
    pub fn over(&self, by: &Self) -> Complex<f64> {
        let part = |part: &BigInt| {
            let shift = 100 + by.re.bits() as i64 - part.bits() as i64;
            let shifted = if shift < 0 { part >> -shift } else { part << shift };
            ldexp((shifted / &by.re).to_f64().unwrap(), self.exp - by.exp - shift)
        };
        Complex::new(part(&self.re), part(&self.im))
    }

    /// The square root of a quotient that may itself be out of range.
    pub fn sqrt_over(&self, by: &Self) -> f64 {
        let half = (self.magnitude() - by.magnitude()) / 2;
        let near_one = Self { exp: self.exp - 2 * half, ..self.clone() };
        ldexp(near_one.over(by).re.sqrt(), half)
    }

    /// The logarithm of a real number that is not negative.
    pub fn log2(&self) -> f64 {
        let near_one = Self { exp: self.exp - self.magnitude(), ..self.clone() };
        near_one.over(&Self::one()).re.log2() + self.magnitude() as f64
    }

    fn magnitude(&self) -> i64 {
        self.re.bits() as i64 + self.exp
    }
}

/// x·2^exp, in steps because 2^exp alone may be out of range.
fn ldexp(x: f64, exp: i64) -> f64 {
    let step = exp.clamp(-512, 512);
    let scaled = x * 2f64.powi(step as i32);
    if step == exp { scaled } else { ldexp(scaled, exp - step) }
}

impl Add for Dyadic {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        if self.is_zero() || other.is_zero() {
            return if self.is_zero() { other } else { self };
        }
        let (low, high) = if self.exp < other.exp { (self, other) } else { (other, self) };
        let gap = high.exp.abs_diff(low.exp);
        Self::new(low.re + (high.re << gap), low.im + (high.im << gap), low.exp)
    }
}

impl Neg for Dyadic {
    type Output = Self;

    fn neg(self) -> Self {
        Self { re: -self.re, im: -self.im, exp: self.exp }
    }
}

impl Sub for Dyadic {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.add(-other)
    }
}

impl Mul for &Dyadic {
    type Output = Dyadic;

    fn mul(self, other: Self) -> Dyadic {
        Dyadic::new(
            &self.re * &other.re - &self.im * &other.im,
            &self.re * &other.im + &self.im * &other.re,
            self.exp + other.exp,
        )
    }
}

impl Sum for Dyadic {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::default(), Add::add)
    }
}
