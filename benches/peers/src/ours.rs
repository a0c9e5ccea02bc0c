//! Our entries: the same call on each layout of a matrix.

use harness::cases::Case;
use harness::common::problem::Problem;
use harness::entry::{Answer, Entry, Fallible, Layout, Who};
use harness::field::Field;
use harness::table::Row;
use leastsq::{AsMatrix, MatrixView, Scalar, least_squares};

/// A problem's matrix, stored both ways.
pub struct Layouts<'a, T> {
    problem: &'a Problem<T>,
    by_rows: Vec<T>,
}

impl<'a, T: Field + Scalar> Layouts<'a, T> {
    pub fn new(problem: &'a Problem<T>) -> Self {
        Self { problem, by_rows: problem.transposed(Vec::new()).a }
    }

    pub fn views(&self) -> [(Layout, MatrixView<'_, T>); 2] {
        let Problem { rows, cols, ref a, .. } = *self.problem;
        [
            (Layout::RowMajor, MatrixView::row_major(&self.by_rows, rows, cols)),
            (Layout::ColMajor, MatrixView::col_major(a, rows, cols)),
        ]
        .map(|(layout, view)| (layout, view.expect("the data fit the shape")))
    }

    /// Each row of A, with its entry of b.
    pub fn observations(&self) -> impl Iterator<Item = (&[T], T)> {
        self.by_rows.chunks_exact(self.problem.cols).zip(self.problem.b.iter().copied())
    }

    pub fn entries<'s>(
        &'s self,
        who: fn(Layout) -> Who,
        work: impl Fn(MatrixView<'s, T>, &mut Answer) -> Fallible + Copy + 's,
    ) -> [Entry<'s>; 2] {
        self.views().map(|(layout, a)| Entry::new(who(layout), move |answer| work(a, answer)))
    }

    /// `least_squares`, with no options.
    pub fn solves(&self, who: fn(Layout) -> Who) -> [Entry<'_>; 2] {
        self.views().map(|(layout, a)| solve(who(layout), a, &self.problem.b))
    }
}

pub fn solve<'a, T: Field + Scalar>(
    who: Who,
    a: impl AsMatrix<'a, Element = T> + 'a,
    b: &'a [T],
) -> Entry<'a> {
    Entry::new(who, move |answer| answer.record(&least_squares(a, b)?.x))
}

/// Races `entries` against every peer's solve of the same problem.
pub fn against_peers<'a, T: Field>(
    row: Row<'_, 'a>,
    case: &'a Case<T>,
    entries: impl IntoIterator<Item = Entry<'a>>,
) {
    let peers = T::solvers(&row.session().peers, &case.problem);
    row.race(entries, peers, Some(&case.truth));
}
