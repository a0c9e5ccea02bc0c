//! Every kernel as a plain loop, for any scalar.

use super::doubled::{Doubled, Tripled};
use super::panel::Panel;
use super::prefetch::fetch_at;
use super::product::{Part, Sign};
use super::simd::keep_loop_scalar;
use super::tuning::FETCHED_ENTRIES;
use super::vector::dot;
use crate::scalar::{Element, Real};
use crate::view::{MatrixView, ViewMut};

/// Columns that a copy across the grain takes at a time, so that each cache line is used up.
const COPY_BLOCK: usize = 32;

#[inline(always)]
pub fn copy<A, B>(from: MatrixView<'_, A>, mut to: ViewMut<'_, B>, convert: impl Fn(&A) -> B) {
    let (rows, cols) = from.shape();
    let width = if from.runs_along_rows() { cols.max(1) } else { COPY_BLOCK };
    // The hardware does not see scattered entries coming.
    let ahead =
        (rows * cols >= FETCHED_ENTRIES).then(|| from.addresses().2.wrapping_mul(width as isize));
    let mut left = 0;
    while left < cols {
        let block = from.block(.., left..cols.min(left + width));
        for i in 0..rows {
            for (to, from) in to.row(i)[left..].iter_mut().zip(block.row_iter(i)) {
                keep_loop_scalar();
                if let Some(ahead) = ahead {
                    fetch_at(from, ahead);
                }
                *to = convert(from);
            }
        }
        left += width;
    }
}

#[inline(always)]
pub fn add_product<T: Element>(
    mut c: ViewMut<'_, T>,
    part: Part,
    sign: Sign,
    a: MatrixView<'_, T>,
    b: MatrixView<'_, T>,
) {
    // A few sums at a time stay in registers.
    const WIDTH: usize = 4;
    for i in 0..a.nrows() {
        let first = if part == Part::Upper { i.min(b.ncols()) } else { 0 };
        let (chunks, rest) = c.row(i)[first..].as_chunks_mut::<WIDTH>();
        for (k, chunk) in chunks.iter_mut().enumerate() {
            let (left, mut sums) = (first + k * WIDTH, chunk.clone());
            let b = b.block(..a.ncols(), left..left + WIDTH);
            for (p, a_ip) in a.row_iter(i).enumerate() {
                for (j, sum) in sums.iter_mut().enumerate() {
                    *sum = sign.apply(sum.clone(), a_ip.clone() * b[(p, j)].clone());
                }
            }
            *chunk = sums;
        }
        for (c_ij, j) in rest.iter_mut().rev().zip((0..b.ncols()).rev()) {
            let terms = a.row_iter(i).zip(b.t().row_iter(j));
            *c_ij = terms.fold(c_ij.clone(), |sum, (a, b)| sign.apply(sum, a.clone() * b.clone()));
        }
    }
}

#[inline(always)]
pub fn add_matvec<T: Element>(y: &mut [T], sign: Sign, a: MatrixView<'_, T>, x: &[T]) {
    for (i, y) in y.iter_mut().enumerate() {
        let sum = a.row_iter(i).zip(x).fold(T::zero(), |sum, (a, x)| sum + a.clone() * x.clone());
        *y = sign.apply(y.clone(), sum);
    }
}

pub fn add_gram<F: Real>(mut g: ViewMut<'_, F>, step: usize, panel: &Panel<F>) {
    for i in 0..g.shape().0 {
        for (j, g_ij) in g.row(i).iter_mut().enumerate().skip(step * i) {
            *g_ij = *g_ij + dot(panel.col(step * i), panel.col(j));
        }
    }
}

pub fn add_doubled_gram<F: Real>(mut g: ViewMut<'_, Doubled<F>>, panel: &Panel<F>) {
    for i in 0..g.shape().0 {
        for (j, g_ij) in g.row(i).iter_mut().enumerate().skip(i) {
            *g_ij = *g_ij + sum_over_rows(panel, |row| panel.entry(row, i) * panel.entry(row, j));
        }
    }
}

pub fn residual<F: Real>(
    r: &mut Panel<F>,
    panel: &Panel<F>,
    b: Option<usize>,
    x: &[Doubled<F>],
) -> F {
    let (mut high, mut low) = r.planes();
    for i in 0..panel.rows() {
        let b_i = b.map_or(F::zero().into(), |b| panel.entry(i, b));
        let r_i = x.iter().enumerate().fold(b_i, |r_i, (j, &x_j)| r_i - panel.entry(i, j) * x_j);
        (high.row(0)[i], low.row(0)[i]) = (r_i.high, r_i.low);
    }
    dot(r.col(0), r.col(0))
}

pub fn add_gradient<F: Real>(g: &mut [Tripled<F>], panel: &Panel<F>, r: &Panel<F>) {
    for (j, g_j) in g.iter_mut().enumerate() {
        let sum = sum_over_rows(panel, |i| panel.entry(i, j) * r.entry(i, 0));
        g_j.add(sum.high);
        g_j.add(sum.low);
    }
}

fn sum_over_rows<F: Real>(panel: &Panel<F>, term: impl Fn(usize) -> Doubled<F>) -> Doubled<F> {
    (0..panel.rows()).fold(F::zero().into(), |sum, i| sum + term(i))
}
