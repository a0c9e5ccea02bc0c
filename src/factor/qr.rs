//! A = QR by Householder reflections.
//!
//! The work is done on S = Aᴴ, so that a column of A is a contiguous row. A reflection is
//! I − uᴴu with ‖u‖² = 2, and acts from the right. Row k of S ends up holding column k of R,
//! conjugated, up to the diagonal, and then reflection k.

use alloc::vec::Vec;

use num_traits::{Float, One, Zero};

use super::{in_range, split_point, triangular};
use crate::error::{Error, Result};
use crate::input::{AsMatrix, AsVector, all_finite, check, check_finite};
use crate::kernel::{Part, Sign, add_multiple, add_product, length, sum_of, vectorized};
use crate::matrix::Matrix;
use crate::scalar::{Scalar, convert, epsilon, from_parts, is_complex, scaled};
use crate::view::{MatrixView, ViewMut};

/// Columns that are reflected one by one.
const BLOCK: usize = 16;
/// The most reflections that are applied as one product: its extra work grows with their number.
const WIDEST_BLOCK: usize = 64;

/// The factorization A = QR, with Q held as reflections. See [`MatrixView::qr`].
#[derive(Clone, Debug)]
pub struct Qr<T> {
    s: Matrix<T>,
    diagonal: Vec<T>,
}

impl<T: Scalar> MatrixView<'_, T> {
    /// Factors an m×n matrix as QR, where Q has k = min(m, n) orthonormal columns and R is upper
    /// triangular.
    ///
    /// ```
    /// let qr = leastsq::Matrix::<f64>::from([[3.0], [4.0]]).qr()?;
    /// assert_eq!(qr.r()[(0, 0)].abs(), 5.0);
    /// assert!((qr.solve(&[7.0, 1.0])?[0] - 1.0).abs() < 1e-15);
    /// # Ok::<(), leastsq::Error>(())
    /// ```
    ///
    /// # Errors
    /// If an entry is not finite, or R overflows.
    pub fn qr(&self) -> Result<Qr<T>> {
        let qr = Qr::of_adjoint(self.adjoint(), self.ncols());
        // NaN and infinity spread, so the result shows whether the input needs a search.
        if all_finite(qr.s.as_slice()) && all_finite(&qr.diagonal) {
            return Ok(qr);
        }
        check_finite("a", *self)?;
        Err(Error::OutOfRange {
            index: qr.diagonal.iter().position(|entry| !entry.is_finite()).unwrap_or(0),
        })
    }
}

impl<T: Scalar> Qr<T> {
    /// Factors the first `cols` columns of A, given Aᴴ, and reflects the others with them.
    pub(crate) fn of_adjoint(mut s: Matrix<T>, cols: usize) -> Self {
        let mut diagonal = alloc::vec![T::zero(); cols.min(s.ncols())];
        factor(s.view_mut(), &mut diagonal);
        Self { s, diagonal }
    }

    /// R, which is k×n.
    pub fn r(&self) -> Matrix<T> {
        let mut r = self.s.block(.., ..self.diagonal.len()).adjoint();
        for (i, entry) in self.diagonal.iter().enumerate() {
            r.row_mut(i)[..i].fill(T::zero());
            r[(i, i)] = entry.conj();
        }
        r
    }

    /// Q, which is m×k. Solving does not need it.
    pub fn q(&self) -> Matrix<T> {
        let k = self.diagonal.len();
        let mut rows =
            Matrix::from_fn(k, self.s.ncols(), |i, j| if i == j { T::one() } else { T::zero() });
        for first in (0..k).step_by(WIDEST_BLOCK).rev() {
            let block = self.s.block(first..k.min(first + WIDEST_BLOCK), first..);
            reflect_all(block, Order::Backward, rows.view_mut().block(first.., first..));
        }
        rows.adjoint()
    }

    /// The x that minimises ‖Ax − b‖, without refinement.
    /// [`least_squares`](crate::least_squares) is more accurate, and takes any rank.
    ///
    /// # Errors
    /// If `b` has the wrong length or is not finite, if A's columns are dependent, or if x overflows.
    pub fn solve<'b>(&self, b: impl AsVector<'b, Element = T>) -> Result<Vec<T>> {
        check("b", b.as_column(), (self.s.ncols(), 1))?;
        self.solve_many(b.as_column()).map(Matrix::into_vec)
    }

    /// [`solve`](Self::solve) for each column of B.
    ///
    /// # Errors
    /// As for [`solve`](Self::solve).
    pub fn solve_many<'b>(&self, b: impl AsMatrix<'b, Element = T>) -> Result<Matrix<T>> {
        let (b, (n, m)) = (b.as_matrix(), self.s.shape());
        check("b", b, (m, b.ncols()))?;
        let noise: T::Real = convert(DEPENDENT * epsilon::<T::Real>());
        let vanishes = |&j: &usize| {
            j >= m || self.diagonal[j].abs() <= noise * length(&self.s.row_slice(j)[..j])
        };
        if let Some(pivot) = (0..n).find(vanishes) {
            return Err(Error::Singular { pivot });
        }
        let mut rows = b.adjoint();
        for first in (0..n).step_by(WIDEST_BLOCK) {
            let block = self.s.block(first..n.min(first + WIDEST_BLOCK), first..);
            reflect_all(block, Order::Forward, rows.view_mut().block(.., first..));
        }
        let mut x = rows.block(.., ..n).adjoint();
        triangular::solve_many(self.r().view(), x.view_mut());
        in_range(x)
    }
}

