//! Fits that see each row only once.

#[path = "../common/mod.rs"]
mod common;

mod accumulator;
mod rolling;
#[cfg(feature = "serde")]
mod saved;
