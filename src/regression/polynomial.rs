//! Polynomials, fitted in u = (t − centre)/scale, where the powers are far from parallel.

use alloc::boxed::Box;
use alloc::collections::BTreeSet;
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::iter::successors;

use num_traits::{Float, One, Zero};

use super::model::Model;
use super::regress::{Fit, Regression};
use super::statistics::Prediction;
use super::summary::extends;
use crate::error::{Error, Result, check_shape};
use crate::factor::pivoted::add_row;
use crate::input::{AsVector, check, check_finite};
use crate::kernel::{Doubled, vectorized};
use crate::matrix::Matrix;
use crate::scalar::{Real, convert, epsilon, exponent, power_of_two};
use crate::solve::Solution;
use crate::solve::options::checked_weights;
use crate::solve::prepared::Prepared;
use crate::solve::problem::{Problem, Settings};
use crate::solve::source::{Source, is_narrow, per_part};
use crate::view::{MatrixView, ViewMut};

/// A fitted polynomial, with the statistics of a [`Regression`]. See [`polyfit`].
pub struct Polynomial<T: Real> {
    regression: Regression<'static, T>,
    curve: Box<dyn Curve<T>>,
}

extends!(Polynomial<T>, regression: Regression<'static, T>);

impl<T: Real> Polynomial<T> {
    /// The value at `t`, without the cancellation that summing the coefficients' terms suffers.
    pub fn eval(&self, t: T) -> T {
        self.curve.value(t)
    }

    /// The value at `t`, with intervals of probability `level`.
    ///
    /// # Errors
    /// If `t` is not finite, or `level` is not between 0 and 1.
    pub fn predict(&self, t: T, level: T) -> Result<Prediction<T>> {
        self.predict_weighted(t, T::one(), level)
    }

    /// [`predict`](Self::predict) for a new observation that has this `weight`.
    ///
    /// # Errors
    /// As for `predict`; also if `weight` is negative or not finite.
    pub fn predict_weighted(&self, t: T, weight: T, level: T) -> Result<Prediction<T>> {
        check_finite("t", MatrixView::column(&[t]))?;
        self.prediction(self.curve.value_and_error(t), weight, level)
    }
}

/// The polynomial of this `degree` that is closest to the points (t, y). Its coefficients come
/// lowest power first, and are accurate even where t is far from zero, as calendar years are.
///
/// ```
/// let curve = leastsq::polyfit(&[2020.0, 2021.0, 2022.0, 2023.0], &[0.0, 1.0, 4.0, 9.0], 2)?;
/// assert_eq!(curve.coefficients(), [4080400.0, -4040.0, 1.0]);
/// assert_eq!(curve.eval(2024.0), 16.0);
/// # Ok::<(), leastsq::Error>(())
/// ```
///
/// # Errors
/// If `t` and `y` differ in length or are not finite, if the points cannot determine that many
/// coefficients, or if one of them does not fit in the type.
pub fn polyfit<'t, 'y, T: Real>(
    t: impl AsVector<'t, Element = T>,
    y: impl AsVector<'y, Element = T>,
    degree: usize,
) -> Result<Polynomial<T>> {
    let fit = if const { is_narrow::<T>() } { fit::<T, f64> } else { fit::<T, T> };
    fit(t.as_column(), y.as_column(), None, degree)
}

/// [`polyfit`] that minimises Σ wᵢrᵢ². For points of known uncertainty σᵢ, wᵢ is 1/σᵢ².
///
/// ```
/// let level = leastsq::polyfit_weighted(&[0.0, 1.0], &[0.0, 8.0], &[3.0, 1.0], 0)?;
/// assert_eq!(level.coefficients(), [2.0]);
/// # Ok::<(), leastsq::Error>(())
/// ```
///
/// # Errors
/// As for [`polyfit`]; also if a weight is negative or not finite.
pub fn polyfit_weighted<'t, 'y, 'w, T: Real>(
    t: impl AsVector<'t, Element = T>,
    y: impl AsVector<'y, Element = T>,
    weights: impl AsVector<'w, Element = T>,
    degree: usize,
) -> Result<Polynomial<T>> {
    let fit = if const { is_narrow::<T>() } { fit::<T, f64> } else { fit::<T, T> };
    fit(t.as_column(), y.as_column(), Some(weights.as_column()), degree)
}

