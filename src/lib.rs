//! Dense linear least squares.
