//! C ± AB: a nest of cache-sized blocks around one tile of registers.

use alloc::vec::Vec;

use fearless_simd::Level;
use fearless_simd::prelude::*;

use super::copy::copy;
use super::panel::aligned;
use super::simd::{
    Lane, Vector, dispatch, has_large_tiles, lanes, load, out_of_line, splat, store,
};
use super::threads;
use super::tuning::{PACKED_BYTES, PACKED_ROWS, PRODUCT_DEPTH, TILE_ROWS};
use crate::scalar::Element;
use crate::view::{MatrixView, ViewMut};

/// Whether a product is added or subtracted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sign {
    Plus,
    Minus,
}

impl Sign {
    #[inline(always)]
    pub(super) fn apply<T: Element>(self, to: T, term: T) -> T {
        if self == Self::Plus { to + term } else { to - term }
    }

    #[inline(always)]
    pub(super) fn unit<E: Lane>(self) -> E {
        if self == Self::Plus { E::one() } else { -E::one() }
    }
}

/// The entries of C that are wanted. The others may or may not be updated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Whole,
    Upper,
}

/// C ± AB, halved between threads while that pays. No sum is split, so the bits stay the same.
pub fn add_product<E: Lane>(
    level: Level,
    c: ViewMut<'_, E>,
    part: Part,
    sign: Sign,
    a: MatrixView<'_, E>,
    b: MatrixView<'_, E>,
) {
    let (rows, cols) = c.shape();
    // Each piece packs its own operands, so there are only as many as there are threads.
    let pieces =
        if threads::worth_splitting(rows * cols * a.ncols() / 2) { threads::count() } else { 1 };
    let first_wanted = if part == Part::Upper { 0 } else { -(rows as isize) };
    Product { level, sign, a, b, first_wanted }.share(c, pieces);
}

#[derive(Clone, Copy)]
struct Product<'a, E> {
    level: Level,
    sign: Sign,
    a: MatrixView<'a, E>,
    b: MatrixView<'a, E>,
    /// The entry (i, j) of C is wanted if j ≥ i + `first_wanted`.
    first_wanted: isize,
}

impl<E: Lane> Product<'_, E> {
    fn share(self, c: ViewMut<'_, E>, pieces: usize) {
        let (rows, cols) = c.shape();
        if pieces <= 1 {
            return dispatch!(self.level, simd => self.blocks(simd, c));
        }
        let (mut first, mut second) = (self, self);
        let (c_first, c_second) = if cols > rows || self.first_wanted == 0 {
            // A triangle's area is halved at 1/√2 of its width.
            let at = if self.first_wanted == 0 { cols * 7 / 10 } else { cols / 2 };
            (first.b, second.b) = (self.b.block(.., ..at), self.b.block(.., at..));
            second.first_wanted -= at as isize;
            c.split_cols(at)
        } else {
            (first.a, second.a) = (self.a.block(..rows / 2, ..), self.a.block(rows / 2.., ..));
            second.first_wanted += (rows / 2) as isize;
            c.split_rows(rows / 2)
        };
        threads::join(
            || first.share(c_first, pieces / 2),
            || second.share(c_second, pieces - pieces / 2),
        );
    }

    #[inline(always)]
    fn blocks<S: Simd>(self, simd: S, mut c: ViewMut<'_, E>) {
        let ((rows, cols), terms) = (c.shape(), self.a.ncols());
        let lanes = lanes::<S, E>();
        let tile_cols = lanes * if has_large_tiles::<S>() { 4 } else { 2 };
        let depth = terms.div_ceil(terms.div_ceil(PRODUCT_DEPTH));
        let width = (PACKED_BYTES / (depth * size_of::<E>())).next_multiple_of(tile_cols);
        let (mut a_buffer, mut b_buffer) = (Vec::new(), Vec::new());
        let b_space = aligned(&mut b_buffer, depth * width.min(cols.next_multiple_of(lanes)));
        let packed_b = &mut b_buffer[b_space];

        // Split the sum, so that a tile's rows of A stay in the first-level cache.
        for p in (0..terms).step_by(depth) {
            let depth = depth.min(terms - p);
            // Split the columns, so that packed B stays in the second-level cache.
            for left in (0..cols).step_by(width) {
                let right = cols.min(left + width);
                for j in (left..right).step_by(tile_cols) {
                    let strip = self.b.block(p..p + depth, j..right.min(j + tile_cols));
                    let stride = strip.ncols().next_multiple_of(lanes);
                    copy(
                        self.level,
                        strip,
                        ViewMut::new(&mut packed_b[(j - left) * depth..], strip.shape(), stride),
                    );
                }
                // Split the rows, so that a copy of A, where one is needed, stays small.
                let bottom = rows.min((right as isize - self.first_wanted).max(0) as usize);
                for top in (0..bottom).step_by(PACKED_ROWS) {
                    let a = self.a.block(top..bottom.min(top + PACKED_ROWS), p..p + depth);
                    let a = with_contiguous_rows(self.level, a, &mut a_buffer);
                    for i in (0..a.nrows()).step_by(TILE_ROWS) {
                        let a = a.block(i..a.nrows().min(i + TILE_ROWS), ..);
                        for j in (left..right).step_by(tile_cols) {
                            let end = right.min(j + tile_cols);
                            if end as isize <= (top + i) as isize + self.first_wanted {
                                continue;
                            }
                            let c = c.block(top + i..top + i + a.nrows(), j..end);
                            let b = &packed_b[(j - left) * depth..];
                            match (end - j).div_ceil(lanes) {
                                4 if const { has_large_tiles::<S>() } => {
                                    tile::<S, E, 4>(simd, c, self.sign, a, b)
                                }
                                3 if const { has_large_tiles::<S>() } => {
                                    tile::<S, E, 3>(simd, c, self.sign, a, b)
                                }
                                2 => tile::<S, E, 2>(simd, c, self.sign, a, b),
                                _ => tile::<S, E, 1>(simd, c, self.sign, a, b),
                            }
                        }
                    }
                }
            }
        }
    }
}

