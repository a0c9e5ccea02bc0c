//! Running on a chosen number of threads.

use std::fmt::Debug;
use std::ops::Range;
use std::panic::catch_unwind;

use rayon::prelude::*;

/// Runs `work` in a pool of its own.
pub fn on_threads<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.unwrap().install(work)
}

/// Every field of the result has the same bits, whatever the number of threads.
#[track_caller]
pub fn assert_same_on_any_threads<R: Debug>(what: &str, work: impl Fn() -> R + Sync) {
    // `Debug` prints a float in full, and unlike `==` it tells the two zeros apart.
    let printed = |threads| on_threads(threads, || format!("{:?}", work()));
    let alone = printed(1);
    for threads in [2, 5] {
        assert!(printed(threads) == alone, "{what}: {threads} threads differ from one");
    }
}

/// Runs every trial, and lists those that fail. Each has a seed of its own, to be replayed alone.
pub fn for_each_seed(seeds: Range<u64>, trial: fn(u64)) {
    let fails = |&seed: &u64| catch_unwind(|| trial(seed)).is_err();
    let failures: Vec<u64> = seeds.into_par_iter().filter(fails).collect();
    assert!(failures.is_empty(), "{} seeds failed: {failures:?}", failures.len());
}
