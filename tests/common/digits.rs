//! How far an answer is from the truth.

use super::{C64, Field, Truth};

/// maxⱼ dⱼ|xⱼ − x*ⱼ| / maxⱼ dⱼ|x*ⱼ|, with dⱼ the length of column j. Digits are −log₁₀ of this.
///
/// Where the divisor is below ε‖b‖, it is ‖b‖.
pub fn error<T: Field>(x: &[T], truth: &Truth) -> f64 {
    assert_eq!(x.len(), truth.x.len(), "x has the wrong length");
    assert!(x.iter().all(|x| x.wide().is_finite()), "x = {x:?}");
    let misses = (0..x.len()).map(|j| x[j].wide() - truth.x[j] - truth.tail[j]);
    error_of_misses(misses, truth, T::EPSILON)
}

/// The same measure, from the differences xⱼ − x*ⱼ.
pub fn error_of_misses(misses: impl Iterator<Item = C64>, truth: &Truth, epsilon: f64) -> f64 {
    let miss = log_size(misses, truth);
    if miss == f64::NEG_INFINITY {
        return 0.0;
    }
    let size = log_size(truth.x.iter().copied(), truth);
    let negligible = size < truth.log_b + epsilon.log2();
    (miss - if negligible { truth.log_b } else { size }).exp2()
}

/// log₂ maxⱼ dⱼ|vⱼ|. The product itself may be out of range.
fn log_size(v: impl Iterator<Item = C64>, truth: &Truth) -> f64 {
    let terms = v.zip(&truth.log_lengths).map(|(v, length)| v.norm().log2() + length);
    terms.fold(f64::NEG_INFINITY, f64::max)
}

/// ‖v‖₂, without overflow or underflow.
pub fn norm<T: Field>(v: &[T]) -> f64 {
    v.iter().fold(0.0, |length, v| length.hypot(v.wide().norm()))
}

/// ‖u − v‖₂.
pub fn distance<T: Field, U: Field>(u: &[T], v: &[U]) -> f64 {
    assert_eq!(u.len(), v.len(), "the lengths differ");
    norm(&u.iter().zip(v).map(|(u, v)| u.wide() - v.wide()).collect::<Vec<_>>())
}
