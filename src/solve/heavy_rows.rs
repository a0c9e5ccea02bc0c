//! A second look before columns are called dependent: one very heavy row makes any columns that
//! it touches look parallel. Heavy rows are scaled down. Light rows are never scaled up, because
//! they may be rounding noise.

use alloc::vec;
use alloc::vec::Vec;

use super::design::{Design, Parts, Pass};
use super::source::Source;
use crate::kernel::vectorized;
use crate::matrix::Matrix;
use crate::scalar::{Real, exponent, power_of_two};
use crate::view::ViewMut;

/// A row is heavy if it is 2 to this power times the median row. Less cannot hide a column of a
/// problem that is within the rank rule's promise.
const HEAVY_EXPONENT: i32 = 6;
/// The entries of each column that its typical size is taken from.
const SAMPLES: usize = 256;

/// The rows of a design without B, with each heavy row scaled down to the median.
pub struct Balanced<'a, F> {
    design: &'a Design<'a, F>,
    /// The power of two for each row.
    shifts: Vec<i16>,
}

/// The lower median.
fn median(values: &mut [i16]) -> Option<i16> {
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable(middle).1)
}

impl<'a, F: Real> Balanced<'a, F> {
    /// `None` if no row is heavy.
    pub fn new(design: &'a Design<'a, F>, lengths: &[F]) -> Option<Self> {
        let units = typical_units(design, lengths);
        let mut shifts = design.fold(
            Pass::streaming(Parts::Rounded, 0),
            Vec::new,
            |sizes: &mut Vec<i16>, panel| {
                let mut largest = vec![F::zero(); panel.rows()];
                vectorized(
                    #[inline(always)]
                    || {
                        for (j, &unit) in units.iter().enumerate() {
                            for (largest, &entry) in largest.iter_mut().zip(panel.col(j)) {
                                let size = entry.abs() * unit;
                                *largest = if size > *largest { size } else { *largest };
                            }
                        }
                    },
                );
                sizes.extend(
                    largest
                        .into_iter()
                        .map(|size| if size.is_zero() { i16::MIN } else { exponent(size) as i16 }),
                );
            },
            |mut top, bottom| {
                top.extend(bottom);
                top
            },
        );
        let typical = median(
            &mut shifts.iter().copied().filter(|&size| size != i16::MIN).collect::<Vec<_>>(),
        )?;
        shifts.iter_mut().for_each(|size| *size = typical.saturating_sub(*size).min(0));
        shifts
            .iter()
            .any(|&shift| i32::from(-shift) > HEAVY_EXPONENT)
            .then_some(Self { design, shifts })
    }
}

/// One over the median size of each column's nonzero entries, which a few heavy rows do not move.
fn typical_units<F: Real>(design: &Design<'_, F>, lengths: &[F]) -> Vec<F> {
    /// Runs of rows that the samples are spread over.
    const RUNS: usize = 16;
    let mut samples = vec![Vec::new(); design.cols];
    let stride = design.rows().div_ceil(RUNS).max(SAMPLES / RUNS).next_multiple_of(2);
    for first in (0..design.rows()).step_by(stride) {
        let count = (SAMPLES / RUNS).min(design.rows() - first);
        let mut run = Matrix::zeros(design.width, count);
        design.load(first, run.view_mut(), ViewMut::new(&mut [], (0, count), count));
        for (j, samples) in samples.iter_mut().enumerate() {
            samples.extend(
                run.row_slice(j)
                    .iter()
                    .filter(|entry| !entry.is_zero())
                    .map(|&entry| exponent(entry) as i16),
            );
        }
    }
    let unit = |(samples, &length): (&mut Vec<i16>, &F)| {
        power_of_two(-median(samples).map_or(exponent(length), i32::from))
    };
    samples.iter_mut().zip(lengths).map(unit).collect()
}

impl<F: Real> Source<F> for Balanced<'_, F> {
    fn shape(&self) -> (usize, usize) {
        (self.design.rows(), self.design.width)
    }

    fn has_low(&self) -> bool {
        self.design.has_low()
    }

    fn load(&self, first: usize, mut high: ViewMut<'_, F>, mut low: ViewMut<'_, F>) {
        self.design.load(first, high.reborrow(), low.reborrow());
        let factors: Vec<F> = self.shifts[first..][..high.shape().1]
            .iter()
            .map(|&shift| power_of_two(shift.into()))
            .collect();
        for mut plane in [high, low] {
            for j in 0..plane.shape().0 {
                plane
                    .row(j)
                    .iter_mut()
                    .zip(&factors)
                    .for_each(|(entry, &factor)| *entry = *entry * factor);
            }
        }
    }
}
