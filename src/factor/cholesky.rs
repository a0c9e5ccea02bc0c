//! A = LLᴴ, stored as the upper triangle R = Lᴴ so that the work runs along rows.

use alloc::vec::Vec;
use core::array::from_fn;

use num_traits::{Float, Zero};

use super::{in_range, padded, split_point, triangular};
use crate::error::{Error, Result, check_shape};
use crate::input::{AsMatrix, AsVector, check, check_finite};
use crate::kernel::{Part, Sign, add_product, copy, keep_loop_scalar, vectorized};
use crate::matrix::Matrix;
use crate::scalar::{Scalar, convert, epsilon, from_parts, scaled};
use crate::view::{MatrixView, ViewMut};

/// Up to this size, scalar loops beat splitting.
const SMALL: usize = 16;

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
    // A difference is zero only between finite entries.
    let miss = |x: T, y: T| (x - y.conj()).l1_norm();
    let n = a.nrows();
    let is_exact = if n <= SMALL || !a.has_contiguous_rows() {
        (0..n).all(|i| (0..=i).all(|j| miss(a[(i, j)], a[(j, i)]).is_zero()))
    } else {
        // Squares of the mirror image are transposed first, so that the comparison runs along rows.
        let starts = |first: usize| (first..n).step_by(SMALL).map(|start| start.min(n - SMALL));
        let square = |top: usize, left: usize| a.block(top..top + SMALL, left..left + SMALL);
        let mut mirror = [[T::zero(); SMALL]; SMALL];
        starts(0).all(|top| {
            starts(top).all(|left| {
                copy(
                    square(left, top).t(),
                    ViewMut::new(mirror.as_flattened_mut(), (SMALL, SMALL), SMALL),
                );
                vectorized(
                    #[inline(always)]
                    || {
                        let mut misses = [T::Real::zero(); SMALL];
                        for (i, mirror) in mirror.iter().enumerate() {
                            keep_loop_scalar();
                            let row: [T; SMALL] = padded(square(top, left).row_slice(i));
                            misses = from_fn(|j| misses[j] + miss(row[j], mirror[j]));
                        }
                        core::hint::black_box(misses) == [T::Real::zero(); SMALL]
                    },
                )
            })
        })
    };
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
pub(crate) fn factor<T: Scalar>(a: ViewMut<'_, T>) -> Result<(), usize> {
    let (n, cols) = a.shape();
    if n <= SMALL && cols <= SMALL {
        return factor_small(a);
    }
    if n <= triangular::LEAF {
        let (mut r11, r12) = a.split_cols(n);
        factor_small(r11.reborrow())?;
        triangular::solve_many_adjoint(r11.view(), r12);
        return Ok(());
    }
    let h = split_point(n);
    let (mut top, mut bottom) = a.split_rows(h);
    factor(top.reborrow())?;
    let (r12, mut buffer) = (top.view().block(.., h..), Matrix::default());
    let r12_adjoint = r12.block(.., ..n - h).adjoint_in(&mut buffer);
    add_product(bottom.block(.., h..), Part::Upper, Sign::Minus, r12_adjoint, r12);
    factor(bottom.block(.., h..)).map_err(|pivot| h + pivot)
}

#[inline]
fn factor_small<T: Scalar>(mut a: ViewMut<'_, T>) -> Result<(), usize> {
    let n = a.shape().0;
    for k in 0..n {
        let (_, row, mut below) = a.around_row(k);
        let pivot = row[k].re();
        if !(pivot > T::Real::zero() && pivot.is_finite()) {
            return Err(k);
        }
        let root = pivot.sqrt();
        let inverse = root.recip();
        row[k] = from_parts(root, T::Real::zero());
        for entry in &mut row[k + 1..] {
            keep_loop_scalar();
            *entry = scaled(*entry, inverse);
        }
        for i in k + 1..n {
            let factor = row[i].conj();
            for (entry, &term) in below.row(i - k - 1)[i..].iter_mut().zip(&row[i..]) {
                keep_loop_scalar();
                *entry = *entry - factor * term;
            }
        }
    }
    Ok(())
}
