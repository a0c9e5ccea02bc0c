//! The rows [A | B] as the solver reads them: weighted, with ridge rows below, and in range.
//!
//! They exist one panel at a time, so A is never copied whole.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::shifts::Shifts;
use super::source::Source;
use crate::error::{Error, Result};
use crate::kernel::tuning::{
    GRAM_COLUMN_BYTES, PANEL_ENTRIES, PANEL_GRAIN, PANEL_MAX_ROWS, PANEL_MIN_ROWS, READ_WORK,
    RESIDENT_ENTRIES, STREAMING_ENTRIES,
};
use crate::kernel::{Doubled, Panel, has_doubled_precision, largest, threads, vectorized};
use crate::scalar::{Real, convert, is_moderate, power_of_two, shifted};
use crate::view::{MatrixView, ViewMut};

/// Which parts of the entries a pass needs.
#[derive(Clone, Copy, PartialEq)]
pub enum Parts {
    Rounded,
    Exact,
    /// Exact, with A left where it lies if that can be. See [`Panel::borrowed`].
    InPlace,
}

/// How a pass reads the rows.
#[derive(Clone, Copy)]
pub struct Pass {
    parts: Parts,
    /// The multiplications for each entry.
    work: usize,
    is_pairwise: bool,
}

impl Pass {
    /// A pass that does a few operations with each entry.
    pub fn streaming(parts: Parts, work: usize) -> Self {
        Self { parts, work, is_pairwise: false }
    }

    /// A pass that combines every pair of `cols` columns, at `cost` multiplications for each.
    pub fn pairwise(parts: Parts, cols: usize, cost: usize) -> Self {
        Self { parts, work: cols * cost / 2, is_pairwise: true }
    }
}

/// The square roots of these weigh the rows. An empty slice stands for none.
#[derive(Clone, Copy)]
pub struct Weighting<'a, F> {
    /// One for each row of A.
    pub rows: &'a [F],
    /// One for each column j of A, which adds the row eⱼ with a zero in B.
    pub ridge: &'a [F],
}

impl<F> Weighting<'_, F> {
    pub const NONE: Self = Self { rows: &[], ridge: &[] };
}

pub struct Design<'a, F> {
    a: &'a dyn Source<F>,
    b: Option<&'a dyn Source<F>>,
    weighting: Weighting<'a, F>,
    shifts: Shifts,
    /// The rows of A, which leaves out the ridge rows.
    pub data_rows: usize,
    /// The columns of A.
    pub cols: usize,
    /// The columns of [A | B].
    pub width: usize,
    /// All the rows, if they are few enough to pack once.
    resident: Option<Panel<'a, F>>,
}

impl<'a, F: Real> Design<'a, F> {
    pub fn new(
        a: &'a dyn Source<F>,
        b: Option<&'a dyn Source<F>>,
        weighting: Weighting<'a, F>,
        shifts: Shifts,
    ) -> Self {
        let (data_rows, cols) = a.shape();
        let width = cols + b.map_or(0, |b| b.shape().1);
        let mut design = Self { a, b, weighting, shifts, data_rows, cols, width, resident: None };
        design.pack_if_small();
        design
    }

    fn pack_if_small(&mut self) {
        if self.rows() <= PANEL_MAX_ROWS && self.rows() * self.width <= RESIDENT_ENTRIES {
            let mut panel = Panel::new();
            self.pack(0..self.rows(), Parts::Exact, &mut panel);
            self.resident = Some(panel);
        }
    }

