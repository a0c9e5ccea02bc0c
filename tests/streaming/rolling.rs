//! `Rolling`: the fit to the last few rows.

use leastsq::Rolling;

use crate::common::statistics::{Baseline, Expected};
use crate::common::{
    Field, NOT_FINITE, Oracle, Problem, Random, assert_accurate, assert_all_close, assert_error,
    assert_solved, for_each_scalar,
};

for_each_scalar!(every_step_fits_exactly_the_last_rows);

/// Streams the problem through a window, and checks the fit whenever `wanted` of the rows so far.
#[track_caller]
fn assert_rolls<T: Field>(
    problem: &Problem<T>,
    window: usize,
    digits: f64,
    wanted: impl Fn(usize) -> bool,
) {
    let mut last = Rolling::new(problem.a.ncols(), window);
    for seen in 1..=problem.b.len() {
        last.push(problem.row(seen - 1), problem.b[seen - 1]).unwrap();
        assert_eq!(last.rows(), seen.min(window) as u64);
        if wanted(seen) {
            let inside = problem.rows(seen.saturating_sub(window)..seen);
            let (solution, truth) = (last.solve().expect(&inside.name), inside.truth());
            assert_eq!(solution.rank, truth.rank, "{}", inside.name);
            assert_accurate(&solution, &truth, digits, &inside.name);
        }
    }
}

fn every_step_fits_exactly_the_last_rows<T: Field>() {
    let mut random = Random::new(1);
    for window in [1, 2, 3, 4, 7, 16, 17, 65] {
        let problem = random.problem::<T>((3 * window + 5, 3), 10.0, 1.0);
        assert_rolls(&problem, window, T::DIGITS, |_| true);
    }
}

#[test]
fn hourly_timestamps_keep_their_digits_after_an_outlier() {
    let mut random = Random::new(2);
    let mut reading = |hour: f64| {
        let (other, noise) = (random.range(-1.0..1.0), random.range(-1.0..1.0));
        ([1.0, 1.7e9 + 3600.0 * hour, other], 20.0 + 0.01 * hour + other + noise)
    };
    let mut problem = Problem::from_rows((0..1100).map(|hour| reading(f64::from(hour))));
    (problem.a[(300, 1)], problem.a[(301, 2)], problem.b[302]) = (1e18, 1e18, 1e18);
    assert_rolls(&problem, 250, 13.0, |seen| (250..=300).contains(&seen) || seen >= 553);
}

#[test]
fn an_outlier_does_not_haunt_the_window() {
    for outlier in [2f64.powi(30), 1e18, 1e300] {
        let mut last = Rolling::new(2, 3);
        for (k, t) in [outlier, 1.0, 2.0, 3.0, 4.0, 5.0].into_iter().enumerate() {
            last.push(&[1.0, t], 1.0 + 2.0 * t).unwrap();
            if k >= 3 {
                assert_all_close(&last.solve().unwrap().x, &[1.0, 2.0], 15.0, "x");
            }
        }
    }
}

#[test]
fn a_row_that_has_left_leaves_no_trace_wherever_it_stood() {
    let problem = Random::new(3).problem::<f64>((70, 3), 1e3, 1.0).scale_rows(|_| 1e-100);
    for place in 0..25 {
        let problem = problem.clone().scale_rows(|i| if i == place { 1e300 } else { 1.0 });
        assert_rolls(&problem, 20, 14.0, |seen| seen > place + 20);
    }
}

#[test]
fn the_rank_falls_and_rises_with_the_window() {
    // A dummy that is on for a while, and then equals the intercept for a whole window.
    let row = |k: u32| ([1.0, f64::from((10..25).contains(&k))], f64::from(k * k % 7 + 1));
    assert_rolls(&Problem::from_rows((0..45).map(row)), 8, 14.0, |_| true);
}

#[test]
fn weights_and_statistics_are_those_of_the_window() {
    let mut random = Random::new(4);
    let (problem, weights) = (random.observations((100, 3)), random.weights(100));
    let mut last = Rolling::new(3, 30);
    (0..100).for_each(|i| last.push_weighted(problem.row(i), problem.b[i], weights[i]).unwrap());

    let (Problem { a, b, name }, weights) = (problem.rows(70..100), &weights[70..]);
    let oracle = Oracle::weighted(&a, &b, weights);
    assert_solved(&last.solve().unwrap(), &oracle.solve(), 14.0, &name);
    Expected::new(&oracle, &b, weights, Baseline::Mean).assert_matches(&last.regress().unwrap());
}

#[test]
fn a_window_longer_than_memory_can_be_made() {
    let problem = Random::new(5).problem::<f64>((50, 3), 10.0, 1.0);
    assert_rolls(&problem, usize::MAX, 14.0, |seen| seen == 50);
}

#[test]
fn a_bad_row_does_not_push_a_good_one_out() {
    let mut last = Rolling::new(2, 3);
    for (t, y) in [(9.0, 9.0), (0.0, 1.0), (1.0, 2.0), (2.0, 4.0)] {
        last.push(&[1.0, t], y).unwrap();
        assert_error!(last.push(&[1.0], y), Shape { argument: "row" });
        assert_error!(last.push_weighted(&[1.0, t], y, -1.0), Invalid);
        for bad in NOT_FINITE {
            assert_error!(last.push(&[1.0, bad], y), NotFinite { argument: "row" });
            assert_error!(last.push(&[1.0, t], bad), NotFinite { argument: "y" });
        }
    }
    assert_all_close(&last.solve().unwrap().x, &[5.0 / 6.0, 1.5], 15.0, "x");
}
