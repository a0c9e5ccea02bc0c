//! A regression on rows that stay at hand, so that residuals and leverage can be asked for.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

use super::model::{Baseline, Model};
use super::statistics::{Lazy, Statistics};
use super::summary::extends;
use crate::error::{Error, Result};
use crate::input::AsVector;
use crate::kernel::{self, Doubled, Panel, has_doubled_precision};
use crate::matrix::Matrix;
use crate::method::Method;
use crate::scalar::{Real, convert, shifted};
use crate::solve::design::{Design, Parts, Pass, Weighting};
use crate::solve::outcome::{Answer, Outcome};
use crate::solve::prepared::Prepared;
use crate::solve::problem::Settings;
use crate::solve::refine::Aim;
use crate::solve::shifts::Shifts;
use crate::solve::source::{Entries, assemble, is_narrow};
use crate::solve::verbs::right_hand_sides;
use crate::solve::{LeastSquares, Solution, route};
use crate::view::MatrixView;

/// A fit with its [`Statistics`], its residuals and its leverage. It borrows A.
/// See [`LeastSquares::regress`].
pub struct Regression<'a, T: Real> {
    pub(super) statistics: Statistics<T>,
    rows: Box<dyn PerRow<T> + 'a>,
    residuals: Lazy<Vec<T>>,
    leverage: Lazy<Vec<T>>,
}

extends!(Regression<'a, T>, statistics: Statistics<T>);

impl<T: Real> Regression<'_, T> {
    /// b − Ax, not weighted. It is computed when first asked for.
    pub fn residuals(&self) -> &[T] {
        self.residuals.get_or_init(|| self.rows.residuals())
    }

    /// The diagonal of the hat matrix: how far each row pulls its own fitted value. It is computed
    /// when first asked for.
    pub fn leverage(&self) -> &[T] {
        self.leverage.get_or_init(|| self.rows.leverage())
    }
}

impl<'a, T: Real> LeastSquares<'a, T> {
    /// Solves, and gives the statistics of the fit. No intercept is added: give A a column of ones.
    ///
    /// ```
    /// let a = [[1.0, 0.0], [1.0, 1.0], [1.0, 2.0], [1.0, 3.0]];
    /// let fit = leastsq::LeastSquares::<f64>::new(&a).regress(&[2.0, 2.0, 4.0, 8.0])?;
    /// assert_eq!(fit.coefficients(), [1.0, 2.0]);
    /// assert_eq!(fit.residuals(), [1.0, -1.0, -1.0, 1.0]);
    /// assert!((fit.std_errors()[1] - 0.4_f64.sqrt()).abs() < 1e-15);
    /// println!("{}", fit.with_names(["intercept", "slope"])?);
    /// # Ok::<(), leastsq::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`solve`](Self::solve). Under `bounds` the estimates are not normal, so these
    /// statistics would be wrong, and that is [`Error::Conflict`].
    pub fn regress<'b>(&self, b: impl AsVector<'b, Element = T>) -> Result<Regression<'a, T>> {
        if self.bounds.is_some() {
            return Err(Error::Conflict { first: "bounds", second: "regress" });
        }
        right_hand_sides(b.as_column(), self.a.nrows(), 1)?;
        if const { is_narrow::<T>() } {
            Fit::new(self.prepare::<f64>()?, b.as_column())?.into_regression()
        } else {
            Fit::new(self.prepare::<T>()?, b.as_column())?.into_regression()
        }
    }
}

/// A solved problem, with all that its statistics need.
pub struct Fit<'a, T, F> {
    prepared: Prepared<'a, F>,
    /// b, and a row of ones to find out whether the model holds a constant.
    b_and_ones: Matrix<T>,
    outcome: Outcome<F>,
    pub model: Arc<Model<F>>,
    baseline: Baseline<F>,
    /// In the user's units.
    residual: F,
}

/// The methods whose factor is accurate enough for a covariance.
const ACCURATE: [Method; 2] = [Method::DoubledCholesky, Method::PivotedQr];

/// Nothing refines a covariance. Past this predicted error, it would have fewer than 12 digits.
const ROUGHEST_FACTOR: f64 = 1e-9;

impl<'a, T: Real, F: Real> Fit<'a, T, F> {
    pub fn new(prepared: Prepared<'a, F>, b: MatrixView<'_, T>) -> Result<Self> {
        let mut b_and_ones = b.transpose();
        b_and_ones.append(Matrix::from_fn(1, b.nrows(), |_, _| T::one()));
        let problem = &prepared.problem;
        let settings = Settings { method: Method::Auto, refine: true, ..problem.settings };
        let methods = &ACCURATE[usize::from(!has_doubled_precision::<F>())..];
        let in_user_units = |answer: Answer<'_, F>, residual: F| {
            shifted(residual, -answer.b_shift - problem.weight_shift)
        };

