//! The digits promised on problems of full rank, each with an honest and useful bound.

use leastsq::least_squares;

use crate::common::{
    C32, C64, Field, Random, assert_digits, assert_honest, for_each_layout, for_each_scalar, widen,
};

for_each_scalar!(
    every_width_and_ragged_edge,
    wide_problems,
    projections,
    the_condition_is_estimated_whatever_the_units,
);

const TALL: [(usize, usize); 6] = [(3, 2), (6, 6), (12, 5), (40, 10), (150, 17), (1100, 6)];

/// Tall problems at each κ, with every size of residual, in plain units and in mixed ones.
fn sweep<T: Field>(conditions: &[f64], digits: f64) {
    let mut random = Random::new(1);
    for &condition in conditions {
        for shape in TALL {
            for (residual, spread) in [(0.0, 0), (1e-6, 40), (1.0, 0), (1.0, 40)] {
                let problem = random.problem::<T>(shape, condition, residual);
                random.in_units(problem, spread).assert_solves(digits);
            }
        }
    }
}

#[test]
fn fifteen_digits_up_to_condition_1e9() {
    sweep::<f64>(&[1.0, 1e2, 1e4, 1e5, 1e6, 1e7, 3e7, 1e8, 1e9], 15.0);
}

#[test]
fn fourteen_digits_up_to_condition_1e11() {
    sweep::<f64>(&[1e10, 1e11], 14.0);
}

#[test]
fn complex_problems_get_fourteen_digits() {
    sweep::<C64>(&[1.0, 1e4, 1e7, 1e9, 1e11], 14.0);
}

#[test]
fn single_precision_gets_six_and_a_half_digits() {
    sweep::<f32>(&[1.0, 1e2, 3e3], 6.5);
    sweep::<C32>(&[1.0, 1e2, 3e3], 6.5);
}

#[test]
fn a_million_rows_lose_nothing() {
    let mut random = Random::new(2);
    random.problem::<f32>((1000, 3), 3e3, 1.0).assert_solves_repeated(1000, 6.5);
    random.problem::<f64>((1000, 3), 1e6, 1.0).assert_solves_repeated(1000, 15.0);
    random.problem::<f64>((1000, 3), 1e9, 1.0).assert_solves_repeated(1000, 15.0);
}

fn every_width_and_ragged_edge<T: Field>() {
    let mut random = Random::new(3);
    for n in (1..=18).chain([23, 24, 25, 31, 32, 33]) {
        let m = 2 * n + random.range(1..70);
        random.problem::<T>((m, n), 1e3, 0.1).assert_solves(T::DIGITS);
    }
}

#[test]
fn many_columns() {
    let mut random = Random::new(4);
    for n in [65, 129] {
        // Small whole numbers keep the oracle quick.
        random.deficient::<f64>((2 * n + 1, n), n).assert_solves(15.0);
    }
}

#[test]
fn rows_of_uneven_size() {
    let mut random = Random::new(5);
    for condition in [1.0, 1e3, 1e6] {
        let scales = random.units(600, 20);
        let problem = random.problem::<f64>((600, 5), condition, 1.0);
        problem.scale_rows(|i| scales[i]).assert_solves(15.0);
    }
}

fn wide_problems<T: Field>() {
    let conditions: &[f64] = if T::SINGLE { &[1.0, 3e3] } else { &[1.0, 1e4, 1e8, 1e11] };
    let mut random = Random::new(6);
    for &condition in conditions {
        for shape in [(1, 4), (2, 3), (5, 6), (7, 30)] {
            random.problem::<T>(shape, condition, 0.0).assert_solves(T::DIGITS);
        }
    }
}

#[test]
fn wide_problems_are_shortest_in_the_callers_units() {
    let mut random = Random::new(7);
    for spread in [3, 10, 20] {
        for shape in [(2, 3), (4, 9), (6, 20)] {
            let problem = random.problem::<f64>(shape, 10.0, 0.0);
            random.in_units(problem, spread).assert_solves(14.0);
        }
    }
}

#[test]
fn one_heavy_row_does_not_hide_the_others() {
    let mut random = Random::new(8);
    let places = (0..12).map(|i| ((12, 4), i)).chain([0, 349, 699].map(|i| ((700, 6), i)));
    for (shape, heavy) in places {
        let problem = random.problem::<f64>(shape, 10.0, 1.0);
        let problem = problem.scale_rows(|i| if i == heavy { 1e19 } else { 1.0 });
        let truth = problem.truth();
        for_each_layout(&problem.a, |a, layout| {
            let what = format!("{}, heavy row {heavy}, {layout}", problem.name);
            let solution = least_squares(a, &problem.b).expect(&what);
            assert_eq!(solution.rank, shape.1, "{what}");
            assert_digits(&solution.x, &truth, 14.0, &what);
            assert_honest(&solution, &truth, &what);
        });
    }
}

fn projections<T: Field>() {
    let mut random = Random::new(9);
    for residual in [1e-4, 1.0, 1e4] {
        random.problem::<T>((45, 7), 1e2, residual).assert_projects();
    }
    random.problem::<T>((4, 9), 1e2, 0.0).assert_projects();
    random.deficient::<T>((20, 8), 5).assert_projects();
    random.deficient::<T>((6, 11), 3).assert_projects();
}

#[test]
fn a_tiny_perpendicular_part_keeps_its_digits() {
    let mut random = Random::new(10);
    for condition in [1.0, 1e3, 1e6, 1e9] {
        for shape in [(5, 2), (40, 10), (900, 4)] {
            random.problem::<f64>(shape, condition, 1e-11).assert_projects();
        }
        random.problem::<C64>((30, 5), condition, 1e-11).assert_projects();
    }
}

#[test]
fn a_tiny_parallel_part_keeps_its_digits() {
    Random::new(11).problem::<f64>((40, 6), 10.0, 1e11).assert_projects();
}

fn the_condition_is_estimated_whatever_the_units<T: Field>() {
    let mut random = Random::new(12);
    for exponent in 0..=if T::SINGLE { 4 } else { 12 } {
        let condition = 10f64.powi(exponent);
        let problem = random.problem::<T>((50, 8), condition, 1.0);
        let problem = random.in_units(problem, 40);
        let found = widen(least_squares(&problem.a, &problem.b).unwrap().condition);
        assert!((0.1..=10.0).contains(&(found / condition)), "{}: {found:e}", problem.name);
    }
}
