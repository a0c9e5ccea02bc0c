//! The problem reduced to at most n rows in doubled precision, where rank and constraints are
//! settled. Its unknowns are yⱼ = dⱼxⱼ, so that the columns have unit length.

use alloc::vec;
use alloc::vec::Vec;

use num_traits::{Float, Zero};

use super::passes::unit;
use super::quality::{Factor, NORM_CAUTION, Quality, inverse_norm, scaled_sizes};
use super::refine::Estimate;
use crate::factor::pivoted::{Echelon, dot_rows, rough_length, scale_row};
use crate::factor::qr::DEPENDENT;
use crate::kernel::{Doubled, vectorized};
use crate::matrix::Matrix;
use crate::scalar::{Real, convert};

/// The error of an entry of a doubled-precision AᵀA with unit columns, in units of ε².
pub const GRAM_NOISE: f64 = 64.0;

/// The smallest pivot of R whose square stands clear of that noise.
pub fn gram_resolution<F: Real>() -> f64 {
    DEPENDENT * Float::sqrt(Doubled::<F>::roundoff())
}

/// How the rows were computed, which decides how their errors grow with κ.
#[derive(Clone, Copy, PartialEq)]
pub enum Noise {
    /// RᵀR is AᵀA, give or take this much in each entry.
    Gram(f64),
    /// R is the triangle of A, give or take this much in each column.
    Orthogonal(f64),
}

#[derive(Clone)]
pub struct Reduced<F> {
    pub echelon: Echelon<F>,
    /// The leading rows that are constraints, and so hold exactly.
    pub fixed: usize,
    /// 1/dⱼ for each column of A.
    pub units: Vec<Doubled<F>>,
    pub noise: Noise,
    /// For each dependent column, the length of what was cut off, where that is known.
    pub remainders: Vec<f64>,
}

impl<F: Real> Reduced<F> {
    /// From the upper triangle of Aᵀ[A | B], whose entries have errors up to `noise`.
    pub fn from_gram(mut gram: Matrix<Doubled<F>>, lengths: &[F], noise: f64, cutoff: f64) -> Self {
        let n = gram.nrows();
        let units = units(&lengths[..n]);
        for i in 0..n {
            let row = &mut gram.row_mut(i)[i..];
            scale_row(row, units[i]);
            vectorized(
                #[inline(always)]
                || {
                    for (entry, &unit) in row.iter_mut().zip(&units[i..]) {
                        *entry = *entry * unit
                    }
                },
            );
        }
        let mut echelon = Echelon::cholesky(gram, cutoff);
        let remainders =
            (echelon.rank..n).map(|j| Float::sqrt(echelon.rows[(j, j)].size())).collect();
        echelon.rows.truncate(echelon.rank);
        Self { echelon, fixed: 0, units, noise: Noise::Gram(noise), remainders }
    }

    /// From any rows with the same solutions, with unit columns. Only the columns in `basis` become
    /// pivots, if it is given.
    pub fn from_rows(
        rows: Matrix<Doubled<F>>,
        lengths: &[F],
        noise: Noise,
        cutoff: f64,
        basis: Option<&[usize]>,
    ) -> Self {
        let mut echelon = Echelon::new(rows, lengths.len());
        for (position, column) in basis.into_iter().flatten().enumerate() {
            echelon.swap_cols(position, echelon.position_of(*column));
        }
        echelon.householder(basis.map_or(lengths.len(), <[_]>::len), cutoff);
        Self { remainders: echelon.remainders(), echelon, fixed: 0, units: units(lengths), noise }
    }

    pub fn cols(&self) -> usize {
        self.units.len()
    }

    pub fn rank(&self) -> usize {
        self.echelon.rank
    }

    /// The columns that became pivots.
    pub fn basis(&self) -> &[usize] {
        &self.echelon.order[..self.rank()]
    }

    pub fn quality(&self, lengths: &[F]) -> Quality {
        let n = self.cols();
        let length = |i: usize| rough_length(&self.echelon.rows.row_slice(i)[..n]);
        let norm = (self.fixed..self.rank()).map(length).fold(1.0, f64::max);
        let inverse_norm = inverse_norm(self, &lengths[..n]);
        let spread = 1.0 + Float::sqrt(self.rank() as f64);
        let rate = match self.noise {
            Noise::Gram(noise) => noise * spread * inverse_norm * inverse_norm,
            Noise::Orthogonal(noise) => noise * spread * inverse_norm,
        };
        // Under constraints the gradient does not vanish, so its last digits are rounded away.
        let gradient_noise =
            if self.fixed > 0 { 4.0 * spread * Doubled::<F>::roundoff() } else { 0.0 };
        Quality { norm, inverse_norm, rate, gradient_noise, is_square: false }
    }

