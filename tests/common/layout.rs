//! One matrix in every arrangement that a caller's memory may have.

use leastsq::{Matrix, MatrixView};

use super::Field;

/// The entries of `a`, column after column.
pub fn by_columns<T: Field>(a: &Matrix<T>) -> Vec<T> {
    (0..a.ncols()).flat_map(|j| (0..a.nrows()).map(move |i| a[(i, j)])).collect()
}

/// Calls `test` with a view of `a` in each layout, and the layout's name.
pub fn for_each_layout<T: Field>(a: &Matrix<T>, mut test: impl FnMut(MatrixView<'_, T>, &str)) {
    let (m, n) = a.shape();
    test(a.view(), "row-major");
    test(MatrixView::col_major(&by_columns(a), m, n).unwrap(), "column-major");

    let backwards: Vec<T> = a.as_slice().iter().rev().copied().collect();
    test(MatrixView::strided(&backwards, m, n, -(n as isize), -1).unwrap(), "backwards");

    // The gaps hold NaN, so that a stray read spoils the answer.
    let gaps = [("padded rows", n + 3, 1), ("padded columns", 1, m + 1), ("sparse", 2 * n + 1, 2)];
    for (name, down, across) in gaps {
        let mut data = vec![T::of(f64::NAN); m * down + n * across];
        for (k, &entry) in a.as_slice().iter().enumerate() {
            data[k / n * down + k % n * across] = entry;
        }
        test(MatrixView::strided(&data, m, n, down as isize, across as isize).unwrap(), name);
    }
}
