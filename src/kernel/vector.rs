//! Loops over one or two slices of any number type. Inside `vectorized`, they run on SIMD.

use core::ops::Add;

use num_traits::{Float, Zero};

use super::doubled::Doubled;
use crate::scalar::{Element, Real, Scalar, convert, exponent, is_moderate, power_of_two, scaled};

/// Independent partial results in a reduction, which the compiler keeps in one or two vectors.
const STRANDS: usize = 16;

/// Combines `term(x[i], y[i])` over all i, in an order that depends on the length alone.
#[inline(always)]
fn reduce<T: Copy, R: Copy + Zero>(
    x: &[T],
    y: &[T],
    term: impl Fn(T, T) -> R,
    combine: impl Fn(R, R) -> R,
) -> R {
    let ((x_chunks, x_rest), (y_chunks, y_rest)) =
        (x.as_chunks::<STRANDS>(), y[..x.len()].as_chunks::<STRANDS>());
    let mut total = R::zero();
    if !x_chunks.is_empty() {
        let mut strands = [R::zero(); STRANDS];
        for (x, y) in x_chunks.iter().zip(y_chunks) {
            for k in 0..STRANDS {
                strands[k] = combine(strands[k], term(x[k], y[k]));
            }
        }
        // Hides the sum below from the vectorizer, which would otherwise narrow the loop above.
        let strands = core::hint::black_box(strands);
        for k in 0..STRANDS / 4 {
            let pairs =
                (combine(strands[k], strands[k + 4]), combine(strands[k + 8], strands[k + 12]));
            total = combine(total, combine(pairs.0, pairs.1));
        }
    }
    for (&x, &y) in x_rest.iter().zip(y_rest) {
        total = combine(total, term(x, y));
    }
    total
}

/// Σ `term(x[i], y[i])`.
#[inline(always)]
pub fn sum_of<T: Copy, R: Copy + Zero>(x: &[T], y: &[T], term: impl Fn(T, T) -> R) -> R {
    reduce(x, y, term, Add::add)
}

/// Σ xᵢyᵢ, with no conjugate.
#[inline(always)]
pub fn dot<T: Element + Copy>(x: &[T], y: &[T]) -> T {
    sum_of(
        x,
        y,
        #[inline(always)]
        |x, y| x * y,
    )
}

/// Σ xᵢyᵢ in doubled precision, for a length that is a multiple of eight.
#[inline(always)]
pub fn doubled_dot<F: Real>(x: &[F], y: &[F]) -> Doubled<F> {
    // High and low parts lie apart, so that each is one vector.
    let (mut highs, mut lows) = ([F::zero(); 8], [F::zero(); 8]);
    for (x, y) in x.as_chunks::<8>().0.iter().zip(y.as_chunks::<8>().0) {
        for k in 0..8 {
            let product = Doubled::from(x[k]).loose_product(y[k].into());
            let sum = Doubled::sum(highs[k], product.high);
            (highs[k], lows[k]) = (sum.high, lows[k] + (sum.low + product.low));
        }
    }
    let (highs, lows) = core::hint::black_box((highs, lows));
    (0..8).fold(Doubled::zero(), |sum, k| sum + Doubled::sum(highs[k], lows[k]))
}

/// y += αx.
#[inline(always)]
pub fn add_multiple<T: Element + Copy>(y: &mut [T], alpha: T, x: &[T]) {
    for (y, &x) in y.iter_mut().zip(x) {
        *y = *y + alpha * x;
    }
}

/// The largest |re| + |im| of any entry. It passes over NaN.
#[inline(always)]
pub fn largest<T: Scalar>(x: &[T]) -> T::Real {
    reduce(x, x, |x, _| x.l1_norm(), |a, b| if b > a { b } else { a })
}

/// ‖x‖₂, even where the squares would overflow or underflow.
#[inline(always)]
pub fn length<T: Scalar>(x: &[T]) -> T::Real {
    let plain = sum_of(x, x, |x, _| (x * x.conj()).re()).sqrt();
    if is_moderate(plain) { plain } else { rescaled_length(x) }
}

#[cold]
fn rescaled_length<T: Scalar>(x: &[T]) -> T::Real {
    let shrink: T::Real = shrinking_factor(largest(x));
    sum_of(x, x, |x, _| (scaled(x, shrink) * scaled(x.conj(), shrink)).re()).sqrt() / shrink
}

/// A power of two that brings `size` near one.
fn shrinking_factor<F: Real>(size: F) -> F {
    power_of_two(-exponent(convert::<F, f64>(size)))
}
