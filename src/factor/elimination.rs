//! Gauss-Jordan elimination, in place, with row pivoting.
//!
//! Eliminating some columns leaves in them the transformation that did it, so one product applies
//! it to all the other columns.

use alloc::vec::Vec;
use core::ops::Range;

use num_traits::{Float, One, Zero};

use super::{padded, split_point, store_unpadded};
use crate::error::{Error, Result};
use crate::kernel::{Part, Sign, add_product, keep_loop_scalar, largest, vectorized};
use crate::matrix::Matrix;
use crate::scalar::{Scalar, quotient};
use crate::view::{MatrixView, ViewMut};

/// Columns that are eliminated one by one.
const BLOCK: usize = 16;

struct Row<F> {
    /// Where the row was in A.
    origin: usize,
    /// One over its largest entry, so that its units do not decide the pivots.
    weight: F,
}

pub struct Pivots<T: Scalar> {
    rows: Vec<Row<T::Real>>,
    /// The smallest pivot so far, and its weighted size.
    pub weakest: (usize, T::Real),
    /// A narrow block of columns, copied so that each row of it is one or two vectors.
    panel: Vec<[T; BLOCK]>,
}

impl<T: Scalar> Pivots<T> {
    #[inline]
    pub fn new(a: &Matrix<T>) -> Self {
        let weight = |i| largest(a.row_slice(i)).max(T::Real::min_positive_value()).recip();
        let rows = (0..a.nrows()).map(|i| Row { origin: i, weight: weight(i) }).collect();
        Self { rows, weakest: (0, T::Real::one()), panel: Vec::new() }
    }

    /// Where each row was in A.
    pub fn order(&self) -> Vec<usize> {
        self.rows.iter().map(|row| row.origin).collect()
    }

    /// Eliminates `cols` from the rows from its start on. Other entries only swap rows.
    #[inline]
    pub fn eliminate(&mut self, a: &mut ViewMut<'_, T>, cols: Range<usize>) -> Result<()> {
        self.halve(a, cols.start, cols)
    }

    fn halve(&mut self, a: &mut ViewMut<'_, T>, top: usize, cols: Range<usize>) -> Result<()> {
        if cols.len() <= BLOCK {
            return vectorized(
                #[inline(always)]
                || self.eliminate_block(a, top, cols),
            );
        }
        let half = split_point(cols.len());
        let (first, middle) = (cols.start, cols.start + half);
        self.halve(a, top, first..middle)?;
        let (left, right) = a.block(top.., cols.clone()).split_cols(half);
        transform(left.view(), first - top, right);
        self.halve(a, top, middle..cols.end)?;
        let (left, right) = a.block(top.., cols).split_cols(half);
        transform(right.view(), middle - top, left);
        Ok(())
    }

    #[inline(always)]
    fn eliminate_block(
        &mut self,
        a: &mut ViewMut<'_, T>,
        top: usize,
        cols: Range<usize>,
    ) -> Result<()> {
        let (n, width) = (self.rows.len(), cols.len());
        self.panel.resize(n, [T::zero(); BLOCK]);
        let (panel, rows) = (&mut self.panel[..n], &mut self.rows[..n]);
        for (i, row) in panel.iter_mut().enumerate().skip(top) {
            *row = padded(&a.row(i)[cols.clone()]);
        }
        for (j, k) in cols.clone().enumerate() {
            let (mut best, mut size) = (k, T::Real::zero());
            for i in k..n {
                let candidate = panel[i][j].l1_norm() * rows[i].weight;
                if candidate > size {
                    // A branch that is seldom taken lets the search run ahead of its comparisons.
                    keep_loop_scalar();
                    (best, size) = (i, candidate);
                }
            }
            if panel[best][j].is_zero() {
                return Err(Error::Singular { pivot: k });
            }
            if size < self.weakest.1 {
                self.weakest = (k, size);
            }
            rows.swap(k, best);
            panel.swap(k, best);
            if width < n {
                a.swap_rows(k, best);
            }
            // Column j leaves the panel, and the same column of the identity takes its place.
            let inverse = quotient(T::one(), panel[k][j]);
            let (mut pivot_row, mut keep) = ([T::zero(); BLOCK], [T::zero(); BLOCK]);
            for c in 0..BLOCK {
                pivot_row[c] = if c == j { inverse } else { panel[k][c] * inverse };
                keep[c] = if c == j { T::zero() } else { T::one() };
            }
            for row in &mut panel[top..] {
                keep_loop_scalar();
                let factor = row[j];
                for c in 0..BLOCK {
                    row[c] = row[c] * keep[c] - factor * pivot_row[c];
                }
            }
            panel[k] = pivot_row;
        }
        for (i, row) in panel.iter().enumerate().skip(top) {
            store_unpadded(row, &mut a.row(i)[cols.clone()]);
        }
        Ok(())
    }

    /// The inverse of A with its rows permuted is A⁻¹ with its columns permuted.
    pub fn unscramble(&mut self, x: &mut Matrix<T>) {
        let scrambled = self.panel.as_flattened_mut();
        for i in 0..self.rows.len() {
            let row = x.row_mut(i);
            scrambled[..row.len()].copy_from_slice(row);
            self.rows.iter().zip(&*scrambled).for_each(|(from, &entry)| row[from.origin] = entry);
        }
    }
}

/// X ← EX, where E is the identity with `columns` in place of its own, from column `first` on.
pub fn transform<T: Scalar>(columns: MatrixView<'_, T>, first: usize, mut x: ViewMut<'_, T>) {
    let mut replaced = x.block(first..first + columns.ncols(), ..);
    let pivot_rows = replaced.view().to_matrix();
    replaced.fill(T::zero());
    add_product(x, Part::Whole, Sign::Plus, columns, pivot_rows.view());
}
