//! Fetching the next block of rows from memory while a kernel computes on this one.
//!
//! Requests in a burst only queue up, so the kernels make one in each turn of their inner loops.

use super::simd::WIDEST;
use super::tuning::FETCH_DISTANCE;
use crate::view::MatrixView;

/// The memory of a block, cut into one run for each column of a panel, whatever its layout.
/// These are only addresses, never dereferenced.
#[derive(Clone, Copy, Default)]
pub struct Footprint {
    first: usize,
    stride: isize,
    /// The bytes of a run that go with one row of the panel.
    pace: isize,
    /// Whether two columns of the panel share each run, as the parts of a complex column do.
    is_shared: bool,
}

impl Footprint {
    /// For a panel that has `spread` rows and columns for each one of `block`.
    #[inline]
    pub fn of<T>(block: MatrixView<'_, T>, spread: usize) -> Self {
        let ((first, down, across), (rows, cols)) = (block.addresses(), block.shape());
        if rows == 0 || cols == 0 {
            return Self::default();
        }
        let (is_shared, spread) = (spread > 1, spread as isize);
        if !block.runs_along_rows() {
            return Self { first, stride: across, pace: down / spread, is_shared };
        }
        // Rows that lie close together are one long run, to be cut up evenly.
        let row = across.wrapping_mul(cols as isize);
        if down.unsigned_abs() / 2 > row.unsigned_abs() {
            return Self::default();
        }
        let pace = down / cols as isize / spread;
        Self { first, stride: pace.wrapping_mul(rows as isize * spread), pace, is_shared }
    }

    /// The run for one column. With no block to fetch, it stays on `idle`, which is in the cache.
    #[inline(always)]
    pub fn run<E>(self, column: usize, idle: &[E]) -> Run {
        let column = column >> u8::from(self.is_shared);
        let first = if self.pace == 0 { idle.as_ptr().addr() } else { self.first };
        Run {
            first: first.wrapping_add_signed(self.stride.wrapping_mul(column as isize)),
            pace: self.pace,
        }
    }
}

/// Asks for the memory that lies these `bytes` away from `entry`.
#[inline(always)]
pub fn fetch_at<T>(entry: &T, bytes: isize) {
    Run { first: core::ptr::from_ref(entry).addr(), pace: bytes }.fetch(1);
}

/// Asks for memory some way past `row`. Rows that come one by one usually lie one after another,
/// but come too slowly for the hardware to run far enough ahead of them.
#[inline(always)]
pub fn fetch_beyond<T>(row: &[T]) {
    let run =
        Run { first: row.as_ptr().addr().wrapping_add(FETCH_DISTANCE), pace: WIDEST as isize };
    (0..size_of_val(row).div_ceil(WIDEST)).for_each(|line| run.fetch(line));
}

/// One column's share of a [`Footprint`].
#[derive(Clone, Copy)]
pub struct Run {
    first: usize,
    pace: isize,
}

impl Run {
    /// The rest of the run, from this row of the panel on.
    #[inline(always)]
    pub fn from(self, row: usize) -> Self {
        Self { first: self.first.wrapping_add_signed(self.pace.wrapping_mul(row as isize)), ..self }
    }

    /// Asks for the cache line that goes with this row of the panel.
    #[inline(always)]
    pub fn fetch(self, row: usize) {
        let address = self.from(row).first;
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 has SSE, and a prefetch is a hint that never faults.
        unsafe {
            use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(core::ptr::without_provenance(address));
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = address;
    }
}
