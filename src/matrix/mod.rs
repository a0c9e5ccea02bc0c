//! The owned matrix, and the methods that it shares with its views.

mod display;
mod operators;

use alloc::vec::Vec;
use core::ops::{Index, IndexMut, RangeBounds};

use num_traits::{One, Zero};

use crate::error::{Error, Result, check_len, check_shape, checked_len};
use crate::input::{AsMatrix, AsVector};
use crate::kernel::{self, Part, Sign};
use crate::scalar::{Element, Scalar, is_complex};
use crate::view::{MatrixView, ViewMut, outside};

/// A dense matrix that owns its entries, stored row by row.
///
/// ```
/// use leastsq::Matrix;
///
/// let a = Matrix::from([[1.0, 2.0], [3.0, 4.0]]);
/// assert_eq!(a[(1, 0)], 3.0);
/// assert_eq!(&a * &[1.0, 1.0], [3.0, 7.0]);
/// assert_eq!(&a * a.t() - &a * 2.0, Matrix::from([[3.0, 7.0], [5.0, 17.0]]));
/// assert_eq!(format!("{a:.1}"), "[1.0  2.0]\n[3.0  4.0]");
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Matrix<T> {
    rows: usize,
    cols: usize,
    data: Vec<T>,
}

/// The value, or a panic with the error's message, for calls that Rust users expect to panic.
#[track_caller]
#[inline]
fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

/// `vec![value; len]` without its call to `calloc`, which takes longer than a small product.
#[inline]
fn filled<T: Clone>(value: T, len: usize) -> Vec<T> {
    let mut data = core::hint::black_box(Vec::with_capacity(len));
    data.resize(len, value);
    data
}

impl<T> Matrix<T> {
    /// Takes `data` as one row after another.
    ///
    /// # Errors
    /// If `data` does not have exactly `rows`·`cols` entries.
    pub fn from_vec(rows: usize, cols: usize, data: Vec<T>) -> Result<Self> {
        check_len::<T>(rows, cols, data.len())?;
        Ok(Self { rows, cols, data })
    }

    /// The matrix whose entry (i, j) is `entry(i, j)`, called row by row.
    ///
    /// # Panics
    /// If the size overflows.
    #[track_caller]
    #[inline]
    pub fn from_fn(rows: usize, cols: usize, mut entry: impl FnMut(usize, usize) -> T) -> Self {
        let mut data = Vec::with_capacity(or_panic(checked_len::<T>(rows, cols)));
        if cols > 0 {
            (0..rows).for_each(|i| data.extend((0..cols).map(|j| entry(i, j))));
        }
        Self { rows, cols, data }
    }

    /// Collects rows from any iterator, such as a `Vec<Vec<T>>` or a reference to one.
    ///
    /// ```
    /// let a = leastsq::Matrix::from_rows((0..3).map(|t| [1, t, t * t]))?;
    /// assert_eq!(a[(2, 2)], 4);
    /// # Ok::<(), leastsq::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Ragged`] if the rows differ in length.
    pub fn from_rows(rows: impl IntoIterator<Item: AsRef<[T]>>) -> Result<Self>
    where
        T: Clone,
    {
        let mut matrix = Self::default();
        for row in rows {
            let row = row.as_ref();
            if matrix.rows > 0 && row.len() != matrix.cols {
                return Err(Error::Ragged {
                    row: matrix.rows,
                    expected: matrix.cols,
                    found: row.len(),
                });
            }
            matrix.data.extend_from_slice(row);
            (matrix.rows, matrix.cols) = (matrix.rows + 1, row.len());
        }
        Ok(matrix)
    }

    /// A matrix of zeros.
    ///
    /// # Panics
    /// If the size overflows.
    #[track_caller]
    #[inline]
    pub fn zeros(rows: usize, cols: usize) -> Self
    where
        T: Clone + Zero,
    {
        Self { rows, cols, data: filled(T::zero(), or_panic(checked_len::<T>(rows, cols))) }
    }

    /// The n×n identity.
    ///
    /// # Panics
    /// If the size overflows.
    #[track_caller]
    pub fn identity(n: usize) -> Self
    where
        T: Zero + One,
    {
        Self::from_fn(n, n, |i, j| if i == j { T::one() } else { T::zero() })
    }

    /// The square matrix with this diagonal.
    pub fn from_diagonal(diagonal: &[T]) -> Self
    where
        T: Clone + Zero,
    {
        Self::from_fn(diagonal.len(), diagonal.len(), |i, j| {
            if i == j { diagonal[i].clone() } else { T::zero() }
        })
    }

