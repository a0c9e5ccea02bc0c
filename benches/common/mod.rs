//! What `cargo bench` and the `peers` package share. None of it uses leastsq.

pub mod markdown;
pub mod problem;
pub mod truth;
