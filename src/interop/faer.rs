//! faer's matrices, columns and rows.

use faer::reborrow::Reborrow;
use faer::{Col, ColMut, ColRef, Mat, MatMut, MatRef, Row, RowMut, RowRef, Stride};

use super::accept;
use crate::{AsMatrix, Matrix, MatrixView};

accept!(matrix [T, Down: Stride, Across: Stride] MatRef<'a, T, usize, usize, Down, Across>, |a| {
    let a = a.as_dyn_stride();
    // SAFETY: a `MatRef` borrows for 'a every entry that its shape and strides reach from
    // `as_ptr`, which is entry (0, 0). Its strides count entries, as ours do.
    unsafe { MatrixView::from_raw_parts(a.as_ptr(), a.shape(), (a.row_stride(), a.col_stride())) }
});
accept!(vector [T, S: Stride] ColRef<'a, T, usize, S>, |v| v.as_mat().as_matrix());
accept!(vector [T, S: Stride] RowRef<'a, T, usize, S>, |v| v.transpose().as_column());

accept!(matrix [T] &'a Mat<T>, |a| a.rb().as_matrix());
accept!(vector [T] &'a Col<T>, |v| v.rb().as_column());
accept!(vector [T] &'a Row<T>, |v| v.rb().as_column());

accept!(matrix [T, Down: Stride, Across: Stride] &'a MatMut<'_, T, usize, usize, Down, Across>, |a| {
    a.rb().as_matrix()
});
accept!(vector [T, S: Stride] &'a ColMut<'_, T, usize, S>, |v| v.rb().as_column());
accept!(vector [T, S: Stride] &'a RowMut<'_, T, usize, S>, |v| v.rb().as_column());

/// Copies the entries into faer's column-major order. A `Vec` converts with `Col::from_iter`.
///
/// ```
/// use faer::{Col, Mat, col};
///
/// let a = Mat::from(leastsq::Matrix::from([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]));
/// let x = Col::from_iter(leastsq::least_squares(&a, &col![6.0, 0.0, 0.0])?.x);
/// assert_eq!((x[0], x[1]), (5.0, -3.0));
/// # Ok::<(), leastsq::Error>(())
/// ```
impl<T: Clone> From<Matrix<T>> for Mat<T> {
    fn from(a: Matrix<T>) -> Self {
        Self::from_fn(a.nrows(), a.ncols(), |i, j| a[(i, j)].clone())
    }
}
