//! Other crates' matrices, and views that are not compact.

use std::cell::LazyCell;

use harness::cases::{self, Case};
use harness::entry::Layout::{self, ColMajor, RowMajor};
use harness::entry::Who;
use harness::peers::SOLVERS;
use harness::session::Session;
use harness::table::{BASELINES, Row, Table, label};
use leastsq::AsMatrix;
use ndarray::{Array2, ShapeBuilder, s};

use crate::ours::{Layouts, against_peers, solve};
use crate::solve::TYPICAL;

const SHAPES: [(usize, usize); 2] = [TYPICAL, (100, 10)];
/// No slower, to within the noise of the clock.
const NO_COST: f64 = 0.95;

pub fn run(session: &Session) {
    holders(session);
    strides(session);
}

fn holders(session: &Session) {
    let note = "The baseline is our own matrix.";
    let mut table = Table::new(session, "Other crates' matrices", note, &BASELINES);
    for (m, n) in SHAPES {
        let case = LazyCell::new(|| cases::random(m, n));
        let at = |i, j| case.problem.at(i, j);
        table.row(&label(m, n, "ndarray"), NO_COST, |row| held(row, &case, &arrays(m, n, at)));
        table.row(&label(m, n, "nalgebra"), NO_COST, |row| {
            held(row, &case, &[(ColMajor, nalgebra::DMatrix::from_fn(m, n, at))])
        });
        table.row(&label(m, n, "faer"), NO_COST, |row| {
            held(row, &case, &[(ColMajor, faer::Mat::from_fn(m, n, at))])
        });
    }
}

fn held<M>(row: Row, Case { problem, truth }: &Case, matrices: &[(Layout, M)])
where
    for<'a> &'a M: AsMatrix<'a, Element = f64>,
{
    let layouts = Layouts::new(problem);
    let entries = matrices.iter().map(|(layout, a)| solve(Who::Ours(*layout), a, &problem.b));
    row.race(entries, layouts.solves(Who::Baseline), Some(truth));
}

fn strides(session: &Session) {
    let note = "We read a view of an ndarray in place, while the peers get a compact matrix.";
    let mut table = Table::new(session, "Strided views", note, &SOLVERS);
    for (m, n) in SHAPES {
        table.row(&label(m, n, "no unit stride"), 1.0, |row| {
            let case = cases::random(m, n);
            sliced(row, &case, arrays(2 * m, 2 * n, |i, j| case.problem.at(i / 2, j / 2)), 2);
        });
        table.row(&label(m, n, "reversed"), 1.0, |row| {
            let case = cases::random(m, n);
            sliced(row, &case, arrays(m, n, |i, j| case.problem.at(m - 1 - i, n - 1 - j)), -1);
        });
    }
}

/// Solves with every `step`th row and column of each array.
fn sliced(row: Row, case: &Case, arrays: [(Layout, Array2<f64>); 2], step: isize) {
    let views = arrays.each_ref().map(|(layout, a)| (*layout, a.slice(s![..;step, ..;step])));
    against_peers(
        row,
        case,
        views.iter().map(|(layout, a)| solve(Who::Ours(*layout), a, &case.problem.b)),
    );
}

fn arrays(m: usize, n: usize, at: impl Fn(usize, usize) -> f64) -> [(Layout, Array2<f64>); 2] {
    [RowMajor, ColMajor].map(|layout| {
        (layout, Array2::from_shape_fn((m, n).set_f(layout == ColMajor), |(i, j)| at(i, j)))
    })
}
