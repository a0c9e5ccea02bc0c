//! The crate's own view for writing.

use core::marker::PhantomData;
use core::ops::RangeBounds;
use core::{ptr, slice};

use super::MatrixView;

/// A mutable matrix with contiguous rows, which splits into disjoint blocks.
pub(crate) struct ViewMut<'a, T> {
    // Invariant: the entries are distinct, borrowed exclusively for 'a, and `col_stride` is 1.
    view: MatrixView<'a, T>,
    borrow: PhantomData<&'a mut T>,
}

// SAFETY: a mutable view is a set of exclusive references to `T`.
unsafe impl<T: Send> Send for ViewMut<'_, T> {}

impl<'a, T> ViewMut<'a, T> {
    /// Views `data` as `rows` rows that start `stride` entries apart.
    #[inline(always)]
    pub fn new(data: &'a mut [T], (rows, cols): (usize, usize), stride: usize) -> Self {
        assert!(cols <= stride && rows.checked_mul(stride).is_some_and(|len| len <= data.len()));
        // SAFETY: the rows do not overlap, and all lie inside `data`.
        Self::exclusive(unsafe {
            MatrixView::from_raw_parts(data.as_mut_ptr(), (rows, cols), (stride as isize, 1))
        })
    }

    #[inline(always)]
    fn exclusive(view: MatrixView<'a, T>) -> Self {
        Self { view, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn shape(&self) -> (usize, usize) {
        self.view.shape()
    }

    #[inline(always)]
    pub fn view(&self) -> MatrixView<'_, T> {
        self.view
    }

    #[inline(always)]
    pub fn into_view(self) -> MatrixView<'a, T> {
        self.view
    }

    #[inline(always)]
    pub fn reborrow(&mut self) -> ViewMut<'_, T> {
        ViewMut::exclusive(self.view)
    }

    #[inline(always)]
    pub fn block(
        &mut self,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> ViewMut<'_, T> {
        ViewMut::exclusive(self.view.block(rows, cols))
    }

    /// The rows above `at`, and the rest.
    #[inline(always)]
    pub fn split_rows(self, at: usize) -> (Self, Self) {
        (Self::exclusive(self.view.block(..at, ..)), Self::exclusive(self.view.block(at.., ..)))
    }

    /// The columns left of `at`, and the rest.
    #[inline(always)]
    pub fn split_cols(self, at: usize) -> (Self, Self) {
        (Self::exclusive(self.view.block(.., ..at)), Self::exclusive(self.view.block(.., at..)))
    }

    #[inline(always)]
    pub fn row(&mut self, i: usize) -> &mut [T] {
        self.reborrow().into_row(i)
    }

    #[inline(always)]
    pub fn into_row(self, i: usize) -> &'a mut [T] {
        assert!(i < self.view.rows);
        let first = if self.view.cols == 0 { ptr::dangling() } else { self.view.address(i, 0) };
        // SAFETY: the row exists and is contiguous, and `self`, which owned it, is given up.
        unsafe { slice::from_raw_parts_mut(first.cast_mut(), self.view.cols) }
    }

    /// Row `i`, with the rows above it and below it.
    #[inline(always)]
    pub fn around_row(&mut self, i: usize) -> (ViewMut<'_, T>, &mut [T], ViewMut<'_, T>) {
        let (above, rest) = self.reborrow().split_rows(i);
        let (row, below) = rest.split_rows(1);
        (above, row.into_row(0), below)
    }

    #[inline(always)]
    pub fn swap_rows(&mut self, i: usize, k: usize) {
        if i != k {
            let (mut above, row, _) = self.around_row(i.max(k));
            above.row(i.min(k)).swap_with_slice(row);
        }
    }

    pub fn fill(&mut self, value: T)
    where
        T: Clone,
    {
        (0..self.view.rows).for_each(|i| self.row(i).fill(value.clone()));
    }
}