    /// Runs a pass that also finds the lengths of the columns, on [A | B] rounded to `f32`, where
    /// products are twice as fast. `None` unless the rows are the user's own, and within that range.
    pub fn in_single_precision<R>(
        &self,
        pass: impl FnOnce(&Design<'_, f32>) -> (R, Vec<f32>),
    ) -> Option<(R, Vec<F>)> {
        let is_plain = !self.has_low() && self.shifts.0.is_empty();
        let (a, b) = (self.a.narrowed().filter(|_| is_plain)?, self.b.map(|b| b.narrowed()));
        let b = match &b {
            Some(b) => Some(&**b.as_ref()?),
            None => None,
        };
        let (result, lengths) = pass(&Design::new(&*a, b, Weighting::NONE, Shifts::default()));
        let is_in_range = lengths.iter().all(|&length| is_moderate(length));
        is_in_range.then(|| (result, lengths.into_iter().map(convert).collect()))
    }

    /// The same rows without B.
    pub fn without_b(&self) -> Self {
        Self::new(self.a, None, self.weighting, self.shifts.clone())
    }

    /// The same rows without the ridge's, which are too sparse to be worth reading.
    fn without_ridge(&self) -> Self {
        Self::new(self.a, self.b, Weighting { ridge: &[], ..self.weighting }, self.shifts.clone())
    }

    /// The rows as a sweep reads them, and the weights that it is left to put on r. That is less
    /// work than weighing A. `None` if they are best read as they are.
    pub fn for_sweep(&self) -> Option<(Self, &'a [F])> {
        if self.resident.is_some() || !self.has_ridge() && self.weighting.rows.is_empty() {
            return None;
        }
        // Without its weight, a row could be shifted out of range.
        Some(if self.shifts.0.is_empty() {
            (Self::new(self.a, self.b, Weighting::NONE, Shifts::default()), self.weighting.rows)
        } else {
            (self.without_ridge(), &[])
        })
    }

    pub fn has_ridge(&self) -> bool {
        !self.weighting.ridge.is_empty()
    }

    /// The square of each ridge row's one entry.
    pub fn penalties(&self) -> impl Iterator<Item = Doubled<F>> {
        let penalty =
            |(j, &lambda): (usize, &F)| Doubled::from(lambda).shifted(2 * self.shifts.of(j));
        self.weighting.ridge.iter().enumerate().map(penalty)
    }

    pub fn rows(&self) -> usize {
        self.data_rows + self.weighting.ridge.len()
    }

    pub fn set_shifts(&mut self, shifts: Shifts) {
        self.shifts = shifts;
        self.pack_if_small();
    }

    pub fn shifts(&self) -> &Shifts {
        &self.shifts
    }

    /// See [`Source::is_complex`]. Weights and shifts treat both columns of a pair alike.
    pub fn is_complex(&self) -> bool {
        self.a.is_complex()
    }

    pub fn has_low(&self) -> bool {
        let Weighting { rows, ridge } = self.weighting;
        self.a.has_low()
            || self.b.is_some_and(|b| b.has_low())
            || !rows.is_empty()
            || !ridge.is_empty()
    }

    /// The rows in a panel.
    pub fn height(&self, pass: Pass) -> usize {
        if self.resident.is_some() {
            return self.rows().max(1);
        }
        let width = self.width.max(1);
        let least = if pass.is_pairwise {
            (2 * self.cols).min(GRAM_COLUMN_BYTES / size_of::<F>()).max(PANEL_MIN_ROWS)
        } else {
            (STREAMING_ENTRIES / width).clamp(PANEL_GRAIN, PANEL_MIN_ROWS)
        };
        (PANEL_ENTRIES / width).max(least).min(PANEL_MAX_ROWS) / PANEL_GRAIN * PANEL_GRAIN
    }

    /// The pieces to split a pass into. Each has rows enough to repay setting up its sums.
    pub fn pieces(&self, pass: Pass) -> usize {
        let work = self.rows().saturating_mul(self.width).saturating_mul(READ_WORK + pass.work);
        threads::pieces(
            work,
            self.rows() / (4 * self.height(pass)).max(16 * pass.work.min(self.width)),
        )
    }

    /// Calls `visit` with each panel of `rows`, in order.
    pub fn for_each_panel(&self, rows: Range<usize>, pass: Pass, visit: &mut dyn FnMut(&Panel<F>)) {
        if let Some(panel) = &self.resident {
            return visit(panel);
        }
        let (mut panel, height) = (Panel::new(), self.height(pass));
        for first in rows.clone().step_by(height) {
            self.pack(first..rows.end.min(first + height), pass.parts, &mut panel);
            let next = |panels: usize| (first + panels * height).min(rows.end).min(self.data_rows);
            panel.next = self.a.footprint(next(1)..next(2));
            visit(&panel);
        }
    }

    /// One pass over all the rows, in pieces that may run side by side and are merged in order.
    #[inline]
    pub fn fold<S: Send>(
        &self,
        pass: Pass,
        start: impl Fn() -> S + Sync,
        step: impl Fn(&mut S, &Panel<F>) + Sync,
        merge: impl Fn(S, S) -> S + Sync,
    ) -> S {
        if let Some(panel) = &self.resident {
            let mut state = start();
            step(&mut state, panel);
            return state;
        }
        let height = self.height(pass);
        let piece = |panels: Range<usize>| {
            let mut state = start();
            let rows = panels.start * height..self.rows().min(panels.end * height);
            self.for_each_panel(rows, pass, &mut |panel| step(&mut state, panel));
            state
        };
        threads::map_reduce(0..self.rows().div_ceil(height), self.pieces(pass), &piece, &merge)
    }

    fn pack(&self, rows: Range<usize>, parts: Parts, panel: &mut Panel<'a, F>) {
        panel.reset(rows.len(), self.width, parts != Parts::Rounded && self.has_low());
        panel.first = rows.start;
        panel.borrowed = self
            .in_place(parts)
            .map(|a| a.block(rows.clone(), ..))
            .filter(|&a| Panel::can_borrow(a));
        let is_borrowed = panel.borrowed.is_some();
        let (mut high, low) = panel.planes();
        if !is_borrowed {
            self.load(rows.start, high, low);
        } else if let Some(b) = self.b {
            b.load(rows.start, high.block(self.cols.., ..), low);
        }
    }

    /// A, if these `parts` of it are just what the user's matrix holds.
    fn in_place(&self, parts: Parts) -> Option<MatrixView<'a, F>> {
        let is_plain = has_doubled_precision::<F>() && !self.has_low() && self.shifts.0.is_empty();
        self.a.view().filter(|_| parts == Parts::InPlace && is_plain)
    }

