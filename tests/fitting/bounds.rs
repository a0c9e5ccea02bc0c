//! Bounds on the unknowns.

use leastsq::{LeastSquares, Matrix, Solution};

use crate::common::digits::norm;
use crate::common::random::product;
use crate::common::{
    Problem, Random, Truth, assert_accurate, assert_all_close, assert_close, assert_digits,
    assert_error, assert_names, assert_residual_norm, line,
};

use crate::conditions;

const OPEN: f64 = f64::INFINITY;

/// A mix of free, half-open, closed and pinned intervals, some of which exclude zero.
pub fn intervals(random: &mut Random, n: usize) -> (Vec<f64>, Vec<f64>) {
    let mut interval = || {
        let (start, width) = (random.range(-0.6..0.3), random.range(0.0..0.6));
        let closed = (start, start + width);
        random.pick(&[(-OPEN, OPEN), (0.0, OPEN), (-OPEN, start), (start, start), closed, closed])
    };
    (0..n).map(|_| interval()).unzip()
}

/// The solution is the oracle's, and does not pass a bound by even one rounding.
#[track_caller]
pub fn assert_bounded(solution: &Solution<f64>, truth: &Truth, ends: [&[f64]; 2], what: &str) {
    assert_accurate(solution, truth, 14.0, what);
    assert_residual_norm(solution, truth, what);
    for (j, x) in solution.x.iter().enumerate() {
        assert!((ends[0][j]..=ends[1][j]).contains(x), "{what}: x[{j}] = {x:e} is out of bounds");
    }
}

#[track_caller]
fn assert_best_within(problem: &Problem<f64>, lower: &[f64], upper: &[f64]) {
    let what = format!("{}, within {lower:?} and {upper:?}", problem.name);
    let solution = LeastSquares::new(&problem.a).bounds(lower, upper).solve(&problem.b);
    let truth = problem.oracle().solve_within(lower, upper);
    assert_bounded(&solution.expect(&what), &truth, [lower, upper], &what);
}

#[test]
fn the_best_of_all_active_sets_is_found_in_any_units() {
    let mut random = Random::new(1);
    for _ in 0..300 {
        let (n, condition) = (random.range(1..=5), random.pick(conditions::<f64>()));
        let (m, spread) = (n + random.range(0..12), random.pick(&[0, 70]));
        let (units, size) = (random.units(n, spread), random.units(1, spread)[0]);
        let problem = random.problem((m, n), condition, 0.5).scale_columns(|j| units[j]);
        let (lower, upper) = intervals(&mut random, n);
        let convert =
            |ends: Vec<f64>| (0..n).map(|j| ends[j] * size / units[j]).collect::<Vec<_>>();
        assert_best_within(&problem.scale_b(size), &convert(lower), &convert(upper));
    }
}

#[test]
fn ties_do_not_make_the_search_cycle() {
    // b = Ax for an x that touches its bounds, so that every multiplier is zero.
    let mut random = Random::new(2);
    for _ in 0..40 {
        let a = random.deficient::<f64>((6, 4), 4).a;
        let x: Vec<f64> = (0..4).map(|_| random.pick(&[0.0, 0.0, 1.0, 2.0])).collect();
        let b = product(&a, &Matrix::from_vec(4, 1, x).unwrap()).into_vec();
        assert_best_within(&Problem::new(a, b), &[0.0; 4], &[2.0; 4]);
    }
}

#[test]
fn non_negative_in_tiny_and_huge_units() {
    for c in [0, -70, 70, -900, 900].map(|exponent| 2f64.powi(exponent)) {
        let a = &line() * c;
        let x = LeastSquares::new(&a).non_negative().solve(&[4.0 * c, 2.0 * c, 0.0]).unwrap().x;
        assert_all_close(&x, &[2.0, 0.0], 15.0, &format!("c = {c:e}: x"));
    }
}

#[test]
fn single_precision_takes_bounds() {
    let mut random = Random::new(3);
    for _ in 0..20 {
        let problem = random.problem::<f32>((15, 4), 1e2, 1.0);
        let solution = LeastSquares::new(&problem.a).non_negative().solve(&problem.b).unwrap();
        let truth = problem.oracle().solve_within(&[0.0; 4], &[OPEN; 4]);
        assert_accurate(&solution, &truth, 6.5, &problem.name);
    }
}

