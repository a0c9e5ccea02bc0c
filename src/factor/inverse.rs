//! A⁻¹, by eliminating every column from every row.

use super::elimination::Pivots;
use super::in_range;
use crate::error::{Error, Result, check_shape};
use crate::input::{all_finite, check_finite};
use crate::matrix::Matrix;
use crate::scalar::{Scalar, convert, epsilon};
use crate::view::MatrixView;

impl<T: Scalar> MatrixView<'_, T> {
    /// A⁻¹, by blocked Gauss-Jordan elimination with row pivoting.
    ///
    /// ```
    /// let a = leastsq::Matrix::from([[0.0, 2.0], [4.0, 0.0]]);
    /// assert_eq!(a.inverse()?.as_slice(), [0.0, 0.25, 0.5, 0.0]);
    /// # Ok::<(), leastsq::Error>(())
    /// ```
    ///
    /// Integers have no inverse, so this does not compile:
    ///
    /// ```compile_fail
    /// leastsq::Matrix::from([[0, 2], [4, 0]]).inverse();
    /// ```
    ///
    /// # Errors
    /// If the matrix is not square and finite, if it is singular to within the rounding of its
    /// entries, or if the inverse overflows.
    pub fn inverse(&self) -> Result<Matrix<T>> {
        let n = self.nrows();
        check_shape("a", self.shape(), (n, n))?;
        let mut x = self.to_matrix();
        if !all_finite(x.as_slice()) {
            check_finite("a", *self)?;
        }
        let mut pivots = Pivots::new(&x);
        pivots.eliminate(&mut x.view_mut(), 0..n)?;
        pivots.unscramble(&mut x);
        let (pivot, size) = pivots.weakest;
        let size: f64 = convert(size);
        if size * size < epsilon::<T::Real>() && is_rounding_noise(*self, &x) {
            return Err(Error::Singular { pivot });
        }
        in_range(x)
    }
}

/// Whether the ones on the diagonal of XA are no larger than the rounding of the terms that sum
/// to them. Unlike the size of a pivot, this does not depend on the units of rows or columns.
fn is_rounding_noise<T: Scalar>(a: MatrixView<'_, T>, x: &Matrix<T>) -> bool {
    let noise = 2.0 * a.nrows() as f64 * epsilon::<T::Real>();
    (0..a.nrows()).any(|i| {
        let terms = x.row_slice(i).iter().zip(a.t().row_iter(i));
        terms.map(|(&x, &a)| convert::<_, f64>((x * a).l1_norm())).sum::<f64>() * noise >= 1.0
    })
}
