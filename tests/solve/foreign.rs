//! Other crates' floats, which need no trait of ours.

use autodiff::F1;
use leastsq::{LeastSquares, Matrix, Method, least_squares};
use twofloat::TwoFloat;

use crate::common::digits::{distance, error_of_misses, norm};
use crate::common::{C64, METHODS, Problem, Random, tolerance};

/// `twofloat` divides no better than `f64`, so these are the digits of a stable solve in `f64`.
#[track_caller]
fn assert_twofloat(problem: &Problem<f64>, method: Method, digits: f64) {
    let (m, n) = problem.a.shape();
    let a = Matrix::from_fn(m, n, |i, j| TwoFloat::from(problem.a[(i, j)]));
    let b: Vec<TwoFloat> = problem.b.iter().map(|&b| b.into()).collect();
    let (truth, what) = (problem.truth(), format!("{}, {method}", problem.name));
    let solution = LeastSquares::new(&a).method(method).solve(&b).expect(&what);

    let miss = |j: usize| (solution.x[j].hi() - truth.x[j]) + (solution.x[j].lo() - truth.tail[j]);
    let error = error_of_misses((0..n).map(miss), &truth, f64::EPSILON);
    let bound = solution.error_bound.hi();
    assert_eq!(solution.rank, truth.rank, "{what}");
    assert!(error <= tolerance(digits), "{what}: error {error:e}");
    assert!(
        (error..=tolerance(digits - 2.0)).contains(&bound),
        "{what}: {error:e}, bound {bound:e}"
    );
}

#[test]
fn twofloat_solves_any_shape_and_rank() {
    let mut random = Random::new(1);
    assert_twofloat(&random.problem((30, 6), 1e8, 0.0), Method::Auto, 6.0);
    assert_twofloat(&random.problem((4, 9), 10.0, 0.0), Method::Auto, 13.0);
    assert_twofloat(&random.deficient((15, 6), 4), Method::Auto, 13.0);
}

#[test]
fn twofloat_takes_every_method() {
    let problem = Random::new(2).problem((20, 4), 10.0, 1.0);
    METHODS.into_iter().for_each(|method| assert_twofloat(&problem, method, 13.0));
}

/// The values and the derivatives.
fn split(x: &[F1]) -> (Vec<f64>, Vec<f64>) {
    x.iter().map(|x| (x.value(), x.deriv())).unzip()
}

#[test]
fn a_derivative_passes_through_a_zero_entry() {
    let (zero, one, epsilon) = (F1::cst(0.0), F1::cst(1.0), F1::var(0.0));
    let a = Matrix::from([[one, zero], [epsilon, one], [zero, zero]]);
    for method in METHODS {
        let solution = LeastSquares::new(&a).method(method).solve(&[2.0, 3.0, 4.0].map(F1::cst));
        let (x, dx) = split(&solution.unwrap().x);
        assert!(distance(&x, &[2.0, 3.0]) < 1e-14, "{method}: x = {x:?}");
        assert!(distance(&dx, &[0.0, -2.0]) < 1e-14, "{method}: dx = {dx:?}");
    }
}

#[test]
fn dual_numbers_differentiate_through_a_fit() {
    // Whole numbers can take so small a step exactly, and the oracle's tail resolves its effect.
    let step = 2f64.powi(-42);
    let mut random = Random::new(3);
    for (m, n) in [(12, 4), (5, 5), (3, 6)] {
        let (mut a, b) = (random.integers::<f64>(m, n), random.integers::<f64>(m, 1).into_vec());
        (0..m).step_by(2).for_each(|i| a[(i, i % n)] = 0.0);
        let (da, db) = (random.integers::<f64>(m, n), random.integers::<f64>(m, 1).into_vec());
        let moved = |t: f64| {
            let b: Vec<f64> = b.iter().zip(&db).map(|(b, db)| b + t * db).collect();
            Problem::new(&a + &da * t, b).truth()
        };
        let (ahead, behind) = (moved(step), moved(-step));
        let change = |j: usize| (ahead.x[j] - behind.x[j]) + (ahead.tail[j] - behind.tail[j]);
        let slope: Vec<C64> = (0..n).map(|j| change(j) / (2.0 * step)).collect();

        let dual_a = Matrix::from_fn(m, n, |i, j| F1::new(a[(i, j)], da[(i, j)]));
        let dual_b: Vec<F1> = b.iter().zip(&db).map(|(&b, &db)| F1::new(b, db)).collect();
        let (x, dx) = split(&least_squares(&dual_a, &dual_b).unwrap().x);
        assert!(distance(&x, &moved(0.0).x) < 1e-13 * norm(&x), "{m}×{n}: x = {x:?}");
        assert!(distance(&dx, &slope) < 1e-12 * norm(&slope), "{m}×{n}: dx = {dx:?}");
    }
}

/// Its infinities do not compare as those of `f64` do.
#[test]
fn twofloat_takes_bounds_and_polynomials() {
    let values = |x: &[TwoFloat]| x.iter().map(|x| x.hi()).collect::<Vec<_>>();
    let (t, y) = ([0.0, 1.0, 2.0].map(TwoFloat::from), [4.0, 2.0, 0.0].map(TwoFloat::from));
    let line = leastsq::polyfit(&t, &y, 1).unwrap();
    assert!(distance(&values(line.coefficients()), &[4.0, -2.0]) < 1e-14);
    let a = t.map(|t| [TwoFloat::from(1.0), t]);
    let level = LeastSquares::new(&a).non_negative().solve(&y).unwrap();
    assert!(distance(&values(&level.x), &[2.0, 0.0]) < 1e-14);
}

#[test]
fn a_derivative_passes_through_a_zero_column_and_past_a_zero_weight() {
    // The shortest x with x₀ + εx₁ = 2 is (2, 2ε).
    let wide = least_squares(&[[F1::cst(1.0), F1::var(0.0)]], &[F1::cst(2.0)]).unwrap();
    assert!(distance(&split(&wide.x).1, &[0.0, 2.0]) < 1e-14);

    let (a, weights) = ([[F1::cst(1.0)]; 3], [1.0, 1.0, 0.0].map(F1::cst));
    let mean =
        LeastSquares::new(&a).weights(&weights).solve(&[F1::var(1.0), F1::cst(3.0), F1::var(9.0)]);
    let (x, dx) = split(&mean.unwrap().x);
    assert!(distance(&[x[0], dx[0]], &[2.0, 0.5]) < 1e-14);
}
