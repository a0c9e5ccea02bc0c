//! The four built-in scalars, so that a test is written once for all of them.

use std::fmt::Debug;

use leastsq::{Complex, Scalar};
use num_traits::ToPrimitive;

pub type C32 = Complex<f32>;
pub type C64 = Complex<f64>;

pub trait Field: Scalar<Real: Debug> + Debug {
    const COMPLEX: bool;
    const SINGLE: bool;
    const EPSILON: f64 = if Self::SINGLE { f32::EPSILON as f64 } else { f64::EPSILON };
    /// The digits promised for this type on a problem of any shape and rank.
    const DIGITS: f64 = if Self::SINGLE { 6.5 } else { 14.0 };

    /// Rounds to this type. A real type drops the imaginary part.
    fn narrow(z: C64) -> Self;

    fn of(x: f64) -> Self {
        Self::narrow(x.into())
    }

    fn wide(self) -> C64 {
        C64::new(widen(self.re()), widen(self.im()))
    }

    fn times(self, factor: f64) -> Self {
        Self::narrow(self.wide() * factor)
    }
}

pub fn widen(x: impl ToPrimitive) -> f64 {
    x.to_f64().unwrap()
}

macro_rules! field {
    ($type:ty, complex: $complex:expr, single: $single:expr, |$z:ident| $narrow:expr) => {
        impl Field for $type {
            const COMPLEX: bool = $complex;
            const SINGLE: bool = $single;

            fn narrow($z: C64) -> Self {
                $narrow
            }
        }
    };
}

field!(f32, complex: false, single: true, |z| z.re as f32);
field!(f64, complex: false, single: false, |z| z.re);
field!(C32, complex: true, single: true, |z| C32::new(z.re as f32, z.im as f32));
field!(C64, complex: true, single: false, |z| z);

/// Makes four tests of each generic function named.
macro_rules! for_each_scalar {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            #[test]
            fn f32() {
                super::$test::<f32>();
            }
            #[test]
            fn f64() {
                super::$test::<f64>();
            }
            #[test]
            fn c32() {
                super::$test::<crate::common::C32>();
            }
            #[test]
            fn c64() {
                super::$test::<crate::common::C64>();
            }
        }
    )+};
}
pub(crate) use for_each_scalar;
