//! The rank rule, and the minimum-norm solution when columns are dependent.

use leastsq::{LeastSquares, Matrix, least_squares};

use crate::common::{Field, Problem, Random, assert_honest, for_each_scalar};

for_each_scalar!(
    every_rank_of_every_shape,
    a_large_condition_is_still_full_rank,
    zero_and_repeated_columns_anywhere,
);

#[track_caller]
fn assert_rank<T: Field>(problem: &Problem<T>, rank: usize) {
    let solution = least_squares(&problem.a, &problem.b).expect(&problem.name);
    assert_eq!(solution.rank, rank, "{}", problem.name);
}

fn every_rank_of_every_shape<T: Field>() {
    let mut random = Random::new(1);
    for (m, n) in [(9, 4), (7, 7), (5, 9), (200, 12)] {
        for rank in 0..=m.min(n) {
            random.deficient::<T>((m, n), rank).assert_solves(T::DIGITS);
        }
    }
}

#[test]
fn the_norm_is_least_in_the_callers_units() {
    let mut random = Random::new(2);
    for spread in [3, 10, 20] {
        for (shape, rank) in [((20, 5), 4), ((30, 9), 4), ((6, 10), 3)] {
            let problem = random.deficient::<f64>(shape, rank);
            random.in_units(problem, spread).assert_solves(14.0);
        }
    }
}

fn a_large_condition_is_still_full_rank<T: Field>() {
    let (condition, spread) = if T::SINGLE { (1e4, 40) } else { (1e12, 300) };
    let mut random = Random::new(3);
    for (m, n) in [(2, 2), (10, 10), (30, 3), (100, 20)] {
        let problem = random.problem::<T>((m, n), condition, 1.0);
        assert_rank(&problem, n);
        assert_rank(&problem.repeated(300), n);
        assert_rank(&random.in_units(problem, spread), n);
    }
    assert_rank(&random.problem::<T>((6, 15), condition, 0.0), 6);
}

#[test]
fn dependence_is_found_whatever_the_units_and_the_rows() {
    let mut random = Random::new(4);
    for rank in 1..8 {
        let problem = random.deficient::<f64>((25, 8), rank);
        assert_rank(&problem.repeated(1000), rank);
        assert_rank(
            &problem.clone().scale_rows(|i| if i == 7 { 2f64.powi(63) } else { 1.0 }),
            rank,
        );
        assert_rank(&random.in_units(problem, 100), rank);
    }
}

fn zero_and_repeated_columns_anywhere<T: Field>() {
    let Problem { a, b, .. } = Random::new(5).problem::<T>((15, 5), 10.0, 1.0);
    for k in 0..5 {
        let copied = Matrix::from_fn(15, 5, |i, j| a[(i, if j == k { (k + 2) % 5 } else { j })]);
        Problem::new(copied, b.clone()).assert_solves(T::DIGITS);

        let zeroed = Problem::new(a.clone(), b.clone()).scale_columns(|j| f64::from(j != k));
        zeroed.assert_solves(T::DIGITS);
        // The measure of error gives a zero column no weight.
        assert!(least_squares(&zeroed.a, &b).unwrap().x[k].is_zero(), "column {k}");
    }
}

#[test]
fn columns_dependent_to_within_their_rounding() {
    let mut random = Random::new(6);
    for (m, times) in [(4, 1), (30, 1), (2000, 1), (2000, 500)] {
        let (problem, truth) = random.temperatures::<f64>(m);
        problem.repeated(times).assert_solves_as(&truth.scaled((times as f64).sqrt()), 12.0);
    }
}

#[test]
fn single_precision_is_dependent_to_within_its_own_rounding() {
    let (problem, truth) = Random::new(7).temperatures::<f32>(500);
    let solution = least_squares(&problem.a, &problem.b).unwrap();
    assert_eq!(solution.rank, 2);
    assert_honest(&solution, &truth, &problem.name);
}

#[test]
fn rank_tolerance_overrides_the_cutoff() {
    let rank = |gap: f64, tolerance: f64| {
        let a = Matrix::from([[1.0, 1.0], [1.0, 1.0 + gap], [1.0, 1.0 - gap]]);
        LeastSquares::new(&a).rank_tolerance(tolerance).solve(&[1.0, 2.0, 3.0]).unwrap().rank
    };
    for gap in [1e-3, 1e-6, 1e-10, 1e-15] {
        assert_eq!(rank(gap, gap * 30.0), 1, "gap {gap:e}");
        assert_eq!(rank(gap, gap / 30.0), 2, "gap {gap:e}");
    }
}
