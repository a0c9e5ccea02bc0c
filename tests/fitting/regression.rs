//! Regression statistics.

use leastsq::{LeastSquares, Matrix, Regression, Undetermined};

use crate::common::statistics::{Baseline, DIGITS, Expected};
use crate::common::{
    Oracle, Problem, Random, assert_all_close, assert_close, assert_error, for_each_layout, line,
    widen,
};

fn regress(problem: &Problem<f64>) -> Regression<'_, f64> {
    LeastSquares::new(&problem.a).regress(&problem.b).unwrap()
}

fn expected(problem: &Problem<f64>, baseline: Baseline) -> Expected {
    Expected::new(&problem.oracle(), &problem.b, &vec![1.0; problem.b.len()], baseline)
}

/// A trend, and a dummy for each of two groups. The dummies add up to a constant.
fn two_groups() -> Problem<f64> {
    let Problem { a, b, .. } = Random::new(1).observations((16, 2));
    let row = |i: usize| ([a[(i, 1)], f64::from(i < 7), f64::from(i >= 7)], b[i]);
    Problem::from_rows((0..16).map(row))
}

#[test]
fn statistics_follow_their_formulas() {
    let mut random = Random::new(2);
    for shape in [(4, 3), (5, 3), (30, 5), (501, 8)] {
        let problem = random.observations(shape);
        let problem = random.in_units(problem, 40);
        let expected = expected(&problem, Baseline::Mean);
        for_each_layout(&problem.a, |a, _| {
            expected.assert_matches(&LeastSquares::new(a).regress(&problem.b).unwrap());
        });
    }
}

#[test]
fn standard_errors_keep_their_digits_when_ill_conditioned() {
    let mut random = Random::new(3);
    for condition in [1e2, 1e4, 1e6, 1e8, 1e10] {
        let problem = random.problem((40, 5), condition, 0.1);
        expected(&problem, Baseline::Zero).assert_matches(&regress(&problem));
    }
}

#[test]
fn residuals_leverage_and_predictions_with_and_without_weights() {
    let mut random = Random::new(4);
    let problem = random.observations((40, 4));
    let Problem { a, b, .. } = &problem;
    let (plain, uneven) = (vec![1.0; 40], random.weights(40));
    let solvers =
        [(LeastSquares::new(a), &plain), (LeastSquares::new(a).weights(&uneven), &uneven)];
    for (solver, weights) in solvers {
        let (fit, oracle) = (solver.regress(b).unwrap(), Oracle::weighted(a, b, weights));
        let expected = Expected::new(&oracle, b, weights, Baseline::Mean);
        expected.assert_matches(&fit);

        let [fitted, residuals] = oracle.project();
        for (i, row) in (0..40).map(|i| problem.row(i)).enumerate() {
            let form = oracle.inverse_form(row, row);
            assert_close(fit.residuals()[i], residuals[i].re, DIGITS, "residual");
            assert_close(fit.leverage()[i], weights[i] * form, DIGITS, "leverage");
            expected.assert_predicts(&fit.predict(row, 0.99).unwrap(), (fitted[i].re, form), 0.99);
        }
    }
}

#[test]
fn a_heavier_observation_is_predicted_more_narrowly() {
    // The mean of 1 and 3 has σ² = 2 and variance 1, and t with one degree of freedom has quartiles ±1.
    let fit = LeastSquares::new(&[[1.0], [1.0]]).regress(&[1.0, 3.0]).unwrap();
    let level = leastsq::polyfit(&[0.0, 1.0], &[1.0, 3.0], 0).unwrap();
    for (weight, reach) in [(0.25, 3.0), (2.0 / 3.0, 2.0), (1.6, 1.5)] {
        for found in
            [fit.predict_weighted(&[1.0], weight, 0.5), level.predict_weighted(7.0, weight, 0.5)]
        {
            assert_close(found.unwrap().prediction.upper, 2.0 + reach, 12.0, "the upper end");
        }
    }
    assert_error!(fit.predict_weighted(&[1.0], -1.0, 0.5), Invalid { argument: "weight" });
}

#[test]
fn r_squared_is_centred_only_when_the_model_holds_a_constant() {
    let Problem { a, b, .. } = Random::new(5).observations((20, 3));
    let model = |n, entry: &dyn Fn(usize, usize) -> f64| {
        Problem::new(Matrix::from_fn(20, n, entry), b.clone())
    };
    let models = [
        (model(2, &|i, j| a[(i, j + 1)]), Baseline::Zero),
        (model(3, &|i, j| -0.3 * a[(i, 2 - j)]), Baseline::Mean),
        (two_groups(), Baseline::Mean),
    ];
    for (problem, baseline) in models {
        expected(&problem, baseline).assert_matches(&regress(&problem));
    }
}

