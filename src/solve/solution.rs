//! The results, in the user's type and units.

use alloc::vec::Vec;

use num_traits::Float;

use super::outcome::Answer;
use super::problem::clamped;
use super::refine::yardstick;
use super::source::assemble;
use crate::error::{Error, Result};
use crate::method::Method;
use crate::scalar::{Real, Scalar, convert, epsilon, parts, shifted};

/// The x that minimises ‖Ax − b‖, and how far to trust it.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(bound(
        serialize = "T: serde::Serialize, T::Real: serde::Serialize",
        deserialize = "T: serde::Deserialize<'de>, T::Real: serde::Deserialize<'de>"
    ))
)]
#[non_exhaustive]
pub struct Solution<T: Scalar> {
    /// The solution. If several fit equally well, the shortest, unless a bound rules that out.
    pub x: Vec<T>,
    /// The number of independent columns of A. Ridge and equality rows count as rows of A.
    pub rank: usize,
    /// ‖b − Ax‖ at the exact solution, weighted if the problem is. It leaves out a ridge term.
    #[cfg_attr(feature = "serde", serde(with = "unbounded"))]
    pub residual_norm: T::Real,
    /// An estimate of the condition number of A with its columns scaled to unit length. With
    /// dependent columns, it is that of the independent ones.
    #[cfg_attr(feature = "serde", serde(with = "unbounded"))]
    pub condition: T::Real,
    /// A cautious estimate, from above, of max dⱼ|xⱼ − x*ⱼ| / max dⱼ|x*ⱼ|, where x* is the exact
    /// solution and dⱼ is the length of column j. It is infinite if no digit can be trusted.
    ///
    /// If the denominator is below ε‖b‖, so that x* is next to nothing, ‖b‖ takes its place.
    #[cfg_attr(feature = "serde", serde(with = "unbounded"))]
    pub error_bound: T::Real,
    /// The factorization that was used. It is never [`Method::Auto`].
    pub method: Method,
}

/// b split into its part in the span of A's columns and the rest.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Projection<T> {
    /// b∥ = Ax*.
    pub parallel: Vec<T>,
    /// b⊥ = b − b∥, accurate even when it is a tiny part of b.
    pub perpendicular: Vec<T>,
    /// The solution x*, as in [`Solution::x`].
    pub x: Vec<T>,
    /// The number of independent columns of A.
    pub rank: usize,
}

impl<F: Real> Answer<'_, F> {
    /// Rounds x to the user's type, inside `bounds` if there are any. `residual` is in the user's units.
    pub fn solution<T: Scalar>(
        &self,
        residual: F,
        bounds: &[[Option<F>; 2]],
    ) -> Result<Solution<T>> {
        let (plan, epsilon) = (self.plan, epsilon::<T::Real>());
        let shortest = self.shortest();
        let estimate = shortest.as_ref().unwrap_or(self.estimate);
        let size = estimate.size(&plan.lengths);
        let b_length: f64 = convert(self.b_length);

        // Rounding is measured, not assumed, because an entry may leave the normal range.
        let mut rounding: f64 = 0.0;
        let tolerated = Float::sqrt(epsilon) * yardstick(size, b_length, epsilon);
        let mut x = Vec::with_capacity(estimate.x.len());
        for (j, &exact) in estimate.x.iter().enumerate() {
            let value = self.in_user_units(j, exact).high;
            let value = bounds.get(j).map_or(value, |&ends| clamped(value, ends));
            let rounded: F = convert(convert::<F, T::Real>(value));
            let back = shifted(rounded, self.b_shift - plan.shifts.of(j));
            let lost: f64 = convert((back - exact.high).abs() * plan.lengths[j]);
            let has_underflowed = lost > tolerated && bounds.is_empty();
            if !rounded.is_finite() || has_underflowed {
                return Err(Error::OutOfRange { index: j / parts::<T>() });
            }
            rounding = rounding.max(lost);
            x.push(rounded);
        }
        // The size of x* is known only to within the error.
        let error = (estimate.error + rounding)
            * if parts::<T>() == 2 { core::f64::consts::SQRT_2 } else { 1.0 };
        let against = if size + error < epsilon * b_length {
            b_length
        } else {
            (size - error).max(epsilon * b_length)
        };
        let error_bound = if error == 0.0 { epsilon } else { epsilon + error / against };
        Ok(Solution {
            x: assemble(x),
            rank: plan.rank.div_ceil(parts::<T>()),
            residual_norm: convert(residual),
            condition: convert(plan.condition),
            error_bound: if error_bound < 1.0 { convert(error_bound) } else { Float::infinity() },
            method: plan.method,
        })
    }
}

/// For `serde(with)`: saves +∞ as `None`, because JSON has no infinity.
#[cfg(feature = "serde")]
mod unbounded {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::scalar::Real;

    pub fn serialize<F: Real + Serialize, S: Serializer>(
        value: &F,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        (*value != F::infinity()).then_some(value).serialize(serializer)
    }

    pub fn deserialize<'de, F: Real + Deserialize<'de>, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<F, D::Error> {
        Ok(Option::deserialize(deserializer)?.unwrap_or_else(F::infinity))
    }
}
