//! A = LLᴴ, stored as the upper triangle R = Lᴴ so that the work runs along rows.

use alloc::vec::Vec;

use num_traits::{Float, Zero};

use super::{in_range, split_point, triangular};
use crate::error::{Error, Result, check_shape};
use crate::input::{AsMatrix, AsVector, check, check_finite};
use crate::kernel::{Part, Sign, add_matvec, add_product};
use crate::matrix::Matrix;
use crate::scalar::{Scalar, convert, epsilon, from_parts, scaled};
use crate::view::{MatrixView, ViewMut};

/// Up to this size, one matrix-vector product for each row beats splitting.
const BLOCK: usize = 64;

/// The Cholesky factorization A = LLᴴ of a positive definite matrix. See [`MatrixView::cholesky`].
#[derive(Clone, Debug)]
pub struct Cholesky<T> {
    r: Matrix<T>,
}

impl<T: Scalar> MatrixView<'_, T> {
    /// Factors a symmetric (or Hermitian) positive definite matrix as LLᴴ.
    ///
    /// ```
    /// let cholesky = leastsq::Matrix::from([[4.0, 2.0], [2.0, 10.0]]).cholesky()?;
    /// assert_eq!(cholesky.l().as_slice(), [2.0, 0.0, 1.0, 3.0]);
    /// assert_eq!(cholesky.solve(&[6.0, 12.0])?, [1.0, 1.0]);
    /// # Ok::<(), leastsq::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the matrix is not square, finite and symmetric, or a pivot is not positive by more than
    /// its own rounding error.
    pub fn cholesky(&self) -> Result<Cholesky<T>> {
        let n = self.nrows();
        check_shape("a", self.shape(), (n, n))?;
        let mut r = self.to_matrix();
        check_hermitian("a", r.view())?;
        let noise: T::Real = convert(n as f64 * epsilon::<T::Real>());
        let factored = factor(r.view_mut()).err().unwrap_or(n);
        let lost = |&i: &usize| r[(i, i)].re().powi(2) <= noise * self[(i, i)].re();
        match (0..factored).find(lost).unwrap_or(factored) {
            pivot if pivot < n => Err(Error::NotPositiveDefinite { argument: "a", pivot }),
            _ => Ok(Cholesky { r }),
        }
    }
}

impl<T: Scalar> Cholesky<T> {
    /// The lower triangular factor L.
    pub fn l(&self) -> Matrix<T> {
        Matrix::from_fn(self.r.nrows(), self.r.nrows(), |i, j| {
            if j <= i { self.r[(j, i)].conj() } else { T::zero() }
        })
    }

    /// Solves Ax = b.
    ///
    /// # Errors
    /// If `b` has the wrong length or is not finite, or x overflows.
    pub fn solve<'b>(&self, b: impl AsVector<'b, Element = T>) -> Result<Vec<T>> {
        check("b", b.as_column(), (self.r.nrows(), 1))?;
        let mut x = b.as_column().to_matrix();
        triangular::solve_adjoint(self.r.view(), x.as_mut_slice());
        triangular::solve(self.r.view(), x.as_mut_slice());
        in_range(x).map(Matrix::into_vec)
    }

    /// Solves AX = B.
    ///
    /// # Errors
    /// As for [`solve`](Self::solve).
    pub fn solve_many<'b>(&self, b: impl AsMatrix<'b, Element = T>) -> Result<Matrix<T>> {
        let b = b.as_matrix();
        check("b", b, (self.r.nrows(), b.ncols()))?;
        let mut x = b.to_matrix();
        triangular::solve_many_adjoint(self.r.view(), x.view_mut());
        triangular::solve_many(self.r.view(), x.view_mut());
        in_range(x)
    }
}

/// Checks that a square matrix is finite, and Hermitian to half of its digits. That lets through
/// the rounding of whatever computed it.
#[inline]
pub(crate) fn check_hermitian<T: Scalar>(
    argument: &'static str,
    a: MatrixView<'_, T>,
) -> Result<()> {
    /// Rows that are compared together, so that each cache line of the mirror image is used up.
    const STRIP: usize = 32;
    let n = a.nrows();
    let mut is_exact = true;
    for top in (0..n).step_by(STRIP) {
        for j in top..n {
            let end = (j + 1).min(top + STRIP);
            let (row, mirror) = (a.block(j..=j, top..end), a.block(top..end, j..=j).t());
            // A difference is zero only between finite entries.
            is_exact &= row
                .row_iter(0)
                .zip(mirror.row_iter(0))
                .fold(true, |all, (&x, &y)| all & (x - y.conj()).is_zero());
        }
    }
    if is_exact { Ok(()) } else { check_nearly_hermitian(argument, a) }
}

fn check_nearly_hermitian<T: Scalar>(argument: &'static str, a: MatrixView<'_, T>) -> Result<()> {
    check_finite(argument, a)?;
    let slack: T::Real = convert(epsilon::<T::Real>().sqrt());
    let roots: Vec<T::Real> = (0..a.nrows()).map(|i| a[(i, i)].abs().sqrt()).collect();
    for row in 0..a.nrows() {
        let differs = |&col: &usize| {
            (a[(row, col)] - a[(col, row)].conj()).l1_norm() > slack * roots[row] * roots[col]
        };
        if let Some(col) = (0..=row).find(differs) {
            return Err(Error::NotSymmetric { argument, row, col });
        }
    }
    Ok(())
}

/// Overwrites the upper triangle of A with R, or returns the first pivot that is not positive.
/// Columns beyond the square become R⁻ᴴ times themselves.
pub(crate) fn factor<T: Scalar>(mut a: ViewMut<'_, T>) -> Result<(), usize> {
    let (n, cols) = a.shape();
    if n > BLOCK {
        let h = split_point(n);
        let (top, bottom) = a.split_rows(h);
        let ((mut r11, mut r12), (_, mut a22)) = (top.split_cols(h), bottom.split_cols(h));
        factor(r11.reborrow())?;
        triangular::solve_many_adjoint(r11.view(), r12.reborrow());
        let (r12, mut buffer) = (r12.view(), Matrix::default());
        add_product(
            a22.reborrow(),
            Part::Upper,
            Sign::Minus,
            r12.block(.., ..n - h).adjoint_in(&mut buffer),
            r12,
        );
        return factor(a22).map_err(|pivot| h + pivot);
    }
    let mut column = [T::zero(); BLOCK];
    for i in 0..n {
        let (above, row, _) = a.around_row(i);
        let (above, row) = (above.view().block(.., i..cols).t(), &mut row[i..]);
        column.iter_mut().zip(above.row_iter(0)).for_each(|(to, from)| *to = from.conj());
        add_matvec(row, Sign::Minus, above, &column[..i]);
        let pivot = row[0].re();
        if !(pivot > T::Real::zero() && pivot.is_finite()) {
            return Err(i);
        }
        let root = pivot.sqrt();
        let inverse = root.recip();
        row.iter_mut().for_each(|entry| *entry = scaled(*entry, inverse));
        row[0] = from_parts(root, T::Real::zero());
    }
    Ok(())
}
