//! The problems that are timed, each with its right answer.
//!
//! Each answer comes from an ordinary `f64` problem of full rank that has exactly the same solution.

use crate::common::problem::{Problem, add_scaled, dot, noise};
use crate::common::truth::Truth;
use crate::field::Complex64;
use crate::peers::triangle;

pub struct Case<T = f64> {
    pub problem: Problem<T>,
    pub truth: Truth,
}

impl<T> Case<T> {
    fn same_as(problem: Problem<T>, equivalent: &Problem) -> Self {
        Self { problem, truth: Truth::refined(equivalent, triangle) }
    }
}

pub fn solved(problem: Problem) -> Case {
    Case { truth: Truth::refined(&problem, triangle), problem }
}

pub fn random(rows: usize, cols: usize) -> Case {
    solved(Problem::random(rows, cols))
}

/// An intercept, and columns in assorted units whose means are up to twenty times their spread.
pub fn uncentred(rows: usize, cols: usize) -> Case {
    let mut a = noise(rows * cols, 0);
    for (j, column) in a.chunks_exact_mut(rows).enumerate() {
        let (mean, unit) = ((1 + j % 6) as f64, 10f64.powi(j as i32 % 5 - 2));
        column.iter_mut().for_each(|a| *a = unit * (mean + *a));
    }
    a[..rows].fill(1.0);
    solved(Problem::with_noisy_b(rows, cols, a))
}

/// The third column is the sum of the first two.
pub fn dependent(rows: usize, cols: usize) -> Case {
    let Problem { mut a, .. } = Problem::random(rows, cols);
    for i in 0..rows {
        a[2 * rows + i] = a[i] + a[rows + i];
    }
    let problem = Problem::with_noisy_b(rows, cols, a);
    // The shortest solution is at right angles to the null vector.
    let null = |_, j| [1.0, 1.0, -1.0].get(j).copied().unwrap_or(0.0);
    with_rows(problem, &Problem::new(1, cols, null, vec![0.0]))
}

pub fn single(rows: usize, cols: usize) -> Case<f32> {
    let mut wide = Problem::random(rows, cols);
    wide.a.iter_mut().chain(&mut wide.b).for_each(|x| *x = f64::from(*x as f32));
    let b = wide.b.iter().map(|&b| b as f32).collect();
    Case::same_as(Problem::new(rows, cols, |i, j| wide.at(i, j) as f32, b), &wide)
}

pub fn complex(rows: usize, cols: usize) -> Case<Complex64> {
    let parts = Problem::random(2 * rows, cols);
    let entry = |i, j| Complex64::new(parts.at(2 * i, j), parts.at(2 * i + 1, j));
    // Each entry z becomes the block [re −im; im re].
    let block = |i: usize, j: usize| {
        let z = entry(i / 2, j / 2);
        [[z.re, -z.im], [z.im, z.re]][i % 2][j % 2]
    };
    let b = parts.b.chunks_exact(2).map(|b| Complex64::new(b[0], b[1])).collect();
    let real = Problem::new(2 * rows, 2 * cols, block, parts.b.clone());
    Case::same_as(Problem::new(rows, cols, entry, b), &real)
}

/// The rows of a smaller problem over and over, which leaves its solution as it was.
pub fn repeated(rows: usize, cols: usize, period: usize) -> Case {
    let part = Problem::random(period, cols);
    let b = part.b.repeat(rows / period);
    Case::same_as(Problem::new(rows, cols, |i, j| part.at(i % period, j), b), &part)
}

/// Also returns the weights: powers of four, whose roots scale a row exactly.
pub fn weighted(rows: usize, cols: usize) -> (Case, Vec<f64>) {
    let problem = Problem::random(rows, cols);
    let root = |i: usize| f64::from(1 << (i % 5));
    let b = (0..rows).map(|i| root(i) * problem.b[i]).collect();
    let scaled = Problem::new(rows, cols, |i, j| root(i) * problem.at(i, j), b);
    (Case::same_as(problem, &scaled), (0..rows).map(|i| root(i).powi(2)).collect())
}

