//! C ± AB: a nest of cache-sized blocks around one tile of registers.

use alloc::vec;
use alloc::vec::Vec;
use core::iter::successors;
use core::ops::Range;

use fearless_simd::Level;
use fearless_simd::prelude::*;

use super::copy::copy;
use super::panel::aligned;
use super::simd::{
    Lane, dispatch, has_large_tiles, lanes, load, out_of_line, splat, store, strips,
};
use super::threads;
use super::tuning::{PACKED_BYTES, PACKED_ROWS, PRODUCT_DEPTH, TILE_ROWS, UNPACKED_BYTES};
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
        let ((rows, cols), terms, lanes) = (c.shape(), self.a.ncols(), lanes::<S, E>());
        if cols < lanes {
            return self.padded(c, lanes);
        }
        let most_vectors = if has_large_tiles::<S>() { 4 } else { 2 };
        let depth = if terms > PRODUCT_DEPTH { evenly(terms, PRODUCT_DEPTH) } else { terms };
        // Packing pays only for what is read often, and does not stay in the cache as it is.
        let is_small = depth * rows.max(cols) * size_of::<E>() <= UNPACKED_BYTES;
        let packs_a = !(self.a.has_contiguous_rows() || is_small || cols <= most_vectors * lanes);
        let packs_b = !(self.b.has_contiguous_rows() && (is_small || rows <= 2 * TILE_ROWS));
        let most_cols = if is_small { 1 } else { PACKED_BYTES / (depth * size_of::<E>()) };
        let (mut a_buffer, mut b_buffer) = (Vec::new(), Vec::new());

        // Split the sum, so that a tile's rows of A stay in the first-level cache.
        for terms in chunks(0..terms, depth) {
            let (a, b) = (self.a.block(.., terms.clone()), self.b.block(terms.clone(), ..));
            // Split the columns, so that packed B stays in the second-level cache.
            for cols in
                strips(0..cols, lanes, most_cols.div_ceil(most_vectors * lanes) * most_vectors)
            {
                let tiles = strips(cols.clone(), lanes, most_vectors);
                let place = |tile: &Range<usize>| (tile.start - cols.start) * terms.len();
                let mut packed_b: &mut [E] = &mut [];
                if packs_b {
                    let space =
                        aligned(&mut b_buffer, terms.len() * cols.len().next_multiple_of(lanes));
                    packed_b = &mut b_buffer[space];
                    for tile in tiles.clone() {
                        let (strip, stride) =
                            (b.block(.., tile.clone()), tile.len().next_multiple_of(lanes));
                        copy(
                            self.level,
                            strip,
                            ViewMut::new(&mut packed_b[place(&tile)..], strip.shape(), stride),
                        );
                    }
                }
                // Split the rows, so that a copy of A, where one is needed, stays small.
                let bottom = rows.min((cols.end as isize - self.first_wanted).max(0) as usize);
                for band in chunks(0..bottom, PACKED_ROWS) {
                    let (a, mut c) = (a.block(band.clone(), ..), c.block(band.clone(), ..));
                    let a = if packs_a { pack(self.level, a, &mut a_buffer) } else { a };
                    for rows in chunks(0..band.len(), TILE_ROWS) {
                        let first = (band.start + rows.start) as isize + self.first_wanted;
                        for tile in tiles.clone().filter(|tile| tile.end as isize > first) {
                            let b = if packs_b {
                                let stride = tile.len().next_multiple_of(lanes);
                                ViewMut::new(
                                    &mut packed_b[place(&tile)..],
                                    (terms.len(), tile.len()),
                                    stride,
                                )
                                .into_view()
                            } else {
                                b.block(.., tile.clone())
                            };
                            // Whole vectors below the diagonal are left out too.
                            let unwanted = (first - tile.start as isize).max(0) as usize;
                            let skipped = unwanted.min(tile.len() - lanes) / lanes * lanes;
                            let c = c.block(rows.clone(), tile.start + skipped..tile.end);
                            add_tile(
                                simd,
                                c,
                                self.sign,
                                a.block(rows.clone(), ..),
                                b.block(.., skipped..),
                            );
                        }
                    }
                }
            }
        }
    }

    /// For a C that is narrower than one vector.
    fn padded(self, c: ViewMut<'_, E>, lanes: usize) {
        let ((rows, cols), terms) = (c.shape(), self.a.ncols());
        let mut buffer = vec![E::zero(); (rows + terms) * lanes];
        let (mut wide_c, mut wide_b) =
            ViewMut::new(&mut buffer, (rows + terms, lanes), lanes).split_rows(rows);
        copy(self.level, c.view(), wide_c.block(.., ..cols));
        copy(self.level, self.b, wide_b.block(.., ..cols));
        Product { b: wide_b.view(), ..self }.share(wide_c.reborrow(), 1);
        copy(self.level, wide_c.view().block(.., ..cols), c);
    }
}

