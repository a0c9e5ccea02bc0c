//! Problems too large for the exact oracle, with solutions that are known by construction.
//!
//! A stacks some rows of whole numbers on a copy of themselves, and b is Ax plus e on the first
//! copy and minus e on the second. So Aᵀ(b − Ax) is exactly zero, and every number is exact.

use leastsq::{Accumulator, LeastSquares, Matrix, Solution};

use crate::common::check::tolerance;
use crate::common::digits::norm;
use crate::common::{C64, Field, Random, for_each_layout, for_each_seed, widen};

#[test]
fn short_run() {
    for_each_seed(0..24, trial);
}

#[test]
#[ignore = "takes a minute"]
fn long_stress_run() {
    for_each_seed(0..2_000, trial);
}

fn trial(seed: u64) {
    match seed % 4 {
        0 => trial_in::<C64>(seed),
        1 => trial_in::<f32>(seed),
        _ => trial_in::<f64>(seed),
    }
}

fn trial_in<T: Field>(seed: u64) {
    let mut random = Random::new(seed);
    let most = random.pick(&[8, 40, 40, 70, 300]);
    let n = random.range(1..=most);
    let half = n + 4 + random.range(0..400_000 / (most * most / 8 + most));
    let mut block = random.integers::<T>(half, n);
    // A large offset makes the columns nearly parallel, as uncentred data are.
    let offset = T::of(if T::SINGLE {
        random.pick(&[0.0, 64.0])
    } else {
        random.pick(&[0.0, 0.0, 1e3, 1e6, 1e8])
    });
    block.as_mut_slice().iter_mut().for_each(|entry| *entry = *entry + offset);
    let x: Vec<T> = (0..n).map(|j| T::of([1.0, -2.0, 3.0, 0.0, -1.0][j % 5])).collect();
    let (e, has_noise) = (random.integers::<T>(half, 1), random.pick(&[0.0, 1.0]));
    let residual: Vec<T> = (0..2 * half)
        .map(|i| e[(i % half, 0)] * T::of(if i < half { has_noise } else { -has_noise }))
        .collect();
    let a = Matrix::from_fn(2 * half, n, |i, j| block[(i % half, j)]);
    let b: Vec<T> =
        (0..2 * half).map(|i| (0..n).fold(residual[i], |sum, j| sum + a[(i, j)] * x[j])).collect();
    let weights: Vec<_> =
        random.weights(half).repeat(2).into_iter().map(|w| T::of(w + 1e-3).re()).collect();

    let lengths: Vec<f64> = a.cols().map(|column| norm(column.to_matrix().as_slice())).collect();
    let size = |v: &dyn Fn(usize) -> T| {
        (0..n).map(|j| lengths[j] * v(j).wide().norm()).fold(0.0, f64::max)
    };
    let check = |solution: Solution<T>, digits: f64, what: &str| {
        let error = size(&|j| solution.x[j] - x[j]) / size(&|j| x[j]);
        let what =
            format!("seed {seed}, {}×{n}, {what}, {}: error {error:e}", 2 * half, solution.method);
        assert_eq!(solution.rank, n, "{what}");
        assert!(error <= widen(solution.error_bound) && error <= tolerance(digits), "{what}");
    };
    for_each_layout(&a, |a, layout| {
        let problem = LeastSquares::new(a);
        check(problem.solve(&b).unwrap(), T::DIGITS, layout);
        check(problem.weights(&weights).solve(&b).unwrap(), T::DIGITS, "weighted");
        check(problem.factor().unwrap().solve(&b).unwrap(), T::DIGITS, "factored");
        let found = problem.project(&b).unwrap().perpendicular;
        let miss: Vec<T> =
            found.iter().zip(&residual).map(|(&found, &exact)| found - exact).collect();
        // Ax may cancel to far less than its terms, and doubled precision is relative to those.
        let allowed = tolerance(T::DIGITS) * norm(&residual).max(1e-11 * size(&|j| x[j]));
        assert!(norm(&miss) <= allowed, "seed {seed}, {layout}: b⊥ is off by {:e}", norm(&miss));
    });
    let mut sum = Accumulator::new(n);
    sum.push_block(&a, &b).unwrap();
    check(sum.solve().unwrap(), 6.0, "accumulated");
}