/// With too many active sets to try, these conditions prove a minimum instead: x is the best fit
/// on its own support, and no other column leans towards the residual.
#[test]
fn larger_problems_meet_the_conditions_for_a_minimum() {
    let mut random = Random::new(4);
    for (shape, rank) in [((120, 40), 40), ((15, 40), 15), ((60, 20), 12)] {
        let problem = random.deficient::<f64>(shape, rank);
        let Problem { a, b, name } = &problem;
        let solution = LeastSquares::new(a).non_negative().solve(b).expect(name);
        assert!(solution.x.iter().all(|&x| x >= 0.0), "{name}");

        let oracle = problem.clone().scale_columns(|j| f64::from(solution.x[j] > 0.0)).oracle();
        let (truth, [_, residual]) = (oracle.solve(), oracle.project());
        assert_residual_norm(&solution, &truth, name);
        if rank == shape.1 {
            assert_digits(&solution.x, &truth, 14.0, name);
        }
        for column in a.cols().map(|column| column.to_matrix().into_vec()) {
            let lean: f64 = column.iter().zip(&residual).map(|(a, r)| a * r.re).sum();
            assert!(lean <= 1e-14 * norm(&column) * norm(b), "{name}: {lean:e}");
        }
    }
}

#[test]
fn a_column_that_does_nothing_stays_within_its_bounds() {
    let problem = LeastSquares::new(&[[0.0, 1.0], [0.0, 1.0]]).bounds(&[2.0, -OPEN], &[3.0, OPEN]);
    let x = problem.solve(&[1.0, 2.0]).unwrap().x;
    assert!((2.0..=3.0).contains(&x[0]), "{x:?}");
    assert_close(x[1], 1.5, 15.0, "x[1]");
}

#[test]
fn bad_bounds_are_named() {
    let a = line();
    let solve =
        |lower: &[f64], upper: &[f64]| LeastSquares::new(&a).bounds(lower, upper).solve(&[1.0; 3]);
    assert_error!(solve(&[0.0, 2.0], &[1.0, 1.0]), Invalid { index: Some(1) });
    assert_error!(solve(&[0.0], &[1.0; 2]), Shape { argument: "lower" });
    assert_error!(solve(&[0.0; 2], &[1.0; 3]), Shape { argument: "upper" });
    assert_names!(solve(&[0.0, f64::NAN], &[1.0; 2]), "lower", "1");
    assert_names!(solve(&[0.0; 2], &[1.0, f64::NAN]), "upper", "1");
    // No number lies between these.
    assert!(solve(&[0.0, OPEN], &[1.0, OPEN]).is_err());
    assert!(solve(&[0.0, -OPEN], &[1.0, -OPEN]).is_err());
}

#[test]
fn equalities_may_force_a_variable_onto_its_bound() {
    let mut random = Random::new(21);
    for _ in 0..300 {
        let n = random.range(3..=5);
        let problem = random.problem::<f64>((n + 3, n), 10.0, 1.0);
        let c =
            Matrix::from_fn(2, n, |i, _| if i == 0 { 1.0 } else { f64::from(random.range(0..3)) });
        let d = [1.0, c[(1, random.range(0..n))]];
        let solver = LeastSquares::new(&problem.a).non_negative().equality(&c, &d);
        let what = format!("C = {c}, d = {d:?}");
        let (lower, upper) = (vec![0.0; n], vec![OPEN; n]);
        let truth = problem.oracle().equality(&c, &d).solve_within(&lower, &upper);
        assert_bounded(&solver.solve(&problem.b).expect(&what), &truth, [&lower, &upper], &what);
    }
}

#[test]
fn a_heavy_row_does_not_hide_which_bounds_hold() {
    let mut random = Random::new(22);
    for heavy in [1e12, 1e14, 1e16, 1e19] {
        for _ in 0..200 {
            let mut problem = random.problem::<f64>((6, 3), 3.0, 1.0);
            (0..3).for_each(|j| problem.a[(5, j)] = heavy);
            problem.b[5] = heavy;
            let solution = LeastSquares::new(&problem.a).non_negative().solve(&problem.b).unwrap();
            let truth = problem.oracle().solve_within(&[0.0; 3], &[OPEN; 3]);
            assert_digits(&solution.x, &truth, 14.0, &format!("a row of {heavy:e}"));
        }
    }
}

#[test]
fn a_zero_column_may_be_held_anywhere() {
    let a = [[0.0, -1.0, 1.0], [0.0, 1.0, -2.0]];
    let solver = LeastSquares::new(&a).bounds(&[1e30, -3.0, -1.0], &[1e30, -1.0, 0.0]);
    assert_eq!(solver.solve(&[0.0, 0.0]).unwrap().x, [1e30, -1.0, -0.6]);

    let unit = 2f64.powi(-120);
    let c = [[unit, 1.0]];
    let solver =
        LeastSquares::new(&[[0.0, 0.0]]).bounds(&[-OPEN, 0.0], &[OPEN, 0.0]).equality(&c, &[8.0]);
    assert_eq!(solver.solve(&[2.0]).unwrap().x, [8.0 / unit, 0.0]);
}
