//! The routes through a reduced problem, for any rank, any κ and any constraints.

use alloc::boxed::Box;
use alloc::vec::Vec;

use num_traits::{Float, One, Zero};

use super::bounds::held_values;
use super::design::{Design, Shifts, Weighting};
use super::equality::scaled_constraints;
use super::fast::is_usable;
use super::heavy_rows::Balanced;
use super::null_space::{Dependencies, NullSpace};
use super::outcome::{Outcome, Plan, Reuse};
use super::passes::unit;
use super::problem::{Problem, Settings};
use super::reduced::{GRAM_NOISE, Noise, Reduced, gram_resolution};
use super::refine::{Aim, Estimate, Goal, Quality, State, System, Trial, refine};
use super::sweep::Rows;
use crate::error::{Error, Method, Result};
use crate::factor::cholesky;
use crate::factor::qr::DEPENDENT;
use crate::kernel::tuning::{PANEL_MAX_ROWS, PANEL_MIN_ROWS};
use crate::kernel::{Doubled, Precision, has_doubled_precision};
use crate::matrix::Matrix;
use crate::scalar::{Real, convert, epsilon};

/// With a slower rate than this, pivoted QR is both faster and safer.
const SLOWEST_RATE: f64 = 0.05;

/// `None` if AᵀA is not enough even in doubled precision.
pub fn by_doubled_cholesky<F: Real>(
    problem: &Problem<'_, F>,
    design: &mut Design<'_, F>,
    aim: Aim,
) -> Result<Option<Outcome<F>>> {
    let settings = &problem.settings;
    if design.rows() < design.cols && settings.method == Method::Auto {
        return Ok(None);
    }
    let (gram, lengths) = design.in_range(0, Design::doubled_gram)?;
    let noise = GRAM_NOISE * Doubled::<F>::roundoff();
    let resolution = gram_resolution::<F>();
    let reduced = Reduced::from_gram(gram.upper, &lengths, noise, settings.cutoff.max(resolution));
    if reduced.rank() < design.cols
        && (settings.cutoff < resolution
            || hidden_basis(design, &lengths, &reduced, settings)?.is_some())
    {
        return Ok(None);
    }
    let (method, rows) = (Method::DoubledCholesky, Rows { design, lengths: &lengths });
    Finish { method, problem, rows, b_squares: &gram.b_squares, aim }.run(reduced, None)
}

pub fn by_pivoted_qr<F: Real>(
    problem: &Problem<'_, F>,
    design: &mut Design<'_, F>,
    aim: Aim,
) -> Result<Outcome<F>> {
    let ((), lengths) = design.in_range(0, |design| ((), design.lengths()))?;
    let (rows, noise) =
        (design.pivoted_triangle(&lengths), orthogonal_noise(design, Doubled::<F>::roundoff()));
    let a_lengths = &lengths[..design.cols];
    let mut reduced =
        Reduced::from_rows(rows.clone(), a_lengths, noise, qr_cutoff::<F>(&problem.settings), None);
    let mut known = None;
    if let Some((basis, null_space)) = hidden_basis(design, &lengths, &reduced, &problem.settings)?
    {
        (reduced, known) =
            (Reduced::from_rows(rows, a_lengths, noise, 0.0, Some(&basis)), Some(null_space));
    }
    let rows = Rows { design, lengths: &lengths };
    let finish = Finish { method: Method::PivotedQr, problem, rows, b_squares: &[], aim };
    Ok(finish.run(reduced, known)?.expect("pivoted QR always gives an answer"))
}

