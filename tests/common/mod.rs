//! What the test binaries share. Each uses only a part of it.
#![allow(dead_code, unused_imports, unused_macros)]

pub mod check;
pub mod digits;
pub mod field;
pub mod layout;
pub mod oracle;
pub mod problem;
pub mod random;
pub mod reference;
pub mod statistics;
pub mod threads;

pub use check::*;
pub(crate) use check::{assert_error, assert_names};
pub(crate) use field::for_each_scalar;
pub use field::{C32, C64, Field, widen};
pub use layout::for_each_layout;
pub use oracle::{Oracle, Truth};
pub use problem::{Problem, line};
pub use random::Random;
pub use threads::{assert_same_on_any_threads, for_each_seed, on_threads};

use leastsq::Method;

pub const METHODS: [Method; 6] = [
    Method::Auto,
    Method::GaussJordan,
    Method::Cholesky,
    Method::DoubledCholesky,
    Method::Qr,
    Method::PivotedQr,
];

pub const NOT_FINITE: [f64; 3] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
