//! Cholesky, Gauss-Jordan, QR and the pseudo-inverse, judged by the identities that define them.

use leastsq::Matrix;

use crate::common::digits::{distance, norm};
use crate::common::random::product;
use crate::common::{
    C64, Field, NOT_FINITE, Oracle, Random, assert_digits, assert_error, for_each_layout,
    for_each_scalar, line,
};

for_each_scalar!(
    cholesky_gives_l_lh,
    the_inverse_undoes_the_matrix,
    qr_gives_orthonormal_q_and_triangular_r,
    factors_solve_again_and_again,
    factors_read_every_layout,
    the_pseudo_inverse_holds_the_minimum_norm_solutions,
);

/// Either side of every likely block size.
const SIZES: [usize; 19] = [0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 130];

/// ‖found − expected‖ ≤ 4nε·`scale`, the form that these algorithms' backward errors take.
#[track_caller]
fn assert_near<T: Field>(found: &Matrix<T>, expected: &Matrix<T>, scale: f64, what: &str) {
    assert_eq!(found.shape(), expected.shape(), "{what}");
    let (m, n) = found.shape();
    let miss = distance(found.as_slice(), expected.as_slice());
    let allowed = 4.0 * m.max(n) as f64 * T::EPSILON * scale;
    assert!(miss <= allowed, "{what}, {m}×{n}: off by {miss:e}, above {allowed:e}");
}

fn size<T: Field>(a: &Matrix<T>) -> f64 {
    norm(a.as_slice())
}

fn is_upper_triangular<T: Field>(a: &Matrix<T>) -> bool {
    (0..a.nrows()).all(|i| (0..i.min(a.ncols())).all(|j| a[(i, j)].is_zero()))
}

fn positive_definite<T: Field>(random: &mut Random, n: usize) -> Matrix<T> {
    let root = random.integers::<T>(2 * n + 3, n);
    product(&root.adjoint(), &root)
}

fn cholesky_gives_l_lh<T: Field>() {
    let mut random = Random::new(1);
    for n in SIZES {
        let a = positive_definite::<T>(&mut random, n);
        let l = a.cholesky().unwrap().l();
        assert!(is_upper_triangular(&l.transpose()), "n = {n}");
        assert!((0..n).map(|k| l[(k, k)].wide()).all(|d| d.re > 0.0 && d.im == 0.0), "n = {n}");
        assert_near(&product(&l, &l.adjoint()), &a, size(&a), "LLᴴ");
    }
}

fn the_inverse_undoes_the_matrix<T: Field>() {
    let mut random = Random::new(2);
    for n in SIZES {
        let mut a = random.matrix::<T>(n, n);
        if n > 1 {
            // Elimination that does not pivot stops at once.
            (0..n).for_each(|k| a[(k, k)] = T::zero());
        }
        let inverse = a.inverse().unwrap();
        let scale = size(&a) * size(&inverse);
        assert_near(&product(&a, &inverse), &Matrix::identity(n), scale, "AA⁻¹");
        assert_near(&product(&inverse, &a), &Matrix::identity(n), scale, "A⁻¹A");
    }
}

#[track_caller]
fn assert_qr<T: Field>(a: &Matrix<T>) {
    let qr = a.qr().unwrap();
    let (q, r, k) = (qr.q(), qr.r(), a.nrows().min(a.ncols()));
    assert!(is_upper_triangular(&r), "{:?}", a.shape());
    assert_near(&product(&q.adjoint(), &q), &Matrix::identity(k), size(&q), "QᴴQ");
    assert_near(&product(&q, &r), a, size(a), "QR");
}

fn qr_gives_orthonormal_q_and_triangular_r<T: Field>() {
    let mut random = Random::new(3);
    for n in SIZES {
        for m in [n / 2, n, n + 1, 2 * n + 5] {
            assert_qr(&random.matrix::<T>(m, n));
        }
    }
    assert_qr(&random.deficient::<T>((20, 12), 5).a);
    assert_qr(&Matrix::<T>::zeros(4, 3));
    assert_qr(&Matrix::<T>::identity(5));
}

fn factors_solve_again_and_again<T: Field>() {
    let mut random = Random::new(4);
    for n in [1, 5, 33, 70] {
        let (square, tall) =
            (positive_definite::<T>(&mut random, n), random.integers(2 * n + 3, n));
        let (cholesky, qr) = (square.cholesky().unwrap(), tall.qr().unwrap());
        for count in [1, 9] {
            let x = random.integers::<T>(n, count);
            let (b, c) = (product(&square, &x), product(&tall, &x));
            // The forward error has a factor κ, which is below 30 for these matrices.
            let scale = 30.0 * size(&x);
            assert_near(&cholesky.solve_many(&b).unwrap(), &x, scale, "Cholesky");
            assert_near(&qr.solve_many(&c).unwrap(), &x, scale, "QR");
            if count == 1 {
                let column = |x| Matrix::from_vec(n, 1, x).unwrap();
                assert_near(&column(cholesky.solve(b.as_slice()).unwrap()), &x, scale, "Cholesky");
                assert_near(&column(qr.solve(c.as_slice()).unwrap()), &x, scale, "QR");
            }
        }
    }
}