/// Cholesky or QR in working precision, under constraints.
pub fn by_rough_triangle<F: Real>(
    method: Method,
    problem: &Problem<'_, F>,
    design: &mut Design<'_, F>,
    aim: Aim,
) -> Result<Option<Outcome<F>>> {
    let (n, (mut gram, lengths)) = (design.cols, design.in_range(0, Design::gram)?);
    let (triangle, noise) = match method {
        Method::Qr => (design.triangle(), orthogonal_noise(design, epsilon::<F>())),
        Method::Cholesky if cholesky::factor(gram.view_mut()).is_ok() => {
            (gram, Noise::Gram(4.0 * epsilon::<F>()))
        }
        Method::Cholesky => return Ok(None),
        _ => {
            let first = if method == Method::Lu { "Method::Lu" } else { "Method::GaussJordan" };
            return Err(Error::Conflict { first, second: "equality or bounds" });
        }
    };
    let rows = Matrix::from_fn(triangle.nrows(), design.width, |i, j| {
        match Doubled::from(triangle[(i, j)]) {
            _ if j < i => Doubled::zero(),
            entry if j < n => entry * unit(lengths[j]),
            entry => entry,
        }
    });
    let reduced = Reduced::from_rows(rows, &lengths[..n], noise, 0.0, None);
    let rows = Rows { design, lengths: &lengths };
    Finish { method, problem, rows, b_squares: &[], aim }.run(reduced, None)
}

fn orthogonal_noise<F: Real>(design: &Design<'_, F>, roundoff: f64) -> Noise {
    // Sums run over one panel, and the triangle is rounded once for each panel.
    let steps = design.rows().min(PANEL_MAX_ROWS) + design.rows() / PANEL_MIN_ROWS;
    Noise::Orthogonal(roundoff * (4.0 + Float::sqrt(steps as f64)))
}

fn qr_cutoff<F: Real>(settings: &Settings) -> f64 {
    settings.cutoff.max(DEPENDENT * Doubled::<F>::roundoff())
}

/// The basis and the null space with heavy rows scaled down, if that shows a higher rank.
#[expect(clippy::type_complexity, reason = "a basis, and a null space if it has one")]
fn hidden_basis<F: Real>(
    design: &Design<'_, F>,
    lengths: &[F],
    reduced: &Reduced<F>,
    settings: &Settings,
) -> Result<Option<(Vec<usize>, Option<NullSpace<F>>)>> {
    // A tolerance of the user's own is meant for the rows as they are.
    if reduced.rank() == design.cols.min(design.rows()) || settings.cutoff > settings.cancellation()
    {
        return Ok(None);
    }
    let rows = design.without_b();
    let Some(source) = Balanced::new(&rows, lengths) else { return Ok(None) };
    let mut balanced = Design::new(&source, None, Weighting::NONE, Shifts::default());
    let ((), lengths) = balanced.in_range(0, |design| ((), design.lengths()))?;
    let cutoff = qr_cutoff::<F>(settings);
    // The cheap look comes first: most heavy rows hide nothing.
    if has_doubled_precision::<F>() && design.rows() >= design.cols {
        let noise = GRAM_NOISE * Doubled::<F>::roundoff();
        if Reduced::from_gram(balanced.doubled_gram().0.upper, &lengths, noise, cutoff).rank()
            <= reduced.rank()
        {
            return Ok(None);
        }
    }
    let noise = orthogonal_noise(&balanced, Doubled::<F>::roundoff());
    let second =
        Reduced::from_rows(balanced.pivoted_triangle(&lengths), &lengths, noise, cutoff, None);
    let null_space = || {
        Dependencies::new(&second, &second.quality(&lengths), design.rows(), settings.epsilon)
            .null_space(balanced.shifts(), design.shifts())
    };
    Ok((second.rank() > reduced.rank())
        .then(|| (second.basis().to_vec(), (second.rank() < design.cols).then(null_space))))
}

/// The steps from a reduced problem to an outcome.
struct Finish<'a, F> {
    method: Method,
    problem: &'a Problem<'a, F>,
    rows: Rows<'a, F>,
    /// ‖b‖² for each right-hand side, if AᵀA is in doubled precision and so may need no refinement.
    b_squares: &'a [Doubled<F>],
    aim: Aim,
}

