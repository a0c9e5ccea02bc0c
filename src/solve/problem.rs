//! A problem in real numbers of the working type, with its options checked.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::design::{Design, Weighting};
use super::quality::{NORM_CAUTION, Quality};
use super::refine::{Aim, Goal};
use super::shifts::Shifts;
use super::source::Source;
use crate::factor::qr::DEPENDENT;
use crate::kernel::{Doubled, largest, vectorized};
use crate::matrix::Matrix;
use crate::method::Method;
use crate::scalar::{Real, exponent, power_of_two};

/// The choices that do not depend on the data.
#[derive(Clone, Copy)]
pub struct Settings {
    pub method: Method,
    pub refine: bool,
    /// The ε of the user's type.
    pub epsilon: f64,
    /// A pivot of A with unit columns counts towards the rank if it is above this.
    pub cutoff: f64,
}

impl Settings {
    #[inline]
    pub fn new(epsilon: f64) -> Self {
        Self { method: Method::Auto, refine: true, epsilon, cutoff: DEPENDENT * epsilon }
    }

    /// The relative size below which a difference is taken for the rounding of the user's data.
    pub fn cancellation(&self) -> f64 {
        DEPENDENT * self.epsilon
    }

    /// The cutoff, unless pivoted QR in the type `F` cannot resolve it.
    pub fn qr_cutoff<F: Real>(&self) -> f64 {
        self.cutoff.max(DEPENDENT * Doubled::<F>::roundoff())
    }

    /// Whether every pivot is above the cutoff: none is less than 1/‖A⁺‖.
    #[inline]
    pub fn shows_full_rank(&self, quality: &Quality) -> bool {
        quality.inverse_norm * self.cutoff * NORM_CAUTION < 1.0
    }

    pub fn goal(&self, aim: Aim) -> Goal {
        Goal { aim, epsilon: self.epsilon, steps: (!self.refine).then_some(0) }
    }
}

/// The number nearest to `x` between these ends.
#[inline]
pub fn clamped<F: Real>(x: F, [lower, upper]: [Option<F>; 2]) -> F {
    lower.filter(|&lower| x < lower).or(upper.filter(|&upper| x > upper)).unwrap_or(x)
}

pub struct Problem<'a, F> {
    pub a: Box<dyn Source<F> + 'a>,
    /// One for each row, or none. They and `ridge` have been multiplied by 4^`weight_shift`.
    pub weights: Vec<F>,
    /// One for each column, or none.
    pub ridge: Vec<F>,
    pub weight_shift: i32,
    /// [C | d].
    pub equality: Option<Matrix<Doubled<F>>>,
    /// The lower and upper end for each column, or none. An infinite end is `None`.
    pub bounds: Vec<[Option<F>; 2]>,
    pub settings: Settings,
}

impl<'a, F: Real> Problem<'a, F> {
    #[inline]
    pub fn new(a: Box<dyn Source<F> + 'a>, settings: Settings) -> Self {
        Self {
            a,
            weights: Vec::new(),
            ridge: Vec::new(),
            weight_shift: 0,
            equality: None,
            bounds: Vec::new(),
            settings,
        }
    }

    /// Sets the weights and the ridge, scaled alike so that no weight can make an entry overflow.
    pub fn weigh(&mut self, mut weights: Vec<F>, mut ridge: Vec<F>) {
        let heaviest = vectorized(
            #[inline(always)]
            || largest(&weights),
        );
        if !heaviest.is_zero() {
            self.weight_shift = -exponent(heaviest).div_euclid(2) - 1;
            if self.weight_shift < -exponent(F::max_value()) / 32 {
                // Nor may the lightest weight underflow.
                let lightest = weights
                    .iter()
                    .filter(|weight| !weight.is_zero())
                    .map(|&weight| exponent(weight))
                    .min();
                let room = (exponent(F::min_positive_value()) - lightest.unwrap_or(0)) / 2;
                self.weight_shift = self.weight_shift.max(room.min(0));
            }
            let factor = power_of_two::<F>(self.weight_shift);
            weights
                .iter_mut()
                .chain(&mut ridge)
                .for_each(|weight| *weight = *weight * factor * factor);
        }
        if ridge.iter().all(|lambda| lambda.is_zero()) {
            ridge.clear();
        }
        (self.weights, self.ridge) = (weights, ridge);
    }

    /// The same weights on other columns, with no ridge and no constraints.
    pub fn plain<'b>(&self, a: &'b dyn Source<F>, settings: Settings) -> Problem<'b, F> {
        Problem {
            weights: self.weights.clone(),
            weight_shift: self.weight_shift,
            ..Problem::new(Box::new(a), settings)
        }
    }

    /// The same problem with other settings.
    pub fn with(&self, settings: Settings) -> Problem<'_, F> {
        let (ridge, equality, bounds) =
            (self.ridge.clone(), self.equality.clone(), self.bounds.clone());
        Problem { ridge, equality, bounds, ..self.plain(&*self.a, settings) }
    }

    pub fn is_constrained(&self) -> bool {
        self.equality.is_some() || !self.bounds.is_empty()
    }

    /// The exponent of the largest term of Ax that one constraint forces, given that of the length
    /// of each column that is not zero.
    pub fn forced_exponent(&self, length: impl Fn(usize) -> Option<i32>) -> Option<i32> {
        let size = |value: F| (!value.is_zero()).then(|| exponent(value));
        let by_bound = |(j, &ends): (usize, _)| Some(size(clamped(F::zero(), ends))? + length(j)?);
        let by_row = |row: &[Doubled<F>]| {
            let (d, c) = row.split_last()?;
            let cost = |(j, c): (usize, &Doubled<F>)| Some(length(j)? - size(c.high)?);
            Some(size(d.high)? + c.iter().enumerate().filter_map(cost).min()?)
        };
        let rows = self.equality.iter().flat_map(|c_d| c_d.as_slice().chunks(c_d.ncols()));
        self.bounds.iter().enumerate().filter_map(by_bound).chain(rows.filter_map(by_row)).max()
    }

    /// The rows that count: those of A with a weight above zero.
    pub fn counted_rows(&self) -> usize {
        self.a.shape().0 - self.weights.iter().filter(|weight| weight.is_zero()).count()
    }

    #[inline]
    pub fn design<'b>(&'b self, b: Option<&'b dyn Source<F>>, shifts: Shifts) -> Design<'b, F> {
        Design::new(&*self.a, b, Weighting { rows: &self.weights, ridge: &self.ridge }, shifts)
    }
}
