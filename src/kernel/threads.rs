//! Fork and join. Work splits by its size alone, so every thread count gives the same bits.

use core::ops::Range;

use super::tuning::{MAX_PIECES, THREAD_WORK};

/// Whether `work` multiplications are worth splitting in two.
#[inline]
pub fn worth_splitting(work: usize) -> bool {
    work >= 2 * THREAD_WORK
}

/// The number of threads that can take work. Asking starts rayon's pool.
pub fn count() -> usize {
    #[cfg(feature = "rayon")]
    return rayon::current_num_threads();
    #[cfg(not(feature = "rayon"))]
    1
}

/// Runs both tasks, side by side if it can. The `dyn` keeps rayon out of the user's build.
fn run_both(left: &mut (dyn FnMut() + Send), right: &mut (dyn FnMut() + Send)) {
    #[cfg(feature = "rayon")]
    if count() > 1 {
        rayon::join(left, right);
        return;
    }
    left();
    right();
}

/// The results of both closures, which may run side by side.
pub fn join<A: Send, B: Send>(
    left: impl FnOnce() -> A + Send,
    right: impl FnOnce() -> B + Send,
) -> (A, B) {
    let (mut left, mut right, mut a, mut b) = (Some(left), Some(right), None, None);
    run_both(&mut || a = left.take().map(|task| task()), &mut || {
        b = right.take().map(|task| task())
    });
    a.zip(b).expect("both tasks have run")
}

/// The number of pieces for `work` multiplications: a power of two, to share out evenly.
#[inline]
pub fn pieces(work: usize, most: usize) -> usize {
    1 << (work / THREAD_WORK).min(most).clamp(1, MAX_PIECES).ilog2()
}

/// Splits `range` into `pieces`, maps each, and merges the results pairwise in their order.
pub fn map_reduce<R: Send>(
    range: Range<usize>,
    pieces: usize,
    map: &(dyn Fn(Range<usize>) -> R + Sync),
    merge: &(dyn Fn(R, R) -> R + Sync),
) -> R {
    if pieces <= 1 {
        return map(range);
    }
    let middle = range.start + range.len() / 2;
    let half = |range| map_reduce(range, pieces / 2, map, merge);
    let (left, right) = join(|| half(range.start..middle), || half(middle..range.end));
    merge(left, right)
}

/// Splits two slices of one length alike, at multiples of `grain`, and calls `write` with each
/// piece and its position.
pub fn for_each_piece<T: Send>(
    first: usize,
    (a, b): (&mut [T], &mut [T]),
    grain: usize,
    pieces: usize,
    write: &(impl Fn(usize, &mut [T], &mut [T]) + Sync),
) {
    if pieces <= 1 {
        return write(first, a, b);
    }
    let at = a.len() / 2 / grain * grain;
    let ((a_left, a_right), (b_left, b_right)) = (a.split_at_mut(at), b.split_at_mut(at));
    let half = |first, slices| for_each_piece(first, slices, grain, pieces / 2, write);
    join(|| half(first, (a_left, b_left)), || half(first + at, (a_right, b_right)));
}
