//! Pivoted Cholesky and pivoted QR, in doubled precision. Both end in the same form.

use alloc::vec;
use alloc::vec::Vec;

use num_traits::Zero;

use crate::kernel::{Doubled, sum_of, vectorized};
use crate::matrix::Matrix;
use crate::scalar::{Real, exponent, power_of_two};

/// What is left of equal columns shrinks by ε² at each step. Below this, it would overflow as a pivot.
const SHORTEST: f64 = f64::MIN_POSITIVE / f64::EPSILON;

/// y += αx, compiled once for all its callers.
pub fn add_row<F: Real>(y: &mut [Doubled<F>], alpha: Doubled<F>, x: &[Doubled<F>]) {
    vectorized(
        #[inline(always)]
        || {
            for (y, &x) in y.iter_mut().zip(x) {
                *y = *y + alpha.loose_product(x);
            }
        },
    );
}

/// x ← αx.
pub fn scale_row<F: Real>(x: &mut [Doubled<F>], alpha: Doubled<F>) {
    vectorized(
        #[inline(always)]
        || {
            for entry in x {
                *entry = *entry * alpha
            }
        },
    );
}

/// Σ xᵢyᵢ.
pub fn dot_rows<F: Real>(x: &[Doubled<F>], y: &[Doubled<F>]) -> Doubled<F> {
    vectorized(
        #[inline(always)]
        || sum_of(x, y, Doubled::loose_product),
    )
}

/// SᵀS.
pub fn gram_of<F: Real>(s: &Matrix<Doubled<F>>) -> Matrix<Doubled<F>> {
    let mut gram = Matrix::zeros(s.ncols(), s.ncols());
    for row in (0..s.nrows()).map(|k| s.row_slice(k)) {
        for (i, &entry) in row.iter().enumerate().filter(|(_, entry)| !entry.is_zero()) {
            add_row(&mut gram.row_mut(i)[i..], entry, &row[i..]);
        }
    }
    Matrix::from_fn(s.ncols(), s.ncols(), |i, j| gram[(i.min(j), i.max(j))])
}

/// The length of a vector of moderate size, to working precision.
pub fn rough_length<'a, F: Real>(x: impl IntoIterator<Item = &'a Doubled<F>>) -> f64 {
    num_traits::Float::sqrt(x.into_iter().map(|entry| entry.size() * entry.size()).sum::<f64>())
}

/// Rows [R | C] with the same least-squares solutions as some [A | B], in the course of being
/// made triangular. Only A's columns are pivoted.
#[derive(Clone)]
pub struct Echelon<F> {
    pub rows: Matrix<Doubled<F>>,
    /// The column of A at each position.
    pub order: Vec<usize>,
    /// The rows that are triangular so far.
    pub rank: usize,
}

impl<F: Real> Echelon<F> {
    /// Starts from rows whose first `cols` columns are A.
    pub fn new(rows: Matrix<Doubled<F>>, cols: usize) -> Self {
        Self { rows, order: (0..cols).collect(), rank: 0 }
    }

    /// Cholesky with diagonal pivoting of the upper triangle of Aᵀ[A | B]. It stops at the first
    /// pivot of R that is not above `cutoff`.
    pub fn cholesky(gram: Matrix<Doubled<F>>, cutoff: f64) -> Self {
        let n = gram.nrows();
        let mut this = Self::new(gram, n);
        for k in 0..n {
            let g = &mut this.rows;
            let best = (k..n)
                .fold(k, |best, j| if g[(j, j)].high > g[(best, best)].high { j } else { best });
            if !(g[(best, best)].high > F::zero() && g[(best, best)].size() > cutoff * cutoff) {
                break;
            }
            swap_symmetric(g, k, best);
            this.order.swap(k, best);
            let mut g = g.view_mut();
            let (_, row, mut below) = g.around_row(k);
            row[..k].fill(Doubled::zero());
            let inverse = row[k].sqrt().recip();
            scale_row(&mut row[k..], inverse);
            for i in k + 1..n {
                add_row(&mut below.row(i - k - 1)[i..], -row[i], &row[i..]);
            }
            this.rank += 1;
        }
        this
    }

    pub fn position_of(&self, column: usize) -> usize {
        self.order.iter().position(|&j| j == column).expect("the order holds every column")
    }

    pub fn swap_cols(&mut self, j: usize, k: usize) {
        self.rows.swap_cols(j, k);
        self.order.swap(j, k);
    }

