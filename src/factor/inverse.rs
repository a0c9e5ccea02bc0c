//! A⁻¹ by Gauss-Jordan elimination, in place, with row pivoting.
//!
//! Eliminating some columns leaves in them the transformation that did it, so one product applies
//! it to all the other columns.

use alloc::vec::Vec;

use num_traits::{Float, One, Zero};

use super::{all_finite, in_range, split_point};
use crate::error::{Error, Result, check_shape};
use crate::input::check_finite;
use crate::kernel::{Part, Sign, add_product, largest, vectorized};
use crate::matrix::Matrix;
use crate::scalar::{Scalar, convert, epsilon, quotient};
use crate::view::{MatrixView, ViewMut};

/// Columns that are eliminated one by one.
const BLOCK: usize = 16;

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
        let row = |i| Row {
            origin: i,
            weight: largest(x.row_slice(i)).max(T::Real::min_positive_value()).recip(),
        };
        let mut pivots = Pivots {
            rows: (0..n).map(row).collect(),
            weakest: (0, T::Real::one()),
            panel: Vec::new(),
        };
        pivots.eliminate(&mut x.view_mut(), 0, n)?;
        pivots.unscramble(&mut x);
        let (pivot, size) = pivots.weakest;
        if convert::<_, f64>(size).powi(2) < epsilon::<T::Real>() && is_rounding_noise(*self, &x) {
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

struct Row<F> {
    /// Where the row was in A.
    origin: usize,
    /// One over its largest entry, so that its units do not decide the pivots.
    weight: F,
}

struct Pivots<T: Scalar> {
    rows: Vec<Row<T::Real>>,
    /// The smallest pivot so far, and its weighted size.
    weakest: (usize, T::Real),
    /// A narrow block of columns, copied so that each row of it is one or two vectors.
    panel: Vec<[T; BLOCK]>,
}

impl<T: Scalar> Pivots<T> {
    /// Eliminates the columns `first..end`, and leaves the others untouched but for row swaps.
    fn eliminate(&mut self, a: &mut ViewMut<'_, T>, first: usize, end: usize) -> Result<()> {
        if end - first <= BLOCK {
            return vectorized(
                #[inline(always)]
                || self.eliminate_block(a, first, end),
            );
        }
        let half = split_point(end - first);
        self.eliminate(a, first, first + half)?;
        let (left, right) = a.block(.., first..end).split_cols(half);
        transform(left.view(), first, right);
        self.eliminate(a, first + half, end)?;
        let (left, right) = a.block(.., first..end).split_cols(half);
        transform(right.view(), first + half, left);
        Ok(())
    }

    #[inline(always)]
    fn eliminate_block(&mut self, a: &mut ViewMut<'_, T>, first: usize, end: usize) -> Result<()> {
        let (n, width) = (self.rows.len(), end - first);
        self.panel.resize(n, [T::zero(); BLOCK]);
        for (i, row) in self.panel.iter_mut().enumerate() {
            row[..width].copy_from_slice(&a.row(i)[first..end]);
        }
        for (j, k) in (first..end).enumerate() {
            let (mut best, mut size) = (k, T::Real::zero());
            for i in k..n {
                let candidate = self.panel[i][j].l1_norm() * self.rows[i].weight;
                if candidate > size {
                    (best, size) = (i, candidate);
                }
            }
            if self.panel[best][j].is_zero() {
                return Err(Error::Singular { pivot: k });
            }
            if size < self.weakest.1 {
                self.weakest = (k, size);
            }
            self.rows.swap(k, best);
            self.panel.swap(k, best);
            if width < n {
                a.swap_rows(k, best);
            }
            // Column j leaves the panel, and the same column of the identity takes its place.
            let inverse = quotient(T::one(), self.panel[k][j]);
            let (mut pivot_row, mut keep) = ([T::zero(); BLOCK], [T::zero(); BLOCK]);
            for c in 0..BLOCK {
                pivot_row[c] = if c == j { inverse } else { self.panel[k][c] * inverse };
                keep[c] = if c == j { T::zero() } else { T::one() };
            }
            for row in &mut self.panel {
                let factor = row[j];
                for c in 0..BLOCK {
                    row[c] = row[c] * keep[c] - factor * pivot_row[c];
                }
            }
            self.panel[k] = pivot_row;
        }
        for (i, row) in self.panel.iter().enumerate() {
            a.row(i)[first..end].copy_from_slice(&row[..width]);
        }
        Ok(())
    }

    /// The inverse of A with its rows permuted is A⁻¹ with its columns permuted.
    fn unscramble(&mut self, x: &mut Matrix<T>) {
        let scrambled = self.panel.as_flattened_mut();
        for i in 0..self.rows.len() {
            let row = x.row_mut(i);
            scrambled[..row.len()].copy_from_slice(row);
            self.rows.iter().zip(&*scrambled).for_each(|(from, &entry)| row[from.origin] = entry);
        }
    }
}

/// X ← EX, where E is the identity with `columns` in place of its own, from column `first` on.
fn transform<T: Scalar>(columns: MatrixView<'_, T>, first: usize, mut x: ViewMut<'_, T>) {
    let mut replaced = x.block(first..first + columns.ncols(), ..);
    let pivot_rows = replaced.view().to_matrix();
    replaced.fill(T::zero());
    add_product(x, Part::Whole, Sign::Plus, columns, pivot_rows.view());
}
