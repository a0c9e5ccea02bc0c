//! The statistics of a fit that need no second look at its rows.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::distribution::{f_tail, t_quantile, t_tail};
use super::model::{Baseline, Model};
use crate::error::{Error, Result, check_shape};
use crate::input::{AsVector, check};
use crate::kernel::Doubled;
use crate::matrix::Matrix;
use crate::scalar::{Real, convert, shifted};
use crate::solve::Solution;
use crate::solve::options::check_non_negative;

/// A value that is computed when it is first asked for.
#[cfg(feature = "std")]
pub type Lazy<T> = std::sync::OnceLock<T>;
#[cfg(not(feature = "std"))]
pub type Lazy<T> = core::cell::OnceCell<T>;

/// A range of values.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Interval<T> {
    /// The lower end.
    pub lower: T,
    /// The upper end.
    pub upper: T,
}

/// The fit at a new point. Where the data do not determine it, all but `value` are NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Prediction<T> {
    /// The fitted value.
    pub value: T,
    /// Its standard error.
    pub std_error: T,
    /// Where the true mean lies.
    pub confidence: Interval<T>,
    /// Where a new observation will lie. Its weight is one, unless `predict_weighted` gave another.
    pub prediction: Interval<T>,
}

/// Why a coefficient's statistics are NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Undetermined {
    /// Its column depends on others, so any value fits as well. The one given is the shortest x's.
    DependentColumn,
    /// There are no more rows than parameters, so nothing shows how large the errors are.
    NoDegreesOfFreedom,
    /// The constraints fix it. Its standard error is zero, and it has no t or p value.
    Constrained,
    /// The fit has no residual at all. The standard error is zero, and there is no t or p value.
    ExactFit,
    /// The problem is so ill-conditioned that no digit of the solution can be trusted.
    IllConditioned,
}

/// A model, with its working type hidden.
trait Predictor<T>: Send + Sync {
    fn predict_row(&self, row: &[T]) -> (T, T);
}

impl<T: Real, F: Real> Predictor<T> for Model<F> {
    fn predict_row(&self, row: &[T]) -> (T, T) {
        let (value, error) =
            self.predict(row.iter().map(|&entry| Doubled::from(convert::<T, F>(entry))));
        (convert(value), convert(error))
    }
}

/// Coefficients, their uncertainty, and the goodness of a fit. `Display` prints a summary table.
///
/// The errors in b are taken to be independent and normal, with variance σ² over their weight.
/// Whatever the data leave open is NaN, and [`undetermined`](Self::undetermined) says why.
#[derive(Clone)]
pub struct Statistics<T: Real> {
    solution: Solution<T>,
    std_errors: Vec<T>,
    t_values: Vec<T>,
    p_values: Lazy<Vec<T>>,
    covariance: Matrix<T>,
    undetermined: Vec<Option<Undetermined>>,
    sigma: T,
    /// 1 − R².
    unexplained: T,
    pub(super) model_degrees: f64,
    residual_degrees: f64,
    pub(super) has_constant: bool,
    pub(super) names: Vec<String>,
    predictor: Arc<dyn Predictor<T>>,
}

impl<T: Real> Statistics<T> {
    /// `model` gives the statistics of the x in `solution`.
    pub(crate) fn new<F: Real>(
        solution: Solution<T>,
        model: Arc<Model<F>>,
        baseline: &Baseline<F>,
        residual: F,
    ) -> Self {
        // A residual that was lost in the error of the fit is not known to be zero.
        let is_lost = residual.is_zero() && !solution.error_bound.is_finite();
        let residual = if is_lost { F::nan() } else { residual };
        let (n, spread) = (solution.x.len(), &model.spread);
        let reason = |j: usize| {
            let length: f64 = convert(model.lengths[j]);
            let is_fixed =
                length > 0.0 && spread[(j, j)].size() * length * length <= Doubled::<F>::roundoff();
            match () {
                () if !model.determines(j) => Some(Undetermined::DependentColumn),
                () if model.degrees_of_freedom == 0.0 => Some(Undetermined::NoDegreesOfFreedom),
                () if is_fixed && model.is_constrained => Some(Undetermined::Constrained),
                () if !solution.error_bound.is_finite() => Some(Undetermined::IllConditioned),
                () => residual.is_zero().then_some(Undetermined::ExactFit),
            }
        };
        let undetermined: Vec<_> = (0..n).map(reason).collect();
        let unit = |j: usize| match undetermined[j] {
            Some(Undetermined::DependentColumn | Undetermined::IllConditioned) => F::nan(),
            Some(Undetermined::Constrained) => F::zero(),
            _ => model.sigma,
        };
        let shift = |j: usize| model.shifts.of(j) - model.b_shift;
        let std_errors: Vec<T> = (0..n)
            .map(|j| convert(shifted(unit(j) * spread[(j, j)].high.abs().sqrt(), shift(j))))
            .collect();
        let covariance = Matrix::from_fn(n, n, |i, j| {
            let (i, j) = (i.min(j), i.max(j));
            convert(shifted(unit(i) * spread[(i, j)].high * unit(j), shift(i) + shift(j)))
        });
        let t_value = |j: usize| {
            if undetermined[j].is_some() { T::nan() } else { solution.x[j] / std_errors[j] }
        };
        let degrees = model.degrees_of_freedom;
        let share =
            if baseline.residual.is_zero() { F::nan() } else { residual / baseline.residual };
        Self {
            t_values: (0..n).map(t_value).collect(),
            p_values: Lazy::new(),
            sigma: if degrees > 0.0 {
                convert(residual / convert::<f64, F>(degrees).sqrt())
            } else {
                T::nan()
            },
            unexplained: convert(share * share),
            model_degrees: model.parameters - f64::from(u8::from(baseline.has_constant)),
            residual_degrees: degrees,
            has_constant: baseline.has_constant,
            names: (0..n).map(|j| alloc::format!("x{j}")).collect(),
            predictor: model,
            solution,
            std_errors,
            covariance,
            undetermined,
        }
    }