    /// Householder QR of the rows from `rank` on, with pivots from the positions before
    /// `candidates`. It stops when no such column is longer than `cutoff`.
    ///
    /// The longest column and then its largest entry make the pivot, which keeps each row's error
    /// small against that row, however heavy the others are (Powell and Reid, 1969).
    pub fn householder(&mut self, candidates: usize, cutoff: f64) {
        let end = self.rows.nrows();
        let mut sums = vec![Doubled::zero(); self.rows.ncols()];
        while self.rank < end.min(candidates) {
            let k = self.rank;
            let (longest, length) = self.longest_column(candidates);
            if length <= cutoff.max(SHORTEST) || length.is_nan() {
                break;
            }
            self.swap_cols(k, longest);
            let a = &mut self.rows;
            let heaviest = (k..end)
                .fold(k, |best, i| if a[(i, k)].size() > a[(best, k)].size() { i } else { best });
            a.view_mut().swap_rows(k, heaviest);

            // The reflection is I − vvᵀ/(‖v‖²/2), for v = (x − βe₁)/(x₁ − β).
            let unit = a[(k, k)].recip();
            let mut v: Vec<_> = (k..end).map(|i| a[(i, k)]).collect();
            scale_row(&mut v, unit);
            let stretch = dot_rows(&v, &v).sqrt();
            let lead = stretch + F::one().into();
            scale_row(&mut v, lead.recip());
            v[0] = F::one().into();
            let sums = &mut sums[k + 1..];
            sums.fill(Doubled::zero());
            (k..end).zip(&v).for_each(|(i, &v_i)| add_row(sums, v_i, &a.row_slice(i)[k + 1..]));
            scale_row(sums, -lead / stretch);
            let beta = -a[(k, k)] * stretch;
            for (i, &v_i) in (k..end).zip(&v) {
                add_row(&mut a.row_mut(i)[k + 1..], v_i, sums);
                a[(i, k)] = if i == k { beta } else { Doubled::zero() };
            }
            self.rank += 1;
        }
    }

    /// The position and length of the longest candidate in the rows that are left.
    fn longest_column(&self, candidates: usize) -> (usize, f64) {
        let k = self.rank;
        let rows = || (k..self.rows.nrows()).map(|i| &self.rows.row_slice(i)[k..candidates]);
        let mut squares = vec![0.0; candidates - k];
        // Light rows can have squares that underflow, so a second try is scaled up.
        for scale in [1.0, power_of_two(exponent(f64::MAX) * 3 / 4)] {
            squares.fill(0.0);
            for row in rows() {
                squares.iter_mut().zip(row).for_each(|(sum, entry)| {
                    *sum += (entry.size() * scale) * (entry.size() * scale)
                });
            }
            let best = (0..squares.len())
                .fold(0, |best, j| if squares[j] > squares[best] { j } else { best });
            if squares[best] > f64::MIN_POSITIVE / f64::EPSILON {
                return (k + best, num_traits::Float::sqrt(squares[best]) / scale);
            }
        }
        (k, 0.0)
    }

    /// For each column that did not become a pivot, its length in the rows below the triangle.
    pub fn remainders(&self) -> Vec<f64> {
        let below = self.rows.block(self.rank.., self.rank..self.order.len());
        below.cols().map(|column| rough_length(column.iter())).collect()
    }

    /// The rows with their columns back in A's order.
    pub fn unpermuted(&self) -> Matrix<Doubled<F>> {
        let mut rows = self.rows.clone();
        for i in 0..rows.nrows() {
            self.order
                .iter()
                .zip(self.rows.row_slice(i))
                .for_each(|(&j, &entry)| rows[(i, j)] = entry);
        }
        rows
    }

    /// y ← R₁₁⁻¹y, where R₁₁ is the leading square of as many rows as y has entries.
    pub fn solve(&self, y: &mut [Doubled<F>]) {
        for i in (0..y.len()).rev() {
            let row = &self.rows.row_slice(i)[..y.len()];
            y[i] = (y[i] - dot_rows(&row[i + 1..], &y[i + 1..])) / row[i];
        }
    }

    /// y ← R₁₁⁻ᵀy.
    pub fn solve_transposed(&self, y: &mut [Doubled<F>]) {
        for i in 0..y.len() {
            let row = self.rows.row_slice(i);
            y[i] = y[i] / row[i];
            let (solved, rest) = y.split_at_mut(i + 1);
            add_row(rest, -solved[i], &row[i + 1..]);
        }
    }

    /// x ← (RᵀR)⁻¹x, for x in A's order.
    pub fn solve_normal(&self, x: &mut [Doubled<F>]) {
        let mut y: Vec<_> = self.order[..self.rank].iter().map(|&j| x[j]).collect();
        self.solve_transposed(&mut y);
        self.solve(&mut y);
        self.order.iter().zip(y).for_each(|(&j, y)| x[j] = y);
    }

    /// X ← R₁₁⁻¹X.
    pub fn solve_many(&self, x: &mut Matrix<Doubled<F>>) {
        let mut x = x.view_mut();
        for i in (0..self.rank).rev() {
            let (_, row, below) = x.around_row(i);
            for j in i + 1..self.rank {
                add_row(row, -self.rows[(i, j)], below.view().row_slice(j - i - 1));
            }
            scale_row(row, self.rows[(i, i)].recip());
        }
    }
}

/// Swaps the variables j ≤ k of a symmetric matrix held as its upper triangle, with further columns.
fn swap_symmetric<T: Copy>(g: &mut Matrix<T>, j: usize, k: usize) {
    let cols = g.ncols();
    let mut swap = |(a, b): (usize, usize), (c, d): (usize, usize)| {
        g.as_mut_slice().swap(a * cols + b, c * cols + d)
    };
    swap((j, j), (k, k));
    (0..j).for_each(|i| swap((i, j), (i, k)));
    (j + 1..k).for_each(|i| swap((j, i), (i, k)));
    (k + 1..cols).for_each(|i| swap((j, i), (k, i)));
}
