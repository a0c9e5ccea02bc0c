//! The vector type that every kernel is written over, and the choice of instruction set.
//!
//! A kernel and all that it calls must be `#[inline(always)]`, or it is compiled for the baseline.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use crate::scalar::Real;

/// `f32` or `f64`.
pub trait Lane: SimdFloatElement + Real {}

impl<E: SimdFloatElement + Real> Lane for E {}

/// The widest vector of `E` that the instruction set `S` has.
pub type Vector<S, E> = <E as SimdFloatElement>::Native<S>;

/// The bytes in the widest vector of any instruction set, and in a cache line.
pub const WIDEST: usize = 64;

/// The best instruction set of this machine.
#[inline(always)]
pub fn level() -> Level {
    Level::try_detect().unwrap_or(Level::baseline())
}

/// Runs a plain loop compiled for the best instruction set, so that the compiler may use its
/// vectors and its fused multiply-add. Mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    dispatch!(level(), _simd => work())
}

#[inline(always)]
pub const fn lanes<S: Simd, E: Lane>() -> usize {
    Vector::<S, E>::LEN
}

/// Whether there are registers for the large tiles: AVX-512 has 32, and AVX2 has 16.
#[inline(always)]
pub const fn has_large_tiles<S: Simd>() -> bool {
    lanes::<S, f64>() * size_of::<f64>() == WIDEST
}

#[inline(always)]
pub fn splat<S: Simd, E: Lane>(simd: S, value: E) -> Vector<S, E> {
    Vector::<S, E>::splat(simd, value)
}

#[inline(always)]
pub fn load<S: Simd, E: Lane>(simd: S, from: &[E], at: usize) -> Vector<S, E> {
    Vector::<S, E>::from_slice(simd, &from[at..][..lanes::<S, E>()])
}

#[inline(always)]
pub fn store<S: Simd, E: Lane>(vector: Vector<S, E>, to: &mut [E], at: usize) {
    vector.store_slice(&mut to[at..][..lanes::<S, E>()]);
}

/// Writes the sum of each vector's lanes to `sums`. Pairing vectors up costs three operations
/// for each, where summing one alone costs up to eight.
#[inline(always)]
pub fn lane_sums<S: Simd, E: Lane, const N: usize>(mut vectors: [Vector<S, E>; N]) -> [E; N] {
    let lanes = lanes::<S, E>();
    let mut count = N;
    for _ in 0..lanes.ilog2() {
        for k in 0..N.div_ceil(2) {
            if 2 * k < count {
                let (even, odd) = vectors[2 * k].deinterleave(vectors[(2 * k + 1).min(count - 1)]);
                vectors[k] = even + odd;
            }
        }
        count = count.div_ceil(2);
    }
    let mut sums = [E::zero(); N];
    for k in 0..N {
        sums[k] = vectors[k / lanes][k % lanes];
    }
    sums
}

/// A sum in doubled precision that costs four operations a term.
///
/// It starts from an offset above every partial sum. `high` then never changes by more than a
/// factor of two, so the part of a term that it took in is an exact difference, and one fused
/// operation recovers the rest. The error is about ε² of the offset, not of each term.
#[derive(Clone, Copy)]
pub struct OffsetSum<S: Simd> {
    pub high: S::f64s,
    pub low: S::f64s,
}

/// With this offset for each unit of the bound on a sum, `high` stays between 2 and 4 units.
pub const OFFSET: f64 = 3.01;

impl<S: Simd> OffsetSum<S> {
    #[inline(always)]
    pub fn new(offset: S::f64s) -> Self {
        Self { high: offset, low: splat(offset.token(), 0.0) }
    }

    /// Adds `term` to `high`, and returns the part that did not fit.
    #[inline(always)]
    pub fn absorb(&mut self, term: S::f64s) -> S::f64s {
        let before = self.high;
        self.high += term;
        term - (self.high - before)
    }

    #[inline(always)]
    pub fn add(&mut self, term: S::f64s) {
        let rest = self.absorb(term);
        self.low += rest;
    }

    #[inline(always)]
    pub fn add_product(&mut self, a: S::f64s, b: S::f64s) {
        let before = self.high;
        self.high = a.mul_add_precise(b, before);
        self.low += a.mul_add_precise(b, before - self.high);
    }

    /// Moves what it can of `low` into `high`, so that the rounding errors of `low` stay small.
    #[inline(always)]
    pub fn renormalize(&mut self) {
        self.low = self.absorb(self.low);
    }
}

/// Runs `work` as a function of its own, still compiled for the instruction set `S`.
#[inline(never)]
pub fn out_of_line<S: Simd, R>(simd: S, work: impl FnOnce() -> R) -> R {
    simd.vectorize(work)
}
