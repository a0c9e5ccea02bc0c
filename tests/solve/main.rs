//! `least_squares` and `project`, judged against the exact oracle.

#[path = "../common/mod.rs"]
mod common;

mod accuracy;
mod bad_input;
mod cases;
mod foreign;
mod grid;
mod large;
mod methods;
mod properties;
mod range;
mod rank;
mod stress;
mod threads;
