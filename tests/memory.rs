//! How much memory a solve takes, by a counting allocator.

mod common;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};

use common::layout::by_columns;
use common::{C64, Field, METHODS, Problem, Random, assert_error, on_threads};
use leastsq::{Accumulator, LeastSquares, MatrixView, Rolling, least_squares, polyfit, project};

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(LIVE.fetch_add(layout.size(), SeqCst) + layout.size(), SeqCst);
        // SAFETY: the caller's contract is that of `System.alloc`.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), SeqCst);
        // SAFETY: the pointer came from `System.alloc` with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The counters see every thread, so the tests take turns.
fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// On two threads, `work` never holds more than `allowed` bytes at once.
#[track_caller]
fn assert_within<R>(allowed: usize, what: &str, work: impl FnOnce() -> R + Send) {
    let peak = on_threads(2, || {
        let before = LIVE.load(SeqCst);
        PEAK.store(before, SeqCst);
        std::hint::black_box(work());
        PEAK.load(SeqCst) - before
    });
    assert!(peak <= allowed, "{what} took {peak} bytes, above {allowed}");
}

const BLOCK: (usize, usize) = (200, 24);
const REPEATS: usize = 250;

/// Buffers whose size does not depend on the number of rows.
const FIXED: usize = 1 << 20;

/// Those, and four columns' worth of doubles. A copy of A takes far more, even in `f32`.
const TALL: usize = FIXED + 4 * 8 * BLOCK.0 * REPEATS;

fn tall<T: Field>(condition: f64) -> Problem<T> {
    Random::new(1).problem(BLOCK, condition, 1.0).repeated(REPEATS)
}

#[track_caller]
fn assert_never_copied<T: Field>(Problem { a, b, name }: Problem<T>) {
    let allowed = if T::COMPLEX { 2 * TALL } else { TALL };
    let columns = by_columns(&a);
    for a in [a.view(), MatrixView::col_major(&columns, a.nrows(), a.ncols()).unwrap()] {
        assert_within(allowed, &name, || least_squares(a, &b).unwrap());
        assert_within(allowed, &name, || project(a, &b).unwrap());
    }
}

#[test]
fn a_tall_solve_never_copies_a() {
    let _turn = take_turn();
    assert_never_copied(tall::<f64>(10.0));
    assert_never_copied(tall::<f32>(10.0));
    assert_never_copied(tall::<C64>(10.0));
}

#[test]
fn nor_does_a_hard_one() {
    let _turn = take_turn();
    assert_never_copied(tall::<f64>(1e11));
    assert_never_copied(tall::<f64>(10.0).scale_rows(|_| 1e250).noting("huge"));
    assert_never_copied(Random::new(2).deficient::<f64>(BLOCK, 20).repeated(REPEATS));
}

#[test]
fn nor_does_any_method() {
    let _turn = take_turn();
    let Problem { a, b, .. } = tall::<f64>(10.0);
    for method in METHODS {
        let solve = || LeastSquares::new(&a).method(method).solve(&b).unwrap();
        assert_within(TALL, &method.to_string(), solve);
    }
}

#[test]
fn nor_does_any_option() {
    let _turn = take_turn();
    let Problem { a, b, .. } = tall::<f64>(10.0);
    let (weights, c) = (Random::new(3).weights(b.len()), [[1.0; BLOCK.1]]);
    let plain = || LeastSquares::new(&a);
    let options = [
        ("weights", plain().weights(&weights)),
        ("ridge", plain().ridge(0.1)),
        ("equality", plain().equality(&c, &[1.0])),
        ("bounds", plain().non_negative()),
    ];
    for (name, problem) in options {
        assert_within(TALL, name, || problem.solve(&b).unwrap());
    }
    assert_within(TALL, "regress", || plain().regress(&b).unwrap().std_errors()[0]);
}

#[test]
fn a_wide_ridge_needs_no_square_of_its_columns() {
    let _turn = take_turn();
    let (m, n) = (20, 8_000);
    let mut random = Random::new(3);
    let (a, b) = (random.matrix::<f64>(m, n), random.vector::<f64>(m));
    let weights = random.weights(m);
    let lambdas: Vec<f64> = (0..n).map(|j| (j % 1000) as f64).collect();
    let problem = LeastSquares::new(&a).weights(&weights).ridge_per_column(&lambdas);
    assert_within(4 * m * n * size_of::<f64>(), "a wide ridge", || problem.solve(&b).unwrap());
}

#[test]
fn a_hopeless_degree_is_refused_before_anything_is_allocated_for_it() {
    let _turn = take_turn();
    let t: Vec<f64> = (0..5000).map(|i| f64::from(i % 10)).collect();
    for degree in [4000, 1 << 30] {
        assert_within(FIXED, "polyfit", || assert_error!(polyfit(&t, &t, degree), Degree));
    }
}

#[test]
fn a_stream_takes_no_more_memory_as_it_grows() {
    let _turn = take_turn();
    let problem = Random::new(4).problem::<f64>((1000, 10), 10.0, 1.0);
    let rows = |count| (0..count).map(|i| (problem.row(i % 1000), problem.b[i % 1000]));
    assert_within(FIXED, "Accumulator", || {
        let mut sum = Accumulator::new(10);
        rows(500_000).for_each(|(row, y)| sum.push(row, y).unwrap());
        (0..500).for_each(|_| sum.push_block(&problem.a, &problem.b).unwrap());
        sum.solve().unwrap()
    });
    assert_within(FIXED, "Rolling", || {
        let mut last = Rolling::new(10, 100);
        rows(100_000).for_each(|(row, y)| last.push(row, y).unwrap());
        last.solve().unwrap()
    });
}
