//! How the dependent columns follow from the basis, and the shortest x among equal fits.
//!
//! With those columns equal to A_basis·V, all x with the same x_basis + V·x_rest fit alike.

use alloc::vec;
use alloc::vec::Vec;

use num_traits::{Float, One, Zero};

use super::passes::unit;
use super::quality::{NORM_CAUTION, Quality, scaled_sizes};
use super::reduced::{Noise, Reduced};
use super::refine::Estimate;
use super::shifts::Shifts;
use crate::factor::pivoted::{Echelon, add_row, dot_rows, rough_length, scale_row};
use crate::factor::triangular;
use crate::kernel::{Doubled, has_doubled_precision, length};
use crate::matrix::Matrix;
use crate::scalar::{Real, convert, exponent};
use crate::view::MatrixView;

/// A coefficient within this many times its own uncertainty of zero is zero.
const NEGLIGIBLE: f64 = 4.0;
/// A column takes another's place in the basis if its coefficient, in the user's units, is 2 to
/// this power or more. Each exchange enlarges the basis's volume, so they come to an end.
const EXCHANGE_EXPONENT: i32 = 2;

/// The dependent columns as combinations of the basis, for unit columns.
pub struct Dependencies<F> {
    basis: Vec<usize>,
    rest: Vec<usize>,
    units: Vec<Doubled<F>>,
    /// One row for each column of the basis, and one column for each of the rest.
    coefficients: Matrix<Doubled<F>>,
    /// How far an error in a dependent column moves each row of coefficients.
    sensitivities: Vec<f64>,
    /// For each dependent column, a bound on its distance from the span of the basis.
    pub gaps: Vec<f64>,
    /// The same for the error of the arithmetic, which no gap can be less than.
    noise: Vec<f64>,
    /// Whether the basis spans every row, so that the dependencies are exact, with none to choose.
    is_spanning: bool,
}

impl<F: Real> Dependencies<F> {
    /// `rows` is the number of rows that were reduced, and `epsilon` is that of the user's type.
    pub fn new(reduced: &Reduced<F>, quality: &Quality, rows: usize, epsilon: f64) -> Self {
        let (echelon, rank, n) = (&reduced.echelon, reduced.rank(), reduced.cols());
        let is_spanning = rank - reduced.fixed >= rows;
        let mut coefficients = echelon.rows.block(..rank, rank..n).to_matrix();
        echelon.solve_many(&mut coefficients);
        let mut inverse = Matrix::identity(rank);
        let rounded = echelon.rows.block(..rank, ..rank).map(|entry| entry.high);
        triangular::solve_many(rounded.view(), inverse.view_mut());
        let sensitivities = (0..rank).map(|i| convert(length(inverse.row_slice(i)))).collect();
        let gap_and_noise = |(column, &remainder): (MatrixView<'_, _>, &f64)| {
            let size = 1.0 + rough_length(column.iter());
            let (unseen, noise) = match reduced.noise {
                // AᵀA holds the square of a gap, so its noise hides a far larger one.
                Noise::Gram(noise) => {
                    (Float::sqrt(noise), noise * NORM_CAUTION * quality.inverse_norm.max(1.0))
                }
                Noise::Orthogonal(noise) => (0.0, noise),
            };
            // A gap beyond rounding is one that the user's tolerance chose to ignore.
            let gap = (remainder + unseen * size).min(epsilon * size);
            let is_zero_column = size == 1.0 && remainder == 0.0 && reduced.fixed == 0;
            (if is_spanning || is_zero_column { 0.0 } else { gap }, noise * size)
        };
        let (gaps, noise) = coefficients.cols().zip(&reduced.remainders).map(gap_and_noise).unzip();
        let (basis, rest) = echelon.order.split_at(rank);
        Self {
            basis: basis.to_vec(),
            rest: rest.to_vec(),
            units: reduced.units.clone(),
            coefficients,
            sensitivities,
            gaps,
            noise,
            is_spanning,
        }
    }

    /// For each dependent column, an x with Ax as long as its gap.
    pub fn null_vectors(&self) -> impl Iterator<Item = Vec<Doubled<F>>> {
        self.rest.iter().enumerate().map(|(k, &j)| {
            let mut x = vec![Doubled::zero(); self.units.len()];
            x[j] = -self.units[j];
            self.basis
                .iter()
                .enumerate()
                .for_each(|(i, &b)| x[b] = self.coefficients[(i, k)] * self.units[b]);
            x
        })
    }

    fn uncertainty(&self, i: usize, k: usize) -> f64 {
        self.sensitivities[i] * (self.gaps[k] + self.noise[k])
    }

