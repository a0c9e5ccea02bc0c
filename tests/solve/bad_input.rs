//! Bad input is an error that names the argument and the place.

use leastsq::{Error, LeastSquares, Matrix, least_squares, project};

use crate::common::{
    C64, Field, METHODS, NOT_FINITE, Problem, Random, assert_error, assert_names, for_each_layout,
    for_each_scalar, line,
};

for_each_scalar!(nan_and_infinity_are_found_anywhere);

#[test]
fn b_must_have_one_entry_for_each_row() {
    for len in [0, 2, 4] {
        let b = vec![1.0; len];
        let error = Some(Error::Shape { argument: "b", expected: (3, 1), found: (len, 1) });
        assert_eq!(least_squares(&line(), &b).err(), error);
        assert_eq!(project(&line(), &b).err(), error);
    }
    assert_error!(least_squares(&Matrix::zeros(0, 2), &[1.0]), Shape { argument: "b" });
}

fn nan_and_infinity_are_found_anywhere<T: Field>() {
    let mut random = Random::new(1);
    for (m, n) in [(3, 2), (1, 1), (2, 19), (37, 9), (5000, 3)] {
        let (a, b) = (random.matrix::<T>(m, n), random.vector::<T>(m));
        for ((i, j), bad) in [(0, 0), (m / 2, n / 2), (m - 1, n - 1)].into_iter().zip(NOT_FINITE) {
            let (mut bad_a, mut bad_b) = (a.clone(), b.clone());
            (bad_a[(i, j)], bad_b[i]) = (T::of(bad), T::of(bad));
            let in_a = Some(Error::NotFinite { argument: "a", row: i, col: j });
            for_each_layout(&bad_a, |a, layout| assert_eq!(project(a, &b).err(), in_a, "{layout}"));
            for method in METHODS {
                let solve = |a, b| LeastSquares::new(a).method(method).solve(b);
                assert_eq!(solve(&bad_a, &b).err(), in_a, "{method}");
                assert_error!(solve(&a, &bad_b), NotFinite { argument: "b", row } if row == i);
            }
        }
    }
}

#[test]
fn nan_is_found_where_it_would_not_reach_the_answer() {
    let b = [1.0, f64::NAN, 2.0];
    for n in [0, 2] {
        assert_error!(least_squares(&Matrix::zeros(3, n), &b), NotFinite { argument: "b", row: 1 });
    }
    let a = Matrix::from([[1.0], [f64::INFINITY]]);
    assert_error!(least_squares(&a, &[0.0; 2]), NotFinite { argument: "a", row: 1 });
}

#[test]
fn nan_is_found_in_an_imaginary_part() {
    let a = Matrix::from([[C64::ONE], [C64::new(1.0, f64::NAN)]]);
    assert_error!(least_squares(&a, &[C64::ONE; 2]), NotFinite { argument: "a", row: 1, col: 0 });
}

#[test]
fn messages_say_where() {
    let Problem { mut a, b, .. } = Random::new(2).problem::<f64>((50, 20), 1.0, 1.0);
    assert_names!(least_squares(&a, &b[..47]), "50", "47");
    a[(41, 17)] = f64::NAN;
    assert_names!(least_squares(&a, &b), "41", "17");
}

#[test]
fn a_rank_tolerance_must_be_a_number_and_not_negative() {
    for tolerance in [-1e-9, f64::NAN] {
        let a = line();
        assert_names!(
            LeastSquares::new(&a).rank_tolerance(tolerance).solve(&[1.0; 3]),
            "rank_tolerance"
        );
    }
}

#[test]
fn no_method_changes_its_input() {
    let given = Random::new(3).problem::<f64>((40, 5), 1e3, 1.0).scale_columns(|_| 1e200);
    let Problem { a, b, .. } = given.clone();
    for method in METHODS {
        LeastSquares::new(&a).method(method).project(&b).unwrap();
        assert!(a == given.a && b == given.b, "{method}");
    }
}

#[test]
fn errors_cross_threads_in_a_box() {
    let error = least_squares(&line(), &[1.0]).unwrap_err();
    let boxed: Box<dyn std::error::Error + Send + Sync> = error.into();
    assert!(boxed.is::<leastsq::Error>());
}
