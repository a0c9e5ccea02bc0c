//! Regression statistics by their textbook formulas, from the oracle's exact pieces.

use std::f64::consts::FRAC_2_PI;

use leastsq::{Interval, Matrix, Prediction, Statistics};

use super::{Oracle, assert_all_close, assert_close, tolerance};

/// The digits asked of a statistic.
pub const DIGITS: f64 = 12.0;

/// Whether R² and F compare the model with the mean of b or with zero.
#[derive(Clone, Copy, PartialEq)]
pub enum Baseline {
    Mean,
    Zero,
}

/// The statistics of a model with independent columns.
pub struct Expected {
    pub coefficients: Vec<f64>,
    pub covariance: Matrix<f64>,
    pub std_errors: Vec<f64>,
    pub freedom: usize,
    pub std_dev: f64,
    pub r_squared: f64,
    pub adjusted_r_squared: f64,
    pub f_statistic: f64,
}

impl Expected {
    pub fn new(oracle: &Oracle, b: &[f64], weights: &[f64], baseline: Baseline) -> Self {
        let truth = oracle.solve();
        let (n, constants) = (truth.rank, usize::from(baseline == Baseline::Mean));
        let observations = weights.iter().filter(|&&w| w > 0.0).count();
        let freedom = observations - n;
        let variance = truth.residual_norm.powi(2) / freedom as f64;

        let unit = |j| (0..n).map(|k| f64::from(k == j)).collect::<Vec<_>>();
        let covariance =
            Matrix::from_fn(n, n, |i, j| variance * oracle.inverse_form(&unit(i), &unit(j)));
        let baseline = Matrix::from_fn(b.len(), constants, |_, _| 1.0);
        let total = Oracle::weighted(&baseline, b, weights).solve().residual_norm.powi(2);
        let explained = total - truth.residual_norm.powi(2);
        Self {
            coefficients: truth.real_x(),
            std_errors: (0..n).map(|j| covariance[(j, j)].sqrt()).collect(),
            covariance,
            freedom,
            std_dev: variance.sqrt(),
            r_squared: explained / total,
            adjusted_r_squared: 1.0 - variance * (observations - constants) as f64 / total,
            f_statistic: explained / (n - constants) as f64 / variance,
        }
    }

    /// Checks every statistic that needs no second look at the rows.
    #[track_caller]
    pub fn assert_matches(&self, fit: &Statistics<f64>) {
        assert_all_close(fit.coefficients(), &self.coefficients, DIGITS, "coefficients");
        assert_all_close(fit.std_errors(), &self.std_errors, DIGITS, "standard errors");
        self.assert_summary_matches(fit);

        let intervals = fit.confidence_intervals(0.9).unwrap();
        for (i, (&x, &se)) in self.coefficients.iter().zip(&self.std_errors).enumerate() {
            assert_eq!(fit.undetermined(i), None);
            assert_close(fit.t_values()[i], x / se, DIGITS, "t");
            let p = 1.0 - student_within((x / se).abs(), self.freedom);
            assert!((fit.p_values()[i] - p).abs() < 1e-10, "p = {}, not {p}", fit.p_values()[i]);
            self.assert_covers(&intervals[i], x, se, 0.9);
            for (j, other) in self.std_errors.iter().enumerate() {
                let miss = (fit.covariance()[(i, j)] - self.covariance[(i, j)]).abs();
                assert!(miss <= tolerance(DIGITS) * se * other, "covariance ({i}, {j}): {miss:e}");
            }
        }
    }

    /// Checks the statistics of the model as a whole.
    #[track_caller]
    pub fn assert_summary_matches(&self, fit: &Statistics<f64>) {
        assert_eq!(fit.degrees_of_freedom(), self.freedom as f64);
        assert_close(fit.residual_std_dev(), self.std_dev, DIGITS, "residual standard deviation");
        assert_close(fit.r_squared(), self.r_squared, DIGITS, "R²");
        assert_close(fit.adjusted_r_squared(), self.adjusted_r_squared, DIGITS, "adjusted R²");
        assert_close(fit.f_statistic(), self.f_statistic, DIGITS, "F");
    }

    /// Checks a prediction of `value`, whose variance for unit noise is `form`.
    #[track_caller]
    pub fn assert_predicts(&self, found: &Prediction<f64>, (value, form): (f64, f64), level: f64) {
        assert_close(found.value, value, DIGITS, "prediction");
        assert_close(found.std_error, self.std_dev * form.sqrt(), DIGITS, "its standard error");
        self.assert_covers(&found.confidence, value, self.std_dev * form.sqrt(), level);
        self.assert_covers(&found.prediction, value, self.std_dev * (1.0 + form).sqrt(), level);
    }

    #[track_caller]
    fn assert_covers(&self, interval: &Interval<f64>, centre: f64, std_error: f64, level: f64) {
        for reach in [interval.upper - centre, centre - interval.lower] {
            assert_close(student_within(reach / std_error, self.freedom), level, 9.0, "coverage");
        }
    }
}

/// P(|T| ≤ t) for Student's T, by the finite series that whole degrees of freedom allow.
pub fn student_within(t: f64, freedom: usize) -> f64 {
    let angle = (t / (freedom as f64).sqrt()).atan();
    let (sin, cos) = angle.sin_cos();
    let odd = freedom % 2;
    let (mut sum, mut term) = (0.0, cos.powi(odd as i32));
    for k in (2 + odd..=freedom).step_by(2) {
        sum += term;
        term *= cos * cos * (k - 1) as f64 / k as f64;
    }
    if odd == 1 { FRAC_2_PI * (angle + sin * sum) } else { sin * sum }
}
