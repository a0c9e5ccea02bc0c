//! The refinement loop, which repairs the formula x = (AᵀA)⁻¹Aᵀb:
//!
//! ```text
//! g = Aᵀ(b − Ax)     in doubled precision
//! x = x + (AᵀA)⁻¹g   by any factor, however rough, until the last digit stands
//! ```
//!
//! Errors are tracked as ‖Aδx‖, since every factor shrinks that steadily. For columns of unit
//! length, ‖δx‖ ≤ ‖A⁺‖·‖Aδx‖.

use alloc::vec::Vec;

use super::passes::add_into;
use super::quality::{Factor, NORM_CAUTION, Quality, scaled_sizes};
use crate::kernel::{Doubled, Precision, has_doubled_precision};
use crate::scalar::{Real, convert};

/// Even at the slowest rate that the loop puts up with, this many steps gain every digit.
const MOST_STEPS: usize = 64;
/// A step must shrink the correction by this much, or the factor is too rough.
const SLOWEST_RATE: f64 = 0.5;
/// The first step has no measured rate to go by, so the bound distrusts the predicted one this much.
const FIRST_STEP_CAUTION: f64 = 16.0;
/// The predicted rate is a worst case, and a true one is seldom above this share of it. Stopping
/// there leaves less than ε even in the worst case.
const USUAL_SHARE: f64 = 1.0 / 8.0;
/// b∥ and b⊥ are made accurate relative to themselves down to this share of b.
const SMALLEST_PART: f64 = 1e-11;
/// The error of Aᵀr at [`Precision::Doubled`], in units of ε²‖r‖: a panel's longest sum.
pub const DOUBLED_GRADIENT_NOISE: f64 = 1024.0;

/// One x to compute the gradient at.
pub struct Trial<'a, F> {
    pub x: &'a [Doubled<F>],
    /// Which right-hand side it is for.
    pub column: usize,
    pub precision: Precision,
}

/// Aᵀ(b − Ax), with bounds on its rounding errors for unit columns.
pub struct Gradient<F> {
    pub g: Vec<Doubled<F>>,
    /// ‖b − Ax‖².
    pub squares: F,
    pub g_error: f64,
    pub r_error: f64,
}

/// A least-squares problem, as far as the loop needs one.
pub trait System<F> {
    /// The lengths of the columns of [A | B].
    fn lengths(&self) -> &[F];

