//! `+ - * /` and `==`. A mistake in shape panics with both shapes.

use alloc::vec::Vec;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use num_complex::Complex;

use super::{Matrix, filled, or_panic};
use crate::kernel::{self, Sign};
use crate::scalar::Element;
use crate::view::MatrixView;

#[cold]
#[track_caller]
fn mismatch(verb: &str, (m, n): (usize, usize), (p, q): (usize, usize)) -> ! {
    panic!("cannot {verb} a {m}×{n} and a {p}×{q} matrix")
}

/// A matrix or a view, owned or borrowed.
trait Operand<T>: Sized {
    fn operand(&self) -> MatrixView<'_, T>;

    /// A matrix to write the result in, which is this one if it is owned.
    fn into_owned(self) -> Matrix<T>
    where
        T: Clone + 'static,
    {
        self.operand().to_matrix()
    }
}

impl<T> Operand<T> for Matrix<T> {
    fn operand(&self) -> MatrixView<'_, T> {
        self.view()
    }

    fn into_owned(self) -> Self {
        self
    }
}

impl<T> Operand<T> for MatrixView<'_, T> {
    fn operand(&self) -> MatrixView<'_, T> {
        *self
    }
}

impl<T, O: Operand<T>> Operand<T> for &O {
    fn operand(&self) -> MatrixView<'_, T> {
        (**self).operand()
    }
}

impl<T: Clone> Matrix<T> {
    fn update(&mut self, f: impl Fn(T) -> T) {
        self.data.iter_mut().for_each(|entry| *entry = f(entry.clone()));
    }

    #[track_caller]
    fn combine(&mut self, verb: &str, other: MatrixView<'_, T>, f: impl Fn(T, T) -> T) {
        if self.shape() != other.shape() {
            mismatch(verb, self.shape(), other.shape());
        }
        for i in 0..self.rows {
            for (entry, term) in self.row_mut(i).iter_mut().zip(other.row_iter(i)) {
                *entry = f(entry.clone(), term.clone());
            }
        }
    }
}

fn updated<T: Element>(a: impl Operand<T>, f: impl Fn(T) -> T) -> Matrix<T> {
    let mut result = a.into_owned();
    result.update(f);
    result
}

#[track_caller]
#[inline]
fn times_vector<T: Element>(a: MatrixView<'_, T>, x: &[T]) -> Vec<T> {
    if a.ncols() != x.len() {
        mismatch("multiply", a.shape(), (x.len(), 1));
    }
    let mut y = filled(T::zero(), a.nrows());
    kernel::add_matvec(&mut y, Sign::Plus, a, x);
    y
}

