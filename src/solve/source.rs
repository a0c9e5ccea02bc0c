//! Where rows come from. The solver sees only real numbers of its working type `F`.
//!
//! `f32` is widened to `f64`. A complex entry a + bi becomes the block [a −b; b a], and a complex
//! vector its parts in turn, which keeps solutions, lengths and condition numbers as they were.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::array::from_fn;
use core::ops::Range;

use num_traits::Zero;

use crate::error::Result;
use crate::input::check_finite;
use crate::kernel::{self, Doubled, Footprint};
use crate::matrix::Matrix;
use crate::scalar::{Real, Scalar, convert, from_parts, is_complex, parts};
use crate::view::{MatrixView, ViewMut};

/// Whether `T` is solved in `f64` because its own real type is narrower. Ask in a `const` block,
/// so that the solver is compiled for only one of the two.
pub const fn is_narrow<T: Scalar>() -> bool {
    size_of::<T::Real>() <= size_of::<f32>()
}

/// A real matrix that can be read a block of rows at a time.
pub trait Source<F>: Send + Sync {
    fn shape(&self) -> (usize, usize);

    /// Whether the entries have low parts.
    fn has_low(&self) -> bool {
        false
    }

    /// Whether each odd column stands for i times the column before it.
    fn is_complex(&self) -> bool {
        false
    }

    /// Writes the rows from `first` on, transposed. `low` is zero on entry, and has no rows if the
    /// low parts are not wanted.
    fn load(&self, first: usize, high: ViewMut<'_, F>, low: ViewMut<'_, F>);

    /// The memory that these rows will be read from.
    fn footprint(&self, _rows: Range<usize>) -> Footprint {
        Footprint::default()
    }

    /// The entries where they lie, if they need no conversion.
    fn view(&self) -> Option<MatrixView<'_, F>> {
        None
    }

    /// Reports the first NaN or infinity that the user passed.
    fn check_finite(&self) -> Result<()> {
        Ok(())
    }

    /// The same matrix in `f32`, if it can be read as cheaply.
    fn narrowed(&self) -> Option<Box<dyn Source<f32> + '_>> {
        None
    }

    /// The transpose, if it can be read as cheaply.
    fn transposed(&self) -> Option<Box<dyn Source<F> + '_>> {
        None
    }
}

impl<F> Source<F> for &dyn Source<F> {
    fn shape(&self) -> (usize, usize) {
        (**self).shape()
    }

    fn has_low(&self) -> bool {
        (**self).has_low()
    }

    fn is_complex(&self) -> bool {
        (**self).is_complex()
    }

    fn load(&self, first: usize, high: ViewMut<'_, F>, low: ViewMut<'_, F>) {
        (**self).load(first, high, low);
    }

    fn footprint(&self, rows: Range<usize>) -> Footprint {
        (**self).footprint(rows)
    }

    fn view(&self) -> Option<MatrixView<'_, F>> {
        (**self).view()
    }

    fn check_finite(&self) -> Result<()> {
        (**self).check_finite()
    }
}

/// What a matrix of the user's stands for.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Operator,
    /// The conjugate of an operator.
    Conjugate,
    /// Each column is a vector.
    Vectors,
}

/// A matrix of the user's, with its argument's name.
#[derive(Clone, Copy)]
pub struct Entries<'a, T> {
    name: &'static str,
    view: MatrixView<'a, T>,
    role: Role,
}

impl<'a, T> Entries<'a, T> {
    pub fn operator(name: &'static str, view: MatrixView<'a, T>) -> Self {
        Self { name, view, role: Role::Operator }
    }

    pub fn vectors(name: &'static str, view: MatrixView<'a, T>) -> Self {
        Self { name, view, role: Role::Vectors }
    }
}

/// Complex rows that are transposed together, so that they stay in the first-level cache.
const ACROSS_THE_GRAIN: usize = 32;

impl<T: Scalar> Entries<'_, T> {
    /// Writes the parts of each row of `columns` and then, for an operator, those of i times it.
    #[inline(always)]
    fn realify<F: Real>(&self, columns: MatrixView<'_, T>, mut to: ViewMut<'_, F>) {
        /// Parts that fill a vector.
        const GROUP: usize = 8;
        let (one, is_operator) = (F::one(), self.role != Role::Vectors);
        let conjugation = if self.role == Role::Conjugate { -one } else { one };
        // Hidden, so that every lane is multiplied and the compiler can treat them alike.
        let [signs, turn] = core::hint::black_box([[one, conjugation], [-one, one]]);
        let part = |z: T, k: usize| signs[k % 2] * convert([z.re(), z.im()][k % 2]);
        for j in 0..columns.nrows() {
            let (_, column, mut next) = to.around_row(if is_operator { 2 * j } else { j });
            let (groups, rest) = column.as_chunks_mut::<GROUP>();
            for (g, group) in groups.iter_mut().enumerate() {
                kernel::keep_loop_scalar();
                let z = columns.block(j..=j, g * GROUP / 2..(g + 1) * GROUP / 2);
                *group = from_fn(|k| part(z[(0, k / 2)], k));
            }
            for (k, entry) in (groups.len() * GROUP..).zip(rest.iter_mut()) {
                *entry = part(columns[(j, k / 2)], k);
            }
            if is_operator {
                let (turned, turned_rest) = next.row(0).as_chunks_mut::<GROUP>();
                for (turned, group) in turned.iter_mut().zip(&*groups) {
                    kernel::keep_loop_scalar();
                    *turned = from_fn(|k| turn[k % 2] * group[k ^ 1]);
                }
                (0..rest.len()).for_each(|k| turned_rest[k] = turn[k % 2] * rest[k ^ 1]);
            }
        }
    }
}