    /// The largest share of the arithmetic's error in a coefficient.
    pub fn arithmetic_error(&self) -> f64 {
        self.sensitivities.iter().copied().fold(0.0, f64::max)
            * self.noise.iter().copied().fold(0.0, f64::max)
    }

    /// Makes the dependencies exact. A coefficient that is only noise becomes zero, because the
    /// units of an unrelated column could magnify it without limit.
    ///
    /// `own` are the shifts that separate these columns from the design's, and `shifts` those that
    /// separate the design's from the user's.
    pub fn null_space(mut self, own: &Shifts, shifts: &Shifts) -> NullSpace<F> {
        let (mut relative_error, mut absolute_error) = (0.0, 0.0);
        for (i, &b) in self.basis.iter().enumerate() {
            for (k, &j) in self.rest.iter().enumerate() {
                let (size, uncertainty) =
                    (self.coefficients[(i, k)].size(), self.uncertainty(i, k));
                let ratio = (self.units[b] / self.units[j]).shifted(own.of(b) - own.of(j));
                let leverage = ratio.shifted(shifts.of(b) - shifts.of(j)).size();
                let magnified =
                    |error: f64| error * (leverage * leverage).min(size.recip()).max(1.0);
                if size == 0.0 && !has_doubled_precision::<F>() {
                    // A zero may still carry a derivative.
                    self.coefficients[(i, k)] = self.coefficients[(i, k)] * ratio;
                    continue;
                }
                if size <= NEGLIGIBLE * uncertainty {
                    self.coefficients[(i, k)] = Doubled::zero();
                    // With an exact dependency, what is dropped may have been real.
                    let dropped =
                        if self.is_spanning { magnified(NEGLIGIBLE * size) } else { size };
                    absolute_error = f64::max(absolute_error, dropped);
                    continue;
                }
                self.coefficients[(i, k)] = self.coefficients[(i, k)] * ratio;
                absolute_error = f64::max(absolute_error, magnified(uncertainty));
                relative_error = f64::max(relative_error, uncertainty / size);
            }
        }
        let gap = self.gaps.iter().copied().fold(0.0, f64::max);
        let mut space = NullSpace {
            basis: self.basis,
            rest: self.rest,
            v: self.coefficients,
            shifts: shifts.clone(),
            normal: Echelon::new(Matrix::default(), 0),
            tableau: Matrix::default(),
            error: absolute_error,
            gap,
        };
        space.exchange(NEGLIGIBLE * relative_error.min(Float::sqrt(f64::EPSILON)));
        space.factor();
        space
    }
}

#[derive(Clone)]
pub struct NullSpace<F> {
    basis: Vec<usize>,
    rest: Vec<usize>,
    /// V, in the design's units.
    v: Matrix<Doubled<F>>,
    shifts: Shifts,
    /// V in the user's units, or its transpose if that has fewer rows: T below.
    tableau: Matrix<Doubled<F>>,
    /// The Cholesky factor of I + TTᵀ.
    normal: Echelon<F>,
    /// The share of x that errors in V can move.
    error: f64,
    /// How far the columns were from being dependent.
    gap: f64,
}

impl<F: Real> NullSpace<F> {
    fn user_shift(&self, i: usize, k: usize) -> i32 {
        self.shifts.of(self.basis[i]) - self.shifts.of(self.rest[k])
    }

    /// Moves the columns with the largest units into the basis. V is then small, and the shortest
    /// x is a well-conditioned question whatever the units. `noise` is V's relative error.
    fn exchange(&mut self, noise: f64) {
        let (rows, cols) = self.v.shape();
        let mut is_settled = false;
        while !core::mem::replace(&mut is_settled, true) {
            for i in 0..rows {
                let size = |k: &usize| exponent(self.v[(i, *k)].high) + self.user_shift(i, *k);
                let largest =
                    (0..cols).filter(|&k| self.v[(i, k)].high.is_normal()).max_by_key(size);
                let Some(k) = largest.filter(|k| size(k) >= EXCHANGE_EXPONENT) else { continue };
                is_settled = false;
                core::mem::swap(&mut self.basis[i], &mut self.rest[k]);
                let inverse = core::mem::replace(&mut self.v[(i, k)], Doubled::one()).recip();
                scale_row(self.v.row_mut(i), inverse);
                let pivot_row = self.v.row_slice(i).to_vec();
                for other in (0..rows).filter(|&other| other != i) {
                    let row = self.v.row_mut(other);
                    let factor = core::mem::replace(&mut row[k], Doubled::zero());
                    add_row(row, -factor, &pivot_row);
                    let cancelled = |(entry, term): &(&mut Doubled<F>, &Doubled<F>)| {
                        entry.size() < noise * factor.size() * term.size()
                    };
                    row.iter_mut()
                        .zip(&pivot_row)
                        .filter(cancelled)
                        .for_each(|(entry, _)| *entry = Doubled::zero());
                }
            }
        }
    }

