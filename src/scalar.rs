//! What a matrix may hold. Each bound is a blanket over num-traits, so nothing is left to implement.

use core::any::{Any, TypeId};
use core::ops::{Mul, Sub};

use num_complex::{Complex, ComplexFloat};
use num_traits::{Float, FloatConst, Zero};

/// An entry that can be added and multiplied: floats, complex numbers, integers and rationals.
#[diagnostic::on_unimplemented(
    message = "matrices of `{Self}` cannot be multiplied",
    note = "use a number type that implements `Clone`, `num_traits::Zero`, `Sub` and `Mul`"
)]
pub trait Element: Clone + Zero + Sub<Output = Self> + Mul<Output = Self> + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Clone + Zero + Sub<Output = T> + Mul<Output = T> + 'static> Element for T {}

/// A real floating-point number: `f32`, `f64`, or another crate's [`Float`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a real floating-point type",
    note = "use `f32`, `f64`, or a type that implements `num_traits::Float` and `FloatConst`"
)]
pub trait Real: Float + FloatConst + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<F: Float + FloatConst + Send + Sync + 'static> Real for F {}

/// An entry that can be solved for: a [`Real`], or a [`Complex`] of one.
#[diagnostic::on_unimplemented(
    message = "cannot factor or solve with entries of type `{Self}`",
    note = "use `f32`, `f64`, `Complex` of either, or a type that implements `num_traits::Float` and `FloatConst`",
    note = "convert integers first, as in `a.map(|&v| v as f64)`"
)]
pub trait Scalar: ComplexFloat<Real: Real> + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<T: ComplexFloat<Real: Real> + Send + Sync + 'static> Scalar for T {}

#[inline(always)]
pub(crate) fn same_type<A: 'static, B: 'static>() -> bool {
    TypeId::of::<A>() == TypeId::of::<B>()
}

/// `value` itself, if it is a `B`.
#[inline(always)]
fn downcast<A: 'static, B: Copy + 'static>(value: A) -> Option<B> {
    (&value as &dyn Any).downcast_ref().copied()
}

#[inline(always)]
pub(crate) fn is_complex<T: Scalar>() -> bool {
    !same_type::<T, T::Real>()
}

/// The number of reals in one `T`.
#[inline(always)]
pub(crate) fn parts<T: Scalar>() -> usize {
    1 + usize::from(is_complex::<T>())
}

/// re + i·im, or just re for a real `T`.
#[inline(always)]
pub(crate) fn from_parts<T: Scalar>(re: T::Real, im: T::Real) -> T {
    downcast(re).or(downcast(Complex::new(re, im))).expect("`ComplexFloat` is sealed to these two")
}

/// `value` times a real factor.
#[inline(always)]
pub(crate) fn scaled<T: Scalar>(value: T, factor: T::Real) -> T {
    from_parts(value.re() * factor, value.im() * factor)
}

/// `numerator / denominator`, without the overflow of the textbook complex quotient.
#[inline(always)]
pub(crate) fn quotient<T: Scalar>(numerator: T, denominator: T) -> T {
    if is_complex::<T>() {
        let shrink = Float::recip(denominator.l1_norm());
        scaled(numerator, shrink) / scaled(denominator, shrink)
    } else {
        numerator / denominator
    }
}

/// Converts between real types. A type converts to itself whole, derivative or extra digits included.
#[inline(always)]
pub(crate) fn convert<A: Real, B: Real>(value: A) -> B {
    downcast(value).unwrap_or_else(|| value.to_f64().and_then(B::from).unwrap_or_else(B::nan))
}

/// The distance from 1 to the next number of the type.
#[inline]
pub(crate) fn epsilon<F: Real>() -> f64 {
    // Some types report an epsilon far below their precision; rounding 4/3 shows the real one.
    let [one, three, four] = [1.0, 3.0, 4.0].map(convert::<f64, F>);
    convert(Float::max(F::epsilon(), Float::abs((four / three - one) * three - one)))
}

/// The largest k with 2ᵏ ≤ |`value`|, and −1023 for anything smaller than a normal `f64`.
#[inline(always)]
pub(crate) fn exponent<F: Real>(value: F) -> i32 {
    (convert::<F, f64>(value).to_bits() >> 52 & 0x7ff) as i32 - 1023
}

/// 2ᵏ, with k held to the normal range of the type.
#[inline(always)]
pub(crate) fn power_of_two<F: Real>(k: i32) -> F {
    let limit = exponent(F::max_value()) - 1;
    convert(f64::from_bits(((k.clamp(-limit, limit) + 1023) as u64) << 52))
}

/// `value`·2ᵏ for any k, exactly unless the result leaves the normal range.
#[inline]
pub(crate) fn shifted<F: Real>(value: F, k: i32) -> F {
    if k == 0 {
        return value;
    }
    let third = power_of_two::<F>(k / 3);
    value * third * third * power_of_two(k - 2 * (k / 3))
}

/// Whether a number this large can be squared, and used in doubled precision, with room to spare.
#[inline(always)]
pub(crate) fn is_moderate<F: Real>(size: F) -> bool {
    exponent(size).abs() < exponent(F::max_value()) / 4
}
