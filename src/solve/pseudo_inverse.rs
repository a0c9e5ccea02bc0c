//! A⁺, whose column i is the solution for b = eᵢ.

use alloc::vec::Vec;

use super::options::LeastSquares;
use super::problem::Problem;
use super::refine::Aim;
use super::route;
use super::shifts::Shifts;
use super::source::{assemble, is_narrow};
use crate::error::Result;
use crate::factor::in_range;
use crate::factor::pivoted::gram_of;
use crate::kernel::has_doubled_precision;
use crate::matrix::{Matrix, through_view};
use crate::method::Method;
use crate::scalar::{Real, Scalar, parts, shifted};
use crate::view::MatrixView;

/// Columns of the identity that are solved for at a time.
const BATCH: usize = 256;

impl<T: Scalar> Matrix<T> {
    through_view! { fn pseudo_inverse() -> Result<Self>; }
}

impl<T: Scalar> MatrixView<'_, T> {
    /// The Moore-Penrose inverse A⁺, with the rank that [`least_squares`](crate::least_squares)
    /// finds. To solve one problem, that call is faster and more accurate than A⁺b.
    ///
    /// ```
    /// let a = leastsq::Matrix::from([[1.0, 1.0], [1.0, 1.0]]);
    /// assert_eq!(a.pseudo_inverse()?.as_slice(), [0.25; 4]);
    /// # Ok::<(), leastsq::Error>(())
    /// ```
    ///
    /// # Errors
    /// If an entry is not finite, or the result overflows.
    pub fn pseudo_inverse(&self) -> Result<Matrix<T>> {
        let ((m, n), problem) = (self.shape(), LeastSquares::new(self));
        if m > n {
            let inverse = if const { is_narrow::<T>() } {
                through_gram(&problem.prepare::<f64>()?.problem)?
            } else {
                through_gram(&problem.prepare::<T::Real>()?.problem)?
            };
            if let Some(inverse) = inverse {
                return in_range(inverse);
            }
        }
        let mut transpose = Matrix::zeros(0, n);
        for first in (0..m).step_by(BATCH) {
            let identity = Matrix::from_fn(m, BATCH.min(m - first), |i, j| {
                if i == first + j { T::one() } else { T::zero() }
            });
            transpose.append(Matrix::from_rows(
                problem.solve_many(&identity)?.into_iter().map(|solution| solution.x),
            )?);
        }
        Ok(transpose.transpose())
    }
}

/// A⁺ = (AᴴA)⁺Aᴴ in doubled precision, which takes O(mn²) time where m solves take O(m²n).
/// `None` if κ is so large that this would lose more digits than A⁺b must.
fn through_gram<T: Scalar, F: Real>(problem: &Problem<'_, F>) -> Result<Option<Matrix<T>>> {
    if !has_doubled_precision::<F>() {
        return Ok(None);
    }
    let (m, n) = problem.a.shape();
    let methods = [Method::DoubledCholesky, Method::PivotedQr];
    let plan = route::solve_by(&methods, problem, &Matrix::zeros(m, 0), Aim::Solution)?.plan;
    if plan.condition * problem.settings.cancellation() > 1.0 {
        return Ok(None);
    }
    // Row k is the x that the gradient eₖ leads to.
    let mut map = gram_of(&plan.factor.root().expect("both methods have a root"));
    if let Some(space) = &plan.null_space {
        (0..n).for_each(|k| space.shorten(map.row_mut(k)));
    }
    let (map, design) = (map.transpose(), problem.design(None, Shifts::clone(&plan.shifts)));
    // The first row of a complex entry's block is its conjugate.
    let row = |j: usize| -> Vec<T> {
        let (entries, _) = design.residuals(None, map.row_slice(j), |_, r| {
            (shifted(F::zero() - r.high, plan.shifts.of(j)), r.low)
        });
        assemble::<T, F>(entries).into_iter().map(T::conj).collect()
    };
    let entries = (0..n).step_by(parts::<T>()).flat_map(row).collect();
    Matrix::from_vec(n / parts::<T>(), m / parts::<T>(), entries).map(Some)
}
