//! Factorizations, written once for every scalar. Their cubic cost goes through the kernel's product.

pub(crate) mod cholesky;
mod elimination;
mod inverse;
pub(crate) mod lu;
pub(crate) mod pivoted;
pub(crate) mod qr;
pub(crate) mod triangular;

use crate::error::{Error, Result};
use crate::matrix::{Matrix, through_view};
use crate::scalar::Scalar;

pub use cholesky::Cholesky;
pub use qr::Qr;

impl<T: Scalar> Matrix<T> {
    through_view! {
        fn cholesky() -> Result<Cholesky<T>>;
        fn inverse() -> Result<Self>;
        fn qr() -> Result<Qr<T>>;
    }
}

/// Where a recursion splits `len`: near the middle, on a boundary that suits every vector width.
fn split_point(len: usize) -> usize {
    let half = len / 2;
    half.next_multiple_of(if half >= 32 { 32 } else { 8 })
}

/// Whether all entries are finite, in a form that runs on SIMD: 0·x is zero for those alone.
#[inline]
fn all_finite<T: Scalar>(entries: &[T]) -> bool {
    entries.iter().fold(true, |all, &entry| all & (entry * T::zero() == T::zero()))
}

/// Passes a result on, unless it has overflowed.
#[inline]
pub(crate) fn in_range<T: Scalar>(result: Matrix<T>) -> Result<Matrix<T>> {
    if all_finite(result.as_slice()) {
        return Ok(result);
    }
    let first = result.as_slice().iter().position(|entry| !entry.is_finite()).unwrap_or(0);
    Err(Error::OutOfRange { index: first / result.ncols() })
}