#[test]
fn tiny_p_values_keep_their_digits() {
    let problem = Random::new(6).observations((200, 3));
    let Expected { f_statistic, freedom, .. } = expected(&problem, Baseline::Mean);
    // With two regressors the tail of F has a closed form.
    let tail = (1.0 + 2.0 * f_statistic / freedom as f64).powf(-(freedom as f64) / 2.0);
    assert!(tail < 1e-30);
    assert_close(regress(&problem).f_p_value(), tail, 9.0, "p of F");

    // With one degree of freedom, so has the tail of t.
    let problem = Problem::new(line(), [1.0, 2.0, 3.0 + 1e-12]);
    let Expected { coefficients, std_errors, .. } = expected(&problem, Baseline::Mean);
    let tail = std::f64::consts::FRAC_2_PI * (std_errors[1] / coefficients[1]).atan();
    assert_close(regress(&problem).p_values()[1], tail, 9.0, "p of t");
}

#[test]
fn statistics_hold_at_either_end_of_the_range() {
    let problem = Random::new(7).observations((20, 3));
    let expected = expected(&problem, Baseline::Mean);
    for scale in [2f64.powi(-900), 2f64.powi(900)] {
        let scaled = problem.clone().scale_rows(|_| scale);
        let fit = regress(&scaled);
        assert_all_close(fit.std_errors(), &expected.std_errors, DIGITS, "standard errors");
        assert_close(fit.residual_std_dev(), expected.std_dev * scale, DIGITS, "deviation");
        assert_close(fit.r_squared(), expected.r_squared, DIGITS, "R²");
    }
}

#[test]
fn single_precision_has_statistics_too() {
    let Problem { a, b, .. } = Random::new(8).deficient::<f64>((30, 3), 3);
    let narrow = Matrix::from_fn(30, 3, |i, j| a[(i, j)] as f32);
    let narrow_b: Vec<f32> = b.iter().map(|&b| b as f32).collect();
    let fit = LeastSquares::new(&narrow).regress(&narrow_b).unwrap();
    let found: Vec<f64> = fit.std_errors().iter().copied().map(widen).collect();
    assert_all_close(
        &found,
        &expected(&Problem::new(a, b), Baseline::Zero).std_errors,
        6.5,
        "errors",
    );
}

#[test]
fn an_equality_gives_back_a_degree_of_freedom() {
    let problem = Random::new(9).observations((20, 3));
    let solver = LeastSquares::new(&problem.a).equality(&[[0.0, 0.0, 1.0]], &[0.0]);
    let fit = solver.regress(&problem.b).unwrap();
    // To hold a coefficient at zero is to leave its column out.
    let without = Problem::new(problem.a.block(0..20, 0..2).to_matrix(), problem.b.clone());
    let expected = expected(&without, Baseline::Mean);
    expected.assert_summary_matches(&fit);
    assert_all_close(&fit.std_errors()[..2], &expected.std_errors, DIGITS, "standard errors");
}

#[test]
fn dependent_columns_leave_only_their_own_statistics_undetermined() {
    let groups = two_groups();
    let with_intercept = Matrix::from_fn(16, 4, |i, j| if j == 3 { 1.0 } else { groups.a[(i, j)] });
    let problem = Problem::new(with_intercept, groups.b.clone());
    let fit = regress(&problem);
    let expected = expected(&groups, Baseline::Mean);
    expected.assert_summary_matches(&fit);

    assert_eq!(fit.undetermined(0), None);
    assert_close(fit.std_errors()[0], expected.std_errors[0], DIGITS, "the trend's error");
    for j in 1..4 {
        assert_eq!(fit.undetermined(j), Some(Undetermined::DependentColumn));
        assert!([fit.std_errors(), fit.t_values(), fit.p_values()].iter().all(|s| s[j].is_nan()));
    }
    assert_close(fit.leverage().iter().sum(), 3.0, DIGITS, "the leverages add up to the rank");

    let summary = fit.with_names(["trend", "young", "old", "one"]).unwrap().to_string();
    let marked = |name| summary.lines().any(|row| row.starts_with(name) && row.contains("NA"));
    assert!(marked("young") && !marked("trend"), "\n{summary}");
}

