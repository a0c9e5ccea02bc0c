//! The route for independent rows: x = Aᵀy, where AAᵀy = b.
//!
//! This is the tall route on Aᵀ. Its residual 0 − Aᵀy is −x, and b joins its gradient. A ridge λ
//! adds λI to AAᵀ, exactly as it does to AᵀA.

use alloc::vec;
use alloc::vec::Vec;

use num_traits::Float;

use super::design::{Design, Parts, Pass, Weighting};
use super::fast;
use super::outcome::{Outcome, Plan, Reuse};
use super::passes::add_into;
use super::problem::{Problem, Settings};
use super::refine::{Aim, Estimate, Gradient, State, System, Trial, refine};
use super::rough::Rough;
use super::shifts::Shifts;
use super::source::{Source, materialize};
use super::sweep::Rows;
use crate::error::Result;
use crate::kernel::{Doubled, dot, length, vectorized};
use crate::matrix::Matrix;
use crate::method::Method;
use crate::scalar::{Real, convert, is_moderate};

/// Columns whose lengths differ by less than this leave the estimate of κ as good as it was.
const EVEN_COLUMNS: f64 = 4.0;

/// A bound above this many ε is more than refinement leaves, so another route may do better.
const LOOSEST_BOUND: f64 = 32.0;

pub fn applies<F: Real>(problem: &Problem<'_, F>) -> bool {
    let ((m, n), ridge) = (problem.a.shape(), &problem.ridge);
    let has_one_ridge = ridge.is_empty()
        || (problem.weights.is_empty() && ridge.iter().all(|&lambda| lambda == ridge[0]));
    // Without a ridge the fit is exact, so positive weights change nothing.
    m < n && has_one_ridge && problem.counted_rows() == m
}

/// Runs `work` on the design of Aᵀ, if A can be transposed.
fn with_transpose<F: Real, R>(
    problem: &Problem<'_, F>,
    work: impl FnOnce(&dyn Source<F>, Design<'_, F>) -> Result<Option<R>>,
) -> Result<Option<R>> {
    let Some(transpose) = problem.a.transposed() else { return Ok(None) };
    let ridge =
        problem.ridge.first().map_or(Vec::new(), |&lambda| vec![lambda; transpose.shape().1]);
    work(
        &*transpose,
        Design::new(&*transpose, None, Weighting { rows: &[], ridge: &ridge }, Shifts::default()),
    )
}

/// `None` if the rows are not clearly independent, or the method cannot converge.
pub fn solve<F: Real>(
    method: Method,
    problem: &Problem<'_, F>,
    b: &dyn Source<F>,
) -> Result<Option<Outcome<F>>> {
    with_transpose(problem, |transpose, mut design| {
        let (rough, row_lengths) = fast::factor(method, &mut design, &problem.settings)?;
        let Some(Rough { factor, quality, .. }) = rough.filter(|_| design.shifts().0.is_empty())
        else {
            return Ok(None);
        };
        let mut lengths = column_lengths(&design);
        lengths.truncate(design.data_rows);
        // The factor sees rows of unit length, so it would take a row of noise for a real one.
        let is_clear =
            quality.inverse_norm * spread(&row_lengths) * Float::sqrt(problem.settings.cutoff)
                < 1.0;
        if !is_clear || !lengths.iter().all(|&length| length.is_zero() || is_moderate(length)) {
            return Ok(None);
        }
        let is_even =
            spread(&lengths) * spread(&row_lengths) < EVEN_COLUMNS || !problem.ridge.is_empty();
        let Some(condition) =
            (if is_even { Some(quality.condition()) } else { condition(transpose, &lengths) })
        else {
            return Ok(None);
        };
        let rank = if problem.ridge.is_empty() { design.cols } else { design.data_rows };
        if let Some(&lambda) = problem.ridge.first() {
            lengths.iter_mut().for_each(|length| *length = length.hypot(lambda.sqrt()));
        }
        let mut plan = Plan {
            reuse: Reuse::Wide,
            condition,
            ..Plan::new(method, factor, quality, rank, lengths, Shifts::default())
        };
        let Some((estimates, b_lengths)) =
            estimates(&plan, &Rows { design: &design, lengths: &row_lengths }, b, problem)?
        else {
            return Ok(None);
        };
        plan.lengths.extend(b_lengths);
        Ok(Some(Outcome { plan, estimates }))
    })
}

/// The estimates for new right-hand sides with a plan of this route, and their lengths.
#[expect(clippy::type_complexity, reason = "a pair of lists")]
pub fn solve_again<F: Real>(
    plan: &Plan<F>,
    problem: &Problem<'_, F>,
    b: &dyn Source<F>,
) -> Result<Option<(Vec<Estimate<F>>, Vec<F>)>> {
    with_transpose(problem, |_, design| {
        estimates(plan, &Rows { design: &design, lengths: &design.lengths() }, b, problem)
    })
}

/// The lengths of A's columns, which are the rows of its transpose.
fn column_lengths<F: Real>(transpose: &Design<'_, F>) -> Vec<F> {
    transpose.fold(
        Pass::streaming(Parts::InPlace, 0),
        Vec::new,
        |lengths, panel| {
            let first = lengths.len();
            lengths.resize(first + panel.rows(), F::zero());
            vectorized(
                #[inline(always)]
                || {
                    let block = panel.leading(panel.cols());
                    if block.t().has_contiguous_rows() {
                        for j in 0..panel.cols() {
                            for (sum, &entry) in
                                lengths[first..].iter_mut().zip(block.t().row_slice(j))
                            {
                                *sum = *sum + entry * entry;
                            }
                        }
                    } else {
                        for (i, sum) in lengths[first..].iter_mut().enumerate() {
                            *sum = dot(block.row_slice(i), block.row_slice(i));
                        }
                    }
                    lengths[first..].iter_mut().for_each(
                        #[inline(always)]
                        |sum| *sum = sum.sqrt(),
                    );
                },
            );
        },
        |mut top, bottom| {
            top.extend(bottom);
            top
        },
    )
}

/// The ratio of the longest to the shortest, apart from zeros.
fn spread<F: Real>(lengths: &[F]) -> f64 {
    let lengths =
        lengths.iter().map(|&length| convert::<F, f64>(length)).filter(|&length| length > 0.0);
    let (shortest, longest) = lengths
        .fold((f64::INFINITY, 0.0), |(low, high), length| (length.min(low), length.max(high)));
    (longest / shortest).max(1.0)
}

/// κ of A with unit columns, from one more Gram matrix.
fn condition<F: Real>(transpose: &dyn Source<F>, lengths: &[F]) -> Option<f64> {
    let weights: Vec<F> =
        lengths.iter().map(|&d| if d.is_zero() { d } else { (d * d).recip() }).collect();
    let (gram, row_lengths) =
        Design::new(transpose, None, Weighting { rows: &weights, ridge: &[] }, Shifts::default())
            .gram();
    // The rows keep their lengths here: only the columns of A are scaled.
    let longest = row_lengths.iter().fold(F::zero(), |longest, &length| longest.max(length));
    let quality = Rough::cholesky(gram, &vec![longest; row_lengths.len()])?.quality;
    (quality.rate < 1.0).then(|| quality.condition())
}

/// AAᵀy = b, as a system to refine.
struct Dual<'a, F> {
    rows: &'a Rows<'a, F>,
    /// The right-hand sides, one in each row.
    b: Matrix<Doubled<F>>,
    lengths: Vec<F>,
}