    /// Writes the rows from `first` on, transposed, as [`Source::load`] does.
    pub fn load(&self, first: usize, mut high: ViewMut<'_, F>, mut low: ViewMut<'_, F>) {
        let count = high.shape().1;
        let is_plain = self.weighting.rows.is_empty() && self.shifts.0.is_empty();
        if is_plain && first + count <= self.data_rows {
            low.fill(F::zero());
            return self.load_data(first, high, low);
        }
        // A few rows at a time are weighed while they are in the first-level cache.
        for top in (0..count).step_by(PANEL_GRAIN) {
            let rows = top..count.min(top + PANEL_GRAIN);
            self.load_weighed(first + top, high.block(.., rows.clone()), low.block(.., rows));
        }
    }

    fn load_data(&self, first: usize, mut high: ViewMut<'_, F>, mut low: ViewMut<'_, F>) {
        for (source, cols) in [(Some(self.a), 0..self.cols), (self.b, self.cols..self.width)] {
            if let Some(source) = source.filter(|_| high.shape().1 > 0) {
                let low = low.block(if low.shape().0 > 0 { cols.clone() } else { 0..0 }, ..);
                source.load(first, high.block(cols, ..), low);
            }
        }
    }

    fn load_weighed(&self, first: usize, mut high: ViewMut<'_, F>, mut low: ViewMut<'_, F>) {
        let count = high.shape().1;
        let data = count.min(self.data_rows.saturating_sub(first));
        let is_rounded = !(self.a.has_low() || self.b.is_some_and(|b| b.has_low()));
        if !is_rounded {
            low.fill(F::zero());
        }
        self.load_data(first, high.block(.., ..data), low.block(.., ..data));
        let mut weights = [F::one(); PANEL_GRAIN];
        if let Some(given) = self.weighting.rows.get(first..first + data) {
            weights[..data].copy_from_slice(given);
        }
        if data < count {
            high.block(.., data..).fill(F::zero());
            for (i, j) in (data..count).zip(first + data - self.data_rows..) {
                (high.row(j)[i], weights[i]) = (F::one(), self.weighting.ridge[j]);
            }
        }
        vectorized(
            #[inline(always)]
            || self.weigh(weights, high, low, is_rounded),
        );
    }