fn fit<T: Real, F: Real>(
    t: MatrixView<'_, T>,
    y: MatrixView<'_, T>,
    weights: Option<MatrixView<'_, T>>,
    degree: usize,
) -> Result<Polynomial<T>> {
    check("t", t, (t.nrows(), 1))?;
    check_shape("y", y.shape(), t.shape())?;
    let weights =
        weights.map_or(Ok(Vec::new()), |weights| checked_weights::<T, F>(weights, t.nrows()))?;
    let t = per_part::<T, F>(t);
    let counted = || {
        t.iter()
            .enumerate()
            .filter(|(i, _)| weights.get(*i).is_none_or(|weight| !weight.is_zero()))
            .map(|(_, &t)| t)
    };
    check_degree(counted(), degree)?;
    let basis = Basis::spanning(counted(), degree);

    // The powers are exact, so points that crowd together are told apart in doubled precision.
    let settings = Settings {
        cutoff: Float::powf(Doubled::<F>::roundoff(), 0.75),
        ..Settings::new(epsilon::<F>())
    };
    let mut problem = Problem::new(Box::new(Powers { t, basis }), settings);
    problem.weigh(weights, Vec::new());
    let fit =
        Fit::<T, F>::new(Prepared { problem, correlated: None }, y).map_err(
            |error| match error {
                Error::NotFinite { row, col, .. } => Error::NotFinite { argument: "y", row, col },
                other => other,
            },
        )?;
    if fit.answer().plan.rank <= degree {
        return Err(Error::Degree { degree, distinct: fit.answer().plan.rank });
    }
    let (solution, reported) = in_powers_of_t(&fit, basis)?;
    let curve = Box::new((basis, Arc::clone(&fit.model)));
    let names = (0..=degree).map(|power| {
        if power < 2 { ["(Intercept)", "t"][power].into() } else { format!("t^{power}") }
    });
    Ok(Polynomial {
        regression: fit.reporting(solution, Arc::new(reported)).with_names(names)?,
        curve,
    })
}

/// Checks that there are more distinct values of t than `degree`, in memory that does not grow with it.
fn check_degree<F: Real>(t: impl Iterator<Item = F>, degree: usize) -> Result<()> {
    // At any real points, κ at least doubles with each power, so no rank gets this far.
    let most = 2 * exponent(epsilon::<F>()).unsigned_abs() as usize;
    let mut seen = BTreeSet::new();
    for t in t {
        seen.insert((convert::<F, f64>(t) + 0.0).to_bits());
        if seen.len() > degree.min(most) {
            break;
        }
    }
    match seen.len() {
        distinct if distinct > degree => Ok(()),
        distinct if distinct <= most => Err(Error::Degree { degree, distinct }),
        _ => Err(Error::Invalid {
            argument: "degree",
            index: None,
            reason: "is too high for the precision of the type",
        }),
    }
}

/// The solution and the model for the powers of t, from those for the powers of u.
fn in_powers_of_t<T: Real, F: Real>(
    fit: &Fit<'_, T, F>,
    basis: Basis<F>,
) -> Result<(Solution<T>, Model<F>)> {
    let (n, model, origin) = (basis.degree + 1, &*fit.model, basis.variable(F::zero()));
    // With v = t/scale, u is v + origin. Row k holds the coefficients of uᵏ in powers of v.
    let mut expansions = Matrix::identity(n);
    for k in 1..n {
        let previous = expansions.row_slice(k - 1)[..k].to_vec();
        expansions.row_mut(k)[1..=k].copy_from_slice(&previous);
        add_row(expansions.row_mut(k), origin, &previous);
    }
    let reported =
        model.transformed(&expansions.transpose(), (0..n as i32).map(|power| power * basis.shift));
    let x: Vec<T> = (0..n)
        .map(|j| convert(reported.x[j].shifted(reported.shifts.of(j) - model.b_shift).high))
        .collect();

    // Each power is measured at the largest |v|, which stands in for the length of its column.
    let reach = |j: usize| Float::powi(origin.size() + 1.0, j as i32);
    let error_in_u = |k: usize| {
        fit.answer().estimate.error
            * Doubled::from(model.lengths[k].recip()).shifted(model.shifts.of(k)).size()
    };
    let error = (0..n)
        .map(|j| reach(j) * (0..n).map(|k| expansions[(k, j)].size() * error_in_u(k)).sum::<f64>())
        .fold(0.0, f64::max);
    let size = (0..n).map(|j| reach(j) * reported.x[j].size()).fold(0.0, f64::max);
    let is_lost = |&j: &usize| {
        !x[j].is_finite()
            || (x[j].abs() < T::min_positive_value()
                && reach(j) * reported.x[j].size() > epsilon::<T>() * size)
    };
    if let Some(index) = (0..n).find(is_lost) {
        return Err(Error::OutOfRange { index });
    }
    let in_u = fit.solution()?;
    let answer = fit.answer();
    let is_negligible =
        answer.estimate.size(&model.lengths) <= epsilon::<T>() * convert::<F, f64>(answer.b_length);
    let share = if is_negligible { 0.0 } else { error / (size - error).max(0.0) };
    let error_bound = if share < 1.0 {
        in_u.error_bound.max(convert(epsilon::<T>() + share))
    } else {
        T::infinity()
    };
    Ok((Solution { x, error_bound, ..in_u }, reported))
}