    /// A view of the whole matrix.
    #[inline(always)]
    pub fn view(&self) -> MatrixView<'_, T> {
        MatrixView::rows_of(&self.data, self.rows, self.cols)
    }

    #[inline(always)]
    pub(crate) fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut::new(&mut self.data, (self.rows, self.cols), self.cols)
    }

    /// The entries, row by row.
    #[inline(always)]
    pub fn as_slice(&self) -> &[T] {
        &self.data
    }

    /// The entries, row by row, for writing.
    #[inline(always)]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.data
    }

    /// Gives up the entries, row by row.
    pub fn into_vec(self) -> Vec<T> {
        self.data
    }

    #[inline(always)]
    pub(crate) fn row_slice(&self, i: usize) -> &[T] {
        &self.data[i * self.cols..][..self.cols]
    }

    #[inline(always)]
    pub(crate) fn row_mut(&mut self, i: usize) -> &mut [T] {
        &mut self.data[i * self.cols..][..self.cols]
    }

    pub(crate) fn swap_cols(&mut self, j: usize, k: usize) {
        if j != k {
            self.data.chunks_exact_mut(self.cols).for_each(|row| row.swap(j, k));
        }
    }

    /// Drops all but the first `rows` rows.
    pub(crate) fn truncate(&mut self, rows: usize) {
        self.rows = self.rows.min(rows);
        self.data.truncate(self.rows * self.cols);
    }

    /// Appends rows of the same width.
    pub(crate) fn append(&mut self, mut below: Self) {
        assert!(self.cols == below.cols);
        self.rows += below.rows;
        self.data.append(&mut below.data);
    }
}

/// Gives [`Matrix`] a method of [`MatrixView`].
macro_rules! through_view {
    ($(fn $name:ident $([$($generics:tt)*])? ($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[doc = concat!("See [`MatrixView::", stringify!($name), "`](crate::MatrixView::", stringify!($name), ").")]
        #[inline]
        #[track_caller]
        pub fn $name $(<$($generics)*>)? (&self, $($argument: $type),*) -> $result {
            self.view().$name($($argument),*)
        }
    )*};
}
pub(crate) use through_view;

impl<T> Matrix<T> {
    through_view! {
        fn nrows() -> usize;
        fn ncols() -> usize;
        fn shape() -> (usize, usize);
        fn get(i: usize, j: usize) -> Option<&T>;
        fn t() -> MatrixView<'_, T>;
        fn row(i: usize) -> MatrixView<'_, T>;
        fn col(j: usize) -> MatrixView<'_, T>;
        fn block(rows: impl RangeBounds<usize>, cols: impl RangeBounds<usize>) -> MatrixView<'_, T>;
        fn rows() -> impl ExactSizeIterator<Item = MatrixView<'_, T>> + DoubleEndedIterator;
        fn cols() -> impl ExactSizeIterator<Item = MatrixView<'_, T>> + DoubleEndedIterator;
        fn iter() -> impl Iterator<Item = &T>;
        fn map[U](f: impl FnMut(&T) -> U) -> Matrix<U>;
    }
}

impl<T: Clone + 'static> Matrix<T> {
    through_view! { fn transpose() -> Self; }
}

impl<T: Element> Matrix<T> {
    through_view! { fn matmul['b](other: impl AsMatrix<'b, Element = T>) -> Result<Self>; }
}

impl<T: Scalar> Matrix<T> {
    through_view! { fn adjoint() -> Self; }
}

impl<T> MatrixView<'_, T> {
    /// The matrix of `f` applied to each entry.
    #[inline]
    pub fn map<U>(&self, mut f: impl FnMut(&T) -> U) -> Matrix<U> {
        let (rows, cols) = self.shape();
        let mut data = Vec::with_capacity(or_panic(checked_len::<U>(rows, cols)));
        if cols > 0 {
            (0..rows).for_each(|i| data.extend(self.row_iter(i).map(&mut f)));
        }
        Matrix { rows, cols, data }
    }
}

impl<T: Clone + 'static> MatrixView<'_, T> {
    /// An owned copy.
    #[inline]
    pub fn to_matrix(&self) -> Matrix<T> {
        let (rows, cols) = self.shape();
        let len = or_panic(checked_len::<T>(rows, cols));
        let data = match (self.as_slice(), self.get(0, 0)) {
            (Some(data), _) => data.to_vec(),
            (None, None) => Vec::new(),

            (None, Some(filler)) => {
                let mut data = filled(filler.clone(), len);
                kernel::copy(*self, ViewMut::new(&mut data, (rows, cols), cols));
                data
            }
        };
        Matrix { rows, cols, data }
    }

