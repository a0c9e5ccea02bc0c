//! The route for independent columns: factor in working precision, then refine.

use alloc::vec::Vec;

use num_traits::Float;

use super::design::Design;
use super::outcome::{Outcome, Plan};
use super::problem::{Problem, Settings};
use super::quality::Quality;
use super::refine::{Aim, Estimate, refine};
use super::rough::Rough;
use super::sweep::Rows;
use crate::error::Result;
use crate::factor::cholesky;
use crate::factor::qr::DEPENDENT;
use crate::kernel::tuning::{NARROW_GRAM_COLS, NARROW_SQUARE_COLS};
use crate::matrix::Matrix;
use crate::method::Method;
use crate::scalar::{Real, convert, epsilon, is_moderate};

/// `None` if the method cannot converge, or if another would be faster and may be chosen.
pub fn solve<F: Real>(
    method: Method,
    problem: &Problem<'_, F>,
    design: &mut Design<'_, F>,
    aim: Aim,
) -> Result<Option<Outcome<F>>> {
    let (rough, lengths) = factor(method, design, &problem.settings)?;
    let Some(Rough { factor, quality, starts }) = rough else { return Ok(None) };
    let b_lengths = &lengths[design.cols..];
    let mut estimates: Vec<_> =
        starts.into_iter().zip(b_lengths).map(|(x, &b)| Estimate::new(x, b)).collect();
    refine(
        &Rows { design, lengths: &lengths },
        &*factor,
        &quality,
        problem.settings.goal(aim),
        &mut estimates,
    );
    let plan = Plan::new(method, factor, quality, design.cols, lengths, design.shifts().clone());
    Ok(Some(Outcome { plan, estimates }).filter(Outcome::has_converged))
}

/// The factor, if it is worth refining with, and the lengths of the columns.
pub fn factor<F: Real>(
    method: Method,
    design: &mut Design<'_, F>,
    settings: &Settings,
) -> Result<(Option<Rough<F>>, Vec<F>)> {
    let n = design.cols;
    if settings.method == Method::Auto && method == Method::Cholesky && looks_hopeless(design) {
        return Ok((None, Vec::new()));
    }
    if let Some((rough, lengths)) = narrow_factor(method, design, settings) {
        return Ok((Some(rough), lengths));
    }
    let (rough, lengths) = match method {
        Method::Qr => {
            let lengths = design.lengths_in_range()?;
            (Rough::qr(design.triangle(), n, &lengths), lengths)
        }
        Method::Lu => {
            let (columns, lengths) = design.in_range(Design::columns)?;
            (Rough::lu(columns, &lengths), lengths)
        }
        Method::Cholesky if design.has_ridge() && n > 2 * design.data_rows => {
            let (columns, lengths) = design.in_range(Design::columns)?;
            let roots: Vec<F> = design.penalties().map(|lambda| lambda.high.sqrt()).collect();
            (Rough::wide_ridge(columns, &roots, &lengths), lengths)
        }
        Method::GaussJordan => {
            let (gram, lengths) = design.in_range(Design::gram)?;
            (Rough::gauss_jordan(&gram, &lengths), lengths)
        }
        _ => {
            let (gram, lengths) = design.in_range(Design::gram)?;
            (Rough::cholesky(gram, &lengths), lengths)
        }
    };
    Ok((rough.filter(|rough| is_usable(&rough.quality, n, settings)), lengths))
}

/// Whether a sample of the rows has columns so nearly dependent that a pass would be wasted.
/// A mistake either way costs only time.
fn looks_hopeless<F: Real>(design: &Design<'_, F>) -> bool {
    let Some(mut gram) = design.sampled_gram() else { return false };
    let squares: Vec<F> = (0..design.cols).map(|j| gram[(j, j)]).collect();
    // A column that is zero in the sample shows that the data have rare rows, which it has missed.
    if !squares.iter().all(|square| is_moderate(square.sqrt())) {
        return false;
    }
    let noise: F = convert(DEPENDENT * epsilon::<F>());
    let is_lost = |gram: &Matrix<F>, j: usize| gram[(j, j)].powi(2) < noise * squares[j];
    cholesky::factor(gram.view_mut()).is_err() || (0..design.cols).any(|j| is_lost(&gram, j))
}

/// A factor in `f32`, if there are columns enough for that to repay the extra steps.
fn narrow_factor<F: Real>(
    method: Method,
    design: &Design<'_, F>,
    settings: &Settings,
) -> Option<(Rough<F>, Vec<F>)> {
    let n = design.cols;
    let (rough, lengths) = match method {
        _ if settings.method != Method::Auto || !settings.refine => return None,
        // Each right-hand side pays for the extra steps.
        _ if design.width > n + 1 => return None,
        Method::Lu if n >= NARROW_SQUARE_COLS => {
            let (columns, lengths) = design.in_single_precision(|design| design.columns())?;
            (Rough::lu(columns, &lengths)?, lengths)
        }
        // Nearer to square, κ is too large for `f32` even with random entries.
        Method::Cholesky if n >= NARROW_GRAM_COLS && design.rows() >= n + n / 16 => {
            let (gram, lengths) = design.in_single_precision(|design| design.gram())?;
            (Rough::cholesky(gram, &lengths)?, lengths)
        }
        _ => return None,
    };
    is_usable(&rough.quality, n / 8, settings).then_some((rough, lengths))
}

/// Whether the factor shows that the rank is full, and promises to converge soon enough.
pub fn is_usable(quality: &Quality, cols: usize, settings: &Settings) -> bool {
    // The doubled-precision AᵀA costs about as much as this many steps.
    let steps = 3 + cols as i32 / 8;
    let is_quick = settings.method != Method::Auto
        || Float::powi(quality.rate / 8.0, steps + 1) < f64::EPSILON;
    quality.rate < 0.5 && settings.shows_full_rank(quality) && is_quick
}
