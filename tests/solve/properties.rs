//! Identities that hold for every matrix. A failure shrinks to a small example.

use std::ops::RangeInclusive;

use leastsq::{Matrix, least_squares, project};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::common::digits::{distance, norm};
use crate::common::random::product;
use crate::common::{Problem, assert_accurate};

const SIZES: RangeInclusive<usize> = 0..=7;

/// Small whole numbers, which make zero rows and dependent columns common.
fn matrix(m: usize, n: usize) -> impl Strategy<Value = Matrix<f64>> {
    let entry = prop_oneof![-1..=1, -20..=20].prop_map(f64::from);
    vec(entry, m * n).prop_map(move |entries| Matrix::from_vec(m, n, entries).unwrap())
}

fn any_matrix() -> impl Strategy<Value = Matrix<f64>> {
    (SIZES, SIZES).prop_flat_map(|(m, n)| matrix(m, n))
}

fn problem() -> impl Strategy<Value = Problem<f64>> {
    let parts = (SIZES, SIZES).prop_flat_map(|(m, n)| (matrix(m, n), vec(-100.0..100.0, m)));
    parts.prop_map(|(a, b)| Problem::new(a, b))
}

fn near(found: &Matrix<f64>, expected: &Matrix<f64>, scale: f64) -> bool {
    distance(found.as_slice(), expected.as_slice()) <= 32.0 * f64::EPSILON * scale
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn solutions_and_projections_match_the_oracle(problem in problem()) {
        problem.assert_solves(14.0);
        problem.assert_projects();
    }

    #[test]
    fn the_two_parts_add_up_to_b(Problem { a, b, .. } in problem()) {
        let p = project(&a, &b)?;
        let sum: Vec<f64> = p.parallel.iter().zip(&p.perpendicular).map(|(u, v)| u + v).collect();
        prop_assert!(distance(&sum, &b) <= 2.0 * f64::EPSILON * norm(&b));
    }

    #[test]
    fn the_perpendicular_part_is_at_right_angles_to_a(Problem { a, b, .. } in problem()) {
        let perpendicular = Matrix::from_vec(1, b.len(), project(&a, &b)?.perpendicular)?;
        let length = norm(perpendicular.as_slice()).max(1e-11 * norm(&b));
        let zero = Matrix::zeros(1, a.ncols());
        prop_assert!(near(&product(&perpendicular, &a), &zero, norm(a.as_slice()) * length));
    }

    #[test]
    fn projecting_twice_changes_nothing(Problem { a, b, .. } in problem()) {
        let once = project(&a, &b)?.parallel;
        let twice = project(&a, &once)?.parallel;
        prop_assert!(distance(&twice, &once) <= 4.0 * f64::EPSILON * norm(&b));
    }

    #[test]
    fn the_order_of_the_rows_does_not_matter(problem in problem()) {
        let (m, n) = problem.a.shape();
        let a = Matrix::from_fn(m, n, |i, j| problem.a[(m - 1 - i, j)]);
        let b: Vec<f64> = problem.b.iter().rev().copied().collect();
        assert_accurate(&least_squares(&a, &b)?, &problem.truth(), 14.0, "upside down");
    }

    #[test]
    fn transposing_reverses_a_product(
        (a, b) in (SIZES, SIZES, SIZES).prop_flat_map(|(m, k, n)| (matrix(m, k), matrix(k, n)))
    ) {
        prop_assert_eq!(&a * &b, product(&a, &b));
        prop_assert_eq!((&a * &b).transpose(), b.t() * a.t());
    }

    #[test]
    fn l_times_its_transpose_is_a(root in any_matrix()) {
        let a = product(&root.transpose(), &root) + Matrix::identity(root.ncols());
        let l = a.cholesky()?.l();
        prop_assert!(near(&product(&l, &l.transpose()), &a, norm(a.as_slice())));
    }

    #[test]
    fn a_times_its_inverse_is_the_identity(a in SIZES.prop_flat_map(|n| matrix(n, n))) {
        let n = a.nrows();
        prop_assume!(Problem::new(a.clone(), vec![0.0; n]).truth().rank == n);
        let inverse = a.inverse()?;
        let scale = norm(a.as_slice()) * norm(inverse.as_slice());
        prop_assert!(near(&product(&a, &inverse), &Matrix::identity(n), scale));
    }

    #[test]
    fn q_times_r_is_a(a in any_matrix()) {
        let qr = a.qr()?;
        prop_assert!(near(&product(&qr.q(), &qr.r()), &a, norm(a.as_slice())));
    }
}
