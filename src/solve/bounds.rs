//! Which variables rest on their bounds: an active-set search on the reduced problem.
//!
//! It is Lawson and Hanson's method, with two-sided bounds. Under equality constraints, each of
//! them ties one variable to the others, as in the simplex method. The columns have unit length,
//! so no tolerance depends on units.

use alloc::vec;
use alloc::vec::Vec;

use num_traits::{Float, One, Zero};

use super::reduced::Noise;
use crate::error::{Error, Result};
use crate::factor::pivoted::{add_row, dot_rows, rough_length, scale_row};
use crate::kernel::{Doubled, vectorized};
use crate::matrix::Matrix;
use crate::method::Method;
use crate::scalar::Real;

/// A gain within this many roundings of the problem's size is noise.
const NOISE: f64 = 1024.0;
/// The search is finite in exact arithmetic. This many moves for each variable guard the rest.
const MOST_MOVES: usize = 100;

/// The ends of one variable's range. `None` is infinite.
pub type Range<F> = [Option<Doubled<F>>; 2];

/// The reduced problem for one right-hand side, with a range for each variable.
pub struct Bounded<'a, F> {
    /// [R | c].
    pub data: Matrix<Doubled<F>>,
    pub noise: Noise,
    /// A column within this of the free ones' span stays held.
    pub cutoff: f64,
    /// The best values of some independent variables, regardless of their bounds.
    pub guess: Vec<(usize, Doubled<F>)>,
    /// [C | d] as it was given. A gap in it up to `cancellation` is rounding.
    pub constraints: Matrix<Doubled<F>>,
    pub cancellation: f64,
    /// The same constraints as independent rows.
    pub ties: Matrix<Doubled<F>>,
    pub ranges: &'a [Range<F>],
}

/// Where the best fit lies.
pub struct Face<F> {
    /// The variables that are not free, each with the value that it is held at.
    pub held: Vec<(usize, Doubled<F>)>,
    /// How far Ax could move if a gain that was taken for noise is real.
    pub doubt: f64,
}

impl<F: Real> Bounded<'_, F> {
    pub fn best_face(self) -> Result<Face<F>> {
        let nearest_zero = |[lower, upper]: &Range<F>| {
            lower
                .filter(|lower| lower.high > F::zero())
                .or(upper.filter(|upper| upper.high < F::zero()))
                .unwrap_or(Doubled::zero())
        };
        let (mut y, mut free): (Vec<_>, _) =
            (self.ranges.iter().map(nearest_zero).collect(), Vec::new());
        if self.ties.nrows() > 0 {
            y = self.feasible(y)?;
        } else {
            // Most variables end up on the same side of their bounds as they are without them.
            for &(j, value) in &self.guess {
                let [lower, upper] = self.ranges[j];
                let end =
                    lower.filter(|&lower| value <= lower).or(upper.filter(|&upper| value >= upper));
                y[j] = end.unwrap_or(value);
                free.extend(end.is_none().then_some(j));
            }
        }
        let (n, is_gram) = (y.len(), matches!(self.noise, Noise::Gram(_)));
        let mut search = Search {
            is_gram,
            ties: self.ties,
            free,
            ..Search::new(self.data, y, self.ranges, self.cutoff)
        };
        for i in 0..search.ties.nrows() {
            search.tied.push(0);
            search.tie(i, 0..n);
        }
        let search = search.run()?;
        let held = (0..n).filter(|&j| search.is_held(j)).map(|j| (j, search.y[j])).collect();
        Ok(Face { held, doubt: search.doubt })
    }

    /// A start that meets the constraints. The same search finds it, by fitting them.
    fn feasible(&self, y: Vec<Doubled<F>>) -> Result<Vec<Doubled<F>>> {
        let (n, noise) = (y.len(), NOISE * Doubled::<F>::roundoff());
        let y = Search::new(self.constraints.clone(), y, self.ranges, noise).run()?.y;
        let rows = || (0..self.constraints.nrows()).map(|i| self.constraints.row_slice(i));
        let terms = |row: &[Doubled<F>]| {
            row[n].size() + row.iter().zip(&y).map(|(c, y)| c.size() * y.size()).sum::<f64>()
        };
        // A row whose own terms vanish is still met only as closely as the others let it be.
        let floor = noise * rows().map(terms).sum::<f64>();
        let is_met = |row: &[Doubled<F>]| {
            (row[n] - dot_rows(&row[..n], &y)).size() <= self.cancellation * terms(row) + floor
        };
        if rows().all(is_met) { Ok(y) } else { Err(Error::Infeasible) }
    }
}

