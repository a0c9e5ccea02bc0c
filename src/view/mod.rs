//! Borrowed matrices with signed strides. All pointer arithmetic in the crate is here.

mod mutable;

use core::marker::PhantomData;
use core::ops::{Bound, Index, Range, RangeBounds};
use core::slice;

pub(crate) use self::mutable::ViewMut;
use crate::error::{Error, Result, check_len};
use crate::scalar::same_type;

/// A borrowed matrix in any layout: row-major, column-major, transposed, reversed or a block.
///
/// ```
/// use leastsq::{Matrix, MatrixView};
///
/// let a = MatrixView::col_major(&[1, 2, 3, 4, 5, 6], 3, 2)?;
/// assert_eq!(a[(0, 1)], 4);
/// assert_eq!(a.block(1.., ..).t(), Matrix::from([[2, 3], [5, 6]]));
/// # Ok::<(), leastsq::Error>(())
/// ```
pub struct MatrixView<'a, T> {
    // Invariant: for i < rows and j < cols, `origin + i·row_stride + j·col_stride` is a `&'a T`.
    origin: *const T,
    rows: usize,
    cols: usize,
    row_stride: isize,
    col_stride: isize,
    borrow: PhantomData<&'a T>,
}

impl<T> Clone for MatrixView<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for MatrixView<'_, T> {}

// SAFETY: a view is a set of shared references to `T`.
unsafe impl<T: Sync> Send for MatrixView<'_, T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync> Sync for MatrixView<'_, T> {}

impl<'a, T> MatrixView<'a, T> {
    /// Views `data` as one row after another.
    ///
    /// # Errors
    /// If `data` does not have exactly `rows`·`cols` entries.
    #[inline]
    pub fn row_major(data: &'a [T], rows: usize, cols: usize) -> Result<Self> {
        check_len::<T>(rows, cols, data.len())?;
        Ok(Self::rows_of(data, rows, cols))
    }

    /// [`row_major`](Self::row_major) for a shape that is known to fit.
    #[inline(always)]
    pub(crate) fn rows_of(data: &'a [T], rows: usize, cols: usize) -> Self {
        assert!(rows.checked_mul(cols) == Some(data.len()));
        // SAFETY: entry (i, j) is `data[i·cols + j]`, and the length was just checked.
        unsafe { Self::from_raw_parts(data.as_ptr(), (rows, cols), (cols as isize, 1)) }
    }

    /// Views `data` as one column after another.
    ///
    /// # Errors
    /// If `data` does not have exactly `rows`·`cols` entries.
    #[inline]
    pub fn col_major(data: &'a [T], rows: usize, cols: usize) -> Result<Self> {
        check_len::<T>(rows, cols, data.len())?;
        Ok(Self::rows_of(data, cols, rows).t())
    }

    /// Views `data` with the given distances, in entries, between rows and between columns.
    /// A negative stride starts from the far end of its axis.
    ///
    /// # Errors
    /// If the view would reach past the end of `data`.
    #[inline]
    pub fn strided(
        data: &'a [T],
        rows: usize,
        cols: usize,
        row_stride: isize,
        col_stride: isize,
    ) -> Result<Self> {
        let mut first = 0;
        if rows > 0 && cols > 0 {
            let reach =
                |count: usize, stride: isize| (count - 1) as u128 * stride.unsigned_abs() as u128;
            let (down, across) = (reach(rows, row_stride), reach(cols, col_stride));
            let needed = isize::try_from(down + across + 1)
                .ok()
                .filter(|_| rows.checked_mul(cols).is_some());
            let needed = needed.ok_or(Error::TooLarge { rows, cols })? as usize;
            if needed > data.len() {
                return Err(Error::DataLength { rows, cols, needed, found: data.len() });
            }
            first = usize::from(row_stride < 0) * down as usize
                + usize::from(col_stride < 0) * across as usize;
        }
        // SAFETY: from `first`, every entry's offset lies in `0..needed`, which is inside `data`.
        Ok(unsafe {
            Self::from_raw_parts(
                data.as_ptr().wrapping_add(first),
                (rows, cols),
                (row_stride, col_stride),
            )
        })
    }

    /// # Safety
    /// Every entry that the shape and strides reach must be valid as a `&'a T`.
    #[inline(always)]
    pub(crate) unsafe fn from_raw_parts(
        origin: *const T,
        (rows, cols): (usize, usize),
        (row_stride, col_stride): (isize, isize),
    ) -> Self {
        Self { origin, rows, cols, row_stride, col_stride, borrow: PhantomData }
    }

    /// Views a slice as one column.
    #[inline(always)]
    pub(crate) fn column(data: &'a [T]) -> Self {
        Self::rows_of(data, data.len(), 1)
    }

    /// The number of rows.
    #[inline(always)]
    pub fn nrows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    #[inline(always)]
    pub fn ncols(&self) -> usize {
        self.cols
    }

    /// The numbers of rows and of columns.
    #[inline(always)]
    pub fn shape(&self) -> (usize, usize) {
        (self.rows, self.cols)
    }

    #[inline(always)]
    fn address(&self, i: usize, j: usize) -> *const T {
        let down = (i as isize).wrapping_mul(self.row_stride);
        self.origin.wrapping_offset(down.wrapping_add((j as isize).wrapping_mul(self.col_stride)))
    }

