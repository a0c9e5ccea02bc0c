//! From a reduced problem to an outcome: constraints, dependencies, refinement and bounds.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use super::bounds::{Bounded, Face};
use super::equality::{choose_free_units, scaled_constraints};
use super::fast::is_usable;
use super::null_space::{Dependencies, NullSpace};
use super::outcome::{Answer, Outcome, Plan, Reuse};
use super::problem::{Problem, clamped};
use super::quality::{NORM_CAUTION, Quality};
use super::reduced::Reduced;
use super::refine::{Aim, Estimate, Goal, State, refine};
use super::shifts::Shifts;
use super::sweep::Rows;
use crate::error::Result;
use crate::factor::qr::DEPENDENT;
use crate::kernel::{Doubled, has_doubled_precision};
use crate::matrix::Matrix;
use crate::method::Method;
use crate::scalar::{Real, convert};

/// With a slower rate than this, pivoted QR is both faster and safer.
const SLOWEST_RATE: f64 = 0.05;

pub struct Finish<'a, F> {
    pub method: Method,
    pub problem: &'a Problem<'a, F>,
    pub rows: Rows<'a, F>,
    /// ‖b‖² for each right-hand side, if AᵀA is in doubled precision and so may need no refinement.
    pub b_squares: &'a [Doubled<F>],
    pub aim: Aim,
}

