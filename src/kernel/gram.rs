//! PᵀP for a panel P, as dot products of its columns, in working or in doubled precision.
//!
//! The vectors run down the columns, so no lane is wasted however few columns there are. Both
//! kernels add to the entries (i, j) of G with j ≥ i, for as many rows i as G has.

use alloc::vec::Vec;

use fearless_simd::Level;
use fearless_simd::prelude::*;

use super::doubled::Doubled;
use super::panel::Panel;
use super::prefetch::Run;
use super::simd::{
    Lane, OFFSET, OffsetSum, dispatch, has_large_tiles, lane_sums, lanes, load_each, out_of_line,
    splat, steps,
};
use super::threads;
use super::tuning::GRAM_STRIP_BYTES;
use super::vector::dot;
use crate::view::ViewMut;

/// Terms that each lane takes between renormalizations, which keeps the error near 100ε².
const RUN: usize = 16;

/// G += PᵀP. Row i of G is for the column `step`·i of P, and is wanted from that column on.
pub fn add_gram<E: Lane>(level: Level, g: ViewMut<'_, E>, step: usize, panel: &Panel<E>) {
    share(g, 0, panel.height(), &|g, first| {
        dispatch!(level, simd => plain_tiles(simd, g, first, step, panel));
    });
}

/// G += PᵀP, in doubled precision. The columns' lengths must be moderate.
pub fn add_doubled_gram(level: Level, g: ViewMut<'_, Doubled<f64>>, panel: &Panel<f64>) {
    let mut lengths = Vec::with_capacity(panel.cols());
    dispatch!(level, _simd => for j in 0..panel.cols() {
        lengths.push(num_traits::Float::sqrt(dot(panel.col(j), panel.col(j))));
    });
    share(g, 0, 2 * panel.height(), &|g, first| {
        dispatch!(level, simd => doubled_tiles(simd, g, first, panel, &lengths));
    });
}