/// The root of `lambda` must be exact.
pub fn ridge(rows: usize, cols: usize, lambda: f64) -> Case {
    let diagonal = |i, j| if i == j { lambda.sqrt() } else { 0.0 };
    with_rows(Problem::random(rows, cols), &Problem::new(cols, cols, diagonal, vec![0.0; cols]))
}

/// Subject to `constraints`, as the equations Cx = d.
pub fn constrained(rows: usize, constraints: &Problem) -> Case {
    // Rows this heavy hold to within rows / HEAVY², which is far below ε.
    const HEAVY: f64 = (1u64 << 38) as f64;
    let mut heavy = constraints.clone();
    heavy.a.iter_mut().chain(&mut heavy.b).for_each(|x| *x *= HEAVY);
    with_rows(Problem::random(rows, constraints.cols), &heavy)
}

/// Subject to x ≥ 0.
pub fn non_negative(rows: usize, cols: usize) -> Case {
    // Coordinate descent gains about a digit a sweep on columns so close to orthogonal.
    const SWEEPS: usize = 40;
    let mut problem = Problem::random(rows, cols);
    // Coefficients of alternate signs put about half of them at the bound.
    problem.b = noise(rows, 1);
    for (a, sign) in problem.a.chunks_exact(rows).zip([1.0, -1.0].into_iter().cycle()) {
        add_scaled(&mut problem.b, sign / 4.0, a);
    }
    let (mut x, mut residual) = (vec![0.0; cols], problem.b.clone());
    for _ in 0..SWEEPS {
        for (x, a) in x.iter_mut().zip(problem.columns()) {
            let step = f64::max(dot(a, &residual) / dot(a, a), -*x);
            *x += step;
            add_scaled(&mut residual, -step, a);
        }
    }
    // A column at its bound gives way to one whose only entry, in a row of its own, says xⱼ = 0.
    let entry = |i: usize, j: usize| match x[j] > 0.0 {
        true if i < rows => problem.at(i, j),
        false if i == rows + j => 1.0,
        _ => 0.0,
    };
    let b = [problem.b.clone(), vec![0.0; cols]].concat();
    let free = Problem::new(rows + cols, cols, entry, b);
    Case::same_as(problem, &free)
}

/// The powers of t, lowest first. Each t has so few bits that its powers are exact.
pub fn polynomial(rows: usize, degree: usize) -> Case {
    let grid = f64::from(1 << (f64::MANTISSA_DIGITS / degree as u32));
    let t = noise(rows, 0).into_iter().map(|t| ((t + 0.5) * grid).floor() / grid);
    let t: Vec<_> = t.collect();
    let powers = Problem::new(rows, degree + 1, |i, j| t[i].powi(j as i32), Vec::new());
    solved(Problem::with_noisy_b(rows, degree + 1, powers.a))
}

/// AᵀA + I, for a random square A.
pub fn positive_definite(n: usize) -> Problem {
    let Problem { a, b, .. } = Problem::random(n, n);
    let a = faer::MatRef::from_column_major_slice(&a, n, n);
    let gram = a.transpose() * a;
    Problem::new(n, n, |i, j| gram[(i.max(j), i.min(j))] + f64::from(i == j), b)
}

/// `problem`, with the solution that it has when `extra`'s rows stand above its own.
fn with_rows(problem: Problem, extra: &Problem) -> Case {
    let entry = |i: usize, j| match i.checked_sub(extra.rows) {
        Some(i) => problem.at(i, j),
        None => extra.at(i, j),
    };
    let b = [&extra.b[..], &problem.b].concat();
    let stacked = Problem::new(extra.rows + problem.rows, problem.cols, entry, b);
    Case::same_as(problem, &stacked)
}
