//! Seeded generators of problems with a chosen difficulty.

use leastsq::Matrix;
use rand::distr::uniform::{SampleRange, SampleUniform};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use super::digits::norm;
use super::{C64, Field, Problem, Truth};

pub struct Random(StdRng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(StdRng::seed_from_u64(seed))
    }

    pub fn range<N: SampleUniform>(&mut self, range: impl SampleRange<N>) -> N {
        self.0.random_range(range)
    }

    pub fn pick<X: Copy>(&mut self, choices: &[X]) -> X {
        choices[self.range(0..choices.len())]
    }

    /// Numbers whose parts lie between −1 and 1.
    pub fn vector<T: Field>(&mut self, len: usize) -> Vec<T> {
        let mut entry = || T::narrow(C64::new(self.range(-1.0..1.0), self.range(-1.0..1.0)));
        (0..len).map(|_| entry()).collect()
    }

    pub fn matrix<T: Field>(&mut self, m: usize, n: usize) -> Matrix<T> {
        Matrix::from_vec(m, n, self.vector(m * n)).unwrap()
    }

    /// Small whole numbers, whose sums and products are exact even in single precision.
    pub fn integers<T: Field>(&mut self, m: usize, n: usize) -> Matrix<T> {
        let mut part = || f64::from(self.range(-9..=9));
        let entries = (0..m * n).map(|_| T::narrow(C64::new(part(), part())));
        Matrix::from_vec(m, n, entries.collect()).unwrap()
    }

    /// Powers of two from 2^−spread to 2^spread. Scaling by one rounds nothing.
    pub fn units(&mut self, len: usize, spread: i32) -> Vec<f64> {
        (0..len).map(|_| 2f64.powi(self.range(-spread..=spread))).collect()
    }

    /// Weights spread over 1e6, of which every seventh is zero.
    pub fn weights(&mut self, len: usize) -> Vec<f64> {
        let weight = |i| if i % 7 == 3 { 0.0 } else { 10f64.powf(self.range(-3.0..3.0)) };
        (0..len).map(weight).collect()
    }

    /// Puts each column in a unit of its own, from 2^−spread to 2^spread.
    pub fn in_units<T: Field>(&mut self, problem: Problem<T>, spread: i32) -> Problem<T> {
        let units = self.units(problem.a.ncols(), spread);
        problem.scale_columns(|j| units[j]).noting(format!("units 2^±{spread}"))
    }

    /// A problem of full rank with κ = `condition` and, if it is tall, ‖b⊥‖ = `residual`·‖b∥‖.
    pub fn problem<T: Field>(
        &mut self,
        (m, n): (usize, usize),
        condition: f64,
        residual: f64,
    ) -> Problem<T> {
        let rank = m.min(n);
        let (u, v) = (self.orthonormal::<T>(m, m.min(rank + 1)), self.orthonormal::<T>(n, rank));
        let sigma = self.spectrum(rank, condition);
        let column = |j: usize| combine(m, &u, (0..rank).map(|k| sigma[k] * v[k][j].conj()));
        let mut columns: Vec<_> = (0..n).map(column).collect();
        equalise(&mut columns);

        let mut b = combine(m, &columns, self.vector(n).into_iter().map(T::wide));
        if let Some(outside) = u.get(rank) {
            let length = if rank == 0 { 1.0 } else { residual * norm(&b) };
            add_multiple(&mut b, length.into(), outside);
        }
        let a = Matrix::from_fn(m, n, |i, j| T::narrow(columns[j][i]));
        Problem::new(a, b.into_iter().map(T::narrow).collect::<Vec<_>>())
            .noting(format!("κ = {condition:.0e}, residual {residual:.0e}"))
    }

    /// A problem in whole numbers whose rank is exactly `rank`.
    pub fn deficient<T: Field>(&mut self, (m, n): (usize, usize), rank: usize) -> Problem<T> {
        let mut independent_columns = |rows| loop {
            let factor = Problem::new(self.integers(rows, rank), vec![T::zero(); rows]);
            if factor.truth().rank == rank {
                break factor.a;
            }
        };
        let a = product(&independent_columns(m), &independent_columns(n).transpose());
        Problem::new(a, self.integers(m, 1).into_vec()).noting(format!("rank {rank}"))
    }

    /// An intercept and uncentred regressors, as real data have, and a noisy response.
    pub fn observations(&mut self, (m, n): (usize, usize)) -> Problem<f64> {
        let (spread, noise) = (self.matrix::<f64>(m, n), self.vector::<f64>(m));
        let a = Matrix::from_fn(
            m,
            n,
            |i, j| if j == 0 { 1.0 } else { spread[(i, j)] + 10.0 * j as f64 },
        );
        let signal = |i| (1..n).map(|j| a[(i, j)] / j as f64).sum::<f64>();
        let b: Vec<f64> = (0..m).map(|i| 3.0 + signal(i) + noise[i] / 2.0).collect();
        Problem::new(a, b)
    }

    /// Columns 1, °C and °F, which are dependent only to within their rounding, and the answer
    /// when that dependency is exact.
    pub fn temperatures<T: Field>(&mut self, m: usize) -> (Problem<T>, Truth) {
        let mut reading = || (f64::from(self.range(-300..450)), f64::from(self.range(0..50)));
        let (tenths, noise): (Vec<_>, Vec<_>) = (0..m).map(|_| reading()).unzip();
        let rows = || tenths.iter().zip(&noise).map(|(&t, noise)| (t, t + noise));
        let rounded =
            rows().map(|(t, b)| ([1.0, t / 10.0, t / 10.0 * 1.8 + 32.0].map(T::of), T::of(b)));
        // Fifty times each exact row is whole, and has the same solution.
        let exact = rows().map(|(t, b)| ([50.0, 5.0 * t, 9.0 * t + 1600.0], 50.0 * b));
        let truth = Problem::from_rows(exact).truth().scaled(1.0 / 50.0);
        (Problem::from_rows(rounded).noting("°C beside °F"), truth)
    }

    /// Singular values from 1 to 1/κ: evenly graded, or with only one small, or only one large.
    fn spectrum(&mut self, len: usize, condition: f64) -> Vec<f64> {
        let shape: fn(f64) -> f64 = self.pick(&[|t| t, f64::floor, f64::ceil]);
        let last = len.max(2) as f64 - 1.0;
        (0..len).map(|k| condition.powf(-shape(k as f64 / last))).collect()
    }

    fn orthonormal<T: Field>(&mut self, len: usize, count: usize) -> Vec<Vec<C64>> {
        let mut basis: Vec<Vec<C64>> = Vec::new();
        for _ in 0..count {
            let mut v: Vec<C64> = self.vector(len).into_iter().map(T::wide).collect();
            // Gram–Schmidt is orthogonal to working precision only when done twice.
            for q in basis.iter().chain(&basis) {
                let along = inner(q, &v);
                add_multiple(&mut v, -along, q);
            }
            let length = norm(&v);
            basis.push(v.iter().map(|v| v / length).collect());
        }
        basis
    }
}

