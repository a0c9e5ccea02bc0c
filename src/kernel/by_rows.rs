//! The sums of a sweep for an A whose rows are contiguous, so that it need not be transposed.
//!
//! The roles of [`sweep`](super::sweep) change places: Ax is a dot product for each row, and Aᵀr a
//! combination of the rows. A row holds at least one vector, and its last overlaps the one before.

use fearless_simd::prelude::*;

use super::doubled::{Doubled, Tripled};
use super::prefetch::Run;
use super::simd::{
    MOST_LANES, OFFSET, OffsetSum, lane_sums, lanes, load, overlap, splat, steps, store, strips,
};
use crate::view::MatrixView;

/// Rows between renormalizations, which keeps the error as small as that of a sum down one lane.
const RUN: usize = 32;

/// Calls `step` with each row's number and each of its vectors, and with the high and low parts of
/// x there. `a` has one row for each lane. x is zero in the lanes that have been seen before.
#[inline(always)]
fn for_each_vector<S: Simd>(
    simd: S,
    (a, ahead): (MatrixView<'_, f64>, Run),
    x: &[Doubled<f64>],
    mut step: impl FnMut(usize, S::f64s, [S::f64s; 2]),
) {
    let (lanes, zero) = (lanes::<S, f64>(), splat(simd, 0.0));
    for first in steps::<S, f64>(x.len() + lanes - 1) {
        let at = first.min(x.len() - lanes);
        let (square, x) = (a.block(..lanes, at..at + lanes), &x[at..at + lanes]);
        let high = S::f64s::from_fn(
            simd,
            #[inline(always)]
            |k| x[k].high,
        );
        let low = S::f64s::from_fn(
            simd,
            #[inline(always)]
            |k| x[k].low,
        );
        let seen = overlap::<S, f64>(simd, first - at);
        let (x, ahead) =
            ([seen.select(zero, high), seen.select(zero, low)], ahead.from(at * lanes / 2));
        for i in 0..lanes {
            if i % 2 == 0 {
                ahead.fetch(i / 2 * lanes);
            }
            step(i, load(simd, square.row_slice(i), 0), x);
        }
    }
}

/// The sum of each vector, in a lane of its own.
#[inline(always)]
fn totals<S: Simd>(simd: S, vectors: [S::f64s; MOST_LANES]) -> S::f64s {
    load(simd, &lane_sums::<S, f64, MOST_LANES>(vectors), 0)
}

/// Σ|aᵢⱼxⱼ| for each row of `a`.
#[inline(always)]
pub fn sizes<S: Simd>(simd: S, a: (MatrixView<'_, f64>, Run), x: &[Doubled<f64>]) -> S::f64s {
    let mut sums = [splat(simd, 0.0); MOST_LANES];
    for_each_vector(
        simd,
        a,
        x,
        #[inline(always)]
        |i, a, [x, _]| sums[i] = a.abs().mul_add(x.abs(), sums[i]),
    );
    totals(simd, sums)
}

/// The high and low parts of Ax, given an offset for each row.
#[inline(always)]
pub fn products<S: Simd, const X_HAS_LOW: bool>(
    offsets: S::f64s,
    a: (MatrixView<'_, f64>, Run),
    x: &[Doubled<f64>],
) -> [S::f64s; 2] {
    let (simd, lanes) = (offsets.token(), lanes::<S, f64>());
    let mut sums = [OffsetSum::<S>::new(splat(simd, 0.0)); MOST_LANES];
    for i in 0..lanes {
        sums[i].high = splat(simd, offsets[i]);
    }
    for_each_vector(
        simd,
        a,
        x,
        #[inline(always)]
        |i, a, [high, low]| {
            if X_HAS_LOW {
                sums[i].add_doubled_product(a, high, low)
            } else {
                sums[i].add_product(a, high)
            }
        },
    );
    let (mut highs, mut lows) = ([splat(simd, 0.0); MOST_LANES], [splat(simd, 0.0); MOST_LANES]);
    for i in 0..lanes {
        (highs[i], lows[i]) = (sums[i].high - offsets[i], sums[i].low);
    }
    // The lanes of `high` lie on one grid, so their sum is exact.
    [totals(simd, highs), totals(simd, lows)]
}

/// g += Aᵀr in doubled precision, where `lengths` bound the lengths of A's columns.
#[inline(always)]
pub fn add_gradient<S: Simd>(
    simd: S,
    g: &mut [Tripled<f64>],
    (a, lengths): (MatrixView<'_, f64>, &[f64]),
    r: ([&[f64]; 2], f64),
    ahead: Run,
) {
    let lanes = lanes::<S, f64>();
    for cols in strips(0..g.len(), lanes, 4) {
        let ahead = ahead.from(cols.start * a.nrows() / 2);
        let (g, a) = (&mut g[cols.clone()], (a.block(.., cols.clone()), &lengths[cols]));
        match g.len().div_ceil(lanes) {
            1 => add_strip::<S, 1>(simd, g, a, r, ahead),
            2 => add_strip::<S, 2>(simd, g, a, r, ahead),
            3 => add_strip::<S, 3>(simd, g, a, r, ahead),
            _ => add_strip::<S, 4>(simd, g, a, r, ahead),
        }
    }
}

#[inline(always)]
fn add_strip<S: Simd, const W: usize>(
    simd: S,
    g: &mut [Tripled<f64>],
    (a, lengths): (MatrixView<'_, f64>, &[f64]),
    ([r_high, r_low], r_length): ([&[f64]; 2], f64),
    ahead: Run,
) {
    let ((rows, cols), lanes) = (a.shape(), lanes::<S, f64>());
    assert!(cols >= lanes && cols > (W - 1) * lanes && a.has_contiguous_rows());
    let start = |w: usize| if w == W - 1 { cols - lanes } else { w * lanes };
    let mut sums = [OffsetSum::<S>::new(splat(simd, 0.0)); W];
    let mut offsets = [splat(simd, 0.0); W];
    for w in 0..W {
        offsets[w] = load(simd, lengths, start(w)) * (OFFSET * r_length);
        sums[w].high = offsets[w];
    }
    let (r_high, r_low) = (&r_high[..rows], &r_low[..rows]);
    for i in 0..rows {
        let (row, high, low) = (a.row_slice(i), splat(simd, r_high[i]), splat(simd, r_low[i]));
        for (w, sum) in sums.iter_mut().enumerate() {
            if w % 2 == 0 {
                ahead.fetch((i * cols + w * lanes) / 2);
            }
            sum.add_doubled_product(load(simd, row, start(w)), high, low);
        }
        if (i + 1).is_multiple_of(RUN) {
            for sum in &mut sums {
                sum.renormalize();
            }
        }
    }
    let mut parts = [[0.0; 4 * MOST_LANES]; 2];
    for (w, sum) in sums.iter().enumerate() {
        store::<S, f64>(sum.high - offsets[w], &mut parts[0], start(w));
        store::<S, f64>(sum.low, &mut parts[1], start(w));
    }
    for ((g, &high), &low) in g.iter_mut().zip(&parts[0]).zip(&parts[1]) {
        g.add(high);
        g.add(low);
    }
}
