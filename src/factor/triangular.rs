//! Solving with an upper triangle R or its adjoint. Entries below the diagonal are never read.

use super::split_point;
use crate::kernel::{Part, Sign, add_matvec, add_product};
use crate::matrix::Matrix;
use crate::scalar::{Scalar, is_complex, quotient};
use crate::view::{MatrixView, ViewMut};

/// Rows that are substituted one by one, between products.
const BLOCK: usize = 16;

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

fn substitute<T: Scalar>(t: MatrixView<'_, T>, side: Side, mut x: ViewMut<'_, T>) {
    let n = t.nrows();
    if n > BLOCK {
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
    let mut factors = [T::zero(); BLOCK];
    for step in 0..n {
        let i = if side == Side::Lower { step } else { n - 1 - step };
        let (above, row, below) = x.around_row(i);
        let (solved, first) = if side == Side::Lower { (above, 0) } else { (below, i + 1) };
        (0..step).for_each(|k| factors[k] = t[(i, first + k)]);
        add_matvec(row, Sign::Minus, solved.view().t(), &factors[..step]);
        let inverse = quotient(T::one(), t[(i, i)]);
        row.iter_mut().for_each(|entry| *entry = *entry * inverse);
    }
}
