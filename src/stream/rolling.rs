//! A fit to the last w rows.
//!
//! Subtracting an old row would leave its rounding behind, so the window is the sum of two
//! summaries. The newer rows are summed as they come. The older ones are summed backwards, and a
//! stack keeps those sums, so that dropping the oldest row is a pop.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::fmt;

use num_traits::One;

use super::summary::{Summary, Working, either, push_record};
use crate::error::Result;
use crate::input::AsVector;
use crate::regression::Statistics;
use crate::scalar::{Real, Scalar};
use crate::solve::Solution;

/// A least-squares fit to the most recent rows. A row that has left the window leaves no trace.
///
/// A push costs O(n²) on average, whatever the window. It keeps the window's rows, and O(√w)
/// summaries of n² numbers. A call that fails changes nothing.
///
/// ```
/// let mut last = leastsq::Rolling::new(2, 3);
/// for (t, y) in [(0.0, 1e18), (1.0, 3.0), (2.0, 5.0), (3.0, 7.0)] {
///     last.push(&[1.0, t], y)?;
/// }
/// assert_eq!(last.solve()?.x, [1.0, 2.0]);
/// # Ok::<(), leastsq::Error>(())
/// ```
#[derive(Clone)]
pub struct Rolling<T: Scalar> {
    cols: usize,
    window: usize,
    /// The window's records, oldest first.
    records: VecDeque<Vec<T>>,
    /// The buffer of the record that left last, for the next one to use.
    spare: Vec<T>,
    sums: Working<Sums<f64>, Sums<T::Real>>,
}

#[derive(Clone)]
struct Sums<F> {
    /// Each sums that many of the last older rows. The top one sums them all.
    older: Vec<(usize, Summary<F>)>,
    newer: Summary<F>,
}

impl<F> Default for Sums<F> {
    fn default() -> Self {
        Self { older: Vec::new(), newer: Summary::default() }
    }
}

impl<F: Real> Sums<F> {
    /// Forgets the oldest row. `records` are the ones that stay.
    fn drop_oldest<T: Scalar>(&mut self, records: &VecDeque<Vec<T>>) {
        let count = match self.older.pop() {
            Some((count, _)) => count - 1,
            None => {
                self.newer = Summary::default();
                records.len()
            }
        };
        // Far from the top, only every √w-th sum is kept. The rest are made as the top nears them.
        let stride = records.len().isqrt();
        while self.older.last().map_or(0, |top| top.0) < count {
            let (done, mut sum) = self.older.last().cloned().unwrap_or_default();
            let next = done + if count - done > stride { stride } else { 1 };
            records.range(count - next..count - done).for_each(|record| sum.add_record(record));
            self.older.push((next, sum));
        }
    }

    fn whole<T: Scalar>(&self, cols: usize) -> Result<Summary<F>> {
        let mut whole = self.newer.clone();
        self.older.last().into_iter().for_each(|(_, older)| whole.merge(older));
        whole.sized::<T>(cols)
    }
}

impl<T: Scalar> Rolling<T> {
    /// An empty window that will hold the last `window` rows, for `cols` unknowns.
    pub fn new(cols: usize, window: usize) -> Self {
        Self {
            cols,
            window,
            records: VecDeque::new(),
            spare: Vec::new(),
            sums: Working::new::<T>(),
        }
    }

    /// The number of rows in the window.
    pub fn rows(&self) -> u64 {
        self.records.len() as u64
    }

    /// Adds the equation `row`·x ≈ `y`, and drops the oldest if the window is full.
    ///
    /// # Errors
    /// If `row` has the wrong length, or a number is not finite.
    pub fn push<'r>(&mut self, row: impl AsVector<'r, Element = T>, y: T) -> Result<()> {
        self.push_weighted(row, y, T::Real::one())
    }

    /// [`push`](Self::push) with a weight on the squared residual. A row of zero weight still
    /// takes its place in the window.
    ///
    /// # Errors
    /// As for `push`; also if `weight` is negative or not finite.
    pub fn push_weighted<'r>(
        &mut self,
        row: impl AsVector<'r, Element = T>,
        y: T,
        weight: T::Real,
    ) -> Result<()> {
        self.spare.clear();
        push_record(&mut self.spare, self.cols, row.as_column(), y, weight)?;
        either!(&mut self.sums, sums => sums.newer.add_record(&self.spare));
        self.records.push_back(core::mem::take(&mut self.spare));
        if self.records.len() > self.window {
            self.spare = self.records.pop_front().unwrap_or_default();
            either!(&mut self.sums, sums => sums.drop_oldest(&self.records));
        }
        Ok(())
    }

    /// The fit to the rows in the window.
    ///
    /// # Errors
    /// If x does not fit in the type.
    pub fn solve(&self) -> Result<Solution<T>> {
        either!(&self.sums, sums => sums.whole::<T>(self.cols)?.solve())
    }
}

impl<T: Real> Rolling<T> {
    /// The fit to the rows in the window, with its statistics.
    ///
    /// # Errors
    /// If x does not fit in the type.
    pub fn regress(&self) -> Result<Statistics<T>> {
        either!(&self.sums, sums => sums.whole::<T>(self.cols)?.regress())
    }
}

impl<T: Scalar> fmt::Debug for Rolling<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Rolling");
        fields
            .field("cols", &self.cols)
            .field("window", &self.window)
            .field("rows", &self.rows())
            .finish_non_exhaustive()
    }
}