fn factors_read_every_layout<T: Field>() {
    let a = positive_definite::<T>(&mut Random::new(5), 19);
    for_each_layout(&a, |view, layout| {
        let (l, inverse) = (view.cholesky().unwrap().l(), view.inverse().unwrap());
        let qr = view.qr().unwrap();
        assert_near(&product(&l, &l.adjoint()), &a, size(&a), layout);
        assert_near(&product(&qr.q(), &qr.r()), &a, size(&a), layout);
        assert_near(
            &product(&a, &inverse),
            &Matrix::identity(19),
            size(&a) * size(&inverse),
            layout,
        );
    });
}

fn the_pseudo_inverse_holds_the_minimum_norm_solutions<T: Field>() {
    let mut random = Random::new(6);
    let shapes =
        [(7, 4, 4), (4, 7, 4), (5, 5, 5), (7, 4, 2), (4, 7, 3), (3, 2, 0), (0, 3, 0), (3, 0, 0)];
    for (m, n, rank) in shapes {
        let problem = random.deficient::<T>((m, n), rank);
        let inverse = problem.a.pseudo_inverse().unwrap();
        assert_eq!(inverse.shape(), (n, m));
        for (i, unit) in Matrix::<T>::identity(m).rows().enumerate() {
            let truth = Oracle::new(&problem.a, unit.to_matrix().as_slice()).solve();
            assert_digits(inverse.col(i).to_matrix().as_slice(), &truth, T::DIGITS, &problem.name);
        }
    }
}

#[test]
fn qr_minimises_the_residual() {
    let x = line().qr().unwrap().solve(&[1.0, 2.0, 4.0]).unwrap();
    assert!(distance(&x, &[5.0 / 6.0, 1.5]) < 1e-14, "{x:?}");
}

#[test]
fn qr_takes_entries_whose_squares_are_out_of_range() {
    for exponent in [-900, 900] {
        assert_qr(&(&Random::new(7).matrix::<f64>(9, 4) * 2f64.powi(exponent)));
    }
}

#[test]
fn the_inverse_passes_over_a_tiny_pivot() {
    let inverse = Matrix::from([[1e-20, 1.0], [1.0, 1.0]]).inverse().unwrap();
    assert_near(&inverse, &Matrix::from([[-1.0, 1.0], [1.0, 0.0]]), 1.0, "inverse");
}

#[test]
fn the_pivot_that_fails_is_named() {
    for (n, k) in [(1, 0), (3, 1), (70, 0), (70, 33), (70, 69)] {
        let mut a = Matrix::<f64>::identity(n);
        a[(k, k)] = 0.0;
        assert_error!(a.inverse(), Singular { pivot } if pivot == k);
        assert_error!(a.qr().unwrap().solve(&vec![1.0; n]), Singular { pivot } if pivot == k);
        assert_error!(a.cholesky(), NotPositiveDefinite { pivot } if pivot == k);
    }
    assert_error!(Matrix::from([[1.0, 2.0], [2.0, 4.0]]).inverse(), Singular { pivot: 1 });
    assert_error!(
        Matrix::from([[1.0, 2.0], [2.0, 1.0]]).cholesky(),
        NotPositiveDefinite { pivot: 1 }
    );
}

#[test]
fn cholesky_needs_a_hermitian_matrix() {
    let lopsided = Matrix::from([[4.0, 1.0], [2.0, 4.0]]);
    assert_error!(lopsided.cholesky(), NotSymmetric { row, col } if row + col == 1);
    let (four, i) = (C64::from(4.0), C64::I);
    assert_error!(Matrix::from([[four, i], [i, four]]).cholesky(), NotSymmetric);
}

#[test]
fn shapes_are_checked() {
    assert_error!(line().inverse(), Shape { found: (3, 2) });
    assert_error!(line().cholesky(), Shape { found: (3, 2) });
    assert_error!(line().qr().unwrap().solve(&[1.0; 2]), Shape { argument: "b" });
    let cholesky = Matrix::<f64>::identity(2).cholesky().unwrap();
    assert_error!(cholesky.solve(&[1.0; 3]), Shape { argument: "b" });
    assert_error!(cholesky.solve_many(&line()), Shape { found: (3, 2) });
}

#[test]
fn nan_and_infinity_are_placed() {
    for bad in NOT_FINITE {
        let mut a = Matrix::<f64>::identity(3);
        let (cholesky, qr) = (a.cholesky().unwrap(), a.qr().unwrap());
        assert_error!(cholesky.solve(&[0.0, bad, 0.0]), NotFinite { argument: "b", row: 1 });
        assert_error!(qr.solve(&[0.0, bad, 0.0]), NotFinite { argument: "b", row: 1 });

        a[(2, 1)] = bad;
        assert_error!(a.cholesky(), NotFinite { row: 2, col: 1 });
        assert_error!(a.inverse(), NotFinite { row: 2, col: 1 });
        assert_error!(a.qr(), NotFinite { row: 2, col: 1 });
        assert_error!(a.pseudo_inverse(), NotFinite { row: 2, col: 1 });
    }
}