    /// Multiplies rows by the roots of `weights`, with nothing rounded if there is a low plane,
    /// and applies the shifts.
    #[inline(always)]
    fn weigh(
        &self,
        mut weights: [F; PANEL_GRAIN],
        mut high: ViewMut<'_, F>,
        mut low: ViewMut<'_, F>,
        is_rounded: bool,
    ) {
        let mut root_lows = [F::zero(); PANEL_GRAIN];
        for (weight, root_low) in weights.iter_mut().zip(&mut root_lows) {
            // The root of a zero dual number has no derivative.
            let root =
                if weight.is_zero() { F::zero().into() } else { Doubled::from(*weight).sqrt() };
            (*weight, *root_low) = (root.high, root.low);
        }
        for j in 0..self.width {
            // An entry is shifted down and a root up, so that neither leaves the range alone.
            let shift = self.shifts.of(j);
            let (down, up) = (power_of_two::<F>(shift.min(0)), power_of_two::<F>(shift.max(0)));
            let entries = high.row(j).iter_mut().zip(&weights);
            if low.shape().0 == 0 {
                entries.for_each(
                    #[inline(always)]
                    |(entry, &root)| *entry = (*entry * down) * (root * up),
                );
                continue;
            }
            for ((high, &root), (low, &root_low)) in
                entries.zip(low.row(j).iter_mut().zip(&root_lows))
            {
                let entry = Doubled {
                    high: *high * down,
                    low: if is_rounded { F::zero() } else { *low * down },
                };
                let product = entry.loose_product(Doubled { high: root * up, low: root_low * up });
                (*high, *low) = (product.high, product.low);
            }
        }
    }

    /// Reports NaN and infinity, and shifts the columns that need it. Returns whether any did.
    #[cold]
    fn bring_into_range(&mut self) -> Result<bool> {
        self.a.check_finite()?;
        self.b.map_or(Ok(()), |b| b.check_finite())?;
        let mut sizes = self.without_ridge().fold(
            Pass::streaming(Parts::Rounded, 0),
            || vec![F::zero(); self.width],
            |sizes, panel| {
                vectorized(
                    #[inline(always)]
                    || {
                        for (j, size) in sizes.iter_mut().enumerate() {
                            *size = size.max(largest(panel.col(j)));
                        }
                    },
                )
            },
            |left, right| left.into_iter().zip(right).map(|(a, b)| a.max(b)).collect(),
        );
        for (j, (size, lambda)) in sizes.iter_mut().zip(self.weighting.ridge).enumerate() {
            *size = size.max(shifted(lambda.sqrt(), self.shifts.of(j)));
        }
        if let Some(index) = sizes.iter().position(|size| !size.is_finite()) {
            return Err(Error::OutOfRange { index });
        }
        let mut shifts: Vec<i32> =
            (0..self.width).map(|j| self.shifts.of(j) + Shifts::needed(sizes[j])).collect();
        // A zero column of B follows A, so that an x that only constraints set stays in range.
        let least =
            shifts[..self.cols].iter().copied().min_by_key(|shift| shift.abs()).unwrap_or(0);
        (self.cols..self.width).filter(|&j| sizes[j].is_zero()).for_each(|j| shifts[j] = least);
        if (0..self.width).all(|j| shifts[j] == self.shifts.of(j)) {
            return Ok(false);
        }
        self.set_shifts(Shifts(shifts));
        Ok(true)
    }

    /// Runs a pass that also finds the lengths of the columns. The lengths show whether anything
    /// is out of range or not finite, so ordinary input costs no check of its own.
    #[inline]
    pub fn in_range<R>(&mut self, pass: impl Fn(&Self) -> (R, Vec<F>)) -> Result<(R, Vec<F>)> {
        let mut result = pass(self);
        if !result.1.iter().all(|&length| is_moderate(length)) && self.bring_into_range()? {
            result = pass(self);
        }
        Ok(result)
    }

    /// The lengths of the columns, once they are in range.
    pub fn lengths_in_range(&mut self) -> Result<Vec<F>> {
        Ok(self.in_range(|design| ((), design.lengths()))?.1)
    }
}
