//! The routes through a reduced problem, for any rank, any κ and any constraints.

use alloc::vec::Vec;

use num_traits::{Float, Zero};

use super::design::{Design, Weighting};
use super::finish::Finish;
use super::heavy_rows::Balanced;
use super::null_space::{Dependencies, NullSpace};
use super::outcome::Outcome;
use super::passes::unit;
use super::problem::{Problem, Settings};
use super::reduced::{GRAM_NOISE, Noise, Reduced, gram_resolution};
use super::refine::Aim;
use super::shifts::Shifts;
use super::sweep::Rows;
use crate::error::{Error, Result};
use crate::factor::cholesky;
use crate::kernel::tuning::{PANEL_MAX_ROWS, PANEL_MIN_ROWS};
use crate::kernel::{Doubled, has_doubled_precision};
use crate::matrix::Matrix;
use crate::method::Method;
use crate::scalar::{Real, epsilon, exponent};

/// `None` if AᵀA is not enough even in doubled precision.
pub fn by_doubled_cholesky<F: Real>(
    problem: &Problem<'_, F>,
    design: &mut Design<'_, F>,
    aim: Aim,
) -> Result<Option<Outcome<F>>> {
    let settings = &problem.settings;
    if design.rows() < design.cols && settings.method == Method::Auto {
        return Ok(None);
    }
    let (gram, lengths) = with_room(problem, design, Design::doubled_gram)?;
    let noise = GRAM_NOISE * Doubled::<F>::roundoff();
    let resolution = gram_resolution::<F>();
    let reduced = Reduced::from_gram(gram.upper, &lengths, noise, settings.cutoff.max(resolution));
    if reduced.rank() < design.cols
        && (settings.cutoff < resolution
            || hidden_basis(design, &lengths, &reduced, settings)?.is_some())
    {
        return Ok(None);
    }
    let (method, rows) = (Method::DoubledCholesky, Rows { design, lengths: &lengths });
    Finish { method, problem, rows, b_squares: &gram.b_squares, aim }.run(reduced, None)
}

pub fn by_pivoted_qr<F: Real>(
    problem: &Problem<'_, F>,
    design: &mut Design<'_, F>,
    aim: Aim,
) -> Result<Outcome<F>> {
    let ((), lengths) = with_room(problem, design, |design| ((), design.lengths()))?;
    let (rows, noise) =
        (design.pivoted_triangle(&lengths), orthogonal_noise(design, Doubled::<F>::roundoff()));
    let a_lengths = &lengths[..design.cols];
    let mut reduced =
        Reduced::from_rows(rows.clone(), a_lengths, noise, problem.settings.qr_cutoff::<F>(), None);
    let mut known = None;
    if let Some((basis, null_space)) = hidden_basis(design, &lengths, &reduced, &problem.settings)?
    {
        (reduced, known) =
            (Reduced::from_rows(rows, a_lengths, noise, 0.0, Some(&basis)), Some(null_space));
    }
    let rows = Rows { design, lengths: &lengths };
    let finish = Finish { method: Method::PivotedQr, problem, rows, b_squares: &[], aim };
    Ok(finish.run(reduced, known)?.expect("pivoted QR always gives an answer"))
}

/// Cholesky or QR in working precision, under constraints.
pub fn by_rough_triangle<F: Real>(
    method: Method,
    problem: &Problem<'_, F>,
    design: &mut Design<'_, F>,
    aim: Aim,
) -> Result<Option<Outcome<F>>> {
    let (n, (mut gram, lengths)) = (design.cols, with_room(problem, design, Design::gram)?);
    let (triangle, noise) = match method {
        Method::Qr => (design.triangle(), orthogonal_noise(design, epsilon::<F>())),
        Method::Cholesky if cholesky::factor(gram.view_mut()).is_ok() => {
            (gram, Noise::Gram(4.0 * epsilon::<F>()))
        }
        Method::Cholesky => return Ok(None),
        _ => {
            let first = if method == Method::Lu { "Method::Lu" } else { "Method::GaussJordan" };
            return Err(Error::Conflict { first, second: "equality or bounds" });
        }
    };
    let rows = Matrix::from_fn(triangle.nrows(), design.width, |i, j| {
        match Doubled::from(triangle[(i, j)]) {
            _ if j < i => Doubled::zero(),
            entry if j < n => entry * unit(lengths[j]),
            entry => entry,
        }
    });
    let reduced = Reduced::from_rows(rows, &lengths[..n], noise, 0.0, None);
    let rows = Rows { design, lengths: &lengths };
    Finish { method, problem, rows, b_squares: &[], aim }.run(reduced, None)
}

