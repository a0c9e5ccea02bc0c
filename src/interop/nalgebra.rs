//! nalgebra's matrices and vectors, of static or dynamic size.

use nalgebra::{Const, DMatrix, Dim, Dyn, MatrixViewMut, RawStorage, SMatrix, Scalar, VecStorage};

use super::accept;
use crate::{Matrix, MatrixView};

/// # Safety
/// The entries of `a` must stay borrowed for `'a`.
unsafe fn view<'a, T, R: Dim, C: Dim>(
    a: &nalgebra::Matrix<T, R, C, impl RawStorage<T, R, C>>,
) -> MatrixView<'a, T> {
    let (down, across) = a.strides();
    // SAFETY: `RawStorage` promises an entry wherever its shape and strides reach from `as_ptr`,
    // and the caller vouches for the lifetime.
    unsafe { MatrixView::from_raw_parts(a.as_ptr(), a.shape(), (down as isize, across as isize)) }
}

accept!(
    matrix [T: Scalar + Copy, R: Dim, C: Dim, Down: Dim, Across: Dim]
    nalgebra::MatrixView<'a, T, R, C, Down, Across>,
    // SAFETY: the view borrows its entries for 'a, however long the view itself lasts.
    |a| unsafe { view(&a) }
);

macro_rules! by_reference {
    ($([$($generics:tt)*] $matrix:ty;)*) => {$(
        // SAFETY: the matrix, and so its entries, are borrowed for 'a.
        accept!(matrix [T, $($generics)*] &'a $matrix, |a| unsafe { view(a) });
    )*};
}

by_reference! {
    [const R: usize, const C: usize] SMatrix<T, R, C>;
    [C: Dim] nalgebra::Matrix<T, Dyn, C, VecStorage<T, Dyn, C>>;
    [const R: usize] nalgebra::Matrix<T, Const<R>, Dyn, VecStorage<T, Const<R>, Dyn>>;
    [R: Dim, C: Dim, Down: Dim, Across: Dim] MatrixViewMut<'_, T, R, C, Down, Across>;
}

/// Copies the entries into nalgebra's column-major order. A `Vec` converts with `DVector::from`.
///
/// ```
/// use nalgebra::{DMatrix, DVector};
///
/// let a = DMatrix::from(leastsq::Matrix::from([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]));
/// let b = DVector::from(vec![6.0, 0.0, 0.0]);
/// let x = DVector::from(leastsq::least_squares(&a, &b)?.x);
/// assert_eq!((b - a * x).as_slice(), [1.0, -2.0, 1.0]);
/// # Ok::<(), leastsq::Error>(())
/// ```
impl<T: Scalar> From<Matrix<T>> for DMatrix<T> {
    fn from(a: Matrix<T>) -> Self {
        Self::from_vec(a.nrows(), a.ncols(), a.transpose().into_vec())
    }
}
