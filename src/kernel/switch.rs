//! The one switch from a generic scalar to the tuned kernels.
//!
//! Generic code is compiled in the user's crate. The kernels sit in static tables, so that they
//! are compiled here, once, and a type finds its table by `Any`.

use core::any::Any;

use fearless_simd::Level;
use num_complex::Complex;

use super::doubled::{Doubled, Tripled};
use super::panel::Panel;
use super::product::{Part, Sign};
use super::simd::{Lane, level};
use super::sweep::Precision;
use super::tuning::TINY_WORK;
use super::{complex, copy as copying, gram, matvec, plain, product, sweep};
use crate::scalar::{Element, Real, convert};
use crate::view::{MatrixView, ViewMut};

type Product<T> = fn(Level, ViewMut<'_, T>, Part, Sign, MatrixView<'_, T>, MatrixView<'_, T>);
type Conversion<A, B> = fn(Level, MatrixView<'_, A>, ViewMut<'_, B>);

/// The kernels for both `f32` and `f64`.
struct Kernels<T> {
    copy: Conversion<T, T>,

    matvec: fn(Level, &mut [T], Sign, MatrixView<'_, T>, &[T]),
    gram: fn(Level, ViewMut<'_, T>, usize, &Panel<T>),
}

impl<E: Lane> Kernels<E> {
    const TUNED: Self =
        Self { copy: copying::copy, matvec: matvec::add_matvec, gram: gram::add_gram };
}

/// The kernels in doubled precision, which only `f64` needs: `f32` problems are solved in `f64`.
#[expect(clippy::type_complexity, reason = "the fields are the kernels' signatures")]
struct DoubledKernels<F> {
    gram: fn(Level, ViewMut<'_, Doubled<F>>, &Panel<F>),
    residual: fn(Level, &mut Panel<F>, &Panel<F>, Option<usize>, &[Doubled<F>], Option<F>) -> F,
    gradient: fn(Level, &mut [Tripled<F>], &Panel<F>, &[F], (&Panel<F>, F), Precision),
}

static F32: Kernels<f32> = Kernels::TUNED;
static F64: Kernels<f64> = Kernels::TUNED;
static DOUBLED: DoubledKernels<f64> = DoubledKernels {
    gram: gram::add_doubled_gram,
    residual: sweep::residual,
    gradient: sweep::add_gradient,
};
static F32_PRODUCT: Product<f32> = product::add_product;
static F64_PRODUCT: Product<f64> = product::add_product;
static C32_PRODUCT: Product<Complex<f32>> = complex::add_product;
static C64_PRODUCT: Product<Complex<f64>> = complex::add_product;
static WIDEN: Conversion<f32, f64> = copying::copy;
static NARROW: Conversion<f64, f32> = copying::copy;

/// The table of type `K`, if there is one. The compiler settles this.
#[inline(always)]
fn find<K: Any>() -> Option<&'static K> {
    #[inline(always)]
    fn cast<K: Any>(table: &'static impl Any) -> Option<&'static K> {
        (table as &dyn Any).downcast_ref()
    }
    let real_product = cast(&F64_PRODUCT).or(cast(&F32_PRODUCT));
    let product = real_product.or(cast(&C64_PRODUCT)).or(cast(&C32_PRODUCT));
    cast(&F64).or(cast(&F32)).or(cast(&DOUBLED)).or(cast(&WIDEN)).or(cast(&NARROW)).or(product)
}

/// `to` = `from`.
#[inline]
pub fn copy<T: Clone + 'static>(from: MatrixView<'_, T>, to: ViewMut<'_, T>) {
    match find::<Kernels<T>>() {
        Some(kernels) if from.nrows() * from.ncols() > TINY_WORK => {
            (kernels.copy)(level(), from, to)
        }
        _ => plain::copy(from, to, T::clone),
    }
}

/// `to` = `from`, in another real type.
#[inline]
pub fn convert_into<A: Real, B: Real>(from: MatrixView<'_, A>, to: ViewMut<'_, B>) {
    match (from.downcast::<B>(), find::<Conversion<A, B>>()) {
        (Some(from), _) => copy(from, to),
        (_, Some(kernel)) => kernel(level(), from, to),
        _ => plain::copy(from, to, |&entry| convert(entry)),
    }
}

/// C ± AB.
#[inline]
pub fn add_product<T: Element>(
    c: ViewMut<'_, T>,
    part: Part,
    sign: Sign,
    a: MatrixView<'_, T>,
    b: MatrixView<'_, T>,
) {
    assert!(c.shape() == (a.nrows(), b.ncols()) && a.ncols() == b.nrows());
    match find::<Product<T>>() {
        Some(kernel) if a.nrows() * a.ncols() * b.ncols() > 2 * TINY_WORK => {
            kernel(level(), c, part, sign, a, b)
        }
        _ => plain::add_product(c, part, sign, a, b),
    }
}

/// y ± Ax.
#[inline(always)]
pub fn add_matvec<T: Element>(y: &mut [T], sign: Sign, a: MatrixView<'_, T>, x: &[T]) {
    match find::<Kernels<T>>() {
        Some(kernels) if y.len() * x.len() > TINY_WORK => (kernels.matvec)(level(), y, sign, a, x),
        _ => plain::add_matvec(y, sign, a, x),
    }
}

/// See [`gram::add_gram`]. Low parts are left out.
#[inline]
pub fn add_gram<F: Real>(g: ViewMut<'_, F>, step: usize, panel: &Panel<F>) {
    match find::<Kernels<F>>() {
        Some(kernels) => (kernels.gram)(level(), g, step, panel),
        None => plain::add_gram(g, step, panel),
    }
}

/// See [`gram::add_doubled_gram`].
#[inline]
pub fn add_doubled_gram<F: Real>(g: ViewMut<'_, Doubled<F>>, panel: &Panel<F>) {
    match find::<DoubledKernels<F>>() {
        Some(kernels) => (kernels.gram)(level(), g, panel),
        None => plain::add_doubled_gram(g, panel),
    }
}

/// See [`sweep::residual`].
#[inline]
pub fn residual<F: Real>(
    r: &mut Panel<F>,
    panel: &Panel<F>,
    b: Option<usize>,
    x: &[Doubled<F>],
    bound: Option<F>,
) -> F {
    r.reset(panel.rows(), 1, true);
    match find::<DoubledKernels<F>>() {
        Some(kernels) => (kernels.residual)(level(), r, panel, b, x, bound),
        None => plain::residual(r, panel, b, x),
    }
}

/// See [`sweep::add_gradient`].
#[inline]
pub fn add_gradient<F: Real>(
    g: &mut [Tripled<F>],
    panel: &Panel<F>,
    lengths: &[F],
    r: (&Panel<F>, F),
    precision: Precision,
) {
    match find::<DoubledKernels<F>>() {
        Some(kernels) => (kernels.gradient)(level(), g, panel, lengths, r, precision),
        None => plain::add_gradient(g, panel, r.0),
    }
}
