//! One worker's share of the rows. They are generated here; a real job would read them.

use leastsq::{Accumulator, Matrix, Result};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

pub const COLS: usize = 10;
const BLOCK_ROWS: usize = 8192;

/// Sums every block that falls to `worker`, out of `rows` rows in all, and shows its progress.
pub fn accumulate(rows: usize, worker: usize, workers: usize) -> Result<Accumulator<f64>> {
    let mut sum = Accumulator::new(COLS);
    let blocks = (0..rows).step_by(BLOCK_ROWS).skip(worker).step_by(workers);
    let count = blocks.len();
    for (done, first) in blocks.enumerate() {
        let (a, b) = block(first, BLOCK_ROWS.min(rows - first));
        sum.push_block(&a, &b)?;
        let tenths = |done: usize| 10 * done / count;
        if tenths(done + 1) > tenths(done) {
            eprintln!("worker {worker}: {:3}%, {} rows", 10 * tenths(done + 1), sum.rows());
        }
    }
    Ok(sum)
}

/// Noisy rows of b = 1 + 2a₁ + … + 10a₉. They depend on `first` alone, not on who draws them.
fn block(first: usize, rows: usize) -> (Matrix<f64>, Vec<f64>) {
    let mut rng = SmallRng::seed_from_u64(first as u64);
    let mut draw = || rng.random_range(-1.0..1.0);
    let a = Matrix::from_fn(rows, COLS, |_, j| if j == 0 { 1.0 } else { draw() });
    let mut b = &a * std::array::from_fn::<f64, COLS, _>(|j| (j + 1) as f64);
    b.iter_mut().for_each(|b| *b += draw());
    (a, b)
}
