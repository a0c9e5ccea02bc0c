//! The saved form of an [`Accumulator`]. `docs/streaming.md` describes it.
//!
//! Every float is stored as the bits of an `f64`, because text formats need not round-trip a decimal.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::Any;

use num_traits::Zero;
use serde::de::Error as _;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::accumulator::{Accumulator, BATCH};
use super::summary::{Summary, either, push_record};
use crate::kernel::Doubled;
use crate::matrix::Matrix;
use crate::scalar::{Scalar, convert, exponent, is_complex, parts};
use crate::solve::shifts::Shifts;
use crate::solve::source::assemble;
use crate::view::MatrixView;

const VERSION: u32 = 1;
/// No sum of weighted squares of `f64`s needs a larger shift, or has a row of a larger exponent.
const LARGEST_EXPONENT: u32 = 4096;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Accumulator")]
struct Saved {
    /// First, and checked at once, so that a later layout is never read as this one.
    #[serde(deserialize_with = "known_version")]
    version: u32,
    scalar: String,
    cols: u64,
    rows: u64,
    additions: u64,
    lightest: i32,
    shifts: Vec<i32>,
    /// The upper triangle row by row, as high and low parts.
    gram: Vec<[u64; 2]>,
    pending: Vec<u64>,
}

fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        VERSION => Ok(VERSION),
        other => Err(D::Error::custom(format!(
            "the accumulator has format version {other}, but this release reads version {VERSION}"
        ))),
    }
}

const UNSUPPORTED: &str =
    "only accumulators of f32, f64 and their complex numbers have a saved form";

fn scalar_name<T: Scalar>() -> String {
    format!("{}f{}", if is_complex::<T>() { "complex " } else { "" }, 8 * size_of::<T::Real>())
}

fn upper_triangle(width: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..width).flat_map(move |i| (i..width).map(move |j| (i, j)))
}

impl<T: Scalar> Serialize for Accumulator<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let summary: &dyn Any = either!(&self.summary, summary => summary);
        let summary: &Summary<f64> =
            summary.downcast_ref().ok_or_else(|| S::Error::custom(UNSUPPORTED))?;
        let reals = self
            .pending
            .iter()
            .flat_map(|entry| [entry.re(), entry.im()].into_iter().take(parts::<T>()));
        let entries = upper_triangle(summary.gram.nrows()).map(|at| summary.gram[at]);
        let saved = Saved {
            version: VERSION,
            scalar: scalar_name::<T>(),
            cols: self.cols as u64,
            rows: summary.rows,
            additions: summary.additions,
            lightest: summary.lightest,
            shifts: summary.shifts.0.clone(),
            gram: entries.map(|entry| [entry.high, entry.low].map(f64::to_bits)).collect(),
            pending: reals.map(|real| convert::<_, f64>(real).to_bits()).collect(),
        };
        saved.serialize(serializer)
    }
}

impl<'de, T: Scalar> Deserialize<'de> for Accumulator<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = Saved::deserialize(deserializer)?;
        let mut accumulator = Self::new(0);
        let summary: &mut dyn Any = either!(&mut accumulator.summary, summary => summary);
        let summary: &mut Summary<f64> =
            summary.downcast_mut().ok_or_else(|| D::Error::custom(UNSUPPORTED))?;
        if saved.scalar != scalar_name::<T>() {
            return Err(D::Error::custom(format!(
                "the accumulator holds {}, not {}",
                saved.scalar,
                scalar_name::<T>()
            )));
        }
        let inconsistent = |field| {
            D::Error::custom(format!("the accumulator is inconsistent: its `{field}` is not valid"))
        };
        (accumulator.cols, *summary, accumulator.pending) =
            saved.restore().map_err(inconsistent)?;
        Ok(accumulator)
    }
}

impl Saved {
    /// The columns, the summary and the pending records, or the field that is wrong.
    /// Sizes come from the data, never from a claim.
    fn restore<T: Scalar>(self) -> Result<(usize, Summary<f64>, Vec<T>), &'static str> {
        let require = |holds: bool, field| if holds { Ok(()) } else { Err(field) };
        let cols = u32::try_from(self.cols).map_err(|_| "cols")? as usize;
        let width = if self.gram.is_empty() {
            0
        } else {
            cols.saturating_mul(parts::<T>()).saturating_add(2)
        };
        require(width.checked_mul(width.saturating_add(1)) == Some(2 * self.gram.len()), "gram")?;
        require(width > 0 || self.rows == 0, "rows")?;
        let is_possible = |exponent: &i32| exponent.unsigned_abs() <= LARGEST_EXPONENT;
        require(
            [0, width].contains(&self.shifts.len()) && self.shifts.iter().all(is_possible),
            "shifts",
        )?;
        require(self.lightest == i32::MAX || is_possible(&self.lightest), "lightest")?;

        let mut gram = Matrix::zeros(width, width);
        for (at, bits) in upper_triangle(width).zip(self.gram) {
            let [high, low] = bits.map(f64::from_bits);
            require(high.is_finite() && low.abs() <= f64::EPSILON * high.abs(), "gram")?;
            gram[at] = Doubled { high, low };
        }
        // Cauchy-Schwarz holds for sums of products, with room for their rounding.
        let is_a_sum = |(i, j): (usize, usize)| {
            let (product, squares) = (gram[(i, j)], [gram[(i, i)].high, gram[(j, j)].high]);
            let bound = squares.map(num_traits::Float::sqrt).iter().product::<f64>() * 1.001;
            product.size() <= bound
                && (product.is_zero() || exponent(product.high) < exponent(f64::MAX) * 3 / 4)
        };
        require(upper_triangle(width).all(is_a_sum), "gram")?;

        let record = cols.saturating_add(2);
        let entries: Vec<T> = assemble(self.pending.iter().copied().map(f64::from_bits).collect());
        let is_whole = self.pending.len().is_multiple_of(record.saturating_mul(parts::<T>()));
        require(is_whole && entries.len() / record < BATCH, "pending")?;
        let mut pending = Vec::new();
        for record in entries.chunks_exact(record) {
            let (row, y, weight) =
                (MatrixView::column(&record[..cols]), record[cols], record[cols + 1].re());
            push_record(&mut pending, cols, row, y, weight).map_err(|_| "pending")?;
        }
        let summary = Summary {
            gram,
            shifts: Shifts(self.shifts),
            rows: self.rows,
            additions: self.additions,
            lightest: self.lightest,
        };
        Ok((cols, summary, pending))
    }
}
