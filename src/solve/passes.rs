//! What one read of all the rows can give: AᵀA, a triangle, or a residual.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Add;

use num_traits::Zero;

use super::design::{Design, Parts, Pass};
use crate::factor::pivoted::{Echelon, scale_row};
use crate::factor::qr::Qr;
use crate::kernel::tuning::SAMPLE_SHARE;
use crate::kernel::{self, Doubled, Panel, dot, doubled_dot, threads, vectorized};
use crate::matrix::Matrix;
use crate::scalar::Real;
use crate::view::ViewMut;

/// Adds the second list to the first.
#[inline(always)]
pub fn add_into<T: Copy + Add<Output = T>>(sums: &mut [T], terms: &[T]) {
    for (sum, &term) in sums.iter_mut().zip(terms) {
        *sum = *sum + term;
    }
}

/// Adds the squared length of each column from `first` on.
fn add_squares<F: Real>(squares: &mut [F], panel: &Panel<F>, first: usize) {
    vectorized(
        #[inline(always)]
        || {
            for (j, sum) in squares.iter_mut().enumerate().skip(first) {
                *sum = *sum + dot(panel.col(j), panel.col(j));
            }
        },
    );
}

/// The part of AᵀB that the even rows of a complex problem do not give.
fn add_odd_rows_of_b<F: Real>(gram: &mut Matrix<F>, panel: &Panel<F>) {
    let (n, width) = gram.shape();
    vectorized(
        #[inline(always)]
        || {
            for i in (1..n).step_by(2) {
                for j in n..width {
                    gram[(i, j)] = gram[(i, j)] + dot(panel.col(i), panel.col(j));
                }
            }
        },
    );
}

/// The squared length of column `j`, in doubled precision.
fn doubled_square<F: Real>(panel: &Panel<F>, j: usize) -> Doubled<F> {
    vectorized(
        #[inline(always)]
        || {
            let high = panel.col(j);
            let cross = if panel.has_low() { dot(high, panel.low(j)) } else { F::zero() };
            doubled_dot(high, high) + (cross + cross).into()
        },
    )
}

/// The upper triangle of Aᵀ[A | B], and the squared length of each column of B.
pub struct DoubledGram<F> {
    pub upper: Matrix<Doubled<F>>,
    pub b_squares: Vec<Doubled<F>>,
}

fn roots<F: Real>(mut squares: Vec<F>) -> Vec<F> {
    squares.iter_mut().for_each(|square| *square = square.sqrt());
    squares
}

/// The factor that gives a column unit length. A zero column stays as it is.
#[inline]
pub fn unit<F: Real>(length: F) -> Doubled<F> {
    Doubled::from(if length.is_zero() { F::one() } else { length }).recip()
}

