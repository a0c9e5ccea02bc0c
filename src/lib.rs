//! x
#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

mod error;
mod factor;
mod input;
mod kernel;
mod matrix;
mod scalar;
mod solve;
mod view;

pub use error::{Error, Method, Result};
pub use factor::{Cholesky, Qr};
pub use input::{AsMatrix, AsVector};
pub use matrix::Matrix;
pub use num_complex::Complex;
pub use scalar::{Element, Real, Scalar};
pub use solve::{Factored, LeastSquares, Projection, Solution, least_squares, project};
pub use view::MatrixView;
