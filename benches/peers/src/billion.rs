//! A billion generated rows through one `Accumulator`.

use std::time::{Duration, Instant};

use harness::common::markdown::{self, shape, timing};
use harness::common::problem::{dot, noise};
use harness::entry::Fallible;
use harness::session::{Session, system_value};
use leastsq::{Accumulator, MatrixView};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::stream::BLOCK;

const ROWS: usize = 1_000_000_000;
const COLS: usize = 10;

pub fn run(_: &Session) {
    println!("\n### A billion rows\n");
    println!("Peak memory is the whole process's, so run this section alone, with `--no-peers`.");
    println!("The noise in y leaves x about 1/√rows from the coefficients that generated it.\n");
    let head = ["Shape", "Accumulator", "With generation", "Peak memory", "Distance of x"];
    markdown::head(&head.map(String::from));
    markdown::row(&measure().expect("the rows are finite and of full rank"));
}

fn measure() -> Fallible<[String; 5]> {
    let (coefficients, mut rng) = (noise(COLS, 0), SmallRng::seed_from_u64(0));
    let mut draw = || rng.random::<f64>() - 0.5;
    let (mut a, mut b) = (vec![0.0; BLOCK * COLS], vec![0.0; BLOCK]);
    let mut sum = Accumulator::new(COLS);
    let (start, mut generating) = (Instant::now(), Duration::ZERO);
    for _ in 0..ROWS / BLOCK {
        let start = Instant::now();
        for (row, y) in a.chunks_exact_mut(COLS).zip(&mut b) {
            row.fill_with(&mut draw);
            *y = dot(row, &coefficients) + draw();
        }
        generating += start.elapsed();
        sum.push_block(MatrixView::row_major(&a, BLOCK, COLS)?, &b)?;
    }
    let x = sum.solve()?.x;
    let total = start.elapsed();
    let distance = x.iter().zip(coefficients).map(|(x, c)| (x - c).abs()).fold(0.0, f64::max);
    Ok([
        shape(ROWS, COLS),
        timing((total - generating).as_secs_f64(), None),
        timing(total.as_secs_f64(), None),
        system_value("/proc/self/status", "VmHWM"),
        format!("{distance:.1e}"),
    ])
}
