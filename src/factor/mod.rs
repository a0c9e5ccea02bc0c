//! Factorizations, written once for every scalar. Their cubic cost goes through the kernel's product.

pub(crate) mod cholesky;
mod elimination;
mod inverse;
pub(crate) mod lu;
pub(crate) mod pivoted;
pub(crate) mod qr;
pub(crate) mod triangular;

use crate::error::Result;
use crate::input::check_in_range;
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

/// Up to `N` entries, then zeros. Unlike `copy_from_slice`, it takes no call.
#[inline(always)]
fn padded<T: Scalar, const N: usize>(entries: &[T]) -> [T; N] {
    match entries.first_chunk() {
        Some(whole) => *whole,
        None => core::array::from_fn(|j| entries.get(j).copied().unwrap_or(T::zero())),
    }
}

/// The reverse of [`padded`].
#[inline(always)]
fn store_unpadded<T: Scalar, const N: usize>(padded: &[T; N], entries: &mut [T]) {
    match entries.first_chunk_mut() {
        Some(whole) => *whole = *padded,
        None => {
            for (j, &value) in padded.iter().enumerate() {
                if let Some(entry) = entries.get_mut(j) {
                    *entry = value;
                }
            }
        }
    }
}

/// Passes a result on, unless it has overflowed.
#[inline]
pub(crate) fn in_range<T: Scalar>(result: Matrix<T>) -> Result<Matrix<T>> {
    check_in_range(result.as_slice(), result.ncols()).map(|()| result)
}
