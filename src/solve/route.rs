//! The choice of method.

use super::outcome::Outcome;
use super::problem::Problem;
use super::refine::Aim;
use super::shifts::Shifts;
use super::source::Source;
use super::{careful, fast, wide};
use crate::error::{Error, Result};
use crate::kernel::has_doubled_precision;
use crate::kernel::tuning::COLS_PER_RIGHT_HAND_SIDE;
use crate::method::Method;
use crate::scalar::Real;

/// Solves for each column of B.
pub fn solve<F: Real>(problem: &Problem<'_, F>, b: &dyn Source<F>, aim: Aim) -> Result<Outcome<F>> {
    use Method::{Auto, Cholesky, DoubledCholesky, Lu, PivotedQr};

    let ((m, n), count) = (problem.a.shape(), b.shape().1);
    let has_many = count > 1 && count * COLS_PER_RIGHT_HAND_SIDE >= n && m >= 4 * n;
    let is_square = m == n && problem.ridge.is_empty() && problem.equality.is_none();
    let methods: &[Method] = match problem.settings.method {
        // Without doubled precision, nothing repairs the normal equations.
        Auto if !has_doubled_precision::<F>() => &[PivotedQr],
        // Which bounds hold is a matter of last digits.
        Auto if !problem.bounds.is_empty() => &[DoubledCholesky, PivotedQr],
        // An AᵀA that needs no refinement saves a pass for each right-hand side.
        Auto if has_many => &[DoubledCholesky, PivotedQr],
        Auto if is_square => &[Lu, DoubledCholesky, PivotedQr],
        Auto => &[Cholesky, DoubledCholesky, PivotedQr],
        ref forced => core::slice::from_ref(forced),
    };
    solve_by(methods, problem, b, aim)
}

/// Tries each method in turn, until one converges.
pub fn solve_by<F: Real>(
    methods: &[Method],
    problem: &Problem<'_, F>,
    b: &dyn Source<F>,
    aim: Aim,
) -> Result<Outcome<F>> {
    let mut design = problem.design(Some(b), Shifts::default());
    for &method in methods {
        let outcome = match method {
            Method::Auto | Method::PivotedQr => {
                Some(careful::by_pivoted_qr(problem, &mut design, aim)?)
            }
            Method::DoubledCholesky => careful::by_doubled_cholesky(problem, &mut design, aim)?,
            _ if problem.is_constrained() => {
                careful::by_rough_triangle(method, problem, &mut design, aim)?
            }
            Method::Lu if design.rows() != design.cols => None,
            _ if wide::applies(problem) => wide::solve(method, problem, b)?,
            _ => fast::solve(method, problem, &mut design, aim)?,
        };
        if let Some(outcome) = outcome {
            return Ok(outcome);
        }
    }
    let method = problem.settings.method;
    // Advice that has been tried is worth the time, once the solve has failed anyway.
    let qr_works = matches!(methods, [Method::GaussJordan | Method::Cholesky | Method::Lu])
        && solve_by(&[Method::Qr], problem, b, aim).is_ok();
    Err(Error::NotConverged {
        method,
        instead: if qr_works { Method::Qr } else { Method::PivotedQr },
    })
}
