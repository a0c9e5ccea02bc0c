//! All that a fit needs of some rows: the Gram matrix of [A | b | 1], in doubled precision.
//!
//! Summaries only ever add, so a row that is not in one has left no trace in it.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;

use num_traits::Zero;

use crate::error::{Error, Result, check_shape};
use crate::input::check_finite;
use crate::kernel::tuning::PANEL_MIN_ROWS;
use crate::kernel::{Doubled, Footprint, fetch_beyond, vectorized};
use crate::matrix::Matrix;
use crate::scalar::{
    Real, Scalar, convert, epsilon, exponent, from_parts, is_complex, parts, power_of_two,
};
use crate::solve::design::Design;
use crate::solve::options::check_non_negative;
use crate::solve::passes::add_into;
use crate::solve::problem::{Problem, Settings};
use crate::solve::shifts::Shifts;
use crate::solve::source::{Entries, Source, is_narrow, per_part};
use crate::view::{MatrixView, ViewMut};

/// The rows of a block that are searched for the lightest.
const SAMPLED_ROWS: usize = 8;

#[derive(Clone)]
pub struct Summary<F> {
    /// The upper triangle, for columns multiplied by 2^`shifts`. It is empty until there are rows.
    pub gram: Matrix<Doubled<F>>,
    pub shifts: Shifts,
    /// The rows with a weight above zero.
    pub rows: u64,
    /// The roundings that an entry has been through.
    pub additions: u64,
    /// The exponent of the lightest row seen, which shows if heavier ones may have drowned it.
    pub lightest: i32,
}

/// A value for the working type of `T`: `f64`, or `T`'s own real type.
#[derive(Clone)]
pub enum Working<Widened, Own> {
    Widened(Widened),
    Own(Own),
}

impl<Widened: Default, Own: Default> Working<Widened, Own> {
    pub fn new<T: Scalar>() -> Self {
        if const { is_narrow::<T>() } {
            Self::Widened(Widened::default())
        } else {
            Self::Own(Own::default())
        }
    }
}

/// Evaluates `$body` for whichever value a [`Working`] holds.
macro_rules! either {
    ($working:expr, $value:pat => $body:expr) => {
        match $working {
            $crate::stream::summary::Working::Widened($value) => $body,
            $crate::stream::summary::Working::Own($value) => $body,
        }
    };
}
pub(super) use either;

impl<F> Default for Summary<F> {
    fn default() -> Self {
        Self {
            gram: Matrix::default(),
            shifts: Shifts::default(),
            rows: 0,
            additions: 0,
            lightest: i32::MAX,
        }
    }
}

/// Rows that were pushed one at a time. Each is its entries, its y and its weight.
#[derive(Clone, Copy)]
pub struct Records<'a, T>(pub MatrixView<'a, T>);

impl<F: Real> Summary<F> {
    /// The summary of a block. `weights` have been checked, and are empty if there are none.
    pub fn of<T: Scalar>(
        a: MatrixView<'_, T>,
        b: MatrixView<'_, T>,
        weights: Vec<F>,
    ) -> Result<Self> {
        let weight = |i: usize| {
            weights.get(i * parts::<T>()).map_or(1.0, |&weight| convert::<F, f64>(weight))
        };
        let sampled = (0..a.nrows()).step_by(a.nrows().div_ceil(SAMPLED_ROWS).max(1));
        let lightest =
            sampled.map(|i| row_exponent(a.t().col(i).iter(), weight(i))).min().unwrap_or(i32::MAX);
        let mut problem =
            Problem::new(Box::new(Columns { a, b }), Settings::new(epsilon::<T::Real>()));
        problem.weigh(weights, Vec::new());
        let mut design = problem.design(None, Shifts::default());
        let gram = design.in_range(Design::doubled_gram)?.0.upper;
        Ok(Self {
            shifts: Shifts::new(
                (0..design.cols).map(|j| design.shifts().of(j) + problem.weight_shift),
            ),
            rows: (problem.counted_rows() / parts::<T>()) as u64,
            additions: design.rows().div_ceil(PANEL_MIN_ROWS) as u64,
            gram,
            lightest,
        })
    }

