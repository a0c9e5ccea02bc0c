//! Forced methods, with refinement and without.

use leastsq::{Error, LeastSquares, Method, Solution, least_squares};

use crate::common::digits::error;
use crate::common::{
    Field, METHODS, Problem, Random, assert_digits, assert_error, assert_honest, assert_names,
    assert_projected, assert_solved, assert_useful, for_each_layout, for_each_scalar,
};

for_each_scalar!(
    elimination_solves_square_problems,
    every_method_refines_to_the_last_digit,
    pivoted_qr_takes_any_shape_and_rank
);

const NEED_FULL_RANK: [Method; 3] = [Method::GaussJordan, Method::Cholesky, Method::Qr];

fn solve<T: Field>(
    problem: &Problem<T>,
    method: Method,
    refine: bool,
) -> Result<Solution<T>, Error> {
    LeastSquares::new(&problem.a).method(method).refine(refine).solve(&problem.b)
}

fn every_method_refines_to_the_last_digit<T: Field>() {
    let mut random = Random::new(1);
    for shape in [(4, 4), (30, 7), (1300, 9)] {
        let problem = random.problem::<T>(shape, 1e3, 1.0);
        let (problem, digits) = (random.in_units(problem, 20), T::DIGITS);
        let oracle = problem.oracle();
        let (truth, parts) = (oracle.solve(), oracle.project());
        for method in METHODS {
            for_each_layout(&problem.a, |a, layout| {
                let what = format!("{}, {method}, {layout}", problem.name);
                let forced = LeastSquares::new(a).method(method);
                let solution = forced.solve(&problem.b).expect(&what);
                assert_solved(&solution, &truth, digits, &what);
                assert!(method == Method::Auto || solution.method == method, "{what}");
                assert_projected(&forced.project(&problem.b).expect(&what), &parts, &what);
            });
        }
    }
}

#[test]
fn the_normal_equations_come_first_and_hand_over_by_themselves() {
    let chosen = |condition| {
        let problem = Random::new(2).problem::<f64>((100, 6), condition, 1.0);
        least_squares(&problem.a, &problem.b).unwrap().method
    };
    assert_eq!(chosen(1e4), Method::Cholesky);
    assert!(![Method::Auto, Method::Cholesky, Method::GaussJordan].contains(&chosen(1e11)));
}

#[test]
fn qr_goes_where_the_normal_equations_cannot() {
    let problem = Random::new(3).problem::<f64>((100, 6), 1e10, 1e-3);
    for method in [Method::Qr, Method::PivotedQr] {
        assert_solved(
            &solve(&problem, method, true).unwrap(),
            &problem.truth(),
            14.0,
            &problem.name,
        );
    }
}

fn elimination_solves_square_problems<T: Field>() {
    let mut random = Random::new(9);
    for n in [1, 2, 15, 17, 33] {
        let problem = random.problem::<T>((n, n), if T::SINGLE { 1e3 } else { 1e7 }, 0.0);
        let problem = random.in_units(problem, 20);
        let solution = solve(&problem, Method::Lu, true).expect(&problem.name);
        assert_solved(&solution, &problem.truth(), T::DIGITS, &problem.name);
    }
}

/// Whole numbers make b = Ax exact, so x is known without an oracle.
#[test]
fn large_problems_start_in_single_precision_and_end_on_the_last_digit() {
    let mut random = Random::new(10);
    for (m, n, method) in
        [(130, 130, Method::Lu), (401, 401, Method::Lu), (333, 290, Method::Cholesky)]
    {
        let a = random.integers::<f64>(m, n);
        let x: Vec<f64> = (0..n).map(|j| (j % 7 + 1) as f64).collect();
        let b: Vec<f64> =
            a.rows().map(|row| row.iter().zip(&x).map(|(a, x)| a * x).sum()).collect();
        for_each_layout(&a, |a, layout| {
            let once = least_squares(a, &b).unwrap();
            let later = LeastSquares::new(a).factor().unwrap().solve(&b).unwrap();
            assert_eq!((once.method, once.rank), (method, n), "{m}×{n}, {layout}");
            assert_eq!((&once.x, &later.x), (&x, &x), "{m}×{n}, {layout}");
        });
    }
}

