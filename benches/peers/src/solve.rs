//! `least_squares` and `project` beside the peers' solvers.

use harness::cases::{self, Case};
use harness::common::markdown::{count, shape};
use harness::common::problem::Problem;
use harness::entry::Who;
use harness::field::Field;
use harness::limits::Work;
use harness::peers::{SOLVERS, UNREFINED};
use harness::session::Session;
use harness::table::{Row, Table, label};
use leastsq::{Scalar, project};

use crate::data::{self, Reference};
use crate::ours::{self, Layouts, against_peers};

/// Rows, columns and the goal.
type Shape = (usize, usize, f64);

const TALL: &[Shape] = &[
    (1_000, 20, 4.0),
    (10_000, 50, 5.0),
    (50_000, 30, 5.0),
    (1_000_000, 10, 5.0),
    (100_000, 100, 5.0),
    (20_000, 400, 4.0),
];
const SMALL: &[Shape] = &[(8, 3, 1.0), (32, 4, 1.5), (100, 10, 2.5)];
const BROAD: &[Shape] =
    &[(2_000, 500, 2.0), (4_000, 2_000, 2.0), (1_000, 1_000, 2.0), (100, 10_000, 4.0)];
const NEARBY: &[Shape] = &[
    (9, 3, 1.0),
    (33, 5, 1.5),
    (101, 11, 2.5),
    (999, 21, 4.0),
    (1_024, 16, 4.0),
    (3_001, 33, 4.0),
    (10_007, 49, 5.0),
    (8_192, 64, 5.0),
    (999_983, 9, 5.0),
    (1_048_576, 8, 5.0),
    (99_991, 97, 5.0),
    (32_768, 128, 5.0),
    (19_997, 401, 4.0),
    (2_001, 499, 2.0),
    (2_048, 512, 2.0),
    (999, 999, 2.0),
    (1_024, 1_024, 2.0),
    (101, 9_999, 4.0),
    (128, 8_192, 4.0),
];
/// The goal for every tall problem when we are held to AVX2.
const AVX2_GOAL: f64 = 2.0;

/// The shape on which the kinds of data are compared.
pub const TYPICAL: (usize, usize) = (50_000, 30);

pub fn tall(session: &Session) {
    let mut table = table(session, "Tall problems").charted();
    for &(rows, cols, goal) in TALL {
        shapes(&mut table, &[(rows, cols, if session.options.avx2 { AVX2_GOAL } else { goal })]);
    }
}

pub fn others(session: &Session) {
    let mut table = table(session, "Other shapes, data and scalars").charted();
    shapes(&mut table, SMALL);
    shapes(&mut table, BROAD);

    let (m, n) = TYPICAL;
    table.row(&label(m, n, "uncentred"), 4.0, |row| full_rank(row, &cases::uncentred(m, n)));
    table.row(&label(m, n, "κ = 1e10"), 2.0, |row| {
        full_rank(row, &cases::solved(Problem::conditioned(m, n, 1e10)))
    });
    table.row(&label(m, n, "dependent column"), 2.0, |row| deficient(row, &cases::dependent(m, n)));
    table.row(&label(m, n, "project"), 4.0, |row| projection(row, &cases::random(m, n)));
    table.row(&label(m, n, "f32"), 3.0, |row| full_rank(row, &cases::single(m, n)));
    table.row(&label(m, n, "complex"), 3.0, |row| full_rank(row, &cases::complex(m, n)));
    for (name, goal) in [("house-prices", 4.0), ("wine", 4.0), ("bike-rentals", 2.0)] {
        table.row(name, goal, |row| real_data(row, name));
    }
}

pub fn nearby(session: &Session) {
    let mut table = table(session, "Odd sizes and power-of-two strides");
    shapes(&mut table, NEARBY);
    for (rows, cols, goal) in [(1_000, 20, 4.0), (10_000, 50, 5.0)] {
        let [height, width] = [rows, cols].map(usize::next_power_of_two);
        let strides = format!("strides {width} and {}", count(height));
        table.row(&label(rows, cols, &strides), goal, |row| {
            padded(row, &cases::random(rows, cols), height, width)
        });
    }
}

fn table<'a>(session: &'a Session, title: &'a str) -> Table<'a> {
    let note = "The unrefined normal equations are not a rival. Dependent columns meet `dgelsy`.";
    Table::new(session, title, note, &[&SOLVERS[..], &[UNREFINED]].concat()).with_limits()
}

fn shapes(table: &mut Table, shapes: &[Shape]) {
    for &(rows, cols, goal) in shapes {
        table.row(&shape(rows, cols), goal, |row| full_rank(row, &cases::random(rows, cols)));
    }
}

fn full_rank<T: Field + Scalar>(row: Row, case: &Case<T>) {
    let row = row.with_work(Work::solve(&case.problem));
    against_peers(row, case, Layouts::new(&case.problem).solves(Who::Ours));
}

fn deficient(row: Row, Case { problem, truth }: &Case) {
    let (layouts, peers) = (Layouts::new(problem), row.session().peers.deficient(problem));
    row.with_work(Work::solve(problem)).race(layouts.solves(Who::Ours), peers, Some(truth));
}

fn projection(row: Row, case: &Case) {
    let (layouts, b) = (Layouts::new(&case.problem), &case.problem.b);
    let entries = layouts.entries(Who::Ours, |a, answer| answer.record(&project(a, b)?.x));
    against_peers(row.with_work(Work::solve(&case.problem)), case, entries);
}

fn real_data(row: Row, name: &str) {
    match data::is_present().then(|| Reference::named(name)) {
        None => row.skip(data::MISSING),
        Some(reference) if reference.is_deficient() => deficient(row, &reference.case()),
        Some(reference) => full_rank(row, &reference.case()),
    }
}

/// We solve with a corner of a larger matrix, while the peers keep their compact one.
fn padded(row: Row, case: &Case, height: usize, width: usize) {
    let Problem { rows, cols, ref b, .. } = case.problem;
    let entry = |i, j| case.problem.at(i % rows, j % cols);
    let whole = Problem::new(height, width, entry, Vec::new());
    let layouts = Layouts::new(&whole);
    let corners = layouts
        .views()
        .map(|(layout, a)| ours::solve(Who::Ours(layout), a.block(0..rows, 0..cols), b));
    against_peers(row.with_work(Work::solve(&case.problem)), case, corners);
}