/// Splits the rows of G, which start at row `first`, between threads.
#[inline]
fn share<G: Send>(
    g: ViewMut<'_, G>,
    first: usize,
    work_per_entry: usize,
    add: &(dyn Fn(ViewMut<'_, G>, usize) + Sync),
) {
    /// A multiple of every tile's side, and enough rows to reuse what a piece reads.
    const GRAIN: usize = 48;
    let (rows, cols) = g.shape();
    if rows < 4 * GRAIN
        || !threads::worth_splitting(rows * (cols - first) * work_per_entry / 2)
        || threads::count() == 1
    {
        return add(g, first);
    }
    let at = (rows / 2).next_multiple_of(GRAIN);
    let (top, bottom) = g.split_rows(at);
    threads::join(
        || share(top, first, work_per_entry, add),
        || share(bottom, first + at, work_per_entry, add),
    );
}

/// Calls `tile` with the corner of each `side`×`side` tile on or above the diagonal, and with
/// its share of the next block to fetch.
#[inline(always)]
fn for_each_tile<E: Lane>(
    panel: &Panel<E>,
    rows: core::ops::Range<usize>,
    (side, step): (usize, usize),
    mut tile: impl FnMut(usize, usize, [Run; 2]),
) {
    let (cols, bytes) = (panel.cols(), panel.height() * size_of::<E>());
    let is_one_strip = cols * bytes <= GRAM_STRIP_BYTES;
    let strip =
        if is_one_strip { cols } else { (GRAM_STRIP_BYTES / bytes).next_multiple_of(side * step) };
    // The columns that each tile moves on by, in fixed point.
    let across = cols.div_ceil(side);
    let (mut share, pace) =
        (0, if across > 2 { ((step * cols) << 17) / (across * (across + 1)) } else { 2 << 16 });
    let mut left = step * rows.start;
    while left < panel.cols() {
        let right = panel.cols().min(left + strip);
        for i in rows.clone().step_by(side).take_while(|i| step * i < right) {
            for j in (left.max(step * i)..right).step_by(side) {
                tile(i, j, [share, share + pace / 2].map(|share| panel.ahead(share >> 16)));
                share += pace;
            }
        }
        left = right;
    }
}

/// `N` columns, `step` apart and counted through both planes. Past `end`, the last one repeats.
#[inline(always)]
fn columns<'a, E: Lane, const N: usize>(
    panel: &'a Panel<E>,
    first: usize,
    step: usize,
    end: usize,
) -> [&'a [E]; N] {
    let mut columns: [&[E]; N] = [&[]; N];
    for (k, column) in columns.iter_mut().enumerate() {
        *column = panel.col((first + step * k).min(end - 1));
    }
    columns
}

#[inline(always)]
fn plain_tiles<S: Simd, E: Lane>(
    simd: S,
    mut g: ViewMut<'_, E>,
    first: usize,
    step: usize,
    panel: &Panel<E>,
) {
    let side = if has_large_tiles::<S>() { 4 } else { 3 };
    for_each_tile(
        panel,
        first..first + g.shape().0,
        (side, step),
        #[inline(always)]
        |i, j, ahead| {
            let (g, narrow) = (g.block(i - first.., j..), panel.cols() - j <= 2);
            let corner = (step * i, j);
            if const { !has_large_tiles::<S>() } {
                plain_tile::<S, E, 3, 3, 9, false>(simd, g, panel, corner, step, ahead);
            } else if narrow {
                plain_tile::<S, E, 4, 2, 8, false>(simd, g, panel, corner, step, ahead);
            } else if step * i == j {
                plain_tile::<S, E, 4, 4, 16, true>(simd, g, panel, corner, step, ahead);
            } else {
                plain_tile::<S, E, 4, 4, 16, false>(simd, g, panel, corner, step, ahead);
            }
        },
    );
}

/// Adds the `I`×`J` = `N` dot products from the corner (i, j) on to the corner of `g`.
#[inline(always)]
fn plain_tile<
    S: Simd,
    E: Lane,
    const I: usize,
    const J: usize,
    const N: usize,
    const DIAGONAL: bool,
>(
    simd: S,
    mut g: ViewMut<'_, E>,
    panel: &Panel<E>,
    (i, j): (usize, usize),
    step: usize,
    ahead: [Run; 2],
) {
    let (p, q) =
        (columns::<E, I>(panel, i, step, panel.cols()), columns::<E, J>(panel, j, 1, panel.cols()));
    let mut sums = [splat(simd, E::zero()); N];
    for at in steps::<S, E>(panel.height()) {
        ahead.iter().for_each(|run| run.fetch(at));
        let (p, q) = (load_each(simd, &p, at), load_each(simd, &q, at));
        for k in 0..N {
            if !DIAGONAL || k % J >= k / J {
                sums[k] = p[k / J].mul_add(q[k % J], sums[k]);
            }
        }
    }
    add_corner::<E, J>(&mut g, &lane_sums::<S, E, N>(sums));
}

/// Adds a tile with `J` columns to as much of it as `g` has.
#[inline(always)]
fn add_corner<G: Copy + core::ops::Add<Output = G>, const J: usize>(
    g: &mut ViewMut<'_, G>,
    tile: &[G],
) {
    for (i, terms) in tile.as_chunks::<J>().0.iter().enumerate() {
        if i >= g.shape().0 {
            break;
        }
        let row = g.row(i);
        if let Some(row) = row.first_chunk_mut::<J>() {
            for j in 0..J {
                row[j] = row[j] + terms[j];
            }
        } else {
            for j in 0..J {
                if j < row.len() {
                    row[j] = row[j] + terms[j];
                }
            }
        }
    }
}

#[inline(always)]
fn doubled_tiles<S: Simd>(
    simd: S,
    mut g: ViewMut<'_, Doubled<f64>>,
    first: usize,
    panel: &Panel<f64>,
    lengths: &[f64],
) {
    let side = if has_large_tiles::<S>() { 3 } else { 2 };
    for_each_tile(
        panel,
        first..first + g.shape().0,
        (side, 1),
        #[inline(always)]
        |i, j, ahead| {
            let g = g.block(i - first.., j..);
            out_of_line(
                simd,
                #[inline(always)]
                || {
                    if const { !has_large_tiles::<S>() } {
                        doubled_tile::<S, 2, 2, 4, false>(simd, g, panel, lengths, (i, j), ahead);
                    } else if panel.cols() - j == 1 {
                        doubled_tile::<S, 3, 1, 3, false>(simd, g, panel, lengths, (i, j), ahead);
                    } else if i == j {
                        doubled_tile::<S, 3, 3, 9, true>(simd, g, panel, lengths, (i, j), ahead);
                    } else {
                        doubled_tile::<S, 3, 3, 9, false>(simd, g, panel, lengths, (i, j), ahead);
                    }
                },
            );
        },
    );
}

/// [`plain_tile`] in doubled precision.
#[inline(always)]
fn doubled_tile<S: Simd, const I: usize, const J: usize, const N: usize, const DIAGONAL: bool>(
    simd: S,
    mut g: ViewMut<'_, Doubled<f64>>,
    panel: &Panel<f64>,
    lengths: &[f64],
    (i, j): (usize, usize),
    ahead: [Run; 2],
) {
    let (cols, lanes, height) = (panel.cols(), lanes::<S, f64>(), panel.height());
    let (p, q) = (columns::<f64, I>(panel, i, 1, cols), columns::<f64, J>(panel, j, 1, cols));
    let is_wanted = |k: usize| !DIAGONAL || k % J >= k / J;
    let mut offsets = [0.0; N];
    let mut sums = [OffsetSum::<S>::new(splat(simd, 0.0)); N];
    for k in 0..N {
        // By Cauchy-Schwarz, no partial sum exceeds the product of the lengths.
        offsets[k] =
            OFFSET * lengths[(i + k / J).min(cols - 1)] * lengths[(j + k % J).min(cols - 1)];
        sums[k].high = splat(simd, offsets[k]);
    }
    for at in steps::<S, f64>(height) {
        ahead.iter().for_each(|run| run.fetch(at));
        let (p, q) = (load_each(simd, &p, at), load_each(simd, &q, at));
        for k in 0..N {
            if is_wanted(k) {
                sums[k].add_product(p[k / J], q[k % J]);
            }
        }
        if (at + lanes).is_multiple_of(RUN * lanes) {
            for (k, sum) in sums.iter_mut().enumerate() {
                if is_wanted(k) {
                    sum.renormalize();
                }
            }
        }
    }
    if panel.has_low() {
        let (p_low, q_low) = (
            columns::<f64, I>(panel, cols + i, 1, 2 * cols),
            columns::<f64, J>(panel, cols + j, 1, 2 * cols),
        );
        for (p, q) in [(p, q_low), (p_low, q)] {
            for at in steps::<S, f64>(height) {
                let (p, q) = (load_each(simd, &p, at), load_each(simd, &q, at));
                for k in 0..N {
                    if is_wanted(k) {
                        sums[k].low = p[k / J].mul_add(q[k % J], sums[k].low);
                    }
                }
            }
        }
    }
    let (mut highs, mut lows) = ([splat(simd, 0.0); N], [splat(simd, 0.0); N]);
    for k in 0..N {
        (highs[k], lows[k]) = (sums[k].high - offsets[k], sums[k].low);
    }
    // The lanes of `high` lie on one grid, so their sum is exact.
    let (highs, lows) = (lane_sums::<S, f64, N>(highs), lane_sums::<S, f64, N>(lows));
    let mut tile = [Doubled::from(0.0); N];
    for k in 0..N {
        tile[k] = Doubled::sum(highs[k], lows[k]);
    }
    add_corner::<_, J>(&mut g, &tile);
}