impl<T: Scalar, F: Real> Source<F> for Entries<'_, T> {
    fn shape(&self) -> (usize, usize) {
        let widening = if self.role == Role::Vectors { 1 } else { parts::<T>() };
        (self.view.nrows() * parts::<T>(), self.view.ncols() * widening)
    }

    fn is_complex(&self) -> bool {
        is_complex::<T>() && self.role != Role::Vectors
    }

    fn load(&self, first: usize, mut high: ViewMut<'_, F>, _: ViewMut<'_, F>) {
        let rows = first / parts::<T>()..(first + high.shape().1) / parts::<T>();
        let block = self.view.block(rows, ..).t();
        if !is_complex::<T>() {
            return kernel::convert_into(block.downcast::<T::Real>().expect("T is real"), high);
        }
        let height =
            if block.has_contiguous_rows() { block.ncols().max(1) } else { ACROSS_THE_GRAIN };
        kernel::vectorized(
            #[inline(always)]
            || {
                for top in (0..block.ncols()).step_by(height) {
                    let end = block.ncols().min(top + height);
                    self.realify(block.block(.., top..end), high.block(.., 2 * top..2 * end));
                }
            },
        );
    }

    fn footprint(&self, rows: Range<usize>) -> Footprint {
        let rows = rows.start / parts::<T>()..rows.end / parts::<T>();
        Footprint::of(self.view.block(rows, ..), parts::<T>())
    }

    fn view(&self) -> Option<MatrixView<'_, F>> {
        self.view.downcast()
    }

    fn check_finite(&self) -> Result<()> {
        check_finite(
            self.name,
            if self.role == Role::Conjugate { self.view.t() } else { self.view },
        )
    }

    fn narrowed(&self) -> Option<Box<dyn Source<f32> + '_>> {
        Some(Box::new(*self))
    }

    fn transposed(&self) -> Option<Box<dyn Source<F> + '_>> {
        Some(Box::new(Entries { view: self.view.t(), role: Role::Conjugate, ..*self }))
    }
}

impl<F: Real> Source<F> for Matrix<Doubled<F>> {
    fn shape(&self) -> (usize, usize) {
        self.shape()
    }

    fn has_low(&self) -> bool {
        true
    }

    fn load(&self, first: usize, mut high: ViewMut<'_, F>, mut low: ViewMut<'_, F>) {
        let block = self.block(first..first + high.shape().1, ..).t();
        for j in 0..block.nrows() {
            high.row(j).iter_mut().zip(block.row_iter(j)).for_each(|(to, from)| *to = from.high);
            if j < low.shape().0 {
                low.row(j).iter_mut().zip(block.row_iter(j)).for_each(|(to, from)| *to = from.low);
            }
        }
    }
}

/// All of a source, after checking that it is finite.
pub fn materialize<F: Real>(source: &dyn Source<F>) -> Result<Matrix<Doubled<F>>> {
    source.check_finite()?;
    let (rows, cols) = source.shape();
    let (mut high, mut low) = (Matrix::zeros(cols, rows), Matrix::zeros(cols, rows));
    source.load(0, high.view_mut(), low.view_mut());
    Ok(Matrix::from_fn(rows, cols, |i, j| Doubled { high: high[(j, i)], low: low[(j, i)] }))
}

/// One real for each part of a `T`, from one for each `T`.
pub fn per_part<T: Scalar, F: Real>(values: MatrixView<'_, T::Real>) -> Vec<F> {
    let mut all = alloc::vec![F::zero(); values.nrows() * parts::<T>()];
    for (each, &value) in all.chunks_exact_mut(parts::<T>()).zip(values.t().row_iter(0)) {
        each.fill(convert(value));
    }
    all
}

/// The `T`s whose parts these are.
pub fn assemble<T: Scalar, F: Real>(reals: Vec<F>) -> Vec<T> {
    let join = |re: F, im: F| from_parts(convert(re), convert(im));
    if is_complex::<T>() {
        reals.chunks_exact(2).map(|pair| join(pair[0], pair[1])).collect()
    } else {
        reals.into_iter().map(|re| join(re, Zero::zero())).collect()
    }
}