/// [`Design::in_range`], with B shifted down if constraints force Ax far beyond it.
fn with_room<'a, F: Real, R>(
    problem: &Problem<'_, F>,
    design: &mut Design<'a, F>,
    pass: impl Fn(&Design<'a, F>) -> (R, Vec<F>),
) -> Result<(R, Vec<F>)> {
    let found = design.in_range(&pass)?;
    let reach =
        |j: usize| (!found.1[j].is_zero()).then(|| exponent(found.1[j]) - design.shifts().of(j));
    let Some(forced) = problem.forced_exponent(reach) else { return Ok(found) };
    let is_too_far = |j: usize| forced + design.shifts().of(j) > exponent(F::max_value()) / 4;
    if !(design.cols..design.width).any(is_too_far) {
        return Ok(found);
    }
    let shift =
        |j: usize| if j >= design.cols && is_too_far(j) { -forced } else { design.shifts().of(j) };
    design.set_shifts(Shifts::new((0..design.width).map(shift)));
    Ok(pass(design))
}

fn orthogonal_noise<F: Real>(design: &Design<'_, F>, roundoff: f64) -> Noise {
    // Sums run over one panel, and the triangle is rounded once for each panel.
    let steps = design.rows().min(PANEL_MAX_ROWS) + design.rows() / PANEL_MIN_ROWS;
    Noise::Orthogonal(roundoff * (4.0 + Float::sqrt(steps as f64)))
}

/// The basis and the null space with heavy rows scaled down, if that shows a higher rank.
#[expect(clippy::type_complexity, reason = "a basis, and a null space if it has one")]
fn hidden_basis<F: Real>(
    design: &Design<'_, F>,
    lengths: &[F],
    reduced: &Reduced<F>,
    settings: &Settings,
) -> Result<Option<(Vec<usize>, Option<NullSpace<F>>)>> {
    // A tolerance of the user's own is meant for the rows as they are.
    if reduced.rank() == design.cols.min(design.rows()) || settings.cutoff > settings.cancellation()
    {
        return Ok(None);
    }
    let rows = design.without_b();
    let Some(source) = Balanced::new(&rows, lengths) else { return Ok(None) };
    let mut balanced = Design::new(&source, None, Weighting::NONE, Shifts::default());
    let lengths = balanced.lengths_in_range()?;
    let cutoff = settings.qr_cutoff::<F>();
    // The cheap look comes first: most heavy rows hide nothing.
    if has_doubled_precision::<F>() && design.rows() >= design.cols {
        let noise = GRAM_NOISE * Doubled::<F>::roundoff();
        if Reduced::from_gram(balanced.doubled_gram().0.upper, &lengths, noise, cutoff).rank()
            <= reduced.rank()
        {
            return Ok(None);
        }
    }
    let noise = orthogonal_noise(&balanced, Doubled::<F>::roundoff());
    let second =
        Reduced::from_rows(balanced.pivoted_triangle(&lengths), &lengths, noise, cutoff, None);
    let null_space = || {
        Dependencies::new(&second, &second.quality(&lengths), design.rows(), settings.epsilon)
            .null_space(balanced.shifts(), design.shifts())
    };
    Ok((second.rank() > reduced.rank())
        .then(|| (second.basis().to_vec(), (second.rank() < design.cols).then(null_space))))
}
