//! Solving with an upper triangle R or its adjoint. Entries below the diagonal are never read.

use core::array::from_fn;

use super::{padded, split_point, store_unpadded};
use crate::kernel::{Part, Sign, add_matvec, add_product, keep_loop_scalar, vectorized};
use crate::matrix::Matrix;
use crate::scalar::{Scalar, is_complex, quotient};
use crate::view::{MatrixView, ViewMut};

/// Rows that are substituted one by one, between products.
const BLOCK: usize = 16;
/// The same for many right-hand sides, whose products pay sooner.
pub const LEAF: usize = 8;

#[inline(always)]
fn conjugate<T: Scalar>(x: &mut [T]) {
    if is_complex::<T>() {
        x.iter_mut().for_each(|entry| *entry = entry.conj());
    }
}

/// x ← R⁻¹x. R has contiguous rows.
pub fn solve<T: Scalar>(r: MatrixView<'_, T>, x: &mut [T]) {
    let mut end = x.len();
    while end > 0 {
        let start = (end - 1) / BLOCK * BLOCK;
        let (block, solved) = x[start..].split_at_mut(end - start);
        add_matvec(block, Sign::Minus, r.block(start..end, end..), solved);
        for i in (0..block.len()).rev() {
            let row = &r.row_slice(start + i)[start..end];
            // The newest entry comes last, so that the next row need not wait for the others.
            let rest = (i + 1..row.len()).rev().fold(block[i], |rest, j| rest - row[j] * block[j]);
            block[i] = rest * quotient(T::one(), row[i]);
        }
        end = start;
    }
}

/// x ← R⁻ᴴx. R has contiguous rows.
pub fn solve_adjoint<T: Scalar>(r: MatrixView<'_, T>, x: &mut [T]) {
    conjugate(x);
    for start in (0..x.len()).step_by(BLOCK) {
        let end = x.len().min(start + BLOCK);
        let (block, rest) = x[start..].split_at_mut(end - start);
        let corner = r.block(start..end, start..end).t();
        for i in 0..block.len() {
            let rest =
                corner.row_iter(i).zip(&block[..i]).fold(block[i], |rest, (&r, &x)| rest - r * x);
            block[i] = rest * quotient(T::one(), corner[(i, i)]);
        }
        add_matvec(rest, Sign::Minus, r.block(start..end, end..).t(), block);
    }
    conjugate(x);
}

/// Which triangle of a square holds the entries.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Lower,
    Upper,
}

/// X ← R⁻¹X.
pub fn solve_many<T: Scalar>(r: MatrixView<'_, T>, x: ViewMut<'_, T>) {
    substitute(r, Side::Upper, x);
}

/// X ← R⁻ᴴX.
pub fn solve_many_adjoint<T: Scalar>(r: MatrixView<'_, T>, x: ViewMut<'_, T>) {
    substitute(r.adjoint_in(&mut Matrix::default()), Side::Lower, x);
}

fn substitute<T: Scalar>(t: MatrixView<'_, T>, side: Side, x: ViewMut<'_, T>) {
    let n = t.nrows();
    if n > LEAF {
        let h = split_point(n);
        let (top, bottom) = x.split_rows(h);
        let ((mut first, near), (mut second, far)) = if side == Side::Lower {
            ((top, 0..h), (bottom, h..n))
        } else {
            ((bottom, h..n), (top, 0..h))
        };
        substitute(t.block(near.clone(), near.clone()), side, first.reborrow());
        add_product(
            second.reborrow(),
            Part::Whole,
            Sign::Minus,
            t.block(far.clone(), near),
            first.view(),
        );
        return substitute(t.block(far.clone(), far), side, second);
    }
    vectorized(
        #[inline(always)]
        || substitute_leaf(t, side, x),
    );
}

/// Takes X a square at a time, padded with zeros, so that each row of it is one vector.
#[inline(always)]
fn substitute_leaf<T: Scalar>(t: MatrixView<'_, T>, side: Side, mut x: ViewMut<'_, T>) {
    let (n, cols) = x.shape();
    let row = |step: usize| if side == Side::Lower { step } else { n - 1 - step };
    let mut factors = [[T::zero(); LEAF]; LEAF];
    for (i, factors) in factors.iter_mut().enumerate().take(n) {
        (0..i).for_each(|k| factors[k] = t[(row(i), row(k))]);
        factors[i] = quotient(T::one(), t[(row(i), row(i))]);
    }
    for left in (0..cols).step_by(LEAF) {
        let right = cols.min(left + LEAF);
        let mut solved = [[T::zero(); LEAF]; LEAF];
        for i in 0..n {
            let entries = &mut x.row(row(i))[left..right];
            let mut sums: [T; LEAF] = padded(entries);
            for k in 0..i {
                keep_loop_scalar();
                sums = from_fn(|j| sums[j] - factors[i][k] * solved[k][j]);
            }
            solved[i] = sums.map(|sum| sum * factors[i][i]);
            store_unpadded(&solved[i], entries);
        }
    }
}