        let (outcome, residual, baseline) =
            prepared.with_b(&Entries::vectors("b", b_and_ones.t()), |both| {
                let solve_by = |methods| {
                    route::solve_by(methods, &problem.with(settings), both, Aim::Solution)
                };
                let mut outcome = solve_by(methods)?;
                if outcome.plan.method == ACCURATE[0] && outcome.plan.quality.rate > ROUGHEST_FACTOR
                {
                    outcome = solve_by(&ACCURATE[1..])?;
                }
                let is_plain = problem.ridge.is_empty() && problem.equality.is_none();
                let plain = if is_plain {
                    None
                } else {
                    Some(route::solve(&problem.plain(&*problem.a, settings), both, Aim::Solution)?)
                };
                let constant = plain.as_ref().unwrap_or(&outcome).answer(1);
                let has_constant =
                    convert::<F, f64>(constant.estimate.residual / constant.b_length)
                        <= settings.cancellation();
                let ones = Entries::operator(
                    "ones",
                    b_and_ones.block(1..1 + usize::from(has_constant), ..).t(),
                );
                let mean = prepared.with_b(&ones, |ones| {
                    route::solve(&problem.plain(ones, settings), both, Aim::Solution)
                })?;
                let residual = in_user_units(
                    mean.answer(0),
                    mean.answer(0).resolved(mean.estimates[0].residual),
                );
                let baseline =
                    Baseline { rows: problem.counted_rows() as u64, has_constant, residual };
                let residual =
                    outcome.answer(0).resolved(prepared.data_residual(outcome.answer(0), both, 0));
                Ok((outcome, residual, baseline))
            })?;
        let model = Arc::new(Model::new(
            outcome.answer(0),
            residual,
            &problem.ridge,
            baseline.rows,
            settings.cancellation(),
        ));
        let residual = in_user_units(outcome.answer(0), residual);
        Ok(Self { prepared, b_and_ones, outcome, model, baseline, residual })
    }

    fn b(&self) -> Entries<'_, T> {
        Entries::vectors("b", self.b_and_ones.row(0).t())
    }

    pub fn answer(&self) -> Answer<'_, F> {
        self.outcome.answer(0)
    }

    /// The solution by the method that the user chose.
    pub fn solution(&self) -> Result<Solution<T>> {
        match self.prepared.problem.settings {
            Settings { method: Method::Auto, refine: true, .. } => {
                self.answer().solution(self.residual, &[])
            }
            _ => self.prepared.solve(None, &self.b()),
        }
    }

    fn into_regression(self) -> Result<Regression<'a, T>> {
        let (solution, model) = (self.solution()?, Arc::clone(&self.model));
        Ok(self.reporting(solution, model))
    }

    /// The regression that reports `solution`, whose statistics `model` gives.
    pub fn reporting(self, solution: Solution<T>, model: Arc<Model<F>>) -> Regression<'a, T> {
        let statistics = Statistics::new(solution, model, &self.baseline, self.residual);
        Regression {
            statistics,
            rows: Box::new(self),
            residuals: Lazy::new(),
            leverage: Lazy::new(),
        }
    }
}

/// The statistics that read the rows again, with the working type hidden.
trait PerRow<T>: Send + Sync {
    fn residuals(&self) -> Vec<T>;
    fn leverage(&self) -> Vec<T>;
}

impl<T: Real, F: Real> PerRow<T> for Fit<'_, T, F> {
    fn residuals(&self) -> Vec<T> {
        assemble(self.prepared.split(self.answer(), &self.b()).1)
    }

    /// hᵢ = (Saᵢ)ᵀS(WA)ᵢ, where SᵀS = (AᵀWA)⁻¹, and W holds the weights or is Σ⁻¹.
    fn leverage(&self) -> Vec<T> {
        let (prepared, Model { root, shifts, .. }) = (&self.prepared, &*self.model);
        let weighed = prepared
            .correlated
            .as_ref()
            .map(|(whitener, a)| whitener.weigh(&**a).expect("A has been checked"));
        let weighting = Weighting { rows: &prepared.problem.weights, ridge: &[] };
        let design = Design::new(prepared.a(), None, weighting, Shifts::clone(shifts));
        let (mut leverage, mut products) = (Vec::with_capacity(design.rows()), Panel::new());
        let add_panel = &mut |panel: &Panel<F>| {
            let mut sums = vec![F::zero(); panel.rows()];
            for row in (0..root.nrows()).map(|k| root.row_slice(k)) {
                // With no b, the residual is minus the product.
                kernel::residual(&mut products, panel, None, row, None);
                let other = |i: usize| {
                    let Some(weighed) = &weighed else { return products.col(0)[i] };
                    let term =
                        |j: usize| weighed[(panel.first + i, j)].shifted(shifts.of(j)) * row[j];
                    (0..row.len()).fold(Doubled::from(F::zero()), |sum, j| sum - term(j)).high
                };
                for (i, (sum, &product)) in sums.iter_mut().zip(products.col(0)).enumerate() {
                    *sum = *sum + product * other(i);
                }
            }
            leverage.extend(sums.into_iter().map(convert::<F, T>));
        };
        design.for_each_panel(0..design.rows(), Pass::streaming(Parts::Exact, 0), add_panel);
        leverage
    }
}
