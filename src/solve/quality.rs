//! What the loop needs of a factor, and how good one is.

use alloc::vec::Vec;

use num_traits::Float;

use crate::kernel::Doubled;
use crate::matrix::Matrix;
use crate::scalar::{Real, convert, epsilon};

/// The estimate of ‖A⁺‖ comes from below, and can fall short by this much.
pub const NORM_CAUTION: f64 = 3.0;

/// An approximate (AᵀA)⁻¹.
pub trait Factor<F>: Send + Sync {
    /// Overwrites g with δx = (AᵀA)⁻¹g, and returns ‖Aδx‖.
    fn correct(&self, g: &mut [Doubled<F>]) -> f64;

    /// An S with SᵀS = (AᵀA)⁻¹, if the factor is accurate enough for one.
    fn root(&self) -> Option<Matrix<Doubled<F>>> {
        None
    }
}

/// What is known of A, with unit columns, and of a factor of it.
#[derive(Clone, Copy, Debug)]
pub struct Quality {
    /// An estimate of ‖A‖.
    pub norm: f64,
    /// An estimate of ‖A⁺‖.
    pub inverse_norm: f64,
    /// The share of the error that one step is predicted to leave.
    pub rate: f64,
    /// The error that g picks up inside the factor, relative to ‖r‖.
    pub gradient_noise: f64,
    /// Whether the factor is by elimination on a square A. It then corrects from r instead of Aᵀr.
    /// Its entries may have grown, so `rate` is no promise; but ‖r‖ is the error in Ax itself.
    pub is_square: bool,
}

impl Quality {
    /// For a factor of n columns in the type `S`, whose error grows as ‖A⁺‖ to this `power`.
    #[inline]
    pub fn rough<S: Real>(n: usize, norm: f64, inverse_norm: f64, power: i32) -> Self {
        let noise = epsilon::<S>() * (4.0 + 2.0 * Float::sqrt(n as f64));
        Self {
            norm,
            inverse_norm,
            rate: noise * Float::powi(inverse_norm, power),
            gradient_noise: 0.0,
            is_square: false,
        }
    }

    pub fn condition(&self) -> f64 {
        (self.norm * self.inverse_norm).max(1.0)
    }
}

/// dⱼ|xⱼ| for each j.
pub fn scaled_sizes<'a, F: Real>(
    x: &'a [Doubled<F>],
    lengths: &'a [F],
) -> impl Iterator<Item = f64> + 'a {
    x.iter().zip(lengths).map(|(x, &length)| convert::<F, f64>(x.high.abs() * length))
}

/// A number between −1 and 1 for each index. No sum of a few of them cancels, as it would in a
/// sequence with any algebraic pattern, so they are never at right angles to a direction in the data.
fn patternless(index: usize) -> f64 {
    const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
    let scramble = |bits: u64| (bits ^ (bits >> 29)).wrapping_mul(GOLDEN);
    scramble(scramble(scramble(index as u64 + 1))) as i64 as f64 / i64::MAX as f64
}

/// Estimates ‖A⁺‖ for unit columns from below, by power iteration on (AᵀA)⁻¹.
pub fn inverse_norm<F: Real>(factor: &dyn Factor<F>, lengths: &[F]) -> f64 {
    const MOST_ITERATIONS: usize = 6;
    let mut v: Vec<Doubled<F>> = (lengths.iter().enumerate())
        .map(|(j, &length)| (convert::<f64, F>(patternless(j)) * length).into())
        .collect();
    let mut best = 0.0;
    for iteration in 0..MOST_ITERATIONS {
        let image = factor.correct(&mut v);
        if image == 0.0 {
            return best;
        }
        let shrink = image.recip();
        let estimate = Float::sqrt(
            scaled_sizes(&v, lengths).map(|size| (size * shrink) * (size * shrink)).sum::<f64>(),
        );
        if !estimate.is_finite() {
            return f64::INFINITY;
        }
        if iteration > 0 && estimate < 1.5 * best {
            return estimate.max(best);
        }
        best = estimate;
        let shrink: F = convert(shrink / estimate);
        v.iter_mut()
            .zip(lengths)
            .for_each(|(v, &length)| *v = (v.high * length * shrink * length).into());
    }
    best
}
