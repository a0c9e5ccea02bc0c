//! Running on a chosen number of threads.

use std::fmt::Debug;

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
