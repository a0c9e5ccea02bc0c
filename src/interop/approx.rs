//! approx's comparisons, entry by entry. Matrices of different shapes are never close.

use approx::{AbsDiffEq, RelativeEq, UlpsEq};

use crate::{AsMatrix, Matrix, MatrixView};

fn all_pairs<'a, 'b, T: 'a + 'b>(
    a: impl AsMatrix<'a, Element = T>,
    b: impl AsMatrix<'b, Element = T>,
    are_close: impl Fn(&T, &T) -> bool,
) -> bool {
    let (a, b) = (a.as_matrix(), b.as_matrix());
    a.shape() == b.shape() && a.iter().zip(b.iter()).all(|(a, b)| are_close(a, b))
}

macro_rules! compare {
    ($([$($borrow:lifetime),*] $left:ty, $right:ty;)*) => {$(
        impl<$($borrow,)* T: AbsDiffEq<Epsilon: Clone>> AbsDiffEq<$right> for $left {
            type Epsilon = T::Epsilon;

            fn default_epsilon() -> T::Epsilon {
                T::default_epsilon()
            }

            fn abs_diff_eq(&self, other: &$right, epsilon: T::Epsilon) -> bool {
                all_pairs(self, other, |a, b| a.abs_diff_eq(b, epsilon.clone()))
            }
        }

        impl<$($borrow,)* T: RelativeEq<Epsilon: Clone>> RelativeEq<$right> for $left {
            fn default_relative_epsilon() -> T::Epsilon {
                T::default_relative_epsilon()
            }

            fn default_max_relative() -> T::Epsilon {
                T::default_max_relative()
            }

            fn relative_eq(&self, other: &$right, epsilon: T::Epsilon, most: T::Epsilon) -> bool {
                all_pairs(self, other, |a, b| a.relative_eq(b, epsilon.clone(), most.clone()))
            }
        }

        impl<$($borrow,)* T: UlpsEq<Epsilon: Clone>> UlpsEq<$right> for $left {
            fn default_max_ulps() -> u32 {
                T::default_max_ulps()
            }

            fn ulps_eq(&self, other: &$right, epsilon: T::Epsilon, max_ulps: u32) -> bool {
                all_pairs(self, other, |a, b| a.ulps_eq(b, epsilon.clone(), max_ulps))
            }
        }
    )*};
}

compare! {
    [] Matrix<T>, Matrix<T>;
    ['b] Matrix<T>, MatrixView<'b, T>;
    ['a] MatrixView<'a, T>, Matrix<T>;
    ['a] MatrixView<'a, T>, MatrixView<'a, T>;
}