    /// Adds rows that have been checked.
    pub fn add_records<T: Scalar>(&mut self, Records(records): Records<'_, T>) {
        let cols = records.ncols() - 2;
        let weights = records.col(cols + 1);
        let is_weighted = weights.t().row_iter(0).any(|weight| !weight.is_one());
        let weights = if is_weighted {
            per_part::<T, F>(weights.map(|weight| weight.re()).view())
        } else {
            Vec::new()
        };
        let block = Self::of(records.block(.., ..cols), records.col(cols), weights);
        self.merge(&block.expect("the records are finite"));
    }

    /// Adds one record. An ordinary one is too small a job for a panel.
    #[inline]
    pub fn add_record<T: Scalar>(&mut self, record: &[T]) {
        let (entries, weight) = record.split_at(record.len() - 1);
        let value = |entry: &T| convert::<T::Real, F>(entry.re());
        let limit = power_of_two::<F>(exponent(F::max_value()) / 8);
        let is_ordinary = |size: F| size.is_zero() | ((size < limit) & (size > limit.recip()));
        let is_plain = record.iter().fold(true, |all, entry| all & is_ordinary(value(entry).abs()));
        if is_complex::<T>() || !self.shifts.0.is_empty() || !is_plain {
            return self.add_records(Records(MatrixView::column(record).t()));
        }
        if self.gram.nrows() == 0 {
            self.gram = Matrix::zeros(record.len(), record.len());
        }
        let weight = value(&weight[0]);
        vectorized(
            #[inline(always)]
            || {
                for i in 0..record.len() {
                    let factor = Doubled::from(entries.get(i).map_or(F::one(), value))
                        .loose_product(weight.into());
                    let (with_one, sums) =
                        self.gram.row_mut(i)[i..].split_last_mut().expect("the ones are a column");
                    for (sum, entry) in sums.iter_mut().zip(&entries[i..]) {
                        *sum = *sum + factor.loose_product(value(entry).into());
                    }
                    *with_one = *with_one + factor;
                }
            },
        );
        self.rows += u64::from(!weight.is_zero());
        self.additions += 1;
        self.lightest =
            self.lightest.min(row_exponent(entries[..entries.len() - 1].iter(), convert(weight)));
    }

    pub fn merge(&mut self, other: &Self) {
        let width = other.gram.nrows();
        if self.gram.nrows() == 0 {
            self.gram = Matrix::zeros(width, width);
        }
        let rescaled =
            if self.is_in_range() && other.is_in_range() { None } else { self.rescale_with(other) };
        let terms = rescaled.as_ref().unwrap_or(&other.gram);
        vectorized(
            #[inline(always)]
            || add_into(self.gram.as_mut_slice(), terms.as_slice()),
        );
        self.rows = self.rows.saturating_add(other.rows);
        self.additions = self.additions.saturating_add(other.additions);
        self.lightest = self.lightest.min(other.lightest);
    }

    /// Whether the sums need no shifts, and have room to grow.
    #[inline]
    fn is_in_range(&self) -> bool {
        let squares = self.gram.as_slice().iter().step_by(self.gram.ncols() + 1);
        let largest =
            squares.fold(
                F::zero(),
                |largest, square| if square.high > largest { square.high } else { largest },
            );
        self.shifts.0.is_empty() && exponent(largest) < 2 * unshifted_exponent::<F>()
    }