    /// The solution that is zero outside the basis, for the right-hand side `column`.
    pub fn basic_solution(&self, column: usize, b_length: F) -> Estimate<F> {
        let mut y: Vec<_> =
            (0..self.rank()).map(|i| self.echelon.rows[(i, self.cols() + column)]).collect();
        self.echelon.solve(&mut y);
        let mut x = vec![Doubled::zero(); self.cols()];
        self.scatter(&y, &mut x);
        Estimate::new(x, b_length)
    }

    /// ‖b − Ax‖ without the rows, unless it is too small for AᵀA to give all its digits.
    /// `b_square` is ‖b‖² for the right-hand side `column`.
    pub fn residual(&self, x: &[Doubled<F>], column: usize, b_square: Doubled<F>) -> Option<F> {
        let (n, Echelon { rows, order, .. }) = (self.cols(), &self.echelon);
        let y: Vec<_> = order.iter().map(|&j| x[j] / self.units[j]).collect();
        // ‖b − Ax‖² = ‖b‖² − ‖c‖² + ‖c − Ry‖².
        let square = (0..self.rank()).fold(b_square, |square, i| {
            let (row, c) = (rows.row_slice(i), rows[(i, n + column)]);
            let fit = dot_rows(&row[i..n], &y[i..]);
            square + fit * (fit - c - c)
        });
        let size = Float::sqrt(b_square.size()) + y.iter().map(|y| y.size()).sum::<f64>();
        let noise = GRAM_NOISE * Doubled::<F>::roundoff() * size * size;
        (square.high > F::zero() && noise < f64::EPSILON * square.size())
            .then(|| square.high.sqrt())
    }

    /// Bounds the error of a basic solution, with its residual known, by perturbation theory alone.
    pub fn bound(&self, estimate: &mut Estimate<F>, quality: &Quality, lengths: &[F], b_length: F) {
        let size = convert::<F, f64>(b_length)
            + Float::sqrt(scaled_sizes(&estimate.x, lengths).map(|y| y * y).sum::<f64>());
        let inverse_norm = NORM_CAUTION * quality.inverse_norm;
        let spread = 1.0 + Float::sqrt(self.rank() as f64);
        let first_order = spread
            * match self.noise {
                Noise::Gram(noise) => noise * inverse_norm * size,
                Noise::Orthogonal(noise) => {
                    noise * (size + quality.inverse_norm * convert::<F, f64>(estimate.residual))
                }
            };
        let rate = NORM_CAUTION * quality.rate;
        estimate.fit_error = if rate < 1.0 { first_order / (1.0 - rate) } else { f64::INFINITY };
        estimate.error =
            inverse_norm * estimate.fit_error + spread * Doubled::<F>::roundoff() * size;
    }

    /// x from the y of the basis.
    fn scatter(&self, y: &[Doubled<F>], x: &mut [Doubled<F>]) {
        x.fill(Doubled::zero());
        self.basis().iter().zip(y).for_each(|(&j, &y)| x[j] = y * self.units[j]);
    }
}

fn units<F: Real>(lengths: &[F]) -> Vec<Doubled<F>> {
    lengths.iter().map(|&length| unit(length)).collect()
}

impl<F: Real> Factor<F> for Reduced<F> {
    /// The step moves the basis alone, and keeps the constraints as they are.
    fn correct(&self, g: &mut [Doubled<F>]) -> f64 {
        let mut y: Vec<_> = self.basis().iter().map(|&j| g[j] * self.units[j]).collect();
        self.echelon.solve_transposed(&mut y);
        y[..self.fixed].fill(Doubled::zero());
        let size = Float::sqrt(dot_rows(&y, &y).size());
        self.echelon.solve(&mut y);
        self.scatter(&y, g);
        size
    }

    fn root(&self) -> Option<Matrix<Doubled<F>>> {
        let mut root = Matrix::zeros(self.rank() - self.fixed, self.cols());
        for k in self.fixed..self.rank() {
            let mut y = vec![Doubled::zero(); k + 1];
            y[k] = F::one().into();
            self.echelon.solve(&mut y);
            self.scatter(&y, root.row_mut(k - self.fixed));
        }
        Some(root)
    }
}