/// A column within this many ε of the span of the others, relative to its length, depends on them.
pub(crate) const DEPENDENT: f64 = 64.0;

/// Finds one reflection for each entry of `diagonal`, and applies them to all of S.
fn factor<T: Scalar>(mut s: ViewMut<'_, T>, diagonal: &mut [T]) {
    let k = diagonal.len();
    if k <= BLOCK && s.shape().0 <= 2 * BLOCK {
        return vectorized(
            #[inline(always)]
            || {
                for (i, entry) in diagonal.iter_mut().enumerate() {
                    let (_, row, mut below) = s.around_row(i);
                    *entry = make_reflection(&mut row[i..]);
                    reflect(&row[i..], below.block(.., i..));
                }
            },
        );
    }
    let h = if k <= BLOCK { k } else { split_point(k).min(WIDEST_BLOCK) };
    let (mut top, mut bottom) = s.split_rows(h);
    factor(top.reborrow(), &mut diagonal[..h]);
    reflect_all(top.view(), Order::Forward, bottom.reborrow());
    if h < k {
        factor(bottom.block(.., h..), &mut diagonal[h..]);
    }
}

/// Overwrites x with the u that reflects it to (β, 0, …, 0), and returns β.
#[inline(always)]
fn make_reflection<T: Scalar>(x: &mut [T]) -> T {
    let (norm, lead) = (length(x), x[0].abs());
    if x.len() == 1 || norm < T::Real::min_positive_value() {
        let beta = x[0];
        x.fill(T::zero());
        return beta;
    }
    // β points away from x₀, so that nothing cancels in u₀ = x₀ − β.
    let phase =
        if lead.is_zero() { T::one() } else { from_parts(x[0].re() / lead, x[0].im() / lead) };
    let root = (lead / norm + T::Real::one()).sqrt();
    let shrink = (root * norm).recip();
    x.iter_mut().for_each(|entry| *entry = scaled(*entry, shrink));
    x[0] = scaled(phase, root);
    if is_complex::<T>() {
        // The phase adds roundings of its own, so one Newton step brings ‖u‖² back to 2.
        let (re, im, two) = (x[0].re(), x[0].im(), T::Real::one() + T::Real::one());
        let rest = sum_of(&x[1..], &x[1..], |u, _| (u * u.conj()).re());
        let (larger, smaller) = (Float::max(re.abs(), im.abs()), Float::min(re.abs(), im.abs()));
        let excess = Float::mul_add(smaller, smaller, Float::mul_add(larger, larger, -two) + rest);
        x[0] = x[0] - scaled(x[0], excess / (two * root * root));
    }
    -scaled(phase, norm)
}

/// S ← S(I − uᴴu).
#[inline(always)]
fn reflect<T: Scalar>(u: &[T], mut s: ViewMut<'_, T>) {
    for i in 0..s.shape().0 {
        let row = s.row(i);
        add_multiple(
            row,
            -sum_of(
                row,
                u,
                #[inline(always)]
                |s, u| s * u.conj(),
            ),
            u,
        );
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Forward,
    Backward,
}

/// Applies the reflections on and above the diagonal of `stored` to S.
///
/// With U holding them as rows, their product is I − UᴴTU, where T⁻¹ is the upper triangle of UUᴴ
/// with ones on its diagonal. In reverse order it is I − UᴴTᴴU.
fn reflect_all<T: Scalar>(stored: MatrixView<'_, T>, order: Order, mut s: ViewMut<'_, T>) {
    let (k, rows) = (stored.nrows(), s.shape().0);
    if rows <= BLOCK {
        return vectorized(
            #[inline(always)]
            || {
                for step in 0..k {
                    let i = if order == Order::Forward { step } else { k - 1 - step };
                    reflect(&stored.row_slice(i)[i..], s.block(.., i..));
                }
            },
        );
    }
    let mut u = stored.to_matrix();
    (0..k).for_each(|i| u.row_mut(i)[..i].fill(T::zero()));
    let u_adjoint = u.adjoint();
    let mut t_inverse = Matrix::zeros(k, k);
    add_product(t_inverse.view_mut(), Part::Upper, Sign::Plus, u.view(), u_adjoint.view());
    (0..k).for_each(|i| t_inverse[(i, i)] = T::one());
    let mut t = Matrix::identity(k);
    match order {
        Order::Forward => triangular::solve_many(t_inverse.view(), t.view_mut()),
        Order::Backward => triangular::solve_many_adjoint(t_inverse.view(), t.view_mut()),
    }
    let w = s.view() * u_adjoint * t;
    add_product(s, Part::Whole, Sign::Minus, w.view(), u.view());
}
