//! A checked problem in its working type, and the verbs on it.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::covariance::Whitener;
use super::design::{Design, Weighting};
use super::outcome::{Answer, Outcome, Reuse};
use super::problem::Problem;
use super::refine::{Aim, Estimate, Goal, State, refine};
use super::shifts::Shifts;
use super::solution::{Projection, Solution};
use super::source::{Source, assemble};
use super::sweep::Rows;
use super::{route, wide};
use crate::error::Result;
use crate::input::check_in_range;
use crate::kernel::length;
use crate::matrix::Matrix;
use crate::scalar::{Real, Scalar, shifted};

pub struct Prepared<'a, F> {
    /// With a covariance, its A is the whitened one.
    pub problem: Problem<'a, F>,
    /// With a covariance, what whitens b, and A as the user gave it.
    pub correlated: Option<(Whitener<F>, Box<dyn Source<F> + 'a>)>,
}

impl<F: Real> Prepared<'_, F> {
    /// A as the user gave it.
    pub fn a(&self) -> &dyn Source<F> {
        self.correlated.as_ref().map_or(&*self.problem.a, |(_, a)| &**a)
    }

    /// Runs `work` on B as the problem needs it: whitened, if A is.
    #[inline]
    pub fn with_b<R>(
        &self,
        b: &dyn Source<F>,
        work: impl FnOnce(&dyn Source<F>) -> Result<R>,
    ) -> Result<R> {
        match &self.correlated {
            Some((whitener, _)) => work(&whitener.whiten(b)?),
            None => work(b),
        }
    }

    pub fn solve_many<T: Scalar>(&self, b: &dyn Source<F>) -> Result<Vec<Solution<T>>> {
        self.with_b(b, |b| {
            let outcome = route::solve(&self.problem, b, Aim::Solution)?;
            (0..outcome.estimates.len())
                .map(|column| self.solution(outcome.answer(column), b, column))
                .collect()
        })
    }

    /// Factors A, by solving for b = 0. That x also meets any equality constraints.
    pub fn factor(&self) -> Result<Outcome<F>> {
        route::solve(&self.problem, &Matrix::zeros(self.problem.a.shape().0, 1), Aim::Solution)
    }

    /// Solves for one b, with the factor of `known` if there is one and it serves.
    #[inline]
    fn with_answer<R>(
        &self,
        known: Option<&Outcome<F>>,
        b: &dyn Source<F>,
        aim: Aim,
        finish: impl FnOnce(Answer<'_, F>) -> Result<R>,
    ) -> Result<R> {
        if let Some(known) = known
            && let Some((estimate, b_length, b_shift)) = self.solve_again(known, b, aim)?
        {
            return finish(Answer { plan: &known.plan, estimate: &estimate, b_length, b_shift });
        }
        finish(route::solve(&self.problem, b, aim)?.answer(0))
    }

    /// The estimate for a new b, with b's length and shift.
    fn solve_again(
        &self,
        known: &Outcome<F>,
        b: &dyn Source<F>,
        aim: Aim,
    ) -> Result<Option<(Estimate<F>, F, i32)>> {
        let (problem, plan, n) = (&self.problem, &known.plan, self.problem.a.shape().1);
        match plan.reuse {
            Reuse::Never => return Ok(None),
            Reuse::Wide => {
                return Ok(wide::solve_again(plan, problem, b)?
                    .map(|(mut x, lengths)| (x.swap_remove(0), lengths[0], 0)));
            }
            Reuse::Tall => {}
        }
        let mut alone = Design::new(
            b,
            None,
            Weighting { rows: &problem.weights, ridge: &[] },
            Shifts::default(),
        );
        let b_length = alone.lengths_in_range()?[0];
        let b_shift = if b_length.is_zero() { plan.shifts.of(n) } else { alone.shifts().of(0) };
        let shifts = Shifts::new((0..n).map(|j| plan.shifts.of(j)).chain([b_shift]));
        let rows = Rows {
            design: &problem.design(Some(b), shifts),
            lengths: &[&plan.lengths[..n], &[b_length]].concat(),
        };
        let start =
            known.estimates[0].x.iter().map(|x| x.shifted(b_shift - plan.shifts.of(n))).collect();
        let mut estimates = [Estimate::new(start, b_length)];
        // From a start that knows nothing of b, the first step is the unrefined solve.
        let goal =
            Goal { steps: (!problem.settings.refine).then_some(1), ..problem.settings.goal(aim) };
        refine(&rows, &*plan.factor, &plan.quality, goal, &mut estimates);
        let [estimate] = estimates;
        Ok((estimate.state != State::Stalled).then_some((estimate, b_length, b_shift)))
    }

    #[inline]
    pub fn solve<T: Scalar>(
        &self,
        known: Option<&Outcome<F>>,
        b: &dyn Source<F>,
    ) -> Result<Solution<T>> {
        self.with_b(b, |b| {
            self.with_answer(known, b, Aim::Solution, |answer| self.solution(answer, b, 0))
        })
    }

    pub fn project<T: Scalar>(
        &self,
        known: Option<&Outcome<F>>,
        b: &dyn Source<F>,
    ) -> Result<Projection<T>> {
        self.with_b(b, |whitened| {
            self.with_answer(known, whitened, Aim::Projection, |answer| {
                let Solution { x, rank, .. } = answer.solution(F::zero(), &self.problem.bounds)?;
                let (parallel, perpendicular) = self.split(answer, b);
                let (parallel, perpendicular): (Vec<T>, Vec<T>) =
                    (assemble(parallel), assemble(perpendicular));
                check_in_range(&parallel, 1).and(check_in_range(&perpendicular, 1))?;
                Ok(Projection { parallel, perpendicular, x, rank })
            })
        })
    }

    /// Whether b lies in the span: for certain, or to within all that refinement can resolve.
    fn fits_exactly(&self, answer: Answer<'_, F>) -> bool {
        let problem = &self.problem;
        let is_spanning = answer.plan.rank == problem.a.shape().0 && !problem.is_constrained();
        let is_resolved = || {
            answer.plan.reuse == Reuse::Tall
                && problem.weights.is_empty()
                && answer.resolved(answer.estimate.residual).is_zero()
        };
        problem.ridge.is_empty() && problem.settings.refine && (is_spanning || is_resolved())
    }

    /// Ax and b − Ax, for the user's own rows and units.
    pub fn split(&self, answer: Answer<'_, F>, b: &dyn Source<F>) -> (Vec<F>, Vec<F>) {
        let n = answer.estimate.x.len();
        let design = Design::new(self.a(), Some(b), Weighting::NONE, answer.shifts(0));
        let (mut parallel, mut perpendicular) = if self.fits_exactly(answer) {
            design.residuals(Some(n), &[], |b, _| (b.high, F::zero()))
        } else {
            // Equal fits differ on rows of zero weight, so there it matters which x is used.
            let shortest =
                answer.shortest().filter(|_| self.problem.counted_rows() < design.rows());
            design.residuals(Some(n), &shortest.as_ref().unwrap_or(answer.estimate).x, |b, r| {
                ((b - r).high, r.high)
            })
        };
        if answer.b_shift != 0 {
            parallel
                .iter_mut()
                .chain(&mut perpendicular)
                .for_each(|entry| *entry = shifted(*entry, -answer.b_shift));
        }
        (parallel, perpendicular)
    }

    #[inline]
    pub fn solution<T: Scalar>(
        &self,
        answer: Answer<'_, F>,
        b: &dyn Source<F>,
        column: usize,
    ) -> Result<Solution<T>> {
        let residual = if self.fits_exactly(answer) {
            F::zero()
        } else {
            self.data_residual(answer, b, column)
        };
        answer.solution(
            shifted(residual, -answer.b_shift - self.problem.weight_shift),
            &self.problem.bounds,
        )
    }

    /// The residual without the ridge rows, in the design's units.
    pub fn data_residual(&self, answer: Answer<'_, F>, b: &dyn Source<F>, column: usize) -> F {
        let (problem, Estimate { x, residual, .. }) = (&self.problem, answer.estimate);
        if problem.ridge.is_empty() || answer.plan.reuse == Reuse::Wide {
            return *residual;
        }
        let ridge_row =
            |j: usize| shifted(problem.ridge[j].sqrt(), answer.plan.shifts.of(j)) * x[j].high;
        let penalty = length(&(0..x.len()).map(ridge_row).collect::<Vec<_>>());
        if penalty + penalty < *residual {
            return ((*residual - penalty) * (*residual + penalty)).sqrt();
        }
        // The difference would cancel, so the rows are read again.
        let design = Design::new(
            &*problem.a,
            Some(b),
            Weighting { rows: &problem.weights, ridge: &[] },
            answer.shifts(column),
        );
        length(&design.residuals(Some(x.len() + column), x, |_, r| (r.high, r.low)).0)
    }
}
