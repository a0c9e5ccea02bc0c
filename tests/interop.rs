//! Other crates' matrices go in with no copy, and results go back. Each crate's own indexing is
//! the oracle.

#[cfg(any(feature = "faer", feature = "nalgebra", feature = "ndarray"))]
#[macro_use]
mod checks {
    /// Distinct entries, so that a conversion cannot mix two up unseen.
    pub fn entry(i: usize, j: usize) -> f64 {
        (10 * i + j) as f64
    }

    /// The line 5 − 3t fits the last column best, at the times in the second.
    pub const TABLE: [[f64; 3]; 3] = [[1.0, 0.0, 6.0], [1.0, 1.0, 0.0], [1.0, 2.0, 0.0]];
    pub const X: [f64; 2] = [5.0, -3.0];

    /// Checks that each matrix is seen with its own shape, and every entry at its own address.
    macro_rules! assert_borrows_matrices {
        ($($a:expr),* $(,)?) => {$(
            match $a {
                a => {
                    let view = leastsq::AsMatrix::as_matrix(&a);
                    assert_eq!(view.shape(), (a.nrows(), a.ncols()), stringify!($a));
                    for i in 0..a.nrows() {
                        for j in 0..a.ncols() {
                            assert!(std::ptr::eq(&view[(i, j)], &a[(i, j)]), stringify!($a));
                        }
                    }
                    assert!(view.to_matrix().iter().eq(view.iter()), stringify!($a));
                }
            }
        )*};
    }

    /// The same for vectors of a given length.
    macro_rules! assert_borrows_vectors {
        ($len:expr => $($v:expr),* $(,)?) => {$(
            match $v {
                v => {
                    let view = leastsq::AsVector::as_column(&v);
                    assert_eq!(view.shape(), ($len, 1), stringify!($v));
                    for (i, entry) in view.iter().enumerate() {
                        assert!(std::ptr::eq(entry, &v[i]), stringify!($v));
                    }
                }
            }
        )*};
    }
}

#[cfg(feature = "ndarray")]
mod with_ndarray {
    use leastsq::{Error, Matrix, least_squares};
    use ndarray::{Array1, Array2, ArrayRef1, ArrayRef2, CowArray, ShapeBuilder, arr2, s};

    use crate::checks::{TABLE, X, entry};

    #[test]
    fn matrices_are_borrowed() {
        let mut a = Array2::from_shape_fn((37, 19), |(i, j)| entry(i, j));
        let row = a.row(1);
        assert_borrows_matrices!(
            &a,
            &*a,
            &&a,
            &a.view(),
            a.t(),
            a.slice(s![1..;2, 2..;3]),
            a.slice(s![..;-1, ..]),
            a.slice(s![..;-2, ..;-1]).reversed_axes(),
            a.slice(s![..0, ..]),
            a.slice(s![..;-1, 3..3]),
            row.broadcast((20, 19)).unwrap(),
            &a.to_shared(),
            &CowArray::from(a.t()),
            &Array2::<f32>::zeros((5, 3).f()),
        );
        assert_borrows_matrices!(&a.slice_mut(s![1..;2, ..;-1]));
    }

    #[test]
    fn vectors_are_borrowed() {
        let mut a = Array2::from_shape_fn((4, 4), |(i, j)| entry(i, j));
        let v = a.row(0).to_owned();
        assert_borrows_vectors!(4 => &v, &*v, &v.view(), a.column(2), a.diag(), v.slice(s![..;-1]));
        assert_borrows_vectors!(4 => &v.to_shared(), &CowArray::from(&v), &a.column_mut(1));
        assert_borrows_vectors!(0 => v.slice(s![..0]));
    }

    #[test]
    fn solves_and_converts_back() {
        fn fit(a: &ArrayRef2<f64>, b: &ArrayRef1<f64>) -> Array1<f64> {
            least_squares(a, b).unwrap().x.into()
        }
        let table = arr2(&TABLE);
        let (a, b) = (table.slice(s![..;-1, ..2]), table.slice(s![..;-1, 2]));
        assert_eq!(fit(&a, &b).to_vec(), X);
        assert_eq!(least_squares(a, table.slice(s![..;-1, 2..])).unwrap().x, X);
        assert!(matches!(least_squares(a, a), Err(Error::Shape { argument: "b", .. })));
        for (rows, cols) in [(3, 2), (0, 2), (2, 0)] {
            let expected = Array2::from_shape_fn((rows, cols), |(i, j)| entry(i, j));
            assert_eq!(Array2::from(Matrix::from_fn(rows, cols, entry)), expected);
        }
    }
}

#[cfg(feature = "nalgebra")]
mod with_nalgebra {
    use leastsq::{Matrix, least_squares};
    use nalgebra::{
        DMatrix, DVector, Matrix2xX, Matrix3, MatrixXx2, RowDVector, RowVector4, SMatrix, Vector4,
    };

    use crate::checks::{TABLE, X, entry};

    #[test]
    fn matrices_are_borrowed() {
        let mut a = DMatrix::from_fn(37, 19, entry);
        assert_borrows_matrices!(
            &a,
            &a.columns(1, 3),
            a.view((2, 1), (20, 17)),
            a.view_with_steps((1, 2), (9, 5), (2, 1)),
            a.fixed_view::<3, 2>(4, 5),
            a.row(3),
            a.rows(2, 0),
            &DMatrix::<f32>::zeros(3, 0),
            &SMatrix::<f64, 5, 2>::from_fn(entry),
            &MatrixXx2::from_fn(5, entry),
            &Matrix2xX::from_fn(5, entry),
        );
        assert_borrows_matrices!(&a.view_mut((1, 1), (4, 3)));
    }

