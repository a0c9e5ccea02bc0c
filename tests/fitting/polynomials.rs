//! `polyfit`, judged against the fit by exact powers.

use leastsq::{polyfit, polyfit_weighted};

use crate::common::statistics::{Baseline, Expected};
use crate::common::{
    NOT_FINITE, Oracle, Random, assert_all_close, assert_close, assert_digits, assert_error,
    assert_honest,
};

/// A noisy rising curve at `len` even steps.
fn series(start: f64, step: f64, len: usize) -> (Vec<f64>, Vec<f64>) {
    let noise = Random::new(1).vector::<f64>(len);
    let point =
        |i: usize| (start + step * i as f64, 300.0 * (i as f64 / len as f64).exp() + noise[i]);
    (0..len).map(point).unzip()
}

fn calendar_years() -> (Vec<f64>, Vec<f64>) {
    series(1958.2, 1.0 / 3.0, 200)
}

fn oracle(t: &[f64], y: &[f64], degree: usize) -> Oracle {
    Oracle::polynomial(t, y, &vec![1.0; t.len()], degree)
}

#[track_caller]
fn assert_coefficients((t, y): &(Vec<f64>, Vec<f64>), degree: usize) {
    let exact = oracle(t, y, degree).solve().real_x();
    let what = format!("degree {degree} from {:e}: coefficient", t[0]);
    assert_all_close(polyfit(t, y, degree).unwrap().coefficients(), &exact, 13.0, &what);
}

#[test]
fn the_lowest_power_comes_first() {
    let fit = polyfit(&[0.0, 1.0, 2.0, 3.0], &[1.0, 6.0, 17.0, 34.0], 2).unwrap();
    assert_all_close(fit.coefficients(), &[1.0, 2.0, 3.0], 15.0, "coefficients");
    assert_close(fit.eval(10.0), 321.0, 15.0, "the value at 10");
}

#[test]
fn up_to_degree_eight_in_the_calendar_year() {
    (0..=8).for_each(|degree| assert_coefficients(&calendar_years(), degree));
}

#[test]
fn any_origin_and_unit_of_t() {
    for (start, step) in [(1.7e9, 60.0), (-1.0, 0.05), (-5e3, -0.7), (1e-40, 1e-42), (0.0, 1e50)] {
        assert_coefficients(&series(start, step, 41), 4);
    }
}

#[test]
fn just_enough_points_are_interpolated() {
    (0..6).for_each(|degree| assert_coefficients(&series(3.0, 0.7, degree + 1), degree));
    assert_coefficients(&series(3.0, 0.0, 5), 0);
}

#[test]
fn evaluation_does_not_cancel() {
    // Horner's rule on the rounded coefficients has no digit right here.
    let (t, y) = calendar_years();
    let (fit, oracle) = (polyfit(&t, &y, 8).unwrap(), oracle(&t, &y, 8));
    for year in [1958.2, 1977.7, 2000.0, 2024.5, 2030.0] {
        assert_close(fit.eval(year), oracle.polynomial_at(year).0, 14.0, &format!("in {year}"));
    }
}

#[test]
fn statistics_refer_to_the_powers_of_t_itself() {
    let (t, y) = calendar_years();
    let uneven = Random::new(2).weights(t.len());
    let fits = [
        (polyfit(&t, &y, 4), vec![1.0; t.len()]),
        (polyfit_weighted(&t, &y, &uneven, 4), uneven.clone()),
    ];
    for (fit, weights) in fits {
        let (fit, oracle) = (fit.unwrap(), Oracle::polynomial(&t, &y, &weights, 4));
        let expected = Expected::new(&oracle, &y, &weights, Baseline::Mean);
        expected.assert_matches(&fit);
        for year in [1960.0, 2030.0] {
            expected.assert_predicts(
                &fit.predict(year, 0.95).unwrap(),
                oracle.polynomial_at(year),
                0.95,
            );
        }
        let (value, form) = oracle.polynomial_at(t[5]);
        assert_close(fit.residuals()[5], y[5] - value, 11.0, "residual");
        assert_close(fit.leverage()[5], weights[5] * form, 12.0, "leverage");
    }
}

#[test]
fn a_point_of_zero_weight_does_not_set_the_scale() {
    let (mut t, y) = calendar_years();
    let mut weights = vec![1.0; t.len()];
    (t[0], weights[0]) = (1e30, 0.0);
    let exact = oracle(&t[1..], &y[1..], 5).solve().real_x();
    assert_all_close(
        polyfit_weighted(&t, &y, &weights, 5).unwrap().coefficients(),
        &exact,
        13.0,
        "x",
    );
}

#[test]
fn a_degree_that_the_data_cannot_determine_is_refused() {
    let (t, y) = ([1.0, 2.0, 2.0, 0.0, -0.0], [1.0; 5]);
    for asked in [3, 5, 1 << 30, usize::MAX] {
        assert_error!(polyfit(&t, &y, asked), Degree { degree, distinct: 3 } if degree == asked);
    }
    assert_error!(polyfit_weighted(&t, &y, &[0.0, 1.0, 1.0, 1.0, 1.0], 2), Degree { distinct: 2 });
    assert_error!(polyfit(&t[..0], &y[..0], 0), Degree { degree: 0, distinct: 0 });
}

#[test]
fn bad_points_are_named() {
    let good = [1.0, 2.0, 3.0];
    assert_error!(polyfit(&good, &good[..2], 1), Shape { argument: "y" });
    assert_error!(polyfit_weighted(&good, &good, &good[..2], 1), Shape { argument: "weights" });
    let negative = [1.0, -1.0, 1.0];
    assert_error!(
        polyfit_weighted(&good, &good, &negative, 1),
        Invalid { argument: "weights", index: Some(1) }
    );
    for bad in NOT_FINITE.map(|bad| [1.0, 2.0, bad]) {
        assert_error!(polyfit(&bad, &good, 1), NotFinite { argument: "t", row: 2 });
        assert_error!(polyfit(&good, &bad, 1), NotFinite { argument: "y", row: 2 });
    }
}

#[test]
fn points_may_crowd_at_one_end() {
    let (t, y) = ([0.0, 1.0, 2.0, 3.0, 1e9], [1.0, 2.0, 5.0, 10.0, 7.0]);
    let truth = Oracle::polynomial(&t, &y, &[1.0; 5], 3).solve();
    let fit = polyfit(&t, &y, 3).unwrap();
    assert_honest(fit.solution(), &truth, "a far point");
    assert_digits(fit.coefficients(), &truth, 12.0, "a far point");
}

#[test]
fn a_point_of_zero_weight_may_lie_beyond_the_range_of_its_powers() {
    let (t, y) = ([0.0, 1.0, 2.0, 3.0, 1e160], [1.0, 3.0, 7.0, 13.0, 0.0]);
    let fit = polyfit_weighted(&t, &y, &[1.0, 1.0, 1.0, 1.0, 0.0], 2).unwrap();
    assert_eq!(fit.coefficients(), [1.0; 3]);
}