    fn is_transposed(&self) -> bool {
        self.rest.len() < self.basis.len()
    }

    fn factor(&mut self) {
        let v = Matrix::from_fn(self.v.nrows(), self.v.ncols(), |i, k| {
            self.v[(i, k)].shifted(self.user_shift(i, k))
        });
        let t = if self.is_transposed() { v.transpose() } else { v };
        let normal = Matrix::from_fn(t.nrows(), t.nrows(), |i, j| match j.cmp(&i) {
            core::cmp::Ordering::Less => Doubled::zero(),
            core::cmp::Ordering::Equal => Doubled::one() + dot_rows(t.row_slice(i), t.row_slice(i)),
            core::cmp::Ordering::Greater => dot_rows(t.row_slice(i), t.row_slice(j)),
        });
        (self.normal, self.tableau) = (Echelon::cholesky(normal, 0.0), t);
    }

    /// Whether xⱼ can change without changing the fit.
    pub fn involves(&self, j: usize) -> bool {
        self.basis
            .iter()
            .position(|&b| b == j)
            .is_none_or(|i| self.v.row_slice(i).iter().any(|v| !v.is_zero()))
    }

    /// For each dependent column, a direction in which x can change without changing the fit.
    pub fn directions(&self) -> impl Iterator<Item = impl Iterator<Item = (usize, Doubled<F>)>> {
        let direction = move |(k, &j)| {
            self.basis
                .iter()
                .copied()
                .zip(self.v.t().row_iter(k).copied())
                .chain([(j, -Doubled::one())])
        };
        self.rest.iter().enumerate().map(direction)
    }

    /// Replaces x by the shortest x, in the user's units, that fits alike.
    pub fn shorten(&self, x: &mut [Doubled<F>]) {
        let rest: Vec<_> = self.rest.iter().map(|&j| x[j]).collect();
        let mut fit: Vec<_> = self
            .basis
            .iter()
            .enumerate()
            .map(|(i, &b)| x[b] + dot_rows(self.v.row_slice(i), &rest))
            .collect();
        // The user's units, times one power of two that centres the entries in the range.
        let exponents = || {
            self.basis
                .iter()
                .zip(&fit)
                .filter(|(_, x)| !x.is_zero())
                .map(|(&b, x)| exponent(x.high) + self.shifts.of(b))
        };
        let largest = exponents().max().unwrap_or(0);
        let centre = ((largest + exponents().min().unwrap_or(0)) / 2)
            .max(largest - exponent(F::max_value()) * 7 / 8);
        fit.iter_mut()
            .zip(&self.basis)
            .for_each(|(x, &b)| *x = x.shifted(self.shifts.of(b) - centre));

        let t = &self.tableau;
        let mut along: Vec<_> = if self.is_transposed() {
            (0..t.nrows()).map(|k| dot_rows(t.row_slice(k), &fit)).collect()
        } else {
            fit.clone()
        };
        self.normal.solve_normal(&mut along);
        let mut across = vec![Doubled::zero(); t.ncols()];
        along
            .iter()
            .enumerate()
            .for_each(|(k, &factor)| add_row(&mut across, factor, t.row_slice(k)));
        let (basis, rest) = if self.is_transposed() {
            add_row(&mut fit, -Doubled::one(), &across);
            (fit, along)
        } else {
            (along, across)
        };
        for (&j, value) in self.basis.iter().chain(&self.rest).zip(basis.into_iter().chain(rest)) {
            x[j] = value.shifted(centre - self.shifts.of(j));
        }
    }

    /// [`shorten`](Self::shorten), with the error bound carried along.
    pub fn shorten_estimate(&self, estimate: &mut Estimate<F>, quality: &Quality, lengths: &[F]) {
        let before = estimate.size(lengths);
        self.shorten(&mut estimate.x);
        // What the same map does to an error of one in each column of the basis.
        let sign = |j: usize| if (j * j / 3).is_multiple_of(2) { F::one() } else { -F::one() };
        let mut probe: Vec<_> = (0..estimate.x.len()).map(|j| unit(lengths[j] * sign(j))).collect();
        self.shorten(&mut probe);
        let growth = 2.0 * scaled_sizes(&probe, lengths).fold(1.0, f64::max);
        let size =
            Float::sqrt(scaled_sizes(&estimate.x, lengths).map(|y| y * y).sum::<f64>()).max(before);
        // Making a dependency exact may move any of its columns by the gap.
        let moved = self.gap
            * quality.inverse_norm
            * (size + quality.inverse_norm * convert::<F, f64>(estimate.residual));
        estimate.error = growth * (estimate.error + moved + self.error * size);
    }
}
