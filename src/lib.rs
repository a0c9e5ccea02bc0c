//! Dense linear least squares: fast, right to the last digit, and never silently wrong.
//!
//! ```
//! use leastsq::{Matrix, least_squares};
//!
//! let a = Matrix::from([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]);
//! let solution = least_squares(&a, &[6.0, 0.0, 0.0])?;
//! assert_eq!(solution.x, [5.0, -3.0]);
//! # Ok::<(), leastsq::Error>(())
//! ```
//!
//! | To | Call |
//! |---|---|
//! | minimise ‖Ax − b‖ for any shape and rank | [`least_squares`] |
//! | split b into b∥ and b⊥ | [`project`] |
//! | add weights, a ridge, constraints or many right-hand sides | [`LeastSquares`] |
//! | get standard errors, p values and predictions | [`LeastSquares::regress`] |
//! | fit a polynomial | [`polyfit`] |
//! | fit more rows than memory holds, or the last few | [`Accumulator`], [`Rolling`] |
//! | multiply, factor and invert | [`Matrix`], [`MatrixView`] |
//!
//! Entries may be `f32`, `f64`, [`Complex`] of either, or another crate's `Float`.
//!
//! | Feature | Adds |
//! |---|---|
//! | `std` (default) | the choice of SIMD instructions at run time |
//! | `rayon` (default) | threads for large problems |
//! | `libm` | float functions for `no_std`, in place of `std` |
//! | `ndarray`, `nalgebra`, `faer` | those crates' matrices as arguments, with no copy |
//! | `serde` | saving matrices, results and accumulators |
//! | `approx` | approximate comparison of matrices |

#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(not(any(feature = "std", feature = "libm")))]
compile_error!("leastsq needs its `std` feature or, for `no_std`, its `libm` feature");

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

mod error;
mod factor;
mod input;
mod interop;
mod kernel;
mod matrix;
mod method;
mod regression;
mod scalar;
mod solve;
mod stream;
mod view;

pub use error::{Error, Result};
pub use factor::{Cholesky, Qr};
pub use input::{AsMatrix, AsVector};
pub use matrix::Matrix;
pub use method::Method;
pub use num_complex::Complex;
pub use regression::{
    Interval, Polynomial, Prediction, Regression, Statistics, Undetermined, polyfit,
    polyfit_weighted,
};
pub use scalar::{Element, Real, Scalar};
pub use solve::{Factored, LeastSquares, Projection, Solution, least_squares, project};
pub use stream::{Accumulator, Rolling};
pub use view::MatrixView;

/// Runs the code in the manual as doctests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/accuracy.md")]
#[doc = include_str!("../docs/fitting.md")]
#[doc = include_str!("../docs/methods.md")]
#[cfg_attr(feature = "ndarray", doc = include_str!("../docs/migrating.md"))]
#[cfg_attr(feature = "serde", doc = include_str!("../docs/streaming.md"))]
struct Manual;
