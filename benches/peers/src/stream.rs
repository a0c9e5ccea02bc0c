//! `Accumulator` and `Rolling`.

use harness::cases::{self, Case};
use harness::entry::{Answer, Entry, Fallible, Layout, Who};
use harness::peers::SOLVERS;
use harness::session::Session;
use harness::table::{BASELINES, Row, Table, label};
use leastsq::{Accumulator, MatrixView, Rolling};

use crate::ours::{Layouts, against_peers};

const SHAPES: [(usize, usize); 2] = [(1_000_000, 10), (100_000, 100)];
/// Rows in a block, as a reader of a large file might deliver them.
pub const BLOCK: usize = 10_000;
/// Turns of the window in one timed call, so that work done only now and then is counted.
const LAPS: usize = 4;

pub fn run(session: &Session) {
    let note =
        "The peers solve with every row in memory. `Rolling` is timed for a push and a solve.";
    let mut table = Table::new(session, "Streams", note, &SOLVERS);
    for (m, n) in SHAPES {
        table.row(&label(m, n, "in blocks"), 1.5, |row| {
            let case = cases::random(m, n);
            let layouts = Layouts::new(&case.problem);
            let entries =
                layouts.entries(Who::Ours, |a, answer| in_blocks(a, &case.problem.b, answer));
            against_peers(row, &case, entries);
        });
    }
    for (window, goal) in [(250, Some(5.0)), (2_500, None)] {
        table
            .row(&label(window, 5, "Rolling"), goal, |row| rolling(row, &cases::random(window, 5)));
    }

    let note = "The baseline is the same stream in blocks.";
    let mut table = Table::new(session, "Streams, row by row", note, &BASELINES);
    for (m, n) in SHAPES {
        table.row(&label(m, n, "row by row"), 0.5, |row| row_by_row(row, &cases::random(m, n)));
    }
}

fn in_blocks(a: MatrixView<f64>, b: &[f64], answer: &mut Answer) -> Fallible {
    let mut sum = Accumulator::new(a.ncols());
    for (b, first) in b.chunks(BLOCK).zip((0..).step_by(BLOCK)) {
        sum.push_block(a.block(first..first + b.len(), 0..a.ncols()), b)?;
    }
    answer.record(&sum.solve()?.x)
}

fn row_by_row(row: Row, Case { problem, truth }: &Case) {
    let layouts = Layouts::new(problem);
    let [blocks, _] = layouts.entries(Who::Baseline, |a, answer| in_blocks(a, &problem.b, answer));
    let singly = Entry::new(Who::Ours(Layout::RowMajor), |answer| {
        let mut sum = Accumulator::new(problem.cols);
        for (row, y) in layouts.observations() {
            sum.push(row, y)?;
        }
        answer.record(&sum.solve()?.x)
    });
    row.race([singly], [blocks], Some(truth));
}

/// The problem's rows come round and round, so the window always holds each of them once.
fn rolling(row: Row, case: &Case) {
    let (layouts, window) = (Layouts::new(&case.problem), case.problem.rows);
    let mut last = Rolling::new(case.problem.cols, window);
    for (row, y) in layouts.observations() {
        last.push(row, y).expect("the rows are finite");
    }
    let laps = Entry::new(Who::Ours(Layout::RowMajor), |answer| {
        for (row, y) in (0..LAPS).flat_map(|_| layouts.observations()) {
            last.push(row, y)?;
            answer.record(&last.solve()?.x)?;
        }
        Ok(())
    });
    against_peers(row, case, [laps.scaled(1.0 / (LAPS * window) as f64)]);
}
