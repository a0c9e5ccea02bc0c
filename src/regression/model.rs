//! A fitted x with its covariance, in doubled precision, for the value and the variance of any cᵀx.

use alloc::vec::Vec;

use num_traits::Zero;

use crate::factor::pivoted::{add_row, dot_rows};
use crate::kernel::Doubled;
use crate::matrix::Matrix;
use crate::scalar::{Real, convert, shifted};
use crate::solve::null_space::NullSpace;
use crate::solve::outcome::Answer;
use crate::solve::shifts::Shifts;

/// What a fit is compared with, and on how many rows.
pub struct Baseline<F> {
    /// The rows with a weight above zero.
    pub rows: u64,
    /// Whether some x fits a constant exactly.
    pub has_constant: bool,
    /// The residual, in the user's units, of the best constant if the model holds one, or of zero.
    pub residual: F,
}

/// Everything is in the design's units, unless it says otherwise.
#[derive(Clone)]
pub struct Model<F> {
    pub x: Vec<Doubled<F>>,
    /// The map from Aᵀb to x: (AᵀA)⁻¹ in the plain case.
    pub inverse: Matrix<Doubled<F>>,
    /// The covariance of x over σ², where a ridge makes it differ from `inverse`.
    sandwich: Option<Matrix<Doubled<F>>>,
    null_space: Option<NullSpace<F>>,
    pub lengths: Vec<F>,
    pub shifts: Shifts,
    pub b_shift: i32,
    /// The trace of the hat matrix.
    pub parameters: f64,
    pub degrees_of_freedom: f64,
    pub sigma: F,
    pub is_constrained: bool,
    cancellation: f64,
}

impl<F: Real> Model<F> {
    /// `answer` has a factor in doubled precision, and `residual` leaves out the `ridge` rows.
    pub fn new(
        answer: Answer<'_, F>,
        residual: F,
        ridge: &[F],
        rows: u64,
        cancellation: f64,
    ) -> Self {
        let (plan, n) = (answer.plan, answer.estimate.x.len());
        let inverse = plan.inverse(n);
        let mut parameters = (plan.rank - plan.fixed) as f64;
        // With M = (AᵀA + Λ)⁻¹, the covariance is M·AᵀA·M = M − MΛM.
        let sandwich = (!ridge.is_empty()).then(|| {
            let mut sandwich = inverse.clone();
            for (k, &lambda) in ridge.iter().enumerate() {
                let lambda = Doubled::from(lambda).shifted(2 * plan.shifts.of(k));
                parameters -= (lambda * inverse[(k, k)]).size();
                (0..n).for_each(|i| {
                    add_row(sandwich.row_mut(i), -(lambda * inverse[(i, k)]), inverse.row_slice(k))
                });
            }
            sandwich
        });
        let degrees_of_freedom = (rows as f64 - parameters).max(0.0);
        Self {
            x: answer.shortest().map_or_else(|| answer.estimate.x.clone(), |shortest| shortest.x),
            inverse,
            sandwich,
            null_space: plan.null_space.clone(),
            lengths: plan.lengths[..n].to_vec(),
            shifts: answer.shifts(0),
            b_shift: answer.b_shift,
            parameters,
            degrees_of_freedom,
            sigma: if degrees_of_freedom > 0.0 {
                residual / convert::<f64, F>(degrees_of_freedom).sqrt()
            } else {
                F::nan()
            },
            is_constrained: plan.fixed > 0,
            cancellation,
        }
    }

    /// The covariance of x over σ².
    pub fn spread(&self) -> &Matrix<Doubled<F>> {
        self.sandwich.as_ref().unwrap_or(&self.inverse)
    }

    /// The model of Px, where row j of P is `rows[j]`·2^`shifts[j]`, for a model of full rank.
    pub fn transformed(
        &self,
        rows: &Matrix<Doubled<F>>,
        shifts: impl Iterator<Item = i32> + Clone,
    ) -> Self {
        let n = self.x.len();
        let p = Matrix::from_fn(n, n, |j, k| rows[(j, k)].shifted(self.shifts.of(k)));
        Self {
            x: &p * &self.x,
            inverse: &p * self.spread() * p.t(),
            sandwich: None,
            shifts: Shifts::new(shifts),
            ..self.clone()
        }
    }

    /// Whether the data determine xⱼ.
    pub fn determines(&self, j: usize) -> bool {
        self.null_space.as_ref().is_none_or(|space| !space.involves(j))
    }

    /// cᵀx and its standard error, for c and the results in the user's units. The error is NaN if
    /// the data do not determine cᵀx.
    pub fn predict(&self, c: impl Iterator<Item = Doubled<F>>) -> (F, F) {
        let c: Vec<_> = c.enumerate().map(|(j, c)| c.shifted(self.shifts.of(j))).collect();
        let is_determined =
            self.null_space.iter().flat_map(NullSpace::directions).all(|direction| {
                let (sum, terms) = direction
                    .fold((Doubled::zero(), 0.0), |(sum, terms), (j, z)| {
                        (sum + z * c[j], terms + (z * c[j]).size())
                    });
                sum.size() <= self.cancellation * terms
            });
        let error = if is_determined {
            self.sigma * quadratic_form(self.spread(), &c).high.max(F::zero()).sqrt()
        } else {
            F::nan()
        };
        (dot_rows(&c, &self.x).shifted(-self.b_shift).high, shifted(error, -self.b_shift))
    }
}

/// cᵀMc.
fn quadratic_form<F: Real>(m: &Matrix<Doubled<F>>, c: &[Doubled<F>]) -> Doubled<F> {
    let mut row = alloc::vec![Doubled::zero(); c.len()];
    c.iter().enumerate().for_each(|(i, &c_i)| add_row(&mut row, c_i, m.row_slice(i)));
    dot_rows(&row, c)
}
