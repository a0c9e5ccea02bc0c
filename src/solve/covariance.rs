//! Generalised least squares. With Σ = RᵀR, the rows R⁻ᵀ[A | B] have independent errors of one
//! size, and they are made in doubled precision so that nothing is lost on the way.

use alloc::vec::Vec;

use num_traits::Zero;

use super::source::{Source, materialize};
use crate::error::{Error, Result};
use crate::factor::pivoted::Echelon;
use crate::kernel::Doubled;
use crate::matrix::Matrix;
use crate::scalar::{Real, exponent};

pub struct Whitener<F> {
    /// The Cholesky factor of Σ, after `shifts` have brought its diagonal near one.
    factor: Echelon<F>,
    shifts: Vec<i32>,
}

impl<F: Real> Whitener<F> {
    /// `epsilon` is the rounding of Σ's entries, and each `parts` of its rows are one of the user's.
    pub fn new(covariance: &dyn Source<F>, epsilon: f64, parts: usize) -> Result<Self> {
        let sigma = materialize(covariance)?;
        let m = sigma.nrows();
        let shifts: Vec<i32> = (0..m).map(|i| -exponent(sigma[(i, i)].high) / 2).collect();
        let scaled = Matrix::from_fn(m, m, |i, j| {
            if j < i { Doubled::zero() } else { sigma[(i, j)].shifted(shifts[i] + shifts[j]) }
        });
        let factor = Echelon::cholesky(scaled, num_traits::Float::sqrt(epsilon));
        match factor.order[factor.rank..].iter().min() {
            Some(&row) => {
                Err(Error::NotPositiveDefinite { argument: "covariance", pivot: row / parts })
            }
            None => Ok(Self { factor, shifts }),
        }
    }

    /// R⁻ᵀ times the rows of `source`.
    pub fn whiten(&self, source: &dyn Source<F>) -> Result<Matrix<Doubled<F>>> {
        let (rows, order) = (materialize(source)?, &self.factor.order);
        // By columns, so that the substitution runs along contiguous rows of R.
        let mut columns = Matrix::from_fn(rows.ncols(), rows.nrows(), |j, i| {
            rows[(order[i], j)].shifted(self.shifts[order[i]])
        });
        (0..columns.nrows()).for_each(|j| self.factor.solve_transposed(columns.row_mut(j)));
        Ok(columns.transpose())
    }

    /// Σ⁻¹ times the rows of `source`.
    pub fn weigh(&self, source: &dyn Source<F>) -> Result<Matrix<Doubled<F>>> {
        let mut columns = self.whiten(source)?.transpose();
        let mut rows = Matrix::zeros(columns.ncols(), columns.nrows());
        for j in 0..columns.nrows() {
            self.factor.solve(columns.row_mut(j));
            for (&i, entry) in self.factor.order.iter().zip(columns.row_slice(j)) {
                rows[(i, j)] = entry.shifted(self.shifts[i]);
            }
        }
        Ok(rows)
    }
}
