//! Seeded least-squares problems.

use std::f64::consts::PI;
use std::slice::ChunksExact;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

/// The problem Ax ≈ b.
#[derive(Clone)]
pub struct Problem<T = f64> {
    pub rows: usize,
    pub cols: usize,
    /// Column after column.
    pub a: Vec<T>,
    /// One right-hand side, or several, one after another.
    pub b: Vec<T>,
}

impl<T: Copy> Problem<T> {
    /// The problem whose A has `entry(i, j)` in row i and column j.
    pub fn new(rows: usize, cols: usize, entry: impl Fn(usize, usize) -> T, b: Vec<T>) -> Self {
        let mut a = Vec::with_capacity(rows * cols);
        for j in 0..cols {
            a.extend((0..rows).map(|i| entry(i, j)));
        }
        Self { rows, cols, a, b }
    }

    pub fn at(&self, i: usize, j: usize) -> T {
        self.a[i + j * self.rows]
    }

    pub fn columns(&self) -> ChunksExact<'_, T> {
        self.a.chunks_exact(self.rows)
    }

    /// Aᵀ, with the right-hand side `b`. Its storage is that of A in row-major order.
    pub fn transposed(&self, b: Vec<T>) -> Self {
        Self::new(self.cols, self.rows, |i, j| self.at(j, i), b)
    }
}

impl Problem {
    /// Independent entries, so κ is near 1 unless A is nearly square.
    pub fn random(rows: usize, cols: usize) -> Self {
        Self::with_noisy_b(rows, cols, noise(rows * cols, 0))
    }

    /// Singular values that fall geometrically by a factor of about `kappa`.
    pub fn conditioned(rows: usize, cols: usize, kappa: f64) -> Self {
        let (random, n) = (Self::random(rows, cols), cols as f64);
        let mut a = vec![0.0; rows * cols];
        // The cosine transform is orthogonal and dense, so no scaling of columns undoes κ.
        for (j, column) in a.chunks_exact_mut(rows).enumerate() {
            for (k, source) in random.columns().enumerate() {
                let cosine = (PI / n * (j as f64 + 0.5) * (k as f64 + 0.5)).cos();
                add_scaled(column, cosine * kappa.powf(-(k as f64) / (n - 1.0)), source);
            }
        }
        Self::with_noisy_b(rows, cols, a)
    }

    /// Completes A with a b that is a combination of its columns plus noise.
    pub fn with_noisy_b(rows: usize, cols: usize, a: Vec<f64>) -> Self {
        let mut b = noise(rows, 1);
        for (column, x) in a.chunks_exact(rows).zip(noise(cols, 2)) {
            add_scaled(&mut b, x, column);
        }
        Self { rows, cols, a, b }
    }
}

/// Uniform numbers in [−½, ½). They are multiples of 2⁻⁵³, so the sum of two is exact.
pub fn noise(len: usize, seed: u64) -> Vec<f64> {
    let mut rng = StdRng::seed_from_u64(seed);
    (0..len).map(|_| rng.random::<f64>() - 0.5).collect()
}

pub fn dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

/// y ← y + αx.
pub fn add_scaled(y: &mut [f64], alpha: f64, x: &[f64]) {
    y.iter_mut().zip(x).for_each(|(y, x)| *y += alpha * x);
}
