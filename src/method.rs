//! The names of the factorizations.

use core::fmt;

/// The factorization behind a solve. Each one feeds the same refinement loop.
///
/// κ is the condition number of A with its columns scaled to unit length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Method {
    /// The fastest method that reaches the last digit.
    #[default]
    Auto,
    /// The formula as written, x* = (AᵀA)⁻¹Aᵀb. Needs full rank and a small κ.
    GaussJordan,
    /// The normal equations by Cholesky. Needs full rank and κ below about 1e7.
    Cholesky,
    /// Elimination on A itself, with pivoting. Needs a square matrix of full rank.
    Lu,
    /// AᵀA and its pivoted Cholesky factor in doubled precision. Finds the rank.
    DoubledCholesky,
    /// Householder QR. Needs full rank.
    Qr,
    /// Householder QR in doubled precision, with row and column pivoting. Solves everything,
    /// and is the slowest.
    PivotedQr,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Auto => "automatic",
            Self::GaussJordan => "Gauss-Jordan",
            Self::Cholesky => "Cholesky",
            Self::Lu => "LU",
            Self::DoubledCholesky => "doubled Cholesky",
            Self::Qr => "QR",
            Self::PivotedQr => "pivoted QR",
        })
    }
}
