//! Assertions. Each takes `what`, which names the case in a failure.

use leastsq::{Projection, Solution};

use super::digits::{distance, error, norm};
use super::{C64, Field, Truth, widen};

pub fn tolerance(digits: f64) -> f64 {
    10f64.powf(-digits)
}

#[track_caller]
pub fn assert_digits<T: Field>(x: &[T], truth: &Truth, digits: f64, what: &str) {
    let found = -error(x, truth).log10();
    assert!(found >= digits, "{what}: {found:.2} digits, not {digits}");
}

/// The bound is not below the true error.
#[track_caller]
pub fn assert_honest<T: Field>(solution: &Solution<T>, truth: &Truth, what: &str) {
    let (error, bound) = (error(&solution.x, truth), widen(solution.error_bound));
    let method = solution.method;
    assert!(error <= bound, "{what}: {method} has error {error:e}, above its bound {bound:e}");
}

/// The bound is at most 100 times the error that `digits` allows.
#[track_caller]
pub fn assert_useful<T: Field>(solution: &Solution<T>, digits: f64, what: &str) {
    let (bound, method) = (widen(solution.error_bound), solution.method);
    assert!(bound <= tolerance(digits - 2.0), "{what}: {method} has the loose bound {bound:e}");
}

/// x has its digits, and a bound that is both honest and useful.
#[track_caller]
pub fn assert_accurate<T: Field>(solution: &Solution<T>, truth: &Truth, digits: f64, what: &str) {
    assert_digits(&solution.x, truth, digits, &format!("{what}, by {}", solution.method));
    assert_honest(solution, truth, what);
    assert_useful(solution, digits, what);
}

/// Everything in the solution is right: x, its bound, the rank and the residual norm.
#[track_caller]
pub fn assert_solved<T: Field>(solution: &Solution<T>, truth: &Truth, digits: f64, what: &str) {
    assert_eq!(solution.rank, truth.rank, "{what}: rank, by {}", solution.method);
    assert_accurate(solution, truth, digits, what);
    assert_residual_norm(solution, truth, what);
}

/// The residual norm is right to within a few hundred roundings of ‖b‖.
#[track_caller]
pub fn assert_residual_norm<T: Field>(solution: &Solution<T>, truth: &Truth, what: &str) {
    let (found, expected) = (widen(solution.residual_norm), truth.residual_norm);
    let allowed = (truth.log_b + (256.0 * T::EPSILON).log2()).exp2();
    assert!((found - expected).abs() <= allowed, "{what}: residual {found:e}, not {expected:e}");
}

/// b∥ and b⊥ each have their digits relative to their own length, or to 1e-11·‖b‖ if that is more.
#[track_caller]
pub fn assert_projected<T: Field>(found: &Projection<T>, exact: &[Vec<C64>; 2], what: &str) {
    let floor = 1e-11 * norm(&exact[0]).hypot(norm(&exact[1]));
    let parts = [("b∥", &found.parallel), ("b⊥", &found.perpendicular)];
    for ((name, found), exact) in parts.into_iter().zip(exact) {
        let (miss, length) = (distance(found, exact), norm(exact).max(floor));
        let allowed = tolerance(T::DIGITS) * length;
        assert!(miss <= allowed, "{what}: {name} is off by {:e}", miss / length);
    }
}

/// `found` has this many digits of `expected`.
#[track_caller]
pub fn assert_close(found: f64, expected: f64, digits: f64, what: &str) {
    let close = (found - expected).abs() <= tolerance(digits) * expected.abs();
    assert!(close, "{what}: {found:e} does not have {digits} digits of {expected:e}");
}

/// Each entry has this many digits of its own.
#[track_caller]
pub fn assert_all_close(found: &[f64], expected: &[f64], digits: f64, what: &str) {
    assert_eq!(found.len(), expected.len(), "{what}: length");
    for (j, (&found, &expected)) in found.iter().zip(expected).enumerate() {
        assert_close(found, expected, digits, &format!("{what}[{j}]"));
    }
}

/// The call fails with an error that matches the pattern, which follows `Error::`.
macro_rules! assert_error {
    ($call:expr, $variant:ident $({ $($fields:tt)* })? $(if $guard:expr)?) => {
        match $call {
            Err(leastsq::Error::$variant { $($($fields)*,)? .. }) $(if $guard)? => {}
            Err(other) => panic!("`{}` gave the wrong error: {other:?}", stringify!($call)),
            Ok(_) => panic!("`{}` succeeded", stringify!($call)),
        }
    };
}
pub(crate) use assert_error;

/// The call fails, and its message holds each of these words.
macro_rules! assert_names {
    ($call:expr, $($word:expr),+) => {{
        let message = $call.err().expect("the call succeeded").to_string();
        $(assert!(message.contains($word), "{message:?} does not name {:?}", $word);)+
    }};
}
pub(crate) use assert_names;
