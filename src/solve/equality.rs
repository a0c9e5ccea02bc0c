//! Cx = d, by elimination: its rows go on top of the reduced problem, as if infinitely heavy.

use alloc::vec::Vec;

use num_traits::Zero;

use super::reduced::{Noise, Reduced};
use super::shifts::Shifts;
use crate::error::{Error, Result};
use crate::factor::pivoted::{Echelon, add_row, scale_row};
use crate::kernel::Doubled;
use crate::matrix::Matrix;
use crate::scalar::{Real, exponent, power_of_two};

/// [C | d] in the unknowns of `reduced`, with d once for each right-hand side.
pub fn scaled_constraints<F: Real>(
    c_d: &Matrix<Doubled<F>>,
    reduced: &Reduced<F>,
    shifts: &Shifts,
) -> Matrix<Doubled<F>> {
    let (n, width) = (reduced.cols(), reduced.echelon.rows.ncols());
    let mut rows = Matrix::zeros(c_d.nrows(), width);
    for i in 0..c_d.nrows() {
        let row = c_d.row_slice(i);
        let size =
            |j: usize| exponent(row[j].high) + shifts.of(j) + exponent(reduced.units[j].high);
        let largest = (0..n).filter(|&j| !row[j].is_zero()).map(size).max().unwrap_or(0);
        for j in 0..width {
            let entry = row[j.min(n)].shifted(shifts.of(j) - largest);
            rows[(i, j)] = if j < n { entry * reduced.units[j] } else { entry };
        }
    }
    rows
}

/// A zero column has no length to take its unit from. It gets one that makes it the pivot of its
/// constraints, as a very short column would be, whatever the units of the others.
pub fn choose_free_units<F: Real>(
    c_d: &Matrix<Doubled<F>>,
    reduced: &mut Reduced<F>,
    lengths: &[F],
    shifts: &Shifts,
) {
    let n = reduced.cols();
    let size = |i: usize, j: usize| {
        (!c_d[(i, j)].is_zero()).then(|| exponent(c_d[(i, j)].high) + shifts.of(j))
    };
    let scaled = |i: usize, j: usize| Some(size(i, j)? - exponent(lengths[j]));
    let largest =
        |i: usize| (0..n).filter(|&j| !lengths[j].is_zero()).filter_map(|j| scaled(i, j)).max();
    for j in (0..n).filter(|&j| lengths[j].is_zero()) {
        let lead = (0..c_d.nrows()).filter_map(|i| Some(largest(i)? - size(i, j)?)).max();
        // Among zero columns alone, the constraints give the units.
        let alone = || (0..c_d.nrows()).filter_map(|i| size(i, j)).max().map(|size| -size);
        reduced.units[j] = power_of_two::<F>(lead.or_else(alone).unwrap_or(0) + 2).into();
    }
}

impl<F: Real> Reduced<F> {
    /// This problem under `constraints`, with some variables moved to the right-hand side at the
    /// values that they are `held` at. The others must be independent.
    pub fn holding(
        &self,
        held: &[(usize, Doubled<F>)],
        mut constraints: Matrix<Doubled<F>>,
    ) -> Result<Self> {
        let n = self.cols();
        let mut rows = self.echelon.unpermuted();
        for rows in [&mut rows, &mut constraints] {
            for i in 0..rows.nrows() {
                let (row, sides) = rows.row_mut(i).split_at_mut(n);
                let take = |sum: Doubled<F>, &(j, y): &(usize, Doubled<F>)| {
                    sum + core::mem::replace(&mut row[j], Doubled::zero()) * y
                };
                let moved = held.iter().fold(Doubled::zero(), take);
                sides.iter_mut().for_each(|side| *side = *side - moved);
            }
        }
        Self { echelon: Echelon::new(rows, n), ..self.clone() }.constrained(
            constraints,
            Doubled::<F>::roundoff(),
            0.0,
        )
    }

    /// This problem under `constraints`, which are rows as [`scaled_constraints`] gives them.
    ///
    /// A constraint that cancels to within `cancellation` of its own terms repeats the ones before
    /// it, in whatever units. It is dropped if its right-hand side cancels too.
    pub fn constrained(
        &self,
        constraints: Matrix<Doubled<F>>,
        cancellation: f64,
        cutoff: f64,
    ) -> Result<Self> {
        let n = self.cols();
        let mut terms = constraints.map(|entry| entry.size());
        let mut echelon = Echelon::new(constraints, n);
        let count = echelon.rows.nrows();
        // A constraint may settle a dependency, and then what the rank rule cut off counts again.
        echelon.rows.append(self.echelon.unpermuted());
        let noise = match self.noise {
            Noise::Gram(noise) => {
                Noise::Gram(noise + self.remainders.iter().map(|r| r * r).sum::<f64>())
            }
            orthogonal => orthogonal,
        };

        for i in 0..count {
            let k = echelon.rank;
            let row = echelon.rows.row_slice(i);
            let survives = |j: &usize| row[*j].size() > cancellation * terms[(i, *j)];
            let Some(pivot) =
                (k..n).filter(survives).max_by(|&a, &b| row[a].size().total_cmp(&row[b].size()))
            else {
                if (n..row.len()).any(|j| survives(&j)) {
                    return Err(Error::Infeasible);
                }
                echelon.rows.row_mut(i).fill(Doubled::zero());
                continue;
            };
            echelon.swap_cols(k, pivot);
            terms.swap_cols(k, pivot);
            echelon.rows.view_mut().swap_rows(k, i);
            let inverse = echelon.rows[(k, k)].recip();
            scale_row(echelon.rows.row_mut(k), inverse);
            let pivot_terms: Vec<f64> =
                terms.row_slice(i).iter().map(|term| term * inverse.size()).collect();
            let mut rows = echelon.rows.view_mut();
            let (_, pivot_row, mut below) = rows.around_row(k);
            for other in i + 1..k + 1 + below.shape().0 {
                let row = below.row(other - k - 1);
                let factor = core::mem::replace(&mut row[k], Doubled::zero());
                add_row(&mut row[k + 1..], -factor, &pivot_row[k + 1..]);
                if other < count {
                    terms
                        .row_mut(other)
                        .iter_mut()
                        .zip(&pivot_terms)
                        .for_each(|(term, &new)| *term = term.max(new * factor.size()));
                }
            }
            echelon.rank += 1;
        }
        let fixed = echelon.rank;
        echelon.householder(n, cutoff);
        Ok(Self {
            remainders: echelon.remainders(),
            echelon,
            fixed,
            units: self.units.clone(),
            noise,
        })
    }
}