/// Expands `$each!` for every kind of operand with entries of type `$entry`.
macro_rules! for_operands {
    ($each:ident, $entry:ty $(, $extra:ty)?) => {
        $each!(Matrix<$entry> $(, $extra)?);
        $each!(&Matrix<$entry> $(, $extra)?);
        $each!(MatrixView<'_, $entry> $(, $extra)?);
        $each!(&MatrixView<'_, $entry> $(, $extra)?);
    };
}

macro_rules! entrywise {
    ($trait:ident::$method:ident, $verb:literal, $left:ty, $right:ty) => {
        impl<T: Element> $trait<$right> for $left {
            type Output = Matrix<T>;

            #[track_caller]
            fn $method(self, other: $right) -> Matrix<T> {
                let mut result = self.into_owned();
                result.combine($verb, other.operand(), T::$method);
                result
            }
        }
    };
}

macro_rules! with_matrix {
    ($right:ty, $left:ty) => {
        entrywise!(Add::add, "add", $left, $right);
        entrywise!(Sub::sub, "subtract", $left, $right);

        impl<T: Element> Mul<$right> for $left {
            type Output = Matrix<T>;

            #[track_caller]
            #[inline]
            fn mul(self, other: $right) -> Matrix<T> {
                let (a, b) = (self.operand(), other.operand());
                if a.ncols() != b.nrows() {
                    mismatch("multiply", a.shape(), b.shape());
                }
                or_panic(a.matmul(b))
            }
        }
    };
}

macro_rules! with_vector {
    ($left:ty, $([$($generics:tt)*] $vector:ty),*) => {$(
        impl<T: Element, $($generics)*> Mul<$vector> for $left {
            type Output = Vec<T>;

            #[track_caller]
            #[inline]
            fn mul(self, x: $vector) -> Vec<T> {
                times_vector(self.operand(), &x[..])
            }
        }
    )*};
}

macro_rules! operators {
    ($operand:ty) => {
        for_operands!(with_matrix, T, $operand);
        with_vector!($operand, [] &[T], [] &Vec<T>, [] Vec<T>, [const N: usize] &[T; N], [const N: usize] [T; N]);

        impl<T: Element> Mul<T> for $operand {
            type Output = Matrix<T>;

            fn mul(self, factor: T) -> Matrix<T> {
                updated(self, |entry| entry * factor.clone())
            }
        }

        impl<T: Element + Div<Output = T>> Div<T> for $operand {
            type Output = Matrix<T>;

            fn div(self, divisor: T) -> Matrix<T> {
                updated(self, |entry| entry / divisor.clone())
            }
        }

        impl<T: Element + Neg<Output = T>> Neg for $operand {
            type Output = Matrix<T>;

            fn neg(self) -> Matrix<T> {
                updated(self, T::neg)
            }
        }

        impl<T: Element> AddAssign<$operand> for Matrix<T> {
            #[track_caller]
            fn add_assign(&mut self, other: $operand) {
                self.combine("add", other.operand(), T::add);
            }
        }

        impl<T: Element> SubAssign<$operand> for Matrix<T> {
            #[track_caller]
            fn sub_assign(&mut self, other: $operand) {
                self.combine("subtract", other.operand(), T::sub);
            }
        }

        impl<T: Element> MulAssign<$operand> for Matrix<T> {
            #[track_caller]
            fn mul_assign(&mut self, other: $operand) {
                *self = &*self * other;
            }
        }
    };
}

for_operands!(operators, T);

impl<T: Element> MulAssign<T> for Matrix<T> {
    fn mul_assign(&mut self, factor: T) {
        self.update(|entry| entry * factor.clone());
    }
}

impl<T: Element + Div<Output = T>> DivAssign<T> for Matrix<T> {
    fn div_assign(&mut self, divisor: T) {
        self.update(|entry| entry / divisor.clone());
    }
}

macro_rules! scalar_on_the_left {
    ($operand:ty, $scalar:ty) => {
        impl Mul<$operand> for $scalar {
            type Output = Matrix<$scalar>;

            #[inline]
            fn mul(self, a: $operand) -> Matrix<$scalar> {
                a * self
            }
        }
    };
}

/// The orphan rule allows `scalar * matrix` only type by type.
macro_rules! scalars_on_the_left {
    ($($scalar:ty),*) => {$(for_operands!(scalar_on_the_left, $scalar, $scalar);)*};
}

scalars_on_the_left!(
    f32,
    f64,
    Complex<f32>,
    Complex<f64>,
    i8,
    i16,
    i32,
    i64,
    i128,
    isize,
    u8,
    u16,
    u32,
    u64,
    u128,
    usize
);

impl<T: PartialEq> PartialEq<MatrixView<'_, T>> for MatrixView<'_, T> {
    fn eq(&self, other: &MatrixView<'_, T>) -> bool {
        self.shape() == other.shape() && self.iter().eq(other.iter())
    }
}

impl<T: PartialEq> PartialEq<Matrix<T>> for MatrixView<'_, T> {
    fn eq(&self, other: &Matrix<T>) -> bool {
        *self == other.view()
    }
}

impl<T: PartialEq> PartialEq<MatrixView<'_, T>> for Matrix<T> {
    fn eq(&self, other: &MatrixView<'_, T>) -> bool {
        self.view() == *other
    }
}
