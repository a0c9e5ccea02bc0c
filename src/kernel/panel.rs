//! A block of rows for the kernels: copied into padded columns, or read where it lies.

use alloc::vec::Vec;

use super::doubled::Doubled;
use super::prefetch::{Footprint, Run};
use super::simd::WIDEST;
use super::tuning::IN_PLACE_COLS;
use crate::scalar::Real;
use crate::view::{MatrixView, ViewMut};

/// `len` entries of `buffer` that start on a cache line, so that no vector straddles two.
pub fn aligned<F: Real>(buffer: &mut Vec<F>, len: usize) -> core::ops::Range<usize> {
    let slack = WIDEST / size_of::<F>().max(1);
    if buffer.len() < len + slack {
        buffer.clear();
        buffer.resize(len + slack, F::zero());
    }
    let start = buffer.as_ptr().align_offset(WIDEST).min(slack);
    start..start + len
}

/// Rows of a matrix stored by columns, each column padded with zeros to whole vectors.
///
/// Entries that are not exact in `F` have a second plane, which holds their low parts.
pub struct Panel<'a, F> {
    buffer: Vec<F>,
    start: usize,
    stride: usize,
    rows: usize,
    cols: usize,
    planes: usize,
    /// The first columns where they lie, if they were not copied. Only a sweep reads these, through
    /// [`leading`](Self::leading). See [`can_borrow`](Self::can_borrow).
    pub borrowed: Option<MatrixView<'a, F>>,
    /// The row of the matrix that the block starts at.
    pub first: usize,
    /// Where the next block is, for a kernel to fetch while it computes on this one.
    pub next: Footprint,
}

impl<'a, F: Real> Panel<'a, F> {
    pub fn new() -> Self {
        Self {
            buffer: Vec::new(),
            start: 0,
            stride: 0,
            rows: 0,
            cols: 0,
            planes: 1,
            borrowed: None,
            first: 0,
            next: Footprint::default(),
        }
    }

    /// Makes room for a new block. Its padding is zero, and its entries are left to be written.
    #[inline]
    pub fn reset(&mut self, rows: usize, cols: usize, has_low: bool) {
        let planes = 1 + usize::from(has_low);
        if (rows, cols, planes) == (self.rows, self.cols, self.planes) {
            return;
        }
        (self.rows, self.cols, self.planes) = (rows, cols, planes);
        // An odd number of cache lines spreads the columns over all the sets of the cache.
        self.stride = self.height() | Self::LINE;
        let is_fresh = self.buffer.is_empty();
        self.start = aligned(&mut self.buffer, self.stride * cols * planes).start;
        if !is_fresh {
            let height = self.height();
            self.all().block(.., rows..height).fill(F::zero());
        }
    }

    const LINE: usize = if size_of::<F>() == 4 { WIDEST / 4 } else { WIDEST / 8 };

    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.rows
    }

    #[inline(always)]
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// The length of a column with its padding.
    #[inline(always)]
    pub fn height(&self) -> usize {
        self.rows.next_multiple_of(Self::LINE)
    }

    #[inline(always)]
    pub fn has_low(&self) -> bool {
        self.planes == 2
    }

    /// Column `j` with its padding.
    #[inline(always)]
    pub fn col(&self, j: usize) -> &[F] {
        &self.buffer[self.start + j * self.stride..][..self.height()]
    }

    /// Whether a sweep in doubled precision can read `block` where it lies.
    pub fn can_borrow(block: MatrixView<'_, F>) -> bool {
        let has_long_rows = block.has_contiguous_rows() && block.ncols() >= IN_PLACE_COLS;
        block.nrows().is_multiple_of(Self::LINE)
            && (has_long_rows || block.t().has_contiguous_rows())
    }

    /// The first `cols` columns with their padding, whether they are borrowed or copied.
    #[inline(always)]
    pub fn leading(&self, cols: usize) -> MatrixView<'_, F> {
        let copied = || {
            MatrixView::rows_of(&self.buffer[self.start..][..cols * self.stride], cols, self.stride)
                .t()
        };
        self.borrowed.unwrap_or_else(copied).block(..self.height(), ..cols)
    }

    /// What to fetch of the next block along with column `j`.
    #[inline(always)]
    pub fn ahead(&self, j: usize) -> Run {
        self.next.run(j, &self.buffer)
    }

    /// The low parts of column `j`.
    #[inline(always)]
    pub fn low(&self, j: usize) -> &[F] {
        self.col(self.cols + j)
    }

    #[inline(always)]
    pub fn entry(&self, i: usize, j: usize) -> Doubled<F> {
        Doubled {
            high: self.col(j)[i],
            low: if self.has_low() { self.low(j)[i] } else { F::zero() },
        }
    }

    #[inline(always)]
    fn all(&mut self) -> ViewMut<'_, F> {
        let shape = (self.cols * self.planes, self.height());
        ViewMut::new(&mut self.buffer[self.start..], shape, self.stride)
    }

    /// The high and the low plane with their padding, transposed: a row of each is a column of the block.
    #[inline(always)]
    pub fn padded_planes(&mut self) -> (ViewMut<'_, F>, ViewMut<'_, F>) {
        let cols = self.cols;
        self.all().split_rows(cols)
    }

    /// [`padded_planes`](Self::padded_planes) without the padding.
    #[inline(always)]
    pub fn planes(&mut self) -> (ViewMut<'_, F>, ViewMut<'_, F>) {
        let (rows, cols) = (self.rows, self.cols);
        self.all().split_cols(rows).0.split_rows(cols)
    }
}
