//! Rows that arrive one after another, and need not be kept.

mod accumulator;
mod rolling;
#[cfg(feature = "serde")]
mod saved;
mod solving;
mod summary;

pub use accumulator::Accumulator;
pub use rolling::Rolling;