/// The powers of u = (t − centre)·2^shift up to `degree`.
#[derive(Clone, Copy)]
struct Basis<F> {
    centre: F,
    shift: i32,
    degree: usize,
}

impl<F: Real> Basis<F> {
    /// The basis in which these t lie between −1 and 1.
    fn spanning(mut t: impl Iterator<Item = F>, degree: usize) -> Self {
        let first = t.next().unwrap_or(F::zero());
        let (low, high) = t.fold((first, first), |(low, high), t| {
            (if t < low { t } else { low }, if t > high { t } else { high })
        });
        let half = power_of_two::<F>(-1);
        let shift = if high > low {
            exponent(power_of_two::<F>(-exponent(high * half - low * half) - 1))
        } else {
            0
        };
        Self { centre: low * half + high * half, shift, degree }
    }

    /// u, exactly.
    #[inline(always)]
    fn variable(&self, t: F) -> Doubled<F> {
        let scale = power_of_two::<F>(self.shift);
        Doubled::sum(t * scale, -self.centre * scale)
    }

    fn powers(&self, t: F) -> impl Iterator<Item = Doubled<F>> {
        let u = self.variable(t);
        successors(Some(Doubled::one()), move |&power| Some(power * u)).take(self.degree + 1)
    }
}

/// The matrix of powers, made a panel at a time.
struct Powers<F> {
    t: Vec<F>,
    basis: Basis<F>,
}

impl<F: Real> Source<F> for Powers<F> {
    fn shape(&self) -> (usize, usize) {
        (self.t.len(), self.basis.degree + 1)
    }

    fn has_low(&self) -> bool {
        true
    }

    fn load(&self, first: usize, mut high: ViewMut<'_, F>, mut low: ViewMut<'_, F>) {
        let t = &self.t[first..][..high.shape().1];
        let mut lows = alloc::vec![F::zero(); t.len()];
        high.row(0).fill(F::one());
        vectorized(
            #[inline(always)]
            || {
                for k in 1..=self.basis.degree {
                    let (mut lower, highs, _) = high.around_row(k);
                    for ((high, low), (&previous, &t)) in
                        highs.iter_mut().zip(&mut lows).zip(lower.row(k - 1).iter().zip(t))
                    {
                        let power = Doubled { high: previous, low: *low } * self.basis.variable(t);
                        // Only a point of zero weight lies far enough out to overflow.
                        let fits = power.high.abs() < F::max_value();
                        (*high, *low) = if fits {
                            (power.high, power.low)
                        } else {
                            (F::max_value(), F::zero())
                        };
                    }
                    if k < low.shape().0 {
                        low.row(k).copy_from_slice(&lows);
                    }
                }
            },
        );
    }
}

/// The polynomial in u, with its working type hidden.
trait Curve<T>: Send + Sync {
    fn value(&self, t: T) -> T;
    fn value_and_error(&self, t: T) -> (T, T);
}

impl<T: Real, F: Real> Curve<T> for (Basis<F>, Arc<Model<F>>) {
    fn value(&self, t: T) -> T {
        let (u, model) = (self.0.variable(convert(t)), &*self.1);
        let horner =
            |sum: Doubled<F>, (k, x): (usize, &Doubled<F>)| sum * u + x.shifted(model.shifts.of(k));
        convert(
            model.x.iter().enumerate().rfold(Doubled::zero(), horner).shifted(-model.b_shift).high,
        )
    }

    fn value_and_error(&self, t: T) -> (T, T) {
        let (value, error) = self.1.predict(self.0.powers(convert(t)));
        (convert(value), convert(error))
    }
}
