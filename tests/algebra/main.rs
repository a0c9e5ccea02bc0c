//! Matrices, views and the public factorizations.

#[path = "../common/mod.rs"]
mod common;

mod display;
mod factorizations;
mod matrix;
mod operators;
mod views;
