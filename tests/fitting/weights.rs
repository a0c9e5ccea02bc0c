//! Weighted and generalised least squares.

use leastsq::{LeastSquares, Matrix};

use crate::common::random::product;
use crate::common::{
    Field, NOT_FINITE, Oracle, Problem, Random, assert_all_close, assert_close, assert_error,
    assert_names, assert_projected, assert_solved, for_each_layout, for_each_scalar, line,
};
use crate::{conditions, reals};

for_each_scalar!(
    weights_keep_every_digit,
    weighted_problems_may_be_wide_or_deficient,
    a_covariance_whitens_the_rows,
);

#[track_caller]
fn assert_weighted<T: Field>(Problem { a, b, name }: &Problem<T>, weights: &[f64]) {
    let (weights, exact) = reals::<T>(weights);
    let oracle = Oracle::weighted(a, b, &exact);
    let (truth, parts) = (oracle.solve(), oracle.project());
    for_each_layout(a, |a, layout| {
        let (problem, what) = (LeastSquares::new(a).weights(&weights), format!("{name}, {layout}"));
        assert_solved(&problem.solve(b).expect(&what), &truth, T::DIGITS, &what);
        assert_projected(&problem.project(b).expect(&what), &parts, &what);
    });
}

fn weights_keep_every_digit<T: Field>() {
    let mut random = Random::new(1);
    for &condition in conditions::<T>() {
        for shape in [(20, 3), (90, 10), (1100, 5)] {
            let problem = random.problem::<T>(shape, condition, 1.0);
            assert_weighted(&random.in_units(problem, 30), &random.weights(shape.0));
        }
    }
}

/// These rows are too many to keep packed, so refinement puts the weights on r instead of on A.
#[test]
fn many_rows_keep_every_digit_whatever_a_row_of_zero_weight_holds() {
    let mut random = Random::new(9);
    for (condition, unit) in [(1e1, 1.0), (1e6, 1.0), (1e10, 1.0), (1e3, 2f64.powi(-700))] {
        let mut problem = random.problem::<f64>((1500, 5), condition, 1.0).scale_columns(|_| unit);
        let (mut weights, lambdas) =
            (random.weights(1500), [0.0, 1e-3 * unit * unit, 0.0, 0.0, 0.0]);
        weights[1200] = 0.0;
        let truth = Oracle::weighted(&problem.a, &problem.b, &weights).ridge(&lambdas).solve();
        (0..5).for_each(|j| problem.a[(1200, j)] = f64::MAX);
        let solver = LeastSquares::new(&problem.a).weights(&weights).ridge_per_column(&lambdas);
        assert_solved(&solver.solve(&problem.b).unwrap(), &truth, 15.0, &problem.name);
    }
}

fn weighted_problems_may_be_wide_or_deficient<T: Field>() {
    let mut random = Random::new(2);
    // In the square problem it is the zero weight that takes the rank away.
    for (shape, rank) in [((20, 6), 4), ((5, 9), 5), ((5, 5), 5)] {
        assert_weighted(&random.deficient::<T>(shape, rank), &random.weights(shape.0));
    }
    assert_weighted(&random.deficient::<T>((4, 2), 2), &[0.0; 4]);
}

#[test]
fn only_the_ratios_of_the_weights_matter() {
    let mut random = Random::new(3);
    let (problem, weights) = (random.problem::<f64>((30, 4), 1e3, 1.0), random.weights(30));
    for scale in [1e-300, 1e300] {
        assert_weighted(&problem, &weights.iter().map(|w| w * scale).collect::<Vec<_>>());
    }
}

#[test]
fn a_row_of_zero_weight_counts_for_nothing() {
    for (t, y) in [(3.0, 100.0), (1e300, -1e300)] {
        let a = Matrix::from([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0], [1.0, t]]);
        let problem = LeastSquares::new(&a).weights(&[1.0, 1.0, 1.0, 0.0]);
        let fit = problem.regress(&[1.0, 2.0, 4.0, y]).unwrap();
        assert_all_close(fit.coefficients(), &[5.0 / 6.0, 1.5], 15.0, "x");
        assert_eq!(fit.degrees_of_freedom(), 1.0);
        assert_close(fit.residual_std_dev().powi(2), 1.0 / 6.0, 14.0, "variance");
    }
}

fn a_covariance_whitens_the_rows<T: Field>() {
    let mut random = Random::new(4);
    for (shape, rank) in [((12, 4), 4), ((40, 5), 5), ((12, 5), 3)] {
        // With Σ = LLᴴ, the generalised problem (LA, Lb) is the ordinary problem (A, b).
        let (white, m) = (random.deficient::<T>(shape, rank), shape.0);
        let mut l = random.integers::<T>(m, m);
        for i in 0..m {
            l[(i, i)] = T::of(30.0 + i as f64);
            (i + 1..m).for_each(|j| l[(i, j)] = T::zero());
        }
        let a = product(&l, &white.a);
        let b = product(&l, &Matrix::from_vec(m, 1, white.b.clone()).unwrap()).into_vec();
        for_each_layout(&product(&l, &l.adjoint()), |sigma, layout| {
            let solution = LeastSquares::new(&a).covariance(sigma).solve(&b).unwrap();
            assert_solved(
                &solution,
                &white.truth(),
                T::DIGITS,
                &format!("{}, {layout}", white.name),
            );
        });
    }
}

#[test]
fn bad_weights_are_named() {
    let a = line();
    let solve = |weights: &[f64]| LeastSquares::new(&a).weights(weights).solve(&[1.0; 3]);
    assert_error!(solve(&[1.0, 1.0, -1e-300]), Invalid { argument: "weights", index: Some(2) });
    assert_error!(solve(&[1.0; 2]), Shape { argument: "weights" });
    for bad in NOT_FINITE {
        assert_names!(solve(&[1.0, 1.0, bad]), "weights", "2");
    }
}

#[test]
fn a_bad_covariance_is_named() {
    let a = line();
    let solve = |sigma: &Matrix<f64>| LeastSquares::new(&a).covariance(sigma).solve(&[1.0; 3]);
    let with_corner =
        |upper, lower| Matrix::from([[1.0, 0.0, upper], [0.0, 1.0, 0.0], [lower, 0.0, 1.0]]);
    assert_error!(
        solve(&with_corner(2.0, 2.0)),
        NotPositiveDefinite { argument: "covariance", pivot: 2 }
    );
    assert_error!(solve(&with_corner(0.5, 0.0)), NotSymmetric { argument: "covariance" });
    assert_error!(
        solve(&with_corner(0.0, f64::NAN)),
        NotFinite { argument: "covariance", row: 2, col: 0 }
    );
    assert_error!(solve(&Matrix::identity(2)), Shape { argument: "covariance" });
}

#[test]
fn the_ratio_of_two_weights_need_not_fit_in_the_type() {
    let a = Matrix::identity(2);
    assert_eq!(
        LeastSquares::new(&a).weights(&[1e170, 1e-170]).solve(&[1.0, 2.0]).unwrap().x,
        [1.0, 2.0]
    );
}
