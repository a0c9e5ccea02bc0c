//! Tail areas of Student's t and Fisher's F, from the incomplete beta function.

use num_traits::Float;
use special::{Beta, Error};

/// Past this, the beta series is slow, and Hill's transformation of t is exact to 13 digits.
const MANY_DEGREES: f64 = 1e4;
/// Past this, more degrees of freedom only slow the series down: F's tail has stopped moving.
const MOST_DEGREES: f64 = 1e7;

/// P(F > `f`) with `k` and `nu` degrees of freedom.
pub fn f_tail(f: f64, k: f64, nu: f64) -> f64 {
    if !(f >= 0.0 && k > 0.0 && nu > 0.0) {
        return f64::NAN;
    }
    let nu = nu.min(MOST_DEGREES);
    let (p, q, x) = (nu / 2.0, k / 2.0, nu / (nu + k * f));
    // Near x = 1, the complement keeps the digits that 1 − x would lose.
    if f < 1.0 {
        1.0 - (k * f / (nu + k * f)).inc_beta(q, p, p.ln_beta(q))
    } else {
        x.inc_beta(p, q, p.ln_beta(q))
    }
}

/// P(|T| > |`t`|) with `nu` degrees of freedom.
pub fn t_tail(t: f64, nu: f64) -> f64 {
    if nu < MANY_DEGREES || (t * t).is_infinite() {
        return f_tail(t * t, 1.0, nu);
    }
    // G. W. Hill (1970), Algorithm 395: the normal deviate with the same tail.
    let (a, b) = (nu - 0.5, 48.0 * (nu - 0.5) * (nu - 0.5));
    let y = a * Float::ln_1p(t * t / nu);
    let second_order = (((0.4 * y + 3.3) * y + 24.0) * y + 85.5) / (0.8 * y * y + 100.0 + b);
    (Float::sqrt(y / 2.0) * (1.0 + (y + 3.0 - second_order) / b)).compl_error()
}

/// The t with P(|T| ≤ t) = `level`.
pub fn t_quantile(level: f64, nu: f64) -> f64 {
    if nu.is_nan() || nu <= 0.0 {
        return f64::NAN;
    }
    // The tail is convex, so Newton's method rises to the root
    // from the normal quantile, which lies below it.
    const MOST_STEPS: usize = 1000;
    let smooth = nu.min(MOST_DEGREES);
    let peak = Float::exp(-(smooth / 2.0).ln_beta(0.5)) / Float::sqrt(smooth);
    let mut t = core::f64::consts::SQRT_2 * level.inv_error();
    for _ in 0..MOST_STEPS {
        let density = peak * Float::exp(-(nu + 1.0) / 2.0 * Float::ln_1p(t * t / nu));
        let step = (t_tail(t, nu) - (1.0 - level)) / (2.0 * density);
        t += step;
        if step.abs() <= 1e-10 * t {
            return t;
        }
        if !(t * t).is_finite() {
            break;
        }
    }
    // A small fraction of a degree of freedom has tails too long to hold the quantile in range.
    f64::INFINITY
}
