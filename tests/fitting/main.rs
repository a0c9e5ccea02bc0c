//! The options of `LeastSquares`, regression statistics and polynomials.

#[path = "../common/mod.rs"]
mod common;

mod bounds;
mod combined;
mod equality;
mod polynomials;
mod regression;
mod reuse;
mod ridge;
mod stress;
mod weights;

/// The condition numbers at which every option keeps its digits.
fn conditions<T: common::Field>() -> &'static [f64] {
    if T::SINGLE { &[1.0, 1e3] } else { &[1.0, 1e3, 1e5, 1e7] }
}

/// These values in the real type of `T`, and the same values again for the oracle.
fn reals<T: common::Field>(values: &[f64]) -> (Vec<T::Real>, Vec<f64>) {
    values.iter().map(|&value| (T::of(value).re(), T::of(value).wide().re)).unzip()
}