    /// Aᵀ, as a new matrix. [`t`](Self::t) gives it without a copy.
    #[inline]
    pub fn transpose(&self) -> Matrix<T> {
        self.t().to_matrix()
    }
}

impl<T: Element> MatrixView<'_, T> {
    /// The matrix product. The operator `*` does the same, and panics on a mistake.
    ///
    /// ```
    /// let a = leastsq::Matrix::from([[1, 2], [3, 4]]);
    /// assert_eq!(a.matmul(&[[1], [1]])?.as_slice(), [3, 7]);
    /// # Ok::<(), leastsq::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `other` does not have a row for each column of `self`.
    #[inline]
    pub fn matmul<'b>(&self, other: impl AsMatrix<'b, Element = T>) -> Result<Matrix<T>> {
        let other = other.as_matrix();
        check_shape("other", other.shape(), (self.ncols(), other.ncols()))?;
        checked_len::<T>(self.nrows(), other.ncols())?;
        let mut product = Matrix::zeros(self.nrows(), other.ncols());
        match (self.as_slice(), other.as_slice()) {
            (_, Some(x)) if other.ncols() == 1 => {
                kernel::add_matvec(&mut product.data, Sign::Plus, *self, x)
            }
            (Some(x), _) if self.nrows() == 1 => {
                kernel::add_matvec(&mut product.data, Sign::Plus, other.t(), x)
            }
            _ => kernel::add_product(product.view_mut(), Part::Whole, Sign::Plus, *self, other),
        }
        Ok(product)
    }
}

impl<'a, T: Scalar> MatrixView<'a, T> {
    /// Aᴴ, the conjugate transpose, as a new matrix.
    #[inline]
    pub fn adjoint(&self) -> Matrix<T> {
        let mut adjoint = self.transpose();
        if is_complex::<T>() {
            adjoint.data.iter_mut().for_each(|entry| *entry = entry.conj());
        }
        adjoint
    }

    /// Aᴴ as a view, which borrows `buffer` only if there is something to conjugate.
    #[inline]
    pub(crate) fn adjoint_in(self, buffer: &'a mut Matrix<T>) -> Self {
        if !is_complex::<T>() {
            return self.t();
        }
        *buffer = self.adjoint();
        buffer.view()
    }
}

impl<T> Default for Matrix<T> {
    /// The 0×0 matrix.
    fn default() -> Self {
        Self { rows: 0, cols: 0, data: Vec::new() }
    }
}

impl<T, const M: usize, const N: usize> From<[[T; N]; M]> for Matrix<T> {
    fn from(rows: [[T; N]; M]) -> Self {
        Self { rows: M, cols: N, data: Vec::from(rows).into_flattened() }
    }
}

impl<T, const N: usize> FromIterator<[T; N]> for Matrix<T> {
    fn from_iter<I: IntoIterator<Item = [T; N]>>(rows: I) -> Self {
        let rows = Vec::from_iter(rows);
        Self { rows: rows.len(), cols: N, data: rows.into_flattened() }
    }
}

impl<T: Clone> TryFrom<Vec<Vec<T>>> for Matrix<T> {
    type Error = Error;

    fn try_from(rows: Vec<Vec<T>>) -> Result<Self> {
        Self::from_rows(rows)
    }
}

impl<'a, T> AsMatrix<'a> for &'a Matrix<T> {
    type Element = T;

    #[inline(always)]
    fn as_matrix(&self) -> MatrixView<'a, T> {
        self.view()
    }
}

impl<'a, T> AsVector<'a> for &'a Matrix<T> {
    type Element = T;

    fn as_column(&self) -> MatrixView<'a, T> {
        self.view().as_column()
    }
}

impl<T> Matrix<T> {
    #[inline(always)]
    #[track_caller]
    fn offset(&self, (i, j): (usize, usize)) -> usize {
        if i >= self.rows || j >= self.cols {
            outside(i, j, (self.rows, self.cols));
        }
        i * self.cols + j
    }
}

impl<T> Index<(usize, usize)> for Matrix<T> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, at: (usize, usize)) -> &T {
        &self.data[self.offset(at)]
    }
}

impl<T> IndexMut<(usize, usize)> for Matrix<T> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, at: (usize, usize)) -> &mut T {
        let offset = self.offset(at);
        &mut self.data[offset]
    }
}
