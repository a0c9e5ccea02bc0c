//! The loops that the time goes into, and all that knows of instruction sets or threads.
//!
//! Each SIMD kernel is written once, over fearless_simd's native vector. [`switch`] sends `f32`
//! and `f64` to them and every other type to the [`plain`] loops.

mod by_rows;
mod complex;
mod copy;
mod doubled;
mod gram;
mod matvec;
mod panel;
mod plain;
mod prefetch;
mod product;
mod simd;
mod sweep;
mod switch;
#[cfg(test)]
mod tests;
pub(crate) mod threads;
pub(crate) mod tuning;
mod vector;

pub(crate) use doubled::{Doubled, Tripled, has_doubled_precision};
pub(crate) use panel::Panel;
pub(crate) use prefetch::{Footprint, fetch_beyond};
pub(crate) use product::{Part, Sign};
pub(crate) use simd::{keep_loop_scalar, vectorized};
pub(crate) use sweep::Precision;
pub(crate) use switch::{
    add_doubled_gram, add_gradient, add_gram, add_matvec, add_product, convert_into, copy, residual,
};
pub(crate) use vector::{add_multiple, dot, doubled_dot, largest, length, sum_of};
