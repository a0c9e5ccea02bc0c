//! Random problems far beyond what is promised: no panic, no hang and no bound below the error.
//!
//! The long run takes its number of problems from `LEASTSQ_STRESS`, 100,000 by default:
//!
//! ```text
//! cargo test --release --test solve stress -- --ignored
//! ```

use leastsq::{Error, LeastSquares, Matrix, Method};

use crate::common::{C32, C64, Field, METHODS, Problem, Random, assert_honest, for_each_seed};

#[test]
fn short_run() {
    for_each_seed(0..2000, trial);
}

/// Equal columns that dwindle to subnormal pivots, a weak direction at right angles to a patterned
/// start, and wide problems with tiny but real coefficients between their columns.
#[test]
fn rare_kinds() {
    [55_356, 78_636, 229_047, 401_319, 464_394].into_iter().for_each(trial);
}

#[test]
#[ignore = "takes minutes"]
fn long_run() {
    let count = std::env::var("LEASTSQ_STRESS").map_or(Ok(100_000), |count| count.parse());
    for_each_seed(0..count.expect("LEASTSQ_STRESS must be a whole number"), trial);
}

fn trial(seed: u64) {
    match seed % 8 {
        0 => trial_in::<f32>(seed),
        1 => trial_in::<C32>(seed),
        2 => trial_in::<C64>(seed),
        _ => trial_in::<f64>(seed),
    }
}

fn trial_in<T: Field>(seed: u64) {
    let mut random = Random::new(seed);
    let problem = draw::<T>(&mut random);
    let problem = distort(problem, &mut random);
    let (truth, full) = (problem.truth(), problem.a.nrows().min(problem.a.ncols()));
    let other = (random.pick(&METHODS), random.pick(&[true, false]));
    let square = (problem.a.nrows() == problem.a.ncols()).then_some((Method::Lu, other.1));
    for (method, refine) in [(Method::Auto, true), other].into_iter().chain(square) {
        let what = format!("seed {seed}, {}, {method}, refine({refine})", problem.name);
        match LeastSquares::new(&problem.a).method(method).refine(refine).solve(&problem.b) {
            Ok(solution) if solution.rank == full => assert_honest(&solution, &truth, &what),
            // The oracle cannot know which near dependency the solver made exact.
            Ok(solution) => {
                let finite = solution.x.iter().all(|x| x.wide().is_finite());
                assert!(finite && solution.rank < full, "{what}: {:?}", solution.x);
            }
            Err(Error::NotConverged { .. }) if method != Method::Auto => {}
            Err(error) => panic!("{what}: {error}"),
        }
    }
}

fn draw<T: Field>(random: &mut Random) -> Problem<T> {
    let n = random.range(1..=12);
    let most_rows = random.pick(&[n, 2 * n, 40, 40, 300]);
    let m = random.range(1..=most_rows);
    match random.range(0..10) {
        0 => {
            let rank = random.range(0..=m.min(n));
            random.deficient((m, n), rank)
        }
        1..=3 => classic((m, n), random),
        _ => {
            let condition = 10f64.powf(random.range(0.0..if T::SINGLE { 9.0 } else { 18.0 }));
            let residual = random.pick(&[0.0, 1e-14, 1e-8, 1e-3, 1.0, 1e3, 1e8]);
            random.problem((m, n), condition, residual)
        }
    }
}

/// One of the matrices that are famous for defeating solvers or their rank decisions.
fn classic<T: Field>((m, n): (usize, usize), random: &mut Random) -> Problem<T> {
    let (t, small): (f64, f64) = (random.range(0.0..1.5), 10f64.powf(random.range(-18.0..0.0)));
    let hilbert = |i: usize, j: usize| 1.0 / (i + j + 1) as f64;
    let vandermonde = |i: usize, j: usize| (t + i as f64 / m as f64).powi(j as i32);
    let lauchli = |i: usize, j: usize| if i == 0 { 1.0 } else { small * f64::from(i == j + 1) };
    let kahan = |i: usize, j: usize| {
        t.sin().powi(i as i32) * (f64::from(i == j) - t.cos() * f64::from(i < j))
    };
    type Entry<'a> = &'a dyn Fn(usize, usize) -> f64;
    let (name, entry) = random.pick::<(&str, Entry)>(&[
        ("Hilbert", &hilbert),
        ("Vandermonde", &vandermonde),
        ("Läuchli", &lauchli),
        ("Kahan", &kahan),
    ]);
    let noise = random.pick(&[0.0, 1e-8, 1.0]);
    let row_sum = |i| (0..n).map(|j| entry(i, j)).sum::<f64>();
    let b: Vec<T> = (0..m).map(|i| T::of(row_sum(i) + noise * random.range(-1.0..1.0))).collect();
    Problem::new(Matrix::from_fn(m, n, |i, j| T::of(entry(i, j))), b).noting(name)
}

fn distort<T: Field>(problem: Problem<T>, random: &mut Random) -> Problem<T> {
    // Single precision has less range for x to fit in.
    let spreads = if T::SINGLE { [0, 0, 3, 12] } else { [0, 0, 8, 60] };
    let (m, across, down) = (problem.b.len(), random.pick(&spreads), random.pick(&spreads) / 2);
    let mut scales = random.units(m, down);
    if random.range(0..10) == 0 {
        scales[random.range(0..m)] *= 2f64.powi(spreads[3]);
    }
    let problem = problem.scale_rows(|i| scales[i]).noting(format!("rows 2^±{down}"));
    random.in_units(problem, across)
}
