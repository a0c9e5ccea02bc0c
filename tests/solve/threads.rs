//! The same bits on every run and for every number of threads.

use leastsq::{LeastSquares, MatrixView, Method, least_squares, project};
use rayon::prelude::*;

use crate::common::layout::by_columns;
use crate::common::{
    Field, Problem, Random, assert_same_on_any_threads, for_each_scalar, on_threads,
};

for_each_scalar!(solutions_do_not_depend_on_the_threads);

#[test]
fn a_long_line_is_exact_on_any_threads() {
    let row = |k: usize| ([1.0, k as f64], 3.0 + 2.0 * k as f64 + [1.0, -1.0, -1.0, 1.0][k % 4]);
    let Problem { a, b, .. } = Problem::from_rows((0..100_000).map(row));
    for threads in 1..=4 {
        assert_eq!(on_threads(threads, || least_squares(&a, &b)).unwrap().x, [3.0, 2.0]);
    }
}

fn solutions_do_not_depend_on_the_threads<T: Field>() {
    let mut random = Random::new(1);
    let problems = [
        random.problem::<T>((997, 12), 1e3, 1.0).repeated(40),
        random.problem::<T>((997, 7), if T::SINGLE { 1e4 } else { 1e10 }, 1.0).repeated(40),
        random.deficient::<T>((997, 7), 5).repeated(40),
        Problem::new(random.matrix(600, 150), random.vector(600)),
        Problem::new(random.matrix(10, 20_000), random.vector(10)),
    ];
    for Problem { a, b, name } in &problems {
        let columns = by_columns(a);
        let by_columns = MatrixView::col_major(&columns, a.nrows(), a.ncols()).unwrap();
        for a in [a.view(), by_columns] {
            // Refinement would round away most traces of the order of summation.
            let rough = || LeastSquares::new(a).refine(false).solve(b).unwrap();
            assert_same_on_any_threads(name, || (least_squares(a, b).unwrap(), rough()));
        }
    }
}

#[test]
fn projections_and_forced_methods_do_not_depend_on_the_threads() {
    let Problem { a, b, .. } = Random::new(2).problem::<f64>((997, 10), 1e4, 1.0).repeated(40);
    assert_same_on_any_threads("project", || project(&a, &b).unwrap());
    for method in [Method::GaussJordan, Method::DoubledCholesky, Method::Qr, Method::PivotedQr] {
        let rough = || LeastSquares::new(&a).method(method).refine(false).solve(&b).unwrap();
        assert_same_on_any_threads(&method.to_string(), rough);
    }
}

#[test]
fn products_and_factorizations_do_not_depend_on_the_threads() {
    let a = Random::new(3).matrix::<f64>(300, 300);
    assert_same_on_any_threads("product", || (&a * &a).into_vec());
    assert_same_on_any_threads("inverse", || a.inverse().unwrap().into_vec());
    assert_same_on_any_threads("QR", || a.qr().unwrap().r().into_vec());
    let gram = a.t() * &a;
    assert_same_on_any_threads("Cholesky", || gram.cholesky().unwrap().l().into_vec());
}

#[test]
fn solving_inside_the_callers_parallel_loop_changes_nothing() {
    let mut random = Random::new(4);
    let problems = [(); 8].map(|()| random.problem::<f64>((500, 8), 1e4, 1.0).repeated(100));
    let solve = |problem: &Problem<f64>| {
        let solution = least_squares(&problem.a, &problem.b).unwrap();
        (solution.x, solution.error_bound)
    };
    let nested: Vec<_> = on_threads(3, || problems.par_iter().map(solve).collect());
    assert_eq!(nested, problems.each_ref().map(solve));
}