/// The product by its definition, apart from the crate's kernels.
pub fn product<T: Field>(a: &Matrix<T>, b: &Matrix<T>) -> Matrix<T> {
    assert_eq!(a.ncols(), b.nrows());
    let entry = |i, j| (0..a.ncols()).map(|k| a[(i, k)].wide() * b[(k, j)].wide()).sum();
    Matrix::from_fn(a.nrows(), b.ncols(), |i, j| T::narrow(entry(i, j)))
}

/// Rotates pairs of columns until all have one length. That keeps the singular values, so the
/// chosen κ is also that of the matrix with unit columns.
fn equalise(columns: &mut [Vec<C64>]) {
    let mean = columns.iter().map(|c| inner(c, c).re).sum::<f64>() / columns.len() as f64;
    let excess = |c: &[C64]| inner(c, c).re - mean;
    for i in 0..columns.len() {
        let (done, rest) = columns.split_at_mut(i + 1);
        let p = &mut done[i];
        let Some(q) = rest.iter_mut().find(|q| excess(p) * excess(q) < 0.0) else {
            continue;
        };
        // t = tan θ solves ‖p + tq‖² = mean·(1 + t²).
        let cross = inner(p, q).re;
        let root = (cross * cross - excess(p) * excess(q)).sqrt();
        let (sin, cos) = (-excess(p) / (cross + root.copysign(cross))).atan().sin_cos();
        for (p, q) in p.iter_mut().zip(q) {
            (*p, *q) = (cos * *p + sin * *q, cos * *q - sin * *p);
        }
    }
}

fn combine(len: usize, vectors: &[Vec<C64>], factors: impl Iterator<Item = C64>) -> Vec<C64> {
    let mut sum = vec![C64::ZERO; len];
    vectors.iter().zip(factors).for_each(|(v, factor)| add_multiple(&mut sum, factor, v));
    sum
}

fn add_multiple(sum: &mut [C64], factor: C64, v: &[C64]) {
    sum.iter_mut().zip(v).for_each(|(sum, v)| *sum += factor * v);
}

fn inner(u: &[C64], v: &[C64]) -> C64 {
    u.iter().zip(v).map(|(u, v)| u.conj() * v).sum()
}
