//! Keeping squares in range, by scaling that rounds nothing.

use alloc::vec::Vec;

use crate::scalar::{Real, exponent, is_moderate, power_of_two};

/// Powers of two that the columns of [A | B] are multiplied by, to keep their squares in range.
#[derive(Clone, Debug, Default)]
pub struct Shifts(pub Vec<i32>);

impl Shifts {
    /// Holds nothing if all are zero, which lets a pass skip them.
    pub fn new(shifts: impl Iterator<Item = i32> + Clone) -> Self {
        Self(if shifts.clone().all(|shift| shift == 0) { Vec::new() } else { shifts.collect() })
    }

    #[inline]
    pub fn of(&self, column: usize) -> i32 {
        self.0.get(column).copied().unwrap_or(0)
    }

    /// The shift for a column whose largest entry is `size`: none, if it needs none.
    #[inline]
    pub fn needed<F: Real>(size: F) -> i32 {
        // Leaves room for the length of a column to exceed its largest entry.
        let headroom = power_of_two::<F>(exponent(F::max_value()) / 32);
        if size.is_zero() || (is_moderate(size) && is_moderate(size * headroom)) {
            return 0;
        }
        exponent(power_of_two::<F>(-exponent(size)))
    }
}
