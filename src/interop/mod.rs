//! Other crates' matrices and traits, each behind the feature of the same name.
//!
//! A shared view is accepted by value, and `input`'s rule for references then covers `&view`.
//! Every other kind of storage is listed by reference, since one rule for them all would overlap it.

#[cfg(feature = "approx")]
mod approx;
#[cfg(feature = "faer")]
mod faer;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;
#[cfg(feature = "serde")]
mod serde;

/// Lets a type be a matrix and a vector, or only a vector, given the way to view it for `'a`.
#[cfg(any(feature = "faer", feature = "nalgebra", feature = "ndarray"))]
macro_rules! accept {
    (matrix [$($generics:tt)*] $type:ty, |$this:ident| $view:expr) => {
        impl<'a, $($generics)*> $crate::AsMatrix<'a> for $type {
            type Element = T;

            #[inline]
            fn as_matrix(&self) -> $crate::MatrixView<'a, T> {
                let $this = *self;
                $view
            }
        }

        accept!(vector [$($generics)*] $type, |a| {
            $crate::AsVector::as_column(&$crate::AsMatrix::as_matrix(&a))
        });
    };
    (vector [$($generics:tt)*] $type:ty, |$this:ident| $view:expr) => {
        impl<'a, $($generics)*> $crate::AsVector<'a> for $type {
            type Element = T;

            #[inline]
            fn as_column(&self) -> $crate::MatrixView<'a, T> {
                let $this = *self;
                $view
            }
        }
    };
}
#[cfg(any(feature = "faer", feature = "nalgebra", feature = "ndarray"))]
use accept;