impl<F: Real> Finish<'_, F> {
    /// `known` is the null space, or that there is none, if heavy rows keep `data` from showing it.
    pub fn run(
        &self,
        mut data: Reduced<F>,
        known: Option<Option<NullSpace<F>>>,
    ) -> Result<Option<Outcome<F>>> {
        let (design, lengths, settings) =
            (self.rows.design, self.rows.lengths, &self.problem.settings);
        // Under heavy rows, the light ones set the scale of what is noise.
        let lightest = data
            .rank()
            .checked_sub(1)
            .filter(|_| known.is_some())
            .map_or(1.0, |i| data.echelon.rows[(i, i)].size());
        let cutoff = lightest * settings.qr_cutoff::<F>();
        if let Some(c_d) = &self.problem.equality {
            choose_free_units(c_d, &mut data, lengths, design.shifts());
        }
        let constrained = self
            .constraints(&data)
            .map(|rows| data.constrained(rows, settings.cancellation(), cutoff))
            .transpose()?;
        let reduced = constrained.as_ref().unwrap_or(&data);
        let quality = reduced.quality(lengths);
        let is_last_resort = self.method == Method::PivotedQr;
        let is_deficient = reduced.rank() < design.cols;
        let is_rough = !is_last_resort && self.method != Method::DoubledCholesky;
        let is_too_slow = quality.rate.is_nan() || quality.rate > SLOWEST_RATE;
        if !is_last_resort && is_too_slow
            || is_rough && (is_deficient || !is_usable(&quality, design.cols, settings))
        {
            return Ok(None);
        }
        let null_space = match known {
            Some(null_space) if constrained.is_none() => null_space,
            _ if !is_deficient => None,
            _ => match self.dependencies(reduced, &quality) {
                Some(dependencies) => {
                    Some(dependencies.null_space(&Shifts::default(), design.shifts()))
                }
                None => return Ok(None),
            },
        };
        let mut estimates: Vec<_> = (0..design.width - design.cols)
            .map(|column| reduced.basic_solution(column, lengths[design.cols + column]))
            .collect();
        let is_reusable = self.polish(&data, reduced, &quality, 0, &mut estimates)
            && self.problem.bounds.is_empty();
        let plan = Plan {
            reuse: if is_reusable { Reuse::Tall } else { Reuse::Never },
            rank: reduced.rank(),
            fixed: reduced.fixed,
            null_space,
            ..Plan::new(
                self.method,
                Box::new(reduced.clone()),
                quality,
                design.cols,
                lengths.to_vec(),
                design.shifts().clone(),
            )
        };
        let mut outcome = Outcome { plan, estimates };
        if !self.problem.bounds.is_empty() {
            let bounded = |column| {
                self.within_bounds(outcome.answer(column), column, (&data, reduced), cutoff)
            };
            outcome.estimates = (0..outcome.estimates.len()).map(bounded).collect::<Result<_>>()?;
            outcome.plan.null_space = None;
        }
        Ok(Some(outcome).filter(|outcome| is_last_resort || outcome.has_converged()))
    }

    /// `None` if they are not accurate enough, and pivoted QR may be chosen.
    fn dependencies(&self, reduced: &Reduced<F>, quality: &Quality) -> Option<Dependencies<F>> {
        let settings = &self.problem.settings;
        let rows = self.problem.counted_rows() + self.problem.ridge.len();
        let mut dependencies = Dependencies::new(reduced, quality, rows, settings.epsilon);
        if self.method == Method::PivotedQr {
            return Some(dependencies);
        }
        if settings.method == Method::Auto
            && dependencies.arithmetic_error() > settings.epsilon / 64.0
        {
            return None;
        }
        // One pass tells exact dependencies, which cost no digits, from rounded ones.
        let vectors: Vec<_> = dependencies.null_vectors().collect();
        for (gap, image) in dependencies.gaps.iter_mut().zip(self.rows.images(&vectors)) {
            *gap = gap.min(image);
        }
        Some(dependencies)
    }

    /// Gives basic solutions, for the right-hand sides from `first` on, their residual and their
    /// bound. Returns whether refinement applied.
    fn polish(
        &self,
        data: &Reduced<F>,
        reduced: &Reduced<F>,
        quality: &Quality,
        first: usize,
        estimates: &mut [Estimate<F>],
    ) -> bool {
        let goal = self.problem.settings.goal(self.aim);
        let (n, lengths) = (reduced.cols(), self.rows.lengths);
        // AᵀA is not enough where constraints bring back a column that it has dropped.
        let b_squares =
            if data.rank() < n && self.problem.is_constrained() { &[] } else { self.b_squares };
        for (column, &b_square) in b_squares.iter().enumerate().take(estimates.len()).skip(first) {
            let (estimate, b_length) = (&mut estimates[column], lengths[n + column]);
            let Some(residual) = data.residual(&estimate.x, column, b_square) else { continue };
            estimate.residual = residual;
            reduced.bound(estimate, quality, lengths, b_length);
            if estimate.fit_error <= estimate.allowance(goal, quality, lengths, convert(b_length)) {
                estimate.state = State::Done;
            }
        }
        // Beyond the rank cutoff, pivoted QR is still accurate row by row, and refinement is not.
        let is_direct = self.method == Method::PivotedQr
            && !(has_doubled_precision::<F>()
                && quality.inverse_norm * DEPENDENT * f64::EPSILON < 1.0);
        refine(
            &self.rows,
            reduced,
            quality,
            if is_direct { Goal { steps: Some(0), ..goal } } else { goal },
            estimates,
        );
        if is_direct {
            (first..estimates.len()).for_each(|column| {
                reduced.bound(&mut estimates[column], quality, lengths, lengths[n + column])
            });
        }
        !is_direct
    }

    /// The best x within the bounds for this column of B: `answer` if that is inside them, and
    /// otherwise the solution on the right face of the box.
    fn within_bounds(
        &self,
        answer: Answer<'_, F>,
        column: usize,
        (data, constrained): (&Reduced<F>, &Reduced<F>),
        cutoff: f64,
    ) -> Result<Estimate<F>> {
        let (design, n) = (self.rows.design, data.cols());
        let estimate = answer.shortest().unwrap_or_else(|| answer.estimate.clone());
        let is_inside = |(j, &ends): (usize, &[Option<F>; 2])| {
            let x = answer.in_user_units(j, estimate.x[j]).high;
            clamped(x, ends) == x
        };
        if self.problem.bounds.iter().enumerate().all(is_inside) {
            return Ok(estimate);
        }

        let scaled = |j: usize, end: Option<F>| {
            let end = Doubled::from(end?).shifted(answer.b_shift - design.shifts().of(j));
            Some(end / data.units[j]).filter(|end| end.high.is_finite())
        };
        let bounds = self.problem.bounds.iter().enumerate();
        let ranges: Vec<_> = bounds.map(|(j, ends)| ends.map(|end| scaled(j, end))).collect();
        let with_column = |rows: &Matrix<Doubled<F>>, count: usize| {
            Matrix::from_fn(count, n + 1, |i, j| rows[(i, if j < n { j } else { n + column })])
        };
        let (given, mut ties) =
            (self.constraints(data).unwrap_or_default(), constrained.echelon.unpermuted());
        ties.truncate(constrained.fixed);
        let unbounded = |&j: &usize| (j, answer.estimate.x[j] / data.units[j]);
        let bounded = Bounded {
            data: with_column(&data.echelon.unpermuted(), data.rank()),
            noise: data.noise,
            cutoff,
            guess: data.basis().iter().map(unbounded).collect(),
            constraints: with_column(&given, given.nrows()),
            cancellation: self.problem.settings.cancellation(),
            ties: with_column(&ties, ties.nrows()),
            ranges: &ranges,
        };
        let Face { held, doubt } = bounded.best_face()?;

        let on_face = data.holding(&held, ties)?;
        let mut start = on_face.basic_solution(column, answer.b_length);
        held.iter().for_each(|&(j, y)| start.x[j] = y * data.units[j]);
        // The columns before this one only hold its place.
        let done = Estimate { state: State::Done, ..Estimate::new(Vec::new(), F::zero()) };
        let mut alone = vec![done; column];
        alone.push(start);
        self.polish(data, &on_face, &on_face.quality(self.rows.lengths), column, &mut alone);
        let mut estimate = alone.swap_remove(column);

        let unsure = NORM_CAUTION * answer.plan.quality.inverse_norm * doubt;
        estimate.error += unsure;
        let is_unsure = unsure
            > self.problem.settings.cancellation()
                * estimate.size(self.rows.lengths).max(convert(answer.b_length));
        if is_unsure && self.problem.settings.method == Method::Auto {
            estimate.state = State::Stalled;
        }
        Ok(estimate)
    }

    /// [C | d] in the unknowns of `data`.
    fn constraints(&self, data: &Reduced<F>) -> Option<Matrix<Doubled<F>>> {
        Some(scaled_constraints(self.problem.equality.as_ref()?, data, self.rows.design.shifts()))
    }
}