impl<F: Real> System<F> for Dual<'_, F> {
    fn lengths(&self) -> &[F] {
        &self.lengths
    }

    fn gradients(&self, trials: &[Trial<'_, F>]) -> Vec<Gradient<F>> {
        let mut gradients = self.rows.gradients(trials);
        for (gradient, trial) in gradients.iter_mut().zip(trials) {
            add_into(&mut gradient.g, self.b.row_slice(trial.column));
            gradient.g_error +=
                2.0 * Doubled::<F>::roundoff() * convert::<F, f64>(gradient.squares.sqrt());
        }
        gradients
    }
}

#[expect(clippy::type_complexity, reason = "a pair of lists")]
fn estimates<F: Real>(
    plan: &Plan<F>,
    rows: &Rows<'_, F>,
    b: &dyn Source<F>,
    problem: &Problem<'_, F>,
) -> Result<Option<(Vec<Estimate<F>>, Vec<F>)>> {
    let (n, b) = (rows.design.data_rows, materialize(b)?.transpose());
    let rounded_length =
        |v: &[Doubled<F>]| length(&v.iter().map(|entry| entry.high).collect::<Vec<_>>());
    let b_lengths: Vec<F> =
        (0..b.nrows()).map(|column| rounded_length(b.row_slice(column))).collect();
    if !b_lengths.iter().all(|&length| length.is_zero() || is_moderate(length)) {
        return Ok(None);
    }
    let start = |column: usize| {
        let mut y = b.row_slice(column).to_vec();
        let x_length = plan.factor.correct(&mut y);
        Estimate::new(y, convert(x_length))
    };
    let mut duals: Vec<_> = (0..b.nrows()).map(start).collect();
    // The loop bounds ‖δx‖, which the longest column magnifies.
    let lengths = &plan.lengths[..n];
    let margin = Float::sqrt(n as f64) * spread(lengths);
    let longest = lengths.iter().map(|&length| convert(length)).fold(0.0, f64::max);
    let system = Dual { rows, b, lengths: [rows.lengths, &b_lengths].concat() };
    refine(
        &system,
        &*plan.factor,
        &plan.quality,
        problem.settings.goal(Aim::Residual { margin }),
        &mut duals,
    );

    let primal = |dual: Estimate<F>| {
        let (highs, lows) =
            rows.design.residuals(None, &dual.x, |_, r| (F::zero() - r.high, -r.low));
        let x =
            highs.into_iter().zip(lows).take(n).map(|(high, low)| Doubled { high, low }).collect();
        // b − Ax = λy.
        let residual =
            problem.ridge.first().map_or(F::zero(), |&lambda| lambda * rounded_length(&dual.x));
        let estimate = Estimate { x, residual, error: longest * dual.fit_error, ..dual };
        is_accurate(&estimate, lengths, &problem.settings).then_some(estimate)
    };
    Ok(duals.into_iter().map(primal).collect::<Option<_>>().map(|estimates| (estimates, b_lengths)))
}

fn is_accurate<F: Real>(estimate: &Estimate<F>, lengths: &[F], settings: &Settings) -> bool {
    let can_do_better = settings.method == Method::Auto
        && settings.refine
        && estimate.error > LOOSEST_BOUND * settings.epsilon * estimate.size(lengths);
    estimate.state != State::Stalled && !can_do_better
}