/// Elimination with row pivoting doubles the last column of Wilkinson's matrix at every step.
#[test]
fn growth_in_elimination_costs_no_digits() {
    for n in [20, 40, 70] {
        let wilkinson = leastsq::Matrix::from_fn(n, n, |i, j| match j {
            _ if j == i || j == n - 1 => 1.0,
            _ if j < i => -1.0,
            _ => 0.0,
        });
        for a in [wilkinson.transpose(), wilkinson] {
            let problem = Problem::new(a, Random::new(11).vector::<f64>(n));
            let solution = least_squares(&problem.a, &problem.b).unwrap();
            assert_solved(&solution, &problem.truth(), 15.0, &format!("n = {n}"));
        }
    }
}

#[test]
fn elimination_refuses_what_is_not_square_and_regular() {
    let mut random = Random::new(12);
    for problem in [
        random.problem((9, 4), 10.0, 1.0),
        random.problem((4, 9), 10.0, 0.0),
        random.deficient((6, 6), 4),
    ] {
        assert_hands_on(&problem, Method::Lu);
    }
}

fn pivoted_qr_takes_any_shape_and_rank<T: Field>() {
    let mut random = Random::new(4);
    for (shape, rank) in [((20, 6), 4), ((5, 9), 5), ((5, 9), 2), ((3, 3), 0), ((0, 2), 0)] {
        let problem = random.deficient::<T>(shape, rank);
        let solution = solve(&problem, Method::PivotedQr, true).expect(&problem.name);
        assert_solved(&solution, &problem.truth(), T::DIGITS, &problem.name);
    }
}

/// The method refuses the problem, and the one that it names solves it.
#[track_caller]
fn assert_hands_on(problem: &Problem<f64>, forced: Method) {
    let Err(Error::NotConverged { method, instead, .. }) = solve(problem, forced, true) else {
        panic!("{}: {forced} did not refuse", problem.name);
    };
    assert_eq!(method, forced);
    assert_names!(solve(problem, forced, true), &forced.to_string(), &instead.to_string());
    let solution = solve(problem, instead, true).expect(&problem.name);
    assert_solved(&solution, &problem.truth(), 14.0, &problem.name);
}

#[test]
fn a_method_that_cannot_converge_names_one_that_can() {
    let mut random = Random::new(5);
    for method in [Method::GaussJordan, Method::Cholesky] {
        assert_hands_on(&random.problem((60, 8), 1e11, 1.0), method);
    }
    for method in NEED_FULL_RANK {
        assert_hands_on(&random.deficient((20, 6), 4), method);
    }
}

#[test]
fn skipping_refinement_does_not_skip_the_need_for_full_rank() {
    let problem = Random::new(6).problem::<f64>((9, 3), 1.0, 1.0).scale_columns(|j| j as f64);
    for method in NEED_FULL_RANK {
        assert_error!(solve(&problem, method, false), NotConverged);
    }
}

#[test]
fn without_refinement_each_method_has_its_textbook_error() {
    let problem = Random::new(7).problem::<f64>((80, 8), 1e5, 0.0);
    let truth = problem.truth();
    // κ²ε for the normal equations and κε for QR, with a digit to spare.
    for (method, digits) in [(Method::GaussJordan, 4.6), (Method::Cholesky, 4.6), (Method::Qr, 9.6)]
    {
        let solution = solve(&problem, method, false).unwrap();
        assert_digits(&solution.x, &truth, digits, &method.to_string());
        assert_useful(&solution, digits, &problem.name);
        assert!(error(&solution.x, &truth) > 1e-14, "{method} was refined after all");
    }
}

#[test]
fn every_method_is_honest_or_refuses_at_every_condition() {
    let mut random = Random::new(8);
    for exponent in 0..=17 {
        for residual in [0.0, 1.0, 1e3] {
            let problem = random.problem::<f64>((30, 6), 10f64.powi(exponent), residual);
            let truth = problem.truth();
            for (method, refine) in METHODS.into_iter().flat_map(|m| [(m, true), (m, false)]) {
                let what = format!("{}, refine({refine})", problem.name);
                match solve(&problem, method, refine) {
                    Ok(solution) if solution.rank == 6 => assert_honest(&solution, &truth, &what),
                    Ok(_) => assert!(exponent > 12, "{what}: {method} lost rank"),
                    Err(Error::NotConverged { .. }) if method != Method::Auto && exponent > 5 => {}
                    Err(error) => panic!("{what}: {error}"),
                }
            }
        }
    }
}
