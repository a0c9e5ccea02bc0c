//! The two halves of a refinement step on one panel: r = b − Ax, and g += Aᵀr.
//!
//! A is the panel's first columns, as many as x has entries. A residual is a panel of one column
//! with both planes. Where the panel borrows an A with contiguous rows, [`by_rows`] does the sums.

use fearless_simd::Level;
use fearless_simd::prelude::*;

use super::by_rows;
use super::doubled::{Doubled, Tripled};
use super::panel::Panel;
use super::simd::{
    OFFSET, OffsetSum, dispatch, lane_sums, lanes, load, load_each, splat, steps, store,
};
use crate::view::MatrixView;

/// How closely a sweep follows the exact sums.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Precision {
    /// Doubled precision, against one bound for all the rows.
    Doubled,
    /// r in doubled precision against each row's own size, and Aᵀr in tripled precision.
    /// A large residual needs this once κ²ε² is no longer negligible.
    Tripled,
}

/// Sums that run side by side, to hide the latency of each.
const CHAINS: usize = 4;

/// r = b − Ax, where b is the column `b` of the panel, or zero. Returns ‖r‖².
///
/// `bound`, if there is one, is at least |bᵢ| + Σ|aᵢⱼxⱼ| for every row.
pub fn residual(
    level: Level,
    r: &mut Panel<f64>,
    panel: &Panel<f64>,
    b: Option<usize>,
    x: &[Doubled<f64>],
    bound: Option<f64>,
) -> f64 {
    dispatch!(level, simd => residual_with(simd, r, panel, b, x, bound))
}

#[inline(always)]
fn residual_with<S: Simd>(
    simd: S,
    r: &mut Panel<f64>,
    panel: &Panel<f64>,
    b: Option<usize>,
    x: &[Doubled<f64>],
    bound: Option<f64>,
) -> f64 {
    let (lanes, height) = (lanes::<S, f64>(), panel.height());
    let (high, low) = r.padded_planes();
    let mut out = (high.into_row(0), low.into_row(0), splat(simd, 0.0));
    let has_low = x.iter().any(|x| x.low != 0.0);

    let a = panel.leading(x.len());
    let mut at = 0;
    while a.t().has_contiguous_rows() && height - at >= CHAINS * lanes {
        residual_rows::<S, CHAINS>(&mut out, (panel, a), at, b, (x, has_low), bound);
        at += CHAINS * lanes;
    }
    while at < height {
        residual_rows::<S, 1>(&mut out, (panel, a), at, b, (x, has_low), bound);
        at += lanes;
    }
    out.2.reduce_sum()
}

