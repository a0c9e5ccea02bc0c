//! The machine's peak arithmetic and memory speed, on all of this pass's threads.

use std::hint::black_box;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use crate::common::problem::Problem;
use crate::entry::{Entry, Who};
use crate::field::Field;
use crate::race::race;

/// Independent sums: more than the pipelines hold, fewer than AVX2 has registers.
const CHAINS: usize = 12;
/// Bytes far beyond any cache.
const UNCACHED: usize = 1 << 28;
/// Operations below which overheads bind a row, not the hardware.
const LARGE: f64 = 1e7;

/// What a row cannot avoid doing.
#[derive(Clone, Copy)]
pub struct Work {
    flops: f64,
    bytes: usize,
}

impl Work {
    /// The normal equations, or elimination where A is square.
    pub fn solve<T: Field>(&Problem { rows, cols, .. }: &Problem<T>) -> Self {
        let (m, n) = (rows.max(cols) as f64, rows.min(cols) as f64);
        let flops = if m == n { 2.0 * n * n * n / 3.0 } else { m * n * n + n * n * n / 3.0 };
        Self { flops: T::COST * flops, bytes: rows * cols * size_of::<T>() }
    }

    pub(crate) fn is_large(self) -> bool {
        self.flops >= LARGE
    }
}

/// The share of `seconds` that the binding limit accounts for, and the name of that limit.
pub(crate) fn share(work: Work, seconds: f64) -> String {
    // Measured anew for each row, since the clock rate drifts and A may fit in a cache.
    let (arithmetic, memory) = (work.flops / peak_flops(), 2.0 * read_time(work.bytes));
    let name = if arithmetic > memory { "arithmetic" } else { "memory" };
    format!("{:.0}% of {name}", 100.0 * arithmetic.max(memory) / seconds)
}

pub(crate) fn describe() -> String {
    format!(
        "The limit is the longer of the normal equations (elimination, if A is square) at the \
         `f64` peak, measured as {:.0} GFLOP/s, and two reads of A, one to solve and one to \
         refine. Memory beyond the caches reads at {:.1} GB/s.",
        peak_flops() / 1e9,
        UNCACHED as f64 / read_time(UNCACHED) / 1e9,
    )
}

fn peak_flops() -> f64 {
    const STEPS: usize = 1 << 20;
    let mut flops = 0;
    let seconds = best_time(|| {
        let each = rayon::broadcast(|_| dispatch!(Level::new(), s => multiply_add(s, STEPS)));
        flops = each.iter().sum();
    });
    flops as f64 / seconds
}

fn best_time(mut work: impl FnMut()) -> f64 {
    let entry = Entry::new(Who::Aside("the machine"), |_| {
        work();
        Ok(())
    });
    race(vec![entry], 0.03)[0].seconds
}

fn read_time(bytes: usize) -> f64 {
    // Several passes in one call hide the cost of waking the threads.
    let passes = (UNCACHED / 4).div_ceil(bytes);
    let data = vec![1.0; bytes / size_of::<f64>()];
    let read_share = |thread: rayon::BroadcastContext| {
        let len = data.len() / thread.num_threads();
        let share = &data[thread.index() * len..][..len];
        (0..passes).for_each(|_| dispatch!(Level::new(), s => read(s, black_box(share))));
    };
    best_time(|| drop(rayon::broadcast(read_share))) / passes as f64
}

/// Returns the number of operations done.
#[inline(always)]
fn multiply_add<S: Simd>(simd: S, steps: usize) -> usize {
    let half = S::f64s::splat(simd, black_box(0.5));
    let mut sums = black_box([half; CHAINS]);
    for _ in 0..steps {
        for sum in &mut sums {
            *sum = sum.mul_add(half, half);
        }
    }
    black_box(sums);
    2 * steps * CHAINS * S::f64s::LEN
}

/// Reads several streams at once, which the prefetchers serve faster than one.
#[inline(always)]
fn read<S: Simd>(simd: S, data: &[f64]) {
    const STREAMS: usize = 4;
    let (lanes, len) = (S::f64s::LEN, data.len() / STREAMS);
    let mut sums = [S::f64s::splat(simd, 0.0); STREAMS];
    for step in 0..len / lanes {
        for (stream, sum) in sums.iter_mut().enumerate() {
            *sum += S::f64s::from_slice(simd, &data[stream * len + step * lanes..][..lanes]);
        }
    }
    black_box(sums);
}
