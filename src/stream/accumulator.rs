//! A fit over any number of rows, in memory that depends only on the columns.

use alloc::vec::Vec;
use core::fmt;

use num_traits::One;

use super::summary::{Records, Summary, Working, either, push_record};
use crate::error::{Result, check_shape};
use crate::input::{AsMatrix, AsVector};
use crate::regression::Statistics;
use crate::scalar::{Real, Scalar};
use crate::solve::Solution;
use crate::solve::options::checked_weights;
use crate::view::MatrixView;

/// Single rows wait until there are this many, so that they too run on the SIMD kernels.
pub const BATCH: usize = 512;

/// A least-squares fit that takes its rows one at a time or in blocks, and keeps O(n²) numbers.
///
/// Accumulators merge, so shards can be summed on any threads or machines. With the `serde`
/// feature, one can be saved and restored bit for bit. A call that fails changes nothing.
///
/// ```
/// use leastsq::Accumulator;
///
/// let (mut sum, mut shard) = (Accumulator::new(2), Accumulator::new(2));
/// sum.push(&[1.0, 0.0], 6.0)?;
/// shard.push_block(&[[1.0, 1.0], [1.0, 2.0]], &[0.0, 0.0])?;
/// sum.merge(&shard)?;
/// assert_eq!(sum.solve()?.x, [5.0, -3.0]);
/// # Ok::<(), leastsq::Error>(())
/// ```
#[derive(Clone)]
pub struct Accumulator<T: Scalar> {
    pub(super) cols: usize,
    pub(super) summary: Working<Summary<f64>, Summary<T::Real>>,
    /// Records that are not in the summary yet.
    pub(super) pending: Vec<T>,
}

impl<T: Scalar> Accumulator<T> {
    /// An accumulator with no rows, for `cols` unknowns.
    pub fn new(cols: usize) -> Self {
        Self { cols, summary: Working::new::<T>(), pending: Vec::new() }
    }

    /// The number of unknowns.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// The number of rows so far, apart from those of zero weight.
    pub fn rows(&self) -> u64 {
        let pending = self.records().map_or(0, |Records(all)| {
            all.col(self.cols + 1).iter().filter(|weight| !weight.is_zero()).count()
        });
        either!(&self.summary, summary => summary.rows).saturating_add(pending as u64)
    }

    fn records(&self) -> Option<Records<'_, T>> {
        let records = || {
            Records(MatrixView::rows_of(
                &self.pending,
                self.pending.len() / (self.cols + 2),
                self.cols + 2,
            ))
        };
        (!self.pending.is_empty()).then(records)
    }

    /// Adds the equation `row`·x ≈ `y`.
    ///
    /// # Errors
    /// If `row` has the wrong length, or a number is not finite.
    #[inline]
    pub fn push<'r>(&mut self, row: impl AsVector<'r, Element = T>, y: T) -> Result<()> {
        self.push_weighted(row, y, T::Real::one())
    }

    /// [`push`](Self::push) with a weight on the squared residual.
    ///
    /// # Errors
    /// As for `push`; also if `weight` is negative or not finite.
    #[inline]
    pub fn push_weighted<'r>(
        &mut self,
        row: impl AsVector<'r, Element = T>,
        y: T,
        weight: T::Real,
    ) -> Result<()> {
        push_record(&mut self.pending, self.cols, row.as_column(), y, weight)?;
        if self.pending.len() >= BATCH * (self.cols + 2) {
            self.flush();
        }
        Ok(())
    }

    fn flush(&mut self) {
        let records = Records(MatrixView::rows_of(&self.pending, BATCH, self.cols + 2));
        either!(&mut self.summary, summary => summary.add_records(records));
        self.pending.clear();
    }

    /// Adds the equations Ax ≈ b.
    ///
    /// # Errors
    /// If a shape does not fit, or a number is not finite.
    pub fn push_block<'a, 'b>(
        &mut self,
        a: impl AsMatrix<'a, Element = T>,
        b: impl AsVector<'b, Element = T>,
    ) -> Result<()> {
        self.add_block(a.as_matrix(), b.as_column(), None)
    }

    /// [`push_block`](Self::push_block) with a weight for each row.
    ///
    /// # Errors
    /// As for `push_block`; also if a weight is negative or not finite.
    pub fn push_block_weighted<'a, 'b, 'w>(
        &mut self,
        a: impl AsMatrix<'a, Element = T>,
        b: impl AsVector<'b, Element = T>,
        weights: impl AsVector<'w, Element = T::Real>,
    ) -> Result<()> {
        self.add_block(a.as_matrix(), b.as_column(), Some(weights.as_column()))
    }

    fn add_block(
        &mut self,
        a: MatrixView<'_, T>,
        b: MatrixView<'_, T>,
        weights: Option<MatrixView<'_, T::Real>>,
    ) -> Result<()> {
        check_shape("a", a.shape(), (a.nrows(), self.cols))?;
        check_shape("b", b.shape(), (a.nrows(), 1))?;
        either!(&mut self.summary, summary => {
            let checked = |weights| checked_weights::<T, _>(weights, a.nrows());
            let weights = weights.map_or(Ok(Vec::new()), checked)?;
            if a.nrows() > 0 {
                summary.merge(&Summary::of(a, b, weights)?);
            }
        });
        Ok(())
    }

    /// Adds all the rows of `other`.
    ///
    /// # Errors
    /// If `other` has a different number of columns.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        check_shape("other", (1, other.cols), (1, self.cols))?;
        match (&mut self.summary, &other.summary) {
            (Working::Widened(summary), Working::Widened(other)) => summary.merge(other),
            (Working::Own(summary), Working::Own(other)) => summary.merge(other),
            _ => unreachable!("the scalar type decides the working type"),
        }
        if let Some(records) = other.records() {
            either!(&mut self.summary, summary => summary.add_records(records));
        }
        Ok(())
    }

    /// `summary` with the pending rows.
    fn whole<F: Real>(&self, summary: &Summary<F>) -> Result<Summary<F>> {
        let mut whole = summary.clone();
        self.records().into_iter().for_each(|records| whole.add_records(records));
        whole.sized::<T>(self.cols)
    }

    /// The fit to the rows so far, in O(n³) time. More rows can follow.
    ///
    /// # Errors
    /// If x does not fit in the type.
    pub fn solve(&self) -> Result<Solution<T>> {
        either!(&self.summary, summary => self.whole(summary)?.solve())
    }
}

impl<T: Real> Accumulator<T> {
    /// The fit to the rows so far, with every statistic that needs no second pass.
    ///
    /// # Errors
    /// If x does not fit in the type.
    pub fn regress(&self) -> Result<Statistics<T>> {
        either!(&self.summary, summary => self.whole(summary)?.regress())
    }
}

impl<T: Scalar> fmt::Debug for Accumulator<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Accumulator")
            .field("cols", &self.cols)
            .field("rows", &self.rows())
            .finish_non_exhaustive()
    }
}
