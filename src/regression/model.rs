//! A fitted x with its covariance, in doubled precision, for the value and the variance of any cᵀx.

use alloc::vec::Vec;

use num_traits::Zero;

use crate::factor::pivoted::{add_row, dot_rows, gram_of};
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
    /// An S with SᵀS = (AᵀA + Λ)⁻¹. Unlike that matrix, it gives cᵀSᵀSc without cancellation.
    pub root: Matrix<Doubled<F>>,
    /// The covariance of x over σ².
    pub spread: Matrix<Doubled<F>>,
    has_ridge: bool,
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
        let root = plan.factor.root().expect("the factor is in doubled precision");
        let inverse = gram_of(&root);
        let mut parameters = (plan.rank - plan.fixed) as f64;
        // With M = (AᵀA + Λ)⁻¹, the covariance is M·AᵀA·M = M − MΛM.
        let mut spread = inverse.clone();
        for (k, &lambda) in ridge.iter().enumerate() {
            let lambda = Doubled::from(lambda).shifted(2 * plan.shifts.of(k));
            parameters -= (lambda * inverse[(k, k)]).size();
            (0..n).for_each(|i| {
                add_row(spread.row_mut(i), -(lambda * inverse[(i, k)]), inverse.row_slice(k))
            });
        }
        let degrees_of_freedom = (rows as f64 - parameters).max(0.0);
        Self {
            x: answer.shortest().map_or_else(|| answer.estimate.x.clone(), |shortest| shortest.x),
            root,
            spread,
            has_ridge: !ridge.is_empty(),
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

    /// The model of Px, where row j of P is `rows[j]`·2^`shifts[j]`, for a model of full rank.
    pub fn transformed(
        &self,
        rows: &Matrix<Doubled<F>>,
        shifts: impl Iterator<Item = i32> + Clone,
    ) -> Self {
        let n = self.x.len();
        let p = Matrix::from_fn(n, n, |j, k| rows[(j, k)].shifted(self.shifts.of(k)));
        let root = &self.root * p.t();
        Self {
            x: &p * &self.x,
            spread: gram_of(&root),
            root,
            shifts: Shifts::new(shifts),
            ..self.clone()
        }
    }

    /// The variance of cᵀx over σ².
    fn variance(&self, c: &[Doubled<F>]) -> Doubled<F> {
        let times_c =
            |m: &Matrix<_>| (0..m.nrows()).map(|i| dot_rows(m.row_slice(i), c)).collect::<Vec<_>>();
        if self.has_ridge {
            return dot_rows(&times_c(&self.spread), c);
        }
        let image = times_c(&self.root);
        dot_rows(&image, &image)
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
            self.sigma * self.variance(&c).high.max(F::zero()).sqrt()
        } else {
            F::nan()
        };
        (dot_rows(&c, &self.x).shifted(-self.b_shift).high, shifted(error, -self.b_shift))
    }
}
