//! A summary as a system for the refinement loop: the gradient is Aᵀb − (AᵀA)x, with no rows to read.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::any::Any;

use num_traits::{Float, Zero};

use super::summary::Summary;
use crate::error::{Result, checked_len};
use crate::kernel::{Doubled, has_doubled_precision, vectorized};
use crate::matrix::Matrix;
use crate::method::Method;
use crate::regression::Statistics;
use crate::regression::model::{Baseline, Model};
use crate::scalar::{Real, Scalar, convert, epsilon, exponent, parts, shifted};
use crate::solve::null_space::Dependencies;
use crate::solve::outcome::{Outcome, Plan};
use crate::solve::problem::Settings;
use crate::solve::quality::scaled_sizes;
use crate::solve::reduced::{GRAM_NOISE, Reduced, gram_resolution};
use crate::solve::refine::{Aim, Estimate, Gradient, System, Trial, refine};
use crate::solve::rough::Rough;
use crate::solve::shifts::Shifts;
use crate::solve::small::{self, Measured};
use crate::solve::{Solution, fast};
use crate::view::ViewMut;

struct Normal<'a, F> {
    summary: &'a Summary<F>,
    /// The columns of A.
    n: usize,
    /// The real rows for each of the user's.
    parts: usize,
    lengths: Vec<F>,
    settings: Settings,
}

impl<F: Real> System<F> for Normal<'_, F> {
    fn lengths(&self) -> &[F] {
        &self.lengths
    }

    fn gradients(&self, trials: &[Trial<'_, F>]) -> Vec<Gradient<F>> {
        let gradient = |trial: &Trial<'_, F>| {
            let (b, mut g) = (self.n + trial.column, Vec::with_capacity(self.n));
            let size = convert::<F, f64>(self.lengths[b])
                + scaled_sizes(trial.x, &self.lengths).sum::<f64>();
            let squares = self.summary.gradient(trial.x, b, size, |_, g_i| g.push(g_i));
            Gradient { g, squares, g_error: self.summary.noise() * size, r_error: 0.0 }
        };
        trials.iter().map(gradient).collect()
    }
}

impl<'a, F: Real> Normal<'a, F> {
    fn new<T: Scalar>(summary: &'a Summary<F>) -> Self {
        let width = summary.gram.nrows();
        let lengths = (0..width).map(|j| summary.gram[(j, j)].high.sqrt()).collect();
        let settings = Settings::new(epsilon::<T::Real>());
        Self { summary, n: width - 2, parts: parts::<T>(), lengths, settings }
    }

    fn finish(self, plan: Plan<F>, mut estimates: Vec<Estimate<F>>) -> Outcome<F> {
        refine(
            &self,
            &*plan.factor,
            &plan.quality,
            self.settings.goal(Aim::Solution),
            &mut estimates,
        );
        Outcome { plan: Plan { lengths: self.lengths, ..plan }, estimates }
    }

    /// By Cholesky in working precision, if that converges.
    fn quickly(self) -> Option<Outcome<F>> {
        let rounded = self.summary.gram.block(..self.n, ..=self.n).map(|entry| entry.high);
        let Rough { factor, quality, starts } = Rough::cholesky(rounded, &self.lengths)?;
        if !(has_doubled_precision::<F>() && fast::is_usable(&quality, self.n, &self.settings)) {
            return None;
        }
        let estimates =
            starts.into_iter().map(|x| Estimate::new(x, self.lengths[self.n])).collect();
        let plan = Plan::new(
            Method::Cholesky,
            factor,
            quality,
            self.n,
            Vec::new(),
            self.summary.shifts.clone(),
        );
        Some(self.finish(plan, estimates)).filter(Outcome::has_converged)
    }

    /// By pivoted Cholesky in doubled precision, for b and for the column of ones.
    fn carefully(self) -> Outcome<F> {
        let (summary, n) = (self.summary, self.n);
        let cutoff = self.settings.cutoff.max(gram_resolution::<F>());
        let reduced = Reduced::from_gram(
            summary.gram.block(..n, ..).to_matrix(),
            &self.lengths,
            summary.noise(),
            cutoff,
        );
        let (quality, rank) = (reduced.quality(&self.lengths), reduced.rank());
        let rows = usize::try_from(summary.rows)
            .map_or(usize::MAX, |rows| rows.saturating_mul(self.parts));
        let dependencies =
            (rank < n).then(|| Dependencies::new(&reduced, &quality, rows, self.settings.epsilon));
        let null_space = dependencies
            .map(|dependencies| dependencies.null_space(&Shifts::default(), &summary.shifts));
        // A dependency may be a very heavy row's doing, and there are no rows left to look at again.
        let remainder =
            reduced.remainders.iter().fold(Float::sqrt(summary.noise()), |most, &r| r.max(most));
        // It is the rows' own if they are of similar size, or if even the lightest would show it.
        let room = exponent(Float::sqrt(cutoff).recip()).max(exponent(cutoff / remainder));
        let drowns = |j: usize| {
            let typical = |size: i32| size - exponent(summary.rows as f64) / 2;
            summary.length_exponent(j).is_some_and(|size| typical(size) - room > summary.lightest)
        };
        let is_doubtful = rank < rows
            && null_space
                .as_ref()
                .is_some_and(|space| (0..n).any(|j| space.involves(j) && drowns(j)));
        let estimates =
            (0..2).map(|column| reduced.basic_solution(column, self.lengths[n + column])).collect();
        let plan = Plan::new(
            Method::DoubledCholesky,
            Box::new(reduced),
            quality,
            rank,
            Vec::new(),
            summary.shifts.clone(),
        );
        let mut outcome = self.finish(Plan { null_space, ..plan }, estimates);
        if is_doubtful {
            outcome.estimates[0].error = f64::INFINITY;
        }
        outcome
    }
}

