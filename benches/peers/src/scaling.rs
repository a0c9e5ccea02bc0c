//! How our own time scales: with the number of rows, and inside the caller's parallel loop.

use harness::cases;
use harness::common::markdown::{count, shape};
use harness::entry::Who;
use harness::session::Session;
use harness::table::{BASELINES, Table};
use leastsq::least_squares;
use rayon::prelude::*;

use crate::ours::Layouts;

pub fn growth(session: &Session) {
    const COLS: usize = 10;
    const PERIOD: usize = 1_000;
    let note = "The baseline is ten times the time of a tenth of the rows. The ratio dips where A \
                outgrows a cache.";
    let mut table = Table::new(session, "Growth", note, &BASELINES);
    for rows in [10_000, 100_000, 1_000_000, 10_000_000] {
        table.row(&shape(rows, COLS), 0.8, |row| {
            let [whole, tenth] = [rows, rows / 10].map(|rows| cases::repeated(rows, COLS, PERIOD));
            let [ours, baseline] = [&whole, &tenth].map(|case| Layouts::new(&case.problem));
            let tenfold = baseline.solves(Who::Baseline).map(|entry| entry.scaled(10.0));
            row.race(ours.solves(Who::Ours), tenfold, Some(&whole.truth));
        });
    }
}

pub fn nested(session: &Session) {
    let note = "The baseline makes the same calls in a plain loop.";
    let mut table = Table::new(session, "Inside the caller's rayon loop", note, &BASELINES);
    for (solves, rows, cols) in [(2_000, 100, 10), (32, 10_000, 50)] {
        table.row(&format!("{} solves of {}", count(solves), shape(rows, cols)), 0.95, |row| {
            let case = cases::random(rows, cols);
            let (layouts, b) = (Layouts::new(&case.problem), &case.problem.b);
            let solve = |a| least_squares(a, b).map(|solution| solution.x);
            let parallel = layouts.entries(Who::Ours, |a, answer| {
                let all: Result<Vec<_>, _> =
                    (0..solves).into_par_iter().map(|_| solve(a)).collect();
                answer.record(&all?[0])
            });
            let plain = layouts.entries(Who::Baseline, |a, answer| {
                let all: Result<Vec<_>, _> = (0..solves).map(|_| solve(a)).collect();
                answer.record(&all?[0])
            });
            row.race(parallel, plain, Some(&case.truth));
        });
    }
}
