//! What a call accepts as a matrix or a vector. Nothing is copied.

use alloc::vec::Vec;

use crate::error::{Error, Result, check_shape};
use crate::scalar::Scalar;
use crate::view::MatrixView;

/// A borrowed matrix: `&Matrix`, a [`MatrixView`], nested arrays, or, behind their features,
/// a matrix or view of ndarray, nalgebra or faer.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used as a matrix",
    note = "pass `&Matrix`, a `MatrixView`, or a reference to nested arrays",
    note = "collect a `Vec<Vec<T>>` with `Matrix::from_rows`",
    note = "matrices of ndarray, nalgebra and faer need the leastsq feature of the same name"
)]
pub trait AsMatrix<'a>: Copy {
    /// The type of an entry.
    type Element: 'a;

    /// A view of the same data.
    fn as_matrix(&self) -> MatrixView<'a, Self::Element>;
}

/// A borrowed vector: an array, a slice, a `Vec`, a matrix of one row or column, or, behind their
/// features, a vector or view of ndarray, nalgebra or faer.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used as a vector",
    note = "pass a slice, or a reference to an array or a `Vec`",
    note = "vectors of ndarray, nalgebra and faer need the leastsq feature of the same name"
)]
pub trait AsVector<'a>: Copy {
    /// The type of an entry.
    type Element: 'a;

    /// A view of the same data, as a column. A call that gets any other shape reports it.
    fn as_column(&self) -> MatrixView<'a, Self::Element>;
}

#[diagnostic::do_not_recommend]
impl<'a, A: AsMatrix<'a>> AsMatrix<'a> for &A {
    type Element = A::Element;

    fn as_matrix(&self) -> MatrixView<'a, A::Element> {
        (**self).as_matrix()
    }
}

#[diagnostic::do_not_recommend]
impl<'a, V: AsVector<'a>> AsVector<'a> for &V {
    type Element = V::Element;

    fn as_column(&self) -> MatrixView<'a, V::Element> {
        (**self).as_column()
    }
}

impl<'a, T> AsMatrix<'a> for MatrixView<'a, T> {
    type Element = T;

    fn as_matrix(&self) -> Self {
        *self
    }
}

impl<'a, T> AsVector<'a> for MatrixView<'a, T> {
    type Element = T;

    fn as_column(&self) -> Self {
        if self.nrows() == 1 { self.t() } else { *self }
    }
}

/// Lets a container of numbers be a vector, and the same container of arrays a matrix.
macro_rules! plain_data {
    ($([$($generics:tt)*] $vector:ty, $matrix:ty;)*) => {$(
        impl<'a, T, $($generics)*> AsVector<'a> for &'a $vector {
            type Element = T;

            fn as_column(&self) -> MatrixView<'a, T> {
                MatrixView::column(&self[..])
            }
        }

        impl<'a, T, const N: usize, $($generics)*> AsMatrix<'a> for &'a $matrix {
            type Element = T;

            fn as_matrix(&self) -> MatrixView<'a, T> {
                MatrixView::rows_of(self.as_flattened(), self.len(), N)
            }
        }
    )*};
}

plain_data! {
    [] [T], [[T; N]];
    [] Vec<T>, Vec<[T; N]>;
    [const M: usize] [T; M], [[T; N]; M];
}

/// Whether all entries are finite, in a form that runs on SIMD: 0·x is zero for those alone.
#[inline]
pub(crate) fn all_finite<T: Scalar>(entries: &[T]) -> bool {
    let (chunks, rest) = entries.as_chunks::<4>();
    let zeros =
        |sums: [T; 4], chunk: &[T; 4]| core::array::from_fn(|k| sums[k] + chunk[k] * T::zero());
    let sums = chunks.iter().fold([T::zero(); 4], zeros);
    rest.iter().chain(&sums).fold(true, |all, &entry| all & (entry * T::zero() == T::zero()))
}

/// Checks that no entry is NaN or infinite.
#[inline]
pub(crate) fn check_finite<T: Scalar>(argument: &'static str, a: MatrixView<'_, T>) -> Result<()> {
    if a.as_slice().is_some_and(all_finite) { Ok(()) } else { search(argument, a) }
}

fn search<T: Scalar>(argument: &'static str, a: MatrixView<'_, T>) -> Result<()> {
    for row in 0..a.nrows() {
        if let Some(col) = a.row_iter(row).position(|entry| !entry.is_finite()) {
            return Err(Error::NotFinite { argument, row, col });
        }
    }
    Ok(())
}

/// Checks that a result, with rows of this `width`, has not overflowed.
#[inline]
pub(crate) fn check_in_range<T: Scalar>(result: &[T], width: usize) -> Result<()> {
    if all_finite(result) {
        return Ok(());
    }
    let first = result.iter().position(|entry| !entry.is_finite()).unwrap_or(0);
    Err(Error::OutOfRange { index: first / width })
}

/// Checks that `a` has the `expected` shape and finite entries.
pub(crate) fn check<T: Scalar>(
    argument: &'static str,
    a: MatrixView<'_, T>,
    expected: (usize, usize),
) -> Result<()> {
    check_shape(argument, a.shape(), expected)?;
    check_finite(argument, a)
}
