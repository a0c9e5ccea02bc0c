//! The one error type.

use core::fmt;

use crate::method::Method;

/// The result of a call that checks its input.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// What went wrong, and where. Rows, columns and pivots count from zero.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// An argument's shape does not fit the others. A vector counts as one column.
    Shape {
        /// The argument's name.
        argument: &'static str,
        /// The rows and columns that would fit.
        expected: (usize, usize),
        /// The rows and columns that it has.
        found: (usize, usize),
    },
    /// A row is not as long as the first.
    Ragged {
        /// The row.
        row: usize,
        /// The length of the first row.
        expected: usize,
        /// The length of this one.
        found: usize,
    },
    /// A matrix of this shape cannot be addressed.
    TooLarge {
        /// The rows asked for.
        rows: usize,
        /// The columns asked for.
        cols: usize,
    },
    /// The data does not have the length that the shape needs.
    DataLength {
        /// The rows asked for.
        rows: usize,
        /// The columns asked for.
        cols: usize,
        /// The entries that they need.
        needed: usize,
        /// The entries given.
        found: usize,
    },
    /// An entry is NaN or infinite.
    NotFinite {
        /// The argument's name.
        argument: &'static str,
        /// The entry's row.
        row: usize,
        /// The entry's column.
        col: usize,
    },
    /// A value is outside what its argument allows.
    Invalid {
        /// The argument's name.
        argument: &'static str,
        /// The entry, if the argument has several.
        index: Option<usize>,
        /// What is wrong with it.
        reason: &'static str,
    },
    /// The matrix is singular to working precision.
    Singular {
        /// The pivot that vanished.
        pivot: usize,
    },
    /// The matrix is not positive definite to working precision.
    NotPositiveDefinite {
        /// The argument's name.
        argument: &'static str,
        /// The first pivot that is not positive.
        pivot: usize,
    },
    /// An entry is not the conjugate of its mirror image.
    NotSymmetric {
        /// The argument's name.
        argument: &'static str,
        /// The entry's row.
        row: usize,
        /// The entry's column.
        col: usize,
    },
    /// The method that was asked for cannot solve this problem.
    NotConverged {
        /// The method asked for.
        method: Method,
        /// The method to use.
        instead: Method,
    },
    /// An entry of the result is too large or too small for the scalar type.
    OutOfRange {
        /// The entry, or its row in a matrix.
        index: usize,
    },
    /// No x satisfies all the constraints.
    Infeasible,
    /// The data cannot determine a polynomial of this degree.
    Degree {
        /// The degree asked for.
        degree: usize,
        /// The number of values of t that can be told apart, in the precision of the type.
        distinct: usize,
    },
    /// Two options have no meaning together.
    Conflict {
        /// One option.
        first: &'static str,
        /// The other.
        second: &'static str,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Shape { argument, expected: (m, 1), found: (rows, 1) } => {
                write!(f, "`{argument}` has length {rows}, but must have length {m}")
            }
            Self::Shape { argument, expected: (1, n), found: (1, cols) } => {
                write!(f, "`{argument}` has {cols} columns, but must have {n}")
            }
            Self::Shape { argument, expected: (m, n), found: (rows, cols) } => {
                write!(f, "`{argument}` is {rows}×{cols}, but must be {m}×{n}")
            }
            Self::Ragged { row, expected, found } => {
                write!(f, "row {row} of `rows` has {found} entries, but row 0 has {expected}")
            }
            Self::TooLarge { rows, cols } => {
                write!(f, "a {rows}×{cols} matrix is too large: its size overflows")
            }
            Self::DataLength { rows, cols, needed, found } => {
                write!(
                    f,
                    "`data` has {found} entries, but this {rows}×{cols} matrix needs {needed}"
                )
            }
            Self::NotFinite { argument, row, col } => {
                write!(f, "`{argument}` has NaN or infinity at row {row}, column {col}")
            }
            Self::Invalid { argument, index: Some(index), reason } => {
                write!(f, "entry {index} of `{argument}` {reason}")
            }
            Self::Invalid { argument, index: None, reason } => write!(f, "`{argument}` {reason}"),
            Self::Singular { pivot } => write!(f, "the matrix is singular: pivot {pivot} vanishes"),
            Self::NotPositiveDefinite { argument, pivot } => {
                write!(f, "`{argument}` is not positive definite: pivot {pivot} is not positive")
            }
            Self::NotSymmetric { argument, row, col } => {
                write!(f, "`{argument}` is not symmetric at row {row}, column {col}")
            }
            Self::NotConverged { method, instead } => {
                write!(
                    f,
                    "{method} cannot converge on this problem; use {instead} (`Method::{instead:?}`)"
                )
            }
            Self::OutOfRange { index } => {
                write!(f, "entry {index} of the result does not fit in the scalar type")
            }
            Self::Infeasible => {
                f.write_str("the constraints contradict each other: no x satisfies them all")
            }
            Self::Degree { degree, distinct } => {
                write!(
                    f,
                    "`degree` is {degree}, but only {distinct} values of `t` can be told apart"
                )
            }
            Self::Conflict { first, second } => {
                write!(f, "`{first}` cannot be combined with `{second}`")
            }
        }
    }
}

impl core::error::Error for Error {}

/// Checks that `argument` has the `expected` shape.
#[inline]
pub(crate) fn check_shape(
    argument: &'static str,
    found: (usize, usize),
    expected: (usize, usize),
) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Error::Shape { argument, expected, found }) }
}

/// The number of entries in a `rows`×`cols` matrix of `T`, if memory can be addressed for them.
#[inline]
pub(crate) fn checked_len<T>(rows: usize, cols: usize) -> Result<usize> {
    rows.checked_mul(cols)
        .filter(|&len| core::alloc::Layout::array::<T>(len).is_ok())
        .ok_or(Error::TooLarge { rows, cols })
}

/// Checks that `found` entries fill a `rows`×`cols` matrix of `T` exactly.
#[inline]
pub(crate) fn check_len<T>(rows: usize, cols: usize, found: usize) -> Result<()> {
    let needed = checked_len::<T>(rows, cols)?;
    if needed == found { Ok(()) } else { Err(Error::DataLength { rows, cols, needed, found }) }
}