    #[test]
    fn vectors_are_borrowed() {
        let mut a = DMatrix::from_fn(4, 4, entry);
        assert_borrows_vectors!(4 => &DVector::from_fn(4, entry), &RowDVector::from_fn(4, entry));
        assert_borrows_vectors!(4 => &Vector4::from_fn(entry), &RowVector4::from_fn(entry));
        assert_borrows_vectors!(4 => a.column(1), a.row(2), &a.row(0), &a.row_mut(1));
        assert_borrows_vectors!(0 => &DVector::<f64>::zeros(0), &RowDVector::<f64>::zeros(0));
    }

    #[test]
    fn solves_and_converts_back() {
        let table = Matrix3::from_fn(|i, j| TABLE[i][j]);
        let x = least_squares(table.columns(0, 2), table.column(2)).unwrap().x;
        assert_eq!(DVector::from(x).as_slice(), X);
        for (rows, cols) in [(3, 2), (0, 2), (2, 0)] {
            let expected = DMatrix::from_fn(rows, cols, entry);
            assert_eq!(DMatrix::from(Matrix::from_fn(rows, cols, entry)), expected);
        }
    }
}

#[cfg(feature = "faer")]
mod with_faer {
    use faer::{Col, Mat, MatRef, Row};
    use leastsq::{Matrix, least_squares};

    use crate::checks::{TABLE, X, entry};

    #[test]
    fn matrices_are_borrowed() {
        let mut a = Mat::from_fn(37, 19, entry);
        assert_borrows_matrices!(
            &a,
            &a.as_ref(),
            a.transpose(),
            a.submatrix(2, 1, 20, 17),
            a.reverse_rows(),
            a.reverse_rows_and_cols().transpose(),
            a.subrows(2, 0),
            a.as_ref().try_as_col_major().unwrap(),
            MatRef::from_repeated_ref(&1.0, 20, 19),
            &Mat::<f32>::zeros(3, 0),
        );
        assert_borrows_matrices!(&a.submatrix_mut(1, 1, 4, 3));
    }

    #[test]
    fn vectors_are_borrowed() {
        let mut a = Mat::from_fn(4, 4, entry);
        assert_borrows_vectors!(4 => &a.col(0).to_owned(), &Row::from_fn(4, |j| entry(0, j)));
        assert_borrows_vectors!(4 => a.col(1), &a.col(1).reverse_rows(), a.row(2), &a.row(0));
        assert_borrows_vectors!(4 => &a.col_mut(1), &a.row_mut(1));
        assert_borrows_vectors!(0 => &Col::<f64>::zeros(0), &Row::<f64>::zeros(0));
    }

    #[test]
    fn solves_and_converts_back() {
        let table = MatRef::from_row_major_array(&TABLE).reverse_rows();
        let x = least_squares(table.subcols(0, 2), table.col(2)).unwrap().x;
        assert!(Col::from_iter(x).iter().eq(&X));
        for (rows, cols) in [(3, 2), (0, 2), (2, 0)] {
            let expected = Mat::from_fn(rows, cols, entry);
            assert_eq!(Mat::from(Matrix::from_fn(rows, cols, entry)), expected);
        }
    }
}

#[cfg(feature = "approx")]
mod with_approx {
    use approx::{
        assert_abs_diff_eq, assert_abs_diff_ne, assert_relative_eq, assert_relative_ne,
        assert_ulps_eq, assert_ulps_ne,
    };
    use leastsq::{Complex, Matrix};

    #[test]
    fn the_worst_entry_decides() {
        let a = Matrix::from([[1.0, 2.0], [3.0, 1024.0]]);
        // The last entry is off by 2⁻³⁹, which is 8 ulps and 1.8e-15 of its size.
        let b = Matrix::from([[1.0, 2.0], [3.0, 1024.0 * (1.0 + 8.0 * f64::EPSILON)]]);
        assert_abs_diff_eq!(a, b, epsilon = 2e-12);
        assert_abs_diff_ne!(a, b, epsilon = 1e-12);
        assert_relative_eq!(a.view(), b, max_relative = 2e-15);
        assert_relative_ne!(a, b.view(), max_relative = 1e-15);
        assert_ulps_eq!(a.t(), b.transpose().view(), max_ulps = 8);
        assert_ulps_ne!(a.t(), b.t(), max_ulps = 7);
    }

    #[test]
    fn other_shapes_and_nan_are_never_close() {
        let a = Matrix::<f64>::zeros(2, 3);
        assert_abs_diff_ne!(a, a.t(), epsilon = 1.0);
        assert_relative_ne!(a.row(0), a);
        assert_ulps_ne!(Matrix::from([[f64::NAN]]), Matrix::from([[f64::NAN]]));
    }

    #[test]
    fn complex_entries_compare_in_both_parts() {
        let [a, b] = [1.0, 1.25].map(|im| Matrix::from([[Complex::new(1.0, im)]]));
        assert_abs_diff_eq!(a, b, epsilon = 0.3);
        assert_abs_diff_ne!(a, b, epsilon = 0.2);
    }
}