/// The size that cuts `len` into the fewest, and most equal, parts of at most `most`.
fn evenly(len: usize, most: usize) -> usize {
    len.div_ceil(len.div_ceil(most))
}

#[inline(always)]
fn chunks(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    successors(Some(range.start), move |start| Some(start + size))
        .map_while(move |start| (start < end).then(|| start..end.min(start + size)))
}

fn pack<'a, E: Lane>(
    level: Level,
    a: MatrixView<'_, E>,
    buffer: &'a mut Vec<E>,
) -> MatrixView<'a, E> {
    let space = aligned(buffer, a.nrows() * a.ncols());
    let mut packed = ViewMut::new(&mut buffer[space], a.shape(), a.ncols());
    copy(level, a, packed.reborrow());
    packed.into_view()
}

#[inline(always)]
fn add_tile<S: Simd, E: Lane>(
    simd: S,
    c: ViewMut<'_, E>,
    sign: Sign,
    a: MatrixView<'_, E>,
    b: MatrixView<'_, E>,
) {
    match b.ncols().div_ceil(lanes::<S, E>()) {
        4 if const { has_large_tiles::<S>() } => tile::<S, E, 4>(simd, c, sign, a, b),
        3 if const { has_large_tiles::<S>() } => tile::<S, E, 3>(simd, c, sign, a, b),
        2 => tile::<S, E, 2>(simd, c, sign, a, b),
        _ => tile::<S, E, 1>(simd, c, sign, a, b),
    }
}

/// The micro-kernel: C ± AB for up to [`TILE_ROWS`] rows and `W` vectors of columns.
///
/// B has contiguous rows of at least one vector. The last vector overlaps its neighbour instead
/// of running past the edge. Rows past the edge of C repeat the last one, and are dropped.
#[inline(always)]
fn tile<S: Simd, E: Lane, const W: usize>(
    simd: S,
    mut c: ViewMut<'_, E>,
    sign: Sign,
    a: MatrixView<'_, E>,
    b: MatrixView<'_, E>,
) {
    // A function of its own, so that the loops around it do not compete for its registers.
    out_of_line(
        simd,
        #[inline(always)]
        move || {
            let (rows, cols) = c.shape();
            let (a, b) = (a.block(..rows, ..b.nrows()), b.block(.., ..cols));
            let lanes = lanes::<S, E>();
            assert!(rows > 0 && cols >= lanes && cols > (W - 1) * lanes && b.has_contiguous_rows());
            let start = |w: usize| if w == W - 1 { cols - lanes } else { w * lanes };
            let mut sums = [[splat(simd, E::zero()); W]; TILE_ROWS];
            for p in 0..b.nrows() {
                let b_row = b.row_slice(p);
                for (i, sums) in sums.iter_mut().enumerate() {
                    let a_ip = splat(simd, a[(i.min(rows - 1), p)]);
                    for (w, sum) in sums.iter_mut().enumerate() {
                        *sum = a_ip.mul_add(load(simd, b_row, start(w)), *sum);
                    }
                }
            }
            for (i, sums) in sums.iter_mut().enumerate() {
                if i < rows {
                    let row = c.row(i);
                    for (w, sum) in sums.iter_mut().enumerate() {
                        *sum = sum.mul_add(sign.unit::<E>(), load(simd, row, start(w)));
                    }
                    for (w, &sum) in sums.iter().enumerate() {
                        store::<S, E>(sum, row, start(w));
                    }
                }
            }
        },
    );
}