#[test]
fn an_exact_fit_has_no_degrees_of_freedom() {
    let problem = Problem::new(line(), [1.0, 3.0, 0.0]).rows(0..2);
    let fit = regress(&problem);
    assert_all_close(fit.coefficients(), &[1.0, 2.0], 15.0, "coefficients");
    assert_eq!(fit.degrees_of_freedom(), 0.0);
    assert!(fit.residual_std_dev().is_nan() && fit.f_statistic().is_nan());
    for j in 0..2 {
        assert_eq!(fit.undetermined(j), Some(Undetermined::NoDegreesOfFreedom));
        assert!(fit.std_errors()[j].is_nan() && fit.p_values()[j].is_nan());
    }
}

#[test]
fn the_summary_is_laid_out_as_in_r() {
    let problem = Problem::new(line(), [1.0, 2.0, 4.0]);
    let fit = regress(&problem);
    let summary = fit.with_names(["intercept", "slope"]).unwrap().to_string();
    let headings = ["Estimate", "Std. Error", "t value", "Pr(>|t|)"];
    let footings = ["Residual standard error", "R-squared", "Adjusted R-squared", "F-statistic"];
    for words in headings.iter().chain(&footings) {
        assert!(summary.contains(words), "no {words:?} in\n{summary}");
    }
    let row = summary.lines().find_map(|row| row.strip_prefix("slope")).expect(&summary);
    let printed: Vec<f64> = row.split_whitespace().filter_map(|field| field.parse().ok()).collect();
    assert_all_close(&printed, &[1.5, 0.288675, 5.19615, 0.121038], 2.5, "the slope's row");
}

#[test]
fn bad_questions_are_refused() {
    let problem = Problem::new(line(), [1.0, 2.0, 4.0]);
    let fit = regress(&problem);
    for level in [-0.5, 0.0, 1.0, 95.0, f64::NAN] {
        assert_error!(fit.confidence_intervals(level), Invalid { argument: "level" });
        assert_error!(fit.predict(&[1.0, 3.0], level), Invalid { argument: "level" });
    }
    assert_error!(fit.predict(&[1.0], 0.95), Shape { argument: "row" });
    assert_error!(fit.predict(&[1.0, f64::NAN], 0.95), NotFinite { argument: "row" });
    assert_error!(fit.with_names(["only one"]), Shape { argument: "names" });
}

#[test]
fn a_heavy_row_is_fitted_exactly_and_has_all_the_leverage() {
    for heavy in [1e12, 1e15, 1e19] {
        let a = [[heavy, heavy], [1.0, 2.0], [1.0, 3.0], [1.0, 4.0]];
        let fit = LeastSquares::new(&a).regress(&[heavy, 3.0, 2.0, 5.0]).unwrap();
        // With x₀ + x₁ = 1, the others fit (2, 1, 4) by (1, 2, 3), which leaves 19/7 over two degrees.
        assert_all_close(
            fit.leverage(),
            &[1.0, 1.0 / 14.0, 4.0 / 14.0, 9.0 / 14.0],
            11.0,
            "leverage",
        );
        let error = fit.predict(&a[0], 0.95).unwrap().std_error;
        assert_close(error, (19.0f64 / 14.0).sqrt(), 11.0, "the standard error at that row");
    }
}

#[test]
fn a_fit_with_no_residual_calls_nothing_significant() {
    let a = Matrix::from_fn(10, 3, |t, power| (t as f64).powi(power as i32));
    for b in [(0..10).map(|t| f64::from(1 + 2 * t)).collect(), vec![0.0; 10]] {
        let fit = LeastSquares::new(&a).regress(&b).unwrap();
        assert_eq!(
            (fit.std_errors(), fit.undetermined(2)),
            (&[0.0; 3][..], Some(Undetermined::ExactFit))
        );
        assert!(fit.p_values()[2].is_nan() && fit.to_string().contains("(exact fit)"));
    }
}

#[test]
fn a_sliver_of_a_degree_of_freedom_bounds_nothing() {
    let fit =
        LeastSquares::new(&[[1.0, 2.0, 3.0], [4.0, 5.0, 7.0]]).ridge(1e-3).regress(&[1.0, 3.0]);
    let interval = fit.unwrap().confidence_intervals(0.95).unwrap()[0];
    assert_eq!((interval.lower, interval.upper), (f64::NEG_INFINITY, f64::INFINITY));
}
