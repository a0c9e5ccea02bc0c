//! The scalar types that are timed.

pub use num_complex::Complex64;

use crate::common::problem::Problem;
use crate::entry::Entry;
use crate::peers::Peers;

pub trait Field: Copy + Default + 'static {
    /// The letter that begins LAPACK's routines for this type.
    const LAPACK: char;
    /// Real multiplications in one product.
    const COST: f64;

    /// The real part, then any imaginary part.
    fn parts(self) -> impl Iterator<Item = f64>;

    /// Every peer's solver for a problem of full rank.
    fn solvers<'a>(peers: &'a Peers, problem: &'a Problem<Self>) -> Vec<Entry<'a>>;
}

macro_rules! field {
    ($type:ty, $letter:literal, $cost:literal, $parts:expr) => {
        impl Field for $type {
            const LAPACK: char = $letter;
            const COST: f64 = $cost;

            fn parts(self) -> impl Iterator<Item = f64> {
                $parts(self).into_iter()
            }

            fn solvers<'a>(peers: &'a Peers, problem: &'a Problem<Self>) -> Vec<Entry<'a>> {
                peers.full_rank(problem)
            }
        }
    };
}

field!(f32, 's', 1.0, |x| [f64::from(x)]);
field!(f64, 'd', 1.0, |x| [x]);
field!(Complex64, 'z', 4.0, |z: Complex64| [z.re, z.im]);
