//! Minimising ‖Ax − b‖² + Σ λⱼ|xⱼ|².

use leastsq::LeastSquares;

use crate::common::{
    Field, NOT_FINITE, Problem, Random, assert_accurate, assert_error, assert_names,
    assert_residual_norm, assert_solved, for_each_layout, for_each_scalar, line,
};
use crate::{conditions, reals};

for_each_scalar!(
    ridge_keeps_every_digit,
    ridge_takes_any_shape_and_rank,
    each_column_may_have_its_own
);

#[track_caller]
fn assert_ridge<T: Field>(problem: &Problem<T>, lambda: f64) {
    let (lambdas, exact) = reals::<T>(&vec![lambda; problem.a.ncols()]);
    let truth = problem.oracle().ridge(&exact).solve();
    for_each_layout(&problem.a, |a, layout| {
        let what = format!("{}, λ = {lambda:e}, {layout}", problem.name);
        let solution = LeastSquares::new(a).ridge(lambdas[0]).solve(&problem.b).expect(&what);
        assert_accurate(&solution, &truth, T::DIGITS, &what);
        assert_residual_norm(&solution, &truth, &what);
    });
}

fn ridge_keeps_every_digit<T: Field>() {
    let mut random = Random::new(1);
    for &condition in conditions::<T>() {
        for lambda in [1e-16, 1e-9, 0.3, 1e8] {
            let problem = random.problem::<T>((40, 7), condition, 1.0);
            assert_ridge(&problem, lambda);
            assert_ridge(&random.in_units(problem, 20), lambda);
        }
    }
}

fn ridge_takes_any_shape_and_rank<T: Field>() {
    let mut random = Random::new(2);
    for &condition in conditions::<T>() {
        assert_ridge(&random.problem::<T>((5, 12), condition, 0.0), 0.3 / (condition * condition));
    }
    for (shape, rank) in [((20, 6), 4), ((4, 9), 2), ((3, 2), 0), ((0, 2), 0)] {
        assert_ridge(&random.deficient::<T>(shape, rank), 0.7);
    }
}

fn each_column_may_have_its_own<T: Field>() {
    let mut random = Random::new(3);
    let (lambdas, exact) = reals::<T>(&[0.0, 0.1, 7.0, 1e-3, 0.0, 1e4]);
    for m in [30, 4] {
        let problem = random.problem::<T>((m, 6), 1e2, 1.0);
        let solution = LeastSquares::new(&problem.a).ridge_per_column(&lambdas).solve(&problem.b);
        let truth = problem.oracle().ridge(&exact).solve();
        assert_accurate(&solution.unwrap(), &truth, T::DIGITS, &problem.name);
    }
}

#[test]
fn a_ridge_of_zero_is_the_plain_problem() {
    let problem = Random::new(4).deficient::<f64>((12, 5), 3);
    let solution = LeastSquares::new(&problem.a).ridge(0.0).solve(&problem.b).unwrap();
    assert_solved(&solution, &problem.truth(), 14.0, &problem.name);
}

#[test]
fn ridge_works_at_either_end_of_the_range() {
    for scale in [1e-150, 1e150] {
        let problem = Random::new(5).problem::<f64>((20, 4), 1e3, 1.0).scale_rows(|_| scale);
        assert_ridge(&problem, 1e-3 * scale * scale);
    }
}

#[test]
fn a_bad_ridge_is_named() {
    let (a, b) = (line(), [1.0; 3]);
    for bad in NOT_FINITE.into_iter().chain([-1e-300]) {
        assert_names!(LeastSquares::new(&a).ridge(bad).solve(&b), "ridge");
    }
    let solve = |lambdas: &[f64]| LeastSquares::new(&a).ridge_per_column(lambdas).solve(&b);
    assert_error!(solve(&[0.0, -1.0]), Invalid { index: Some(1) });
    assert_error!(solve(&[1.0; 3]), Shape { found: (3, 1) });
}