impl<F: Real> Finish<'_, F> {
    /// `known` is the null space, or that there is none, if heavy rows keep `data` from showing it.
    fn run(
        &self,
        data: Reduced<F>,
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
        let cutoff = lightest * qr_cutoff::<F>(settings);
        let constraints = self
            .problem
            .equality
            .as_ref()
            .map(|c_d| scaled_constraints(c_d, &data, design.shifts()));
        let constrained = constraints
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
            self.keep_within_bounds(&mut outcome, &data, reduced, cutoff)?;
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
        let trials: Vec<_> = vectors
            .iter()
            .map(|x| Trial { x, column: usize::MAX, precision: Precision::Doubled })
            .collect();
        for (gap, gradient) in dependencies.gaps.iter_mut().zip(self.rows.gradients(&trials)) {
            *gap = gap.min(convert::<F, f64>(gradient.squares.sqrt()) + gradient.r_error);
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
        let b_squares = if data.rank() < n && reduced.fixed > 0 { &[] } else { self.b_squares };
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

    /// Solves again, on the right face of the box, for each right-hand side whose x is outside it.
    fn keep_within_bounds(
        &self,
        outcome: &mut Outcome<F>,
        data: &Reduced<F>,
        constrained: &Reduced<F>,
        cutoff: f64,
    ) -> Result<()> {
        let (design, lengths) = (self.rows.design, self.rows.lengths);
        let (n, cancellation) = (design.cols, self.problem.settings.cancellation());
        for column in 0..outcome.estimates.len() {
            let answer = outcome.answer(column);
            let mut estimate = answer.shortest().unwrap_or_else(|| answer.estimate.clone());
            let is_inside = |(j, &[lower, upper]): (usize, &[F; 2])| {
                (lower..=upper).contains(&answer.in_user_units(j, estimate.x[j]).high)
            };
            if !self.problem.bounds.iter().enumerate().all(is_inside) {
                let scaled = |j: usize, end: F| {
                    Some(
                        Doubled::from(end).shifted(answer.b_shift - design.shifts().of(j))
                            / data.units[j],
                    )
                    .filter(|end| end.high.is_finite())
                };
                let ranges: Vec<_> = self
                    .problem
                    .bounds
                    .iter()
                    .enumerate()
                    .map(|(j, ends)| ends.map(|end| scaled(j, end)))
                    .collect();
                let for_column = |rows: &Matrix<Doubled<F>>, count| {
                    Matrix::from_fn(count, n + 1, |i, j| {
                        rows[(i, if j < n { j } else { n + column })]
                    })
                };
                let mut equalities = constrained.echelon.unpermuted();
                equalities.truncate(constrained.fixed);
                let data_rows = for_column(&data.echelon.unpermuted(), data.rank());
                let guess: Vec<_> = data
                    .basis()
                    .iter()
                    .map(|&j| (j, answer.estimate.x[j] / data.units[j]))
                    .collect();
                let held = held_values(
                    data_rows,
                    &guess,
                    for_column(&equalities, constrained.fixed),
                    &ranges,
                    (cutoff, cancellation),
                )?;

                let held: Vec<_> = held
                    .into_iter()
                    .enumerate()
                    .filter_map(|(j, value)| Some((j, value?)))
                    .collect();
                let mut face = Matrix::from_fn(held.len(), design.width, |i, j| match held[i] {
                    (_, value) if j >= n => value,
                    (held, _) if j == held => Doubled::one(),
                    _ => Doubled::zero(),
                });
                face.append(equalities);
                let on_face = data.constrained(face, Doubled::<F>::roundoff(), 0.0)?;
                estimate = on_face.basic_solution(column, answer.b_length);
                let mut alone = alloc::vec![Estimate { state: State::Done, ..Estimate::new(Vec::new(), F::zero()) }; column];
                alone.push(estimate);
                self.polish(data, &on_face, &on_face.quality(lengths), column, &mut alone);
                estimate = alone.swap_remove(column);
            }
            outcome.estimates[column] = estimate;
        }
        outcome.plan.null_space = None;
        Ok(())
    }
}
