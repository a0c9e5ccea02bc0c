//! The vector type that every kernel is written over, and the choice of instruction set.
//!
//! A kernel and all that it calls must be `#[inline(always)]`, or it is compiled for the baseline.

use core::ops::Range;

use fearless_simd::Level;
use fearless_simd::prelude::*;

use crate::scalar::Real;

/// `f32` or `f64`.
pub trait Lane: SimdFloatElement + Real {}

impl<E: SimdFloatElement + Real> Lane for E {}

/// The widest vector of `E` that the instruction set `S` has.
pub type Vector<S, E> = <E as SimdFloatElement>::Native<S>;

/// The bytes in the widest vector of any instruction set, and in a cache line.
pub const WIDEST: usize = 64;

/// The `f64`s in that vector.
pub const MOST_LANES: usize = WIDEST / size_of::<f64>();

/// The best instruction set of this machine.
#[inline(always)]
pub fn level() -> Level {
    Level::try_detect().unwrap_or(Level::baseline())
}

/// Evaluates `$body` with `$simd` bound to the instruction set `$level`.
///
/// Unlike fearless_simd's macro, it leaves out SSE4.2, which has nothing for these kernels and
/// would add a third to the build. The same `--cfg disable_dispatch_avx512` forces AVX2.
macro_rules! dispatch {
    ($level:expr, $simd:pat => $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        let result = match ($level.as_avx512(), $level.as_avx2(), $level.as_sse2()) {
            #[cfg(not(disable_dispatch_avx512))]
            (Some(token), _, _) => $crate::kernel::simd::run(token, #[inline(always)] |$simd| $body),
            (_, Some(token), _) => $crate::kernel::simd::run(token, #[inline(always)] |$simd| $body),
            (_, _, token) => {
                let token = token.expect("x86-64 has SSE2");
                $crate::kernel::simd::out_of_line(token, #[inline(always)] || { let $simd = token; $body })
            }
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!($level, $simd => $body);
        result
    }};
}
pub(super) use dispatch;

/// Runs `work`, compiled for the instruction set `S`.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn run<S: Simd, R>(simd: S, work: impl FnOnce(S) -> R) -> R {
    simd.vectorize(
        #[inline(always)]
        || work(simd),
    )
}

/// Runs a plain loop compiled for the best instruction set, so that the compiler may use its
/// vectors and its fused multiply-add. Mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    let level = level();
    dispatch!(level, _simd => work())
}

/// Keeps the compiler from vectorizing across the turns of a loop, where it would use gathers,
/// which are slower than the plain loads that they replace.
#[inline(always)]
pub fn keep_loop_scalar() {
    core::hint::black_box(());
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

/// Where each whole vector of a slice of length `len` starts.
#[inline(always)]
pub fn steps<S: Simd, E: Lane>(len: usize) -> impl Iterator<Item = usize> {
    (0..len / lanes::<S, E>()).map(
        #[inline(always)]
        |k| k * lanes::<S, E>(),
    )
}

/// Cuts columns into strips of up to `most` vectors. The last two share what is left evenly, so
/// that none is narrower than one vector.
#[inline(always)]
pub fn strips(
    cols: Range<usize>,
    lanes: usize,
    most: usize,
) -> impl Iterator<Item = Range<usize>> + Clone {
    let mut start = cols.start;
    core::iter::from_fn(move || {
        let left = (cols.end - start).div_ceil(lanes);
        let vectors = if left > most && left < 2 * most { left / 2 } else { most };
        let strip = start..cols.end.min(start + vectors * lanes);
        start = strip.end;
        (!strip.is_empty()).then_some(strip)
    })
}

/// The first `count` lanes, which a last vector shares with the one before it.
#[inline(always)]
pub fn overlap<S: Simd, E: Lane>(simd: S, count: usize) -> <Vector<S, E> as SimdBase<S>>::Mask {
    let numbers = Vector::<S, E>::from_fn(
        simd,
        #[inline(always)]
        |k| (k as u8).into(),
    );
    numbers.simd_lt(splat::<S, E>(simd, (count as u8).into()))
}

#[inline(always)]
pub fn splat<S: Simd, E: Lane>(simd: S, value: E) -> Vector<S, E> {
    Vector::<S, E>::splat(simd, value)
}

#[inline(always)]
pub fn load<S: Simd, E: Lane>(simd: S, from: &[E], at: usize) -> Vector<S, E> {
    Vector::<S, E>::from_slice(simd, &from[at..at + lanes::<S, E>()])
}

/// The vector at the same place in each of `N` slices.
#[inline(always)]
pub fn load_each<S: Simd, E: Lane, const N: usize>(
    simd: S,
    from: &[&[E]; N],
    at: usize,
) -> [Vector<S, E>; N] {
    let mut vectors = [splat(simd, E::zero()); N];
    for k in 0..N {
        vectors[k] = load(simd, from[k], at);
    }
    vectors
}

#[inline(always)]
pub fn store<S: Simd, E: Lane>(vector: Vector<S, E>, to: &mut [E], at: usize) {
    vector.store_slice(&mut to[at..at + lanes::<S, E>()]);
}

/// The sum of each vector's lanes. Pairing vectors up costs three operations for each, where
/// summing one alone costs up to eight.
#[inline(always)]
pub fn lane_sums<S: Simd, E: Lane, const N: usize>(mut vectors: [Vector<S, E>; N]) -> [E; N] {
    let lanes = lanes::<S, E>();
    // Each call has constant arguments, so that its loop is unrolled into registers.
    add_pairs::<S, E, N>(&mut vectors, N);
    if lanes > 2 {
        add_pairs::<S, E, N>(&mut vectors, N.div_ceil(2));
    }
    if lanes > 4 {
        add_pairs::<S, E, N>(&mut vectors, N.div_ceil(4));
    }
    if lanes > 8 {
        add_pairs::<S, E, N>(&mut vectors, N.div_ceil(8));
    }
    let mut sums = [E::zero(); N];
    for k in 0..N {
        sums[k] = vectors[k / lanes][k % lanes];
    }
    sums
}

/// Adds neighbouring lanes of the first `count` vectors, which leaves half as many.
#[inline(always)]
fn add_pairs<S: Simd, E: Lane, const N: usize>(vectors: &mut [Vector<S, E>; N], count: usize) {
    for k in 0..count.div_ceil(2) {
        let (even, odd) = vectors[2 * k].deinterleave(vectors[(2 * k + 1).min(count - 1)]);
        vectors[k] = even + odd;
    }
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

    /// Adds a·(`high` + `low`).
    #[inline(always)]
    pub fn add_doubled_product(&mut self, a: S::f64s, high: S::f64s, low: S::f64s) {
        let before = self.high;
        self.high = a.mul_add_precise(high, before);
        self.low += a.mul_add(low, a.mul_add_precise(high, before - self.high));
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
