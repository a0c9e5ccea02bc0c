//! Statistics of a fit, and polynomials.

mod distribution;
pub(crate) mod model;
mod polynomial;
mod regress;
mod statistics;
mod summary;

pub use polynomial::{Polynomial, polyfit, polyfit_weighted};
pub use regress::Regression;
pub use statistics::{Interval, Prediction, Statistics, Undetermined};
