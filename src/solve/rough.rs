//! Factors in working precision: fast, and good enough to refine with while κ is moderate.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::quality::{Factor, Quality, inverse_norm};
use super::wide_ridge::WideRidge;
use crate::factor::lu::Lu;
use crate::factor::{cholesky, triangular};
use crate::kernel::{Doubled, dot, length, sum_of, vectorized};
use crate::matrix::Matrix;
use crate::scalar::{Real, convert, exponent, power_of_two};

/// A factor, with the x that it gives for each right-hand side.
pub struct Rough<F> {
    pub factor: Box<dyn Factor<F>>,
    pub quality: Quality,
    pub starts: Vec<Vec<Doubled<F>>>,
}

impl<F: Real> Rough<F> {
    /// RᵀR = AᵀA, from the upper triangle of Aᵀ[A | B]. `None` if a pivot is not positive.
    pub fn cholesky<S: Real>(mut gram: Matrix<S>, lengths: &[F]) -> Option<Self> {
        cholesky::factor(gram.view_mut()).ok()?;
        Some(Self::from_triangle(gram, lengths, 2))
    }

    /// A = QR, from [R | QᵀB]. `None` if R is not square.
    pub fn qr(triangle: Matrix<F>, cols: usize, lengths: &[F]) -> Option<Self> {
        (triangle.nrows() == cols).then(|| Self::from_triangle(triangle, lengths, 1))
    }

    /// From [R | C], where x = R⁻¹C. A step leaves an error of about ε‖A⁺‖ to the `power`.
    fn from_triangle<S: Real>(rows: Matrix<S>, lengths: &[F], power: i32) -> Self {
        let (n, width) = rows.shape();
        let start = |column: usize| {
            let mut x: Vec<S> = rows.t().row_iter(column).copied().collect();
            triangular::solve(rows.block(.., ..n), &mut x);
            widened(x)
        };
        let starts = (n..width).map(start).collect();
        let norm = longest_row(&rows, &lengths[..n]);
        Self::judged::<S>(Box::new(Triangle(rows)), norm, &lengths[..n], starts, power)
    }

    /// Elimination on a square A, from Aᵀ and Bᵀ. `None` if a pivot is zero.
    pub fn lu<S: Real>([a_t, b_t]: [Matrix<S>; 2], lengths: &[F]) -> Option<Self> {
        let lengths = &lengths[..a_t.nrows()];
        let norm = estimate_norm(&a_t, lengths);
        let lu = Lu::new(a_t)?;
        let start = |column| widened(lu.solve_transposed(b_t.row_slice(column)));
        let starts = (0..b_t.nrows()).map(start).collect();
        let quality =
            Quality::rough::<S>(lengths.len(), norm, inverse_norm(&Twice(&lu), lengths), 1);
        Some(Self { factor: Box::new(lu), quality: Quality { is_square: true, ..quality }, starts })
    }

    /// For a wide A with a ridge, from Aᵀ, Bᵀ and the roots of Λ.
    pub fn wide_ridge([a_t, b_t]: [Matrix<F>; 2], roots: &[F], lengths: &[F]) -> Option<Self> {
        let (n, a_t_b) = (a_t.nrows(), &b_t * a_t.t());
        let norm = estimate_norm(&a_t, &lengths[..n]).max(1.0);
        let factor = WideRidge::new(a_t, roots)?;
        let start = |column| {
            let mut x = widened(a_t_b.row_slice(column).to_vec());
            factor.correct(&mut x);
            x
        };
        let (starts, cancellation) = ((0..b_t.nrows()).map(start).collect(), factor.cancellation());
        let mut rough = Self::judged::<F>(Box::new(factor), norm, &lengths[..n], starts, 2);
        rough.quality.rate += Quality::rough::<F>(b_t.ncols(), norm, cancellation, 2).rate;
        Some(rough)
    }

    /// x = (AᵀA)⁻¹Aᵀb, to the letter. `None` if AᵀA is singular.
    pub fn gauss_jordan(gram: &Matrix<F>, lengths: &[F]) -> Option<Self> {
        let n = gram.nrows();
        let lengths = &lengths[..n];
        let at_a =
            Matrix::from_fn(n, n, |i, j| gram[(i.min(j), i.max(j))] / (lengths[i] * lengths[j]));
        let mut inverse = at_a.inverse().ok()?;
        for i in 0..n {
            inverse
                .row_mut(i)
                .iter_mut()
                .zip(lengths)
                .for_each(|(entry, &d)| *entry = *entry / (lengths[i] * d));
        }
        let x = &inverse * gram.block(.., n..);
        let starts = x.cols().map(|x| x.iter().map(|&x| x.into()).collect()).collect();
        let norm = (0..n).map(|i| convert(length(at_a.row_slice(i)))).fold(0.0, f64::max);
        Some(Self::judged::<F>(Box::new(Inverse(inverse)), norm, lengths, starts, 2))
    }

