//! x* = (AᵀA)⁻¹Aᵀb, made accurate.
//!
//! Start at [`refine`] for the formula and its repair, and at [`route`] for the choice of method.
//! The modules are listed from the bottom up: none imports from a later group.

// The rows, and the passes over them.
pub(crate) mod design;
pub(crate) mod passes;
pub(crate) mod shifts;
pub(crate) mod source;

// The loop, and the factors that feed it.
pub(crate) mod quality;
pub(crate) mod reduced;
pub(crate) mod refine;
pub(crate) mod rough;
mod sweep;
mod wide_ridge;

// Rank, constraints and correlated errors.
mod bounds;
mod covariance;
mod equality;
mod heavy_rows;
pub(crate) mod null_space;

// The routes from a problem to an outcome, and the choice between them.
mod careful;
pub(crate) mod fast;
mod finish;
pub(crate) mod outcome;
pub(crate) mod problem;
pub(crate) mod route;
pub(crate) mod small;
mod solution;
mod wide;

// What users call and get back.
pub(crate) mod options;
pub(crate) mod prepared;
mod pseudo_inverse;
pub(crate) mod verbs;

pub use options::LeastSquares;
pub use solution::{Projection, Solution};
pub use verbs::Factored;

use crate::error::Result;
use crate::input::{AsMatrix, AsVector};
use crate::scalar::Scalar;

/// The x that minimises ‖Ax − b‖, to the last digit, for any shape and any rank.
///
/// If several x fit equally well, it is the shortest. [`LeastSquares`] takes options.
///
/// ```
/// // The line closest to (0, 6), (1, 0) and (2, 0).
/// let a = leastsq::Matrix::from([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]);
/// let solution = leastsq::least_squares(&a, &[6.0, 0.0, 0.0])?;
/// assert_eq!(solution.x, [5.0, -3.0]);
/// assert!(solution.error_bound < 1e-15);
/// # Ok::<(), leastsq::Error>(())
/// ```
///
/// # Errors
/// If `b` does not have one entry for each row, if an entry is NaN or infinite, or if x does not
/// fit in the type.
pub fn least_squares<'a, 'b, T: Scalar>(
    a: impl AsMatrix<'a, Element = T>,
    b: impl AsVector<'b, Element = T>,
) -> Result<Solution<T>> {
    LeastSquares::new(a).solve(b)
}

/// Splits b into b∥ = Ax*, in the span of A's columns, and b⊥, at right angles to them.
///
/// ```
/// let a = leastsq::Matrix::from([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]);
/// let projection = leastsq::project(&a, &[6.0, 0.0, 0.0])?;
/// assert_eq!(projection.parallel, [5.0, 2.0, -1.0]);
/// assert_eq!(projection.perpendicular, [1.0, -2.0, 1.0]);
/// assert_eq!(projection.x, [5.0, -3.0]);
/// # Ok::<(), leastsq::Error>(())
/// ```
///
/// # Errors
/// As for [`least_squares`].
pub fn project<'a, 'b, T: Scalar>(
    a: impl AsMatrix<'a, Element = T>,
    b: impl AsVector<'b, Element = T>,
) -> Result<Projection<T>> {
    LeastSquares::new(a).project(b)
}
