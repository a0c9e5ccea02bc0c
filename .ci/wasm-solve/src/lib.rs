//! One solve, large enough to reach the SIMD kernels, whose exact answer is known.

use leastsq::{Matrix, least_squares};

/// Coefficient `j` of the quartic that best fits noisy values of 1 + 2t + 3t² + 4t³ + 5t⁴.
// SAFETY: no other symbol has this name.
#[unsafe(no_mangle)]
pub extern "C" fn coefficient(j: usize) -> f64 {
    // A fifth difference is at right angles to every quartic, so the fit ignores this noise.
    const NOISE: [f64; 6] = [1.0, -5.0, 10.0, -10.0, 5.0, -1.0];
    let a = Matrix::from_fn(600, 5, |t, power| (t as f64).powi(power as i32));
    let mut b = &a * [1.0, 2.0, 3.0, 4.0, 5.0];
    b.iter_mut().zip(NOISE.iter().cycle()).for_each(|(b, noise)| *b += noise);
    least_squares(&a, &b).map_or(f64::NAN, |solution| solution.x[j])
}
