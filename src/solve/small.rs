//! The plain, well-conditioned problem with few columns, where setting up the general route would
//! cost more than solving. The formula, the kernels and the error analysis are the same, but all
//! of size n lives on the stack. Anything unusual gives `None`, and takes the general route.

use alloc::vec::Vec;
use core::array::from_fn;

use num_traits::Float;

use super::problem::Settings;
use super::quality::Quality;
use super::refine::{Progress, share_allowed};
use super::solution::Solution;
use super::source::assemble;
use super::sweep::sweep_noise;
use crate::kernel::tuning::{SMALL_COLS, SMALL_ROWS};
use crate::kernel::{self, Doubled, Panel, Precision, Tripled, keep_loop_scalar, vectorized};
use crate::method::Method;
use crate::scalar::{Scalar, convert, epsilon, is_moderate, same_type};
use crate::view::{MatrixView, ViewMut};

/// A problem that needs more steps than this is better off on the general route.
const MOST_STEPS: usize = 3;
/// The rate at which that many steps still gain every digit.
const SLOWEST_RATE: f64 = 1e-4;

/// Whether `T` and this many columns suit the route.
#[inline]
pub fn applies<T: Scalar>(cols: usize) -> bool {
    (same_type::<T, f64>() || same_type::<T, f32>()) && (1..SMALL_COLS).contains(&cols)
}

/// ‖b − Ax‖², and bounds on the errors of Aᵀ(b − Ax) and of b − Ax for unit columns.
pub struct Measured {
    pub squares: f64,
    pub g_error: f64,
    pub r_error: f64,
}

/// Writes Aᵀ(b − Ax), given x, the lengths of the columns, and ‖b‖ + Σdⱼ|xⱼ|.
pub type Gradient<'a> = dyn FnMut(&[Doubled<f64>], &[f64], f64, &mut [f64]) -> Measured + 'a;

/// Writes the upper triangle of [A | b]ᵀ[A | b].
pub type Gram<'a> = dyn Fn(ViewMut<'_, f64>) + 'a;

/// A solution before it is rounded to the user's type.
pub struct Found {
    x: Vec<f64>,
    residual: f64,
    condition: f64,
}

impl Found {
    #[inline]
    pub fn solution<T: Scalar>(self) -> Option<Solution<T>> {
        let fits = |&x: &f64| x == 0.0 || convert::<f64, T::Real>(x).is_normal();
        (same_type::<T, f64>() || self.x.iter().all(fits)).then(|| Solution {
            rank: self.x.len(),
            x: assemble(self.x),
            residual_norm: convert(self.residual),
            condition: convert(self.condition),
            error_bound: convert(epsilon::<T::Real>()),
            method: Method::Cholesky,
        })
    }
}

#[inline]
pub fn solve<T: Scalar>(a: MatrixView<'_, T>, b: MatrixView<'_, T>) -> Option<Solution<T>> {
    let (m, n) = a.shape();
    if !(applies::<T>(n) && (n..=SMALL_ROWS).contains(&m)) {
        return None;
    }
    let mut panel = Panel::new();
    panel.reset(m, n + 1, false);
    let (a_columns, b_column) = panel.planes().0.split_rows(n);
    kernel::convert_into(a.downcast::<T::Real>()?.t(), a_columns);
    kernel::convert_into(b.downcast::<T::Real>()?.t(), b_column);
    from_panel(&panel, epsilon::<T::Real>())?.solution()
}

fn from_panel(panel: &Panel<f64>, epsilon: f64) -> Option<Found> {
    let (n, mut r) = (panel.cols() - 1, Panel::new());
    let (g_noise, r_noise) = sweep_noise::<f64>((panel.rows(), n), Precision::Doubled, false);
    from_gram(
        n,
        epsilon,
        &|gram| kernel::add_gram(gram, 1, panel),
        &mut |x, lengths, magnitude, g| {
            let squares = kernel::residual(&mut r, panel, Some(n), x, Some(magnitude));
            let mut sums = [Tripled::zero(); SMALL_COLS];
            kernel::add_gradient(
                &mut sums[..n],
                panel,
                lengths,
                (&r, squares.sqrt()),
                Precision::Doubled,
            );
            g.iter_mut().zip(&sums).for_each(|(g, sum)| *g = sum.total().high);
            Measured { squares, g_error: g_noise * squares.sqrt(), r_error: r_noise * magnitude }
        },
    )
}

/// Solves for `n` unknowns to the precision `epsilon`.
pub fn from_gram(
    n: usize,
    epsilon: f64,
    gram: &Gram<'_>,
    gradient: &mut Gradient<'_>,
) -> Option<Found> {
    vectorized(
        #[inline(always)]
        || match n {
            ..8 => solve_padded::<8>(n, epsilon, gram, gradient),
            _ => solve_padded::<SMALL_COLS>(n, epsilon, gram, gradient),
        },
    )
}