/// `W` vectors of r from row `at` on, into the two planes and the sum of squares in `out`.
#[inline(always)]
fn residual_rows<S: Simd, const W: usize>(
    out: &mut (&mut [f64], &mut [f64], S::f64s),
    (panel, a): (&Panel<f64>, MatrixView<'_, f64>),
    at: usize,
    b: Option<usize>,
    (x, x_has_low): (&[Doubled<f64>], bool),
    bound: Option<f64>,
) {
    let (simd, lanes) = (out.2.token(), lanes::<S, f64>());
    let zeros = [splat(simd, 0.0); W];
    let (columns, is_by_rows) = (a.t(), W == 1 && !x.is_empty() && !a.t().has_contiguous_rows());
    // Each of the two readings fetches half of the next block.
    let rows = |half: usize| {
        let ahead = panel.ahead(0).from((half * panel.height() + at) * x.len() / 2);
        (a.block(at..at + lanes, ..x.len()), ahead)
    };
    let by_columns = if is_by_rows { &[] } else { x };
    let b_rows = if let Some(b) = b { vectors::<S, W>(simd, panel.col(b), at) } else { zeros };
    let mut offsets = [splat(simd, bound.unwrap_or(0.0)); W];
    if bound.is_none() {
        for w in 0..W {
            offsets[w] = b_rows[w].abs();
        }
        if is_by_rows {
            offsets[0] += by_rows::sizes(simd, rows(1), x);
        }
        for (j, x) in by_columns.iter().enumerate() {
            let a = vectors::<S, W>(simd, columns.row_slice(j), at);
            (0..W / 2).for_each(|w| panel.ahead(j).fetch((panel.height() + at) / 2 + w * lanes));
            for w in 0..W {
                offsets[w] = a[w].abs().mul_add(x.size(), offsets[w]);
            }
        }
    }
    let mut sums = [OffsetSum::<S>::new(zeros[0]); W];
    for w in 0..W {
        offsets[w] *= OFFSET;
        sums[w].high = offsets[w];
        sums[w].add(b_rows[w]);
    }
    if is_by_rows {
        let [high, low] = if x_has_low {
            by_rows::products::<S, true>(offsets[0], rows(0), x)
        } else {
            by_rows::products::<S, false>(offsets[0], rows(0), x)
        };
        sums[0].add(-high);
        sums[0].low -= low;
    }
    for (j, x) in by_columns.iter().enumerate() {
        let a = vectors::<S, W>(simd, columns.row_slice(j), at);
        // This fetches the first half of each run, and the bounds or the gradient the second.
        (0..W / 2).for_each(|w| panel.ahead(j).fetch(at / 2 + w * lanes));
        for w in 0..W {
            sums[w].add_product(a[w], splat(simd, -x.high));
            if x_has_low {
                sums[w].low = a[w].mul_add(-x.low, sums[w].low);
            }
        }
    }
    if panel.has_low() {
        let mut lows =
            if let Some(b) = b { vectors::<S, W>(simd, panel.low(b), at) } else { zeros };
        for (j, x) in x.iter().enumerate() {
            let a = vectors::<S, W>(simd, panel.low(j), at);
            for w in 0..W {
                lows[w] = a[w].mul_add(-x.high, lows[w]);
            }
        }
        for w in 0..W {
            sums[w].low += lows[w];
        }
    }
    for w in 0..W {
        // After renormalizing, `low` is below one step of `high`'s grid, so this two-sum is exact.
        sums[w].renormalize();
        let mut r = OffsetSum::<S>::new(sums[w].high - offsets[w]);
        r.add(sums[w].low);
        store::<S, f64>(r.high, out.0, at + w * lanes);
        store::<S, f64>(r.low, out.1, at + w * lanes);
        out.2 = r.high.mul_add(r.high, out.2);
    }
}

#[inline(always)]
fn vectors<S: Simd, const W: usize>(simd: S, column: &[f64], at: usize) -> [S::f64s; W] {
    let lanes = lanes::<S, f64>();
    let column = &column[at..][..W * lanes];
    let mut vectors = [splat(simd, 0.0); W];
    for (w, vector) in vectors.iter_mut().enumerate() {
        *vector = load(simd, column, w * lanes);
    }
    vectors
}

/// g += Aᵀr, where `lengths` bound the lengths of A's columns, and `r_length` is ‖r‖.
pub fn add_gradient(
    level: Level,
    g: &mut [Tripled<f64>],
    panel: &Panel<f64>,
    lengths: &[f64],
    (r, r_length): (&Panel<f64>, f64),
    precision: Precision,
) {
    let a = panel.leading(g.len());
    if !a.t().has_contiguous_rows() {
        assert!(precision == Precision::Doubled);
        let (r, ahead) =
            (([r.col(0), r.low(0)], r_length), panel.ahead(0).from(a.nrows() * a.ncols() / 2));
        return dispatch!(level, simd => by_rows::add_gradient(simd, g, (a, lengths), r, ahead));
    }
    let a = (panel, a.t());
    dispatch!(level, simd => for (k, g) in g.chunks_mut(CHAINS).enumerate() {
        let (mut columns, mut offsets) = ([0; CHAINS], [0.0; CHAINS]);
        for c in 0..CHAINS {
            columns[c] = k * CHAINS + c.min(g.len() - 1);
            offsets[c] = OFFSET * lengths[columns[c]] * r_length;
        }
        match precision {
            Precision::Doubled => gradient_columns::<_, false>(simd, g, a, columns, offsets, r),
            Precision::Tripled => gradient_columns::<_, true>(simd, g, a, columns, offsets, r),
        }
    });
}

#[inline(always)]
fn gradient_columns<S: Simd, const TRIPLED: bool>(
    simd: S,
    g: &mut [Tripled<f64>],
    (panel, a_t): (&Panel<f64>, MatrixView<'_, f64>),
    columns: [usize; CHAINS],
    offsets: [f64; CHAINS],
    r: &Panel<f64>,
) {
    let height = panel.height();
    let (r_high, r_low) = (&r.col(0)[..height], &r.low(0)[..height]);
    // Each row passes down less than ε of the first offset, so this is an offset for what it passes.
    let shrink = OFFSET * f64::EPSILON * (height + 2) as f64;
    let mut a: [&[f64]; CHAINS] = [&[]; CHAINS];
    let mut firsts = [OffsetSum::<S>::new(splat(simd, 0.0)); CHAINS];
    let mut seconds = firsts;
    for c in 0..CHAINS {
        a[c] = &a_t.row_slice(columns[c])[..height];
        firsts[c].high = splat(simd, offsets[c]);
        seconds[c].high = splat(simd, if TRIPLED { offsets[c] * shrink } else { 0.0 });
    }
    let ahead = columns.map(|j| panel.ahead(j));
    for at in steps::<S, f64>(height) {
        ahead.iter().for_each(|run| run.fetch((height + at) / 2));
        let a = load_each(simd, &a, at);
        let (r_high, r_low) = (load(simd, r_high, at), load(simd, r_low, at));
        for c in 0..CHAINS {
            let a = a[c];
            if TRIPLED {
                let product = a * r_high;
                seconds[c].add(firsts[c].absorb(product));
                seconds[c].add(a.mul_sub_precise(r_high, product));
                seconds[c].add_product(a, r_low);
            } else {
                firsts[c].add_product(a, r_high);
                seconds[c].low = a.mul_add(r_low, seconds[c].low);
            }
        }
    }
    if panel.has_low() {
        for c in 0..CHAINS {
            a[c] = panel.low(columns[c]);
        }
        for at in steps::<S, f64>(height) {
            let (a, r) = (load_each(simd, &a, at), load(simd, r_high, at));
            for (c, a) in a.into_iter().enumerate() {
                if TRIPLED {
                    seconds[c].add_product(a, r)
                } else {
                    seconds[c].low = a.mul_add(r, seconds[c].low)
                }
            }
        }
    }
    let mut levels = [splat(simd, 0.0); 3 * CHAINS];
    for c in 0..CHAINS {
        levels[c] = firsts[c].high - offsets[c];
        levels[CHAINS + c] = if TRIPLED {
            seconds[c].high - offsets[c] * shrink
        } else {
            firsts[c].low + seconds[c].low
        };
        levels[2 * CHAINS + c] = seconds[c].low;
    }
    let levels = lane_sums::<S, f64, { 3 * CHAINS }>(levels);
    // Whole arrays, so that the columns share each instruction.
    let mut sums: [_; CHAINS] = core::array::from_fn(|c| g[c.min(g.len() - 1)]);
    for level in 0..if TRIPLED { 3 } else { 2 } {
        for c in 0..CHAINS {
            sums[c].add(levels[level * CHAINS + c]);
        }
    }
    match g.first_chunk_mut() {
        Some(g) => *g = sums,
        None => g.iter_mut().zip(sums).for_each(|(g, sum)| *g = sum),
    }
}
