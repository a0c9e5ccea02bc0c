//! ndarray's arrays of one and two dimensions.

use ndarray::{
    ArcArray, Array, Array2, ArrayRef, ArrayView1, ArrayView2, ArrayViewMut, Axis, CowArray, Ix1,
    Ix2,
};

use super::accept;
use crate::{AsMatrix, Matrix, MatrixView};

accept!(matrix [T] ArrayView2<'a, T>, |a| {
    let strides = (a.stride_of(Axis(0)), a.stride_of(Axis(1)));
    // SAFETY: an `ArrayView` borrows for 'a every entry that its shape and strides reach from
    // `as_ptr`, which is entry (0, 0). Its strides count entries, as ours do.
    unsafe { MatrixView::from_raw_parts(a.as_ptr(), a.dim(), strides) }
});
accept!(vector [T] ArrayView1<'a, T>, |v| v.insert_axis(Axis(1)).as_matrix());

macro_rules! by_reference {
    ($($array:ident $(<$borrow:lifetime>)?),*) => {$(
        accept!(matrix [T] &'a $array<$($borrow,)? T, Ix2>, |a| a.view().as_matrix());
        accept!(vector [T] &'a $array<$($borrow,)? T, Ix1>, |v| v.view().as_column());
    )*};
}

by_reference!(Array, ArcArray, ArrayRef, ArrayViewMut<'_>, CowArray<'_>);

/// Hands the entries over, with no copy. A `Vec` converts with `Array1::from`.
///
/// ```
/// use ndarray::{Array1, Array2, array, s};
///
/// let table = array![[1.0, 0.0, 6.0], [1.0, 1.0, 0.0], [1.0, 2.0, 0.0]];
/// let (a, b) = (table.slice(s![.., ..2]), table.column(2));
/// assert_eq!(Array1::from(leastsq::least_squares(a, b)?.x), array![5.0, -3.0]);
/// assert_eq!(Array2::from(leastsq::Matrix::from([[1, 2]])), array![[1, 2]]);
/// # Ok::<(), leastsq::Error>(())
/// ```
///
/// # Panics
/// If an empty matrix has more than `isize::MAX` rows or columns, which ndarray does not allow.
impl<T> From<Matrix<T>> for Array2<T> {
    fn from(a: Matrix<T>) -> Self {
        Self::from_shape_vec(a.shape(), a.into_vec()).expect("the shape is too large for ndarray")
    }
}
