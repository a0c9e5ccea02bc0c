//! Every `Method`, refined and not, over shapes and condition numbers.
//!
//! `cargo bench` ends with one table of time and correct digits. A filter picks cases by name:
//! `cargo bench -- 1000x20/1e7`.

mod common;

use std::hint::black_box;
use std::time::{Duration, Instant};

use common::markdown;
use common::problem::{Problem, add_scaled, dot};
use common::truth::Truth;
use criterion::{Criterion, SamplingMode};
use leastsq::{LeastSquares, MatrixView, Method};

const SHAPES: [(usize, usize); 4] = [(100, 10), (1_000, 20), (10_000, 50), (500, 200)];
/// From easy, through the edge of the normal equations, to well beyond it.
const CONDITIONS: [f64; 4] = [1e0, 1e4, 1e7, 1e10];
const METHODS: [Method; 6] = [
    Method::Auto,
    Method::GaussJordan,
    Method::Cholesky,
    Method::DoubledCholesky,
    Method::Qr,
    Method::PivotedQr,
];

fn main() {
    // Brief measurements, because there are nearly two hundred.
    let mut criterion = Criterion::default()
        .sample_size(10)
        .nresamples(2_000)
        .warm_up_time(Duration::from_millis(50))
        .measurement_time(Duration::from_millis(350))
        .configure_from_args();

    let mut table = Vec::new();
    for (rows, cols) in SHAPES {
        for kappa in CONDITIONS {
            table.extend(compare(&mut criterion, rows, cols, kappa));
        }
    }
    criterion.final_summary();

    if !table.is_empty() {
        println!("\nBest time, with correct digits in brackets.\n");
        let mut head = ["Shape", "κ", "Refined"].map(String::from).to_vec();
        head.extend(METHODS.map(|method| method.to_string()));
        markdown::head(&head);
        table.iter().for_each(|row| markdown::row(row));
    }
}

/// Times every method on one problem, and returns its rows of the table.
fn compare(criterion: &mut Criterion, rows: usize, cols: usize, kappa: f64) -> Vec<Vec<String>> {
    let problem = Problem::conditioned(rows, cols, kappa);
    let truth = Truth::refined(&problem, gram_schmidt);
    let a = MatrixView::col_major(&problem.a, rows, cols).expect("the data fit the shape");
    let mut group = criterion.benchmark_group(format!("{rows}x{cols}/{kappa:e}"));
    group.sampling_mode(SamplingMode::Flat);

    let mut table = Vec::new();
    for (refine, name, refined) in [(true, "refined", "yes"), (false, "plain", "no")] {
        let mut row = vec![markdown::shape(rows, cols), format!("{kappa:e}"), refined.into()];
        let mut selected = false;
        for method in METHODS {
            let solver = LeastSquares::new(&a).method(method).refine(refine);
            let Ok(solution) = solver.solve(&problem.b) else {
                row.push("refused".into());
                continue;
            };
            // Criterion keeps its estimates to itself, so note the samples on their way to it.
            let mut samples = Vec::new();
            group.bench_function(format!("{method:?}/{name}"), |bencher| {
                bencher.iter_custom(|calls| {
                    let start = Instant::now();
                    (0..calls).for_each(|_| drop(black_box(solver.solve(black_box(&problem.b)))));
                    let elapsed = start.elapsed();
                    samples.push(elapsed.as_secs_f64() / calls as f64);
                    elapsed
                });
            });
            let best = samples.into_iter().reduce(f64::min);
            let digits = Some(truth.digits(&solution.x));
            selected |= best.is_some();
            row.push(best.map_or(String::new(), |best| markdown::timing(best, digits)));
        }
        table.extend(selected.then_some(row));
    }
    table
}

/// Modified Gram-Schmidt, whose R is as good as Householder's.
fn gram_schmidt(problem: &Problem) -> Vec<Vec<f64>> {
    let mut basis: Vec<Vec<f64>> = Vec::new();
    let orthogonalize = |column: &[f64]| {
        let (mut v, mut r) = (column.to_vec(), Vec::new());
        for q in &basis {
            let along = dot(q, &v);
            add_scaled(&mut v, -along, q);
            r.push(along);
        }
        let length = dot(&v, &v).sqrt();
        basis.push(v.iter().map(|v| v / length).collect());
        r.push(length);
        r
    };
    problem.columns().map(orthogonalize).collect()
}
