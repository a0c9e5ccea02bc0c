//! The route for independent columns: factor in working precision, then refine.

use alloc::vec::Vec;

use num_traits::Float;

use super::design::Design;
use super::outcome::{Outcome, Plan};
use super::problem::{Problem, Settings};
use super::refine::{Aim, Estimate, Quality, refine};
use super::rough::Rough;
use super::sweep::Rows;
use crate::error::{Method, Result};
use crate::kernel::tuning::NARROW_GRAM_COLS;
use crate::scalar::{Real, convert, is_moderate};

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
    // Near square, κ is seldom small enough for `f32`.
    let is_worth_trying = settings.method == Method::Auto
        && settings.refine
        && n >= NARROW_GRAM_COLS
        && 2 * design.rows() >= 3 * n;
    if is_worth_trying && let Some((gram, lengths)) = design.narrow_gram() {
        let is_in_range = lengths.iter().all(|&length| is_moderate(convert::<F, f32>(length)));
        let rough = is_in_range.then(|| Rough::cholesky(gram, &lengths)).flatten();
        if let Some(rough) = rough.filter(|rough| is_usable(&rough.quality, n / 8, settings)) {
            return Ok((Some(rough), lengths));
        }
    }
    let (rough, lengths) = if method == Method::Qr {
        let ((), lengths) = design.in_range(0, |design| ((), design.lengths()))?;
        (Rough::qr(design.triangle(), n, &lengths), lengths)
    } else {
        let (gram, lengths) = design.in_range(0, Design::gram)?;
        (
            if method == Method::Cholesky {
                Rough::cholesky(gram, &lengths)
            } else {
                Rough::gauss_jordan(&gram, &lengths)
            },
            lengths,
        )
    };
    Ok((rough.filter(|rough| is_usable(&rough.quality, n, settings)), lengths))
}

/// Whether the factor shows that the rank is full, and promises to converge soon enough.
pub fn is_usable(quality: &Quality, cols: usize, settings: &Settings) -> bool {
    // The doubled-precision AᵀA costs about as much as this many steps.
    let steps = 3 + cols as i32 / 8;
    let is_quick = settings.method != Method::Auto
        || Float::powi(quality.rate / 8.0, steps + 1) < f64::EPSILON;
    quality.rate < 0.5 && settings.shows_full_rank(quality) && is_quick
}