/// Rows have `N` > n entries, so that an operation on one is a vector instruction or two.
#[inline(always)]
fn solve_padded<const N: usize>(
    n: usize,
    epsilon: f64,
    gram: &Gram<'_>,
    gradient: &mut Gradient<'_>,
) -> Option<Found> {
    let mut g = [[0.0; N]; N];
    gram(ViewMut::new(g.as_flattened_mut(), (n + 1, n + 1), N));
    let squares: [f64; N] = from_fn(|j| if j <= n { g[j][j] } else { 0.0 });
    let lengths = squares.map(Float::sqrt);
    if !lengths[..=n].iter().all(|&length| is_moderate(length)) {
        return None;
    }
    let mut v: [f64; N] = from_fn(|j| g[j][n]);
    let norm = largest_rayleigh(
        &g[..n],
        &squares.map(|square| if square > 0.0 { square.recip() } else { 0.0 }),
    )
    .0;
    let inverse = invert(&mut g[..n])?;
    let (estimate, trace) = largest_rayleigh(&inverse[..n], &squares);
    let quality = Quality::rough::<f64>(n, norm.sqrt(), trace.sqrt(), 2);
    if !(quality.rate < SLOWEST_RATE && Settings::new(epsilon).shows_full_rank(&quality)) {
        return None;
    }

    let (mut x, mut previous) = (times(&inverse[..n], &v).map(Doubled::from), None);
    let sizes = |x: &[Doubled<f64>; N]| -> [f64; N] { from_fn(|j| x[j].size() * lengths[j]) };
    for _ in 0..MOST_STEPS {
        let magnitude = lengths[n] + sizes(&x)[..n].iter().sum::<f64>();
        let measured = gradient(&x[..n], &lengths, magnitude, &mut v[..n]);
        let step = times(&inverse[..n], &v);
        let correction =
            step[..n].iter().zip(&v).map(|(step, g)| step * g).sum::<f64>().abs().sqrt();
        x = from_fn(|j| x[j] + step[j].into());
        let floor = quality.inverse_norm * measured.g_error + measured.r_error;
        let size = sizes(&x)[..n].iter().fold(0.0, |size, &y| if y > size { y } else { size });
        let error =
            Progress::new(&quality, correction, previous, floor).fit_error() * quality.inverse_norm;
        if error <= share_allowed(epsilon) * size {
            let residual = (measured.squares - correction * correction).max(0.0).sqrt();
            return Some(Found {
                x: x[..n].iter().map(|x| x.high).collect(),
                residual,
                condition: (norm * estimate).sqrt().max(1.0),
            });
        }
        previous = Some(correction);
    }
    None
}

/// (AᵀA)⁻¹ = L⁻ᵀD⁻¹L⁻¹, from the upper triangle of AᵀA = LDLᵀ, which is Cholesky without roots.
/// Elimination builds L⁻¹ in the places that it clears.
#[inline(always)]
fn invert<const N: usize>(g: &mut [[f64; N]]) -> Option<[[f64; N]; N]> {
    let mut inverse = [[0.0; N]; N];
    for k in 0..g.len() {
        let (upper, pivot) = (g[k], g[k][k]);
        if pivot <= 0.0 {
            return None;
        }
        let reciprocal = pivot.recip();
        let (before, through) = (ones::<N>(k), ones::<N>(k + 1));
        let others: [f64; N] = from_fn(|j| 1.0 - through[j] + before[j]);
        let row: [f64; N] = from_fn(|j| upper[j] * others[j] + (1.0 - others[j]));
        for (below, entry) in g.iter_mut().zip(&upper).skip(k + 1) {
            keep_loop_scalar();
            let factor = -entry * reciprocal;
            *below = from_fn(|j| factor * row[j] + below[j] * others[j]);
        }
        let l_row: [f64; N] = from_fn(|j| row[j] * through[j]);
        for i in 0..=k {
            keep_loop_scalar();
            let factor = l_row[i] * reciprocal;
            inverse[i] = from_fn(|j| inverse[i][j] + factor * l_row[j]);
        }
    }
    Some(inverse)
}

/// `count` ones, then zeros. Multiplying by these keeps a row in one vector, as a branch would not.
#[inline(always)]
fn ones<const N: usize>(count: usize) -> [f64; N] {
    static STEP: [[f64; SMALL_COLS]; 2] = [[1.0; SMALL_COLS], [0.0; SMALL_COLS]];
    *STEP.as_flattened()[SMALL_COLS - count..].first_chunk().expect("a row fits in the step")
}

/// Mv, for a symmetric M.
#[inline(always)]
fn times<const N: usize>(m: &[[f64; N]], v: &[f64; N]) -> [f64; N] {
    let mut sum = [0.0; N];
    for (row, &v) in m.iter().zip(v) {
        sum = from_fn(|j| sum[j] + v * row[j]);
    }
    sum
}

/// For S = W½·M·W½, the largest (S²)ⱼⱼ/Sⱼⱼ and the trace, which enclose its largest eigenvalue.
#[inline(always)]
fn largest_rayleigh<const N: usize>(m: &[[f64; N]], w: &[f64; N]) -> (f64, f64) {
    let mut sums = [0.0; N];
    for (row, &w) in m.iter().zip(w) {
        sums = from_fn(|j| sums[j] + w * row[j] * row[j]);
    }
    let (mut largest, mut trace) = (0.0, 0.0);
    for (j, row) in m.iter().enumerate() {
        let quotient = sums[j] / row[j];
        (largest, trace) =
            (if quotient > largest { quotient } else { largest }, trace + w[j] * row[j]);
    }
    (largest, trace)
}