    /// Names the columns in the summary.
    ///
    /// # Errors
    /// If there is not one name for each column.
    pub fn with_names(mut self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        self.names = names.into_iter().map(|name| name.as_ref().into()).collect();
        check_shape("names", (self.names.len(), 1), (self.std_errors.len(), 1))?;
        Ok(self)
    }

    /// The solution, with its rank, condition and error bound.
    pub fn solution(&self) -> &Solution<T> {
        &self.solution
    }

    /// The coefficients x.
    pub fn coefficients(&self) -> &[T] {
        &self.solution.x
    }

    /// The standard error of each coefficient.
    pub fn std_errors(&self) -> &[T] {
        &self.std_errors
    }

    /// The covariance of the coefficients, σ²(AᵀWA)⁻¹. Under a ridge Λ it is σ²M·AᵀWA·M, with
    /// M = (AᵀWA + Λ)⁻¹, and leaves out the bias.
    pub fn covariance(&self) -> &Matrix<T> {
        &self.covariance
    }

    /// Each coefficient over its standard error.
    pub fn t_values(&self) -> &[T] {
        &self.t_values
    }

    /// The two-sided p value of each coefficient.
    pub fn p_values(&self) -> &[T] {
        self.p_values.get_or_init(|| {
            self.t_values
                .iter()
                .map(|&t| convert(t_tail(convert(t), self.residual_degrees)))
                .collect()
        })
    }

    /// Why coefficient `j` has NaN among its statistics, if it has.
    ///
    /// # Panics
    /// If there is no such coefficient.
    pub fn undetermined(&self, j: usize) -> Option<Undetermined> {
        self.undetermined[j]
    }

    /// The interval that holds each true coefficient with probability `level`, such as 0.95.
    ///
    /// # Errors
    /// If `level` is not between 0 and 1.
    pub fn confidence_intervals(&self, level: T) -> Result<Vec<Interval<T>>> {
        let t = self.quantile(level)?;
        Ok(self
            .coefficients()
            .iter()
            .zip(&self.std_errors)
            .map(|(&x, &error)| around(x, t * error))
            .collect())
    }

    /// The rows of weight above zero, less the parameters. A ridge makes it fractional.
    pub fn degrees_of_freedom(&self) -> T {
        convert(self.residual_degrees)
    }

    /// The estimate of σ.
    pub fn residual_std_dev(&self) -> T {
        self.sigma
    }

    /// The share of b's variation that the fit explains: about its mean if the columns can make a
    /// constant, and about zero if they cannot. It is NaN if b does not vary.
    pub fn r_squared(&self) -> T {
        T::one() - self.unexplained
    }

    /// R², adjusted for the number of parameters.
    pub fn adjusted_r_squared(&self) -> T {
        T::one()
            - self.unexplained
                * ratio(self.model_degrees + self.residual_degrees, self.residual_degrees)
    }

    /// The F statistic against a constant if the columns can make one, and against zero otherwise.
    pub fn f_statistic(&self) -> T {
        let degrees = if self.residual_degrees > 0.0 {
            ratio(self.residual_degrees, self.model_degrees)
        } else {
            T::nan()
        };
        self.r_squared() / self.unexplained * degrees
    }

    /// The p value of [`f_statistic`](Self::f_statistic).
    pub fn f_p_value(&self) -> T {
        convert(f_tail(convert(self.f_statistic()), self.model_degrees, self.residual_degrees))
    }

    /// The fit at a new `row` of A, with intervals of probability `level`.
    ///
    /// # Errors
    /// If `row` has the wrong length or is not finite, or `level` is not between 0 and 1.
    pub fn predict<'r>(
        &self,
        row: impl AsVector<'r, Element = T>,
        level: T,
    ) -> Result<Prediction<T>> {
        self.predict_weighted(row, T::one(), level)
    }

    /// [`predict`](Self::predict) for a new observation that has this `weight`.
    ///
    /// # Errors
    /// As for `predict`; also if `weight` is negative or not finite.
    pub fn predict_weighted<'r>(
        &self,
        row: impl AsVector<'r, Element = T>,
        weight: T,
        level: T,
    ) -> Result<Prediction<T>> {
        check("row", row.as_column(), (self.std_errors.len(), 1))?;
        self.prediction(
            self.predictor.predict_row(row.as_column().to_matrix().as_slice()),
            weight,
            level,
        )
    }

    pub(super) fn prediction(
        &self,
        (value, std_error): (T, T),
        weight: T,
        level: T,
    ) -> Result<Prediction<T>> {
        check_non_negative("weight", None, weight)?;
        let (t, noise) = (self.quantile(level)?, self.sigma / weight.sqrt());
        let (confidence, prediction) =
            (around(value, t * std_error), around(value, t * std_error.hypot(noise)));
        Ok(Prediction { value, std_error, confidence, prediction })
    }

    fn quantile(&self, level: T) -> Result<T> {
        if level > T::zero() && level < T::one() {
            return Ok(convert(t_quantile(convert(level), self.residual_degrees)));
        }
        Err(Error::Invalid { argument: "level", index: None, reason: "is not between 0 and 1" })
    }
}

fn around<T: Real>(centre: T, reach: T) -> Interval<T> {
    Interval { lower: centre - reach, upper: centre + reach }
}

/// NaN unless the denominator is positive.
fn ratio<T: Real>(numerator: f64, denominator: f64) -> T {
    if denominator > 0.0 { convert::<f64, T>(numerator) / convert(denominator) } else { T::nan() }
}