    /// The entry in row `i` and column `j`, if there is one.
    #[inline(always)]
    pub fn get(&self, i: usize, j: usize) -> Option<&'a T> {
        // SAFETY: the indices are in range, so the invariant applies.
        (i < self.rows && j < self.cols).then(|| unsafe { &*self.address(i, j) })
    }

    /// The transpose, as a view of the same data.
    #[inline(always)]
    pub fn t(&self) -> Self {
        Self {
            rows: self.cols,
            cols: self.rows,
            row_stride: self.col_stride,
            col_stride: self.row_stride,
            ..*self
        }
    }

    /// The block with these rows and columns, as in `a.block(1..3, ..)`.
    ///
    /// # Panics
    /// If a range reaches outside the matrix.
    #[inline(always)]
    #[track_caller]
    pub fn block(&self, rows: impl RangeBounds<usize>, cols: impl RangeBounds<usize>) -> Self {
        let (rows, cols) = (resolve(rows, self.rows), resolve(cols, self.cols));
        if rows.start > rows.end
            || rows.end > self.rows
            || cols.start > cols.end
            || cols.end > self.cols
        {
            outside(rows, cols, self.shape());
        }
        Self {
            origin: self.address(rows.start, cols.start),
            rows: rows.end - rows.start,
            cols: cols.end - cols.start,
            ..*self
        }
    }

    /// Row `i`, as a 1×n view.
    ///
    /// # Panics
    /// If there is no such row.
    #[inline(always)]
    #[track_caller]
    pub fn row(&self, i: usize) -> Self {
        self.block(i..=i, ..)
    }

    /// Column `j`, as an m×1 view.
    ///
    /// # Panics
    /// If there is no such column.
    #[inline(always)]
    #[track_caller]
    pub fn col(&self, j: usize) -> Self {
        self.block(.., j..=j)
    }

    /// The rows, from the top.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator + use<'a, T> {
        let view = *self;
        (0..view.rows).map(move |i| view.row(i))
    }

    /// The columns, from the left.
    pub fn cols(&self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator + use<'a, T> {
        self.t().rows().map(|row| row.t())
    }

    /// The entries, row by row.
    pub fn iter(&self) -> impl Iterator<Item = &'a T> + use<'a, T> {
        self.rows().flat_map(|row| row.row_iter(0))
    }

    /// The entries of row `i`.
    #[inline(always)]
    pub(crate) fn row_iter(&self, i: usize) -> impl ExactSizeIterator<Item = &'a T> + use<'a, T> {
        let row = self.row(i);
        // SAFETY: `row` has one row, and j is below its width.
        (0..row.cols).map(move |j| unsafe { &*row.address(0, j) })
    }

    /// Whether [`row_slice`](Self::row_slice) may be called.
    #[inline(always)]
    pub(crate) fn has_contiguous_rows(&self) -> bool {
        self.col_stride == 1 || self.cols <= 1
    }

    /// Whether the entries of a row lie closer together than those of a column.
    #[inline(always)]
    pub(crate) fn runs_along_rows(&self) -> bool {
        self.col_stride.unsigned_abs() <= self.row_stride.unsigned_abs()
    }

    #[inline(always)]
    pub(crate) fn row_slice(&self, i: usize) -> &'a [T] {
        assert!(i < self.rows && self.has_contiguous_rows());
        if self.cols == 0 {
            return &[];
        }
        // SAFETY: the row exists, and its entries are adjacent.
        unsafe { slice::from_raw_parts(self.address(i, 0), self.cols) }
    }

    /// The entries row by row, if that is how they lie in memory.
    #[inline(always)]
    pub(crate) fn as_slice(&self) -> Option<&'a [T]> {
        let is_packed =
            self.has_contiguous_rows() && (self.rows == 1 || self.row_stride == self.cols as isize);
        // SAFETY: there are entries, and each follows the one before it.
        (is_packed && self.rows > 0 && self.cols > 0)
            .then(|| unsafe { slice::from_raw_parts(self.origin, self.rows * self.cols) })
    }

    /// The address of the first entry, and the bytes from one row and from one column to the next.
    #[inline(always)]
    pub(crate) fn addresses(&self) -> (usize, isize, isize) {
        let bytes = |stride: isize| stride.wrapping_mul(size_of::<T>() as isize);
        (self.origin.addr(), bytes(self.row_stride), bytes(self.col_stride))
    }

    /// This view, if `T` is `U`.
    #[inline(always)]
    pub(crate) fn downcast<U: 'static>(self) -> Option<MatrixView<'a, U>>
    where
        T: 'static,
    {
        // SAFETY: the types are the same, so nothing changes.
        same_type::<T, U>().then(|| unsafe {
            MatrixView::from_raw_parts(
                self.origin.cast(),
                self.shape(),
                (self.row_stride, self.col_stride),
            )
        })
    }
}

impl<T> Index<(usize, usize)> for MatrixView<'_, T> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, (i, j): (usize, usize)) -> &T {
        match self.get(i, j) {
            Some(entry) => entry,
            None => outside(i, j, self.shape()),
        }
    }
}

#[inline(always)]
fn resolve(range: impl RangeBounds<usize>, len: usize) -> Range<usize> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    start..end
}

#[cold]
#[track_caller]
pub(crate) fn outside<I: core::fmt::Debug>(i: I, j: I, (rows, cols): (usize, usize)) -> ! {
    panic!("index ({i:?}, {j:?}) is outside a {rows}×{cols} matrix")
}