struct Search<'a, F> {
    /// The data's rows, rotated so that the free columns are triangular. The last column is the
    /// residual at y, and the tied columns have been eliminated.
    rows: Matrix<Doubled<F>>,
    /// Row i says how the variable `tied[i]` answers a move of the others.
    ties: Matrix<Doubled<F>>,
    tied: Vec<usize>,
    free: Vec<usize>,
    y: Vec<Doubled<F>>,
    ranges: &'a [Range<F>],
    cutoff: f64,
    c_length: f64,
    /// The lengths of the columns: one, unless they are zero.
    lengths: Vec<f64>,
    /// Whether the rows came from AᵀA, so that their noise is that of its entries.
    is_gram: bool,
    doubt: f64,
}

impl<'a, F: Real> Search<'a, F> {
    fn new(
        mut rows: Matrix<Doubled<F>>,
        y: Vec<Doubled<F>>,
        ranges: &'a [Range<F>],
        cutoff: f64,
    ) -> Self {
        let n = y.len();
        let mut lengths: Vec<f64> = rows.cols().map(|column| rough_length(column.iter())).collect();
        let c_length = lengths.remove(n);
        for i in 0..rows.nrows() {
            rows[(i, n)] = rows[(i, n)] - dot_rows(&rows.row_slice(i)[..n], &y);
        }
        Self {
            rows,
            ties: Matrix::default(),
            tied: Vec::new(),
            free: Vec::new(),
            y,
            ranges,
            cutoff,
            c_length,
            lengths,
            is_gram: false,
            doubt: 0.0,
        }
    }

    fn is_held(&self, j: usize) -> bool {
        !self.free.contains(&j) && !self.tied.contains(&j)
    }

    fn run(mut self) -> Result<Self> {
        let mut has_moved = true;
        self.settle();
        for _ in 0..MOST_MOVES * (self.y.len() + 1) {
            let Some(j) = self.release(has_moved) else { return Ok(self) };
            self.free.push(j);
            let before = self.y[j];
            self.settle();
            has_moved = self.y[j] != before;
        }
        Err(Error::NotConverged { method: Method::Auto, instead: Method::PivotedQr })
    }

    /// Moves to the best fit over the free variables, holding each one that meets its bound.
    fn settle(&mut self) {
        self.triangulate();
        while let Some(blocked) = self.advance() {
            match self.tied.iter().position(|&tied| tied == blocked) {
                Some(i) => self.tie(i, self.free.clone()),
                None => self.free.retain(|&free| free != blocked),
            }
            self.triangulate();
        }
    }

    /// The held variable whose release gains most. After a move of zero length it is the first that
    /// gains at all, which is Bland's rule against cycling.
    fn release(&mut self, has_moved: bool) -> Option<usize> {
        let n = self.y.len();
        let (mut slopes, mut squares) = (vec![Doubled::zero(); n], vec![0.0; n + 1]);
        for row in (self.free.len()..self.rows.nrows()).map(|i| self.rows.row_slice(i)) {
            add_row(&mut slopes, row[n], row);
            squares
                .iter_mut()
                .zip(row)
                .for_each(|(sum, entry)| *sum += entry.size() * entry.size());
        }
        let size = self.c_length
            + self.y.iter().zip(&self.lengths).map(|(y, length)| y.size() * length).sum::<f64>();
        let (mut gains, mut doubt) = (Vec::new(), 0.0);
        for j in (0..n).filter(|&j| squares[j] > self.cutoff * self.cutoff && self.is_held(j)) {
            let (length, [lower, upper]) = (Float::sqrt(squares[j]), self.ranges[j]);
            let reach =
                if self.is_gram { size / length } else { size + Float::sqrt(squares[n]) / length };
            let (gain, noise) =
                (slopes[j].size() / length, NOISE * Doubled::<F>::roundoff() * reach);
            let end = if slopes[j].high > F::zero() { upper } else { lower };
            if gain <= noise && (lower != upper || lower.is_none()) {
                doubt = noise.max(doubt);
            } else if end != Some(self.y[j]) {
                gains.push((j, gain));
            }
        }
        self.doubt = doubt;
        let mut gains = gains.into_iter();
        if has_moved { gains.max_by(|a, b| a.1.total_cmp(&b.1)) } else { gains.next() }
            .map(|(j, _)| j)
    }

