//! Copying between layouts, which is both the transpose and the packing for other kernels.

use fearless_simd::Level;
use fearless_simd::prelude::*;

use super::plain;
use super::simd::{Lane, MOST_LANES, Vector, dispatch, keep_loop_scalar, lanes, splat, store};
use crate::scalar::convert;
use crate::view::{MatrixView, ViewMut};

/// `to` = `from`, converting each entry.
pub fn copy<A: Lane, B: Lane>(level: Level, from: MatrixView<'_, A>, to: ViewMut<'_, B>) {
    dispatch!(level, simd => copy_with(simd, from, to));
}

#[inline(always)]
fn copy_with<S: Simd, A: Lane, B: Lane>(simd: S, from: MatrixView<'_, A>, mut to: ViewMut<'_, B>) {
    assert!(from.shape() == to.shape());
    let ((rows, cols), lanes) = (from.shape(), lanes::<S, B>());
    // Here and below, the last vector overlaps its neighbour instead of running past the edge.
    if from.has_contiguous_rows() && cols >= lanes {
        for i in 0..rows {
            let (from, to) = (from.row_slice(i), to.row(i));
            for (from, to) in from.chunks_exact(lanes).zip(to.chunks_exact_mut(lanes)) {
                keep_loop_scalar();
                store::<S, B>(load_as::<S, A, B>(simd, from), to, 0);
            }
            store::<S, B>(load_as::<S, A, B>(simd, &from[cols - lanes..]), to, cols - lanes);
        }
    } else if from.t().has_contiguous_rows() && rows >= lanes && cols >= lanes {
        for j in (0..cols).step_by(lanes) {
            let j = j.min(cols - lanes);
            for i in (0..rows).step_by(lanes) {
                let i = i.min(rows - lanes);
                transpose_square(
                    simd,
                    from.block(i..i + lanes, j..j + lanes).t(),
                    to.block(i..i + lanes, j..j + lanes),
                );
            }
        }
    } else {
        let mut done = 0;
        // Columns that are shorter than a vector borrow the rest of it from the ones that follow.
        if let Some(data) = from.t().as_slice().filter(|_| (2..lanes).contains(&rows)) {
            while let Some(square) = data.get(done * rows..(done + lanes - 1) * rows + lanes) {
                let square = MatrixView::strided(square, lanes, lanes, rows as isize, 1);
                let square = square.expect("the slice holds the square");
                transpose_square(simd, square, to.block(.., done..done + lanes));
                done += lanes;
            }
        }
        plain::copy(
            from.block(.., done..),
            to.block(.., done..),
            #[inline(always)]
            |&entry| convert(entry),
        );
    }
}

#[inline(always)]
fn load_as<S: Simd, A: Lane, B: Lane>(simd: S, from: &[A]) -> Vector<S, B> {
    let from = &from[..lanes::<S, B>()];
    Vector::<S, B>::from_fn(
        simd,
        #[inline(always)]
        |k| convert(from[k]),
    )
}

/// Transposes a square of one vector a side: log₂(side) perfect shuffles swap the two indices.
/// Only as many rows are written as `to` has.
#[inline(always)]
fn transpose_square<S: Simd, A: Lane, B: Lane>(
    simd: S,
    from: MatrixView<'_, A>,
    mut to: ViewMut<'_, B>,
) {
    let side = lanes::<S, B>();
    let mut rows = [splat(simd, B::zero()); 2 * MOST_LANES];
    for (k, row) in rows[..side].iter_mut().enumerate() {
        *row = load_as::<S, A, B>(simd, from.row_slice(k));
    }
    for _ in 0..side.ilog2() {
        let before = rows;
        for k in 0..side / 2 {
            (rows[2 * k], rows[2 * k + 1]) = before[k].interleave(before[k + side / 2]);
        }
    }
    for (k, &row) in rows[..side].iter().enumerate() {
        if k < to.shape().0 {
            store::<S, B>(row, to.row(k), 0);
        }
    }
}