    /// The gradient at each trial, from one read of the data.
    fn gradients(&self, trials: &[Trial<'_, F>]) -> Vec<Gradient<F>>;

    /// The same with b − Ax as g, for a system that has a square A.
    fn residuals(&self, _trials: &[Trial<'_, F>]) -> Vec<Gradient<F>> {
        unreachable!("only rows are factored by elimination")
    }
}

/// What has to be accurate.
#[derive(Clone, Copy, PartialEq)]
pub enum Aim {
    Solution,
    /// x, Ax and b − Ax.
    Projection,
    /// b − Ax, with this much to spare.
    Residual {
        margin: f64,
    },
}

#[derive(Clone, Copy)]
pub struct Goal {
    pub aim: Aim,
    /// The ε of the user's type.
    pub epsilon: f64,
    /// The corrections to stop after, with refinement off. One more pass measures their error.
    pub steps: Option<usize>,
}

/// The share of x that may be error, so that it rounds to the nearest number or its neighbour.
#[inline]
pub fn share_allowed(epsilon: f64) -> f64 {
    epsilon / 8.0
}

/// What a correction says about the error in Ax that is left after it.
pub struct Progress {
    rate: f64,
    /// The sum of all the corrections still to come.
    left: f64,
    floor: f64,
    /// The share of `left` that is expected.
    expected: f64,
}

impl Progress {
    /// `floor` is the error that the rounding of the gradient leaves.
    #[inline]
    pub fn new(quality: &Quality, correction: f64, previous: Option<f64>, floor: f64) -> Self {
        let rate = match previous {
            _ if correction == 0.0 => 0.0,
            None if quality.is_square => 1.0,
            None => FIRST_STEP_CAUTION * quality.rate,
            Some(previous) => quality.rate.max((correction - 2.0 * floor) / previous),
        };
        Self {
            rate,
            left: if rate < 1.0 { correction * rate / (1.0 - rate) } else { f64::INFINITY },
            floor,
            expected: if previous.is_none() { USUAL_SHARE / FIRST_STEP_CAUTION } else { 1.0 },
        }
    }

    /// A cautious bound.
    #[inline]
    pub fn fit_error(&self) -> f64 {
        self.left + 2.0 * self.floor
    }

    /// Whether the expected error is within what is `allowed`.
    #[inline]
    pub fn is_within(&self, allowed: f64) -> bool {
        self.left * self.expected + 2.0 * self.floor <= allowed
    }
}

/// An x on its way to the solution.
#[derive(Clone)]
pub struct Estimate<F> {
    pub x: Vec<Doubled<F>>,
    /// ‖b − Ax‖.
    pub residual: F,
    /// A bound on ‖A(x − x*)‖.
    pub fit_error: f64,
    /// A bound on the largest dⱼ|xⱼ − x*ⱼ|.
    pub error: f64,
    pub state: State,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum State {
    /// Holds the size of the last correction, if there has been one.
    Running(Option<f64>),
    /// The goal is met, or nothing more was asked.
    Done,
    /// What is left is the rounding of the gradient, which no factor can remove.
    AtFloor,
    /// The factor is too rough.
    Stalled,
}

impl<F: Real> Estimate<F> {
    pub fn new(x: Vec<Doubled<F>>, b_length: F) -> Self {
        Self {
            x,
            residual: b_length,
            fit_error: f64::INFINITY,
            error: f64::INFINITY,
            state: State::Running(None),
        }
    }

    /// The largest dⱼ|xⱼ|.
    pub fn size(&self, lengths: &[F]) -> f64 {
        scaled_sizes(&self.x, lengths).fold(0.0, f64::max)
    }

    /// The error in Ax that `goal` allows.
    pub fn allowance(&self, goal: Goal, quality: &Quality, lengths: &[F], b_length: f64) -> f64 {
        let (r, share) = (convert::<F, f64>(self.residual), share_allowed(goal.epsilon));
        let for_x = || {
            share * yardstick(self.size(lengths), b_length, goal.epsilon)
                / (NORM_CAUTION * quality.inverse_norm)
        };
        match goal.aim {
            Aim::Solution => for_x(),
            Aim::Projection => {
                // ‖b∥‖ ≥ ‖x‖/‖A⁺‖, so the allowance for x already covers b∥.
                for_x().min(share * r.max(SMALLEST_PART * b_length))
            }
            Aim::Residual { margin } => share * r / margin,
        }
    }

    /// Takes one step, given the gradient here, and decides whether to take another.
    fn step(
        &mut self,
        mut gradient: Gradient<F>,
        factor: &dyn Factor<F>,
        quality: &Quality,
        allowed: impl Fn(&Self) -> f64,
    ) -> f64 {
        let State::Running(previous) = self.state else {
            unreachable!("only running estimates step")
        };
        let correction = factor.correct(&mut gradient.g);
        let progress = Progress::new(quality, correction, previous, quality.floor(&gradient));
        add_into(&mut self.x, &gradient.g);
        // The correction is at right angles to the new residual.
        self.residual = (gradient.squares - convert(correction * correction)).max(F::zero()).sqrt();
        self.fit_error = progress.fit_error();
        self.error = NORM_CAUTION * quality.inverse_norm * self.fit_error;
        self.state = if progress.is_within(allowed(self)) {
            State::Done
        } else if progress.left <= progress.floor {
            State::AtFloor
        } else if !correction.is_finite() || (previous.is_some() && progress.rate > SLOWEST_RATE) {
            State::Stalled
        } else {
            State::Running(Some(correction))
        };
        correction
    }

    /// Bounds the error from the gradient here, and leaves x as it is.
    fn measure(
        &mut self,
        mut gradient: Gradient<F>,
        factor: &dyn Factor<F>,
        quality: &Quality,
        lengths: &[F],
    ) {
        let correction = factor.correct(&mut gradient.g);
        let rate = NORM_CAUTION * quality.rate;
        let unseen = if quality.is_square {
            correction + quality.floor(&gradient)
        } else if rate < 1.0 {
            (correction * rate + quality.floor(&gradient)) / (1.0 - rate)
        } else {
            f64::INFINITY
        };
        self.residual = gradient.squares.sqrt();
        self.fit_error = correction + unseen;
        self.error = 2.0 * scaled_sizes(&gradient.g, lengths).fold(0.0, f64::max)
            + NORM_CAUTION * quality.inverse_norm * unseen;
        self.state = State::Done;
    }
}

impl Quality {
    /// The error in Ax that the rounding of a gradient leaves.
    fn floor<F: Real>(&self, gradient: &Gradient<F>) -> f64 {
        let g_error =
            gradient.g_error + self.gradient_noise * convert::<F, f64>(gradient.squares.sqrt());
        self.inverse_norm * g_error + gradient.r_error
    }
}

/// What the error of x is relative to: x, unless it is lost in the rounding of b.
pub fn yardstick(x_size: f64, b_length: f64, epsilon: f64) -> f64 {
    if x_size < epsilon * b_length { b_length } else { x_size }
}

/// Refines one estimate for each right-hand side. They share each read of the data.
pub fn refine<F: Real>(
    system: &dyn System<F>,
    factor: &dyn Factor<F>,
    quality: &Quality,
    goal: Goal,
    estimates: &mut [Estimate<F>],
) {
    let lengths = system.lengths();
    let allowed = |estimate: &Estimate<F>, column: usize| {
        estimate.allowance(goal, quality, lengths, convert(lengths[estimate.x.len() + column]))
    };
    // Tripled precision is for a residual so large that the rounding of Aᵀr would show.
    let precision = |estimate: &Estimate<F>, column: usize| {
        let g_error = DOUBLED_GRADIENT_NOISE
            * Doubled::<F>::roundoff()
            * convert::<F, f64>(estimate.residual);
        let shows = 4.0 * quality.inverse_norm * g_error > allowed(estimate, column);
        if shows && has_doubled_precision::<F>() { Precision::Tripled } else { Precision::Doubled }
    };
    let is_running = |estimate: &Estimate<F>| matches!(estimate.state, State::Running(_));
    for step in 0..MOST_STEPS {
        let running = estimates.iter().enumerate().filter(|(_, estimate)| is_running(estimate));
        let trial = |(column, estimate)| Trial {
            precision: precision(estimate, column),
            x: &estimate.x,
            column,
        };
        let trials: Vec<_> = running.map(trial).collect();
        if trials.is_empty() {
            return;
        }
        let gradients =
            if quality.is_square { system.residuals(&trials) } else { system.gradients(&trials) };
        let running = estimates.iter_mut().enumerate().filter(|(_, estimate)| is_running(estimate));
        for ((column, estimate), gradient) in running.zip(gradients) {
            if goal.steps == Some(step) {
                estimate.measure(gradient, factor, quality, lengths);
                continue;
            }
            let used = precision(estimate, column);
            let correction =
                estimate.step(gradient, factor, quality, |estimate| allowed(estimate, column));
            if estimate.state == State::AtFloor
                && used == Precision::Doubled
                && precision(estimate, column) != used
            {
                estimate.state =
                    State::Running(Some(correction.max(estimate.fit_error / SLOWEST_RATE)));
            }
        }
    }
    estimates
        .iter_mut()
        .filter(|estimate| is_running(estimate))
        .for_each(|estimate| estimate.state = State::Stalled);
}