    /// Moves towards the best fit over the free variables. Returns the one whose bound stops it.
    fn advance(&mut self) -> Option<usize> {
        let (n, count) = (self.y.len(), self.free.len());
        let mut step = vec![Doubled::zero(); n];
        for (i, &j) in self.free.iter().enumerate().rev() {
            let row = self.rows.row_slice(i);
            step[j] = (row[n] - dot_rows(&step, &row[..n])) / row[j];
        }
        let noise = NOISE
            * Doubled::<F>::roundoff()
            * step.iter().map(|step| step.size()).fold(0.0, f64::max);
        for (i, &j) in self.tied.iter().enumerate() {
            let answer = -dot_rows(&step, &self.ties.row_slice(i)[..n]);
            step[j] = if answer.size() > noise { answer } else { Doubled::zero() };
        }
        let (mut share, mut stop) = (Doubled::one(), None);
        for j in (0..n).filter(|&j| !step[j].is_zero()) {
            let Some(end) = self.ranges[j][usize::from(step[j].high > F::zero())] else { continue };
            let room = (end - self.y[j]) / step[j];
            let room = if room.high > F::zero() { room } else { Doubled::zero() };
            if room < share {
                (share, stop) = (room, Some((j, end)));
            }
        }
        add_row(&mut self.y, share, &step);
        (0..count).for_each(|i| self.rows[(i, n)] = self.rows[(i, n)] * (Doubled::one() - share));
        let (j, end) = stop?;
        self.y[j] = end;
        Some(j)
    }

    /// Lets constraint `i` tie the best of `candidates`, and eliminates that variable elsewhere.
    fn tie(&mut self, i: usize, candidates: impl IntoIterator<Item = usize>) {
        let size = |j: &usize| self.ties[(i, *j)].size();
        let j = candidates
            .into_iter()
            .max_by(|a, b| size(a).total_cmp(&size(b)))
            .expect("a tied variable moves with a free one");
        let inverse = self.ties[(i, j)].recip();
        scale_row(self.ties.row_mut(i), inverse);
        let tie = self.ties.row_slice(i)[..self.y.len()].to_vec();
        for (rows, kept) in [(&mut self.ties, Some(i)), (&mut self.rows, None)] {
            for other in (0..rows.nrows()).filter(|&other| Some(other) != kept) {
                let factor = rows[(other, j)];
                add_row(rows.row_mut(other), -factor, &tie);
                rows[(other, j)] = Doubled::zero();
            }
        }
        self.tied[i] = j;
        self.free.retain(|&free| free != j);
    }

    /// Restores the triangle by Givens rotations. After one change, most entries are zero already.
    fn triangulate(&mut self) {
        let mut rows = self.rows.view_mut();
        for (k, &j) in self.free.iter().enumerate() {
            for i in (k + 1..rows.shape().0).rev() {
                let (mut above, lower, _) = rows.around_row(i);
                if !lower[j].is_zero() {
                    rotate(above.row(i - 1), lower, j);
                }
            }
        }
    }
}

/// Rotates two rows so that entry `j` of the lower one is zero.
fn rotate<F: Real>(upper: &mut [Doubled<F>], lower: &mut [Doubled<F>], j: usize) {
    vectorized(
        #[inline(always)]
        || {
            let shrink = Doubled::from(
                upper[j].high.abs().max(lower[j].high.abs()).max(F::min_positive_value()).recip(),
            );
            let (a, b) = (upper[j] * shrink, lower[j] * shrink);
            let inverse = (a * a + b * b).sqrt().recip();
            let (cos, sin) = (a * inverse, b * inverse);
            for (upper, lower) in upper.iter_mut().zip(lower.iter_mut()) {
                (*upper, *lower) = (cos * *upper + sin * *lower, cos * *lower - sin * *upper);
            }
            lower[j] = Doubled::zero();
        },
    );
}
