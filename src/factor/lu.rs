//! A block LU factorization: each block of columns is eliminated from its own rows and those below.
//!
//! That leaves a unit block triangle U above the diagonal, and on and below it the transformations
//! Eₖ, with Eₙ⋯E₁PA = U. Solving then needs only matrix-vector products.

use alloc::vec::Vec;
use core::ops::Range;

use super::elimination::{Pivots, transform};
use crate::kernel::{Sign, add_matvec};
use crate::matrix::Matrix;
use crate::scalar::Real;

/// Wider blocks make faster products, but add work and rounding error of their own.
const BLOCK: usize = 64;

pub struct Lu<F> {
    blocks: Matrix<F>,
    /// Where each row was in A.
    order: Vec<usize>,
}

fn blocks(n: usize) -> impl DoubleEndedIterator<Item = Range<usize>> {
    (0..n).step_by(BLOCK).map(move |first| first..n.min(first + BLOCK))
}

impl<F: Real> Lu<F> {
    /// `None` if a pivot is zero.
    pub fn new(mut a: Matrix<F>) -> Option<Self> {
        let mut pivots = Pivots::new(&a);
        for block in blocks(a.nrows()) {
            let mut a = a.view_mut();
            pivots.eliminate(&mut a, block.clone()).ok()?;
            let (done, rest) = a.block(block.start.., block.start..).split_cols(block.len());
            transform(done.view(), 0, rest);
        }
        Some(Self { blocks: a, order: pivots.order() })
    }

    /// A⁻¹b.
    pub fn solve(&self, b: &[F]) -> Vec<F> {
        let mut x: Vec<F> = self.order.iter().map(|&i| b[i]).collect();
        for block in blocks(x.len()) {
            let replaced = x[block.clone()].to_vec();
            x[block.clone()].fill(F::zero());
            let e = self.blocks.block(block.start.., block.clone());
            add_matvec(&mut x[block.start..], Sign::Plus, e, &replaced);
        }
        for block in blocks(x.len()).rev() {
            let (unsolved, solved) = x.split_at_mut(block.end);
            let u = self.blocks.block(block.clone(), block.end..);
            add_matvec(&mut unsolved[block], Sign::Minus, u, solved);
        }
        x
    }

    /// A⁻ᵀb.
    pub fn solve_transposed(&self, b: &[F]) -> Vec<F> {
        let mut y = b.to_vec();
        for block in blocks(y.len()) {
            let (solved, unsolved) = y.split_at_mut(block.end);
            let u = self.blocks.block(block.clone(), block.end..);
            add_matvec(unsolved, Sign::Minus, u.t(), &solved[block]);
        }
        for block in blocks(y.len()).rev() {
            let mut sums = [F::zero(); BLOCK];
            let (sums, e) =
                (&mut sums[..block.len()], self.blocks.block(block.start.., block.clone()));
            add_matvec(sums, Sign::Plus, e.t(), &y[block.start..]);
            y[block].copy_from_slice(sums);
        }
        let mut x = y.clone();
        self.order.iter().zip(y).for_each(|(&i, y)| x[i] = y);
        x
    }
}
