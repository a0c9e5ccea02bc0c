//! Aᵀ(b − Ax) from the rows: each panel serves both halves while it is in the cache.

use alloc::vec;
use alloc::vec::Vec;

use num_traits::Float;

use super::design::{Design, Parts, Pass};
use super::quality::scaled_sizes;
use super::refine::{DOUBLED_GRADIENT_NOISE, Gradient, System, Trial};
use crate::kernel::{
    self, Doubled, Panel, Precision, Tripled, dot, has_doubled_precision, sum_of, vectorized,
};
use crate::scalar::{Real, convert};

/// The error of Aᵀr at [`Precision::Tripled`], in units of ε²‖r‖.
const TRIPLED_GRADIENT_NOISE: f64 = 1e-6;

/// A design with the lengths of its columns. If it has no B, then b is zero.
pub struct Rows<'a, F> {
    pub design: &'a Design<'a, F>,
    pub lengths: &'a [F],
}

impl<F: Real> Rows<'_, F> {
    fn b_column(&self, trial: &Trial<'_, F>) -> Option<usize> {
        self.design.cols.checked_add(trial.column).filter(|&column| column < self.design.width)
    }

    /// ‖b‖ + Σdⱼ|xⱼ|, which bounds every partial sum of the residual.
    fn magnitude(&self, trial: &Trial<'_, F>) -> f64 {
        let b_length = self.b_column(trial).map_or(0.0, |column| convert(self.lengths[column]));
        b_length + scaled_sizes(trial.x, self.lengths).sum::<f64>()
    }

    /// A bound on ‖Ax‖ for each x.
    pub fn images(&self, vectors: &[Vec<Doubled<F>>]) -> impl Iterator<Item = f64> {
        let trials =
            vectors.iter().map(|x| Trial { x, column: usize::MAX, precision: Precision::Doubled });
        let sweep = self.sweep(&trials.collect::<Vec<_>>(), false);
        sweep.into_iter().map(|found| convert::<F, f64>(found.squares.sqrt()) + found.r_error)
    }

    /// One read of the rows, for the residuals and, if it is wanted, for the gradients.
    fn sweep(&self, trials: &[Trial<'_, F>], wants_gradient: bool) -> Vec<Gradient<F>> {
        // Each trial has n sums for g, and one for ‖r‖².
        let n = self.design.cols;
        let lighter = self.design.for_sweep();
        let (data, weights) =
            lighter.as_ref().map_or((self.design, &[][..]), |(data, weights)| (data, weights));
        let bound = |trial: &Trial<'_, F>| {
            (trial.precision == Precision::Doubled && weights.is_empty())
                .then(|| convert(self.magnitude(trial)))
        };
        let bounds: Vec<Option<F>> = trials.iter().map(bound).collect();
        let step = |(sums, r): &mut (Vec<Tripled<F>>, Panel<F>), panel: &Panel<F>| {
            for ((trial, &bound), sums) in
                trials.iter().zip(&bounds).zip(sums.chunks_exact_mut(n + 1))
            {
                let mut squares = kernel::residual(r, panel, self.b_column(trial), trial.x, bound);
                if !weights.is_empty() {
                    squares = weigh(r, &weights[panel.first..][..panel.rows()]);
                }
                if wants_gradient {
                    let r = (&*r, squares.sqrt());
                    kernel::add_gradient(&mut sums[..n], panel, self.lengths, r, trial.precision);
                }
                sums[n].add(squares);
            }
        };
        let is_doubled = trials.iter().all(|trial| trial.precision == Precision::Doubled);
        let (mut sums, _) = data.fold(
            Pass::streaming(
                if is_doubled { Parts::InPlace } else { Parts::Exact },
                5 * trials.len(),
            ),
            || (vec![Tripled::zero(); trials.len() * (n + 1)], Panel::new()),
            step,
            |mut left, right| {
                left.0.iter_mut().zip(right.0).for_each(|(sum, term)| sum.merge(term));
                left
            },
        );
        if lighter.is_some() {
            trials
                .iter()
                .zip(sums.chunks_exact_mut(n + 1))
                .for_each(|(trial, sums)| self.add_ridge(trial.x, sums));
        }
        let finish = |(trial, sums): (&Trial<'_, F>, &[Tripled<F>])| {
            let (squares, (g_noise, r_noise)) = (
                sums[n].total().high,
                sweep_noise::<F>((self.design.rows(), n), trial.precision, self.design.has_low()),
            );
            let g = sums[..n].iter().map(|sum| sum.total()).collect();
            Gradient {
                g,
                squares,
                g_error: g_noise * convert::<F, f64>(squares.sqrt()),
                r_error: r_noise * self.magnitude(trial),
            }
        };
        trials.iter().zip(sums.chunks_exact(n + 1)).map(finish).collect()
    }

    /// Adds what the ridge rows give: −Λx to g, and xᵀΛx to the last sum.
    fn add_ridge(&self, x: &[Doubled<F>], sums: &mut [Tripled<F>]) {
        for (j, (lambda, &x_j)) in self.design.penalties().zip(x).enumerate() {
            let pull = lambda * x_j;
            sums[j].add(-pull.high);
            sums[j].add(-pull.low);
            sums[x.len()].add(pull.high * x_j.high);
        }
    }
}

