//! y ± Ax, which reads A once and so is not worth packing for.

use fearless_simd::Level;
use fearless_simd::prelude::*;

use super::plain;
use super::product::Sign;
use super::simd::{
    Lane, dispatch, lane_sums, lanes, load, load_each, overlap, splat, steps, store,
};
use super::threads;
use super::tuning::READ_WORK;
use crate::view::MatrixView;

/// Rows whose sums run side by side, to hide the latency of each.
const ROWS: usize = 8;
/// Columns that are read side by side: few enough for the hardware to prefetch them all.
const STREAMS: usize = 32;

/// y ± Ax.
pub fn add_matvec<E: Lane>(level: Level, y: &mut [E], sign: Sign, a: MatrixView<'_, E>, x: &[E]) {
    assert!(a.shape() == (y.len(), x.len()));
    if y.len() >= ROWS * STREAMS && threads::worth_splitting(y.len() * x.len() * READ_WORK / 2) {
        let (top, bottom) = y.split_at_mut(y.len() / 2);
        let (a_top, a_bottom) = (a.block(..top.len(), ..), a.block(top.len().., ..));
        threads::join(
            || add_matvec(level, top, sign, a_top, x),
            || add_matvec(level, bottom, sign, a_bottom, x),
        );
    } else {
        dispatch!(level, simd => matvec_with(simd, y, sign, a, x));
    }
}

#[inline(always)]
fn matvec_with<S: Simd, E: Lane>(simd: S, y: &mut [E], sign: Sign, a: MatrixView<'_, E>, x: &[E]) {
    let lanes = lanes::<S, E>();
    if a.has_contiguous_rows() && x.len() >= lanes {
        by_rows(simd, y, sign.unit(), a, x);
    } else if a.t().has_contiguous_rows() && y.len() >= lanes {
        for (k, x) in x.chunks(STREAMS).enumerate() {
            let columns = a.t().block(k * STREAMS..k * STREAMS + x.len(), ..);
            let mut top = 0;
            while top < y.len() {
                // A short remainder joins the last block, which can overlap only itself.
                let left = y.len() - top;
                let height = if left <= 6 * lanes { left } else { 4 * lanes };
                let (y, columns) =
                    (&mut y[top..top + height], columns.block(.., top..top + height));
                match height.div_ceil(lanes) {
                    1 => by_columns::<S, E, 1>(simd, y, sign.unit(), columns, x),
                    2 => by_columns::<S, E, 2>(simd, y, sign.unit(), columns, x),
                    3 | 4 => by_columns::<S, E, 4>(simd, y, sign.unit(), columns, x),
                    _ => by_columns::<S, E, 6>(simd, y, sign.unit(), columns, x),
                }
                top += height;
            }
        }
    } else {
        plain::add_matvec(y, sign, a, x);
    }
}

/// One dot product for each entry of y.
#[inline(always)]
fn by_rows<S: Simd, E: Lane>(simd: S, y: &mut [E], unit: E, a: MatrixView<'_, E>, x: &[E]) {
    let (lanes, len) = (lanes::<S, E>(), x.len());
    // The last vector overlaps the one before it, with x cleared in the lanes that they share.
    let (whole, last) = ((len - 1) / lanes * lanes, len - lanes);
    let shared = overlap::<S, E>(simd, whole - last);
    let zero = splat(simd, E::zero());
    let x_last = shared.select(zero, load(simd, x, last));
    for (k, y) in y.chunks_mut(ROWS).enumerate() {
        let mut rows: [&[E]; ROWS] = [&[]; ROWS];
        let mut sums = [zero; ROWS];
        for i in 0..ROWS {
            rows[i] = &a.row_slice(k * ROWS + i.min(y.len() - 1))[..len];
            sums[i] = shared.select(zero, load(simd, rows[i], last)) * x_last;
        }
        for p in steps::<S, E>(whole) {
            let (rows, x) = (load_each(simd, &rows, p), load(simd, x, p));
            for i in 0..ROWS {
                sums[i] = rows[i].mul_add(x, sums[i]);
            }
        }
        for (y, sum) in y.iter_mut().zip(lane_sums::<S, E, ROWS>(sums)) {
            *y += unit * sum;
        }
    }
}

/// A combination of `columns` (held as rows), in `W` vectors that may overlap.
#[inline(always)]
fn by_columns<S: Simd, E: Lane, const W: usize>(
    simd: S,
    y: &mut [E],
    unit: E,
    columns: MatrixView<'_, E>,
    x: &[E],
) {
    let (lanes, len) = (lanes::<S, E>(), y.len());
    let start = |w: usize| (w * lanes).min(len - lanes);
    let mut sums = [splat(simd, E::zero()); W];
    for (j, &x) in x.iter().enumerate() {
        let (column, x) = (&columns.row_slice(j)[..len], splat(simd, x));
        for (w, sum) in sums.iter_mut().enumerate() {
            *sum = load(simd, column, start(w)).mul_add(x, *sum);
        }
    }
    for (w, sum) in sums.iter_mut().enumerate() {
        *sum = sum.mul_add(unit, load(simd, y, start(w)));
    }
    for (w, &sum) in sums.iter().enumerate() {
        store::<S, E>(sum, y, start(w));
    }
}
