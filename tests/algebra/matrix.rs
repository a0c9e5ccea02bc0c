//! Building a matrix and getting at its entries.

use leastsq::Matrix;

use crate::common::{C64, assert_error};

fn counting() -> Matrix<i32> {
    Matrix::from([[1, 2, 3], [4, 5, 6]])
}

#[test]
fn every_constructor_is_row_major() {
    let a = counting();
    assert_eq!((a.nrows(), a.ncols(), a.shape()), (2, 3, (2, 3)));
    assert_eq!(a.as_slice(), [1, 2, 3, 4, 5, 6]);
    assert_eq!(Matrix::from_fn(2, 3, |i, j| (3 * i + j + 1) as i32), a);
    assert_eq!(Matrix::from_vec(2, 3, vec![1, 2, 3, 4, 5, 6]).unwrap(), a);
    assert_eq!(Matrix::from_rows([vec![1, 2, 3], vec![4, 5, 6]]).unwrap(), a);
    assert_eq!(a.into_vec(), [1, 2, 3, 4, 5, 6]);
}

#[test]
fn special_matrices() {
    assert_eq!(Matrix::zeros(2, 1), Matrix::from([[0], [0]]));
    assert_eq!(Matrix::identity(2), Matrix::from([[1, 0], [0, 1]]));
    assert_eq!(Matrix::from_diagonal(&[2, 3]), Matrix::from([[2, 0], [0, 3]]));
}

#[test]
fn equality_looks_at_the_shape() {
    assert_ne!(Matrix::<i32>::zeros(2, 3), Matrix::zeros(3, 2));
    assert_ne!(Matrix::<i32>::zeros(0, 3), Matrix::zeros(0, 2));
}

#[test]
fn entries_can_be_read_and_written() {
    let mut a = counting();
    a[(1, 0)] = 40;
    a.as_mut_slice()[2] = 30;
    assert_eq!(a, Matrix::from([[1, 2, 30], [40, 5, 6]]));
    assert_eq!(a[(0, 1)], 2);
    assert_eq!(a.get(1, 2), Some(&6));
    assert_eq!((a.get(2, 0), a.get(0, 3)), (None, None));
}

#[test]
#[should_panic(expected = "2×3")]
fn an_index_past_the_row_does_not_wrap_into_the_next() {
    let _ = counting()[(0, 3)];
}

#[test]
fn map_may_change_the_type() {
    let halves = Matrix::from([[0.5, 1.0, 1.5], [2.0, 2.5, 3.0]]);
    assert_eq!(counting().map(|&x| f64::from(x) / 2.0), halves);
}

#[test]
fn only_the_adjoint_conjugates() {
    let (z, w) = (C64::new(1.0, 2.0), C64::new(3.0, -4.0));
    let a = Matrix::from([[z, w]]);
    assert_eq!(a.transpose(), Matrix::from([[z], [w]]));
    assert_eq!(a.adjoint(), Matrix::from([[z.conj()], [w.conj()]]));
}

#[test]
fn an_empty_matrix_keeps_its_shape() {
    let a = Matrix::<f64>::zeros(3, 0);
    assert_eq!(a.transpose().shape(), (0, 3));
    assert_eq!((a.iter().count(), a.rows().count(), a.cols().count()), (0, 3, 0));
}

#[test]
fn ragged_rows_are_named() {
    let short = [vec![1, 2], vec![3, 4], vec![5]];
    assert_error!(Matrix::from_rows(short), Ragged { row: 2, expected: 2, found: 1 });
    let long = [vec![1, 2], vec![3, 4, 5]];
    assert_error!(Matrix::from_rows(long), Ragged { row: 1, expected: 2, found: 3 });
}

#[test]
fn data_must_fill_the_shape_exactly() {
    for len in [0, 5, 7] {
        assert_error!(
            Matrix::from_vec(2, 3, vec![0.0; len]),
            DataLength { rows: 2, cols: 3, needed: 6, found } if found == len
        );
    }
}

#[test]
fn a_size_that_overflows_is_an_error() {
    // The product wraps round to zero, which is the length of the data.
    let half = usize::MAX / 2 + 1;
    let result = Matrix::<f64>::from_vec(half, 2, vec![]);
    assert_error!(result, TooLarge { rows, cols: 2 } if rows == half);
}
