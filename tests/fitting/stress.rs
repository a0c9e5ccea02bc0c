//! Random problems under random options, through each verb: no panic and no bound below the error.
//!
//! ```text
//! cargo test --release --test fitting stress -- --ignored
//! ```

use leastsq::{LeastSquares, Matrix};

use crate::common::{C64, Field, Oracle, Random, assert_digits, assert_honest, for_each_seed};
use crate::reals;

#[test]
fn short_run() {
    for_each_seed(0..600, trial);
}

/// Constraints that settle a dependency which the data alone had to within rounding.
#[test]
fn rare_kinds() {
    [15_544, 171_232, 220_264, 352_032].into_iter().for_each(trial);
}

#[test]
#[ignore = "takes a minute"]
fn long_run() {
    for_each_seed(0..50_000, trial);
}

fn trial(seed: u64) {
    match seed % 8 {
        0 => trial_in::<f32>(seed),
        1 => trial_in::<C64>(seed),
        _ => trial_in::<f64>(seed),
    }
}

fn trial_in<T: Field>(seed: u64) {
    let mut random = Random::new(seed);
    let n = random.range(1..=12);
    let most_rows = random.pick(&[n / 2 + 1, 2 * n, 80]);
    let m = random.range(1..=most_rows);
    let exponent = random.range(0.0..if T::SINGLE { 4.0 } else { 12.0 });
    let residual = random.pick(&[0.0, 1e-8, 1e-3, 1.0, 1e3]);
    let problem = random.problem::<T>((m, n), 10f64.powf(exponent), residual);
    let spread = random.pick(&[0, 0, 3, 12]);
    let problem = random.in_units(problem, spread);

    let is_weighted = random.pick(&[true, false]);
    let (weights, exact_weights) =
        reals::<T>(&if is_weighted { random.weights(m) } else { vec![1.0; m] });
    let size = random.pick(&[0.0, 1e-12, 1e-6, 1.0, 1e4]);
    let lambda = |_| size * random.pick(&[0.0, 0.01, 0.3, 1.0, 1.0, 1.0, 7.0, 50.0]);
    let (lambdas, exact_lambdas) = reals::<T>(&(0..n).map(lambda).collect::<Vec<_>>());
    let count = random.pick(&[0, 0, 1, 2]).min(n);
    let (c, d) = (random.matrix::<T>(count, n), random.vector::<T>(count));

    let mut solver = LeastSquares::new(&problem.a).ridge_per_column(&lambdas);
    let mut oracle = Oracle::weighted(&problem.a, &problem.b, &exact_weights).ridge(&exact_lambdas);
    if is_weighted {
        solver = solver.weights(&weights);
    }
    if count > 0 {
        (solver, oracle) = (solver.equality(&c, &d), oracle.equality(&c, &d));
    }
    let (truth, twice) = (oracle.solve(), Matrix::from_fn(m, 2, |i, _| problem.b[i]));
    for (verb, solution) in [
        ("solve", solver.solve(&problem.b)),
        ("solve_many", solver.solve_many(&twice).map(|mut both| both.remove(1))),
        ("factor", solver.factor().and_then(|factored| factored.solve(&problem.b))),
    ] {
        let what =
            format!("seed {seed}, {}, λ ≈ {size:e}, {count} constraints, {verb}", problem.name);
        let solution = solution.expect(&what);
        if solution.rank == n {
            assert_honest(&solution, &truth, &what);
            if exponent < 7.0 && residual <= 1.0 && spread == 0 {
                assert_digits(&solution.x, &truth, T::DIGITS, &what);
            }
        }
    }
}