/// r ← Wr. Returns rᵀWr.
fn weigh<F: Real>(r: &mut Panel<F>, weights: &[F]) -> F {
    let (highs, lows) = r.planes();
    let (highs, lows) = (highs.into_row(0), lows.into_row(0));
    // A row of zero weight may hold anything, even a residual that overflows.
    let counted = |r: F, weight: F| if weight.is_zero() { weight } else { r };
    vectorized(
        #[inline(always)]
        || {
            let squares = sum_of(
                highs,
                weights,
                #[inline(always)]
                |r, weight| counted(r * weight * r, weight),
            );
            for ((high, low), &weight) in highs.iter_mut().zip(lows).zip(weights) {
                let product = Doubled { high: *high, low: *low }.loose_product(weight.into());
                (*high, *low) = (counted(product.high, weight), counted(product.low, weight));
            }
            squares
        },
    )
}

/// The errors of g relative to ‖r‖, and of r relative to ‖b‖ + Σdⱼ|xⱼ|.
#[inline]
pub fn sweep_noise<F: Real>(
    (rows, cols): (usize, usize),
    precision: Precision,
    has_low: bool,
) -> (f64, f64) {
    let (root_rows, cols) = (Float::sqrt(rows as f64), cols as f64);
    let (g, r) = match precision {
        _ if !has_doubled_precision::<F>() => {
            (Float::sqrt(cols) * (2.0 + root_rows), 2.0 * Float::sqrt(cols))
        }
        // Every row's error is relative to the bound for all of them.
        Precision::Doubled => (DOUBLED_GRADIENT_NOISE, (2.0 + cols) * root_rows),
        // The low parts of the entries are themselves rounded.
        Precision::Tripled if has_low => (1.0, 2.0 + cols),
        Precision::Tripled => (TRIPLED_GRADIENT_NOISE, 2.0 + cols),
    };
    (g * Doubled::<F>::roundoff(), r * Doubled::<F>::roundoff())
}

impl<F: Real> System<F> for Rows<'_, F> {
    fn lengths(&self) -> &[F] {
        self.lengths
    }

    fn gradients(&self, trials: &[Trial<'_, F>]) -> Vec<Gradient<F>> {
        self.sweep(trials, true)
    }

    fn residuals(&self, trials: &[Trial<'_, F>]) -> Vec<Gradient<F>> {
        let shape = (self.design.rows(), self.design.cols);
        let (_, r_noise) = sweep_noise::<F>(shape, Precision::Tripled, self.design.has_low());
        let residual = |trial: &Trial<'_, F>| {
            let (r, _) =
                self.design.residuals(self.b_column(trial), trial.x, |_, r| (r.high, r.low));
            let (squares, r_error) = (dot(&r, &r), r_noise * self.magnitude(trial));
            Gradient {
                g: r.into_iter().map(Doubled::from).collect(),
                squares,
                g_error: 0.0,
                r_error,
            }
        };
        trials.iter().map(residual).collect()
    }
}
