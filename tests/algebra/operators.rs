//! Sums and products.

use std::panic::{UnwindSafe, catch_unwind};

use leastsq::Matrix;
use num_rational::Rational64;

use crate::common::random::product;
use crate::common::{Field, Random, assert_error, for_each_layout, for_each_scalar};

for_each_scalar!(products_are_exact_either_side_of_each_tile, layouts_can_be_mixed_in_a_product);

fn pair() -> (Matrix<f64>, Matrix<f64>) {
    (Matrix::from([[1.0, 2.0], [3.0, 4.0]]), Matrix::from([[0.0, 1.0], [5.0, -2.0]]))
}

#[test]
fn operands_may_be_owned_borrowed_or_views() {
    macro_rules! assert_every_form {
        ($op:tt, $expected:expr) => {
            let ((a, b), expected) = (pair(), Matrix::from($expected));
            assert_eq!(&a $op &b, expected);
            assert_eq!(a.clone() $op &b, expected);
            assert_eq!(&a $op b.clone(), expected);
            assert_eq!(a.view() $op &b, expected);
            assert_eq!(&a $op b.view(), expected);
            assert_eq!(a.view() $op b.view(), expected);
            assert_eq!(a $op b, expected);
        };
    }
    assert_every_form!(+, [[1.0, 3.0], [8.0, 2.0]]);
    assert_every_form!(-, [[1.0, 1.0], [-2.0, 6.0]]);
    assert_every_form!(*, [[10.0, -3.0], [20.0, -5.0]]);
}

#[test]
fn scalars_act_on_each_entry() {
    let (a, _) = pair();
    let doubled = Matrix::from([[2.0, 4.0], [6.0, 8.0]]);
    assert_eq!(&a * 2.0, doubled);
    assert_eq!(2.0 * &a, doubled);
    assert_eq!(&doubled / 2.0, a);
    assert_eq!(-&a, Matrix::from([[-1.0, -2.0], [-3.0, -4.0]]));
}

#[test]
fn assignment_works_in_place() {
    let (mut a, b) = pair();
    a += &b;
    a *= 2.0;
    a -= b.t();
    assert_eq!(a, Matrix::from([[2.0, 1.0], [15.0, 6.0]]));
}

#[test]
fn a_vector_may_be_an_array_a_slice_or_a_vec() {
    let (a, _) = pair();
    let (array, x) = (&[1.0, -2.0], vec![1.0, -2.0]);
    assert_eq!(&a * array, [-3.0, -5.0]);
    assert_eq!(&a * x.as_slice(), [-3.0, -5.0]);
    assert_eq!(&a * &x, [-3.0, -5.0]);
    assert_eq!(a.t() * &x, [-5.0, -6.0]);
}

#[test]
fn integers_and_rationals_multiply() {
    let fibonacci = Matrix::from([[1_i64, 1], [1, 0]]);
    assert_eq!(&fibonacci * &fibonacci * &fibonacci, Matrix::from([[3, 2], [2, 1]]));

    let hilbert = Matrix::from_fn(2, 2, |i, j| Rational64::new(1, (i + j + 1) as i64));
    let inverse = Matrix::from([[4, -6], [-6, 12]].map(|row| row.map(Rational64::from)));
    assert_eq!(&hilbert * &inverse, Matrix::identity(2));
}

fn products_are_exact_either_side_of_each_tile<T: Field>() {
    let sizes = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 15, 16, 17, 31, 32, 33, 63, 64, 65];
    let mut random = Random::new(1);
    let mut shapes: Vec<_> = (0..300).map(|_| [(); 3].map(|()| random.pick(&sizes))).collect();
    shapes.extend([[1030, 9, 7], [7, 1030, 9], [9, 7, 4100], [193, 257, 131]]);
    for [m, k, n] in shapes {
        let (a, b) = (random.integers::<T>(m, k), random.integers::<T>(k, n));
        assert!(a.matmul(&b).unwrap() == product(&a, &b), "{m}×{k} by {k}×{n}");
    }
}

fn layouts_can_be_mixed_in_a_product<T: Field>() {
    let mut random = Random::new(2);
    for [m, k, n] in [[3, 2, 4], [37, 19, 1], [1, 70, 9], [35, 67, 41]] {
        let (a, b) = (random.integers::<T>(m, k), random.integers::<T>(k, n));
        let x = random.integers::<T>(k, 1);
        let (ab, ax) = (product(&a, &b), product(&a, &x).into_vec());
        for_each_layout(&a, |a, left| {
            assert!(a * x.as_slice() == ax, "{m}×{k} {left} by a vector");
            for_each_layout(&b, |b, right| assert!(a * b == ab, "{m}×{k} {left} by {right}"));
        });
    }
}

#[test]
fn a_zero_does_not_hide_nan() {
    let a = Matrix::from([[0.0, 1.0]]);
    assert!((&a * &Matrix::from([[f64::NAN], [1.0]]))[(0, 0)].is_nan());
}

#[test]
fn matmul_returns_a_mismatch_as_an_error() {
    let a = Matrix::<f64>::zeros(2, 3);
    assert_error!(a.matmul(&Matrix::zeros(4, 5)), Shape { expected: (3, 5), found: (4, 5) });
}

#[test]
fn operators_panic_with_both_shapes() {
    fn message<R>(operation: impl FnOnce() -> R + UnwindSafe) -> String {
        *catch_unwind(operation).err().expect("no panic").downcast().unwrap()
    }
    let (a, b) = (Matrix::<f64>::zeros(2, 3), Matrix::<f64>::zeros(4, 5));
    for message in [message(|| &a + &b), message(|| &a - &b), message(|| &a * &b)] {
        assert!(message.contains("2×3") && message.contains("4×5"), "{message}");
    }
    let message = message(|| &a * &vec![0.0; 7]);
    assert!(message.contains("2×3") && message.contains('7'), "{message}");
}