impl<F: Real> Summary<F> {
    /// The error of an entry, for unit columns.
    fn noise(&self) -> f64 {
        (GRAM_NOISE + Float::sqrt(self.additions as f64)) * Doubled::<F>::roundoff()
    }

    /// Gives `write` each entry of the gradient for the right-hand side in column `b`, and returns
    /// ‖b − Ax‖². `size` is ‖b‖ + Σdⱼ|xⱼ|.
    #[inline]
    fn gradient(
        &self,
        x: &[Doubled<F>],
        b: usize,
        size: f64,
        mut write: impl FnMut(usize, Doubled<F>),
    ) -> F {
        let gram = &self.gram;
        let mut squares = gram[(b, b)];
        vectorized(
            #[inline(always)]
            || {
                for (i, &x_i) in x.iter().enumerate() {
                    let mut g_i = gram[(i, b)];
                    for (j, &x_j) in x.iter().enumerate() {
                        g_i = g_i - gram[(i.min(j), i.max(j))].loose_product(x_j);
                    }
                    // ‖r‖² = bᵀb − xᵀ(Aᵀb + g).
                    squares = squares - x_i.loose_product(gram[(i, b)] + g_i);
                    write(i, g_i);
                }
            },
        );
        if squares.high < F::zero() || squares.size() <= self.noise() * size * size {
            F::zero()
        } else {
            squares.high
        }
    }

    /// Gives a summary without rows the size for `cols` columns of `T`.
    pub fn sized<T: Scalar>(mut self, cols: usize) -> Result<Self> {
        if self.gram.nrows() == 0 {
            let width = cols.saturating_mul(parts::<T>()).saturating_add(2);
            checked_len::<Doubled<F>>(width, width)?;
            self.gram = Matrix::zeros(width, width);
        }
        Ok(self)
    }

    fn solve_small<T: Scalar>(&self) -> Option<Solution<T>> {
        let summary: &Summary<f64> = (self as &dyn Any).downcast_ref()?;
        let n = summary.gram.ncols() - 2;
        if !(small::applies::<T>(n) && summary.shifts.0.is_empty()) {
            return None;
        }
        let rounded = |mut gram: ViewMut<'_, f64>| {
            (0..=n).for_each(|i| {
                gram.row(i)
                    .iter_mut()
                    .zip(summary.gram.row_slice(i))
                    .for_each(|(to, from)| *to = from.high)
            });
        };
        let mut gradient = |x: &[Doubled<f64>], _: &[f64], size: f64, g: &mut [f64]| {
            let squares = summary.gradient(x, n, size, |i, g_i| g[i] = g_i.high);
            Measured { squares, g_error: summary.noise() * size, r_error: 0.0 }
        };
        small::from_gram(n, epsilon::<T::Real>(), &rounded, &mut gradient)?.solution()
    }

    pub fn solve<T: Scalar>(&self) -> Result<Solution<T>> {
        if let Some(solution) = self.solve_small() {
            return Ok(solution);
        }
        let normal = || Normal::new::<T>(self);
        let outcome = normal().quickly().unwrap_or_else(|| normal().carefully());
        let answer = outcome.answer(0);
        answer.solution(shifted(answer.estimate.residual, -answer.b_shift), &[])
    }

    pub fn regress<T: Real>(&self) -> Result<Statistics<T>> {
        let normal = Normal::new::<T>(self);
        let (b, ones, noise, cancellation) =
            (normal.n, normal.n + 1, self.noise(), normal.settings.cancellation());
        let outcome = normal.carefully();
        let (answer, constant) = (outcome.answer(0), outcome.answer(1));
        let has_constant =
            convert::<F, f64>(constant.estimate.residual / constant.b_length) <= cancellation;
        let g = &self.gram;
        let total = g[(b, b)]
            - if has_constant {
                g[(b, ones)] / g[(ones, ones)] * g[(b, ones)]
            } else {
                Doubled::zero()
            };
        let total = if total.size() > 4.0 * noise * g[(b, b)].size() {
            total.high.sqrt()
        } else {
            F::zero()
        };
        let baseline =
            Baseline { rows: self.rows, has_constant, residual: shifted(total, -answer.b_shift) };
        let model = Model::new(answer, answer.estimate.residual, &[], self.rows, cancellation);
        let residual = shifted(answer.estimate.residual, -answer.b_shift);
        Ok(Statistics::new(answer.solution(residual, &[])?, Arc::new(model), &baseline, residual))
    }
}