    fn judged<S: Real>(
        factor: Box<dyn Factor<F>>,
        norm: f64,
        lengths: &[F],
        starts: Vec<Vec<Doubled<F>>>,
        power: i32,
    ) -> Self {
        let quality =
            Quality::rough::<S>(lengths.len(), norm, inverse_norm(&*factor, lengths), power);
        Self { factor, quality, starts }
    }
}

fn widened<S: Real, F: Real>(x: Vec<S>) -> Vec<Doubled<F>> {
    x.into_iter().map(|x| convert::<S, F>(x).into()).collect()
}

/// ‖A‖ for unit columns, from below: one step of power iteration from the first column.
fn estimate_norm<S: Real, F: Real>(a_t: &Matrix<S>, lengths: &[F]) -> f64 {
    let Some(&first) = lengths.first() else { return 1.0 };
    let products = (a_t * a_t.row_slice(0)).into_iter().zip(lengths);
    let cosines = products.map(|(product, &length)| convert::<S, F>(product) / length / first);
    convert(length(&cosines.collect::<Vec<_>>()))
}

/// The longest row of R with unit columns, which estimates ‖A‖ from below.
fn longest_row<S: Real, F: Real>(r: &Matrix<S>, lengths: &[F]) -> f64 {
    let n = lengths.len();
    let units: Vec<S> = lengths.iter().map(|&length| convert(length.recip())).collect();
    let longest = vectorized(
        #[inline(always)]
        || {
            let mut longest = S::zero();
            for i in 0..n {
                longest = longest.max(sum_of(
                    &r.row_slice(i)[i..n],
                    &units[i..],
                    #[inline(always)]
                    |r, unit| (r * unit) * (r * unit),
                ));
            }
            longest
        },
    );
    convert(longest.sqrt())
}

/// The leading square of this is an R with RᵀR ≈ AᵀA. It may be in a narrower type than the problem.
struct Triangle<S>(Matrix<S>);

impl<S: Real, F: Real> Factor<F> for Triangle<S> {
    fn correct(&self, g: &mut [Doubled<F>]) -> f64 {
        let r = self.0.block(.., ..g.len());
        in_type(g, |v| {
            triangular::solve_adjoint(r, v);
            let size = length(v);
            triangular::solve(r, v);
            size
        })
    }
}

/// It holds Aᵀ. Its g is the residual itself, so that δx = A⁻¹g.
impl<S: Real, F: Real> Factor<F> for Lu<S> {
    fn correct(&self, g: &mut [Doubled<F>]) -> f64 {
        in_type(g, |r| {
            let size = length(r);
            *r = self.solve_transposed(r);
            size
        })
    }
}

/// (AᵀA)⁻¹ = A⁻¹A⁻ᵀ, for the estimate of κ.
struct Twice<'a, S>(&'a Lu<S>);

impl<S: Real, F: Real> Factor<F> for Twice<'_, S> {
    fn correct(&self, g: &mut [Doubled<F>]) -> f64 {
        in_type(g, |v| {
            let r = self.0.solve(v);
            *v = self.0.solve_transposed(&r);
            length(&r)
        })
    }
}

/// Runs a [`Factor::correct`] that works in the type `S`.
#[inline]
fn in_type<S: Real, F: Real>(g: &mut [Doubled<F>], correct: impl FnOnce(&mut Vec<S>) -> S) -> f64 {
    // A late gradient is tiny, and could underflow in a narrower type.
    let is_narrower = size_of::<S>() < size_of::<F>();
    let shift =
        if is_narrower { exponent(g.iter().map(|g| g.size()).fold(0.0, f64::max)) } else { 0 };
    let (down, up) = (power_of_two::<F>(-shift), power_of_two::<F>(shift));
    let mut v: Vec<S> = g.iter().map(|g| convert(g.high * down)).collect();
    let size = convert::<S, F>(correct(&mut v)) * up;
    g.iter_mut().zip(v).for_each(|(g, v)| *g = (convert::<S, F>(v) * up).into());
    convert(size)
}

/// (AᵀA)⁻¹ itself.
struct Inverse<F>(Matrix<F>);

impl<F: Real> Factor<F> for Inverse<F> {
    fn correct(&self, g: &mut [Doubled<F>]) -> f64 {
        let rounded: Vec<F> = g.iter().map(|g| g.high).collect();
        let step = &self.0 * &rounded;
        g.iter_mut().zip(&step).for_each(|(g, &step)| *g = step.into());
        convert(dot(&rounded, &step).abs().sqrt())
    }
}
