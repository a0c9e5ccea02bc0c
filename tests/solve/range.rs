//! The whole range of each type.

use leastsq::{LeastSquares, Matrix, least_squares, project};

use crate::common::{Field, METHODS, Random, assert_error, assert_solved, for_each_scalar};

for_each_scalar!(
    a_and_b_at_either_end,
    columns_from_one_end_to_the_other,
    deficient_and_wide_problems_at_either_end,
    an_x_too_large_for_the_type_is_an_error,
);

fn huge<T: Field>() -> f64 {
    if T::SINGLE { 1e30 } else { 1e300 }
}

fn conditions<T: Field>() -> [f64; 2] {
    [10.0, if T::SINGLE { 1e3 } else { 1e9 }]
}

fn a_and_b_at_either_end<T: Field>() {
    let mut random = Random::new(1);
    for condition in conditions::<T>() {
        // Powers of `huge`. Those near ½ put the squares at the edge of the range.
        let powers = [1.0, 0.53, 0.51, 0.49].map(|p| (p, p));
        for (of_a, of_b) in powers.into_iter().chain([(0.9, 0.0), (0.0, 0.9), (0.45, -0.45)]) {
            for end in [huge::<T>(), 1.0 / huge::<T>()] {
                let (a, b) = (end.powf(of_a), end.powf(of_b));
                let problem = random.problem::<T>((20, 4), condition, 1e-3);
                let problem = problem.scale_columns(|_| a).scale_b(b);
                let problem = problem.noting(format!("A × {a:.0e}, b × {b:.0e}"));
                problem.assert_solves(if T::SINGLE || T::COMPLEX { T::DIGITS } else { 15.0 });
                problem.assert_projects();
            }
        }
    }
}

fn columns_from_one_end_to_the_other<T: Field>() {
    let units = [1.0, -1.0, 0.0, 0.52, -0.52].map(|power| huge::<T>().powf(power));
    let mut random = Random::new(2);
    for condition in conditions::<T>() {
        let problem = random.problem::<T>((40, 5), condition, 1e-3).scale_columns(|j| units[j]);
        problem.assert_solves(T::DIGITS);
    }

    let problem = random.problem::<T>((40, 5), 10.0, 1.0).scale_columns(|j| units[j]);
    let truth = problem.truth();
    for method in METHODS {
        let solution = LeastSquares::new(&problem.a).method(method).solve(&problem.b).unwrap();
        assert_solved(&solution, &truth, T::DIGITS, &problem.name);
    }
}

fn deficient_and_wide_problems_at_either_end<T: Field>() {
    let end = (0.9 * huge::<T>().log2()) as i32;
    let mut random = Random::new(3);
    for (shape, rank) in [((12, 5), 3), ((3, 7), 3)] {
        for scale in [2f64.powi(end), 2f64.powi(-end)] {
            let problem = random.deficient::<T>(shape, rank).noting(format!("× {scale:.0e}"));
            problem.clone().scale_columns(|_| scale).assert_solves(T::DIGITS);
            problem.scale_b(scale).assert_solves(T::DIGITS);
        }
    }
}

#[test]
fn one_column_from_one_end_to_the_other() {
    let problem = Random::new(4).problem::<f64>((30, 3), 10.0, 1.0);
    problem.scale_rows(|i| [1e300, 1.0, 1e-300][i % 3]).assert_solves(15.0);
}

#[test]
fn the_largest_and_smallest_numbers() {
    for entry in [f64::MAX, f64::MIN_POSITIVE, 4.0 * f64::from_bits(1)] {
        let a = Matrix::from([[entry], [entry], [-entry]]);
        let x = least_squares(&a, &[entry / 2.0, entry / 2.0, -entry / 2.0]).unwrap().x;
        assert_eq!(x, [0.5], "{entry:e}");
    }
}

fn an_x_too_large_for_the_type_is_an_error<T: Field>() {
    let a = Matrix::from_diagonal(&[T::one(), T::of(1.0 / huge::<T>())]);
    let b = [T::one(), T::of(huge::<T>())];
    assert_error!(project(&a, &b), OutOfRange { index: 1 });
    for method in METHODS {
        assert_error!(LeastSquares::new(&a).method(method).solve(&b), OutOfRange { index: 1 });
    }
}

#[test]
fn an_x_that_underflows_is_not_passed_off_as_accurate() {
    // x = 1e-600 can only be stored as zero, which has no correct digit.
    match least_squares(&Matrix::from([[1e300], [1e300]]), &[1e-300, 1e-300]) {
        Ok(solution) => assert!(solution.error_bound >= 1.0, "{solution:?}"),
        refusal => assert_error!(refusal, OutOfRange { index: 0 }),
    }
}
