//! What a route hands back: a factor that can be used again, and an x for each right-hand side.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::null_space::NullSpace;
use super::quality::{Factor, Quality};
use super::refine::{Estimate, State};
use super::shifts::Shifts;
use crate::kernel::Doubled;

use crate::method::Method;
use crate::scalar::{Real, convert, epsilon};

/// How later right-hand sides can use a factor.
#[derive(Clone, Copy, PartialEq)]
pub enum Reuse {
    /// It is a factor of AᵀA, to refine with.
    Tall,
    /// It is a factor of AAᵀ.
    Wide,
    /// It depends on b, or refinement cannot converge with it.
    Never,
}

/// All that has been learned about A.
pub struct Plan<F> {
    pub method: Method,
    pub factor: Box<dyn Factor<F>>,
    pub quality: Quality,
    pub reuse: Reuse,
    pub rank: usize,
    /// The independent equality constraints, which count towards `rank`.
    pub fixed: usize,
    pub condition: f64,
    pub null_space: Option<NullSpace<F>>,
    /// The lengths of the columns of [A | B], after `shifts`.
    pub lengths: Vec<F>,
    pub shifts: Shifts,
}

impl<F: Real> Plan<F> {
    /// The plan for a factor of `cols` independent columns.
    pub fn new(
        method: Method,
        factor: Box<dyn Factor<F>>,
        quality: Quality,
        cols: usize,
        lengths: Vec<F>,
        shifts: Shifts,
    ) -> Self {
        let condition = quality.condition();
        Self {
            method,
            factor,
            quality,
            reuse: Reuse::Tall,
            rank: cols,
            fixed: 0,
            condition,
            null_space: None,
            lengths,
            shifts,
        }
    }
}

pub struct Outcome<F> {
    pub plan: Plan<F>,
    /// In the design's units. With dependent columns, they are not yet the shortest.
    pub estimates: Vec<Estimate<F>>,
}

/// One right-hand side of an outcome.
#[derive(Clone, Copy)]
pub struct Answer<'a, F> {
    pub plan: &'a Plan<F>,
    pub estimate: &'a Estimate<F>,
    pub b_length: F,
    pub b_shift: i32,
}

impl<F: Real> Outcome<F> {
    pub fn has_converged(&self) -> bool {
        self.estimates.iter().all(|estimate| estimate.state != State::Stalled)
    }

    pub fn answer(&self, column: usize) -> Answer<'_, F> {
        let (plan, estimate) = (&self.plan, &self.estimates[column]);
        let b = estimate.x.len() + column;
        Answer { plan, estimate, b_length: plan.lengths[b], b_shift: plan.shifts.of(b) }
    }
}

impl<F: Real> Answer<'_, F> {
    /// The shortest x that fits as well, in the design's units.
    pub fn shortest(&self) -> Option<Estimate<F>> {
        let space = self.plan.null_space.as_ref()?;
        let mut shortest = self.estimate.clone();
        space.shorten_estimate(&mut shortest, &self.plan.quality, &self.plan.lengths);
        Some(shortest)
    }

    /// The shifts of [A | B], where this answer is for the given column of B.
    pub fn shifts(&self, column: usize) -> Shifts {
        let n = self.estimate.x.len();
        Shifts::new(
            (0..n)
                .map(|j| self.plan.shifts.of(j))
                .chain(core::iter::repeat_n(self.b_shift, column + 1)),
        )
    }

    /// `residual`, or zero if it is no more than the error of the fit.
    pub fn resolved(&self, residual: F) -> F {
        let error = self.estimate.fit_error.min(epsilon::<F>() * convert::<F, f64>(self.b_length));
        if convert::<F, f64>(residual) <= error { F::zero() } else { residual }
    }

    /// xⱼ in the user's units, from the design's.
    #[inline]
    pub fn in_user_units(&self, j: usize, x: Doubled<F>) -> Doubled<F> {
        x.shifted(self.plan.shifts.of(j) - self.b_shift)
    }
}