    /// Moves to shifts that suit the sum with `other`. Returns its Gram matrix under them, if
    /// they are not its own.
    fn rescale_with(&mut self, other: &Self) -> Option<Matrix<Doubled<F>>> {
        let shifts = Shifts::new((0..self.gram.nrows()).map(|j| {
            let size = self.length_exponent(j).max(other.length_exponent(j)).unwrap_or(0);
            if size.abs() < unshifted_exponent::<F>() { 0 } else { -size }
        }));
        if let Some(gram) = self.gram_for(&shifts) {
            self.gram = gram;
        }
        self.shifts = shifts;
        other.gram_for(&self.shifts)
    }

    /// The exponent of the length of column `j` in the user's units, unless it is zero.
    #[inline]
    pub fn length_exponent(&self, j: usize) -> Option<i32> {
        self.gram
            .get(j, j)
            .filter(|square| !square.is_zero())
            .map(|square| exponent(square.high) / 2 - self.shifts.of(j))
    }

    /// The Gram matrix under other shifts, if they are other.
    fn gram_for(&self, shifts: &Shifts) -> Option<Matrix<Doubled<F>>> {
        let (n, change) = (self.gram.nrows(), |j: usize| shifts.of(j) - self.shifts.of(j));
        let entry = |i, j| {
            if j < i { Doubled::zero() } else { self.gram[(i, j)].shifted(change(i) + change(j)) }
        };
        shifts.0.iter().ne(&self.shifts.0).then(|| Matrix::from_fn(n, n, entry))
    }
}

/// A column whose length has an exponent within this of zero needs no shift.
fn unshifted_exponent<F: Real>() -> i32 {
    exponent(F::max_value()) / 5
}

/// The exponent of a weighted row's largest entry. A zero row is not light: it is not there.
fn row_exponent<'a, T: Scalar>(row: impl Iterator<Item = &'a T>, weight: f64) -> i32 {
    let largest = row
        .map(|entry| convert::<T::Real, f64>(entry.l1_norm()))
        .fold(0.0, |a, b| if b > a { b } else { a });
    if largest == 0.0 || weight == 0.0 {
        i32::MAX
    } else {
        exponent(largest) + exponent(weight) / 2
    }
}

/// [A | b | 1].
struct Columns<'a, T> {
    a: MatrixView<'a, T>,
    b: MatrixView<'a, T>,
}

impl<T: Scalar, F: Real> Source<F> for Columns<'_, T> {
    fn shape(&self) -> (usize, usize) {
        (self.a.nrows() * parts::<T>(), self.a.ncols() * parts::<T>() + 2)
    }

    fn load(&self, first: usize, high: ViewMut<'_, F>, mut low: ViewMut<'_, F>) {
        let (a, rest) = high.split_rows(self.a.ncols() * parts::<T>());
        let (b, mut ones) = rest.split_rows(1);
        Entries::operator("a", self.a).load(first, a, low.block(..0, ..));
        Entries::vectors("b", self.b).load(first, b, low.block(..0, ..));
        ones.fill(F::one());
    }

    fn footprint(&self, rows: Range<usize>) -> Footprint {
        Source::<F>::footprint(&Entries::operator("a", self.a), rows)
    }

    fn check_finite(&self) -> Result<()> {
        check_finite("a", self.a).and(check_finite("b", self.b))
    }
}

/// Checks one row, and appends it to `records`.
#[inline]
pub fn push_record<T: Scalar>(
    records: &mut Vec<T>,
    cols: usize,
    row: MatrixView<'_, T>,
    y: T,
    weight: T::Real,
) -> Result<()> {
    check_shape("row", row.shape(), (cols, 1))?;
    if !y.is_finite() {
        return Err(Error::NotFinite { argument: "y", row: 0, col: 0 });
    }
    check_non_negative("weight", None, weight)?;
    check_finite("row", row.t())?;
    match row.t().as_slice() {
        Some(entries) => {
            fetch_beyond(entries);
            records.extend_from_slice(entries);
        }
        None => records.extend(row.t().row_iter(0)),
    }
    records.extend([y, from_parts(weight, Zero::zero())]);
    Ok(())
}