fn with_contiguous_rows<'a, E: Lane>(
    level: Level,
    a: MatrixView<'a, E>,
    buffer: &'a mut Vec<E>,
) -> MatrixView<'a, E> {
    if a.has_contiguous_rows() {
        return a;
    }
    let space = aligned(buffer, a.nrows() * a.ncols());
    let mut packed = ViewMut::new(&mut buffer[space], a.shape(), a.ncols());
    copy(level, a, packed.reborrow());
    packed.into_view()
}

/// The micro-kernel: C ± AB for up to [`TILE_ROWS`] rows and `W` vectors of columns.
///
/// A has contiguous rows. B is packed in rows of exactly `W` vectors. Rows and lanes past the
/// edge of C are computed from whatever is at hand, and dropped.
#[inline(always)]
fn tile<S: Simd, E: Lane, const W: usize>(
    simd: S,
    mut c: ViewMut<'_, E>,
    sign: Sign,
    a: MatrixView<'_, E>,
    b: &[E],
) {
    // A function of its own, so that the loops around it do not compete for its registers.
    out_of_line(
        simd,
        #[inline(always)]
        move || {
            let ((rows, cols), depth, lanes) = (c.shape(), a.ncols(), lanes::<S, E>());
            let mut a_rows: [&[E]; TILE_ROWS] = [&[]; TILE_ROWS];
            for (i, row) in a_rows.iter_mut().enumerate() {
                *row = &a.row_slice(i.min(rows - 1))[..depth];
            }
            let mut sums = [[splat(simd, E::zero()); W]; TILE_ROWS];
            for (p, b_row) in (0..depth).zip(b.chunks_exact(W * lanes)) {
                for i in 0..TILE_ROWS {
                    let a_ip = splat(simd, a_rows[i][p]);
                    for (w, sum) in sums[i].iter_mut().enumerate() {
                        *sum = a_ip.mul_add(load(simd, b_row, w * lanes), *sum);
                    }
                }
            }
            let unit = sign.unit::<E>();
            if rows == TILE_ROWS && cols == W * lanes {
                for (i, sums) in sums.iter().enumerate() {
                    for (w, sum) in sums.iter().enumerate() {
                        store::<S, E>(
                            sum.mul_add(unit, load(simd, c.row(i), w * lanes)),
                            c.row(i),
                            w * lanes,
                        );
                    }
                }
            } else {
                add_edge::<S, E, W>(simd, c, unit, core::hint::black_box(sums));
            }
        },
    );
}

#[inline(always)]
fn add_edge<S: Simd, E: Lane, const W: usize>(
    simd: S,
    mut c: ViewMut<'_, E>,
    unit: E,
    sums: [[Vector<S, E>; W]; TILE_ROWS],
) {
    let lanes = lanes::<S, E>();
    for (i, sums) in sums.iter().enumerate().take(c.shape().0) {
        for (entries, sum) in c.row(i).chunks_mut(lanes).zip(sums) {
            if entries.len() == lanes {
                store::<S, E>(sum.mul_add(unit, load(simd, entries, 0)), entries, 0);
            } else {
                entries
                    .iter_mut()
                    .zip(sum.as_slice())
                    .for_each(|(entry, &term)| *entry += unit * term);
            }
        }
    }
}