impl<F: Real> Design<'_, F> {
    /// The lengths of the columns of [A | B].
    pub fn lengths(&self) -> Vec<F> {
        let merge = |mut left: Vec<F>, right: Vec<F>| {
            add_into(&mut left, &right);
            left
        };
        let step = |squares: &mut Vec<F>, panel: &Panel<F>| add_squares(squares, panel, 0);
        roots(self.fold(
            Pass::streaming(Parts::Rounded, 0),
            || vec![F::zero(); self.width],
            step,
            merge,
        ))
    }

    /// The upper triangle of Aᵀ[A | B], and the lengths of the columns.
    pub fn gram(&self) -> (Matrix<F>, Vec<F>) {
        let (n, width) = (self.cols, self.width);
        let step = 1 + usize::from(self.is_complex());
        let add = |gram: &mut Matrix<F>, squares: &mut [F], panel: &Panel<F>| {
            kernel::add_gram(
                ViewMut::new(gram.as_mut_slice(), (n / step, width), step * width),
                step,
                panel,
            );
            add_squares(squares, panel, n);
            if self.is_complex() {
                add_odd_rows_of_b(gram, panel);
            }
        };
        let (mut gram, mut squares) = self.sum_pairs(Parts::Rounded, add);
        if self.is_complex() {
            // Each 2×2 block of AᵀA has the form [a −b; b a].
            for i in (1..n).step_by(2) {
                for j in i..n {
                    gram[(i, j)] =
                        if j % 2 == 1 { gram[(i - 1, j - 1)] } else { -gram[(i - 1, j + 1)] };
                }
            }
        }
        (0..n).for_each(|j| squares[j] = gram[(j, j)]);
        (gram, roots(squares))
    }

    /// The upper triangle of AᵀA for rows from all over A, if that is cheap beside a whole pass.
    pub fn sampled_gram(&self) -> Option<Matrix<F>> {
        /// Rows that are read together: a cache line of each column.
        const RUN: usize = 8;
        let runs = self.cols.max(16);
        if self.has_ridge() || self.rows() < SAMPLE_SHARE * runs * RUN {
            return None;
        }
        let (mut panel, stride) = (Panel::new(), self.rows() / runs / RUN * RUN);
        panel.reset(runs * RUN, self.width, false);
        let (mut high, mut low) = panel.planes();
        for run in 0..runs {
            let rows = run * RUN..(run + 1) * RUN;
            self.load(run * stride, high.block(.., rows.clone()), low.block(.., rows));
        }
        let mut gram = Matrix::zeros(self.cols, self.cols);
        kernel::add_gram(gram.view_mut(), 1, &panel);
        Some(gram)
    }

    /// [`gram`](Self::gram) in doubled precision.
    pub fn doubled_gram(&self) -> (DoubledGram<F>, Vec<F>) {
        let n = self.cols;
        let add = |gram: &mut Matrix<_>, squares: &mut [Doubled<F>], panel: &Panel<F>| {
            kernel::add_doubled_gram(gram.view_mut(), panel);
            (n..self.width).for_each(|j| squares[j] = squares[j] + doubled_square(panel, j));
        };
        let (upper, mut squares) = self.sum_pairs(Parts::Exact, add);
        (0..n).for_each(|j| squares[j] = upper[(j, j)]);
        let lengths = squares.iter().map(|square| square.high.sqrt()).collect();
        (DoubledGram { upper, b_squares: squares.split_off(n) }, lengths)
    }

    /// The sums that `add` makes over all the panels: one for each entry of Aᵀ[A | B], and one for
    /// each column.
    #[inline]
    fn sum_pairs<G: Copy + Zero + Send>(
        &self,
        parts: Parts,
        add: impl Fn(&mut Matrix<G>, &mut [G], &Panel<F>) + Sync,
    ) -> (Matrix<G>, Vec<G>) {
        self.fold(
            Pass::pairwise(parts, self.cols, size_of::<G>() / size_of::<F>()),
            || (Matrix::zeros(self.cols, self.width), vec![G::zero(); self.width]),
            |(gram, squares), panel| add(gram, squares, panel),
            |mut left, right| {
                add_into(left.0.as_mut_slice(), right.0.as_slice());
                add_into(&mut left.1, &right.1);
                left
            },
        )
    }

    /// Aᵀ and Bᵀ whole, without the ridge rows, and the lengths of the columns with them.
    pub fn columns(&self) -> ([Matrix<F>; 2], Vec<F>) {
        let (mut a_t, height) = (Matrix::zeros(self.width, self.data_rows), self.data_rows);
        self.load(0, a_t.view_mut(), ViewMut::new(&mut [], (0, height), height));
        let mut squares = vectorized(
            #[inline(always)]
            || {
                let mut squares = vec![F::zero(); self.width];
                for (j, square) in squares.iter_mut().enumerate() {
                    *square = dot(a_t.row_slice(j), a_t.row_slice(j));
                }
                squares
            },
        );
        squares
            .iter_mut()
            .zip(self.penalties())
            .for_each(|(sum, lambda)| *sum = *sum + lambda.high);
        let b_t = a_t.block(self.cols.., ..).to_matrix();
        a_t.truncate(self.cols);
        ([a_t, b_t], roots(squares))
    }

    /// [R | QᵀB] by Householder QR. Each panel is stacked under the triangle so far.
    pub fn triangle(&self) -> Matrix<F> {
        let stack = |top: &Matrix<F>, rows: usize, column: &dyn Fn(usize, &mut [F])| {
            let mut stacked = Matrix::zeros(self.width, top.nrows() + rows);
            kernel::copy(top.t(), stacked.view_mut().block(.., ..top.nrows()));
            (0..self.width).for_each(|j| column(j, &mut stacked.row_mut(j)[top.nrows()..]));
            Qr::of_adjoint(stacked, self.cols).r()
        };
        self.fold(
            Pass::pairwise(Parts::Rounded, self.cols, 4),
            || Matrix::zeros(0, self.width),
            |r, panel| {
                *r = stack(r, panel.rows(), &|j, to| {
                    to.copy_from_slice(&panel.col(j)[..panel.rows()])
                })
            },
            |top, bottom| {
                stack(&top, bottom.nrows(), &|j, to| {
                    to.iter_mut().zip(bottom.t().row_iter(j)).for_each(|(to, &from)| *to = from)
                })
            },
        )
    }

    /// As [`triangle`](Self::triangle), in doubled precision with pivoting, for A's columns scaled
    /// to unit length. The rows come back with their columns in A's order.
    pub fn pivoted_triangle(&self, lengths: &[F]) -> Matrix<Doubled<F>> {
        let reduce = |rows: Matrix<Doubled<F>>| {
            if rows.nrows() <= self.cols {
                return rows;
            }
            let mut echelon = Echelon::new(rows, self.cols);
            echelon.householder(self.cols, 0.0);
            echelon.rows.truncate(echelon.rank);
            echelon.unpermuted()
        };
        let stack = |mut top: Matrix<Doubled<F>>, bottom| {
            top.append(bottom);
            reduce(top)
        };
        let step = |rows: &mut Matrix<Doubled<F>>, panel: &Panel<F>| {
            let mut columns = Matrix::from_fn(self.width, panel.rows(), |j, i| panel.entry(i, j));
            (0..self.cols).for_each(|j| scale_row(columns.row_mut(j), unit(lengths[j])));
            *rows = stack(core::mem::take(rows), columns.transpose());
        };
        self.fold(
            Pass::pairwise(Parts::Exact, self.cols, 64),
            || Matrix::zeros(0, self.width),
            step,
            stack,
        )
    }

    /// Two numbers for each row, made by `keep` from bᵢ and the residual bᵢ − aᵢx. Here b is the
    /// given column of [A | B], or zero.
    pub fn residuals(
        &self,
        b: Option<usize>,
        x: &[Doubled<F>],
        keep: impl Fn(Doubled<F>, Doubled<F>) -> (F, F) + Sync,
    ) -> (Vec<F>, Vec<F>) {
        let (mut firsts, mut seconds) =
            (vec![F::zero(); self.rows()], vec![F::zero(); self.rows()]);
        let pass = Pass::streaming(Parts::InPlace, 4);
        let write = |top: usize, firsts: &mut [F], seconds: &mut [F]| {
            let mut r = Panel::new();
            self.for_each_panel(top..top + firsts.len(), pass, &mut |panel| {
                kernel::residual(&mut r, panel, b, x, None);
                let rows = panel.first - top..panel.first - top + panel.rows();
                let outputs = firsts[rows.clone()].iter_mut().zip(&mut seconds[rows]);
                // With no b, any column will do in its place.
                let (has_b, b) = (b.is_some(), b.map_or(r.col(0), |b| panel.col(b)));
                vectorized(
                    #[inline(always)]
                    || {
                        for ((first, second), ((&high, &low), &b)) in
                            outputs.zip(r.col(0).iter().zip(r.low(0)).zip(b))
                        {
                            (*first, *second) = keep(
                                if has_b { b } else { F::zero() }.into(),
                                Doubled { high, low },
                            );
                        }
                    },
                );
            });
        };
        threads::for_each_piece(
            0,
            (&mut firsts, &mut seconds),
            self.height(pass),
            self.pieces(pass),
            &write,
        );
        (firsts, seconds)
    }
}
